"""Turning text into vectors."""

from . import environment as env

EMBEDDING_MODEL = env.text("COPILOT_LD_EMBEDDING_MODEL", "Xenova/all-MiniLM-L6-v2")
EMBEDDING_URL = env.text("COPILOT_LD_EMBEDDING_URL")
EMBEDDING_KEY = env.text("COPILOT_LD_EMBEDDING_KEY")
