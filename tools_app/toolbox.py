"""Finds tools by name, wherever they come from."""

from collections.abc import Iterable, Sequence

from channels.db import database_sync_to_async

from tools_app.base import Tool
from tools_app.knowledge_tools.catalog import KNOWLEDGE_TOOLS
from tools_app.models import ToolFunction


class Toolbox:
    """Reads the database on every request, so an edit in the admin holds from the next turn."""

    def __init__(self, extra: Sequence[Tool] = ()) -> None:
        self._local = KNOWLEDGE_TOOLS | {tool.name: tool for tool in extra}

    async def tools(self, names: Iterable[str]) -> list[Tool]:
        rows = await _rows()
        found = [self._local[name] for name in dict.fromkeys(names) if name in self._local]
        return [rows[tool.name].reword(tool) if tool.name in rows else tool for tool in found]

    async def close(self) -> None:
        pass


def known_names() -> set[str]:
    return set(KNOWLEDGE_TOOLS)


async def reworded(tool: Tool) -> Tool:
    row = (await _rows()).get(tool.name)
    return row.reword(tool) if row else tool


async def _rows() -> dict[str, ToolFunction]:
    read = database_sync_to_async(ToolFunction.objects.in_bulk, thread_sensitive=False)
    rows: dict[str, ToolFunction] = await read(field_name="name")
    return rows
