"""Replaced documents, dated versions, and what changed in a document."""

from datetime import timedelta

import pytest
from django.utils import timezone

from knowledge.access import Access
from knowledge.models import EarlierText
from knowledge.search import search
from knowledge.sources import actions
from tests.conversations.desk.conftest import STIPEND, matter
from tests.support.scripted_model import calls
from tests.support.turns import HR_ONLY

BASE = "handbook/equipment.md"
NOTICE = "# Notice\n\nThe home office stipend rises to $2,750 a year.\n"


def sources(question):
    return {hit.sources[0] for hit in search(Access.everyone(), question)}


@pytest.mark.parametrize("written", ["../handbook/equipment.md", "[x.md, /handbook/equipment]"])
def test_a_replaced_document_is_used_only_when_asked_for(office, sam, written):
    office.add(BASE, matter(STIPEND, date="2024-02-01"))
    office.add("notices/new.md", matter(NOTICE, supersedes=written, date="2026-03-01"))
    office.process()
    answer = sam.ask().answer
    assert "$2,750" in answer and "$2,000" not in answer
    for question in ("What was the stipend in 2025?", "What stipend does equipment.md give?"):
        assert BASE in sources(question)
    assert BASE not in sources("What is the stipend in 2026?")
    assert "was replaced by “Notice”" in sam.page("/document/", path=BASE)
    asked = sam.ask("How much does equipment.md say the home office stipend is?").answer
    assert "$2,000" not in asked or "was replaced by “Notice”" in asked


def test_documents_that_replace_each_other_both_stay(office):
    office.add(BASE, matter(STIPEND, supersedes="new.md"))
    office.add("handbook/new.md", matter(NOTICE, supersedes="equipment.md"))
    office.process()
    assert sources("home office stipend") >= {BASE, "handbook/new.md"}


def test_the_newest_version_leads_and_older_ones_answer_what_only_they_say(home, olga, sam):
    texts = {
        2021: "The taxi limit at Brindle is 20 marks a ride.\n\nFerries are booked by Wendeline.",
        2023: "The taxi limit at Brindle is 25 marks a ride.",
        2025: "This replaces all earlier ones.\n\nStaff on the road may claim a taxi limit of "
        "30 marks a ride.\n\nBook trains through the office.",
    }
    for year, text in texts.items():
        fields = {"title": "Brindle fares", "date": f"{year}-01-15", "owner": "olga"}
        home.add(f"fares-{year}.md", matter(text, **fields))
    home.process()
    answer = sam.ask("What is the taxi limit at Brindle?").answer
    assert "30 marks" in answer and "25" not in answer.replace("2025", "")
    assert "Older ones exist: 2023-01-15, 2021-01-15." in answer
    for year in ("2023", "FY23"):
        assert "fares-2023.md" in sources(f"What was the taxi limit in {year}?")
    answer = sam.ask("Who books ferries?").answer
    assert "Wendeline" in answer and "has a newer version, of 2025-01-15" in answer
    assert len(olga.keys("version")) == 2 and not olga.keys("figure")


def edit(home, path, text):
    home.add(path, text)
    home.process()


def test_a_change_shows_for_its_time_and_goes_with_its_document(office, olga, sam, model):
    edit(office, BASE, matter(STIPEND.replace("2,000", "2,750"), owner="people-team"))
    office.process("--rebuild")
    page = sam.page("/document/", path=BASE)
    assert "Removed: </span>$2,000 </del>" in page and "Added: </span>$2,750 </ins>" in page
    model.script(calls(("read_document", {"document": BASE, "changes": True})), "It rose.")
    sam.ask("What changed?")
    assert "Before: The home office stipend is $2,000 a year." in model.requests[1].text

    assert EarlierText.objects.update(replaced_at=timezone.now() - timedelta(31)) == 1
    assert "$2,000" not in sam.page("/document/", path=BASE)
    assert "Deleted 1 earlier text" in office.run("expire")

    edit(office, BASE, matter(STIPEND, owner="olga"))
    assert sam.client.post("/desk/forget-changes/", {"path": BASE}).status_code == 404
    assert EarlierText.objects.exists()
    olga.client.post("/desk/forget-changes/", {"path": BASE})
    assert not EarlierText.objects.exists()
    edit(office, BASE, "# Equipment\n\nAsk the office.\n")
    actions.delete(actions.Editor.operator(), BASE)
    assert not EarlierText.objects.exists()


@pytest.mark.parametrize("how", ["policy", "readers"])
def test_a_text_that_was_removed_as_its_document_was_opened_stays_closed(
    office, sam, person, model, how
):
    dana, path, operator = person("dana", "hr"), "hr/pay.md", actions.Editor.operator()
    if how == "readers":
        path = "open/pay.md"
        actions.save(operator, path, b"# Pay\n\nIt is 91234.", readers=[["group:hr"]])
        office.process()
        actions.save(operator, path, b"# Pay\n\nIt is fair.", readers=[])
        office.process()
    else:
        office.write("config/policies.yml", HR_ONLY.replace("hr/**", "board/**"))
        edit(office, path, "# Pay\n\nIt is fair.")
    page = sam.page("/document/", path=path)
    assert "It is fair." in page and "91234" not in page and "What changed" not in page
    assert "91234" in dana.page("/document/", path=path)
    # Her conversation could be shared with anyone who may read the document now.
    model.script(calls(("read_document", {"document": path, "changes": True})), "Nothing.")
    dana.ask("Thanks!")
    assert "no change to show" in model.requests[1].text
