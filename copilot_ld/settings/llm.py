"""The chat model."""

from . import environment as env

MODEL = env.text("COPILOT_LD_MODEL")
PROVIDER = env.choice("COPILOT_LD_PROVIDER", "openai", "copilot")
TOOL_CALLS = env.choice("COPILOT_LD_TOOL_CALLS", "native", "text", "off")
OPENAI_BASE_URL = env.text("OPENAI_BASE_URL", "https://api.openai.com/v1")
OPENAI_API_KEY = env.text("OPENAI_API_KEY")
# Seconds that a model may stay silent, before its answer starts or in the middle of it.
MODEL_TIMEOUT = env.number("COPILOT_LD_MODEL_TIMEOUT", 120)
# GitHub Copilot's own variables, for its runtime to use another server than GitHub's.
COPILOT_PROVIDER_BASE_URL = env.text("COPILOT_PROVIDER_BASE_URL")
COPILOT_PROVIDER_API_KEY = env.text("COPILOT_PROVIDER_API_KEY")
