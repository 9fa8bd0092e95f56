import asyncio
import json
from datetime import timedelta

import pytest
from django.core.exceptions import ValidationError
from django.db import connection
from django.utils import timezone
from opentelemetry.sdk.trace import TracerProvider

from tests.support.server import server  # noqa: F401
from tests.support.traces import CALLER_SPAN, TRACE_ID, TRACEPARENT, ancestry, named
from tracing import setup, store
from tracing.models import Span, Trace
from tracing.spans import (
    SpanKind,
    content,
    current_trace_id,
    current_traceparent,
    fail,
    span,
    trace_id_of,
    trace_root,
)


def record(home, text="hello", **options):
    with trace_root("turn", **{"owner_id": None, **options}) as root:
        content(root, "copilot_ld.question", text)
    return home.json("trace", trace_id_of(root))


def test_spans_form_a_tree_with_kinds_events_and_nanoseconds(home):
    with trace_root("turn", owner_id=None) as root:
        with span("call", kind=SpanKind.CLIENT, attributes={"n": 1, "unknown": None}) as call:
            call.add_event("request.sent")
            assert current_traceparent().startswith(f"00-{current_trace_id()}-")
        with span("next") as step:
            content(step, "arguments", {"city": "Tromsø"})

    trace = home.json("trace", trace_id_of(root).upper())

    turn, call, step = trace["spans"]
    assert [s["kind"] for s in trace["spans"]] == ["SERVER", "CLIENT", "INTERNAL"]
    assert [s["parent_span_id"] for s in trace["spans"]] == [None, *[turn["span_id"]] * 2]
    assert {s["status"] for s in trace["spans"]} == {"OK"}
    assert call["attributes"] == {"n": 1}
    assert step["attributes"] == {"arguments": '{"city": "Tromsø"}'}
    sent = call["events"][0]["time_ns"]
    assert 10**18 < turn["start_ns"] <= call["start_ns"] <= sent <= call["end_ns"] <= turn["end_ns"]
    assert current_trace_id() == current_traceparent() == ""


def test_a_step_outside_any_turn_leaves_nothing(home):
    with span("retrieval") as step:
        content(step, "query", "tea")
    assert home.run("trace") == ""
    assert "No traces" in home.stderr


@pytest.mark.parametrize("flags", ["01", "00"])
def test_a_traceparent_is_continued_even_if_unsampled(home, flags):
    trace = record(home, traceparent=TRACEPARENT[:-2] + flags)
    assert (trace["trace_id"], trace["spans"][0]["parent_span_id"]) == (TRACE_ID, CALLER_SPAN)


@pytest.mark.parametrize("header", ["nonsense", f"00-{'0' * 32}-{CALLER_SPAN}-01", "00-é\0"])
def test_a_broken_traceparent_starts_a_new_trace(home, header):
    trace = record(home, traceparent=header)
    assert int(trace["trace_id"], 16) and trace["spans"][0]["parent_span_id"] is None


def test_a_copilot_inside_a_turn_nests_and_keeps_the_outer_owner(home, make_user):
    with (
        trace_root("outer", owner_id=make_user("ann").pk) as root,
        trace_root("inner", owner_id=None, traceparent=TRACEPARENT),
    ):
        pass
    trace = home.json("trace", trace_id_of(root))
    assert trace["owner"] == "ann"
    assert ancestry(trace, named(trace, "inner")[0]) == ["outer", "inner"]


def test_spans_of_another_provider_neither_enter_nor_break_the_tree(home):
    library = TracerProvider(shutdown_on_exit=False).get_tracer("library")
    with (
        trace_root("turn", owner_id=None) as root,
        library.start_as_current_span("x"),
        span("ours"),
    ):
        pass
    trace = home.json("trace", trace_id_of(root))
    assert [ancestry(trace, s) for s in trace["spans"]] == [["turn"], ["turn", "ours"]]


def test_a_generator_closed_by_another_task_ends_its_span_quietly(home, caplog):
    async def turn():
        with trace_root("turn", owner_id=None) as root:
            yield trace_id_of(root)

    async def abandon():
        events = turn()
        trace_id = await asyncio.ensure_future(anext(events))
        await events.aclose()
        return trace_id

    assert home.json("trace", asyncio.run(abandon()))["spans"][0]["status"] == "OK"
    assert not caplog.records


def test_only_a_handled_failure_keeps_its_text(home):
    with pytest.raises(KeyError), trace_root("turn", owner_id=None) as root:
        with span("tool") as tool:
            fail(tool, ValidationError("No such type."))
        raise KeyError("a hidden salary")

    trace = home.json("trace", trace_id_of(root))

    assert [(s["status"], s["status_message"]) for s in trace["spans"]] == [
        ("ERROR", "KeyError"),
        ("ERROR", "No such type."),
    ]
    assert "salary" not in json.dumps(trace)


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("my key is hunter2-hunter2.", "my key is [redacted]."),
        ("Authorization: Bearer abcdefghijklmnop0123==", "Authorization: Bearer [redacted]"),
        ("use sk-proj-abcdefghijklmnopqrstuv", "use [redacted]"),
        (f"ghp_{'a' * 36} works", "[redacted] works"),
        (
            "https://ann:pa55@host/x?api_key=abc&q=1",
            "https://[redacted]@host/x?api_key=[redacted]&q=1",
        ),
        ('{"token": "a\\"b", "n": 1}', '{"token": "[redacted]", "n": 1}'),
        ("The bearer of a task-force key: ann@corp.example", None),
        ("nul\0 and half \ud83d", "nul and half ?"),
    ],
)
def test_keys_and_tokens_are_redacted(home, monkeypatch, text, kept):
    monkeypatch.setenv("OPENAI_API_KEY", "hunter2-hunter2")
    assert record(home, text)["spans"][0]["attributes"]["copilot_ld.question"] == (kept or text)


def test_long_text_is_cut_without_exposing_part_of_a_key(home, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "hunter2-hunter2")
    text = "x" * 15_990 + "hunter2-hunter2" + "y" * 3_995
    kept = record(home, text)["spans"][0]["attributes"]["copilot_ld.question"]
    assert kept == "x" * 15_990 + "[redacted]… (cut from 20,000 characters)"


def test_a_failing_store_is_logged_and_recovers(home, caplog):
    with connection.cursor() as cursor:
        cursor.execute("ALTER TABLE tracing_span RENAME TO away")
        try:
            with trace_root("lost", owner_id=None):
                pass
            setup.flush()
        finally:
            cursor.execute("ALTER TABLE away RENAME TO tracing_span")
    assert "Could not store 1 spans" in caplog.text
    assert not Trace.objects.exists()
    assert record(home)["spans"]


def test_a_deleted_user_takes_only_their_own_traces(home, make_user):
    ann = make_user("ann")
    record(home, owner_id=ann.pk)
    with trace_root("late", owner_id=ann.pk):
        ann.delete()
    record(home)
    assert list(Span.objects.values_list("trace__owner", flat=True)) == [None]


def test_old_traces_are_hidden_at_once_and_then_pruned(home, settings):
    settings.TRACE_DAYS = 7
    old, recent = record(home)["trace_id"], record(home)["trace_id"]
    for trace_id, days in ((old, 8), (recent, 6)):
        Trace.objects.filter(trace_id=trace_id).update(started_at=timezone.now() - timedelta(days))

    with pytest.raises(ValidationError, match="may have been pruned"):
        home.run("trace", old)
    assert store.prune() == 1
    assert list(Span.objects.values_list("trace__trace_id", flat=True)) == [recent]


def test_a_process_prunes_and_stores_by_itself_before_it_exits(server):  # noqa: F811
    turn = "from tracing.spans import *\nwith trace_root('{}', owner_id=None): pass\n"
    server.python(
        turn.format("old") + "from tracing import models, setup; setup.flush()\n"
        "models.Trace.objects.update(started_at='2020-01-01T00:00Z')"
    )
    server.python(turn.format("new"))
    names = server.python("from tracing.models import Span; print(*Span.objects.all())")
    assert names.split() == ["new"]


def test_with_tracing_off_turns_still_have_an_id(home, settings):
    settings.TRACE_DAYS = 0
    with trace_root("turn", owner_id=None) as root, span("step"):
        assert int(current_trace_id(), 16) and current_trace_id() == trace_id_of(root)
    setup.flush()
    assert not Trace.objects.exists()


def test_the_command_lists_and_draws_traces_without_control_characters(home):
    trace_id = record(home, "Who\x1b[2J is\nAnn?")["trace_id"]
    assert home.run("trace").startswith(trace_id)
    assert home.run("trace").endswith("Who [2J is Ann?\n")
    assert "question: Who [2J is Ann?" in home.run("trace", trace_id)
    assert home.json("trace")["status"] == "OK"
