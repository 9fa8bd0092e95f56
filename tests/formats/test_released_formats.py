"""Opens what each release wrote. `write.py` records a new one."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from copilot_ld.bundles.format import FORMAT
from tests.support.bundles import members
from tests.support.server import Server

RELEASED = sorted(path for path in Path(__file__).parent.iterdir() if path.name.isdecimal())
each_release = pytest.mark.parametrize("release", RELEASED, ids=lambda path: path.name)
QUESTION = "Where does Ada Berg work?"


def test_every_bundle_format_is_recorded():
    manifests = [members(release / "bundle.tar.gz")["manifest.json"] for release in RELEASED]
    assert {json.loads(each)["format"] for each in manifests} == set(range(1, FORMAT + 1))


def check_knowledge(home):
    report = home.process()
    # A later reader may read the files again, but nothing may come or go.
    assert (report["added"], report["removed"], report["changed"] + report["unchanged"]) == (
        0,
        0,
        3,
    )
    assert "The Mill" in home.json("ask", QUESTION, "--user", "ann")["answer"]
    assert "84000" not in home.run("graph", "export", "--user", "ann")
    assert "84000" in home.run("graph", "export", "--user", "dana")
    tools = home.python(
        "from agents_app.models import active_agents; from tools_app.toolbox import known_names\n"
        "print(*known_names().intersection(active_agents()['hasher'].tools))"
    )
    assert tools.split() == ["sha256_hash"]


@each_release
def test_a_released_home_opens_with_all_that_it_held(release, tmp_path):
    shutil.copytree(release / "home", tmp_path, dirs_exist_ok=True)
    with closing(sqlite3.connect(tmp_path / "data" / "db.sqlite3")) as database:
        database.executescript((release / "database.sql").read_text("utf-8"))
    known = json.loads((release / "known.json").read_text())
    home = Server(tmp_path, {"COPILOT_LD_TRACE_DAYS": "36500"})

    with home, home.client(known["ann's key"]) as client:
        conversation = f"/api/v1/conversations/{known['conversation']}"
        messages = client.get(conversation).json()["messages"]
        assert [message["text"] for message in messages] == [QUESTION, known["answer"]]
        assert client.get(f"{conversation}/feedback").json()[0]["comment"] == "Too short."
        assert "retrieval" in client.get(f"/api/v1/traces/{known['trace_id']}").text
        follow_up = {"message": "Where does she live?", "conversation": known["conversation"]}
        assert "Tromsø" in client.post("/api/v1/chat", json=follow_up).json()["answer"]
        home.sign_in("dana").close()
    check_knowledge(home)


@each_release
def test_a_released_bundle_imports(release, server):
    server.run("bundle", "import", str(release / "bundle.tar.gz"))
    server.add_user("ann")
    server.add_user("dana", groups=["hr"])
    check_knowledge(server)
