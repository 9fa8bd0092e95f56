"""Calls to tool servers."""

from . import environment as env

SERVICE_SECRET = env.text("COPILOT_LD_SERVICE_SECRET")
TOOL_TIMEOUT = env.number("COPILOT_LD_TOOL_TIMEOUT", 30)
