"""The Landlock back end, which needs nothing installed: file rules in the kernel, and a socket filter."""

import ctypes
import os
import stat
import struct
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from memagen.safety.sandbox import seccomp
from memagen.safety.sandbox.backend import Enforcement, Launch, View

_CREATE_RULESET, _ADD_RULE = 444, 445
_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR, _TRUNCATE = 1, 1 << 1, 1 << 2, 1 << 3, 1 << 14
_MAKE_DEVICES = 1 << 6 | 1 << 11
_EVERYTHING = (1 << 15) - 1
_READ = _EXECUTE | _READ_FILE | _READ_DIR
_WRITE = _EVERYTHING & ~_MAKE_DEVICES
_OF_A_FILE = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE
_SIGNALS_AND_ABSTRACT_SOCKETS = 0b11
# Before version 3 (Linux 6.2), a confined process could still empty any file.
_OLDEST_VERSION, _FIRST_WITH_SCOPES = 3, 6
_DEVICES = ("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty")


@dataclass(frozen=True)
class Landlock:
    version: int

    enforces = Enforcement(
        "landlock",
        confined=True,
        hides_secrets=True,
        protects_subfolders=False,
        sentence="Landlock: commands write only in the workspace, and read neither your home folder nor the "
        "network. Git's hooks and config are restored after each. Install bubblewrap to protect all of .git.",
    )

    def launch(self, argv: Sequence[str], view: View) -> Launch:
        scopes = _SIGNALS_AND_ABSTRACT_SOCKETS if self.version >= _FIRST_WITH_SCOPES else 0
        attributes = struct.pack("QQQ", _EVERYTHING, 0, scopes)
        ruleset = _call(_CREATE_RULESET, attributes, len(attributes), 0)
        for path, access in _rules(view):
            # A path that is gone or closed to this user gets no rule, which leaves it refused.
            with suppress(OSError):
                _add(ruleset, path, access)
        families = (seccomp.INET, seccomp.INET6, seccomp.NETLINK) if view.network else ()
        return Launch(argv, (ruleset,), ruleset, seccomp.program(families))


def probe(search_path: str) -> Landlock | None:
    if sys.platform != "linux" or not seccomp.program(()):
        return None
    try:
        version = _call(_CREATE_RULESET, None, 0, 1)
    except OSError:
        return None
    return Landlock(version) if version >= _OLDEST_VERSION else None


def _rules(view: View) -> Iterator[tuple[Path, int]]:
    hidden = {each.resolve() for each in view.hidden}
    around_hidden = {parent for each in hidden for parent in each.parents}
    around_hidden_folders = {parent for each in hidden if each.is_dir() for parent in each.parents}

    def around(path: Path, access: int) -> Iterator[tuple[Path, int]]:
        """A rule covers all that is beneath it, so a folder with something hidden is given piece by piece."""
        if path in around_hidden:
            # Names show in a folder beneath one that can be listed, which only the workspace is worth.
            if path not in around_hidden_folders or path.is_relative_to(view.folder):
                yield path, _READ_DIR
            with suppress(OSError):
                for child in path.iterdir():
                    if not child.is_symlink():
                        yield from around(child, access)
        elif path not in hidden:
            yield path, access

    for path in (*view.read, Path("/proc")):
        yield from around(path.resolve(), _READ)
    for path in (*view.write, view.temp, *map(Path, _DEVICES)):
        # The workspace is given whole, or no new file could be made in it.
        yield from [(path, _WRITE)] if path == view.folder else around(path, _WRITE)
    # POSIX semaphores are files here, and multiprocessing needs them.
    shared_memory_is_free = not any(each.is_relative_to("/dev/shm") for each in (view.home, view.folder))
    if view.write and shared_memory_is_free:
        yield Path("/dev/shm"), _WRITE & ~_READ_DIR


def _add(ruleset: int, path: Path, access: int) -> None:
    descriptor = os.open(path, os.O_PATH)
    try:
        if not stat.S_ISDIR(os.fstat(descriptor).st_mode):
            access &= _OF_A_FILE
        _call(_ADD_RULE, ruleset, 1, struct.pack("=Qi", access, descriptor), 0)
    finally:
        os.close(descriptor)


def _call(*arguments: int | bytes | None) -> int:
    words = (ctypes.c_long(each) if isinstance(each, int) else each for each in arguments)
    result: int = ctypes.CDLL(None, use_errno=True).syscall(*words)
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result
