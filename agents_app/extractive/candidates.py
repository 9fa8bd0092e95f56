"""Gathers the units that may answer a question, from the best search results."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from agents_app.extractive import facts, prose
from agents_app.extractive.subjects import AskedQuestion
from agents_app.extractive.units import Piece, Unit
from knowledge import blocks
from knowledge.explorer.kinds import is_row
from knowledge.results import Entity, Excerpt, Hit

# So many of the best passages are cut into units, besides those of the subjects.
PASSAGES = 4
LINKED_RESULTS = 2


def passages_to_read(question: AskedQuestion, hits: Sequence[Hit]) -> list[tuple[Hit, Excerpt]]:
    """Returns the best passages, and those of the subjects, the topic and what links led to."""
    every = [(hit, excerpt) for hit in hits for excerpt in hit.passages or hit.excerpts]
    best = sorted(every, key=lambda pair: -pair[1].score)[:PASSAGES]
    wanted = [*question.subjects, *(hit for hit in hits if hit.is_topic)]
    if question.subjects:
        wanted += [hit for hit in hits if hit.path and not hit.is_document][:LINKED_RESULTS]
    pairs = [*best, *((hit, hit.excerpts[0]) for hit in wanted)]
    return list({(hit.iri, excerpt): (hit, excerpt) for hit, excerpt in pairs}.values())


def units_of(passages: Sequence[tuple[Hit, Excerpt]], entities: Mapping[str, Entity]) -> list[Unit]:
    """Returns the units of these passages, and of the properties of `entities`."""
    units: list[Unit] = []
    undescribed = dict(entities)
    for hit, excerpt in passages:
        if is_row(hit):
            lines = excerpt.text.split("\n")
            row, cells = "; ".join(lines), (hit.name, *(line.partition(": ")[2] for line in lines))
            units.append(Unit(hit, excerpt, row, (Piece((0, 1), blocks.escape(row)),), cells=cells))
            continue
        entity = None if excerpt.is_markdown else entities.get(hit.iri)
        content = facts.running_text(entity, excerpt) if entity else prose.continued(hit, excerpt)
        units += prose.Cutter(hit, excerpt).cut(content)
        if entity := undescribed.pop(hit.iri, None):
            units += facts.fact_units(hit, entity)
    return [replace(unit, place=at) for at, unit in enumerate(u for u in units if u.text.strip())]
