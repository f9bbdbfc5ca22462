"""The settings that choose models."""

from pydantic import PositiveInt

from memagen.core.config.section import Section


class ModelSettings(Section):
    """The top-level keys and tables of config.toml that the router reads."""

    model: str | None = None
    base_url: str | None = None
    api_key_env: str | None = None
    context_window: PositiveInt | None = None
