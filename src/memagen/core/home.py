"""The folder in which Memagen keeps all that it stores."""

from collections.abc import Mapping
from pathlib import Path

from memagen.core.errors import UsageError


def open_home(environ: Mapping[str, str]) -> Path:
    """The home's resolved path. A new home is readable by its owner alone."""
    home = Path(environ.get("MEMAGEN_HOME") or "~/.memagen").expanduser().resolve()
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        # A folder that someone made for the purpose is adopted; one in use keeps the mode they gave it.
        if home.stat().st_mode & 0o077 and not (home / "memagen.db").exists():
            home.chmod(0o700)
    except OSError as error:
        raise UsageError(
            f"Cannot use {home} as Memagen's home: {error.strerror}. Set MEMAGEN_HOME to a folder of yours."
        ) from error
    return home


def is_on(environ: Mapping[str, str], variable: str) -> bool:
    return environ.get(variable, "").strip().lower() in {"1", "true", "yes", "on"}
