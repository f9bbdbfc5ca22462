"""Runs a program inside the operating system's sandbox."""

import importlib
import os
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

from memagen.core.config.confinement import SandboxSettings
from memagen.core.errors import UsageError, did_you_mean
from memagen.safety.sandbox.backend import Backend, Enforcement, Unconfined

__all__ = ["Enforcement", "Sandbox"]

_BACKENDS = ("bubblewrap", "landlock", "seatbelt")


class Sandbox:
    def __init__(self, settings: SandboxSettings, home: Path, environ: Mapping[str, str]) -> None:
        self._settings = settings
        self._home = home
        self._environ = environ

    @property
    def enforces(self) -> Enforcement:
        """Probed on first use."""
        return self._backend.enforces

    @cached_property
    def _backend(self) -> Backend:
        wanted = self._environ.get("MEMAGEN_SANDBOX", "").strip().lower() or self._settings.backend
        wanted = "bubblewrap" if wanted == "bwrap" else wanted
        if wanted not in (known := ("auto", *_BACKENDS, "none")):
            raise UsageError(
                f'MEMAGEN_SANDBOX is "{wanted}", not one of {", ".join(known)}.{did_you_mean(wanted, known)}'
            )
        # A relative entry on PATH would let a workspace supply the sandbox itself.
        search_path = os.pathsep.join(filter(os.path.isabs, os.get_exec_path(self._environ)))
        for name in _BACKENDS:
            if wanted in (name, "auto"):
                backend: Backend | None = importlib.import_module(f"{__name__}.{name}").probe(search_path)
                if backend:
                    return backend
        if wanted in _BACKENDS:
            raise UsageError(
                f"The {wanted} sandbox does not work on this machine. Install it, "
                "or remove MEMAGEN_SANDBOX and [sandbox] backend so that Memagen chooses one."
            )
        return Unconfined()
