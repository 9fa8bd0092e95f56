"""A question that names a document or a heading, and what a model is shown of a table."""

import pytest

from knowledge.access import Access
from knowledge.history import History
from knowledge.search import search
from knowledge.search.weights import Weights
from tests.support.tool_servers import use
from tools_app.knowledge_tools.excerpts import GAP, TABLE_GAP

ROWS = "\n".join(f"| Berth {n} on the north quay | {1000 + n} | {2000 + n} |" for n in range(60))
HR_ONLY = "policies: [{name: hr, sources: ['hr/**'], allow: {groups: [hr]}}]"


def report(fuel):
    return (
        f"# Annual report\n\n## Fuel\n\n{fuel}\n\n"
        "## Index\n\nThe summary of harbour dues follows. See the summary of harbour dues.\n\n"
        "## Harbour dues summary\n\nTotal: 14,200 crowns, paid each quarter to the town council."
    )


@pytest.fixture
def reports(home):
    home.add("BlueHeron_2023.md", report("The boats burned 410 tonnes of diesel."))
    home.add("BlueHeron_2024.md", report("The boats burned 380 tonnes of diesel."))
    home.add("Marram_2024.md", report("Our fuel use in 2023 was high, and fuel use rose again."))
    home.add("berths.md", f"# Moorings\n\n(in euros)\n\n| Berth | May | June |\n|-|-|-|\n{ROWS}")
    home.process_once()
    return home


def best(question, access=None, **weights):
    return search(access or Access.operator(), question, weights=Weights(**weights))[0]


@pytest.mark.parametrize(
    ("question", "source"),
    [
        ("What was Blue Heron's fuel use in 2023?", "BlueHeron_2023.md"),
        ("Blue Heron fuel use FY2024", "BlueHeron_2024.md"),
        ("How many tonnes of fuel did Marram use?", "Marram_2024.md"),
    ],
)
def test_the_named_document_leads(reports, question, source):
    assert best(question).sources[0] == source


def test_a_document_is_named_by_where_it_is_now(reports, home):
    question = "What was Blue Heron's fuel use in 2023?"
    assert best(question).sources[0] == "BlueHeron_2023.md"
    folder = home.path / "data/knowledge"
    (folder / "BlueHeron_2023.md").rename(folder / "GreySeal_2023.md")
    home.process()
    assert best("What was Grey Seal's fuel use in 2023?").sources[0] == "GreySeal_2023.md"


def test_the_likest_text_leads_without_the_weight(reports):
    question = "What was Blue Heron's fuel use in 2023?"
    assert best(question, named_document=0).sources[0] == "Marram_2024.md"


@pytest.mark.parametrize(
    ("earlier", "question", "source"),
    [
        (["Blue Heron's dues in 2024?"], "What was the fuel use?", "BlueHeron_2024.md"),
        (["Blue Heron's dues in 2024?", "And in 2023?"], "And fuel use?", "BlueHeron_2023.md"),
        (["Blue Heron's dues in 2024?"], "What was Marram's fuel use?", "Marram_2024.md"),
        (["Blue Heron's dues in 2024?"], "What does berth 47 cost in June?", "berths.md"),
        (["Blue Heron's dues in 2024?"], "what does berth 47 cost?", "berths.md"),
        (["Blue Heron's dues in 2024?"], "and the moorings?", "berths.md"),
    ],
)
def test_a_follow_up_keeps_to_the_document_unless_it_moves_on(reports, earlier, question, source):
    hits = search(Access.operator(), question, history=History(tuple(earlier)))
    assert hits[0].sources[0] == source


@pytest.mark.parametrize(
    ("question", "searched"),
    [
        ("How much DIESL was burned?", "How much DIESL was burned?"),
        ("How much diesl was burned?", "How much diesel was burned?"),
        ("HOW MUCH DIESL WAS BURNED?", "HOW MUCH diesel WAS BURNED?"),
    ],
)
def test_an_acronym_is_no_typo(reports, question, searched):
    assert best(question).query == searched


def test_a_table_gains_in_the_named_document(reports):
    def score(**weights):
        return best("What does berth 47 cost in Moorings?", **weights).score

    assert score() == pytest.approx(score(named_table=0) + Weights().named_table, abs=0.001)


def test_a_heading_outranks_a_mention(reports):
    def lead(heading):
        question, weights = "summary of harbour dues", Weights(heading=heading)
        hits = search(Access.operator(), question, weights=weights)
        scores = {hit.name.rpartition(" › ")[2]: hit.score for hit in hits}
        return scores["Harbour dues summary"] - scores["Index"]

    assert lead(Weights().heading) > max(0, lead(0) + 0.1)


def test_a_hidden_namesake_changes_nothing(reports):
    def found():
        hits = search(Access("sam"), "What was Blue Heron's fuel use in 2022?")
        return [(hit.iri, hit.score) for hit in hits]

    reports.write("config/policies.yml", HR_ONLY)
    reports.add("hr/other.md", "# Other\n\nNothing of note.")
    reports.process()
    before = found()
    reports.add("hr/BlueHeron_2022.md", report("The boats burned 555 tonnes of diesel."))
    reports.process()
    assert found() == before


def test_a_table_comes_whole_with_its_units_or_says_where_it_is_cut(reports):
    def shown(budget):
        return use("search_content", {"input": "mooring fee of berth 47"}, budget=budget).evidence[
            0
        ]

    whole, cut = shown(4000), shown(1000)
    assert ROWS in whole.text and "(in euros)" in whole.text and TABLE_GAP not in whole.text
    assert "| 1047 |" in cut.text and "| Berth | May | June |" in cut.text
    assert TABLE_GAP in cut.text and TABLE_GAP not in cut.content


def test_a_table_that_goes_on_in_the_next_section_brings_its_rows(home):
    head = "Changes in the ferry's margin:\n\n| Cause | Effect |\n|-|-|\n| | in points |"
    rest = "| | |\n|-|-|\n| Rope | 1.4 |\n| Paint | 0.2 |"
    other = "The margin of a ferry changes with the season."
    home.add("a.md", f"# Year\n\n## One\n\n{head}\n\n## Two\n\n{rest}\n\n## Three\n\n{other}")
    home.process()

    def place(**weights):
        hits = search(Access.operator(), "Cause and effect on margin", weights=Weights(**weights))
        return [hit.name for hit in hits].index("Year › Two")

    assert place() == 1 < place(rest_of_table=0)


def test_many_long_addresses_are_cut_and_one_is_not(home):
    address = "https://example.org/" + "a1" * 60
    links = "\n".join(f"- [Charter {n}]({address}{n})" for n in range(9))
    home.add("a.md", f"# Charters\n\n{links}\n- [Index](https://example.org/i)")
    home.add("b.md", f"# Claims\n\nUse [the claim form]({address}).")
    home.process()
    found = use("search_content", {"input": "charters and the claim form"}).evidence
    texts = {each.source: each.text for each in found}
    assert address in texts["b.md"] and address not in texts["a.md"]
    assert f"- Charter 8 {GAP}\n- [Index](https://example.org/i)" in texts["a.md"]


def test_what_a_document_says_twice_is_shown_once(home):
    same = "The winch is greased every week by the mate on duty. " * 12
    parts = (
        f"## {name}\n\n{same}\n\n{f'{name} is painted white. ' * 30}" for name in ("Bow", "Aft")
    )
    home.add("a.md", "# Boat\n\n" + "\n\n".join(parts))
    home.process()
    assert len(search(Access.operator(), "When is the winch greased?")) == 2
    found = use("search_content", {"input": "When is the winch greased?"}).evidence
    assert sum(same.strip() in each.text for each in found) == 1


def test_an_ordinary_word_with_a_capital_names_no_document(home):
    boats = (f"## Skiff {n}\n\nIts range is {n} hours, says Tessel." for n in range(30))
    home.add("fleet.md", "# Fleet\n\n" + "\n\n".join(boats))
    home.add("radios.md", "# Radios\n\nThe range of a radio is 14 miles.")
    home.process()

    def is_lifted(question):
        return best(question).score != best(question, named_document=0).score

    assert is_lifted("How many hours does Tessel say?")
    assert not is_lifted("How many hours is the Range?")
