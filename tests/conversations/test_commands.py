import io
import signal
import subprocess

import pytest
from django.core.exceptions import ValidationError

from conversations.models import Conversation
from tests.support.scripted_model import Hold, ScriptedModel, call, computed, fail, say
from tests.support.turns import SALARY, company

__all__ = ["company"]


def test_ask_prints_the_answer_and_its_sources(company, model):
    model.script("Kestrel surveys \x1b]0;bridges\x07 [1].")

    assert company.run("ask", "What", "is", "Kestrel?") == (
        "Kestrel surveys ]0;bridges [1].\n\n[1] Kestrel (company.html)\n"
    )
    assert "search_content" in company.stderr
    assert f"--conversation {Conversation.objects.get().pk}" in company.stderr


def test_ask_continues_a_conversation_as_a_user(company, make_user):
    make_user("eve")
    first = company.json("ask", "What is Kestrel?", "--user", "eve")
    second = company.json(
        "ask", "and who founded it?", "--user", "eve", "--conversation", first["conversation"]
    )

    assert {"conversation", "agent", "answer", "trace_id", "citations", "usage"} <= first.keys()
    assert "Ada Okafor" in second["answer"] and SALARY not in str(second)


def test_ask_fails_when_the_model_does(home, model):
    model.script(fail(401))

    with pytest.raises(ValidationError, match="OPENAI_API_KEY"):
        home.run("ask", "Hello", "--json")


def test_chat_goes_on_after_a_failure(home, model, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("One\n\nTwo\r\nThree\n/quit\nFour\n"))
    model.script("First.", fail(500), "Third.")

    assert home.run("chat", "--agent", "editor") == "First.\nThird.\n"
    assert Conversation.objects.get().messages.count() == 6


def test_chat_refuses_an_unknown_agent_before_it_starts(home):
    with pytest.raises(ValidationError, match="Did you mean 'editor'"):
        home.run("chat", "--agent", "editr")


def test_the_example_copilot_runs(home, model, monkeypatch, settings):
    monkeypatch.setattr("sys.stdin", io.StringIO("Where is A-1001, and what is 50 with VAT?\n"))
    echo = computed(lambda request: " ".join(request.tool_results))
    model.script(
        call("lookup_order", order_id="A-1001"),
        call("billing", message="What is 50 with VAT?"),
        call("add_vat", net=50),
        echo,
        echo,
    )
    printed = home.run("run", str(settings.EXAMPLES_DIR / "copilot" / "config.yaml"))

    assert printed == "Order A-1001 is shipped. 60.0\n"
    assert "open from 09:00" in model.requests[0].text


def test_a_setting_composes_the_copilot_behind_ask(home, settings):
    home.write("mine.yaml", "type: copilot\ncerebrum: tests.support.components.Parrot")
    settings.COPILOT_CONFIG = "mine.yaml"

    assert home.json("ask", "Hello")["answer"] == "Hello"


def test_ctrl_c_stops_the_answer_and_keeps_it(server):
    with ScriptedModel() as model:
        model.script(say("So far", Hold()))
        server.env |= model.env
        asking = server.spawn("ask", "Hello", stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        assert asking.stdout.read(6) == "So far"
        asking.send_signal(signal.SIGINT)
        _, errors = asking.communicate()

    assert asking.returncode == 130
    assert "Stopped." in errors and "Traceback" not in errors
