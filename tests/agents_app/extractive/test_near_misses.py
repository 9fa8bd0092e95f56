"""Text that is on a question's topic, and that answers it or does not."""

import pytest

from agents_app.extractive.verifier import verifier
from tests.agents_app.extractive.test_answers import quoted
from tests.support.pages import item, page

TOOLS = """# Chartwell

Chartwell is the chart plotter on every boat. Ask the harbour office for a Chartwell licence.

# Rescue boat

Mara Lind bought the rescue boat in 2019. She keeps it at the north pier. She also trains its crew.

# Fuel

The tank at the quay holds diesel only. This means that outboard motors are filled in town.
"""
BERTHS = [("Kendal", "b5", 31), ("Whitby", "b6", 47), ("Oban", "c5", 58), ("Troon", "c6", 64)]


def table(separator):
    rows = [("Harbour", "Berth", "Fee per night"), *((t, b, f"£{fee}") for t, b, fee in BERTHS)]
    return [separator.join(row) for row in rows]


@pytest.fixture
def ask(home):
    home.add("tools.md", TOOLS)
    home.process_once()
    return lambda question: home.json("ask", question)


@pytest.mark.parametrize("model", ["", "off"])
def test_a_text_on_the_topic_that_lacks_what_is_asked_is_not_sure(ask, settings, model):
    assert "harbour office" in quoted(ask("where do i get a chartwell licence"))
    settings.VERIFY_MODEL = model
    reply = ask("how much does a chartwell licence cost")
    assert not reply["answered"]
    assert "harbour office" in reply["related"][0]["text"]


def test_the_verifier_tells_an_answer_from_a_text_on_the_topic():
    passage = ["Chartwell is the chart plotter.", "Ask the harbour office for a Chartwell licence."]
    [lacking] = verifier().score("what does a licence cost", [passage])
    [[beside, held]] = verifier().score("who do i ask for a licence", [passage])
    assert max(lacking) < 0 < held > beside


def test_a_verifier_that_is_another_kind_of_model_is_mentioned_once(ask, settings, caplog):
    settings.VERIFY_MODEL = "cross-encoder/ms-marco-MiniLM-L6-v2"
    for _ in range(2):
        assert "north pier" in quoted(ask("Where is the rescue boat kept?"))
    [warning] = [text for text in caplog.messages if "verifier" in text]
    assert "no extractive question-answering model" in warning
    assert "COPILOT_LD_VERIFY_MODEL" in warning


def test_a_sentence_that_leans_on_an_earlier_one_is_quoted_with_it(ask):
    crew = quoted(ask("Who trains the crew?"))
    assert crew.startswith("Mara Lind bought the rescue boat in 2019.")
    assert "She also trains its crew." in crew
    assert quoted(ask("Where are outboard motors filled?")).startswith("The tank at the quay")


@pytest.mark.parametrize("name", ["fees.md", "fees.csv"])
def test_no_row_stands_in_for_one_that_is_missing(home, name):
    header, *rows = table("," if name.endswith(".csv") else " | ")
    rule = [] if name.endswith(".csv") else ["--- | --- | ---"]
    home.add(name, "\n".join([header, *rule, *rows]))
    home.process()
    for question, fee in (("fee per night in oban", "58"), ("What does berth b6 cost?", "47")):
        assert fee in quoted(home.json("ask", question)).split("\n")[0]
    for question in ("fee per night in dover", "What is the fee per night of berth b7?"):
        assert not home.json("ask", question)["answered"], question


def test_a_row_is_not_taken_for_its_like_neighbour(home):
    watts = {"small": 2, "medium": 3, "large": 4, "xlarge": 6, "huge": 9}
    rows = [f"| kb.gull1.{size} | {power} |" for size, power in watts.items()]
    home.add("radios.md", "\n".join(["# Radios\n", "| Radio | Power in watts |", "|-|-|", *rows]))
    home.process()
    for size, power in watts.items():
        answer = quoted(home.json("ask", f"How much power does kb.gull1.{size} have?"))
        assert f"kb.gull1.{size}; Power in watts: {power}" in answer


@pytest.mark.parametrize("nation", ["Norwegian", "norwegian"])
def test_a_name_that_the_text_lacks_counts_however_it_is_typed(home, nation):
    home.add("papers.md", "# Passports\n\nTo renew a passport, send form P4 to the crew office.")
    home.process()
    assert "form P4" in quoted(home.json("ask", "how do i renew a passport"))
    assert not home.json("ask", f"how do i renew a {nation} passport")["answered"]


def test_a_property_is_not_taken_for_another_with_the_same_last_word(home):
    said = {"foundingDate": "2026-06-01", "address": "4 Quay Street", "telephone": "555 0101"}
    home.add("project.html", page(item("Project", "refit", name="Winter Refit", **said)))
    home.process()
    assert "1 June 2026" in quoted(home.json("ask", "Winter Refit founding date"))
    for asked in ("end date", "email address", "fax number"):
        assert not home.json("ask", f"Winter Refit {asked}")["answered"], asked
