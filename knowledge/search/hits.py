"""Gives the best-ranked entities their names, text, links and provenance."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

from copilot_ld.lib.lists import grouped_by
from knowledge.documents.standing import basis_of, standing_of
from knowledge.graph.names import distinct, ends
from knowledge.rdf import documents, terms
from knowledge.rdf.triples import RDF_TYPE
from knowledge.results import Excerpt, Hit
from knowledge.search.candidates import ScoredPassage
from knowledge.search.document_parts import is_document, parts_of
from knowledge.search.link_paths import Mentioned, Route
from knowledge.search.pipeline import Ranking
from knowledge.search.relevance import Relevance
from knowledge.snapshot import StatementRow
from knowledge.text.stems import stems

MAX_EXCERPTS = 3
MAX_LINKS = 16
MAX_SOURCES = 10
# Two parts with the same text of this length are copies, whatever their documents are called.
DISTINCTIVE_CHARACTERS = 200
MENTIONS = terms.expand("mentions")
# They say how a document is built and where it is, which its name and `url` say already.
STRUCTURE = (documents.HAS_PART, documents.URL, documents.ADDRESS)


@dataclass
class _Result:
    iri: str
    statements: list[StatementRow]
    # Best first.
    passages: list[ScoredPassage]
    is_document: bool
    # The first statement of each identical copy.
    copies: list[StatementRow] = field(default_factory=list)
    links: list[StatementRow] = field(default_factory=list)
    path: list[StatementRow] = field(default_factory=list)


def build_hits(ranking: Ranking, limit: int) -> list[Hit]:
    """Returns the `limit` best results that can be shown."""
    results = _best(ranking, limit)
    for result in results:
        result.links = _links(result)
        result.path = _steps(ranking.routes.get(result.iri, Route()))
    ranking.context.names.load(ends(row for each in results for row in each.links + each.path))
    return [_hit(ranking, result) for result in results]


def _best(ranking: Ranking, limit: int) -> list[_Result]:
    """Returns the best entities, with identical parts of documents as one."""
    best: dict[Hashable, _Result] = {}
    waiting = iter(ranking.scores)
    while batch := list(islice(waiting, limit - len(best))):
        for result in _load(ranking, batch):
            first = best.setdefault(_identity(ranking, result), result)
            if first is not result:
                first.copies.append(result.statements[0])
    return list(best.values())


def _load(ranking: Ranking, iris: Sequence[str]) -> Iterable[_Result]:
    """Yields those that are results. A nested item and a bare heading are none."""
    rows, names = ranking.context.snapshot.about(iris), ranking.context.names
    left_out = ranking.context.indexes.left_out
    found = grouped_by((row for row in rows if row.source_id not in left_out), "subject")
    names.take(iris, rows)
    ranking.candidates.add_entities(iris)
    for iri in iris:
        if iri in found and not found[iri][0].owner:
            result = _Result(iri, found[iri], _passages(ranking, iri), is_document(names, iri))
            if result.is_document and not result.passages:
                result.passages = _opening(ranking, iri)
            if result.passages or not result.is_document:
                yield result


def _identity(ranking: Ranking, result: _Result) -> Hashable:
    if not result.is_document:
        return result.iri
    headings = ranking.context.names.name(result.iri).split(documents.HEADING_SEPARATOR)
    texts = frozenset(each.row.text for each in ranking.candidates.by_entity.get(result.iri, ()))
    is_long = sum(map(len, texts)) > DISTINCTIVE_CHARACTERS
    return (tuple(headings[is_long:]), texts) if texts else result.iri


def _passages(ranking: Ranking, iri: str) -> list[ScoredPassage]:
    by_text: dict[str, ScoredPassage] = {}
    for scored in ranking.candidates.by_entity.get(iri, ()):
        if scored.row.text:
            by_text.setdefault(scored.row.text, scored)
    return list(by_text.values())[:MAX_EXCERPTS]


def _opening(ranking: Ranking, document: str) -> list[ScoredPassage]:
    """Returns the first passage of a document that has only parts, if the question is its title."""
    query = ranking.query
    if document not in query.surely_named or stems(query.rest):
        return []
    first = parts_of(ranking.context.snapshot, [document]).get(document, [])[:1]
    ranking.candidates.add_entities(first)
    passages = [each for part in first for each in ranking.candidates.by_entity.get(part, ())]
    return sorted(passages, key=lambda each: each.row.position)[:1]


def _links(result: _Result) -> list[StatementRow]:
    """Returns a few of each predicate, so that many members do not push out the leader."""
    links = distinct(
        row
        for row in result.statements
        if row.target not in ("", row.subject)
        and row.predicate != RDF_TYPE
        and not terms.is_anonymous(row.target)
        and not (result.is_document and row.predicate in STRUCTURE)
    )
    counts: Counter[str] = Counter()
    places = {}
    for row in links:
        counts[row.predicate] += 1
        places[row] = counts[row.predicate]
    kept = set(sorted(links, key=places.__getitem__)[:MAX_LINKS])
    return [row for row in links if row in kept]


def _steps(route: Route) -> list[StatementRow]:
    return [
        StatementRow(0, step.passage.source_id, step.passage.iri, MENTIONS, step.target, "", "")
        if isinstance(step, Mentioned)
        else step
        for step in route.steps
    ]


def _sources(result: _Result) -> list[StatementRow]:
    """Returns one statement from each file to list, the excerpts' files first."""
    first: dict[int, StatementRow] = {}
    for row in [*result.statements, *result.copies]:
        first.setdefault(row.source_id, row)
    quoted = {each.row.source_id for each in result.passages}
    return sorted(first.values(), key=lambda row: row.source_id not in quoted)[:MAX_SOURCES]


def _hit(ranking: Ranking, result: _Result) -> Hit:
    snapshot, names = ranking.context.snapshot, ranking.context.names
    iri, links, path, sources = result.iri, result.links, result.path, _sources(result)
    summary = names.summary(iri)
    excerpts = tuple(_excerpt(ranking, each) for each in result.passages)
    around = _around(ranking, result)
    steps = ranking.routes.get(iri, Route()).steps
    passages = [each.row for each in around]
    passages += [step.passage for step in steps if isinstance(step, Mentioned)]
    shown = [*sources, *links, *path, *names.drawn_on({iri, *ends([*links, *path])})]
    facts = names.facts([*path, *links])
    only_a_name = Excerpt(snapshot.paths[(links or sources)[0].source_id], summary.name)
    standing = standing_of(ranking.editions, sources[0].source_id)
    answer = ranking.verified if ranking.verified and ranking.verified.iri == iri else None
    basis = snapshot.basis(shown, passages)
    return Hit(
        **vars(summary),
        score=ranking.scores[iri],
        excerpts=excerpts or (only_a_name,),
        sources=tuple(snapshot.paths[row.source_id] for row in sources),
        path=facts[: len(path)],
        links=facts[len(path) :],
        named=iri in ranking.query.surely_named,
        weak=ranking.relevance is not Relevance.CLEAR,
        basis=basis | basis_of(ranking.editions, standing) if standing else basis,
        standing=standing.text if standing else "",
        verified=bool(answer and answer.is_same),
        corrects=tuple(snapshot.paths[id] for id in answer.base_ids) if answer else (),
        is_document=result.is_document,
        query=ranking.query.text,
        is_topic=iri == ranking.query.topic,
        passages=tuple(_excerpt(ranking, each) for each in around),
    )


def _excerpt(ranking: Ranking, scored: ScoredPassage) -> Excerpt:
    source = ranking.context.snapshot.paths[scored.row.source_id]
    return replace(scored.row.excerpt(source), score=scored.score)


def _around(ranking: Ranking, result: _Result) -> list[ScoredPassage]:
    """Returns the result's passages with all others of the same entity and file, in order."""
    owners = {(each.row.iri, each.row.source_id) for each in result.passages}
    found = [
        each
        for iri, source_id in sorted(owners)
        for each in ranking.candidates.by_entity[iri]
        if each.row.source_id == source_id and each.row.text
    ]
    return sorted(found, key=lambda each: each.row.position)
