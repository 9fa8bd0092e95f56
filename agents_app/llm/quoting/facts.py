"""Picks the few facts that answer a question."""

from collections.abc import Mapping

from agents_app.grounding import best_quote
from agents_app.llm.quoting.markdown import bold, literal
from tools_app.base import Evidence


def write_facts(question: str, evidence: Mapping[int, Evidence]) -> str:
    return "\n\n".join(
        f"{bold(item.name)}: {literal(best_quote(question, item))} [{n}]"
        for n, item in list(evidence.items())[:3]
    )
