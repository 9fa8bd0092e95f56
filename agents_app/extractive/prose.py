"""Cuts a passage's blocks into units."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import zip_longest

from agents_app.extractive.units import Piece, Span, Unit, words_of
from knowledge import blocks
from knowledge.blocks import Block, Code, Heading, ListBlock, Paragraph, Table, plain
from knowledge.blocks.inline import SPAN
from knowledge.results import Excerpt, Hit
from knowledge.text.language import current_language
from knowledge.text.sentences import sentence_spans

# A list up to this long is always quoted whole. Of a longer one, an item can be the answer.
SHORT_LIST_CHARACTERS = 350


def continued(hit: Hit, excerpt: Excerpt) -> list[Block]:
    """Returns the excerpt's blocks, with the rest of a list that goes on in the next passages."""
    content = excerpt.blocks
    by_position = {each.position: each for each in hit.passages if each.source == excerpt.source}
    position = excerpt.position + 1
    while content and isinstance(content[-1], ListBlock) and position in by_position:
        content = blocks.join([content, by_position[position].blocks])[: len(content)]
        position += 1
    return content


def _sentences(text: str) -> list[tuple[str, str]]:
    """Returns each sentence of inline Markdown, and what is before it. None ends inside a link."""
    return [
        (blocks.to_markdown([Paragraph(line[start:end])]), " " if start else "\n")
        for line in re.split(r"\\?\n", text)
        for start, end in sentence_spans(SPAN.sub(lambda span: "X" * len(span[0]), line))
    ]


@dataclass(frozen=True)
class Cutter:
    """Cuts the blocks of one passage."""

    hit: Hit
    excerpt: Excerpt

    def cut(self, content: Sequence[Block], within: Span | None = None) -> Iterator[Unit]:
        """Yields their units. `within` is the span of the list's item that holds them."""
        # The sentences that announce what comes next, and say nothing without it.
        lead_in: list[Piece] = []
        spans = _parts(within or (0, len(content)), len(content))
        for block, span, following in zip_longest(content, spans, content[1:]):
            match block:
                case Paragraph(text) | Heading(text):
                    yield from self._prose(lead_in, _pieces(span, _sentences(text)), following)
                    continue
                case Table():
                    yield from self._rows(lead_in, block, span)
                case ListBlock():
                    yield from self._list(lead_in, block, span)
                case Code():
                    yield self._unit(*lead_in, Piece(span, blocks.to_markdown([block])))
            lead_in.clear()

    def _unit(self, *pieces: Piece) -> Unit:
        unit = Unit(self.hit, self.excerpt, "", pieces)
        return replace(unit, text=words_of([unit]))

    def _prose(self, lead_in: list[Piece], own: list[Piece], then: Block | None) -> Iterator[Unit]:
        """Yields the sentences' units, and leaves in `lead_in` what announces the next block."""
        # The last sentence that does not open with a pronoun, and so says who or what is meant.
        antecedent = None
        for sentence, after in zip(own, [*own[1:], then], strict=False):
            lead_in.append(sentence)
            end = plain(sentence.markdown)[-1:]
            # A line that is no statement is a term, a question or half of a sentence.
            goes_on = isinstance(after, Piece) and after.separator == "\n" and end not in ".!。"
            if goes_on or isinstance(after, ListBlock | Code) or (after and end in ":："):
                continue
            text = " ".join(plain(each.markdown) for each in lead_in)
            if not (antecedent and self._needs_antecedent(text)):
                antecedent = sentence
            yield Unit(self.hit, self.excerpt, text, (antecedent, *lead_in))
            lead_in.clear()

    def _needs_antecedent(self, sentence: str) -> bool:
        """Returns whether it opens with a pronoun. In a subject's description, that is clear."""
        scanned = current_language().openers.scan(sentence)
        is_subject = self.hit.named and not self.hit.is_document and not self.excerpt.is_markdown
        return not is_subject and next((found for _, found in scanned), False)

    def _rows(self, lead_in: list[Piece], table: Table, span: Span) -> Iterator[Unit]:
        if lead_in:
            yield self._unit(*lead_in, Piece(span, blocks.to_markdown([table])))
        for row, own in zip(table.rows, _parts(span, len(table.rows)), strict=True):
            named = ((n, c.replace("\n", " ")) for n, c in zip_longest(table.header, row) if c)
            cells = "; ".join(f"{n}: {cell}" if n and n != cell else cell for n, cell in named)
            piece = Piece(own, blocks.to_markdown([Paragraph(cells)]))
            text = blocks.row_text(table.header, row)
            yield Unit(self.hit, self.excerpt, text, (piece,), cells=tuple(map(plain, row)))

    def _list(self, lead_in: list[Piece], listing: ListBlock, span: Span) -> Iterator[Unit]:
        items = [(blocks.to_markdown([ListBlock((item,))]), "\n") for item in listing.items]
        pieces = _pieces(span, items)
        whole = self._unit(*lead_in, *pieces)
        is_short = len(whole.text) <= SHORT_LIST_CHARACTERS
        # Long bullets that nothing introduces are only so many paragraphs.
        if is_short or lead_in or any(item.number for item in listing.items):
            yield whole
        for item, piece in zip(listing.items, pieces, strict=True):
            # A step is quoted whole, and anything listed with what it is listed under.
            is_cut = len(piece.markdown) > SHORT_LIST_CHARACTERS and not item.number
            for inner in self.cut(item.blocks, piece.span):
                own = pieces if is_short else inner.pieces if is_cut else [piece]
                yield replace(inner, pieces=(*lead_in, *own), cells=inner.cells * is_cut)


def _parts(span: Span, count: int) -> list[Span]:
    start, step = span[0], Fraction(span[1] - span[0], count or 1)
    return [(start + at * step, start + (at + 1) * step) for at in range(count)]


def _pieces(span: Span, texts: Sequence[tuple[str, str]]) -> list[Piece]:
    parts = enumerate(zip(_parts(span, len(texts)), texts, strict=True))
    return [Piece(own, text, before if at else "\n\n") for at, (own, (text, before)) in parts]
