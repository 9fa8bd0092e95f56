"""Follows docs/tools.md as it is written."""

import os
import re
import shlex
import subprocess
import sys
import textwrap

from tests.support.scripted_model import ScriptedModel, call, computed
from tests.support.server import MANAGE, Server, free_port
from tests.support.tool_servers import EXAMPLE

ROOT = EXAMPLE.parents[1]
REPEAT_RESULT = computed(lambda request: f"The tool said {request.tool_results[-1]}")


def blocks(heading):
    """Each code block of a section, with the first file that the text before it names."""
    section = (ROOT / "docs/tools.md").read_text().split(f"\n## {heading}\n")[1].split("\n##")[0]
    for prose, code in re.findall(r"(.*?)```\w+\n(.*?) *```", section, re.DOTALL):
        name = re.search(r" in `([\w/]+\.[\w.]+)`", prose)
        yield name and name[1], textwrap.dedent(code)


def shell(home, script):
    programs = (
        f'copilot-ld() {{ {shlex.join(MANAGE)} "$@"; }}\npython() {{ {sys.executable} "$@"; }}\n'
    )
    done = subprocess.run(
        ["bash", "-ec", programs + script], cwd=home.path, env=home.env, capture_output=True
    )
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode()


def test_adding_a_grpc_tool(tmp_path):
    *files, (_, load), (_, ask) = blocks("Add a tool")
    port = str(free_port())
    with ScriptedModel() as model:
        model.script(call("count_words", text="to be or not to be"), REPEAT_RESULT)
        home = Server(tmp_path, {**model.env, "PYTHONPATH": os.fspath(ROOT)})
        for name, code in files:
            home.write(name, code.replace("50052", port))
        shell(home, load)
        command = [sys.executable, "tools/words_server.py"]
        with subprocess.Popen(
            command, cwd=tmp_path, env=home.env, stdout=subprocess.PIPE
        ) as server:
            try:
                assert server.stdout.readline() == b"Listening\n"
                assert '{"words": 6}' in shell(home, ask)
            finally:
                server.kill()
        assert model.requests[0].tools == ["count_words"]


def test_adding_a_python_function(tmp_path):
    with ScriptedModel() as model:
        model.script(call("lookup_order", number=7), REPEAT_RESULT)
        home = Server(tmp_path, {**model.env, "COPILOT_LD_CONFIG": "config.yaml"})
        for name, code in blocks("Tools from Python functions"):
            home.write(name, code)
        assert '"number":7,"status":"shipped"' in home.json("ask", "Where is order 7?")["answer"]
