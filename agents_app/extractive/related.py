"""The passages that come closest to a question that has no sure answer."""

from collections.abc import Mapping, Sequence

import regex

from agents_app.events import Related
from agents_app.extractive.units import Unit, words_of
from knowledge.results import Basis, Entity
from knowledge.text.sentences import clipped
from knowledge.text.stems import question_stems, stems
from knowledge.text.words import SIGN, UNSPACED

PASSAGES, CHARACTERS = 3, 600 - len(" …")
_WORD = regex.compile(rf"{SIGN}|[\w--[{UNSPACED}]]+", regex.V1)


def closest(
    question: str, ranked: Sequence[Unit], units: Sequence[Unit], entities: Mapping[str, Entity]
) -> dict[Related, Basis]:
    """Returns the text around the best units, with what each draws on."""
    asked, left = set(question_stems(question)), set(units)
    found: dict[Related, Basis] = {}
    for unit in [*ranked, *units]:
        if len(found) == PASSAGES or unit not in left:
            continue
        hit, excerpt, shown = unit.hit, unit.excerpt, [unit]
        # Two forwards for each one back, since an answer tends to follow what announces it.
        steps = {other: other.place - unit.place for other in left if other.passage == unit.passage}
        for other in sorted(steps, key=lambda each: max(steps[each], 0.5 - 2 * steps[each])):
            is_beside = any(abs(other.place - each.place) == 1 for each in shown)
            if is_beside and len(words_of([*shown, other])) <= CHARACTERS:
                shown.append(other)
        text = clipped(words_of(shown) or unit.text, CHARACTERS)
        left -= {*shown, *(u for u in left if u.hit is hit and u.text[: CHARACTERS // 2] in text)}
        marks = tuple(w.span() for w in _WORD.finditer(text) if asked.intersection(stems(w[0])))
        passage = Related(hit.name, excerpt.source, text, excerpt.url, excerpt.date, hit.iri, marks)
        found[passage] = hit.basis | entities[hit.iri].basis if hit.iri in entities else hit.basis
    return found
