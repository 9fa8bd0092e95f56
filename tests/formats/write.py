"""Records a home and a bundle as this version writes them: python -m tests.formats.write NUMBER

Run it with the next number for a release that changes the migrations or the bundle format.
A released number is never written again, since it stands for what users have.
"""

import argparse
import json
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import tests.settings  # noqa: F401  (cuts the developer's own settings off)
from tests.support.bundles import fill
from tests.support.server import Server

KEPT = ("config", "tools", "data/knowledge")


def write(target, scratch):
    home = Server(scratch)
    fill(home)
    home.process()
    key = home.add_user("ann")
    home.add_user("dana", groups=["hr"])
    with home, home.client(key) as client:
        reply = client.post("/api/v1/chat", json={"message": "Where does Ada Berg work?"}).json()
        feedback = {"vote": -1, "comment": "Too short."}
        client.put(
            f"/api/v1/messages/{reply['message_id']}/feedback", json=feedback
        ).raise_for_status()

    shutil.rmtree(target, ignore_errors=True)
    for folder in KEPT:
        shutil.copytree(home.path / folder, target / "home" / folder)
    home.run("bundle", "export", str(target / "bundle.tar.gz"))
    with closing(sqlite3.connect(home.path / "data" / "db.sqlite3")) as database:
        (target / "database.sql").write_text("\n".join(database.iterdump()) + "\n", "utf-8")
    known = {
        "ann's key": key,
        **{name: reply[name] for name in ("conversation", "trace_id", "answer")},
    }
    (target / "known.json").write_text(json.dumps(known, indent=1) + "\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("number", type=int)
    with tempfile.TemporaryDirectory() as scratch:
        write(Path(__file__).resolve().parent / str(parser.parse_args().number), scratch)
