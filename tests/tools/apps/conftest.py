from tests.support.apps import scanned
from tests.support.calling import call
from tests.support.sites import sites

__all__ = ["call", "scanned", "sites"]
