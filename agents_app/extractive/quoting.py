"""Makes an answer of search results."""

from collections.abc import Mapping, Sequence

from agents_app.events import Related
from agents_app.extractive import candidates, related, selection
from agents_app.extractive.features import Measures
from agents_app.extractive.profiles import add_profile
from agents_app.extractive.subjects import AskedQuestion, question_about
from agents_app.extractive.units import Unit, by_passage
from agents_app.extractive.writer import AnswerWriter
from copilot_ld.lib.markdown import bold, escape
from knowledge import graph
from knowledge.access import Access
from knowledge.results import Basis, Entity, Hit
from knowledge.search import rarities
from knowledge.text.stems import stems
from knowledge.text.words import name_key

SIMILAR = "An owner has answered a similar question, “{question}”"


def quote(
    access: Access, text: str, hits: Sequence[Hit], about: str = ""
) -> AnswerWriter | dict[Related, Basis]:
    """Returns the answer if one is sure, else the closest passages. A quote needs `about` in it."""
    if hits and hits[0].verified:
        return _with_verified(AnswerWriter(), hits[0])
    question = question_about(text, hits)
    whole = [hit for hit in question.subjects if not question.rest(hit)]
    if whole and (profile := _describe(access, whole, hits)):
        return profile
    passages = candidates.passages_to_read(question, hits)
    entities = _entities(access, [hit for hit, _ in passages if not hit.is_document])
    every = candidates.units_of(passages, entities)
    units = [u for u in every if {*stems(about)} <= {*stems(f"{u.excerpt.heading} {u.text}")}]
    # "Who leads the maker of X?" is answered at the link's far end.
    units = [unit for unit in units if question.link_words(unit.hit)] or units
    verdict = selection.judge(question, units, Measures(question, rarities(access, text)))
    if not verdict.is_sure:
        ranked = sorted(verdict.ranked, key=lambda unit: not unit.hit.corrects)
        bare = [Unit(hit, excerpt, excerpt.text) for hit, excerpt in passages]
        return related.closest(text, ranked, every or bare, entities)
    best = verdict.quoted[0]
    if best.hit.corrects:
        return _with_verified(AnswerWriter(), best.hit)
    writer = _write(access, question, verdict.quoted, entities, hits)
    # The quote may be just what an owner has put right, so it never stands alone.
    correction = next((hit for hit in hits if best.excerpt.source in hit.corrects), None)
    return _with_verified(writer, correction) if correction else writer


def _with_verified(writer: AnswerWriter, hit: Hit) -> AnswerWriter:
    """Puts an owner's whole answer first, with the question that it was written for."""
    cited = writer.cited(hit, hit.excerpts[0], "\n\n".join(each.text for each in hit.passages))
    question = escape(hit.name)
    similar = [SIMILAR.format(question=question), cited]
    writer.paragraphs[:0] = [f"{cited} — *{question}*"] if hit.verified else similar
    return writer


def _entities(access: Access, hits: Sequence[Hit]) -> dict[str, Entity]:
    described = (graph.describe(access, iri) for iri in dict.fromkeys(hit.iri for hit in hits))
    return {entity.iri: entity for entity in described if entity}


def _describe(access: Access, subjects: Sequence[Hit], hits: Sequence[Hit]) -> AnswerWriter | None:
    """Describes the first subject, and the others that have its name."""
    subjects = [hit for hit in subjects if name_key(hit.name) == name_key(subjects[0].name)]
    entities = _entities(access, subjects)
    writer = AnswerWriter(Basis.union(entity.basis for entity in entities.values()))
    _add_namesakes(writer, subjects[0], hits)
    for hit in (each for each in subjects if each.iri in entities):
        add_profile(writer, hit, entities[hit.iri])
    return writer if writer.evidence else None


def _write(
    access: Access,
    question: AskedQuestion,
    chosen: Sequence[Unit],
    entities: Mapping[str, Entity],
    hits: Sequence[Hit],
) -> AnswerWriter:
    quoted = {unit.hit.iri for unit in chosen}
    writer = AnswerWriter(Basis.union(entities[i].basis for i in quoted if i in entities))
    for units in by_passage(chosen):
        for unit in (each for each in units if each.facts):
            writer.add_facts(unit, _total(access, unit, entities[unit.hit.iri], writer))
        if any(unit.pieces for unit in units):
            writer.add_quote(units)
    if question.link_words(best := chosen[0].hit):
        writer.add_path(best)
    if best.named:
        _add_namesakes(writer, best, hits)
    return writer


def _add_namesakes(writer: AnswerWriter, subject: Hit, hits: Sequence[Hit]) -> None:
    if (n := len({hit.iri for hit in hits if name_key(hit.name) == name_key(subject.name)})) > 1:
        writer.paragraphs.append(f"The knowledge has {n} entries named {bold(subject.name)}.")


def _total(access: Access, unit: Unit, entity: Entity, writer: AnswerWriter) -> int:
    """Returns how many such statements there are. `entity` has only a hub's first links."""
    first = unit.facts[0]
    if first.subject == entity.iri or entity.incoming_total == len(entity.incoming):
        return len(unit.facts)
    page = graph.pattern(access, None, first.predicate, entity.iri, limit=0)
    writer.basis |= page.basis
    return page.total
