"""Puts plans, values and totals into words."""

from collections.abc import Sequence

from agents_app.extractive.exact.plans import QueryPlan
from agents_app.extractive.exact.profiles import Property
from agents_app.extractive.exact.topics import PERSON
from copilot_ld.lib.markdown import bold, escape
from knowledge.graph import values
from knowledge.rdf import terms
from knowledge.results import Group, Match

_NUMBER_OPS = {"=": "is", "!=": "is not", "<": "is under", "<=": "is at most"}
_NUMBER_OPS |= {">": "is over", ">=": "is at least", "contains": "contains"}
_DATE_OPS = {"=": "is in", "!=": "is not in", "<": "is before", "<=": "is no later than"}
_DATE_OPS |= {">": "is after", ">=": "is no earlier than"}
_TOTALS = {"sum": "total", "avg": "average"}


def things(plan: QueryPlan) -> str:
    """Returns a plural for the entities: the question's own, if it has one."""
    topic = plan.profile.topic
    other = "people" if topic.name == PERSON else "entries"
    return plan.noun or ("rows" if topic.tables else other)


def scope(plan: QueryPlan) -> str:
    """Returns the name of the type or the sheet."""
    topic = plan.profile.topic
    if not topic.tables:
        return f"Entries of type {terms.words(terms.expand(topic.name))}"
    sheets = ", ".join(f"“{table.sheet}”" for table in topic.tables)
    return f"Rows of {sheets} in {topic.tables[0].file}"


def condition(plan: QueryPlan) -> str:
    """Returns the line that says exactly what was asked of the graph, and what it could not use."""
    tests = []
    for each in plan.filters:
        ops = _DATE_OPS if each.property.kind == "date" else _NUMBER_OPS
        value = f"“{each.value}”" if each.property.kind == "text" else each.value
        tests.append(f"{each.property.label} {ops[each.op]} {readable(each.property, value)}")
    where = f" where {' and '.join(tests)}" if tests else ""
    text = f"Condition: {scope(plan)[0].lower()}{scope(plan)[1:]}{where}."
    tested = [each.property for each in plan.filters if each.op[0] in "!<>" or each.property.blanks]
    for used in dict.fromkeys(filter(None, [plan.measure, *tested])):
        if (missing := plan.profile.size - used.entities) > 0:
            text += f" No {used.label} is known for {missing:,} of all {plan.profile.size:,}."
    return escape(text)


def details(plan: QueryPlan, match: Match, without: Property | None = None) -> str:
    """Returns an entity's values for what the question asked about or compared."""
    compared = [
        each.property
        for each in plan.filters
        if each.op not in ("=", "contains") or each.property.kind == "date"
    ]
    return "; ".join(
        f"{each.label} {values_of(each, match)}"
        for each in dict.fromkeys([plan.shown, plan.measure, *compared])
        if each and each is not without and each.path in match.values
    )


def values_of(shown: Property, match: Match) -> str:
    """Returns an entity's values of one property, with their unit."""
    return ", ".join(readable(shown, text) for text in match.values[shown.path])


def rank(plan: QueryPlan) -> str:
    """Returns what sets the ranked entities apart, such as "the lowest price"."""
    assert plan.measure
    word = plan.direction
    if plan.measure.kind == "date":
        word = "latest" if word == "highest" else "earliest"
        word = "next" if plan.is_upcoming else word
    return escape(f"the {word} {plan.measure.label}")


def totals(plan: QueryPlan, count: int, groups: Sequence[Group]) -> tuple[str, list[str]]:
    """Returns the lead of a total, and a line for each group if it has groups."""
    noun = escape(things(plan))
    by = plan.group or plan.measure
    assert by
    if plan.action == "distinct":
        lead = f"{escape(by.label)} has **{len(groups):,}** different values in {count:,} {noun}"
        return lead, [f"- {escape(group.key or '')} ({group.count:,})" for group in groups]
    what = f"number of {noun}"
    if plan.measure:
        what = f"{_TOTALS[plan.action]} {escape(plan.measure.label)}"
    over = f", over {count:,} {noun}" * (count > 1)
    if not plan.group and len(groups) == 1:
        return f"The {what} is {bold(_figure(plan, groups[0]))}{over}", []
    lines = [f"- {bold(g.key or '(none)')}: {escape(_figure(plan, g))}" for g in groups]
    label = plan.group.label if plan.group else "currency or unit"
    return f"The {f'{plan.direction} {what}'.strip()} by {escape(label)}", lines


def _figure(plan: QueryPlan, group: Group) -> str:
    if not plan.measure:
        return f"{group.count:,}"
    value = group.value
    if isinstance(value, float):
        is_small = abs(value) < 1 or (plan.action == "sum" and round(value, 2) != value)
        return readable(plan.measure, f"{value:,.10g}" if is_small else f"{value:,.2f}")
    return readable(plan.measure, f"{value:,}" if isinstance(value, int) else str(value))


def readable(measured: Property, text: str) -> str:
    """Returns a value as people write it, with its property's unit."""
    if measured.kind == "text" or (measured.kind == "number" and measured.years):
        return text
    return values.readable(text, min(measured.units) if len(measured.units) == 1 else "")
