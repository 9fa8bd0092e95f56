from . import feedback, teams, traces
from .conversation import Conversation, Message

__all__ = ["Conversation", "Message", "feedback", "teams", "traces"]
