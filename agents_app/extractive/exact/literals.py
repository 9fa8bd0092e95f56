"""Reads the numbers and the periods of time in a question."""

import re
from datetime import date, timedelta
from decimal import Decimal

from agents_app.extractive.exact.profiles import Profile
from agents_app.extractive.exact.topics import TokenRange
from knowledge.text.dates import month_names, parse_date
from knowledge.text.numbers import find_numbers, spelled_numbers
from knowledge.text.query_cues import Cue, phrase_key

_YEAR = r"(?:1[5-9]|2[01])\d\d"
_MONTH = re.compile(rf"(?P<name>[^\W\d]+|q [1-4])(?: (?:of )?(?P<year>{_YEAR}))?")


def quantity(span: TokenRange, profile: Profile) -> tuple[Decimal, str] | None:
    """Returns the number and the unit of a phrase such as "$20", "1.5 million" or "5 kg"."""
    numbers = list(find_numbers(span.text))
    if not numbers:
        spelled = spelled_numbers(span.text).get(span.key)
        return None if spelled is None else (Decimal(spelled), "")
    number = numbers[0]
    before, after = span.text[: number.start].strip(), phrase_key(span.text[number.end :])
    sign = -1 if before.startswith(("-", "−")) else 1
    before, currencies = phrase_key(before[sign < 0 :]), profile.cues.currencies
    if len(numbers) > 1 or (before and (after or before not in currencies)):
        return None
    unit = currencies.get(before or after, after)
    known = {"", *currencies.values()}.union(*(each.units for each in profile.properties))
    return (sign * number.value, unit) if unit in known else None


def period(span: TokenRange, profile: Profile) -> tuple[str, str] | None:
    """Returns the first and last of the years, months or days that a phrase names."""
    if re.fullmatch(rf"{_YEAR}(-(0[1-9]|1[0-2]))?", span.text):
        return span.text, span.text
    if found := _MONTH.fullmatch(span.key):
        return _months(found["name"], found["year"], profile)
    day = parse_date(span.text) if span.text[-1].isdigit() and span.end - span.start < 6 else None
    return (day.isoformat(), day.isoformat()) if day else None


def relative_period(cue: Cue, today: date) -> tuple[str, str]:
    """Returns the period that a phrase such as "last month" names today."""
    if cue.detail == "day":
        text = (today + timedelta(cue.offset)).isoformat()
    elif cue.detail == "month":
        year, month = divmod(today.year * 12 + today.month - 1 + cue.offset, 12)
        text = f"{year}-{month + 1:02}"
    else:
        text = str(today.year + cue.offset)
    return text, text


def _months(name: str, year: str | None, profile: Profile) -> tuple[str, str] | None:
    if name[-1].isdigit():
        first, last = int(name[-1]) * 3 - 2, int(name[-1]) * 3
    elif not (first := month_names().get(name, 0)):
        return None
    else:
        last = first
    # A month without its year is clear only if all the dates are in one.
    years = {int(year)} if year else set().union(*(each.years for each in profile.properties))
    if len(years) != 1:
        return None
    return f"{min(years)}-{first:02}", f"{min(years)}-{last:02}"
