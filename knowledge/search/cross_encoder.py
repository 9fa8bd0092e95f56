"""The local model that reads a question and a text together, and says how well one answers."""

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from django.conf import settings

from knowledge.encoders.files import ModelUnavailable
from knowledge.encoders.model import LocalModel
from knowledge.encoders.optional import OptionalModel

ENGLISH_MODEL = "cross-encoder/ms-marco-MiniLM-L6-v2"
MULTILINGUAL_MODEL = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"
# A passage and a question fit in this; it bounds the cost of anything longer.
MAX_TOKENS = 320
QUESTION_CHARACTERS = 400
# However many wait, each may have this share of the usual number of texts scored.
MIN_SHARE = 0.25


class CrossEncoder:
    """Scores are logits: above 0, a text more likely answers the question than not."""

    def __init__(self, folder: Path) -> None:
        self._model = LocalModel(folder, MAX_TOKENS)
        if self._model.run([("question", "answer")])[0].shape != (1,):
            raise ModelUnavailable(f"{folder} holds no cross-encoder: it gives no single score.")

    def score(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """Returns a score for each pair of a question and a text."""
        cut = [(question[:QUESTION_CHARACTERS], text) for question, text in pairs]
        return [float(logits[0]) for logits in self._model.run(cut)]


_reranker = OptionalModel(
    CrossEncoder, (ENGLISH_MODEL, MULTILINGUAL_MODEL), "the reranker", "COPILOT_LD_RERANK_MODEL"
)


def cross_encoder(question: str = "") -> CrossEncoder | None:
    """Returns the model, or None if it is off, cannot be had or cannot read this question."""
    return _reranker.get(settings.RERANK_MODEL, question)


class Demand:
    """Counts the answers in progress, so that under a burst each asks less of the model."""

    def __init__(self) -> None:
        self._count = 0
        self._lock = threading.Lock()

    @contextmanager
    def counted(self) -> Iterator[None]:
        """Counts one answer for as long as the block runs."""
        with self._lock:
            self._count += 1
        try:
            yield
        finally:
            with self._lock:
                self._count -= 1

    def allowance(self, usual: int) -> int:
        """Returns how many texts to score now, in place of the usual number."""
        share = (os.cpu_count() or 1) / max(self._count, 1)
        return round(usual * min(max(share, MIN_SHARE), 1))


demand = Demand()
