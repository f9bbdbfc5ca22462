"""A wheel carries the compiled page, and is built all the same where there is no Node."""

import os
import re
import subprocess
import sys
from pathlib import Path

import httpx2
import pytest

from tests.support.serving import serving

ROOT = Path(__file__).parents[2]
pytestmark = [pytest.mark.slow, pytest.mark.needs("npm"), pytest.mark.timeout(900)]


def installed(folder, path):
    """Builds and installs a wheel with this PATH. Gives an environment that runs it, and has no Node."""
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-compile", "--target", folder]
    subprocess.run([*pip, ROOT], env=os.environ | {"PATH": path}, check=True)
    return os.environ | {"PYTHONPATH": str(folder), "PATH": ""}


def test_the_page_is_served_from_a_wheel(tmp_path, home, workspace):
    env = installed(tmp_path, os.environ["PATH"])
    static = tmp_path / "memagen/server/web/static"
    (static / "proof.txt").write_text("from the wheel")
    with (
        serving(home, workspace, env=env) as served,
        httpx2.Client(base_url=served.url, trust_env=False) as web,
    ):
        assert web.get("/proof.txt").text == "from the wheel"
        script = re.search(r'src="(/assets/\S+\.js)"', web.get("/").text)[1]
        assert "javascript" in web.get(script).headers["content-type"]


def test_without_node_it_installs_and_says_what_is_missing(tmp_path, home, workspace):
    with serving(home, workspace, env=installed(tmp_path, "")) as served:
        assert "Node.js" in served.log.read_text()
        assert "Node.js" in httpx2.get(served.url, trust_env=False).text
        with served.signed_in() as api:
            assert api.get("/sessions").json() == []
