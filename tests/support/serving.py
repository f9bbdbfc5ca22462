"""Starts `memagen serve` with the real command."""

import re
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx2

from tests.support.command import Command
from tests.support.waiting import until

_LINK = r"(http://\S+)/sign-in\?code=\w+"


@dataclass
class Served:
    url: str
    log: Path
    process: subprocess.Popen

    @property
    def link(self):
        """The one-time link that has not been used yet."""
        return list(re.finditer(_LINK, self.log.read_text()))[-1][0]

    def signed_in(self):
        """A client of the API, with the cookie and the CSRF token that a page would have."""
        admitted = httpx2.get(self.link, timeout=60, trust_env=False)
        headers = {"X-CSRF-Token": admitted.headers["location"].partition("=")[2]}
        return httpx2.Client(
            base_url=f"{self.url}/api", cookies=admitted.cookies, headers=headers, timeout=60, trust_env=False
        )


@contextmanager
def serving(home, workspace, *arguments, argv=Command.argv, env=None):
    log = home / "serve.log"
    with log.open("w") as stderr:
        process = subprocess.Popen(
            [*argv, "serve", "--port", "0", *map(str, arguments)],
            cwd=workspace,
            env=env,
            stdin=subprocess.DEVNULL,
            stderr=stderr,
        )
    try:
        until(lambda: re.search(_LINK, log.read_text()) or process.poll() is not None)
        found = re.search(_LINK, log.read_text())
        assert found, log.read_text()
        yield Served(found[1], log, process)
    finally:
        process.terminate()
        process.wait(60)
    assert "Traceback" not in log.read_text(), log.read_text()
