"""A second opinion on a passage, from a model that looks in it for the very words that answer.

The cross-encoder finds a text on the question's topic. This one notices when the text lacks what
is asked for, such as the price in "What does a licence cost?".
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from django.conf import settings

from knowledge.encoders.files import ModelUnavailable
from knowledge.encoders.model import LocalModel
from knowledge.encoders.optional import OFF, OptionalModel
from knowledge.search.cross_encoder import QUESTION_CHARACTERS, cross_encoder
from knowledge.text.words import words

ENGLISH_MODEL = "deepset/tinyroberta-squad2"
MAX_ANSWER_TOKENS = 40
# The lowest score, which a part gets if it has no token within the length that the model reads.
NO_SPAN = -30.0


class Verifier:
    """An extractive question-answering model that may abstain, as those trained on SQuAD 2.0 do."""

    def __init__(self, folder: Path) -> None:
        self._model = LocalModel(folder)
        if not self._model.finds_spans:
            raise ModelUnavailable(f"{folder} holds no extractive question-answering model.")

    def score(self, question: str, passages: Sequence[Sequence[str]]) -> list[list[float]]:
        """Returns by how many logits the best span in each part of a passage beats no answer."""
        # It was trained on questions that are written as such.
        asked = question[:QUESTION_CHARACTERS].rstrip("?")
        asked = f"{asked[:1].upper()}{asked[1:]}?"
        found, first = [], self._model.start_of_second(asked)
        outputs = self._model.run([(asked, " ".join(parts)) for parts in passages])
        for parts, logits in zip(passages, outputs, strict=True):
            starts, ends = logits[first:-1].T
            lengths = np.arange(len(ends)) - np.arange(len(starts))[:, None]
            is_span = (lengths >= 0) & (lengths < MAX_ANSWER_TOKENS)
            # Pointing at the first token is how it abstains.
            spans = np.where(is_span, np.add.outer(starts, ends) - logits[0].sum(), NO_SPAN)
            cuts = [self._model.count_tokens(" ".join(parts[:at])) for at in range(1, len(parts))]
            found.append([float(own.max(initial=NO_SPAN)) for own in np.split(spans, cuts)])
        return found

    def names_in(self, text: str) -> list[str]:
        """Returns the words that it knows better with a capital, such as "canadian"."""
        count = self._model.count_tokens
        return [w for w in words(text) if count(f" {w.title()}") < count(f" {w.lower()}")]


_verifier = OptionalModel(Verifier, (ENGLISH_MODEL, OFF), "the verifier", "COPILOT_LD_VERIFY_MODEL")


def verifier(question: str = "") -> Verifier | None:
    """Returns the model, or None if it or the cross-encoder is off or cannot read this question."""
    return _verifier.get(settings.VERIFY_MODEL, question) if cross_encoder(question) else None
