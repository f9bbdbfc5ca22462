"""The settings of the embedder."""

from typing import Self

from pydantic import model_validator

from memagen.core.config.section import Section


class EmbeddingSettings(Section):
    """With a `base_url`, that OpenAI-compatible endpoint replaces the local model."""

    model: str | None = None
    base_url: str | None = None
    api_key_env: str | None = None

    @model_validator(mode="after")
    def _endpoint_is_whole(self) -> Self:
        if self.base_url and not self.base_url.startswith(("http://", "https://")):
            raise ValueError("base_url must begin with http:// or https://")
        if self.base_url and not self.model:
            raise ValueError('base_url needs a model too, such as model = "text-embedding-3-small"')
        return self
