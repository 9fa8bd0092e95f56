import io
import zipfile

import pytest
from django.core.exceptions import ValidationError

from knowledge.readers import limits
from tests.support.files import entities, read

SCRIPT = '<script type="application/ld+json">{}</script>'
DEEP = {
    "divs.html": "<div>" * 100_000,
    "arrays.html": SCRIPT.format("[" * 100_000),
    "objects.jsonld": '{"a":' * 150 + "1" + "}" * 150,
    "contexts.jsonld": '{"@context":' + "[" * 150 + "]" * 150 + "}",
    "nodes.ttl": "<a> <b> " + "[ <c> " * 5000,
    "lists.ttl": "<a> <b> " + "(" * 5000,
    "quotes.md": ">" * 5000 + " text",
}


@pytest.mark.parametrize("path", DEEP)
def test_deep_nesting_is_refused_by_name(path):
    with pytest.raises(ValidationError, match="levels of nesting"):
        read(DEEP[path], path)


def test_nesting_just_below_the_limits_is_read():
    assert len(entities('<div itemscope itemprop="part">' * 490)) == 489
    assert len(entities('{"part":' * 95 + "1" + "}" * 95, "a.jsonld")) == 95
    assert len(entities("<a> <b> " + "[ <c> " * 95 + "1" + "]" * 95 + ".", "a.ttl")) == 96


def test_a_long_chain_of_itemrefs_needs_no_stack():
    chain = (f'<p itemscope itemprop="next" id="i{n}" itemref="i{n + 1}"></p>' for n in range(3000))
    assert len(entities("".join(chain))) == 2999


def test_a_large_file_is_refused(settings):
    settings.MAX_FILE_MB = 1
    with pytest.raises(ValidationError, match=r"1 MB.*COPILOT_LD_MAX_FILE_MB"):
        read(b"x" * (limits.MB + 1), "a.txt")


def test_too_many_items_are_refused():
    with pytest.raises(ValidationError, match="100,000 items"):
        read("<p itemscope itemtype=a:b>" * (limits.MAX_ITEMS + 1))


def test_a_small_page_cannot_multiply_its_text():
    shared = f'<p id="x" itemprop="a">{"x" * limits.MB}</p>' + '<p itemscope itemref="x">' * 500
    with pytest.raises(ValidationError, match="MB of text"):
        read(shared)


def test_an_archive_that_expands_too_far_is_refused():
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("word/document.xml", bytes((limits.MAX_UNPACKED_MB + 1) * limits.MB))
    with pytest.raises(ValidationError, match="MB when unpacked"):
        read(content.getvalue(), "a.docx")


def test_an_overlong_address_costs_only_its_statement():
    markup = f'<p itemscope itemtype="a:b"><a itemprop="url" href="/{"é" * 1500}"></a>'
    extraction = read(markup + '<img itemprop="image" src="data:image/png;base64,AAAA">')
    assert len(extraction.triples) == 1
    assert len(extraction.warnings) == 1
