"""Decides, as a model would, whether to call a tool or to answer."""

import json
from collections.abc import AsyncGenerator

from agents_app.llm.base import Chunk, ModelRequest, Text, ToolCall
from agents_app.llm.calls import new_call_id
from agents_app.llm.quoting.counting import asks_for_all, tally_of, write_tally
from agents_app.llm.quoting.facts import write_facts

HINT = "Set `COPILOT_LD_MODEL` to have a model write the answers."
LABEL = f"*Quoted from the knowledge. {HINT}*"
NOTHING = "I found nothing about that in the knowledge. Try other words, or a name that it uses."
PARTIAL = "These are the closest matches, not an exact count or a full list."


class QuotingCerebrum:
    provider = "quote"
    model = "quote"
    quotes = True

    async def open(self) -> None:
        pass

    async def close(self) -> None:
        pass

    async def stream(self, request: ModelRequest) -> AsyncGenerator[Chunk, None]:
        yield _reply(request)


def _reply(request: ModelRequest) -> Text | ToolCall:
    results = {call.name: data for call, data in request.tool_data}
    untried = {tool.name for tool in request.tools} - results.keys()
    if tally := tally_of(request.question):
        if "get_subjects" in untried:
            return _call("get_subjects", type=tally.type)
        # No data means that the words are no type, as in "how many red drugs".
        if page := results.get("get_subjects"):
            return Text(f"{write_tally(tally, page, request.evidence)}\n\n{LABEL}")
    if not request.evidence and "search_content" in untried:
        return _call("search_content", input=request.question)
    facts = write_facts(request.question, request.evidence)
    if not facts:
        return Text(NOTHING)
    caveat = [PARTIAL] if asks_for_all(request.question) else []
    return Text("\n\n".join([facts, *caveat, LABEL]))


def _call(name: str, **arguments: str) -> ToolCall:
    return ToolCall(new_call_id(), name, json.dumps(arguments, ensure_ascii=False))
