"""Runs a plan on the graph, and writes the cited answer with the condition that it used."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from agents_app.extractive.exact import wording
from agents_app.extractive.exact.conditions import Filter
from agents_app.extractive.exact.plans import QueryPlan
from copilot_ld.lib.lists import shortened
from copilot_ld.lib.markdown import bold, escape
from knowledge.graph import parse_query, values
from knowledge.graph.queries import run_query
from knowledge.results import Basis, Group, GroupedPage, Match, Page
from knowledge.snapshot import Snapshot
from tools_app.base import Evidence

MAX_LISTED = 50
# With a count, all the names are given up to the first number, and else the second.
NAMES_WITH_A_COUNT, EXAMPLES = 20, 5


@dataclass(frozen=True)
class ExactAnswer:
    """An answer from the graph."""

    # Markdown, in which [1] cites the first piece of evidence.
    text: str
    evidence: tuple[Evidence, ...]
    basis: Basis
    # The graph query that gave it. Empty if it only asks which table is meant.
    query: dict[str, Any]


def write(snapshot: Snapshot, plan: QueryPlan) -> ExactAnswer | None:
    """Answers a plan."""
    writer = _Writer(snapshot, plan)
    if plan.action == "search" or not (body := writer.body()):
        return None
    text = f"{body}\n\n{wording.condition(plan)}"
    return ExactAnswer(text, tuple(writer.evidence), snapshot.whole_basis(), writer.query)


def which_table(snapshot: Snapshot, plans: Sequence[QueryPlan]) -> ExactAnswer | None:
    """Asks which table is meant, if that is all that the plans leave open."""
    names = {p.profile.topic.name for p in plans if p.profile.topic.tables and p.action != "search"}
    if not plans or len(names) < len(plans):
        return None
    choices = "\n".join(f"- {escape(name)}" for name in sorted(names))
    text = f"Which table do you mean? Ask again with “in” and its name:\n\n{choices}"
    return ExactAnswer(text, (), snapshot.whole_basis(), {})


class _Writer:
    def __init__(self, snapshot: Snapshot, plan: QueryPlan) -> None:
        self._snapshot, self._plan = snapshot, plan
        self._things = escape(wording.things(plan))
        self._nothing = f"There are no such {self._things} in the knowledge."
        self.evidence: list[Evidence] = []
        self.query: dict[str, Any] = {}

    def body(self) -> str:
        plan = self._plan
        if plan.action == "rank" and plan.group:
            by_row = self._ranked(replace(plan, shown=plan.group))
            return f"{self._grouped(replace(plan, action='sum'))}\n\n{by_row}"
        if plan.action == "rank":
            return self._ranked(plan)
        if plan.action == "show":
            found = self._run(plan, limit=MAX_LISTED).results
            stated = [each for each in found if plan.shown and plan.shown.path in each.values]
            return "\n".join(self._lines(plan, stated)) if len(stated) == len(found) == 1 else ""
        is_list = plan.action in ("list", "count") and not plan.group
        return self._listed() if is_list else self._grouped(plan)

    def _listed(self) -> str:
        plan = self._plan
        compared = [each.property.path for each in plan.filters if each.op[0] in "<>"]
        page = self._run(plan, order=next(iter(compared), None), limit=MAX_LISTED)
        if not page.total:
            return self._nothing
        is_long = plan.action == "count" and page.total > NAMES_WITH_A_COUNT
        shown = page.results[:EXAMPLES] if is_long else page.results
        several = f"There are **{page.total:,}** {self._things}"
        lead = several if page.total > 1 else "There is **1**"
        if len(shown) < page.total:
            lead += ", among them" if is_long else f". The first {len(shown)} are"
        return self._entries(plan, lead, shown)

    def _ranked(self, plan: QueryPlan) -> str:
        assert plan.measure
        path, top, highest = plan.measure.path, plan.top, plan.direction == "highest"
        order = f"-{path}" if highest else path
        found = [m.values.get(path, []) for m in self._run(plan, order=order, limit=top).results]
        usable = ([text for text in texts if values.parse(text).kind != "text"] for texts in found)
        choose = partial(max if highest else min, key=lambda t: values.sort_key(values.parse(t)))
        stated = [choose(texts) for texts in usable if texts]
        if not stated:
            return self._nothing
        # All that tie with the last place belong in the answer.
        cutoff = Filter(plan.measure, ">=" if highest else "<=", stated[-1])
        tied = replace(plan, filters=(*plan.filters, cutoff))
        page = self._run(tied, order=order, limit=MAX_LISTED)
        if page.total > 1 or plan.group:
            ties = f" ({page.total:,}, counting ties)" if page.total > plan.top else ""
            lead = f"{'The single row with' if plan.group else 'With'} {wording.rank(plan)}{ties}"
            return self._entries(plan, lead, page.results)
        [best] = page.results
        n = self._cite(best, wording.details(plan, best))
        also = wording.details(plan, best, without=plan.measure)
        value = escape(wording.values_of(plan.measure, best) + (f"; {also}" if also else ""))
        return f"{bold(best.name)} has {wording.rank(plan)}: {value} [{n}]."

    def _grouped(self, plan: QueryPlan) -> str:
        is_distinct = plan.action == "distinct"
        group = plan.group or (plan.measure if is_distinct else None)
        total = plan.measure and not is_distinct and {"op": plan.action, "path": plan.measure.path}
        if plan.measure:
            plan = replace(plan, filters=(*plan.filters, Filter(plan.measure, "exists", "true")))
        page = self._run(plan, group_by=group and group.path, aggregate=total or None, limit=1)
        assert isinstance(page, GroupedPage)
        groups = _ordered(plan, page.groups)
        if not page.total or not groups:
            return self._nothing
        if plan.measure and len(plan.measure.units) > 1 and len(groups) == 1:
            unit = values.parse(page.results[0].values[plan.measure.path][0]).unit
            plan = replace(plan, measure=replace(plan.measure, units={unit}))
        lead, lines = wording.totals(plan, page.total - page.skipped, groups)
        # The table, or else a first entity, stands for all that were counted.
        first, topic = page.results[0], plan.profile.topic
        iri = topic.tables[0].iri if topic.tables else first.iri
        whole = replace(first, iri=iri, name=wording.scope(plan))
        n = self._cite(whole, "\n".join([lead, *lines, wording.condition(self._plan)]))
        if not lines:
            return f"{lead} [{n}]."
        return "\n".join([f"{lead} [{n}]:", "", *shortened(lines, MAX_LISTED, "- and ")])

    def _entries(self, plan: QueryPlan, lead: str, matches: Sequence[Match]) -> str:
        return "\n".join([f"{lead}:", "", *(f"- {line}" for line in self._lines(plan, matches))])

    def _lines(self, plan: QueryPlan, matches: Sequence[Match]) -> Iterator[str]:
        for match in matches:
            details = wording.details(plan, match)
            n = self._cite(match, details or match.name)
            text = f"{bold(match.name)}: {escape(details)}" if details else escape(match.name)
            yield f"{text} [{n}]"

    def _run(self, plan: QueryPlan, **options: Any) -> Page[Match]:
        where = [{"path": f.property.path, "op": f.op, "value": f.value} for f in plan.filters]
        unlike = [each.property for each in plan.filters if each.op == "!="]
        for each in filter(None, [plan.measure, *unlike]):
            where += [{"path": each.path, "op": "!=", "value": blank} for blank in each.blanks]
        given = {name: value for name, value in options.items() if value is not None}
        self.query = {"type": plan.profile.topic.name, "where": where, **given}
        shown = [plan.shown.path] if plan.shown else []
        return run_query(self._snapshot, parse_query(self.query), shown)

    def _cite(self, match: Match, text: str) -> int:
        snapshot, source = self._snapshot, match.sources[0]
        passages = snapshot.passages_about([match.iri])
        urls = (p.url for p in passages if p.url and snapshot.paths[p.source_id] == source)
        basis, url = snapshot.whole_basis(), next(urls, None)
        self.evidence.append(Evidence(match.iri, match.name, source, text, basis, url=url))
        return len(self.evidence)


def _ordered(plan: QueryPlan, groups: Sequence[Group]) -> list[Group]:
    """Returns the groups to show: all, or the highest or lowest with their ties."""

    def size(group: Group) -> float:
        return float(group.count if plan.action in ("count", "distinct") else group.value or 0)

    kept = [g for g in groups if g.value is not None or plan.action in ("count", "distinct")]
    if plan.direction or plan.action == "distinct":
        kept = [group for group in kept if group.key is not None]
    kept.sort(key=size, reverse=plan.direction != "lowest")
    if not plan.direction or len(kept) <= plan.top:
        return kept
    return [g for n, g in enumerate(kept) if n < plan.top or size(g) == size(kept[plan.top - 1])]
