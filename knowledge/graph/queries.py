"""Finds entities by type and by conditions on their values, and counts them exactly."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache
from itertools import chain
from typing import Any

from copilot_ld.lib.lists import grouped_by
from knowledge.access import Access
from knowledge.graph import values
from knowledge.graph.groups import grouped
from knowledge.graph.names import Names, NameTable, names_in_order
from knowledge.graph.paths import Hop, Walk, Walker
from knowledge.graph.shapes import Condition, GraphQuery, parse_query
from knowledge.graph.sheet_queries import ROW, SheetQuery, order_of
from knowledge.graph.tables import SheetTable, files_of_namesakes, tables_named, tables_of_type
from knowledge.graph.vocabulary import column_named, members_by_type, resolve_type
from knowledge.rdf import terms
from knowledge.results import GroupedPage, Match, Page
from knowledge.snapshot import Snapshot, open_snapshot

MAX_VALUES_SHOWN = 10
# How many of a sheet's tables are tried for the columns that a query uses.
MAX_SIBLINGS = 10


def subjects(
    access: Access, type: str | None = None, *, limit: int = 50, offset: int = 0
) -> Page[Match]:
    """Returns a page of the entities of a type, by name."""
    return query(access, parse_query({"type": type, "limit": limit, "offset": offset}))


def query(access: Access, asked: GraphQuery) -> Page[Match]:
    """Runs a query. With `group_by` or `aggregate`, the result is a `GroupedPage`."""
    with open_snapshot(access) as snapshot:
        return run_query(snapshot, asked)


def run_query(snapshot: Snapshot, asked: GraphQuery, also_shown: Sequence[str] = ()) -> Page[Match]:
    """Runs a query on an open snapshot. The results give their values at `also_shown` too."""
    asked = asked.model_copy(update={"select": [*asked.select, *also_shown]})
    tables, type_iri = scope_of(snapshot, asked)
    if type_iri and (sheets := tables or _all_rows(snapshot, type_iri)):
        by_column = SheetQuery(snapshot, sheets, type_iri, asked)
        if by_column.is_by_column:
            return by_column.run(by_file=not tables)
    # In order of name, which also settles ties under any other order.
    candidates = _rows_in_order(snapshot, tables) if tables else names_in_order(snapshot, type_iri)
    walker, names = Walker(snapshot, type_iri), NameTable(snapshot, candidates)
    found = list(candidates)
    walks: dict[str, Walk] = {}
    for condition in asked.where:
        walk = walks[condition.path] = walker.walk(found, condition.path)
        found = _meeting(found, condition, walk, names)
    path, descending = order_of(snapshot, asked, type_iri)
    if path:
        walk = walks[path] = walker.walk(found, path)
        found = _sorted(found, walk, names, descending=descending)
    page = found[asked.offset : asked.offset + asked.limit]
    walks |= {path: walker.walk(page, path) for path in asked.select}
    shown = _matches(snapshot, page, walks, names)
    if not asked.group_by and not asked.aggregate:
        return Page(len(found), shown, snapshot.whole_basis())
    files = {} if tables else files_of_namesakes(snapshot, type_iri)
    groups, skipped = grouped(walker, names, found, asked, type_iri, files)
    return GroupedPage(len(found), shown, snapshot.whole_basis(), groups, skipped)


def scope_of(snapshot: Snapshot, asked: GraphQuery) -> tuple[list[SheetTable], str | None]:
    """Returns the tables that the query names by their file, if it does, and its type."""
    tables = tables_named(snapshot, (asked.type or "").strip())
    return tables, _widest(snapshot, tables, asked) if tables else _type_of(snapshot, asked)


def _all_rows(snapshot: Snapshot, type_iri: str) -> list[SheetTable]:
    """Returns the tables of a type, if each of its entities is a row of just one of them."""
    tables = tables_of_type(snapshot, type_iri)
    size = sum(len(table.rows) for table in tables)
    return tables if tables and size == len(members_by_type(snapshot)[type_iri]) else []


def _widest(snapshot: Snapshot, tables: Sequence[SheetTable], asked: GraphQuery) -> str:
    """Of sheets with one header, some may have left a column empty, and so do not know it."""
    return max(
        (table.type_iri for table in tables),
        key=lambda iri: sum(bool(column_named(snapshot, path, iri)) for path in asked.paths),
    )


def _rows_in_order(snapshot: Snapshot, tables: Sequence[SheetTable]) -> Mapping[str, str]:
    rows = {row for table in tables for row in table.rows}
    named = (names_in_order(snapshot, table.type_iri).items() for table in tables)
    own = (pair for pair in chain.from_iterable(named) if pair[0] in rows)
    return dict(sorted(own, key=lambda pair: (pair[1].casefold(), pair[0])))


def _type_of(snapshot: Snapshot, asked: GraphQuery) -> str | None:
    """The columns that a query uses tell a sheet from a type or a table of the same name."""
    if not (written := (asked.type or "").strip()):
        return None
    siblings = (terms.sibling_name(written, number) for number in range(2, MAX_SIBLINGS))
    paths = [path for path in asked.paths if path != ROW]
    for name in [written, *siblings] if paths else ():
        sheet = terms.sheet_term(terms.SHEET, name)
        if all(column_named(snapshot, path, sheet) for path in paths):
            return sheet
    return resolve_type(snapshot, written)


def _meeting(iris: list[str], condition: Condition, walk: Walk, names: NameTable) -> list[str]:
    """One value that meets the condition is enough, except that for "!=" none may be equal."""
    text = condition.text
    if condition.op == "exists":
        valued, wanted = walk.fold(lambda end: True, any), condition.wants_a_value
        return [iri for iri in iris if (iri in valued) == wanted]
    names.load(walk)
    if condition.op == "!=":
        equal = walk.fold(_test("=", text, names), any)
        return [iri for iri in iris if equal.get(iri) is False]
    test = _test(condition.op, text, names)
    met = walk.fold(lambda end: test(end) or None, any)
    return [iri for iri in iris if iri in met]


def _test(op: str, text: str, names: NameTable) -> Callable[[Hop], bool]:
    holds = cache(values.matcher(op, text))
    iris = {text.strip(), terms.expand(text)} if op == "=" else ()

    def meets(end: Hop) -> bool:
        if end.text and holds(end.text):
            return True
        if not end.iri:
            return False
        in_iri = op == "contains" and not terms.is_anonymous(end.iri) and holds(end.iri)
        return in_iri or end.iri in iris or holds(names[end.iri])

    return meets


def _sorted(iris: list[str], walk: Walk, names: NameTable, *, descending: bool) -> list[str]:
    """Text comes after numbers and dates either way, and entities with no value come last."""

    @cache
    def key_of(text: str) -> Any:
        is_text, rest = values.sort_key(values.parse(text))
        return is_text != descending, rest

    names.load(walk)
    keys = walk.fold(lambda end: key_of(names.shown(end)), max if descending else min)
    valued = sorted((iri for iri in iris if iri in keys), key=keys.__getitem__, reverse=descending)
    return valued + [iri for iri in iris if iri not in keys]


def _matches(
    snapshot: Snapshot, iris: list[str], walks: dict[str, Walk], table: NameTable
) -> tuple[Match, ...]:
    rows = snapshot.about(iris)
    names = Names(snapshot)
    names.take(iris, rows)
    statements = grouped_by(rows, "subject")
    shown = {path: _first_values(snapshot, walk, iris, table) for path, walk in walks.items()}
    matches = []
    for iri in iris:
        found = {path: dict(each[iri]) for path, each in shown.items() if iri in each}
        # The files behind the values come first, since those are what an answer cites.
        sources = sorted({file for each in found.values() for file in each.values()})
        own = [snapshot.paths[row.source_id] for row in statements.get(iri, ())]
        sources += sorted(dict.fromkeys(own), key=own.count, reverse=True)
        matches.append(
            Match(
                **vars(names.summary(iri)),
                sources=tuple(dict.fromkeys(sources)),
                values={path: list(each) for path, each in found.items()},
            )
        )
    return tuple(matches)


def _first_values(
    snapshot: Snapshot, walk: Walk, iris: Collection[str], names: NameTable
) -> dict[str, list[tuple[str, str]]]:
    """Each entity's first values, each with the first file that states it."""

    def first(parts: list[list[tuple[str, str]]]) -> list[tuple[str, str]]:
        files: dict[str, str] = {}
        for value, file in sorted(chain.from_iterable(parts)):
            files.setdefault(value, file)
            if len(files) == MAX_VALUES_SHOWN:
                break
        return list(files.items())

    walk = walk.only_from(iris)
    names.load(walk)
    return walk.fold(lambda end: [(names.shown(end), snapshot.paths[end.source_id])], first)
