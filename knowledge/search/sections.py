"""Searches inside the documents that a question names, and lifts the sections that it names."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from heapq import nlargest
from itertools import groupby

import regex

from copilot_ld.lib import sql
from knowledge.blocks import Heading, Table, from_markdown
from knowledge.encoders.embedding import embedder
from knowledge.indexing.brute_force import load_blocks, nearest_in
from knowledge.rdf import documents
from knowledge.search.candidates import CANDIDATES, Candidates, Probe, has_table
from knowledge.search.context import SearchContext
from knowledge.search.document_names import NamedDocuments
from knowledge.search.query import SearchQuery
from knowledge.snapshot import PassageRow
from knowledge.text.language import Language, current_language
from knowledge.text.stems import stems

# Of the named documents, so many passages are searched one by one.
MAX_PASSAGES = 10_000
# A question names a heading only with more than this share of its words.
MIN_HEADING_SHARE = 0.45
# So many of the best passages bring the rest of their table.
CONTINUED_PASSAGES = 5
# What follows a name in a passage's heading: its folders, file name and keywords.
_CONTEXT = regex.compile(r" (\((?:[^()]++|(?1))*\))(?= › |$)")
# People write "FY2024" where a document has the bare year.
_BEFORE_YEAR = regex.compile(r"\b\p{L}{1,3}(?=(?:19|20)\d\d\b)")
_HEADING_LINE = regex.compile(r"^#{1,6} (.+)", regex.MULTILINE)


def enter_named(
    context: SearchContext, query: SearchQuery, candidates: Candidates, named: NamedDocuments
) -> None:
    """Looks for the rest of the question inside the named documents, and lifts their passages.

    A document's name is in every one of its passages, and most often in those that say least. So
    inside it, the question is asked without the name.
    """
    headings = _headings_by_id(context, named)
    rest = _without_names(query, named)
    if not (headings and stems(rest)):
        return
    vector = embedder().embed_queries([rest])[0]
    probe = Probe(vector, dict.fromkeys(stems(rest), 1.0), context.weights.meaning)
    by_keywords = context.indexes.keywords.score(probe.terms, headings)
    fit = HeadingFit(stems(rest))
    by_heading = {id: own for id, text in headings.items() if (own := fit.of(_last_step(text)))}
    ids = set(nearest_in(load_blocks(list(headings)), probe.vector, CANDIDATES))
    for scores in (by_keywords, by_heading):
        ids.update(nlargest(CANDIDATES, sorted(scores), key=scores.__getitem__))
    candidates.ask_instead(probe, ids)

    def bonus(row: PassageRow) -> float:
        whole = context.weights.named_document + context.weights.named_table * has_table(row)
        return whole * named.strengths.get(row.source_id, 0)

    candidates.add_bonus(bonus)


def lift_headings(
    context: SearchContext, query: SearchQuery, candidates: Candidates, named: NamedDocuments
) -> None:
    """Lifts the passages under a heading that the question has."""
    fit = HeadingFit(stems(_without_names(query, named)))
    candidates.add_bonus(
        lambda row: context.weights.heading * max(map(fit.of, _headings(row)), default=0)
    )


def lift_rest_of_tables(context: SearchContext, candidates: Candidates) -> None:
    """Lifts the start of the next section, where one of the best tables goes on in it."""
    following = "SELECT id FROM knowledge_passage WHERE source_id = %s AND position = %s"
    for best in candidates.best(CONTINUED_PASSAGES):
        row = best.row
        ends_in_table = row.markdown.endswith("|")
        ids = sql.select(following, row.source_id, row.position + 1) if ends_in_table else []
        for after in context.snapshot.passages(id for (id,) in ids):
            if after.iri != row.iri and _goes_on(row, after):
                candidates.add_passages([after.id])
                rest = candidates.passages[after.id]
                rest.score = max(rest.score, context.weights.rest_of_table * best.score)
                candidates.sort([after.iri])


def _goes_on(first: PassageRow, second: PassageRow) -> bool:
    """Under a heading, only rows that lack a header belong to the table before."""
    match from_markdown(first.markdown)[-1:], from_markdown(second.markdown):
        case [Table()], [Table(), *_]:
            return True
        case [Table(header)], [Heading(), Table(own), *_]:
            return any(header) and not any(own)
    return False


class HeadingFit:
    """Measures how far a question names a heading."""

    def __init__(self, asked: Sequence[str]) -> None:
        self._asked = asked
        self._known: dict[str, float] = {}

    def of(self, heading: str) -> float:
        """Returns from 0 to 1 the share of the heading's words that stand together in the question.

        Their order is free, so "the cash flow statement" names "Statement of Cash Flows". One word
        is too easily there by chance.
        """
        if heading not in self._known:
            own = _stems(heading, current_language())
            runs = (set(run) for shared, run in groupby(self._asked, own.__contains__) if shared)
            longest = max(map(len, runs), default=0)
            self._known[heading] = (
                (longest / len(own)) ** 0.5 if longest > max(1, len(own) * MIN_HEADING_SHARE) else 0
            )
        return self._known[heading]


def _without_names(query: SearchQuery, named: NamedDocuments) -> str:
    rest = " ".join(word for at, word in enumerate(query.words) if at not in named.places)
    return str(_BEFORE_YEAR.sub("", rest))


def _headings_by_id(context: SearchContext, named: NamedDocuments) -> dict[int, str]:
    """Returns the heading of each visible passage of the documents, the surest documents first."""
    query = "SELECT id, iri, heading FROM knowledge_passage WHERE source_id = %s AND markdown <> ''"
    snapshot = context.snapshot
    found: dict[int, str] = {}
    for source_id in sorted(
        named.strengths, key=lambda id: (-named.strengths[id], snapshot.paths[id])
    ):
        if len(found) < MAX_PASSAGES:
            for id, iri, heading in sql.select(query, source_id):
                if not snapshot.restricted or snapshot.gate.allows(source_id, iri):
                    found[id] = heading
    return found


def _headings(row: PassageRow) -> Iterator[str]:
    """Yields the heading of the passage's section, and any in its text."""
    if row.markdown:
        yield _last_step(row.heading)
        yield from _HEADING_LINE.findall(row.markdown)


@lru_cache(maxsize=20_000)
def _last_step(heading: str) -> str:
    _, separator, last = _CONTEXT.sub("", heading).rpartition(documents.HEADING_SEPARATOR)
    return last if separator else ""


@lru_cache(maxsize=20_000)
def _stems(heading: str, language: Language) -> frozenset[str]:
    return frozenset(stem for stem in stems(heading, language) if not stem.isdigit())
