"""The settings of the sandbox and of the guarded HTTP client."""

from typing import Literal

from memagen.core.config.section import Section


class NetSettings(Section):
    allow_private: tuple[str, ...] = ()


class SandboxSettings(Section):
    backend: Literal["auto", "bubblewrap", "landlock", "seatbelt", "none"] = "auto"
    read: tuple[str, ...] = ()
    env: tuple[str, ...] = ()
    """The names of further variables that a command inherits."""
