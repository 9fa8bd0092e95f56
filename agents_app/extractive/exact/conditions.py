"""Takes the conditions out of a reading, and leaves what it asks to be done."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import TypeVar

from agents_app.extractive.exact.lexer import Item
from agents_app.extractive.exact.profiles import Profile, Property

T = TypeVar("T")

_OPPOSITES = {"=": "!=", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}
_FROM_TODAY = {"upcoming": (">=", ""), "past": ("<", "")}
_FROM_TODAY |= {"next": (">=", "lowest"), "last": ("<=", "highest")}


class NotUnderstood(Exception):
    """This reading leaves a word without a sure meaning."""


def require(found: T | None) -> T:
    """Returns the value, or gives up the reading if it is false."""
    if not found:
        raise NotUnderstood
    return found


@dataclass(frozen=True)
class Filter:
    """One condition of a query."""

    property: Property
    op: str
    value: str


@dataclass
class Conditions:
    """The filters of a reading, and its other items."""

    profile: Profile
    today: date
    filters: list[Filter] = field(default_factory=list)
    rest: list[Item] = field(default_factory=list)
    # How many properties the question left unsaid.
    assumptions: int = 0
    # Whether a value was given with no word for its property.
    has_bare_value: bool = False

    def read(self, items: Sequence[Item]) -> None:
        """Sorts the items into `filters` and `rest`, or raises `NotUnderstood`."""
        waiting = list(items)
        while waiting:
            if is_negated := waiting[0].kind == "not":
                del waiting[0]
            found = self._next_filters(waiting) if waiting else []
            if is_negated:
                found = [self._negated(found)]
            elif not found:
                self.rest.append(waiting.pop(0))
            self.filters += found
        equal = [each.property for each in self.filters if each.op in ("=", "contains")]
        # "In North and South" means either, which a query cannot say.
        require(len(set(equal)) == len(equal))

    def _next_filters(self, items: list[Item]) -> list[Filter]:
        """Takes one condition off the front, if one is there."""
        first, kinds = items[0], [item.kind for item in items]
        if first.kind == "noun" and first.property:
            self.rest.append(items.pop(0))
            return [Filter(first.property, first.op, first.value)]
        if first.kind in _FROM_TODAY:
            return self._from_today(items.pop(0))
        if kinds[:2] in (["from", "value"], ["to", "value"], ["by", "value"]):
            del items[0]
        if items[0].kind == "value":
            return [self._equal(items.pop(0), items)]
        is_group = any(item.kind == "by" for item in self.rest[-1:])
        is_label = any(item.property is first.property for item in items[1:2])
        if first.kind == "property" and not (is_group or is_label) and (yes := self._yes(first)):
            del items[0]
            return [yes]
        return self._compared(items)

    def _from_today(self, cue: Item) -> list[Filter]:
        """The next one is the earliest of the upcoming ones."""
        dated, (op, direction) = self._date_property(None), _FROM_TODAY[cue.kind]
        require(dated.kind == "date" and not dated.is_multiple)
        if direction:
            self.rest.append(Item("superlative", cue.span, dated, direction, value=cue.kind))
        return [Filter(dated, op, self.today.isoformat())]

    def _equal(self, value: Item, following: list[Item]) -> Filter:
        """The property's name may stand on either side: "region North", "the North region"."""
        for items, at in ((following, 0), (self.rest, -1)):
            if items and items[at].kind == "property" and items[at].property is value.property:
                del items[at]
                break
        else:
            self.has_bare_value = True
        return Filter(require(value.property), "=", value.value)

    def _compared(self, items: list[Item]) -> list[Filter]:
        kinds = [item.kind for item in items]
        for literal in ("number", "period"):
            if kinds[:3] == ["between", literal, literal]:
                return self._filters(items, 3, [(">=", items[1]), ("<=", items[2])])
            if kinds[:4] == ["from", literal, "to", literal]:
                return self._filters(items, 4, [(">=", items[1]), ("<=", items[3])])
            if kinds[:2] == [literal, "trailing_comparison"]:
                return self._filters(items, 2, [(items[1].op, items[0])])
        if kinds[:2] in (["comparison", "number"], ["date_comparison", "period"]):
            return self._filters(items, 2, [(items[0].op, items[1])], items[0].property)
        if kinds[0] == "period" or kinds[:2] == ["from", "period"]:
            length = kinds.index("period") + 1
            return self._filters(items, length, [("=", items[length - 1])])
        if kinds[0] == "number" and self._named_before("number"):
            return self._filters(items, 1, [("=", items[0])])
        return []

    def _filters(
        self,
        items: list[Item],
        length: int,
        bounds: list[tuple[str, Item]],
        implied: Property | None = None,
    ) -> list[Filter]:
        end = items[length - 1].span.end
        del items[:length]
        if bounds[0][1].kind == "period":
            dated = self._date_property(self._take_named("period"))
            return [each for op, item in bounds for each in _in_period(dated, op, item.period)]
        # "More than 5 units" names its property last, with no word in between.
        follows = items and items[0].span.start == end and items[0].kind == "property"
        named = items.pop(0).property if follows else self._take_named("number")
        measured = named or implied or self._unnamed_number(bounds[0][1])
        require(implied in (None, measured) and measured.kind == "number")
        for _, item in bounds:
            self._check_unit(measured, item.unit)
        return [Filter(measured, op, f"{item.number:f}") for op, item in bounds]

    def _named_before(self, literal: str) -> Property | None:
        found = self.rest[-1].property if self.rest and self.rest[-1].kind == "property" else None
        fits = found and (found.years if literal == "period" else found.kind == "number")
        return found if fits else None

    def _take_named(self, literal: str) -> Property | None:
        """In "total amount over 5", the property stays, since the total needs it too."""
        found = self._named_before(literal)
        if found and not any(i.kind in ("sum", "avg", "highest", "lowest") for i in self.rest[-2:]):
            self.rest.pop()
        return found

    def _unnamed_number(self, item: Item) -> Property:
        self.assumptions += 1
        last = self.filters[-1] if self.filters else None
        # "Over 10 and under 20".
        if last and last.op[0] in "<>" and last.property.kind == "number":
            return last.property
        in_unit = [each for each in self.profile.properties if item.unit in each.units]
        money = self.profile.find(self.profile.cues.labels["money"], "number")
        return require(in_unit[0] if len(in_unit) == 1 else money)

    def _date_property(self, named: Property | None) -> Property:
        last = self.filters[-1].property if self.filters else None
        return require(named or (last if last and last.years else self.profile.own_date()))

    def _check_unit(self, measured: Property, unit: str) -> None:
        """Nothing is converted, so "$20" says nothing about prices in pounds."""
        could_be_money = not measured.units and unit in self.profile.cues.currencies
        require(len(measured.units) <= 1 and (not unit or unit in measured.units or could_be_money))

    def _yes(self, item: Item) -> Filter | None:
        """Reads "paid" as a condition, for a column that holds one word for yes and one for no."""
        flag, words = item.property, self.profile.cues.values
        if not flag or not flag.values or flag.values.keys() - {*words["yes"], *words["no"]}:
            return None
        texts = [text for key in words["yes"] for text in flag.values.get(key, ())]
        return Filter(flag, "=", texts[0]) if len(texts) == 1 else None

    def _negated(self, found: list[Filter]) -> Filter:
        require(len(found) == 1 and found[0].op in _OPPOSITES)
        return Filter(found[0].property, _OPPOSITES[found[0].op], found[0].value)


def _in_period(dated: Property, op: str, period: tuple[str, str]) -> list[Filter]:
    first, last = period
    # A column of years cannot say what happened in March.
    require(dated.kind == "date" or first.isdigit())
    if op == "=" and first != last:
        return [Filter(dated, ">=", first), Filter(dated, "<=", last)]
    return [Filter(dated, op, first if op in ("<", ">=") else last)]
