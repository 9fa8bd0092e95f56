from tests.support.scripted_model import model

__all__ = ["model"]
