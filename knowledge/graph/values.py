"""Compares numbers, dates and durations as such, however a page wrote them."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal

from knowledge.text.amounts import CURRENCY_SIGN
from knowledge.text.dates import format_date, parse_date
from knowledge.text.durations import parse_duration
from knowledge.text.numbers import parse_number
from knowledge.text.periods import parse_period

_NUMBER = re.compile(
    rf"(?P<before>[-+]?)(?P<code>{CURRENCY_SIGN}|[A-Z]{{3}} )? ?(?P<sign>[-+]?)"
    r"(?P<digits>\d[\d,. ]*(?<=\d)|\.\d+)(?P<exponent>[eE][-+]?\d{1,3})?"
    rf"(?P<unit> ?(?:{CURRENCY_SIGN}|%)| [^\W\d]{{1,3}})?"
)
_DATE = re.compile(r"(\d{4})-(\d\d)(?:-(\d\d)([T ]\d.*)?)?")
_CURRENCIES = {"USD": "$", "US$": "$", "EUR": "€", "GBP": "£", "JPY": "¥", "INR": "₹"}
_SIGNS = {"=": (0,), "<": (-1,), "<=": (-1, 0), ">": (1,), ">=": (0, 1)}


@dataclass(frozen=True, order=True, slots=True)
class TypedValue:
    """A value in the form in which it compares."""

    # "date", "duration", "number" or "text".
    kind: str
    # A date's has as many parts as were written, from the year down.
    key: tuple[Decimal | int | str, ...]
    # For a time of day, the moment in UTC.
    instant: float = 0
    # What stands beside a number, such as "kg", "%" or "$".
    unit: str = ""

    @property
    def number(self) -> Decimal | None:
        """Returns the value if it is a number."""
        return Decimal(self.key[0]) if self.kind == "number" else None


def folded(text: str) -> str:
    """Returns text in the form in which letter case and spacing make no difference."""
    return " ".join(text.replace("−", "-").casefold().split())


def matcher(
    op: str, asked: str, read: Callable[[str], TypedValue] | None = None
) -> Callable[[str], bool]:
    """Returns a test of whether a stated value stands in this relation to the one asked for.

    `read` stands in for `parse`, where the stated values have been parsed already.
    """
    wanted, needle = parse(asked), folded(asked)
    if op == "contains":
        return lambda stated: needle in folded(stated)
    if op == "=" and wanted.kind == "text":
        return lambda stated: folded(stated) == needle

    def holds(stated: str) -> bool:
        value = (read or parse)(stated)
        # "ORD 12" is not "INV 12", nor is ¥900 more than $20.
        if value.unit and wanted.unit and value.unit.casefold() != wanted.unit.casefold():
            return False
        return compare(value, wanted) in _SIGNS[op]

    return holds


def parse(text: str) -> TypedValue:
    """Reads text as a date, a duration, a number, or else as text."""
    text = " ".join(text.replace("−", "-").split())
    if len(text) < 50 and (value := _date(text) or _duration(text) or _number(text)):
        return value
    return TypedValue("text", (text.casefold(),))


def compare(stated: TypedValue, asked: TypedValue) -> int | None:
    """Returns -1, 0 or 1, or None for values of different kinds. A day equals any time on it."""
    if {stated.kind, asked.kind} == {"date", "number"}:
        number = (stated if stated.kind == "number" else asked).key[0]
        if not (isinstance(number, Decimal) and 1000 <= number <= 9999):
            return None
    elif stated.kind != asked.kind:
        return None
    if stated.instant and asked.instant:
        return (stated.instant > asked.instant) - (stated.instant < asked.instant)
    parts = min(len(stated.key), len(asked.key))
    left, right = stated.key[:parts], asked.key[:parts]
    return (left > right) - (left < right)


def sort_key(value: TypedValue) -> tuple[object, ...]:
    """Returns a key by which years sort among dates, and text after everything else."""
    key = datetime.fromtimestamp(value.instant, UTC).timetuple()[:6] if value.instant else value.key
    return value.kind == "text", key


def readable(text: str, unit: str = "") -> str:
    """Returns a value as people write it: "£1,450", "23 June 2027". A bare number gets `unit`."""
    value = parse(text)
    if duration := parse_duration(text):
        return duration.in_words()
    if timed := re.fullmatch(r"(\d{4}-\d\d-\d\d)T(\d\d:\d\d)(?::00(?:\.0+)?(?![.\d]))?(.*)", text):
        return f"{readable(timed[1])}, {timed[2]}{timed[3]}"
    if value.kind == "date" and not value.instant and (day := parse_date(text)):
        return format_date(day)
    if value.number is None:
        return text
    unit, sign = value.unit or unit, "-" * (value.number < 0)
    # Four digits alone may be a year.
    digits = f"{abs(value.number):,f}" if unit or abs(value.number) > 9999 else text.lstrip("-−")
    if re.fullmatch(CURRENCY_SIGN, unit):
        return f"{sign}{unit}{digits}"
    return f"{sign}{digits} {unit}".replace(" %", "%").strip()


def unit_of(written: str) -> str:
    """Returns a unit in the form in which it compares, so "EUR" as "€"."""
    return _CURRENCIES.get(written.strip().upper(), written.strip())


def _date(text: str) -> TypedValue | None:
    # 2011-12 is a month first.
    if (period := parse_period(text)) and not re.fullmatch(r"\d{4}-(0\d|1[0-2])", text):
        return TypedValue("date", period)
    if found := _DATE.fullmatch(text):
        parts = tuple(int(part) for part in found.groups()[:3] if part)
        if not found[4]:
            return TypedValue("date", parts)
        try:
            moment = datetime.fromisoformat(text)
            instant = moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC).timestamp()
        except (ValueError, OverflowError):
            return None
        return TypedValue("date", moment.timetuple()[:6], instant)
    day = parse_date(text) if re.search(r"\D\d{4}$|^\d{4}/", text) else None
    return TypedValue("date", day.timetuple()[:3]) if day else None


def _duration(text: str) -> TypedValue | None:
    duration = parse_duration(text)
    return TypedValue("duration", (duration.seconds,)) if duration else None


def _number(text: str) -> TypedValue | None:
    """A lone point is a decimal point, as Schema.org asks: 1.234 is a little over one."""
    found = _NUMBER.fullmatch(text)
    if not found or (number := parse_number(found["digits"], decimal_mark=".")) is None:
        return None
    number = Decimal(f"{found['before'] or found['sign']}{number:f}{found['exponent'] or ''}")
    return TypedValue("number", (number,), unit=unit_of(found["code"] or found["unit"] or ""))
