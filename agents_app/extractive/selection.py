"""Decides which units answer a question, by two logistic regressions.

The first gives each unit its chance of holding the answer, and the likeliest are quoted. The second
is above 0 if that quote is likely enough to be right. benchmarks/fit_quotes.py fits them.
"""

import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from agents_app.extractive import kinds
from agents_app.extractive.features import Features, Measures
from agents_app.extractive.subjects import AskedQuestion
from agents_app.extractive.units import Unit, by_passage, quotation, words_of
from knowledge.search.cross_encoder import demand

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
WEIGHTS: dict[str, dict[str, Features]] = json.loads(WEIGHTS_FILE.read_text("utf-8"))
# How many units are scored, and how many passages the verifier reads. These bound the cost.
UNITS, VERIFIED_PASSAGES = 20, 3
# The chance at which a unit is quoted with the best, and the one for the sentence just before the
# best. Both were chosen on the corpora of fit_quotes.py.
LIKELY, LIKELY_BEFORE = 0.1, 0.03
# The odds that no unit has the answer. A unit's lead is mostly over its rivals, but it must stay
# low for a poor unit that has none, as in a knowledge of one sentence.
NONE = {"chance": 1, "lead": 0.05}
# A quote goes on until it is this long. Nothing is put first that takes it past the second figure.
ENOUGH_CHARACTERS, MAX_CHARACTERS, MAX_PASSAGES = 330, 400, 2


class Verdict(NamedTuple):
    """The units with their measures, and those to quote. The best come first."""

    ranked: dict[Unit, Features]
    quoted: list[Unit]
    is_sure: bool


def judge(question: AskedQuestion, units: Sequence[Unit], measures: Measures) -> Verdict:
    """Ranks the units, chooses those to quote, and decides whether they are a sure answer."""

    def promise(unit: Unit) -> float:
        is_wanted = not unit.hit.is_document and (unit.hit.named or unit.hit.is_topic)
        return measures.share_of_words(unit.text) + unit.excerpt.score + is_wanted

    scored = sorted(units, key=promise, reverse=True)[: demand.allowance(UNITS)]
    weights = WEIGHTS[measures.judge]
    ranked = _ranked(measures.alone(scored, units), weights)
    if not (fitting := [unit for unit in ranked if kinds.may_answer(question, unit)]):
        return Verdict(ranked, [], False)
    # A property that supplies all the question's words beyond the name is what was asked for.
    stated = [unit for unit in fitting if unit.facts and ranked[unit]["words"] == 1]
    stated = [unit for unit in stated if measures.share_of_words(unit.hit.name) < 1]
    read = [own[0].passage for own in by_passage(stated or fitting)[:VERIFIED_PASSAGES]]
    told = [unit for unit in scored if not unit.facts or unit in fitting]
    verified = measures.verified(by_passage(u for at in read for u in told if u.passage == at))
    ranked = _ranked({u: ranked[u] | verified.get(u, {}) for u in stated or ranked}, weights)

    best, *others = (unit for unit in ranked if unit in fitting)
    likely = [unit for unit in others if _is_likely(question, best, unit, ranked[unit]["chance"])]
    quoted = _with_room(best, likely, units)
    texts = list(map(words_of, by_passage(quoted)))
    for unit, own in ranked.items():
        # Whatever says the same is no rival, so their chances add up.
        own["quoted"] = unit in quoted or any(unit.text in text for text in texts)
    ranked[best]["quote_chance"] = sum(own["chance"] * own["quoted"] for own in ranked.values())
    return Verdict(ranked, quoted, _weighed(ranked[best], weights["answering"]) >= 0)


def _ranked(measured: dict[Unit, Features], weights: dict[str, Features]) -> dict[Unit, Features]:
    odds = {unit: math.exp(_weighed(own, weights["ranking"])) for unit, own in measured.items()}
    order, total = sorted(odds, key=odds.__getitem__, reverse=True), sum(odds.values())
    return {u: measured[u] | {k: odds[u] / (total + n) for k, n in NONE.items()} for u in order}


def _weighed(features: Features, weights: Features) -> float:
    return sum(weight * features.get(name, 0) for name, weight in weights.items())


def _is_likely(question: AskedQuestion, best: Unit, unit: Unit, chance: float) -> bool:
    """Returns whether the unit may be a true answer too."""
    is_alike = [f.predicate for f in unit.facts[:1]] == [f.predicate for f in best.facts[:1]]
    is_namesake = bool(unit.facts) and unit.hit.name == best.hit.name and unit.hit is not best.hit
    is_asked = unit.hit is best.hit or unit.hit.named or not question.subject_for(best.hit)
    needed = LIKELY_BEFORE if unit.leads_to(best) else LIKELY
    return is_alike and (is_namesake or (is_asked and chance >= needed))


def _with_room(best: Unit, likely: Sequence[Unit], units: Sequence[Unit]) -> list[Unit]:
    """Returns the best unit and, while there is room, the other likely ones and what follows."""

    def length(quoted: Sequence[Unit]) -> int:
        return sum(len(quotation(own) or words_of(own)) for own in by_passage(quoted))

    chosen = [best]
    for unit in likely:
        passages = by_passage(more := [*chosen, unit])
        is_said = any(u.text in unit.text or {*u.facts} & {*unit.facts} for u in chosen)
        can_follow = passages[-1][-1] is unit and length(chosen) < ENOUGH_CHARACTERS
        has_room = can_follow or length(more) <= MAX_CHARACTERS
        if has_room and not is_said and (unit.facts or len(passages) <= MAX_PASSAGES):
            chosen = more
    last = by_passage(chosen)[-1][-1]
    for unit in units:
        if last.leads_to(unit) and length(chosen) < ENOUGH_CHARACTERS:
            chosen.append(last := unit)
    return chosen
