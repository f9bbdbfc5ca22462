"""Small apps to scan and add."""

from pathlib import Path
from textwrap import dedent

import pytest

from memagen.tools.apps.scanning import scan
from memagen.tools.apps.shelf import Reach, Shelf
from tests.support.calling import plant

SAMPLES = Path(__file__).parents[1] / "tools" / "apps" / "samples"


@pytest.fixture
def scanned(tmp_path):
    """Writes files, and scans their folder or one of them."""

    def write_and_scan(files, only=""):
        plant(
            tmp_path, {name: dedent(text) if isinstance(text, str) else text for name, text in files.items()}
        )
        return scan(tmp_path / only)

    return write_and_scan


def add(runtime, path, name="", **reach):
    path, shelf = SAMPLES / path, Shelf(runtime)
    shelf.add(app := shelf.propose(path, scan(path), name, Reach(**reach)))
    runtime.catalog.refresh()
    return app
