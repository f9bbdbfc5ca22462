"""The web UI: a page, and the API under /api/ that it stands on."""

from pathlib import Path

PAGE = Path(__file__).with_name("static")
"""Where the package build puts what it compiles from web/."""
NO_PAGE = (
    "The web page is missing: it could not be compiled when Memagen was installed. That takes Node.js 20.19 "
    "or newer, with npm. Install them, then install Memagen again. The API and schedules work meanwhile."
)


def has_page() -> bool:
    return (PAGE / "index.html").is_file()
