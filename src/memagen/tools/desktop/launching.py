"""Plans the start of a program, which needs the screen and so runs outside the sandbox."""

import asyncio
import os
import re
import shlex
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from memagen.catalog.context import Context
from memagen.catalog.tool import ToolError, ToolResult
from memagen.core.errors import RefusedError
from memagen.safety.calls import Need
from memagen.safety.shell_risks import INTERPRETERS, WRAPPERS
from memagen.tools.desktop.android import Android
from memagen.tools.desktop.desk import Desk, Plan
from memagen.tools.desktop.finding import Match
from memagen.tools.desktop.keyboard import tree_or_nothing
from memagen.tools.desktop.node import Surface
from memagen.tools.desktop.showing import placed
from memagen.tools.files.places import locate

_WINDOW_SECONDS = 10
_INHERITED = re.compile(
    r"PATH|HOME|USER|LOGNAME|LANG|LANGUAGE|TZ|TMPDIR|DISPLAY|WAYLAND_DISPLAY|XAUTHORITY|XMODIFIERS|DESKTOP_SESSION"
    r"|DBUS_SESSION_BUS_ADDRESS|AT_SPI_BUS_ADDRESS|(LC|XDG|GTK|GDK|GSK|QT|PULSE)_\w+"
    r"|SYSTEM(ROOT|DRIVE)|WINDIR|COMSPEC|PATHEXT|TE?MP|USER(NAME|PROFILE)|(LOCAL)?APPDATA|PROGRAM\w+(\(X86\))?"
)
_ACCESSIBLE = {
    "QT_LINUX_ACCESSIBILITY_ALWAYS_ON": "1",
    "ACCESSIBILITY_ENABLED": "1",
    "GNOME_ACCESSIBILITY": "1",
}


async def launch(desk: Desk, command: str, context: Context) -> Plan:
    desk.check_text(command)
    if isinstance(android := desk.backend, Android):
        desk.own.check(Surface(package := command.strip().partition("/")[0]))

        async def start(context: Context) -> str:
            await android.launch(command.strip())
            desk.expect(1)
            return f"Started {package}."

        return Plan([Need("ui_input", package)], f"Start {command} on the Android device", start)

    environ = desk.services.environ
    words = _words(command)
    if any(Path(word).name.casefold().removesuffix(".exe") == "memagen" for word in words):
        raise RefusedError(
            "The agent may not start Memagen, whose commands approve calls and change settings."
        )
    desk.own.check(Surface(Path(words[0]).name))
    name = str(locate(words[0], context)) if os.path.dirname(words[0]) else words[0]
    program = shutil.which(name, path=environ.get("PATH"))
    bundle = not program and sys.platform == "darwin"
    if not (program or bundle):
        raise ToolError(f'There is no program "{words[0]}". Name one that is installed; no shell is used.')
    argv = [program, *words[1:]] if program else ["/usr/bin/open", "-a", *words]
    # Anything but an application that opens some files may be any code at all, with the network.
    ordinary = (bundle or _is_application(words[0], environ)) and not any(
        re.match(r"[-+]|\w\w+:", word) for word in words[1:]
    )
    needs = [Need("shell", shlex.join(words), network=not ordinary)]
    needs += (Need("file_read", str(locate(word, context))) for word in words[1:] if ordinary)

    async def run(context: Context) -> ToolResult | str:
        kept = {key: value for key, value in environ.items() if _INHERITED.fullmatch(key)}
        return await _start(desk, argv, context.workspace, kept | _ACCESSIBLE)

    return Plan(needs, f"Start, outside the sandbox: {shlex.join(argv)}", run)


def _words(command: str) -> list[str]:
    try:
        words = shlex.split(command.replace("\\", "\\\\") if os.name == "nt" else command)
    except ValueError as error:
        raise ToolError(f"The command cannot be read: {str(error).lower()}.") from error
    if not words or not words[0]:
        raise ToolError("Name the program to start.")
    return words


def _is_application(name: str, environ: Mapping[str, str]) -> bool:
    """Whether the system's menu of applications starts this program."""
    if INTERPRETERS.fullmatch(name) or WRAPPERS.fullmatch(name) or "/" in name:
        return False
    starts = re.compile(rf"^Exec=(\S*/)?{re.escape(name)}( %\w| --\S*)*$", re.MULTILINE)
    return any(starts.search(text) and "Terminal=true" not in text for text in _menu_entries(environ))


def _menu_entries(environ: Mapping[str, str]) -> Iterator[str]:
    for folder in (environ.get("XDG_DATA_DIRS") or "/usr/local/share:/usr/share").split(":"):
        for entry in Path(folder, "applications").glob("*.desktop"):
            with suppress(OSError):
                yield entry.read_text(errors="replace")


async def _start(desk: Desk, argv: list[str], folder: Path, environ: Mapping[str, str]) -> ToolResult | str:
    before = {(each.pid, each.title) for each in (await tree_or_nothing(desk)).windows}
    nowhere, name = subprocess.DEVNULL, Path(argv[0]).name
    try:
        process = subprocess.Popen(
            argv,
            cwd=folder,
            env=environ,
            stdin=nowhere,
            stdout=nowhere,
            stderr=nowhere,
            start_new_session=True,
        )
    except OSError as error:
        raise ToolError(f"{name} could not be started: {error.strerror}.") from error
    # The program outlives the call, and maybe Memagen.
    threading.Thread(target=process.wait, daemon=True).start()
    end = time.monotonic() + _WINDOW_SECONDS
    while time.monotonic() < end:
        await asyncio.sleep(0.2)
        for window in (await tree_or_nothing(desk)).windows:
            if (window.pid, window.title) not in before:
                return f"Started {name} as process {process.pid}: {placed(Match(window, (window.root,)))}."
        if process.returncode:
            return ToolResult(f"{name} ended with status {process.returncode}.", failed=True)
    state = f"is running as process {process.pid}" if process.returncode is None else "has ended"
    return f"{name} {state}, and no new window has shown in {_WINDOW_SECONDS} seconds."
