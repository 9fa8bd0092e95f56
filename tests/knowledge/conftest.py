from tests.support.company import company

__all__ = ["company"]
