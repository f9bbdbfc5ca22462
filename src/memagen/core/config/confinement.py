"""The settings of the sandbox and of the guarded HTTP client."""

from memagen.core.config.section import Section


class NetSettings(Section):
    allow_private: tuple[str, ...] = ()


class SandboxSettings(Section):
    read: tuple[str, ...] = ()
