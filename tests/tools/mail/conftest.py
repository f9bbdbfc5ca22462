from tests.support.mail_server import smtp
from tests.support.sites import sites, visit

__all__ = ["sites", "smtp", "visit"]
