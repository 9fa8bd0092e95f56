"""How well a path of links matches what a question asks, judged by the words of its predicates."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from knowledge import terms
from knowledge.embedding import Vector
from knowledge.search.phrases import embedded
from knowledge.search.question import Question

# They say that two things have to do with each other, but not what.
VAGUE = frozenset(map(terms.expand, ("about", "mentions", "isRelatedTo", "subjectOf", "url")))
# Any two words are about this similar.
UNRELATED_WORDS = 0.25
# What a path gains or loses, on the scale of cosines.
PER_WORD_EXPLAINED = 0.3
ENDS_AT_WHAT_IS_ASKED = 0.2
VAGUE_STEP = 0.2
SECOND_HOP = 0.2
AGAINST_THE_WORDING = 0.06


class Kind(NamedTuple):
    predicate: str
    # Of the entity that the link leads to.
    type: str
    # Whether it is followed the way it was stated.
    forward: bool


class Fit:
    def __init__(self, question: Question) -> None:
        self._question = question
        self._vectors: dict[str, Vector] = {}
        # For each predicate or type, how well it stands for each asking word.
        self._explains: dict[str, Vector] = {}

    def prepare(self, kinds: Iterable[Kind]) -> None:
        iris = {iri for kind in kinds for iri in kind[:2]} - self._vectors.keys()
        if not iris:
            return
        asked = self._question.asking_words
        phrases = {iri: terms.words(iri) or "thing" for iri in iris}
        parts = {
            iri: {phrase, *(word for word in phrase.split() if len(word) > 3)}
            for iri, phrase in phrases.items()
        }
        vectors = embedded([*asked, *(part for each in parts.values() for part in each)])
        words = np.array([vectors[word] for word in asked] or [self._question.rest_vector])
        for iri in iris:
            self._vectors[iri] = vectors[phrases[iri]]
            best = np.max([words @ vectors[part] for part in parts[iri]], axis=0)
            self._explains[iri] = np.maximum(0, best - UNRELATED_WORDS)

    def of(self, path: Sequence[Kind]) -> float:
        """About 0.5 and up where the question says what the path's predicates say."""
        vectors, explains = self._vectors, self._explains
        meaning = np.sum([vectors[k.predicate] + 0.4 * vectors[k.type] for k in path], axis=0)
        explained = np.max(
            [explains[k.predicate] for k in path] + [0.8 * explains[k.type] for k in path], axis=0
        )
        return (
            float(meaning @ self._question.rest_vector / np.linalg.norm(meaning))
            + PER_WORD_EXPLAINED * float(explained.sum())
            # The first asking word says what is wanted: "who", "which team".
            + ENDS_AT_WHAT_IS_ASKED * float(explains[path[-1].type][0])
            - VAGUE_STEP * sum(kind.predicate in VAGUE for kind in path)
            - SECOND_HOP * (len(path) - 1)
            - AGAINST_THE_WORDING * (path[0].forward != self._question.name_is_subject)
        )
