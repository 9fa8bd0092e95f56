"""The JSON API: every app's router behind one authentication."""

from ninja import NinjaAPI
from ninja.security import django_auth

api = NinjaAPI(title="Copilot-LD", version="1", urls_namespace="api", auth=django_auth)

for router in (
    "conversations.api.router",
    "conversations.feedback_api.router",
    "knowledge.api.router",
    "knowledge.sources_api.router",
    "copilot_ld.jobs_api.router",
    "tracing.api.router",
):
    api.add_router("", router)
