from . import conversation, teams, usage

__all__ = ["conversation", "teams", "usage"]
