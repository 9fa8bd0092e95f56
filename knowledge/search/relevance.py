"""Decides whether anything is relevant, on raw scores: ranking always finds a best."""

from knowledge.indexing.keywords import Keywords, stems
from knowledge.passages import searched_text
from knowledge.search.pool import Pool
from knowledge.search.question import Question

LOOKED_AT = 8
# The cosine that a passage needs; having all the question's words would count for 0.2 of it.
ENOUGH = 0.35
ENOUGH_DESPITE_AN_UNKNOWN_NAME = 0.55
KEYWORD_CREDIT = 0.2


def anything_relevant(question: Question, pool: Pool, keywords: Keywords) -> bool:
    best = pool.best(LOOKED_AT)
    if question.surely_named or any(s.cosine >= ENOUGH_DESPITE_AN_UNKNOWN_NAME for s in best):
        return True
    matched = [
        question.terms.keys() & stems(searched_text(scored.row.heading, scored.row.text))
        for scored in best
    ]
    found = set().union(*matched)
    # A word that these passages lack counts in full, however common it is in hidden ones.
    weights = {
        stem: keywords.rarity(stem) + 0.01 if stem in found else 1 for stem in question.terms
    }
    unknown_name = not found.issuperset(stems(" ".join(question.capitalised)))
    needed = ENOUGH_DESPITE_AN_UNKNOWN_NAME if unknown_name else ENOUGH
    for scored, own in zip(best, matched, strict=True):
        share = sum(weights[stem] for stem in own) / (sum(weights.values()) or 1)
        if share > 0.7 or scored.cosine + KEYWORD_CREDIT * share >= needed:
            return True
    return False
