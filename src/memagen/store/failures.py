"""What a database's error means, and what the person can do about it."""

import errno
import os
import shutil
import sys
from contextlib import suppress
from pathlib import Path

from memagen.core.errors import explain_os_error

_DAMAGED = "It is damaged, and was left as it is. Restore a copy, or move it aside."
_HELD = "Another process has held it for too long. End that process and try again."
_REMEDIES = {
    "not a database": _DAMAGED,
    "malformed": _DAMAGED,
    "locked": _HELD,
    "lock timeout": _HELD,
    "is full": "Free some disk space and try again.",
    "readonly": "Make it and its folder writable.",
    "unable to open": "Make it and its folder writable.",
    "I/O error": "Check the disk, and any quota on it.",
    "connection": "Check MEMAGEN_DATABASE_URL and that the server is running.",
}
_VAGUE = ("I/O error", "unable to open", "readonly")
_LEAST_ROOM = 1 << 20


def explain(error: BaseException, name: str, path: Path | None) -> str:
    cause = str(error).strip().partition("\n")[0]
    if path and any(sign in cause for sign in _VAGUE) and (number := _obstacle(path)):
        return f"Cannot use the database {name}: {explain_os_error(OSError(number, os.strerror(number)))}"
    remedy = next((text for sign, text in _REMEDIES.items() if sign in cause), "Run `memagen doctor`.")
    return f"Cannot use the database {name}: {cause}. {remedy}"


def _obstacle(path: Path) -> int | None:
    """SQLite does not pass on the system's own error, so the disk is asked what it will have been."""
    with suppress(OSError):
        if sys.platform != "win32":
            import resource

            disk = os.statvfs(path.parent)
            if disk.f_flag & os.ST_RDONLY:
                return errno.EROFS
            if disk.f_files and not disk.f_favail:
                return errno.ENOSPC
            limit = resource.getrlimit(resource.RLIMIT_FSIZE)[0]
            sizes = [each.stat().st_size for each in (path, Path(f"{path}-wal")) if each.exists()]
            if limit != resource.RLIM_INFINITY and max(sizes, default=0) + _LEAST_ROOM > limit:
                return errno.EFBIG
        if shutil.disk_usage(path.parent).free < _LEAST_ROOM:
            return errno.ENOSPC
        files = (path.parent, path, Path(f"{path}-wal"), Path(f"{path}-shm"))
        if any(each.exists() and not os.access(each, os.R_OK | os.W_OK) for each in files):
            return errno.EACCES
    return None
