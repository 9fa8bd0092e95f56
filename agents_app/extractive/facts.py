"""Makes units of a marked-up entity's properties and links."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from agents_app.extractive import phrasing
from agents_app.extractive.units import Piece, Unit
from copilot_ld.lib.lists import grouped_by, listed
from knowledge import blocks
from knowledge.blocks import Block, ListBlock, ListItem, Paragraph
from knowledge.graph.values import readable
from knowledge.rdf import documents, labels, terms
from knowledge.results import Entity, Excerpt, Fact, Hit

# A longer value is running text, and is quoted by the sentence.
MAX_VALUE_LENGTH = 200
# So many of a property's values are enough to score it by.
SCORED_VALUES = 5
# Fewer of the entities that link to it, whose titles would match a question by chance.
SCORED_LINKS = 2
STEPS = ("schema:step", "schema:recipeInstructions")
_PROSE = frozenset(map(terms.short, documents.PROSE))
_NAMES = frozenset(map(terms.short, labels.NAME_PREDICATES))
_UNITS = ("currency", "unit text", "unit code")


def properties_of(entity: Entity) -> list[tuple[Fact, ...]]:
    """Returns the short values and links of each predicate, with nested items written out."""
    nested = grouped_by(entity.nested, "subject")
    written = (
        _written_out(fact, nested) if fact.target in nested else fact
        for fact in entity.statements
        if fact.predicate not in _PROSE
        and fact.value != entity.name
        and fact.predicate != documents.NAMED_IN
    )
    return [
        tuple(replace(fact, value=phrasing.readable(fact)) for fact in facts)
        for facts in grouped_by(written, "predicate").values()
        if facts[0].predicate in STEPS or all(_is_short(fact, nested) for fact in facts)
    ]


def fact_units(hit: Hit, entity: Entity) -> Iterator[Unit]:
    """Yields a unit for each property, for each kind of link to the entity, and for its steps."""
    for facts in properties_of(entity):
        excerpt = excerpt_for(hit, facts[0])
        if facts[0].predicate in STEPS:
            procedure = [procedure_of(facts)]
            piece = Piece((-1, 0), blocks.to_markdown(procedure))
            yield Unit(hit, excerpt, blocks.to_text(procedure), (piece,))
        else:
            values = listed([fact.value for fact in facts[:SCORED_VALUES]])
            text = f"{phrasing.opening(facts[0], hit.name, len(facts))} {values}."
            yield Unit(hit, excerpt, text, facts=facts)
    for links in grouped_by(entity.incoming, "predicate").values():
        names = listed([link.subject_name for link in links[:SCORED_LINKS]])
        text = f"{names} {phrasing.ending(links[0], hit.name, len(links))}."
        yield Unit(hit, excerpt_for(hit, links[0]), text, facts=tuple(links))


def sentence_of(fact: Fact) -> str:
    """Returns one statement as a sentence."""
    return f"{phrasing.opening(fact, fact.subject_name, 1)} {fact.value.rstrip('.')}."


def procedure_of(steps: Sequence[Fact]) -> ListBlock:
    """Returns the steps as a numbered list."""
    texts = (Paragraph(blocks.escape(step.value)) for step in steps)
    return ListBlock(tuple(ListItem((text,), number) for number, text in enumerate(texts, 1)))


def running_text(entity: Entity, excerpt: Excerpt) -> list[Block]:
    """Returns a passage of the entity without the lines that `fact_units` covers."""
    covered = {fact.target or fact.value for facts in properties_of(entity) for fact in facts}
    is_covered = {
        fact.label: (fact.target or phrasing.readable(fact)) in covered
        for fact in entity.statements
    }
    content: list[Block] = []
    for line in excerpt.text.split("\n"):
        label, _, value = line.partition(": ")
        if line != entity.name and not is_covered.get(label):
            content.append(Paragraph(blocks.escape(value if label in is_covered else line)))
    return content


def excerpt_for(hit: Hit, fact: Fact) -> Excerpt:
    """Returns the result's passage from the file that makes the statement, or a stand-in."""
    own = (excerpt for excerpt in hit.excerpts if excerpt.source == fact.source)
    return next(own, None) or replace(hit.excerpts[0], source=fact.source, url=None)


def _is_short(fact: Fact, nested: dict[str | None, list[Fact]]) -> bool:
    is_answer = any(part.predicate in _PROSE for part in nested.get(fact.target, ()))
    return len(fact.value) <= MAX_VALUE_LENGTH and not is_answer


def _written_out(link: Fact, nested: dict[str | None, list[Fact]]) -> Fact:
    """Returns the link to a nested item as a value, such as "Grade 7, base salary £9,000"."""
    parts: list[tuple[Fact, str]] = []
    for fact in _leaves(link, nested):
        if fact.label.endswith(_UNITS) and parts:
            amount = next((at for at, (_, text) in enumerate(parts) if text[:1].isdigit()), -1)
            written = f"{parts[amount][1]} {fact.value}"
            parts[amount] = parts[amount][0], readable(written)
        elif fact.predicate != "schema:position":
            parts.append((fact, phrasing.readable(fact)))

    def needs_label(fact: Fact) -> bool:
        is_plain = fact.predicate in _NAMES | _PROSE or fact.label == "value"
        return not is_plain and link.label != "address"

    if len(parts) == 1 and needs_label(only := parts[0][0]):
        return replace(link, predicate=only.predicate, label=only.label, value=parts[0][1])
    words = (f"{fact.label} {text}" if needs_label(fact) else text for fact, text in parts)
    return replace(link, value=", ".join(words) or link.value)


def _leaves(link: Fact, nested: dict[str | None, list[Fact]]) -> Iterator[Fact]:
    waiting, seen = list(nested[link.target]), {link.target}
    while waiting:
        fact = waiting.pop(0)
        if fact.target not in nested:
            yield fact
        elif fact.target not in seen:
            seen.add(fact.target)
            waiting[:0] = nested[fact.target]
