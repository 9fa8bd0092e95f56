"""Answers quoted from ordinary documents, with the cross-encoder and without it."""

import os
from contextlib import ExitStack

import pytest

from knowledge.access import Access
from knowledge.search import search
from knowledge.search.cross_encoder import CrossEncoder, demand
from tests.agents_app.extractive.test_answers import converse, quoted
from tests.support.pages import item, page

MANUAL = """# Ferry manual

## Boats

| Boat | Seats | Top speed |
| --- | --- | --- |
| Skiff S1 | 12 | 9 knots |
| Skiff S2 | 18 | 11 knots |
| Barge B7 | 140 | 6 knots |

## Docking

To shorten the docking time, do the following:

1. Lower the fenders early.
2. Radio the quay.

## Logs

Export the voyage log with this command:

```sh
ferryctl export --all. Then wait
```

## Tickets

A ticket is refunded within ten days, under [the terms](../terms.md#refunds). Claim it on
[the portal](https://tickets.example/claim).

## Lost property

Lost property is kept for three months. It is stored in the harbour office.
"""
HIDDEN = 'policies:\n  - {name: hr, sources: ["hr/**"], allow: {groups: [hr]}}\n'


@pytest.fixture
def ask(home):
    home.add("manual.md", MANUAL)
    home.process_once()
    return lambda question, *options: home.json("ask", question, *options)


@pytest.mark.parametrize("reranker", ["", "off"])
def test_whole_units_are_quoted(ask, settings, reranker):
    settings.RERANK_MODEL = reranker
    row = quoted(ask("How many seats does the Skiff S2 have?"))
    assert row.startswith("Boat: Skiff S2; Seats: 18; Top speed: 11 knots")
    assert quoted(ask("How can I shorten the docking time?")).startswith(
        "To shorten the docking time, do the following:\n\n"
        "1. Lower the fenders early.\n2. Radio the quay."
    )
    code = quoted(ask("How do I export the voyage log?"))
    assert "command:\n\n```sh\nferryctl export --all. Then wait\n```" in code
    assert not ask("Are bicycles allowed?")["answered"]


def test_a_link_that_leads_nowhere_from_a_chat_is_quoted_as_its_words(ask):
    assert quoted(ask("When is a ticket refunded?")).startswith(
        "A ticket is refunded within ten days, under the terms. "
        "Claim it on [the portal](https://tickets.example/claim)."
    )


def test_a_follow_up_stays_in_its_section(ask):
    _, reply = converse(ask, "How long is lost property kept?", "Where is that?")
    assert "harbour office" in quoted(reply)


def test_a_reranker_that_cannot_be_had_is_mentioned_once(ask, settings, tmp_path, caplog):
    settings.RERANK_MODEL = str(tmp_path)
    for _ in range(2):
        assert "three months" in quoted(ask("How long is lost property kept?"))
    [warning] = [text for text in caplog.messages if "reranker" in text]
    assert "holds no model" in warning and "COPILOT_LD_RERANK_MODEL" in warning


def test_under_a_burst_fewer_passages_are_reranked(home, monkeypatch):
    for number in range(20):
        home.add(f"{number}.md", f"# Pier {number}\n\nThe ferry leaves at {number} o'clock.")
    home.process()

    counts, score = [], CrossEncoder.score

    def counting(model, pairs):
        counts.append(len(pairs))
        return score(model, pairs)

    monkeypatch.setattr(CrossEncoder, "score", counting)

    def reranked():
        search(Access.operator(), "When does the ferry leave?", limit=20, rerank=True)
        return counts.pop()

    assert reranked() == 12
    with ExitStack() as answers:
        for _ in range(100 * os.cpu_count()):
            answers.enter_context(demand.counted())
        assert reranked() == 3
    assert reranked() == 12


def test_neither_quotes_nor_corrections_draw_on_hidden_text(home, make_user):
    make_user("sam")
    home.write("config/policies.yml", HIDDEN)
    home.add("manual.md", MANUAL)
    home.add("hr/sale.md", "# Sale\n\nThe ferry company will be sold to Vantorix in May.")
    home.process()
    for question in ("Who will the ferry company be sold to?", "What happens with Vantorex?"):
        assert "Vantorix" in home.json("ask", question)["answer"]
        reply = home.json("ask", question, "--user", "sam")
        assert not reply["answered"] and "Vantorix" not in str(reply)


def test_namesakes_are_pointed_out(home):
    pilot = item("Person", "one", name="Jo Marsh", jobTitle="Pilot", email="jo@corp.example")
    home.add("crew.html", page(pilot, item("Person", "two", name="Jo Marsh", jobTitle="Cook")))
    home.process()
    for question in ("Who is Jo Marsh?", "What is Jo Marsh's job title?"):
        answer = quoted(home.json("ask", question))
        assert "2 entries named **Jo Marsh**" in answer
        assert "Pilot" in answer and "Cook" in answer


def test_a_word_without_its_apostrophe_is_no_typo(home):
    home.add("haven.md", "# Moorings\n\nBoats that have not paid must leave the haven.")
    home.process()
    question = "what if I havent paid for my boat"
    assert search(Access.operator(), question)[0].query == question


def test_words_that_were_run_together_are_parted(home):
    home.add("gear.md", "# Gear\n\nEach life jacket is checked in May. A boat has a hook.")
    home.process()
    assert search(Access.operator(), "lifejacket check")[0].query == "life jacket check"
    assert search(Access.operator(), "jacketboat check")[0].query == "jacketboat check"


def test_a_name_that_only_the_file_has_tells_alike_pages_apart(home):
    for number, name in enumerate(("Mara Lind", "Tom Achebe", "Ines Duarte")):
        home.add(f"crew/{name}.md", f"# Contact\n\nRadio channel: 7{number}")
    home.process()
    assert "71" in quoted(home.json("ask", "What is Tom Achebe's radio channel?")).split("\n")[0]
    assert not home.json("ask", "What is Olga Petrov's radio channel?")["answered"]


def test_a_question_about_an_unknown_name_gets_no_lookalike(ask):
    assert ask("When is a ticket refunded?")["answered"]
    assert not ask("When is a KLM ticket refunded?")["answered"]
    assert ask("HOW SOON IS A TICKET REFUNDED?")["answered"]


def test_a_comparison_that_the_graph_cannot_make_is_not_guessed(home):
    offer = item("Offer", price=30, priceCurrency="USD")
    mugs = {"Camp Mug": "An insulated 20 oz mug.", "Fern Mug": "A costly mug, one of 20 made."}
    home.add(
        "shop.html",
        page(*(item("Product", n[:4], name=n, description=mugs[n], offers=offer) for n in mugs)),
    )
    home.process()
    assert "There are **2** mugs" in home.json("ask", "Which mugs cost more than $20?")["answer"]
    assert not home.json("ask", "Which mugs cost more than €20?")["answered"]


def test_no_text_is_shown_twice(home):
    rows = "| Boat | Seats |\n| --- | --- |\n| Skiff | 12 |\n| Barge | 140 |"
    home.add("boats.md", f"# Boats\n\nThe boats have these seats:\n\n{rows}")
    home.process()
    for question in ("How many seats does the barge have?", "Who repairs the seats of the boats?"):
        reply = home.json("ask", question)
        assert " ".join([reply["answer"], *(p["text"] for p in reply["related"])]).count("140") == 1


def test_the_verifier_is_given_a_passage_longer_than_it_reads(home):
    codes = " ".join(f"Locker x{n}q{n}z has key {n}j{n}." for n in range(10, 44))
    home.add("lockers.md", f"# Lockers\n\nMara Lind hands out the locker keys. {codes}")
    home.process()
    assert "Mara Lind" in quoted(home.json("ask", "Who hands out the locker keys?"))
