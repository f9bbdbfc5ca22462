from tests.support.sites import sites, visit

__all__ = ["sites", "visit"]
