"""How many operations become valid tools, and how fast, beside FastMCP; and the time to analyse a page.

    python -m venv PEER && PEER/bin/pip install fastmcp pyyaml
    python benchmarks/web_tools.py FOLDER [--peer PEER/bin/python]

FOLDER holds API descriptions, and `operations.json` with the number of operations in each. Times are
processor time from the file's text to its tools, without imports. Exits with 1 if a target is missed.
"""

import argparse
import asyncio
import json
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import jsonschema_rs

from memagen.runtime import Runtime
from memagen.tools.web.forms.blueprints import form_blueprint
from memagen.tools.web.forms.encodings import read_page
from memagen.tools.web.forms.page import Page
from memagen.tools.web.records import Address
from memagen.tools.web.sites import Sites
from memagen.tools.web.sources import Sources

MOST_SECONDS = 3
MOST_PAGE_SECONDS = 0.010
PAGES = Path(__file__).parent.parent / "tests/tools/web/pages"
PEER = """
import asyncio, json, sys, time
import httpx2, yaml
from fastmcp import FastMCP

for path in sys.argv[1:]:
    text, start = open(path, encoding="utf-8").read(), time.process_time()
    try:
        document = json.loads(text) if path.endswith(".json") else yaml.load(text, yaml.CSafeLoader)
        server = FastMCP.from_openapi(document, client=httpx2.AsyncClient(base_url="http://api.invalid"))
        count = len({tool.name for tool in asyncio.run(server.list_tools())})
    except Exception:
        count = 0
    print(json.dumps([count, time.process_time() - start]))
"""


def is_valid(tool: dict) -> bool:
    """Compiling checks the schema against the metaschema, and that each reference in it resolves."""
    try:
        jsonschema_rs.Draft202012Validator(tool["inputSchema"], offline=True)
    except (ValueError, jsonschema_rs.ReferencingError):
        return False
    return bool(re.fullmatch(r"[A-Za-z0-9_-]{1,64}", tool["name"]))


def ours(path: Path) -> tuple[int, float, float]:
    """The valid tools, and the seconds to make them and to load them from the store."""
    with tempfile.TemporaryDirectory() as home:
        runtime = Runtime(environ={"MEMAGEN_HOME": home, "MEMAGEN_VAULT_KEY": "only for this benchmark"})
        sites = Sites(runtime)
        runtime.catalog.refresh()
        start = time.process_time()
        proposal = asyncio.run(sites.propose(Address(str(path.resolve()))))
        listing, making = proposal.listing, time.process_time() - start
        sites.add(proposal)
        start = time.process_time()
        Sources(runtime)()
        loading = time.process_time() - start
        runtime.close()
    return len({tool["name"] for tool in listing if is_valid(tool)}), making, loading


def page_seconds(body: bytes) -> float:
    start = time.process_time()
    text, encoding = read_page(body, "text/html")
    page = Page(text, "https://example.org/", encoding)
    for form in page.forms():
        form_blueprint(form, page.title, {"page": page.url})
    return time.process_time() - start


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--peer", default=sys.executable, help="a Python that has fastmcp")
    options = parser.parse_args()
    expected = json.loads((options.folder / "operations.json").read_text())
    paths = [options.folder / name for name in expected]
    peer = subprocess.run([options.peer, "-c", PEER, *paths], capture_output=True, text=True)
    if peer.returncode:
        sys.exit(f"FastMCP did not run: {peer.stderr.strip().splitlines()[-1]}")
    print(f"{'':32}operations  Memagen  seconds  load ms  FastMCP  seconds")
    rows = []
    for path, line in zip(paths, peer.stdout.splitlines(), strict=True):
        count, making, loading = ours(path)
        rows.append((expected[path.name], count, making, loading * 1000, *json.loads(line)))
        print("{:32}{:10}{:9}{:9.2f}{:9.1f}{:9}{:9.2f}".format(path.name, *rows[-1]))
    print("{:32}{:10}{:9}{:9.2f}{:9.1f}{:9}{:9.2f}".format("all", *map(sum, zip(*rows, strict=True))))
    pages = [median(page_seconds(page.read_bytes()) for _ in range(9)) for page in PAGES.glob("*.html")]
    print(f"{len(pages)} pages: median {median(pages) * 1000:.2f} ms, slowest {max(pages) * 1000:.2f} ms")
    met = all(row[0] == row[1] and row[2] < MOST_SECONDS for row in rows) and max(pages) < MOST_PAGE_SECONDS
    return int(not met)


if __name__ == "__main__":
    sys.exit(main())
