import pytest

from tests.services.cluster import FILES, Cluster
from tests.support.scripted_model import ScriptedModel, say
from tests.support.services import chroma, postgres, redis, s3

__all__ = ["chroma", "postgres", "redis", "s3"]


@pytest.fixture(scope="package")
def installation(tmp_path_factory, postgres, redis, chroma, s3):
    with ScriptedModel() as model:
        cluster = Cluster(tmp_path_factory.mktemp("cluster"), [postgres, redis, chroma], s3, model)
        # They all meet an empty database at once, as containers do.
        starts = [each.spawn("token", "list") for each in (*cluster.servers, *cluster.workers)]
        assert [start.wait() for start in starts] == [0] * 4
        cluster.key = cluster.operator.add_user("ana", is_superuser=True)
        cluster.apis = [server.client(cluster.key) for server in cluster.servers]
        cluster.publish(FILES)
        cluster.operator.process()
        try:
            yield cluster
        finally:
            cluster.stop()


@pytest.fixture
def cluster(installation):
    installation.start()
    installation.model.script(say("OK").when("Reply with the word OK").always())
    yield installation
    installation.model.finish()
