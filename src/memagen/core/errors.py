"""Failures that a person is expected to meet, each with the exit status it ends a command with."""

import errno
import shlex
import sys
from collections.abc import Iterable
from pathlib import Path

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
        super().__init__(f'{feature} needs the "{extra}" extra. {how_to_install(extra)}')


def how_to_install(*extras: str) -> str:
    """A sentence with the command that adds these extras to the running Memagen."""
    from importlib.util import find_spec

    names = ",".join(extras)
    if "site-packages" not in Path(__file__).parts or not find_spec("pip"):
        return f'Run `pip install ".[{names}]"` in a clone of Memagen.'
    # This Python's own pip finds Memagen installed, and fetches only what the extras add. Another pip
    # would look for a package of that name.
    return f'Run `{shlex.quote(sys.executable)} -m pip install "memagen[{names}]"`.'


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
