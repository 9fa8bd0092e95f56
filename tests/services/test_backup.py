"""The steps of docs/bundles.md for an installation with services."""

import subprocess

import pytest

from tests.support import editions
from tests.support.server import Server
from tests.support.services import program
from tests.support.sockets import saved_texts

pytestmark = pytest.mark.services


def test_a_backup_is_restored_beside_indexes_that_are_newer(tmp_path, postgres, chroma):
    server = Server(tmp_path / "home", postgres.fresh_env() | chroma.fresh_env())
    api, dump = server.client(server.add_user("ana")), tmp_path / "database.dump"

    def run(name, *arguments):
        database = f"--dbname={server.env['DATABASE_URL']}"
        subprocess.run([program(name, *postgres.folders), database, *arguments], check=True)

    editions.write(server, 1, 2)
    server.process()
    with server:
        reply = api.post("/api/v1/chat", json={"message": "What is Gadget 1x2?"}).json()
        run("pg_dump", "--format=custom", f"--file={dump}")
    editions.write(server, 2, 2)
    server.process()

    server.env |= postgres.fresh_env()
    run("pg_restore", "--no-owner", "--single-transaction", dump)
    editions.write(server, 1, 2)
    assert server.process("--only", "vectors", "--rebuild")["embedded"] == 0

    server.run("doctor")
    with server:
        editions.assert_findable(api, 1)
        assert saved_texts(api, reply["conversation"])[1] == reply["answer"].strip()
