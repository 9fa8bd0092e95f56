from . import policies, resources, sources

__all__ = ["policies", "resources", "sources"]
