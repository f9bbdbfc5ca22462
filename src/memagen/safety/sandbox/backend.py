"""What a back end is given, and what it promises."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol


@dataclass(frozen=True)
class Enforcement:
    backend: str
    confined: bool
    hides_secrets: bool
    """Secret-like files are unreadable to a read-only command."""
    protects_subfolders: bool
    """`.git`, the home and the installation stay protected inside a writable workspace."""
    sentence: str


@dataclass(frozen=True)
class View:
    """The files and the network as one command may see them. Of two nested paths, the deeper one decides."""

    folder: Path
    temp: Path
    home: Path
    read: tuple[Path, ...]
    write: tuple[Path, ...] = ()
    frozen: tuple[Path, ...] = ()
    """Read-only, though inside a writable folder."""
    hidden: tuple[Path, ...] = ()
    network: bool = False


@dataclass(frozen=True)
class Launch:
    """What the keeper starts. It first enters the Landlock `ruleset` and the seccomp `program`, if given."""

    argv: Sequence[str]
    descriptors: tuple[int, ...] = ()
    """Passed on, and then closed by whoever starts the keeper."""
    ruleset: int = -1
    program: bytes = b""


class Backend(Protocol):
    @property
    def enforces(self) -> Enforcement: ...

    def launch(self, argv: Sequence[str], view: View) -> Launch: ...


class Unconfined:
    enforces = Enforcement(
        "none",
        confined=False,
        hides_secrets=False,
        protects_subfolders=False,
        sentence="No sandbox: commands run unconfined, so each needs a grant or your confirmation. "
        "On Linux, install bubblewrap.",
    )

    def launch(self, argv: Sequence[str], view: View) -> Launch:
        return Launch(argv)
