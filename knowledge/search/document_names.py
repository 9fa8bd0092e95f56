"""Finds the documents that a question names: by title, file name, keywords, subject or year."""

import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import NamedTuple

from copilot_ld.lib import sql
from knowledge.documents.editions import YEAR
from knowledge.rdf import documents, terms
from knowledge.rdf.triples import RDF_TYPE, SCHEMA
from knowledge.search.candidates import Candidates
from knowledge.search.context import SearchContext
from knowledge.search.document_parts import is_document
from knowledge.search.follow_ups import EARLIER_QUESTIONS, ELLIPTIC_WORDS, REMEMBERED_CHARACTERS
from knowledge.search.query import SearchQuery
from knowledge.text.language import current_language
from knowledge.text.stems import stems
from knowledge.text.words import name_key
from knowledge.text.words import words as split_words

# A word in the names of more documents than this is a topic, such as a folder's, and no name.
MAX_NAMESAKES = 12
# A document that has a name but another year or number counts for this much.
OTHER_EDITION = 0.5
# A follow-up that could stand alone means the earlier question's documents at least so surely.
CARRIED_OVER = 0.5
# File names run words together, as in "BlueHeronFerries".
MAX_JOINED_WORDS = 3
MIN_SHORT_FORM = 3
# How many of the best passages show whether a word is written in lower case.
PASSAGES_READ = 30
# A name is a document's subject if the document has this share of the passages with it.
SUBJECT_PASSAGES = 40
MIN_SUBJECT_PASSAGES = 10
MIN_SUBJECT_SHARE = 0.8
MAX_SUBJECTS = 4

_SHORT = "."
_TITLES = (SCHEMA + "name", documents.OTHER_TITLE, documents.KEYWORDS)
_CODE = re.compile(r"(?<![a-z])[a-z]\d(?!\d)|(?<![\da-z])\d\d? ?[a-z]\b")


class _Document(NamedTuple):
    source_id: int
    iri: str
    # Years and codes such as "q2", which tell the editions of a document apart.
    editions: frozenset[str]


@dataclass
class NamedDocuments:
    """The documents that a question is about."""

    # By source, from 0 to 1.
    strengths: dict[int, float] = field(default_factory=dict)
    # The places of the words that say no more than which documents those are.
    places: set[int] = field(default_factory=set)
    # The sources that have a year or a code which was asked for.
    editions: set[int] = field(default_factory=set)


class _Catalog:
    """All documents by the words of their names. Hidden ones too, so every use filters it."""

    def __init__(
        self, paths: dict[int, str], earlier: "_Catalog | None", changed: set[int]
    ) -> None:
        # By source: its documents, each with the keys under which it is listed.
        self.sources: dict[int, list[tuple[_Document, tuple[str, ...]]]] = {}
        # By word. With `_SHORT` before it, by how a word starts or by several words' initials.
        self.by_key: dict[str, list[_Document]] = {}
        self.by_iri: dict[str, _Document] = {}
        if earlier:
            self.sources, self.by_key = dict(earlier.sources), dict(earlier.by_key)
            self.by_iri = dict(earlier.by_iri)
        stale: set[str] = set()
        for id in changed:
            for document, keys in self.sources.pop(id, ()):
                self.by_iri.pop(document.iri, None)
                stale.update(keys)
        fresh = defaultdict(list)
        for (id, iri), titles in _titles(changed & paths.keys()).items():
            names = [paths[id].rpartition(".")[0], *titles]
            # A title may give the day of filing, so the year in a file's name comes first.
            editions = next(filter(None, map(_editions, names)), frozenset[str]())
            document = self.by_iri[iri] = _Document(id, iri, editions)
            self.sources.setdefault(id, []).append((document, keys := _keys(names)))
            for key in keys:
                fresh[key].append(document)
        for key in stale.union(fresh):
            kept = [each for each in self.by_key.get(key, ()) if each.source_id not in changed]
            self.by_key[key] = kept + fresh[key]


def _titles(sources: set[int]) -> dict[tuple[int, str], list[str]]:
    """Returns the titles and keywords of the documents in these files, by source and IRI."""
    # The `||` keeps SQLite to the index on sources.
    typed = (
        "SELECT subject FROM knowledge_statement WHERE source_id IN ({}) "
        "AND target || '' = %s AND predicate || '' = %s"
    )
    iris = [iri for (iri,) in sql.select_in(typed, sources, documents.DOCUMENT, RDF_TYPE)]
    stated = (
        "SELECT source_id, subject, value FROM knowledge_statement WHERE subject IN ({}) "
        f"AND predicate || '' IN ({sql.placeholders(_TITLES)})"
    )
    titles = defaultdict(list)
    for id, iri, title in sql.select_in(stated, filter(terms.is_anonymous, iris), *_TITLES):
        if id in sources:
            titles[id, iri].append(title)
    return titles


def _keys(names: Sequence[str]) -> tuple[str, ...]:
    phrases = [name_key(name).split() for name in names]
    words = {word for phrase in phrases for word in phrase}
    short = {word[:end] for word in words for end in range(MIN_SHORT_FORM, min(len(word), 6))}
    for phrase in phrases:
        initials = "".join(word[0] for word in phrase if word.isalpha())
        short |= {initials[:end] for end in range(2, 5)}
    return tuple(map(sys.intern, words | {_SHORT + form for form in short}))


def named_documents(
    context: SearchContext, query: SearchQuery, candidates: Candidates, earlier: Sequence[str] = ()
) -> NamedDocuments:
    """Returns the documents that the question names, or else the last question with a name did.

    The latest year counts, so "and in 2024?" moves to another edition.
    """
    snapshot = context.snapshot
    catalog: _Catalog = snapshot.following("document names", partial(_Catalog, snapshot.paths))
    if not (catalog.by_iri and context.weights.named_document):
        return NamedDocuments()
    asked, last = _editions(query.text), query
    found = _named_in(context, catalog, query, candidates, asked)
    is_elliptic = query.refers_back or len(query.terms) <= ELLIPTIC_WORDS
    share = 1 if is_elliptic else max(query.dependence, CARRIED_OVER)
    for text in reversed(earlier[-EARLIER_QUESTIONS:]):
        if found.strengths or last.capitalised or (last.surely_named and not last.refers_back):
            break
        asked, last = asked or _editions(text), SearchQuery(context, text[:REMEMBERED_CHARACTERS])
        before = _named_in(context, catalog, last, candidates, asked)
        strengths = {id: share * strength for id, strength in before.strengths.items()}
        found = NamedDocuments(strengths, editions=before.editions)
    return found


def _named_in(
    context: SearchContext,
    catalog: _Catalog,
    query: SearchQuery,
    candidates: Candidates,
    asked: frozenset[str],
) -> NamedDocuments:
    """Returns the documents that one question names, with the `asked` editions first.

    1. Each name in the question selects the few visible documents whose path, title or keywords
       have it. Failing all those, a name selects the document that has nearly all its mentions.
    2. Among the documents of one name, those with most of the question's other names, years and
       codes count in full.
    """
    snapshot, found = context.snapshot, NamedDocuments()
    names = _names(context, query, candidates)
    groups = []
    for places, matching in _matches(catalog, query.words, set(names)):
        in_scope = (each for each in matching if context.indexes.covers(each.source_id))
        visible = (each for each in in_scope if snapshot.gate.allows(each.source_id, each.iri))
        if 0 < len(group := list(islice(visible, MAX_NAMESAKES + 1))) <= MAX_NAMESAKES:
            groups.append(group)
            found.places.update(places)
    groups += [[catalog.by_iri[iri]] for iri in sorted(query.surely_named & catalog.by_iri.keys())]
    votes = Counter(each for group in groups for each in group)
    found.editions = {each.source_id for each in votes if each.editions & asked}
    for group in groups:
        fit = {each: votes[each] + len(each.editions & asked) for each in group}
        for each in group:
            strength = 1 if fit[each] == max(fit.values()) else OTHER_EDITION
            found.strengths[each.source_id] = max(strength, found.strengths.get(each.source_id, 0))
    if not groups:
        # A capital alone does not make "Throughput" the name of the page that says it most.
        words = [query.words[at] for at in sorted(names) if names[at]][:MAX_SUBJECTS]
        found.strengths = dict.fromkeys(_with_subject(context, catalog, words), 1.0)
    return found


def _names(context: SearchContext, query: SearchQuery, candidates: Candidates) -> dict[int, bool]:
    """Returns the places of the words that are names, though not of a marked-up entity.

    Each is true if the knowledge too writes it only as a name.
    """
    context.names.load(query.surely_named)
    entities = [iri for iri in query.surely_named if not is_document(context.names, iri)]
    taken = {word for iri in entities for word in name_key(context.names.name(iri)).split()}
    best = (each.row for each in candidates.best(PASSAGES_READ))
    written = {word for row in best for word in split_words(row.text)}
    # People type names in lower case too, which the knowledge never does.
    proper = {word.casefold() for word in written if word.lower() not in written}
    trusts_capitals = not current_language().capitalises_nouns
    return {
        at: word.lower() not in written
        for at, word in enumerate(query.words)
        if stems(word) and not word.isdigit() and word.casefold() not in taken
        if word.casefold() in proper
        or (trusts_capitals and word[0 if at else 1 :] != word[0 if at else 1 :].lower())
    }


def _matches(
    catalog: _Catalog, words: Sequence[str], names: set[int]
) -> Iterator[tuple[range, Iterable[_Document]]]:
    """Yields the places of each name, with all documents that go by it."""
    for at, word in enumerate(words):
        for end in range(at + 2, min(at + MAX_JOINED_WORDS, len(words)) + 1):
            if names.intersection(range(at, end)) and not _editions(" ".join(words[at:end])):
                yield range(at, end), catalog.by_key.get("".join(words[at:end]).casefold(), ())
        if at in names and not (_editions(word) and len(word) > 2):
            matching = catalog.by_key.get(word.casefold(), [])
            # "HMS" may be short for "HMSFerries", and "BnB" for "Bell and Bell".
            capitals = "".join(filter(str.isupper, word)).casefold()
            if len(word) >= MIN_SHORT_FORM and len(capitals) > 1 and word[-1].isupper():
                matching = [*matching, *catalog.by_key.get(_SHORT + capitals, ())]
            yield range(at, at + 1), dict.fromkeys(matching)


def _with_subject(context: SearchContext, catalog: _Catalog, names: Iterable[str]) -> Iterator[int]:
    """Yields each document that mentions one of the names often, when others hardly do."""
    for name in names:
        ids = context.indexes.matching(dict.fromkeys(stems(name), 1.0), SUBJECT_PASSAGES)
        if len(ids) >= MIN_SUBJECT_PASSAGES:
            sources = Counter(row.source_id for row in context.snapshot.passages(ids))
            for source_id, count in sources.most_common(1):
                if count >= MIN_SUBJECT_SHARE * len(ids) and source_id in catalog.sources:
                    yield source_id


def _editions(text: str) -> frozenset[str]:
    key = name_key(text)
    return frozenset([*YEAR.findall(key), *(code.replace(" ", "") for code in _CODE.findall(key))])
