"""Each service goes away and comes back, and nothing is restarted."""

import json
from contextlib import ExitStack, contextmanager

import pytest

from tests.services.cluster import FILES, assert_followed_across_servers, assert_up_to_date, finish
from tests.support.server import Server, wait_until
from tests.support.sockets import ask, open_socket

pytestmark = pytest.mark.services


@contextmanager
def away(service):
    service.kill()
    try:
        yield
    finally:
        service.start()


def assert_answers(cluster):
    for api in cluster.apis:
        cluster.model.script("It is sturdy [1].")
        reply = api.post("/api/v1/chat", json={"message": "What is Gadget 1x2?"})
        assert reply.raise_for_status().json()["citations"][0]["name"] == "Gadget 1x2"


def test_redis_goes_away_and_comes_back(cluster, redis):
    with open_socket(cluster.servers[0], cluster.key) as chat, away(redis):
        assert_answers(cluster)
        cluster.model.script("Still here.")
        assert ask(chat, "Hello?")[-1]["answer"] == "Still here."
        cluster.publish(FILES)
        assert "goes on without workers" in finish(cluster.spawn_process())[1]
        assert "FAIL  Redis" in cluster.operator.attempt("doctor").stdout
        assert "REDIS_URL" in cluster.operator.attempt("worker").stderr.splitlines()[-1]
    assert_up_to_date(cluster)
    wait_until(lambda: "Workers: 2" in cluster.operator.attempt("doctor").stdout, "the workers")
    assert_followed_across_servers(cluster)


def test_chroma_goes_away_and_comes_back(cluster, chroma):
    with away(chroma):
        assert_answers(cluster)
        cluster.publish(FILES)
        failed = cluster.operator.attempt("process")
        assert failed.returncode == 1
        assert "CHROMA_URL" in failed.stderr.splitlines()[-1]
        assert "FAIL  Vector index: The Chroma server" in cluster.operator.attempt("doctor").stdout
        assert_up_to_date(cluster)
    assert cluster.operator.process()["embedded"] == 0
    assert_up_to_date(cluster)
    cluster.operator.run("doctor")


def test_the_bucket_goes_away_and_comes_back(cluster, s3):
    cluster.publish(FILES)
    with ExitStack() as stack:
        with away(s3):
            watch = stack.enter_context(cluster.spawn_process("--watch"))
            stack.callback(watch.kill)
            assert any("COPILOT_LD_BUCKET" in line for line in watch.stderr)
            assert cluster.apis[0].put("/api/v1/sources/a.txt", content="a").status_code == 503
            assert_answers(cluster)
        cluster.operator.write("config/tools.yml", "")
        assert json.loads(watch.stdout.readline())["failed"] == []
    assert_up_to_date(cluster)


def test_postgresql_goes_away_and_comes_back(cluster, postgres):
    api = cluster.apis[0]
    with open_socket(cluster.servers[0], cluster.key) as chat:
        with away(postgres):
            assert api.get("/healthz").status_code == 200
            assert api.get("/healthz?ready").status_code == 503
            assert api.get("/api/v1/agents").status_code == 503
            assert ask(chat, "Hello?")[-1]["type"] == "error"
            failed = cluster.operator.attempt("search", "gadget")
            assert "DATABASE_URL" in failed.stderr
            assert "Traceback" not in failed.stderr
        assert_answers(cluster)
        cluster.model.script("Back again.")
        assert ask(chat, "Hello?")[-1]["answer"] == "Back again."
    cluster.publish(FILES)
    before = sum(worker.prepared for worker in cluster.workers)
    finish(cluster.spawn_process())
    assert sum(worker.prepared for worker in cluster.workers) > before
    assert_up_to_date(cluster)


def test_a_pool_full_of_dead_connections_fails_no_query(tmp_path, postgres):
    code = """
from django.db import connection, connections
idle = [connections.create_connection("default") for _ in range(15)]
backends = [each.cursor().connection.info.backend_pid for each in idle]
for each in idle:
    each.close()
connection.cursor().execute(
    "SELECT pg_terminate_backend(pid, 60000) FROM unnest(%s) pid WHERE pid <> pg_backend_pid()",
    [backends],
)
print(connections.create_connection("default").cursor().execute("SELECT 42").fetchone()[0])
"""
    assert Server(tmp_path, postgres.fresh_env()).python(code).strip() == "42"
