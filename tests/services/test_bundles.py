import pytest

from tests.support.bundles import fill
from tests.support.server import Server

pytestmark = pytest.mark.services

IN_FOLDER = {"COPILOT_LD_KNOWLEDGE_STORAGE": "folder"}


def test_a_bundle_travels_through_a_bucket(tmp_path, s3):
    env = s3.fresh_env()
    where = {"Bucket": env["COPILOT_LD_BUCKET"], "Key": "bundle.tar.gz"}
    maker, taker = Server(tmp_path / "maker"), Server(tmp_path / "taker", env | IN_FOLDER)
    assert "run `upload` first" in taker.attempt("download").stderr
    fill(maker)
    maker.process()
    maker.run("bundle", "export", "local.tar.gz")

    # The bucket is set for this one command, so the knowledge files are still in the folder.
    Server(maker.path, env).run("upload")
    taker.run("download")

    stored = s3.client().get_object(**where)
    whole = stored["Body"].read()
    assert whole == (maker.path / "local.tar.gz").read_bytes()
    assert "ContentEncoding" not in stored
    assert taker.json("search", "Ada") == maker.json("search", "Ada")
    assert (taker.path / "data/knowledge/hr/lønn.html").is_file()

    s3.client().put_object(**where, Body=whole[:-100])
    assert "refused" in taker.attempt("download").stderr
    wrong = Server(maker.path, env | IN_FOLDER | {"AWS_SECRET_ACCESS_KEY": "wrong"})
    for command in ("upload", "download"):
        result = wrong.attempt(command)
        assert result.returncode == 1 and "Traceback" not in result.stderr
        assert "AWS credentials" in result.stderr


def test_a_bundle_moves_an_embedded_installation_onto_servers(tmp_path, s3, postgres, chroma):
    embedded = Server(tmp_path / "embedded")
    fill(embedded)
    embedded.process()
    embedded.run("bundle", "export", "bundle.tar.gz")
    env = s3.fresh_env() | postgres.fresh_env() | chroma.fresh_env()
    scaled = Server(tmp_path / "scaled", env)

    scaled.run("bundle", "import", str(embedded.path / "bundle.tar.gz"))

    report = scaled.process()
    assert (report["unchanged"], report["embedded"]) == (3, 0)
    reply = scaled.json("ask", "Where does Ada Berg work?")
    assert "The Mill" in reply["answer"]
    assert "retrieval" in scaled.run("trace", reply["trace_id"])
    scaled.run("bundle", "export", "bundle.tar.gz")
    again = (scaled.path / "bundle.tar.gz").read_bytes()
    assert again == (embedded.path / "bundle.tar.gz").read_bytes()
