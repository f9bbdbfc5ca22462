"""Tools made of web forms and API descriptions. `sites.Sites` manages them, and each site is a source."""

from memagen.catalog.tool import Supplier
from memagen.tools import Services
from memagen.tools.web.sources import Sources


def supplier(services: Services) -> Supplier:
    return Sources(services)
