"""Calls to tool servers."""

from . import environment as env

SERVICE_SECRET = env.text("COPILOT_LD_SERVICE_SECRET")
