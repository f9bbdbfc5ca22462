"""Starts a network door with the real command."""

import os
import re
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.support.command import Command
from tests.support.waiting import until


@dataclass
class Door:
    url: str
    token: str
    log: Path
    process: subprocess.Popen


def environment(home, **variables):
    """Fit for a fixture that outlives one test, and so cannot lean on `home`."""
    kept = {
        k: v for k, v in os.environ.items() if not k.startswith("MEMAGEN_") and not k.endswith("_API_KEY")
    }
    offline = {"PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring", "MEMAGEN_LITE_MODE": "1"}
    return kept | offline | {"MEMAGEN_HOME": str(home)} | variables


@contextmanager
def opened(home, *arguments, **variables):
    log = home / "door.log"
    with log.open("w") as stderr:
        process = subprocess.Popen(
            [*Command.argv, *map(str, arguments)], env=environment(home, **variables), stderr=stderr
        )
    try:
        announcement = r"is at (\S+)\n.* (\S+)\n"
        until(lambda: re.search(announcement, log.read_text()) or process.poll() is not None)
        found = re.search(announcement, log.read_text())
        assert found, log.read_text()
        yield Door(found[1], found[2], log, process)
    finally:
        process.terminate()
        process.wait(60)
    assert "Traceback" not in log.read_text(), log.read_text()
