"""Failures that a person is expected to meet, each with the exit status it ends a command with."""

import errno
from collections.abc import Iterable

_REMEDIES = {
    errno.ENOSPC: "The disk is full: free some space and try again.",
    errno.EDQUOT: "Free some space and try again.",
    errno.EFBIG: "Raise the limit on the size of files (ulimit -f) and try again.",
    errno.EROFS: "Mount it writable, or use another folder.",
    errno.EACCES: "Check who owns it and its folder, and that you may read and write them.",
}


class MemagenError(Exception):
    """An expected failure. The message names the thing, the cause and the next step."""

    exit_status = 1


class UsageError(MemagenError):
    """Wrong usage or configuration."""

    exit_status = 2


class RefusedError(MemagenError):
    """Something was refused for safety's sake."""

    exit_status = 3


class MissingExtraError(UsageError):
    """A feature was used whose optional dependencies are not installed."""

    def __init__(self, feature: str, extra: str) -> None:
        super().__init__(
            f'{feature} needs the "{extra}" extra. In a clone of Memagen, run: pip install ".[{extra}]"'
        )


def explain_os_error(error: OSError) -> str:
    """The system's complaint as the thing, the cause and, where one is known, the next step."""
    if not error.strerror:
        return str(error)
    thing = f"{error.filename}: " if isinstance(error.filename, str) else ""
    return f"{thing}{error.strerror}. {_REMEDIES.get(error.errno or 0, '')}".rstrip()


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence to append to an error, with its leading space, or nothing when no name is close."""
    from difflib import get_close_matches

    close = get_close_matches(word, list(known), n=1, cutoff=0.6)
    return f' Did you mean "{close[0]}"?' if close else ""
