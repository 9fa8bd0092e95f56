from . import bundles, keys, runs

__all__ = ["bundles", "keys", "runs"]
