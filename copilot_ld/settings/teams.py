"""The Microsoft Teams bot."""

from . import environment as env

TEAMS_APP_ID = env.text("COPILOT_LD_TEAMS_APP_ID")
TEAMS_APP_SECRET = env.text("COPILOT_LD_TEAMS_APP_SECRET")
TEAMS_TENANT_ID = env.text("COPILOT_LD_TEAMS_TENANT_ID")
TEAMS_AGENT = env.text("COPILOT_LD_TEAMS_AGENT")
# Addresses that replace those of Microsoft's public cloud: fields of the SDK's CloudEnvironment.
TEAMS_CLOUD: dict[str, str] = {}
