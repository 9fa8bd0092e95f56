"""Cuts a passage's blocks into units."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

from agents_app.extractive.units import Piece, Place, Unit, words_of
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
    by_position = {each.position: each for each in hit.excerpts if each.source == excerpt.source}
    position = excerpt.position + 1
    while content and isinstance(content[-1], ListBlock) and position in by_position:
        content = blocks.join([content, by_position[position].blocks])[: len(content)]
        position += 1
    return content


def markdown_sentences(text: str) -> list[str]:
    """Returns the sentences of inline Markdown. None ends inside a link or code."""
    return [
        line[start:end]
        for line in text.split("\n")
        for start, end in sentence_spans(SPAN.sub(lambda span: "X" * len(span[0]), line))
    ]


@dataclass(frozen=True)
class Cutter:
    """Cuts the blocks of one passage."""

    hit: Hit
    excerpt: Excerpt

    def cut(self, content: Sequence[Block], within: Place = ()) -> Iterator[Unit]:
        """Yields their units. `within` is the place of the list's item that holds them."""
        lead_in: list[Piece] = []
        for at, block in enumerate(content):
            place = (*within, at)
            match block:
                case Paragraph(text) | Heading(text):
                    found = markdown_sentences(blocks.to_markdown([Paragraph(text)]))
                    sentences = [Piece((*place, n), each) for n, each in enumerate(found)]
                    leads_in = sentences and _leads_in(text, content[at + 1 :])
                    lead_in = [sentences.pop()] if leads_in else []
                    yield from self._sentences(sentences)
                    continue
                case Table():
                    yield from self._rows(lead_in, block, place)
                case ListBlock():
                    yield from self._list(lead_in, block, place)
                case Code():
                    yield self._unit(*lead_in, Piece((*place, 0), blocks.to_markdown([block])))
            lead_in = []

    def _unit(self, *pieces: Piece) -> Unit:
        unit = Unit(self.hit, self.excerpt, "", pieces)
        return replace(unit, text=words_of([unit]))

    def _sentences(self, sentences: Sequence[Piece]) -> Iterator[Unit]:
        # The last sentence that does not open with a pronoun, and so says who or what is meant.
        antecedent = None
        for sentence in sentences:
            text = plain(sentence.markdown)
            if not (antecedent and self._needs_antecedent(text)):
                antecedent = sentence
            yield Unit(self.hit, self.excerpt, text, (antecedent, sentence))

    def _needs_antecedent(self, sentence: str) -> bool:
        """Returns whether it opens with a pronoun. In a subject's description, that is clear."""
        scanned = current_language().openers.scan(sentence)
        is_subject = self.hit.named and not self.hit.is_document and not self.excerpt.is_markdown
        return not is_subject and next((found for _, found in scanned), False)

    def _rows(self, lead_in: list[Piece], table: Table, place: Place) -> Iterator[Unit]:
        if lead_in:
            yield self._unit(*lead_in, Piece((*place, 0), blocks.to_markdown([table])))
        for at, row in enumerate(table.rows):
            named = ((n, c.replace("\n", " ")) for n, c in zip_longest(table.header, row) if c)
            cells = "; ".join(f"{n}: {cell}" if n and n != cell else cell for n, cell in named)
            piece = Piece((*place, 0, at, 0), blocks.to_markdown([Paragraph(cells)]))
            text = blocks.row_text(table.header, row)
            yield Unit(self.hit, self.excerpt, text, (piece,), cells=tuple(map(plain, row)))

    def _list(self, lead_in: list[Piece], listing: ListBlock, place: Place) -> Iterator[Unit]:
        written = (blocks.to_markdown([ListBlock((item,))]) for item in listing.items)
        pieces = [Piece((*place, at), markdown, "\n") for at, markdown in enumerate(written)]
        whole = self._unit(*lead_in, *pieces)
        is_short = len(whole.text) <= SHORT_LIST_CHARACTERS
        # Long bullets that nothing introduces are only so many paragraphs.
        if is_short or lead_in or any(item.number for item in listing.items):
            yield whole
        for item, piece in zip(listing.items, pieces, strict=True):
            # A step is quoted with its number, and anything listed with what it is listed under.
            alone = whole if is_short else self._unit(*lead_in, piece)
            for inner in self.cut(item.blocks, piece.place):
                is_enough = len(alone.text) > SHORT_LIST_CHARACTERS
                yield inner if is_enough else replace(alone, text=inner.text)


def _leads_in(text: str, rest: Sequence[Block]) -> bool:
    """Returns whether the paragraph introduces the block after it. A table often stands alone."""
    if rest and isinstance(rest[0], Table):
        return plain(text).endswith((":", "："))
    return bool(rest) and isinstance(rest[0], ListBlock | Code)
