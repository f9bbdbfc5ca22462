"""The settings of the embedder."""

from memagen.core.config.section import Section


class EmbeddingSettings(Section):
    """With a `base_url`, that OpenAI-compatible endpoint replaces the local model."""

    model: str | None = None
    base_url: str | None = None
    api_key_env: str | None = None
