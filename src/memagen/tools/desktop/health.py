"""What `memagen doctor` says of the desktop. It prompts for nothing, and changes no setting."""

import shutil
import sys
from collections.abc import Mapping
from contextlib import aclosing

from memagen.catalog.tool import ToolError
from memagen.tools.desktop.backend import open_backend

_UNTRIED = "is experimental: it has not been run on a real system."


async def examine(environ: Mapping[str, str], platform: str = sys.platform) -> dict[str, str]:
    """A line for the desktop and one for Android. Doing without a desktop is no fault."""
    try:
        desktop = await _desktop(environ, platform)
    except ToolError as error:
        desktop = f"Not available, and optional. {error}"
    others = {"win32": "Windows", "darwin": "macOS"}
    untried = f"The back end for {others.pop(platform)} {_UNTRIED} " if platform in others else ""
    if not untried:
        desktop += " Windows and macOS are experimental, and have not been run on a real system."
    adb = shutil.which("adb", path=environ.get("PATH"))
    android = f"The back end {_UNTRIED} " + (f"It uses {adb}." if adb else "It needs adb on PATH.")
    return {"desktop": untried + desktop, "android": android}


async def _desktop(environ: Mapping[str, str], platform: str) -> str:
    backend = open_backend("", environ, platform)
    if platform == "win32":
        return "UI Automation is loaded."
    if platform == "darwin":
        from memagen.tools.desktop.macos import PERMISSION, MacOS

        trusted = isinstance(backend, MacOS) and backend.is_trusted(prompt=False)
        return "It has the Accessibility permission." if trusted else PERMISSION
    from memagen.tools.desktop.linux import Linux

    async with aclosing(Linux(environ, announce=False)) as linux:
        tree = await linux.read()
        found = [f"AT-SPI answers. Windows with a tree: {len(tree.windows)}."]
        found += (f"{gap}." for gap in tree.gaps)
        try:
            await linux.screen.size()
        except ToolError as error:
            found.append(str(error))
    if environ.get("WAYLAND_DISPLAY"):
        found.append("On Wayland, the pointer and keys reach only X11 programs.")
    return " ".join(found)
