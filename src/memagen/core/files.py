"""Reads and writes files so that neither a crash nor a swapped link does harm."""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from memagen.core.messages import new_id

_DESCRIPTORS = Path("/proc/self/fd")


def write_atomically(path: Path, data: bytes, *, mode: int | None = None, alone: bool = False) -> None:
    """A crash leaves the old content or the new.

    Without a `mode`, an existing file keeps its own and a new one follows the umask.
    A writer that is `alone`, by a lock, takes over the draft that a killed one left.
    """
    old = path.stat() if path.exists() else None
    if mode is None and old:
        mode = stat.S_IMODE(old.st_mode)
    draft = path.with_name(f".memagen-{path.name if alone else new_id()}.tmp")
    try:
        if alone:
            draft.unlink(missing_ok=True)
        flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
        with open(os.open(draft, flags, 0o666 if mode is None else 0o600), "wb") as file:
            file.write(data)
            file.flush()
            if old and hasattr(os, "fchown"):
                with suppress(OSError):  # Only root may give a file away.
                    os.fchown(file.fileno(), old.st_uid, old.st_gid)
            if mode is not None:
                os.chmod(file.fileno() if os.chmod in os.supports_fd else draft, mode)
            os.fsync(file.fileno())
        draft.replace(path)
    except BaseException as error:
        with suppress(OSError):
            draft.unlink()
        if isinstance(error, OSError):  # It names the draft, or nothing.
            error.filename = str(path)
        raise


@contextmanager
def pinned(path: Path, *, make_folders: bool = False) -> Iterator[Path]:
    """A name for a resolved path that no link among its folders can redirect.

    On Linux the folder is held open, which also defeats a link that is swapped in later.
    """
    folder = path.parent
    if make_folders and not os.path.lexists(folder):
        with pinned(folder, make_folders=True) as missing:
            missing.mkdir(exist_ok=True)
    redirected = OSError(errno.ELOOP, "One of its folders has become a link")
    if not (hasattr(os, "O_PATH") and _DESCRIPTORS.is_dir()):
        if Path(os.path.realpath(folder)) != folder:
            raise redirected
        yield path
        return
    descriptor = os.open(folder, os.O_PATH | os.O_DIRECTORY)
    try:
        held = _DESCRIPTORS / str(descriptor)
        if held.readlink() != folder:
            raise redirected
        yield held / path.name
    finally:
        os.close(descriptor)


def open_regular(path: Path) -> BinaryIO:
    """Opens a resolved path for reading. A link, a pipe or a device is an error, and never a wait."""
    flags = sum(getattr(os, name, 0) for name in ("O_RDONLY", "O_NOFOLLOW", "O_NONBLOCK", "O_BINARY"))
    with pinned(path) as here:
        mode = here.lstat().st_mode
        if not stat.S_ISREG(mode):
            kind = "a folder" if stat.S_ISDIR(mode) else "a pipe, socket, device or link"
            raise OSError(errno.EINVAL, f"It is {kind}, not a regular file")
        return open(os.open(here, flags), "rb")


def size_in_words(size: int) -> str:
    for unit, name in ((1 << 30, "GB"), (1 << 20, "MB"), (1 << 10, "KB")):
        if size >= 10 * unit:
            return f"{size // unit:,} {name}"
    return f"{size:,} bytes"
