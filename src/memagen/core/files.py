"""Writes a file so that a crash leaves either the old content or the new."""

import os
import stat
from pathlib import Path

from memagen.core.messages import new_id


def write_atomically(path: Path, data: bytes, *, mode: int | None = None) -> None:
    """Without a `mode`, an existing file keeps its own and a new one follows the umask."""
    if mode is None and path.exists():
        mode = stat.S_IMODE(path.stat().st_mode)
    draft = path.with_name(f".memagen-{new_id()}.tmp")
    try:
        flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
        with open(os.open(draft, flags, 0o666 if mode is None else 0o600), "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if mode is not None:
            draft.chmod(mode)
        draft.replace(path)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise
