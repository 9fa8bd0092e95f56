from . import keys, runs

__all__ = ["keys", "runs"]
