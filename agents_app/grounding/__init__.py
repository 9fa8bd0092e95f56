"""Checks a model's answer against what was retrieved, with no further model call."""

from agents_app.grounding.checking import Grounded, ground
from agents_app.grounding.support import best_quote

__all__ = ["Grounded", "best_quote", "ground"]
