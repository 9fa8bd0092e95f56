"""Turns one reading of a question into what must be asked of the graph."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date

from agents_app.extractive.exact.conditions import Conditions, Filter, NotUnderstood, require
from agents_app.extractive.exact.lexer import MEASURED, Item
from agents_app.extractive.exact.profiles import Profile, Property
from agents_app.extractive.exact.topics import PERSON

MAX_RANKED = 50
_OPENERS = ("ask", "list", "who", "when", "where")
_DIRECTIONS = {"most": "highest", "highest": "highest", "fewest": "lowest", "lowest": "lowest"}


@dataclass(frozen=True)
class QueryPlan:
    """A question, understood."""

    profile: Profile
    filters: tuple[Filter, ...]
    # "list", "show", "count", "distinct", "sum", "avg", "rank", or "search" for no answer.
    action: str = "list"
    measure: Property | None = None
    group: Property | None = None
    # "highest" or "lowest", and how many of those entities or groups to give.
    direction: str = ""
    top: int = 1
    # A property that the question asks to see.
    shown: Property | None = None
    is_upcoming: bool = False
    # The question's word for the entities, if it is a plural.
    noun: str = field(default="", compare=False)
    assumptions: int = field(default=0, compare=False)

    @property
    def names_an_entity(self) -> bool:
        """Returns whether a filter picks an entity by its name."""
        return any(each.property.is_name and each.op == "=" for each in self.filters)


def plan_of(profile: Profile, items: Sequence[Item], today: date) -> QueryPlan | None:
    """Returns the plan that uses every item, or None if there is none."""
    conditions = Conditions(profile, today)
    try:
        conditions.read(items)
        plan = _Planner(conditions).plan()
    except NotUnderstood:
        return None
    # Search gives all that is said of one named entity. Only a row's cell is asked for here.
    if plan.names_an_entity and not (profile.topic.tables and plan.action in ("show", "sum")):
        return replace(plan, action="search")
    # Unlike units can be totalled one by one, but not ranked.
    is_mixed = plan.measure and len(plan.measure.units) > 1
    return None if is_mixed and (plan.direction or not profile.topic.tables) else plan


class _Planner:
    """Matches what is left beside the conditions against the shapes of question that it knows."""

    def __init__(self, conditions: Conditions) -> None:
        self._conditions, self._profile = conditions, conditions.profile
        self._is_table = bool(self._profile.topic.tables)
        rest = conditions.rest
        self._openers = {item.kind for item in rest if item.kind in _OPENERS}
        self._asks_for_a_person = "who" in self._openers and self._profile.topic.name == PERSON
        self._nouns = [item for item in rest if item.kind == "noun"]
        self._items = [item for item in rest if item.kind not in _OPENERS]
        forms = self._profile.cues.forms
        self._plurals = [noun.span.text for noun in self._nouns if forms(noun.span.key)[1:]]
        self._base = QueryPlan(
            self._profile,
            tuple(conditions.filters),
            noun=next(iter(self._plurals), ""),
            assumptions=conditions.assumptions,
        )

    def plan(self) -> QueryPlan:
        # Only a table's columns say enough without a word for its rows.
        require(self._nouns or self._is_table or self._asks_for_a_person)
        kinds = {item.kind for item in self._items}
        if kinds & {"superlative", *_DIRECTIONS}:
            return self._ranking()
        require(not self._openers & {"when", "where"})
        group = self._take_group()
        if kinds & {"count", "amount", "sum", "avg"}:
            plan = replace(self._total(), group=group)
            require(not (group and plan.action == "distinct"))
            return plan
        require(group is None)
        return self._listing()

    def _listing(self) -> QueryPlan:
        filters = self._base.filters
        compares = any(each.op[0] in "<>" for each in filters)
        if self._shape("different? property noun?") and self._is_table and "list" in self._openers:
            return self._distinct()
        if self._shape("property") and self._is_table and self._base.names_an_entity:
            return replace(self._base, action="show", shown=self._items[0].property)
        require(self._shape("noun*"))
        if "who" in self._openers and not self._plurals:
            # "Who is Ada?" does not ask whose manager she is.
            is_labelled = filters and not self._conditions.has_bare_value
            require(compares or (is_labelled and self._is_table))
        else:
            # "What is a product?" asks for no list, and neither does a bare "products".
            require(self._nouns and (compares or (self._plurals and self._openers)))
        return self._base

    def _total(self) -> QueryPlan:
        require("who" not in self._openers)
        if self._shape("sum? count noun+ sum?") or self._shape("noun count"):
            return replace(self._base, action="count")
        if self._shape("sum|amount verb") and (amount := self._profile.own_amount()):
            return replace(self._base, action="sum", measure=amount)
        if self._shape("count different property noun?"):
            return self._distinct()
        if self._shape("sum? (count|amount) property verb? noun?"):
            cue, named = (i for i in self._items if i.kind in ("count", "amount", "property"))
            # "How many units", but not "how much does it cost".
            require(self._is_table and named.span.start == cue.span.end and named.property)
            if cue.kind == "count" and self._property("text", "number").kind == "text":
                require(not self._shape(".* verb .*"))
                return self._distinct()
            require(not self._nouns)
            return replace(self._base, action="sum", measure=self._property("number"))
        require(self._shape("noun* (sum|avg) count? noun* property verb? noun*"))
        action = "avg" if self._shape(".* avg .*") else "sum"
        return replace(self._base, action=action, measure=self._property("number"))

    def _distinct(self) -> QueryPlan:
        """Reads "how many regions". The column that names the rows is read as a noun instead."""
        column = self._property("text")
        require(self._is_table and (not column.is_name or self._shape(".* different .*")))
        return replace(self._base, action="distinct", measure=column)

    def _ranking(self) -> QueryPlan:
        top = self._take_number()
        at = [item.kind in ("noun", "property", "verb") for item in self._items].index(False)
        cue = self._items[at]
        before = [item.property for item in self._items[:at] if item.kind == "property"]
        self._items = self._items[at + 1 :]
        require(len(before) <= 1)
        # "The next one" says nothing by itself, and "the last event of 2030" is not about today.
        bounds = [each for each in self._base.filters if each.property is cue.property]
        require(not cue.value or (self._nouns and (cue.value == "next" or len(bounds) == 1)))
        plan = replace(self._base, action="rank", top=top, is_upcoming=cue.value == "next")
        plan = replace(plan, direction=_DIRECTIONS.get(cue.kind) or cue.op)
        require(plan.direction in ("highest", "lowest"))
        subject = before[0] if before else None
        is_group = subject and not subject.is_name and (subject.kind == "text" or subject.years)
        if is_group and not cue.property and (grouped := self._ranked_groups(plan, cue)):
            return replace(grouped, group=subject)
        return self._ranked_entities(plan, cue, subject)

    def _ranked_groups(self, plan: QueryPlan, cue: Item) -> QueryPlan | None:
        """Reads "which region has the most orders", or "the highest total amount"."""
        if self._shape("count noun") or (self._shape("noun") and cue.kind in ("most", "fewest")):
            return replace(plan, action="count")
        if self._shape("(sum|avg) noun? property verb? noun?"):
            return replace(plan, action=self._items[0].kind, measure=self._property("number"))
        if self._shape("property verb?") and self._is_table:
            # By one row or by the total: the answer gives both.
            return replace(plan, measure=self._property("number"))
        return None

    def _ranked_entities(self, plan: QueryPlan, cue: Item, before: Property | None) -> QueryPlan:
        require(self._shape("noun* (by? property)? verb? noun*"))
        named = self._property(*MEASURED) if self._shape(".* property .*") else None
        # "Who earns the most" names its measure first.
        measure = named or cue.property or (before if before and before.kind in MEASURED else None)
        require(cue.property in (None, measure))
        # "Most recent price" and "most orders" rank nothing by themselves.
        require(named or cue.property or not self._shape(".* noun .*"))
        require(self._nouns or "who" in self._openers or named or before)
        require(not self._shape(".* verb .*") or named)
        return replace(plan, measure=measure, shown=self._shown(before, require(measure)))

    def _shown(self, named: Property | None, measure: Property) -> Property | None:
        """Returns the property that answers "when", "where" or "who", or else the named one."""
        found = named
        if "when" in self._openers:
            found = require(measure if measure.kind == "date" else self._profile.own_date())
        elif "where" in self._openers:
            found = require(self._profile.find(self._profile.cues.labels["place"], "text"))
        elif "who" in self._openers and not (named and named.kind == "text"):
            # "Who made the cheapest one" does not ask for the thing itself.
            require(self._asks_for_a_person or not self._nouns or self._is_table)
        return None if found is measure or (found and found.is_name) else found

    def _take_group(self) -> Property | None:
        for at, item in enumerate(self._items[:-1]):
            if item.kind == "by" and self._items[at + 1].kind == "property":
                group = self._items[at + 1].property
                del self._items[at : at + 2]
                return group
        return None

    def _take_number(self) -> int:
        numbers = [item for item in self._items if item.kind == "number"]
        if not numbers:
            return 1
        number, unit = numbers[0].number or 0, numbers[0].unit
        require(len(numbers) == 1 and not unit and number % 1 == 0 and 1 <= number <= MAX_RANKED)
        self._items.remove(numbers[0])
        # "The top 3 cheapest" has one cue too many.
        if self._shape("highest superlative .*"):
            del self._items[0]
        return int(number)

    def _shape(self, pattern: str) -> bool:
        """Returns whether the items' kinds, in order, match a regular expression of them."""
        expression = re.sub(r"[a-z]+", r"(?:\g<0>;)", pattern).replace(" ", "")
        return bool(re.fullmatch(expression, "".join(f"{item.kind};" for item in self._items)))

    def _property(self, *kinds: str) -> Property:
        found = require(next(item.property for item in self._items if item.kind == "property"))
        return require(found if found.kind in kinds else None)
