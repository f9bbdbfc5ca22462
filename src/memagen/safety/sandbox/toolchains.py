"""Finds the programs that a command may read: the system's, and the toolchains that PATH leads to."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

SYSTEM = (
    *("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/opt", "/nix", "/gnu/store", "/snap"),
    *("/sys/devices/system/cpu", "/sys/fs/cgroup", "/run/current-system"),
    *("/System/Library", "/System/Volumes/Preboot", "/Applications/Xcode.app"),
    *("/Library/Apple", "/Library/Developer", "/Library/Frameworks", "/Library/Java"),
    *("/private/var/db/timezone", "/private/var/db/dyld", "/private/var/select"),
)
_MACHINE_KEYS = ("shadow*", "gshadow*", "ssh/*_key", "ssl/private/*")
_PACKAGED = ("/bin", "/sbin", "/usr/bin", "/usr/sbin")
_PROGRAM_FOLDERS = ("bin", "sbin", "shims")
# A folder with one of these is a toolchain throughout. Any other may be a project, and gives only its parts.
_MARKERS = ("pyvenv.cfg", "conda-meta", "shims", "go.env", "jmods", "Cellar")
_PARTS = ("lib", "lib64", "libexec", "include", "share", "registry")
_MOST_LINKS = 8


def machine_keys() -> Iterator[Path]:
    """What the system folders would show to root."""
    for pattern in _MACHINE_KEYS:
        with suppress(OSError):
            yield from (each.resolve() for each in Path("/etc").glob(pattern) if os.access(each, os.R_OK))


def on_path(folders: Iterable[str], workspace: Path, user_home: Path) -> set[Path]:
    found: set[Path] = set()
    personal = {user_home, *user_home.parents, *workspace.parents}
    # A command can write in the workspace, so nothing there may widen what the next one reads.
    pending = [
        Path(os.path.normpath(each)) for each in folders if os.path.isabs(each) and each not in _PACKAGED
    ]
    while pending:
        folder = pending.pop()
        real = Path(os.path.realpath(folder))
        inside = folder.is_relative_to(workspace) or real.is_relative_to(workspace)
        if folder in found or inside or real in personal or not os.path.isdir(folder):
            continue
        found.add(folder)
        pending.append(real)
        if folder.name in _PROGRAM_FOLDERS and real.parent not in personal:
            found.update(_parts(folder.parent))
        with suppress(OSError):
            for hop in (hop for each in folder.iterdir() for hop in _hops(each)):
                if hop.parent.name not in _PROGRAM_FOLDERS:
                    found.update([hop] * (os.path.isfile(hop) and not hop.is_relative_to(workspace)))
                elif str(hop.parent) not in _PACKAGED:
                    pending.append(hop.parent)
    return found


def of_virtualenvs(workspace: Path) -> Iterator[Path]:
    """The Pythons that the workspace's own environments were made from."""
    for marker in workspace.glob("*/pyvenv.cfg"):
        for hop in _hops(marker.parent / "bin" / "python"):
            prefix = hop.parent.parent
            outside = not prefix.resolve().is_relative_to(workspace) and not prefix.is_relative_to(workspace)
            if outside and any(prefix.glob("lib/p*/os.py")):
                for each in (prefix, prefix.resolve()):
                    yield from (each / "bin", *_parts(each))


def _parts(prefix: Path) -> list[Path]:
    if prefix.name == ".local":  # Its share folder holds keyrings and browser profiles.
        return [prefix / "lib"]
    if any(os.path.exists(prefix / each) for each in _MARKERS):
        return [prefix]
    return [prefix / each for each in _PARTS]


def _hops(path: Path) -> Iterator[Path]:
    """Each place that a chain of links passes through."""
    with suppress(OSError):
        for _ in range(_MOST_LINKS):
            path = Path(os.path.normpath(path.parent / os.readlink(path)))
            yield path
