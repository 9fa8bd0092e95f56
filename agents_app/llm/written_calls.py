"""Separates the tool calls that a model writes as text from what the reader should see."""

import json
import re
from collections.abc import Collection, Iterator
from typing import Any

from agents_app.llm.base import Text, ToolCall
from agents_app.llm.calls import new_call_id
from agents_app.llm.tags import before_partial

CALL, RESULT = "<tool_call>", "<tool_result"
BLOCK = re.compile(r"<tool_call>(.*?)(?:</tool_call>(?![^<]*\"\s*[,}])|(?=<tool_call>)|\Z)", re.S)
FENCE = re.compile(r"\A\s*```\w*|```\s*\Z")
NAME = re.compile(r"""["']name["']\s*:\s*["']([\w.-]+)""")
# Small models often leave out the tags and reply with bare or fenced JSON. Without white space:
BARE_STARTS = tuple(
    f'{fence}{bracket}{{"name"' for fence in ("", "```", "```json") for bracket in ("", "[")
)


class WrittenCalls:
    def __init__(self, tools: Collection[str]) -> None:
        self._tools = tools
        self._held = ""
        self._started = False

    @property
    def invents_a_result(self) -> bool:
        return self._held.startswith(CALL) and RESULT in self._held

    def add(self, piece: str) -> str:
        """The text that is now known to be no part of a call."""
        self._held += piece
        if not self._started and self._may_be_bare():
            return ""
        start = self._held.find(CALL)
        end = before_partial(self._held, CALL) if start < 0 else start
        shown, self._held = self._held[:end], self._held[end:]
        self._started = True
        return shown

    def finish(self) -> Iterator[Text | ToolCall]:
        if CALL in self._held:
            # What follows the calls was written without their results, so it is dropped.
            for block in BLOCK.findall(self._held.partition(RESULT)[0]):
                yield from _calls(block)
            return
        calls = [] if self._started else _calls(self._held)
        if calls and all(call.name in self._tools for call in calls):
            yield from calls
        elif self._held:
            yield Text(self._held)

    def _may_be_bare(self) -> bool:
        start = "".join(self._held[:80].split())
        return any(start.startswith(bare) or bare.startswith(start) for bare in BARE_STARTS)


def _calls(block: str) -> list[ToolCall]:
    text = FENCE.sub("", block).strip()
    try:
        value, _ = json.JSONDecoder(strict=False).raw_decode(text)
    except (ValueError, RecursionError):
        # Passed on as it is, so that the model is told and can write it again.
        name = NAME.search(text)
        return [ToolCall(new_call_id(), name[1] if name else "unreadable", text)] if text else []
    return [_call(entry) for entry in (value if isinstance(value, list) else [value])]


def _call(entry: Any) -> ToolCall:
    if not isinstance(entry, dict):
        return ToolCall(new_call_id(), "unreadable", json.dumps(entry))
    rest = {key: value for key, value in entry.items() if key != "name"}
    arguments = entry.get("arguments", entry.get("parameters", rest)) or {}
    if not isinstance(arguments, str):
        arguments = json.dumps(arguments, ensure_ascii=False)
    return ToolCall(new_call_id(), str(entry.get("name") or "unreadable"), arguments)
