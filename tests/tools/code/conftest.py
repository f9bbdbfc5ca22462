from tests.support.calling import call

__all__ = ["call"]
