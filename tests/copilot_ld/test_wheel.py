import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.server import Server

ROOT = Path(__file__).parents[2]


@pytest.mark.package
@pytest.mark.timeout(1800)
def test_the_wheel_answers_outside_the_checkout(tmp_path):
    environment = tmp_path / "environment"
    subprocess.run([sys.executable, "-m", "build", "--outdir", tmp_path, ROOT], check=True)
    subprocess.run([sys.executable, "-m", "venv", environment], check=True)
    (wheel,) = tmp_path.glob("*.whl")
    # As constraints the pins add no package, so a dependency that the wheel omits is missed.
    install = ["install", "--no-compile", "--constraint", ROOT / "requirements.txt", wheel]
    subprocess.run([environment / "bin/pip", *install], check=True)

    def installed_files():
        return {file for file in environment.rglob("*") if "__pycache__" not in file.parts}

    before = installed_files()
    server = Server(tmp_path / "anywhere", program=[environment / "bin/copilot-ld"])
    del server.env["COPILOT_LD_HOME"]
    server.env.pop("PYTHONPATH", None)
    with server.start("--demo"):
        browser = server.sign_in("admin", re.search(r"with the password (\w+)", server.log)[1])
        answer = browser.post("/api/v1/chat", json={"message": "List all people"}).json()
        assert answer["citations"][0]["source"].startswith("examples/")
        for path in ("/", "/admin/", "/accounts/keys/"):
            page = browser.get(path).raise_for_status()
            for address in re.findall(r'"(/static/[^"]+)"', page.text):
                assert browser.get(address).status_code == 200, address
        assert "FAIL" not in server.run("doctor")
        assert "Serves the chat" in server.run("help")
    assert "Traceback" not in server.log
    assert installed_files() == before
