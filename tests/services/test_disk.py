"""A disk that really fills up or turns read-only: a small tmpfs in a mount namespace."""

import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

from tests.support import editions
from tests.support.server import MANAGE, Server
from tests.support.sockets import saved_texts

pytestmark = pytest.mark.services

FILES = 12


class SmallDisk(Server):
    """A home with its `data` folder on 24 MB."""

    def __init__(self, path):
        super().__init__(path)
        (path / "data").mkdir()
        script = "mount -t tmpfs -o size=24m small data && echo mounted && cat"
        self.holder = subprocess.Popen(
            ["unshare", "--map-root-user", "--mount", "sh", "-c", script],
            cwd=path,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        assert self.holder.stdout.readline() == b"mounted\n"
        self.inside = ["nsenter", f"--target={self.holder.pid}", "--user", "--mount", "--wd"]
        self.inside.append("--preserve-credentials")
        self.program = [*self.inside, *MANAGE]
        self.data = Path(f"/proc/{self.holder.pid}/cwd/data")

    def add(self, name, content):
        (self.data / "knowledge").mkdir(exist_ok=True)
        (self.data / "knowledge" / name).write_text(content)

    def fill(self, leaving=0):
        with (self.data / "filler").open("ab", buffering=0) as filler:
            with suppress(OSError):
                while True:
                    filler.write(bytes(4096))
            filler.truncate(filler.tell() - leaving)

    def free(self):
        (self.data / "filler").unlink()


@pytest.fixture
def disk(tmp_path):
    disk = SmallDisk(tmp_path)
    yield disk
    disk.stop()
    disk.holder.communicate()


def assert_explained(result, words):
    assert result.returncode == 1
    assert "Traceback" not in result.stderr
    assert words in result.stderr.splitlines()[-1]


def test_a_first_start_on_a_full_disk_can_be_repeated(disk):
    for leaving in (0, 100_000):
        disk.fill(leaving)
        assert_explained(disk.attempt("token", "list"), "full")
        disk.free()
    disk.run("token", "list")
    assert len((disk.data / "secret-key").read_text()) > 50


def test_a_read_only_disk_is_explained(disk):
    disk.run("token", "list")
    subprocess.run([*disk.inside, "mount", "-o", "remount,ro,bind", "data"], check=True)
    assert_explained(disk.attempt("process"), "COPILOT_LD_HOME")


def test_a_full_disk_loses_nothing(disk):
    api = disk.client(disk.add_user("ana"))
    editions.write(disk, 0, FILES)
    disk.process()
    disk.start()
    question = {"message": "What is Gadget 1x2?"}
    first = api.post("/api/v1/chat", json=question).json()

    # The disk runs out at another point of each run.
    for edition, leaving in enumerate((0, 300_000, 1_200_000), 1):
        editions.write(disk, edition, FILES)
        disk.fill(leaving)
        assert_explained(disk.attempt("process"), "full")
        assert len(editions.seen(api)) == FILES
        assert api.get("/api/v1/search?q=Gadget 1x2").raise_for_status().json()["results"]
        disk.free()

    disk.fill()
    acknowledged = [first]
    for _ in range(200):
        if (reply := api.post("/api/v1/chat", json=question)).status_code != 200:
            break
        acknowledged.append(reply.json())
    assert reply.status_code in (502, 503)

    disk.free()
    acknowledged.append(api.post("/api/v1/chat", json=question).raise_for_status().json())
    disk.process()
    assert editions.seen(api) == [3] * FILES
    editions.assert_findable(api, 3)
    for answer in acknowledged:
        assert saved_texts(api, answer["conversation"])[1] == answer["answer"].strip()
