"""Cuts text into pieces that an embedder reads whole."""

import math
from collections.abc import Iterator

import regex

# Counted in UTF-8 bytes, which follow tokens across scripts far better than characters do.
PASSAGE_BYTES = 1100
# Ever finer places to cut. Each keeps its separator, so that the pieces join up again.
_CUTS = (
    r"(?<=\n)",
    # Not after an abbreviation, as in "approx. 30 sq. miles".
    r"(?<=[.!?]\s)(?![\p{Ll}\d])|(?<=[。！？])",
    r"(?<=[.!?]\s)",
    r"(?<=\s)",
    r"(?<=.)",
)


def split(text: str, limit: int = PASSAGE_BYTES) -> list[str]:
    """Pieces of about equal size, ending where a paragraph or else a sentence does."""
    size = len(text.encode())
    if size <= limit:
        return [text]
    aim = size / math.ceil(size / limit)
    pieces, filled = [""], 0
    for unit in _units(text, limit, 0):
        length = len(unit.encode())
        if filled and (filled >= aim or filled + length > limit):
            pieces.append("")
            filled = 0
        pieces[-1] += unit
        filled += length
    return [piece.strip() for piece in pieces if piece.strip()]


def _units(text: str, limit: int, level: int) -> Iterator[str]:
    for part in regex.split(_CUTS[level], text):
        if len(part.encode()) <= limit:
            yield part
        else:
            yield from _units(part, limit, level + 1)
