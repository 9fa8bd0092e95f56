"""Measures how well a unit fits a question. Each measure has a name, by which it is weighed."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache

from agents_app.extractive.facts import sentence_of
from agents_app.extractive.subjects import AskedQuestion
from agents_app.extractive.units import Unit
from agents_app.extractive.verifier import verifier
from knowledge.encoders.embedding import embedder
from knowledge.indexing.calibration import calibrated
from knowledge.search.cross_encoder import cross_encoder
from knowledge.text.stems import has_related_stem, stems
from knowledge.text.words import words

# The models read so much of a unit, which bounds the cost.
SCORED_CHARACTERS = 400

Features = dict[str, float]


class Measures:
    """The measures for one question. `rarities` has its stems, from 0 if common to 1 if rare."""

    def __init__(self, question: AskedQuestion, rarities: Mapping[str, float]) -> None:
        self._question, self._rarities = question, rarities
        self._reranker, self._verifier = cross_encoder(question.text), verifier(question.text)
        self._words_in = cache(self._asked_stems_in)
        # The best model that reads this question. Each has its own weights.
        self.judge = "verifier" if self._verifier else "reranker" if self._reranker else "embedder"

    def share_of_words(self, text: str) -> float:
        """Returns how much of the question the text has, with rare words counting most."""
        return _share(self._words_in(text), self._rarities)

    def alone(self, units: Sequence[Unit], among: Sequence[Unit]) -> dict[Unit, Features]:
        """Returns the cheaper measures of each unit. `among` has all units."""
        pairs = [self._pair(unit, unit.text) for unit in units]
        scores = self._reranker.score(pairs) if self._reranker else _cosines(pairs)
        # A word that every unit has does not tell them apart, however rare it is elsewhere.
        counts = Counter(stem for unit in among for stem in self._words_in(unit.text))
        telling = {stem: r / math.sqrt(counts[stem] or 1) for stem, r in self._rarities.items()}
        return {
            unit: {
                "constant": 1,
                "relevance": score,
                # Across languages few words match, so relevance must do alone.
                "relevance_alone": score * (1 - self.share_of_words(unit.excerpt.text)),
                "words": self.share_of_words(text),
                "telling_words": _share(self._words_in(unit.text), telling),
                # The name before a text raises its relevance, whatever the text says.
                "name_words": 0 if unit.facts else self.share_of_words(unit.hit.name),
                "passage_words": self.share_of_words(f"{unit.excerpt.heading} {unit.excerpt.text}"),
                # Unlike the passage's, it counts that the question names the document.
                "result_score": unit.hit.score - max(u.hit.score for u in among),
                "passage_score": unit.excerpt.score - max(u.excerpt.score for u in among),
            }
            for unit, (_, text), score in zip(units, pairs, scores, strict=True)
        }

    def verified(self, passages: Sequence[Sequence[Unit]]) -> dict[Unit, Features]:
        """Returns how surely the verifier finds the answer in each unit of these passages."""
        if not self._verifier:
            return {}
        # A whole list is not read besides its items, and scores as the best of them.
        texts = [[unit.text[:SCORED_CHARACTERS] for unit in units] for units in passages]
        texts = [[t for t in own if "\n" not in t or sum(o in t for o in own) < 3] for own in texts]
        pairs = [self._pair(units[0], "") for units in passages]
        parts = [[name.strip(), *own] for (_, name), own in zip(pairs, texts, strict=True)]
        found, read = {}, self._verifier.score(pairs[0][0], parts)
        for units, own, scores in zip(passages, texts, read, strict=True):
            for unit in units:
                inside = (s for t, s in zip(own, scores[1:], strict=True) if t in unit.text)
                # It takes a row for its neighbour, so each scores as the best.
                score = max(scores if unit.cells else inside, default=min(scores))
                found[unit] = {"verified": 1, "verifier": score, "lag": max(scores) - score}
        return found

    def _asked_stems_in(self, text: str) -> set[str]:
        own = set(stems(text))
        return {stem for stem in self._rarities if has_related_stem(own, stem)}

    def _pair(self, unit: Unit, text: str) -> tuple[str, str]:
        """Returns the question, and the text after its entity's name and the links to there."""
        question, hit, excerpt = self._question, unit.hit, unit.excerpt
        path = hit.path if question.link_words(hit) else ()
        # Of the file's path it gets only what is asked for, since more distracts the models.
        lacking = self._words_in(excerpt.heading) - self._words_in(f"{hit.name} {excerpt.text}")
        more = "".join(f" {w}" for w in words(excerpt.heading) if self._words_in(w) & lacking)
        name = [] if unit.facts else [f"{hit.name}{more}."]
        in_context = " ".join([*map(sentence_of, path), *name, text[:SCORED_CHARACTERS]])
        # "Where is that?" may be about a section, too.
        subject = question.subject_for(hit) or (hit if hit.named else None)
        return question.naming(subject), in_context


def _share(held: set[str], weights: Mapping[str, float]) -> float:
    return math.fsum(weights[stem] for stem in held) / (math.fsum(weights.values()) or 1)


def _cosines(pairs: Sequence[tuple[str, str]]) -> list[float]:
    questions = list(dict.fromkeys(question for question, _ in pairs))
    asked = dict(zip(questions, embedder().embed_queries(questions), strict=True))
    vectors = zip(pairs, embedder().embed([text for _, text in pairs]), strict=True)
    return [calibrated(float(asked[question] @ vector)) for (question, _), vector in vectors]
