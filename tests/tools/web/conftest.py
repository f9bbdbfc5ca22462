import pytest

from tests.support.sites import sites, visit  # noqa: F401
from tests.tools.web.adding import Web


@pytest.fixture
def web(sites, visit):  # noqa: F811
    """A site on loopback, and a session that may call any tool, with a person who agrees."""
    return Web(sites[0], visit("*", answer="once"))
