import io
import json
import shutil

import pytest
from django.core.exceptions import ImproperlyConfigured, ValidationError
from django.core.management import call_command

from conversations.models import Conversation
from tests.support.pages import iri, item, page
from tests.support.scripted_model import fail, model, say  # noqa: F401


@pytest.fixture
def tea(home):
    home.write("config/policies.yml", "policies: [{name: hr, sources: 'hr/**', allow: {}}]")
    home.add("tea.html", page(item("Product", "oolong", name="Oolong", description="A tea.")))
    home.add("hr/pay.html", page(item("Report", "pay", name="Bonus plan", text="Ten percent.")))
    home.process_once()
    return home


def scenario(kind, *data, prompt="What is Oolong?"):
    checks = [{"label": f"check {n}", "data": each} for n, each in enumerate(data, 1)]
    return {"name": f"a {kind}", "type": kind, "prompt": prompt, "evaluations": checks, "x": [1]}


def evaluate(home, scenarios, *options):
    """What it printed, and whether it succeeded."""
    text = scenarios if isinstance(scenarios, str | bytes) else json.dumps(scenarios)
    out = io.StringIO()
    try:
        call_command("evaluate", str(home.write("s.YML", text)), *options, stdout=out)
    except ValidationError as error:
        if "did not pass" not in error.messages[0]:
            raise
        return out.getvalue(), False
    return out.getvalue(), True


def statuses(home, scenarios, *options):
    lines = evaluate(home, scenarios, "--json", *options)[0].splitlines()
    return [each["status"] for line in lines for each in json.loads(line)["evaluations"]]


def test_the_table_names_each_failure_and_links_to_the_trace(tea, settings):
    settings.PUBLIC_URL = "https://ask.example"
    printed, succeeded = evaluate(tea, [scenario("recall", iri("oolong"), iri("oo"))])

    _, passed, failed, why, link, _, totals = printed.splitlines()
    assert not succeeded
    assert passed.split() == ["pass", "a", "recall", "recall", "check", "1"]
    assert failed.startswith("FAIL") and f"{iri('oo')} is not among" in why
    assert totals == "1 passed, 1 failed, 0 skipped"
    trace_id = link.strip().removeprefix("https://ask.example/traces/").rstrip("/")
    assert "What is Oolong?" in tea.run("trace", trace_id)


def test_trace_queries_must_be_truthy(tea):
    queries = {
        "[?name=='retrieval']": "passed",
        "length(spans[?name=='retrieval']) == `1`": "passed",
        '[?attributes."retrieval.scores"[0] > `0`]': "passed",
        "[?name=='execute_tool nothing']": "failed",
        "length([?status=='ERROR'])": "failed",
        "length(missing)": "failed",
        "no_such_function(@)": "failed",
    }
    assert statuses(tea, [scenario("trace", *queries)]) == list(queries.values())


def test_user_limits_what_is_recalled_and_leaves_their_conversations_alone(tea, make_user):
    make_user("ann")
    scenarios = [scenario("recall", iri("pay"), prompt="What is the bonus plan?")]
    assert statuses(tea, scenarios) == ["passed"]
    assert statuses(tea, scenarios, "--user", "ann") == ["failed"]
    assert not Conversation.objects.exclude(owner=None).exists()


def test_without_a_model_a_judge_is_skipped(tea):
    printed, succeeded = evaluate(tea, [scenario("judge", "It is polite.")])
    assert succeeded and "COPILOT_LD_MODEL" in printed
    assert printed.endswith("0 passed, 0 failed, 1 skipped\n")


def test_a_model_judges_and_an_unclear_verdict_fails(tea, model):  # noqa: F811
    verdicts = {
        "It names the tea.\nPASS": "passed",
        "It does not fail to name it. **PASS**": "passed",
        "Verdict: PASS, since it is named.": "passed",
        "Pass.": "passed",
        "It does not pass.\nFAIL": "failed",
        "It would not PASS": "failed",
        "PASS\nOr rather:\nFAIL": "failed",
        "Hard to say.": "failed",
    }
    model.script(say("A tea [1]."), *verdicts, fail(500))
    criteria = ["It names the tea."] * (len(verdicts) + 1)

    assert statuses(tea, [scenario("judge", *criteria)]) == [*verdicts.values(), "failed"]

    assert json.loads(model.requests[1].messages[-1]["content"]) == {
        "question": "What is Oolong?",
        "answer": "A tea [1].",
        "criterion": "It names the tea.",
    }


def test_a_failed_turn_fails_its_checks_and_the_next_scenario_runs(tea, model):  # noqa: F811
    model.script(fail(500), say("A tea [1]."))
    assert statuses(tea, [scenario("recall", iri("oolong"))] * 2) == ["failed", "passed"]


def test_a_file_as_people_save_it(tea):
    text = (
        "- name: 007\n  type: Recall\n  prompt: |\n    What is Oolong?\n"
        f"  evaluations:\n    label: No\n    data: '{iri('oolong')} '\n"
    )
    for encoding in ("utf-8-sig", "utf-16"):
        result = json.loads(evaluate(tea, text.replace("\n", "\r\n").encode(encoding), "--json")[0])
        assert result["name"] == "007"
        assert result["evaluations"] == [{"label": "No", "status": "passed", "detail": ""}]


@pytest.mark.parametrize(
    ("scenarios", "message"),
    [
        ("", "holds no scenarios"),
        ("scenarios: []", "Write a list"),
        ("- name: a\n  prompt: b\n  name: c", "line 3.*appears twice"),
        ([scenario("recal", "x")], "scenario 1 .a recal.: the type is 'recal'"),
        ([scenario("recall", "x", prompt="")], "has no 'prompt'"),
        ([scenario("recall")], "has no 'evaluations'"),
        ([scenario("recall", ["x", "y"])], "evaluation 1: 'data' must be one text"),
        ([scenario("recall", "x"), scenario("trace", "[?")], "scenario 2.*not a JMESPath query"),
    ],
)
def test_a_mistake_is_named_before_anything_is_asked(home, scenarios, message):
    with pytest.raises(ValidationError, match=message):
        evaluate(home, scenarios)
    assert not Conversation.objects.exists()


def test_mistakes_around_the_file(tea, settings):
    with pytest.raises(ValidationError, match="There is no file"):
        tea.run("evaluate", "missing.yml")
    with pytest.raises(ValidationError, match="must end in"):
        tea.run("evaluate", str(tea.write("questions.csv", "")))
    with pytest.raises(ValidationError, match="no active agent 'nobody'"):
        evaluate(tea, [scenario("recall", "x")], "--agent", "nobody")
    settings.TRACE_DAYS = 0
    with pytest.raises(ImproperlyConfigured, match="COPILOT_LD_TRACE_DAYS"):
        evaluate(tea, [scenario("recall", "x")])


def test_questions_are_scored_with_the_users_access(tea, make_user):
    make_user("ann")
    cases = [
        {"question": "Oolong", "gold": [iri("oolong")]},
        {"question": "Bonus plan", "gold": iri("pay")},
    ]
    file = str(tea.write("q.JSONL", "\ufeff" + "".join(f"{json.dumps(c)}\r\n" for c in cases)))
    assert tea.json("evaluate", file)["recall@10"] == 1
    assert tea.json("evaluate", file, "--user", "ann")["recall@10"] == 0.5
    assert iri("pay") in tea.run("evaluate", file, "--user", "ann")


def test_a_retrieval_set_with_answers_gives_one_report_and_asks_nothing_unbidden(tea):
    case = {"question": "What is Oolong?", "gold": [iri("oolong")], "answer": "a tea"}
    file = str(tea.write("q.jsonl", json.dumps(case)))
    report = tea.json("evaluate", file)
    assert report["recall@1"] == 1 and "answers" not in report
    assert "--answers" in tea.stderr and not Conversation.objects.exists()
    report = tea.json("evaluate", file, "--answers")
    assert (report["recall@1"], report["answers"]["right"]) == (1, 1)


def test_the_example_scenarios_pass(home, settings):
    shutil.copytree(settings.EXAMPLES_DIR / "knowledge", settings.DATA_DIR / "knowledge")
    home.process()
    printed = home.run("evaluate", str(settings.EXAMPLES_DIR / "scenarios.yml"))
    assert printed.endswith("8 passed, 0 failed, 2 skipped\n")


def test_answers_and_evidence_are_scored(home):
    home.add("tea.md", "# Tea\n\nOolong is steeped for three minutes.")
    home.process()
    steeped = "How long is oolong steeped?"
    cases = [
        {"question": steeped, "answer": "three minutes", "source": "tea.md"},
        {"question": steeped, "answer": "three minutes", "source": "other.md"},
        {"question": steeped, "answer": "an hour"},
        {"question": "Where is the car park?", "answer": "behind the shop"},
        {"question": "Who won the regatta?", "answer": None},
        {"question": steeped, "answer": None},
    ]
    report = home.json("evaluate", str(home.write("q.jsonl", "\n".join(map(json.dumps, cases)))))
    figures = [report[name] for name in ("right", "wrong", "declined", "evidence")]
    assert figures == [0.5, 0.25, 0.5, 0.25]
    assert [miss["expected"] for miss in report["misses"]] == ["an hour", "behind the shop", None]


def test_the_example_questions_keep_their_floor(home, settings):
    """The floor leaves room for one answer, since 8-bit scores differ between processors."""
    shutil.copytree(settings.EXAMPLES_DIR / "knowledge", settings.DATA_DIR / "knowledge")
    home.process()
    report = home.json("evaluate", str(settings.EXAMPLES_DIR / "questions.jsonl"))
    assert report["right"] >= 0.86, report["misses"]
    assert report["wrong"] <= 0.06, report["misses"]
    assert report["declined"] >= 0.8, report["misses"]
    assert report["evidence"] >= 0.91
