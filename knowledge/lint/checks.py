"""Faults that show only in the statements of all files together."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from difflib import SequenceMatcher, get_close_matches
from functools import lru_cache

from copilot_ld.lib.lists import listed, shortened
from knowledge.rdf import schema_org, terms
from knowledge.rdf.documents import DOCUMENT, PART
from knowledge.rdf.triples import RDF_TYPE, SCHEMA, Triple

# A statement and the path of its file.
SourcedTriple = tuple[str, Triple]


def _schema(names: str) -> frozenset[str]:
    return frozenset(SCHEMA + name for name in names.split())


# These lead to web pages and media, which nobody is expected to describe.
_ADDRESSES = _schema(
    "sameAs image logo photo screenshot thumbnail video audio mainEntityOfPage item license map "
    "hasMap menu hasMenu target additionalType codeRepository relatedLink significantLink "
    "publishingPrinciples termsOfService acquireLicensePage archivedAt identifier"
)
# Files that differ in these add to each other.
_OPEN_ENDED = _schema(
    "description disambiguatingDescription text articleBody abstract keywords alternateName award "
    "knowsAbout knowsLanguage skills about mentions category genre comment review identifier "
    "sameAs image member employee author contributor areaServed openingHours"
)
# Many of these share a name without being the same.
_GENERIC = _schema("ListItem Role StructuredValue Offer Rating Action Comment WebPageElement")

# What the admin calls each kind of problem. The command prints the kind itself.
TITLES = {
    "conflict": "Files disagree",
    "dangling-link": "Link to nothing",
    "duplicate": "Same name twice",
    "empty": "Nothing to read",
    "malformed-type": "Miswritten type",
    "unknown-type": "Unknown type",
    "unread": "Could not be read",
    "warning": "Read with a warning",
}


@dataclass(frozen=True, order=True)
class Problem:
    """One fault, and the file that has it."""

    source: str
    kind: str
    message: str
    # The entity that it concerns, if it concerns one.
    iri: str = ""

    @property
    def title(self) -> str:
        """Returns its kind in plain words."""
        return TITLES[self.kind]


def check(said: Sequence[SourcedTriple]) -> set[Problem]:
    """Returns the faults that the statements have together."""
    return {*_dangling_links(said), *_types(said), *_conflicts(said), *_duplicates(said)}


def _dangling_links(said: Sequence[SourcedTriple]) -> Iterator[Problem]:
    defined = {triple.subject for _, triple in said}
    links: dict[tuple[str, str], list[Triple]] = defaultdict(list)
    for path, triple in said:
        if triple.is_link and triple.object not in defined and _expects_an_entity(triple):
            links[path, triple.object].append(triple)
    for (path, target), triples in links.items():
        names = _listed(dict.fromkeys(terms.local_name(triple.predicate) for triple in triples))
        message = f"No file defines {target}, the target of {names}. Define it, or fix the link."
        yield Problem(path, "dangling-link", message, triples[0].subject)


def _expects_an_entity(link: Triple) -> bool:
    return not (
        link.predicate == RDF_TYPE
        or link.predicate in _ADDRESSES
        or link.predicate.lower().endswith(("url", "homepage", "#seealso", "#sameas"))
        or link.object.startswith((SCHEMA, "mailto:", "tel:", "sms:", "geo:"))
        or terms.is_anonymous(link.object)
    )


def _types(said: Sequence[SourcedTriple]) -> Iterator[Problem]:
    first = {(path, t.object): t.subject for path, t in reversed(said) if t.predicate == RDF_TYPE}
    for (path, type_iri), subject in first.items():
        if fault := _fault_of_type(type_iri):
            yield Problem(path, *fault, subject)


@lru_cache(maxsize=1024)
def _fault_of_type(type_iri: str) -> tuple[str, str] | None:
    """Types of other vocabularies pass, unless they look like a slip of the hand."""
    if schema_org.is_known_type(type_iri):
        return None
    names = {terms.local_name(iri).lower(): iri for iri in schema_org.known_types()}
    name = re.split(r"[/#:.]", type_iri.rstrip("/"))[-1].lower()
    hint = "".join(
        f" Did you mean {names[near]}?" for near in get_close_matches(name, names, 1, 0.8)
    )
    if type_iri.startswith(SCHEMA):
        return "unknown-type", f"Schema.org has no type {type_iri.removeprefix(SCHEMA)}.{hint}"
    start = type_iri.lower().removesuffix(name).replace("http:", "https:")
    if (
        type_iri.startswith(("file:", "schema:"))
        or SequenceMatcher(None, start, SCHEMA).ratio() > 0.85
    ):
        return "malformed-type", f"The type {type_iri} is malformed.{hint}"
    return None


def _conflicts(said: Sequence[SourcedTriple]) -> Iterator[Problem]:
    stated: dict[tuple[str, str], dict[str, list[Triple]]] = defaultdict(lambda: defaultdict(list))
    for path, triple in said:
        is_value = not triple.is_link or triple.object.startswith(SCHEMA)
        if is_value and triple.predicate != RDF_TYPE and triple.predicate not in _OPEN_ENDED:
            stated[triple.subject, triple.predicate][path].append(triple)
    for (subject, predicate), by_file in stated.items():
        # A file that gives several values shows that the property takes several.
        if len(by_file) == 1 or any(len(triples) > 1 for triples in by_file.values()):
            continue
        variants = {
            _comparable(t): (path, t) for path, (t,) in sorted(by_file.items(), reverse=True)
        }
        languages = {triple.language.split("-")[0] for (triple,) in by_file.values()} - {""}
        if len(variants) > 1 and len(languages) < 2:
            ordered = sorted(variants.values(), key=lambda variant: variant[0])
            values = _listed(f"“{triple.object[:80]}” in {path}" for path, triple in ordered)
            whose = "an item with no id" if terms.is_anonymous(subject) else subject
            message = f"The {terms.local_name(predicate)} of {whose} is {values}. Keep one."
            yield from (Problem(path, "conflict", message, subject) for path, _ in ordered)


def _comparable(triple: Triple) -> Decimal | str:
    if re.fullmatch(r"-?\d{1,30}(\.\d{1,30})?", triple.object):
        return Decimal(triple.object)
    return " ".join(triple.object.casefold().split())


def _duplicates(said: Sequence[SourcedTriple]) -> Iterator[Problem]:
    types: dict[str, set[str]] = defaultdict(set)
    namesakes: dict[str, dict[str, SourcedTriple]] = defaultdict(dict)
    for path, triple in said:
        if triple.predicate == RDF_TYPE:
            types[triple.subject].add(triple.object)
        elif triple.predicate in (SCHEMA + "name", SCHEMA + "headline"):
            namesakes[terms.name_key(triple.object)].setdefault(triple.subject, (path, triple))
    for key, entities in namesakes.items():
        if not key or len(entities) == 1:
            continue
        kinds = {iri: set().union(*map(schema_org.supertypes, types[iri])) for iri in entities}
        candidates = [
            iri
            for iri in entities
            if not kinds[iri] & _GENERIC
            and not (terms.is_anonymous(iri) and types[iri] & {DOCUMENT, PART})
        ]
        for type_iri in {name for iri in candidates for name in types[iri]}:
            group = [entities[iri] for iri in candidates if type_iri in kinds[iri]]
            yield from _report_namesakes(sorted(group, key=lambda one: (one[0], one[1].subject)))


def _report_namesakes(group: list[SourcedTriple]) -> Iterator[Problem]:
    places = dict.fromkeys(
        f"{'one without an id' if terms.is_anonymous(name.subject) else name.subject} in {path}"
        for path, name in group
    )
    if len(places) > 1:
        path, name = group[0]
        message = (
            f"{len(group)} entities are named “{name.object[:80]}”: {_listed(places)}. "
            "If they are the same, give them one identifier."
        )
        yield Problem(path, "duplicate", message, name.subject)


def _listed(items: Iterable[str], most: int = 5) -> str:
    every = list(items)
    return listed(every if len(every) <= most else shortened(every, most - 1, before=""))
