"""Describes an entity or a document as a whole, for "Who is Ada?" and "Tell me about this"."""

from collections.abc import Sequence

from agents_app.extractive import facts, phrasing
from agents_app.extractive.writer import AnswerWriter
from copilot_ld.lib.lists import shortened
from copilot_ld.lib.markdown import bold, escape
from knowledge import blocks
from knowledge.blocks import Block, Paragraph
from knowledge.rdf import documents, terms
from knowledge.results import Entity, Excerpt, Hit
from knowledge.text.sentences import clipped

OPENING_CHARACTERS = 600
MAX_PROPERTIES = 10
MAX_VALUES = 8
MAX_SECTIONS = 20


def add_profile(writer: AnswerWriter, hit: Hit, entity: Entity) -> None:
    """Adds the name, how the text begins, and the main properties or the sections."""
    kind = terms.words(hit.types[0]) if hit.types and not hit.is_document else ""
    shows_kind = kind and not hit.name.endswith("?")
    writer.paragraphs.append(f"{bold(hit.name)} ({escape(kind)})" if shows_kind else bold(hit.name))
    excerpt, content = _text_of(hit, entity)
    if opening := _opening(content):
        writer.paragraphs.append(writer.cited(hit, excerpt, blocks.to_markdown(opening)))
    if hit.is_document:
        _add_sections(writer, entity)
    else:
        _add_properties(writer, hit, entity, excerpt.source)
    if not writer.evidence:
        writer.paragraphs[-1] = writer.cited(hit, excerpt, writer.paragraphs[-1])


def _text_of(hit: Hit, entity: Entity) -> tuple[Excerpt, list[Block]]:
    """Returns the text from its start, which the passages that match best may lack."""
    texts = [fact for fact in entity.statements if terms.expand(fact.predicate) in documents.PROSE]
    if not texts:
        first = min(hit.excerpts, key=lambda excerpt: excerpt.position)
        return first, first.blocks if first.is_markdown else facts.running_text(entity, first)
    start = texts[0].value[: 10 * OPENING_CHARACTERS]
    excerpt = facts.excerpt_for(hit, texts[0])
    is_plain = any(not each.is_markdown and start[:50] in each.text for each in hit.excerpts)
    return excerpt, Excerpt(excerpt.source, start, is_markdown=not is_plain).blocks


def _opening(content: Sequence[Block]) -> list[Block]:
    """Returns the first blocks. None is cut, and no lead-in is left without what it leads to."""
    opening: list[Block] = []
    for block in content:
        text = blocks.to_text(opening)
        if len(text) >= OPENING_CHARACTERS // 2 and not text.endswith(":"):
            break
        if isinstance(block, Paragraph) and len(block.text) > 2 * OPENING_CHARACTERS:
            block = Paragraph(blocks.escape(clipped(blocks.plain(block.text), OPENING_CHARACTERS)))
        opening.append(block)
    return opening


def _add_sections(writer: AnswerWriter, document: Entity) -> None:
    parts = (f for f in document.statements if terms.expand(f.predicate) == documents.HAS_PART)
    paths = [part.value.split(documents.HEADING_SEPARATOR) for part in parts]
    if names := list(dict.fromkeys(escape(path[1]) for path in paths if len(path) > 1)):
        listed = "\n".join(f"- {name}" for name in shortened(names, MAX_SECTIONS))
        writer.paragraphs += ["Its sections:", listed]


def _add_properties(writer: AnswerWriter, hit: Hit, entity: Entity, source: str) -> None:
    """Adds the first properties, starting with those of the file that describes the entity."""
    properties = sorted(facts.properties_of(entity), key=lambda own: own[0].source != source)
    lines = []
    for own in properties[:MAX_PROPERTIES]:
        if own[0].predicate in facts.STEPS:
            steps = blocks.to_markdown([facts.procedure_of(own)])
            writer.paragraphs.append(writer.cited(hit, hit.excerpts[0], steps))
        else:
            label = phrasing.noun_of(own[0])
            values = ", ".join(shortened([escape(fact.value) for fact in own], MAX_VALUES))
            markers = writer.cite_facts(hit, *own[:MAX_VALUES])
            lines.append(f"- {escape(label[:1].upper() + label[1:])}: {values} {markers}")
    if lines:
        writer.paragraphs.append("\n".join(lines))
