"""Finds the agent whose description best fits a question, with no model call."""

from collections.abc import Mapping
from functools import lru_cache
from typing import TYPE_CHECKING

from agents_app.definitions import AgentDefinition

if TYPE_CHECKING:
    from knowledge.embedding import Embedder, Vector

# Texts on unrelated subjects come out below this cosine.
LEAST_FIT = 0.2
# A follow-up says little about its subject, so it takes more to change agents midway.
LEAST_FIT_MIDWAY = 0.3


def best_fit(question: str, agents: Mapping[str, AgentDefinition], is_first: bool) -> str:
    """Empty when no description fits."""
    from knowledge.embedding import embedder

    model = embedder()
    asked = model.embed([question])[0]
    fits = {
        name: float(asked @ _vector(model, agent.description))
        for name, agent in agents.items()
        if agent.description
    }
    best = max(fits, key=fits.__getitem__, default="")
    return best if fits.get(best, 0) >= (LEAST_FIT if is_first else LEAST_FIT_MIDWAY) else ""


@lru_cache(maxsize=1024)
def _vector(model: "Embedder", description: str) -> "Vector":
    return model.embed([description])[0]
