from . import conversation, feedback, teams

__all__ = ["conversation", "feedback", "teams"]
