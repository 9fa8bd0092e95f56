"""Finds the source, and the words in it, that back a sentence."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from agents_app.grounding.claims import Claim, plain
from agents_app.grounding.particulars import Wording, has_particulars
from agents_app.sentences import sentences, terms
from tools_app.base import Evidence

# The share of a sentence's terms that a source must hold, in this many sentences of its own.
PLAIN_SUPPORT = 0.75
SENTENCES_DRAWN_ON = 3
FEWEST_TERMS = 3
QUOTE_LENGTH = 400
NEGATION = re.compile(r"\b(no|not|never|none|neither|nor|cannot|without)\b|n['’]t\b", re.I)


@dataclass(frozen=True)
class Match:
    share: float
    # The source's sentences that were drawn on, the most telling first.
    positions: list[int]


class Source:
    def __init__(self, evidence: Evidence) -> None:
        self.sentences = sentences(evidence.text)
        self.name_terms = terms(evidence.name)
        self.body = Wording(evidence.text)
        self.whole = Wording(f"{evidence.name}\n{evidence.text}")

    def match(self, wanted: set[str]) -> Match:
        # Every sentence of a source is about the entity, whether or not it repeats the name.
        missing = wanted - self.name_terms
        positions: list[int] = []
        own = self.body.sentence_terms
        while own and len(positions) < SENTENCES_DRAWN_ON:
            best = max(range(len(own)), key=lambda position: len(missing & own[position]))
            if not missing & own[best]:
                break
            positions.append(best)
            missing -= own[best]
        return Match(1 - len(missing) / max(len(wanted), 1), positions)

    def support(self, sentence: str) -> float:
        if self.whole.lacks(sentence):
            return 0
        match = self.match(terms(sentence))
        drawn_on = [self.sentences[position] for position in match.positions[:1]]
        agrees = bool(NEGATION.search(sentence)) == any(map(NEGATION.search, drawn_on))
        return match.share if agrees else 0


def supporter(claim: Claim, sources: Mapping[int, Source]) -> int | None:
    """The number of the source that plainly says what the claim says."""
    sentence = f"{claim.caption} {claim.text}".strip()
    if sentence.endswith(("?", ":")) or not sources:
        return None
    if len(terms(sentence)) < FEWEST_TERMS and not (claim.listed and has_particulars(sentence)):
        return None
    wanted = terms(sentence)
    scores = {
        n: (source.support(sentence), source.name_terms <= wanted) for n, source in sources.items()
    }
    best = max(scores, key=scores.__getitem__)
    return best if scores[best][0] >= PLAIN_SUPPORT else None


def best_quote(sentence: str, evidence: Evidence) -> str:
    """The words of the evidence that best back the sentence, or else its first ones."""
    source = Source(evidence)
    positions = source.match(terms(plain(sentence))).positions[:2] or [0]
    if not source.sentences:
        return evidence.name
    if sum(len(source.sentences[position]) for position in positions) > QUOTE_LENGTH:
        positions = positions[:1]
    quote = " … ".join(source.sentences[position] for position in sorted(positions))
    return quote if len(quote) <= QUOTE_LENGTH else quote[:QUOTE_LENGTH].rsplit(" ", 1)[0] + " …"
