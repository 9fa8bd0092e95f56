"""Looks up the names and types of entities, as far as the reader can see them."""

from collections.abc import Iterable, Mapping, Sequence

from copilot_ld.lib import cancellation
from copilot_ld.lib.lists import grouped_by
from knowledge.graph.paths import Hop, Walk
from knowledge.graph.vocabulary import members
from knowledge.rdf import labels, terms
from knowledge.rdf.triples import RDF_TYPE
from knowledge.results import Fact, Summary
from knowledge.snapshot import Snapshot, StatementRow

# How many entities' naming statements are held at a time.
BATCH = 2000


class Names:
    """Remembers what it has looked up, for the length of one read."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._rows: dict[str, list[StatementRow]] = {}
        self._names: dict[str, str] = {}

    def load(self, iris: Iterable[str]) -> None:
        """Fetches several at once. The other methods need their IRIs loaded."""
        if missing := {iri for iri in iris if iri and iri not in self._rows}:
            self.take(missing, self._snapshot.about(missing, (RDF_TYPE, *labels.SHOWN_PREDICATES)))

    def take(self, iris: Iterable[str], rows: Iterable[StatementRow]) -> None:
        """Uses statements of these entities that the caller has already read."""
        shown = (RDF_TYPE, *labels.SHOWN_PREDICATES)
        found = grouped_by((row for row in rows if row.predicate in shown), "subject")
        self._rows.update({iri: found.get(iri, []) for iri in iris})

    def types(self, iri: str) -> list[str]:
        """Returns the IRIs of the entity's types."""
        rows = self._rows[iri]
        return list(dict.fromkeys(r.target for r in rows if r.predicate == RDF_TYPE and r.target))

    def main_type(self, iri: str) -> str:
        """Returns the type that is stated first, or ""."""
        return next((r.target for r in self._rows[iri] if r.predicate == RDF_TYPE), "")

    def knows(self, iri: str) -> bool:
        """Returns whether the reader can see a name or a type of it."""
        return bool(self._rows[iri])

    def name(self, iri: str) -> str:
        """Returns the stated name, or else one made from the IRI or the type."""
        if iri not in self._names:
            values = [(row.predicate, row.value) for row in self._rows[iri] if row.value]
            stated = labels.stated_name(values)
            self._names[iri] = stated or labels.fallback_name(iri, self.types(iri))
        return self._names[iri]

    def summary(self, iri: str) -> Summary:
        """Returns the entity's IRI, name and types."""
        return Summary(iri, self.name(iri), tuple(map(terms.short, self.types(iri))))

    def drawn_on(self, iris: Iterable[str]) -> list[StatementRow]:
        """Returns the statements behind these entities' names and types."""
        return [row for iri in iris for row in self._rows.get(iri, ())]

    def facts(self, rows: Sequence[StatementRow]) -> tuple[Fact, ...]:
        """Returns the statements with names in place of IRIs."""
        self.load(ends(rows))
        return tuple(map(self._fact, rows))

    def _fact(self, row: StatementRow) -> Fact:
        known = bool(row.target) and self.knows(row.target)
        if row.target and (known or _is_term(row.target)):
            value = self.name(row.target)
        else:
            value = row.value or row.target
        return Fact(
            subject=row.subject,
            subject_name=self.name(row.subject),
            predicate=terms.short(row.predicate),
            label=terms.words(row.predicate),
            value=row.value if row.target == row.subject and row.value else value,
            source=self._snapshot.paths[row.source_id],
            target=row.target or None,
            target_known=known,
        )


class NameTable:
    """Holds only the names of the entities that a query reaches, which may be very many."""

    def __init__(self, snapshot: Snapshot, known: Mapping[str, str]) -> None:
        self._snapshot, self._known = snapshot, known
        self._loaded: dict[str, str] = {}

    def __getitem__(self, iri: str) -> str:
        return self._known.get(iri) or self._loaded[iri]

    def load(self, walk: Walk) -> None:
        """Fetches the names of the entities at which the walk ends."""
        reached = {end.iri for end in walk.ends} - self._loaded.keys()
        missing = [iri for iri in reached if iri and not self._known.get(iri)]
        walk.budget.spend(len(missing))
        self._loaded |= names_of(self._snapshot, missing)

    def shown(self, end: Hop) -> str:
        """Returns the text that a walk ends at, or the name of the entity."""
        return end.text or self[end.iri]


def names_in_order(snapshot: Snapshot, type_iri: str | None) -> Mapping[str, str]:
    """Returns the name of each entity of a type, or of every entity, in order of name."""

    def build() -> dict[str, str]:
        iris = (
            members(snapshot, type_iri) if type_iri else {r.subject for r in snapshot.everything()}
        )
        names = names_of(snapshot, list(iris))
        return dict(sorted(names.items(), key=lambda pair: (pair[1].casefold(), pair[0])))

    return snapshot.derived(("by name", type_iri), build)


def names_of(snapshot: Snapshot, iris: Sequence[str]) -> dict[str, str]:
    """Returns the names of any number of entities."""
    found: dict[str, str] = {}
    for start in range(0, len(iris), BATCH):
        cancellation.check()
        names = Names(snapshot)
        names.load(part := iris[start : start + BATCH])
        found |= {iri: names.name(iri) for iri in part}
    return found


def ends(rows: Iterable[StatementRow]) -> set[str]:
    """Returns the entities at either end of these statements."""
    return {iri for row in rows for iri in (row.subject, row.target) if iri}


def distinct(rows: Iterable[StatementRow]) -> list[StatementRow]:
    """Returns each statement once, however many files make it."""
    first: dict[tuple[str, str, str], StatementRow] = {}
    for row in rows:
        first.setdefault((row.subject, row.predicate, row.target or row.value), row)
    return list(first.values())


def _is_term(iri: str) -> bool:
    """Such as `schema:InStock`, whose IRI is its name."""
    return terms.short(iri) != iri or terms.is_anonymous(iri)
