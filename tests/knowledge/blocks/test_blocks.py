from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from knowledge.blocks import (
    Code,
    ListBlock,
    ListItem,
    Paragraph,
    Table,
    escape,
    from_markdown,
    join,
    link,
    plain,
    split,
    to_markdown,
    to_text,
)

PIECES = [*"\\`*_[]()<>~&#|-+=:.!^ a1", "amp;", "br>", "1. ", "~~", "http://a"]
lines = st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("".join).map(str.strip)


@settings(max_examples=200, deadline=None)
@given(lines.filter(bool), lines.filter(bool))
def test_any_text_stays_text(first, second):
    text = f"{first}\n{second}"
    markdown = to_markdown([Paragraph(escape(text))])
    _, inline, _ = MarkdownIt().enable(["table", "strikethrough"]).parse(markdown)
    assert "".join(token.content or "\n" for token in inline.children) == text
    assert to_text(from_markdown(markdown)) == text
    table = Table((escape(first),), ((escape(text),),))
    assert from_markdown(to_markdown([table])) == [table]


def test_blocks_survive_markdown():
    inner = ListBlock((ListItem((Paragraph("a"),)), ListItem((Paragraph("b"),))))
    steps = [ListItem((Paragraph("Run:"), Code("if x:\n\n  y ```", "py")), 9)]
    steps.append(ListItem((Paragraph("Pick"), inner), 10))
    blocks = [ListBlock(tuple(steps)), Table((), (("Weight", ""), ("a\nb", "c|d")))]
    assert from_markdown(to_markdown(blocks)) == blocks


def test_an_address_is_shown_but_not_searched():
    text = link("the [new] form", "https://a.example/x (1)")
    assert text == r"[the \[new\] form](https://a.example/x%20%281%29)"
    assert plain(text) == "the [new] form"


def test_each_part_of_a_table_has_its_header():
    table = Table(("Town", "Dinner"), tuple((f"Town {n}", str(n)) for n in range(300)))
    passages = split([Paragraph("The rates are:"), table])
    assert len(passages) > 5 and passages[0][0] == Paragraph("The rates are:")
    assert {passage[-1].header for passage in passages} == {table.header}
    assert to_text(passages[-1]).endswith("Town: Town 299; Dinner: 299")
    assert join(passages)[1:] == [table]


def test_a_long_row_is_cut_by_columns_and_keeps_its_name():
    row = ("Kestrel", "It flies. " * 200, "Ada")
    parts = [part for [part] in split([Table(("Name", "Notes", "Lead"), (row,))])]
    assert len(parts) > 1 and {part.rows[0][0] for part in parts} == {"Kestrel"}
    assert to_text(parts[-1:]).endswith("Lead: Ada")


def test_steps_keep_their_numbers_and_links_stay_whole():
    step = Paragraph(f"Open {link('the form. Then sign it', 'https://a.example/')} today. " * 8)
    steps = ListBlock(tuple(ListItem((step,), n) for n in range(1, 10)))
    passages = split([steps])
    assert len(passages) > 1 and join(passages) == [steps]
    assert to_markdown(passages[1]).startswith("4. Open")
    for passage in split([Paragraph(step.text * 10)]):
        assert "](" not in to_text(passage) and "[" not in to_text(passage)


def test_a_passage_does_not_end_at_an_abbreviation():
    sentence = "The quay has room for approx. 30 boats on 2 sq. miles of sheltered water. "
    passages = split([Paragraph((sentence * 45).strip())])
    assert len(passages) > 2
    assert all(to_text(passage).endswith("water.") for passage in passages)
