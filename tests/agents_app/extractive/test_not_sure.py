"""What is not of the kind asked for is shown as close, and never given as the answer."""

import shutil

import pytest

from copilot_ld.settings.environment import shipped
from tests.agents_app.extractive.test_answers import converse, quoted
from tests.agents_app.extractive.test_documents import HIDDEN


def test_the_demo_gives_only_what_was_asked_for(home):
    shutil.copytree(shipped("examples") / "knowledge", home.path / "data" / "knowledge")
    home.process()

    def ask(*arguments):
        return home.json("ask", *arguments)

    assert "base salary £84,000" in ask("What is Priya Raman's salary?")["answer"]
    for question, lookalike in (
        ("How many people work in Porto?", "capacity"),
        ("Are we hiring?", "knows about"),
        ("What is the notice period?", "published"),
        ("Who is Noor's manager?", "is a member of"),
        ("When is the next company gathering?", "meets to plan"),
    ):
        reply = ask(question)
        assert lookalike not in reply["answer"], question
        assert reply["answered"] or 0 < len(reply["related"]) <= 3, question
    assert "23 June 2027" in str(reply)
    assert "Kendal Mill" in quoted(ask("Where is Owen Pryce based?"))
    assert "eighth day" in quoted(ask("When do I need a doctor's note?"))
    assert "£1,450." in quoted(ask("How much is the Heron?"))
    assert "90 minutes" in quoted(ask("how long does it take to install a heron"))
    _, members = converse(ask, "Who is on the Firmware Team?", "And the Hardware Team?")
    assert "Yuki Hamada" in quoted(members)


def test_a_long_passage_is_cut_around_the_matching_words(home):
    filler = "The quay is swept on most mornings. " * 14
    home.add("quay.md", f"# Quay\n\n{filler}Ask the office about crane hire. {filler}")
    home.process()
    [passage] = home.json("ask", "How much is crane hire?")["related"]
    assert "Ask the office about crane hire." in passage["text"]
    assert 500 < len(passage["text"]) <= 600


def test_the_closest_passages_vanish_once_hidden(home, make_user, client):
    dana, _ = make_user("dana", groups=["hr"]), make_user("sam")
    home.write("config/policies.yml", HIDDEN)
    home.add("hr/bonus.md", "# Bonus\n\nAsk Vantorix about the bonus.")
    home.add("pay.md", "# Pay\n\nThe bonus is paid with the salary.")
    home.process()
    question = "How much is the bonus?"
    assert "Vantorix" not in str(home.json("ask", question, "--user", "sam"))
    conversation = home.json("ask", question, "--user", "dana")["conversation"]
    client.force_login(dana)

    def stored():
        messages = client.get(f"/api/v1/conversations/{conversation}").json()["messages"]
        return {passage["source"] for passage in messages[1]["related"]}, "Vantorix" in str(
            messages
        )

    assert stored() == ({"hr/bonus.md", "pay.md"}, True)
    dana.groups.clear()
    assert stored() == ({"pay.md"}, False)


def test_a_fragment_with_a_preposition_keeps_the_question_before_it(home):
    for country, days in (("Sweden", 25), ("Canada", 15), ("Mexico", 12)):
        text = f"Salaries are paid monthly.\n\nStaff get {days} vacation days a year."
        home.add(f"{country}.md", f"# Working in {country}\n\n{text}")
    home.process()
    replies = converse(
        lambda *arguments: home.json("ask", *arguments),
        "How many vacation days do I get in Sweden?",
        "And in Canada?",
        "what about in mexico",
    )
    for reply, days in zip(replies, (25, 15, 12), strict=True):
        assert quoted(reply).startswith(f"Staff get {days} vacation days")
        assert len(reply["citations"]) == 1


def test_a_quote_is_in_the_documents_order_and_names_the_document(home):
    title = "Compensation and payroll policy for all permanent staff"
    text = "Payday is the 25th. In December, payday is the 20th. Payday is never on a Sunday."
    home.add("pay.md", f"# {title}\n\n## Definitions\n\n{text}")
    home.process()
    answer = quoted(home.json("ask", "when's payday"))
    assert answer == f"{text} — *{title} › Definitions*"


def test_no_row_answers_a_question_about_several(home):
    home.add("games.csv", "Week,Opponent,Points\n1,Chicago,24\n2,Dallas,17\n3,Chicago,31\n")
    home.process()
    for question in (
        "how many matches did they play against chicago?",
        "who was the opponent after dallas?",
        "which opponent is at the top of the games table?",
    ):
        reply = home.json("ask", question)
        assert not reply["answered"] and reply["related"], question


@pytest.mark.parametrize("setting", ["", "VERIFY_MODEL", "RERANK_MODEL"])
def test_the_only_text_is_no_answer_for_lack_of_rivals(home, settings, setting):
    home.add("ferry.md", "# Ferries\n\nFerries are booked by Wendeline.")
    home.process()
    assert "Wendeline" in quoted(home.json("ask", "Who books ferries?"))
    if setting:
        setattr(settings, setting, "off")
    for question in ("Who won the regatta?", "Are bicycles allowed on board?"):
        assert not home.json("ask", question)["answered"], question
