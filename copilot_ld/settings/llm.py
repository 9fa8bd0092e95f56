"""The chat model."""

from . import environment as env

MODEL = env.text("COPILOT_LD_MODEL")
PROVIDER = env.choice("COPILOT_LD_PROVIDER", "openai", "copilot")
TOOL_CALLS = env.choice("COPILOT_LD_TOOL_CALLS", "native", "text", "off")
