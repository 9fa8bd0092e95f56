"""Answers "how many <type>" and "list all <type>" from the graph."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from agents_app.llm.quoting.markdown import literal
from agents_app.sentences import FUNCTION_WORDS
from tools_app.base import Evidence

# Only words that set no condition may surround the type.
POLITE = r"(?:(?:and|so|please|can you|could you|tell me|do you know) )*"
WHOLE = r"(?: all| every)?(?: of)?(?: the| our)?"
COUNT = rf"how many|count{WHOLE}|(?:what is |what's )?(?:the )?(?:total )?number of"
LIST = (
    rf"(?:list|show|name|give|enumerate)(?: me)?(?: a list of)?{WHOLE}"
    rf"|(?:what|which|who) are(?= all | our ){WHOLE}|all(?: the| our)?"
)
EXIST = (
    r"are there|there are|exist|do (?:we|you) have|(?:we|you) have|do you know(?: of| about)?"
    r"|you know(?: of| about)?|are (?:known|listed|described)|are(?= in the knowledge)"
)
OVERALL = r"in total|in all|total|altogether|overall|in the knowledge(?: base| graph)?|please"
TALLY = re.compile(
    rf"{POLITE}(?:(?P<count>{COUNT})|(?P<list>{LIST})|what|which) (?:different |distinct )?"
    rf"(?P<type>[\w:/.]+(?: \w+){{0,2}}?)(?P<exist> (?:{EXIST}))?(?: (?:{OVERALL}))*",
    re.IGNORECASE,
)
ALL = re.compile(rf"{POLITE}(?:how many|count|list|(?:show|name|give)(?: me)? all)\b", re.I)
NAMES_WITH_A_COUNT = 12


@dataclass(frozen=True)
class Tally:
    type: str
    only_count: bool


def tally_of(question: str) -> Tally | None:
    """What the question counts or lists, if it may be a whole type with no further condition."""
    match = TALLY.fullmatch(" ".join(question.replace(",", " ").split()).rstrip("?.! "))
    if not match or not any(match.group("count", "list", "exist")):
        return None
    if FUNCTION_WORDS.intersection(match["type"].lower().split()):
        return None
    return Tally(match["type"], bool(match["count"]))


def asks_for_all(question: str) -> bool:
    return bool(ALL.match(question.strip()))


def write_tally(tally: Tally, page: Mapping[str, Any], evidence: Mapping[int, Evidence]) -> str:
    total, things = page["total"], literal(tally.type)
    if total == 0:
        return f"The knowledge has no {things}."
    markers = {item.iri: f" [{n}]" for n, item in evidence.items()}
    shown = page["results"]
    if tally.only_count and total > NAMES_WITH_A_COUNT:
        shown = shown[:5]
    lines = [f"- {literal(item['name'])}{markers.get(item['iri'], '')}" for item in shown]
    lead = f"There are **{total:,}** {things}" if total > 1 else f"Of {things}, there is **1**"
    if total > len(shown):
        lead += ", among them" if tally.only_count else f". The first {len(shown)} are"
    return "\n".join([f"{lead}:", "", *lines])
