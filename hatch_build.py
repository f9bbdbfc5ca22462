"""Compiles the web page into the wheel, so that running Memagen needs no Node."""

import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

PLACE = "memagen/server/web/static"
COMMANDS = (
    ("ci", "--omit=dev", "--ignore-scripts", "--prefer-offline"),
    ("run", "build", "--", "--outDir", "dist"),
)


class CompilePage(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        # A copy leaves the checkout's own node_modules alone, and lets two builds run at once.
        self._scratch = tempfile.TemporaryDirectory()
        copy = Path(self._scratch.name, "web")
        shutil.copytree(Path(self.root, "web"), copy, ignore=shutil.ignore_patterns("node_modules"))
        if problem := _compile(copy):
            self.app.display_warning(f"Memagen is built without its web page, and the rest works. {problem}")
        elif version == "editable":
            shutil.rmtree(Path(self.root, "src", PLACE), ignore_errors=True)
            shutil.copytree(copy / "dist", Path(self.root, "src", PLACE))
        else:
            build_data["force_include"][str(copy / "dist")] = PLACE

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._scratch.cleanup()


def _compile(folder: Path) -> str:
    """What went wrong, if anything did."""
    npm = shutil.which("npm")
    if npm is None:
        return "Compiling it takes Node.js 20.19 or newer, with npm."
    for command in COMMANDS:
        try:
            subprocess.run([npm, *command], cwd=folder, capture_output=True, check=True, timeout=600)
        except (subprocess.CalledProcessError, subprocess.TimeoutExpired) as error:
            return f"{error}\n{(error.stderr or b'').decode(errors='replace')[-2000:]}"
    return ""
