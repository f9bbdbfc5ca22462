"""A real Chromium on a real `memagen serve`."""

import shutil
import subprocess
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from memagen.runtime import Runtime
from memagen.server.web import PAGE
from tests.support.serving import serving

SOURCE = Path(__file__).parents[2] / "web"


def compile_if_changed():
    built = PAGE / "index.html"
    newest = max(path.stat().st_mtime for path in (SOURCE / "src").rglob("*"))
    if not built.exists() or built.stat().st_mtime < newest:
        if not (SOURCE / "node_modules").exists():
            subprocess.run(["npm", "ci"], cwd=SOURCE, check=True)
        subprocess.run(["npm", "run", "build"], cwd=SOURCE, check=True)


@pytest.fixture(scope="module")
def chromium():
    """No wider than a module: while Playwright runs, no async test can."""
    from playwright.sync_api import expect, sync_playwright

    compile_if_changed()
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--enable-unsafe-swiftshader"]
        )


@pytest.fixture
def runtime(home):
    """In place of the async fixture, which cannot run beside Playwright."""
    with closing(Runtime()) as runtime:
        yield runtime


@pytest.fixture
def visit(chromium, home, workspace):
    """Starts the server, and gives a signed-in page. A script error or a foreign request fails the test."""
    faults = []
    with ExitStack() as stack:

        def visit(*arguments, **options):
            served = stack.enter_context(serving(home, workspace, *arguments))
            page = stack.enter_context(chromium.new_context(base_url=served.url, **options)).new_page()
            page.set_default_timeout(60_000)
            page.on("pageerror", faults.append)
            page.on("request", lambda it: it.url.startswith((served.url, "data:")) or faults.append(it.url))
            page.on("console", lambda it: "Content Security Policy" in it.text and faults.append(it.text))
            page.goto(served.link)
            return page

        yield visit
    assert faults == []
