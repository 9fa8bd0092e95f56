"""A quote that is put together from parts still says what its passage says."""

import pytest

from agents_app.extractive.candidates import units_of
from agents_app.extractive.units import quotation
from knowledge.access import Access
from knowledge.search import search

MORE = " It is noted in the log." * 16


@pytest.mark.parametrize(
    ("text", "wanted", "expected"),
    [
        ("One cat. Two dogs. Three hens.", ["cat", "hens"], "One cat. … Three hens."),
        ("One cat. Two dogs.\n\nThree hens.", ["cat", "hens"], "One cat.\n\n…\n\nThree hens."),
        ("One cat.\n\nTwo dogs. Three hens.", ["cat", "hens"], "One cat.\n\n…\n\nThree hens."),
        ("One cat.\n\nTwo dogs.", ["cat", "dogs"], "One cat.\n\nTwo dogs."),
        ("Never do this:\n\nShare a key.", ["Never"], "Never do this:\n\nShare a key."),
        (f"Never:\n\n- Share a key.{MORE}\n- Shout.", ["key."], "Never:\n\nShare a key."),
        (
            f"1. Open it.\n2. Wait.{MORE}\n3. Light it.",
            ["Open it.", "Light it."],
            "1. Open it.\n\n…\n\n3. Light it.",
        ),
        ("Amber  \nThe boat is held.", ["held"], "Amber\nThe boat is held."),
        ("Dogs?  \nYes.  \nSmoking?  \nNo, never.", ["never"], "Smoking?\nNo, never."),
        ("Guests must never  \nsteer. Staff may.", ["steer"], "Guests must never\nsteer."),
        ("Guests must never  \nsteer. Staff may.", ["Staff"], "Staff may."),
        ("Limits vary. > 50 seats need approval.", ["seats"], "\\> 50 seats need approval."),
    ],
)
def test_parts_are_joined_without_changing_their_meaning(home, text, wanted, expected):
    home.add("notes.md", f"# Notes\n\n{text}")
    home.process()
    hit = search(Access.operator(), f"notes {wanted[0]}")[0]
    units = sorted(units_of([(hit, hit.excerpts[0])], {}), key=lambda unit: len(unit.text))
    assert quotation(next(u for u in units if words in u.text) for words in wanted) == expected


def test_the_closest_passages_do_not_repeat_a_long_list(home):
    rules = "\n".join(
        f"- Rule {n} is that moorings are checked on day {n} of May." for n in range(15)
    )
    home.add("rules.md", f"# Moorings\n\nThe rules of the moorings:\n\n{rules}")
    home.process()
    texts = [each["text"][:100] for each in home.json("ask", "Who checks moorings?")["related"]]
    assert texts and len(set(texts)) == len(texts)
