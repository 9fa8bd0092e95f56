"""Groups items, and puts lists of them into words."""

from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

T = TypeVar("T")


def grouped_by(items: Iterable[T], attribute: str) -> dict[Any, list[T]]:
    """Returns the items by their value of an attribute."""
    groups: dict[Any, list[T]] = {}
    for item in items:
        groups.setdefault(getattr(item, attribute), []).append(item)
    return groups


def listed(items: Sequence[str]) -> str:
    """Returns "A", "A and B" or "A, B and C"."""
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def shortened(items: Sequence[str], most: int, before: str = "and ") -> list[str]:
    """Returns the first items and, if there are others, an item such as "and 3 more"."""
    if len(items) <= most:
        return list(items)
    return [*items[:most], f"{before}{len(items) - most:,} more"]
