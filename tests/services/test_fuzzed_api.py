"""Schemathesis sends the API whatever its OpenAPI document allows, and much that it does not."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import editions
from tests.support.server import MANAGE, Server

pytestmark = pytest.mark.services

# No request may make the server call out, so one that tries is stopped and shows in the log.
WITHOUT_NETWORK = f"""
import os, runpy, sys

def refuse(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname"):
        print("Tried the network:", arguments, flush=True)
        raise OSError("No network in this test")

sys.addaudithook(refuse)
sys.path.insert(0, os.path.dirname({MANAGE[1]!r}))
runpy.run_path({MANAGE[1]!r}, run_name="__main__")
"""


@pytest.mark.timeout(1200)
@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_no_request_gets_a_server_error(tmp_path, request, database):
    env = request.getfixturevalue("postgres").fresh_env() if database == "postgresql" else {}
    env |= {"COPILOT_LD_MESSAGES_PER_MINUTE": "100000", "COPILOT_LD_LOG_LEVEL": "info"}
    server = Server(tmp_path / "home", env)
    key = server.add_user("ana", is_superuser=True, is_staff=True)
    editions.write(server, 0, 2)
    server.process()
    server.program = [sys.executable, "-c", WITHOUT_NETWORK]
    with server:
        result = subprocess.run(
            [
                *(Path(sys.executable).with_name("schemathesis"), "run"),
                *(f"{server.url}/api/v1/openapi.json", "--header", f"Authorization: Bearer {key}"),
                *("--checks", "not_a_server_error", "--max-examples", "40", "--seed", "1"),
                *("--max-redirects", "0", "--request-timeout", "120", "--no-color"),
                *("--suppress-health-check", "all"),
            ],
            cwd=tmp_path,
            env={**os.environ, "SCHEMATHESIS_HOOKS": Path(__file__).with_name("fuzz_hooks.py")},
            capture_output=True,
            text=True,
        )
    assert result.returncode == 0, result.stdout + result.stderr
    assert server.log.count("POST /api/v1/chat 200") >= 5
    assert "Tried the network" not in server.log
    assert "Traceback" not in server.log
