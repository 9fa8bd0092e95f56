import json
import subprocess
import sys

import pytest
from django.core.exceptions import ImproperlyConfigured, ValidationError

from agents_app.llm.base import ModelError
from conversations.models import Conversation
from copilot_ld import Copilot
from tests.support import components
from tests.support.scripted_model import call, calls, computed, fail
from tests.support.turns import SALARY, company, fill, number

__all__ = ["company"]

OURS = "tests.support.components"
REFUND = {"plugins": [{"use": f"{OURS}.refund", "confirm": True}]}


@pytest.fixture(autouse=True)
def log():
    components.log.clear()
    return components.log


def composed(**sections):
    return Copilot({"type": "copilot", **sections})


def resources(**fails):
    named = [{"use": f"{OURS}.Resource", "name": name, "fails": how} for name, how in fails.items()]
    return {"resources": named}


def test_a_plain_script_needs_no_set_up(server):
    fill(server)
    server.write("config.yaml", "\ufefftype: copilot\r\nstorage: memory\r\ncerebrum:\r\n")
    script = (
        "import json; from copilot_ld import Copilot\n"
        "with Copilot.from_file('config.yaml') as copilot:\n"
        "    print(json.dumps(copilot.command('ask', {'message': 'What is Kestrel?'})))\n"
        "    print(json.dumps(copilot.command('search', {'query': 'Kestrel', 'limit': 1})))\n"
    )
    env = {**server.env, "PYTHONPATH": ":".join(sys.path)}
    printed = subprocess.check_output([sys.executable, "-c", script], env=env, cwd=server.path)
    reply, found = map(json.loads, printed.splitlines())

    assert "surveys bridges" in reply["answer"] and reply["citations"][0]["name"] == "Kestrel"
    assert [hit["name"] for hit in found["results"]] == ["Kestrel"]


def test_run_follows_the_order_and_uses_the_chosen_components(home, log):
    copilot = composed(
        resource_manager=resources(crm="", mail=""),
        interactor={"use": f"{OURS}.Interactor"},
        cerebrum={"use": f"{OURS}.Parrot", "times": 2},
        user_interface={"use": f"{OURS}.Script", "lines": ["ping", " ", "pong"]},
        storage={"use": "memory"},
    )
    assert log == []
    copilot.run()

    assert log == [
        *("open crm", "open mail", "prompts with crm, mail", "plugins", "close mail", "close crm")
    ]
    first, refused, second = (e for e in copilot.user_interface.events if e.type in "done error")
    assert (first.answer, refused.type, second.answer) == ("ping ping", "error", "pong pong")
    assert first.conversation == second.conversation and not Conversation.objects.exists()
    assert copilot.cerebrum.context.storage is copilot.storage
    assert copilot.plugin_manager.context.user_interface is copilot.user_interface


@pytest.mark.parametrize(
    ("fails", "expected"),
    [
        ("open", ["open crm", "open mail", "close crm"]),
        ("close", ["open crm", "open mail", "close mail", "close crm"]),
    ],
)
def test_resources_close_whatever_fails(home, log, fails, expected):
    copilot = composed(
        resource_manager=resources(crm="", mail=fails),
        user_interface={"use": f"{OURS}.Script", "lines": []},
    )
    with pytest.raises(RuntimeError, match=f"cannot {fails}"):
        copilot.run()
    copilot.finalize()

    assert log == expected


def test_a_copilot_can_be_opened_again_and_says_when_it_is_not_open(home):
    copilot = composed(cerebrum=f"{OURS}.Parrot")
    for _ in range(2):
        with pytest.raises(ImproperlyConfigured, match=r"initialize\(\)"):
            copilot.command("ask", "Hi")
        copilot.initialize()
        assert copilot.command("ask", "Hi")["answer"] == "Hi"
        copilot.finalize()


def test_a_command_explains_its_mistakes(home, model):
    model.script(fail(500))
    with composed() as copilot:
        for name, given in [("tell", {}), ("ask", {"text": "Hi"}), ("ask", {"message": 3})]:
            with pytest.raises(ValidationError, match=r"ask|message"):
                copilot.command(name, given)
        with pytest.raises(ModelError):
            copilot.command("ask", "Hi")


@pytest.mark.parametrize("manager", ["native", "text"])
def test_the_plugin_prompt_generator_is_replaceable(home, model, manager):
    plugins = {"plugin_prompt_generator": {"use": f"{OURS}.list_names"}, **REFUND}
    model.script("Hello.")
    with composed(
        plugin_manager=plugins, message_manager=manager, interactor={"agent": "editor"}
    ) as c:
        c.command("ask", "Hi")

    assert model.requests[0].text.count("on offer: search_content, get_resource, refund.") == 1
    assert bool(model.requests[0].tools) == (manager == "native")


def test_a_call_waits_for_a_yes(home, model, log):
    model.script(calls(("refund", {})), call("refund", order="1"), call("refund", order="2"), "OK.")
    interface = {"use": f"{OURS}.Script", "lines": ["Refund me"], "replies": [False, True]}
    copilot = composed(plugin_manager=REFUND, user_interface=interface)
    copilot.run()

    asked = [event.arguments for event in copilot.user_interface.events if event.type == "confirm"]
    assert asked == [{"order": "1"}, {"order": "2"}]
    assert log == ["refund 2"]
    assert "the user declined" in model.requests[-1].tool_results[1]


def test_a_call_is_refused_where_nobody_can_be_asked(home, model, log):
    model.script(call("refund", order="1"), "Sorry.")
    with composed(plugin_manager=REFUND) as copilot:
        copilot.command("ask", "Refund me")

    assert log == [] and "nobody can be asked" in model.requests[-1].tool_results[0]


def test_a_copilot_inside_a_copilot_acts_with_its_callers_access(company, model, make_user, log):
    inner = {"type": "copilot", "name": "hr desk", "resource_manager": resources(files="")}
    company.write("hr/config.yaml", json.dumps(inner | {"cerebrum": {"model": "inner"}}))
    outer = "type: copilot\ninteractor: {agent: editor}\nplugin_manager: {plugins: [{copilot: %s}]}"
    make_user("dana", groups=["hr"])
    make_user("eve")
    for _ in range(2):
        model.script(
            call("hr_desk", message="What salary does Ada Okafor earn?"),
            computed(lambda request: f"See [{number(request, 'Ada Okafor')}]."),
            computed(lambda request: request.tool_results[0].split("\n")[0]),
        )
    with Copilot.from_file(company.write("config.yaml", outer % "hr/config.yaml")) as copilot:
        replies = [copilot.command("ask", {"message": "Go", "user": u}) for u in ("dana", "eve")]

    assert [reply["citations"][0]["name"] for reply in replies] == ["Ada Okafor"] * 2
    assert model.requests[1].body["model"] == "inner" and SALARY in model.requests[1].text
    assert all(SALARY not in request.text for request in model.requests[3:])
    assert log == ["open files", "close files"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name: x", "type: copilot"),
        ("", "type: copilot"),
        ("type: copilot\ncerebrum: [", "line 2"),
        ("type: copilot\nstorage: memory\nstorage: database", "line 3.*twice"),
        ("type: copilot\ncerebum: quote", "Did you mean 'cerebrum'"),
        ("type: copilot\nstorage: {use: memry}", "storage: .*Did you mean 'memory'"),
        ("type: copilot\nstorage: [memory]", "storage: write it as"),
        ("type: copilot\nstorage: no.such.Thing", "cannot import no.such.Thing"),
        ("type: copilot\ncerebrum: {use: openai, modle: x}", "Did you mean 'model'"),
        ("type: copilot\ncerebrum: {use: openai, model: 4.10}", "model must be text"),
        (f"type: copilot\nuser_interface: {OURS}.Script", "missing .*'lines'"),
        ("type: copilot\nplugin_manager: {plugins: {copilot: config.yaml}}", "contain itself"),
        ("type: copilot\nplugin_manager: {plugins: [{copilot: gone.yaml}]}", "No such file"),
    ],
)
def test_a_mistake_in_the_file_is_named(home, text, message):
    with pytest.raises(ImproperlyConfigured, match=rf"\.yaml.*{message}"):
        Copilot.from_file(home.write("config.yaml", text))
