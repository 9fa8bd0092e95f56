"""The smallest pieces of the knowledge that can be quoted and still be understood."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from copilot_ld.lib.lists import grouped_by
from knowledge import blocks
from knowledge.results import Excerpt, Fact, Hit

# Where something starts and ends in its passage. Each block takes up 1, and its parts share that.
Span = tuple[Fraction | int, Fraction | int]


class Piece(NamedTuple):
    """A sentence, a list's item, a row or a whole block, as Markdown."""

    span: Span
    markdown: str
    # What joins it to the piece before it.
    separator: str = "\n\n"


@dataclass(frozen=True, eq=False)
class Unit:
    """A sentence, a row with its column names, a lead-in with its list, or a property."""

    hit: Hit
    # The passage that it is in, or that stands for its entity.
    excerpt: Excerpt
    # The plain words that are scored.
    text: str
    # What is quoted: itself, and what it cannot be understood without. A property has `facts`.
    pieces: tuple[Piece, ...] = ()
    # The statements of one predicate that it puts into words.
    facts: tuple[Fact, ...] = ()
    # A row's values, without their column names.
    cells: tuple[str, ...] = ()
    # Its place among the units, which within a passage is the document's order.
    place: int = 0

    @property
    def passage(self) -> tuple[str, Excerpt]:
        """Returns what the units of one passage have in common."""
        return self.hit.iri, self.excerpt

    def leads_to(self, other: "Unit") -> bool:
        """Returns whether running text goes on in the other. Markup's ends with its paragraph."""
        is_next = self.passage == other.passage and other.place == self.place + 1
        if not (is_next and self.pieces and other.pieces) or self.cells or other.cells:
            return False
        return self.excerpt.is_markdown or other.pieces[-1].separator == " "


def by_passage(units: Iterable[Unit]) -> list[list[Unit]]:
    """Returns the units of each passage in the document's order, the first unit's passage first."""
    return [sorted(own, key=lambda u: u.place) for own in grouped_by(units, "passage").values()]


def words_of(units: Sequence[Unit]) -> str:
    """Returns the plain words of units of one passage."""
    prose = blocks.to_text(blocks.from_markdown(quotation(units)))
    return " ".join([prose, *(u.text for u in by_passage(units)[0] if u.facts)]).strip()


def quotation(units: Iterable[Unit]) -> str:
    """Returns units of one passage as Markdown, with "…" where text between them is left out."""
    pieces = (piece for unit in units for piece in unit.pieces)
    text, reached = "", Fraction(-1)
    for (start, end), markdown, separator in sorted(pieces, key=lambda p: (p.span[0], -p.span[1])):
        # A row is not given again beside its whole table, or a sentence beside its list's item.
        if start >= reached:
            gap = " … " if separator == " " and reached > start // 1 else "\n\n…\n\n"
            text += (separator if start == reached else gap) * bool(text) + markdown
            reached = Fraction(end)
    return text
