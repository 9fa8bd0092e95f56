"""The bounds of a turn."""

from . import environment as env

CONTEXT_TOKENS = env.number("COPILOT_LD_CONTEXT_TOKENS", 32_000, minimum=1024)
