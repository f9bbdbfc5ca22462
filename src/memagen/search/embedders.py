"""Chooses the embedder. Nothing is loaded until it is first asked whether it is ready."""

import logging
import os
from collections.abc import Mapping
from functools import cache

from memagen.core.config.search import EmbeddingSettings
from memagen.core.home import is_on
from memagen.core.seams import Secrets, Warn
from memagen.search.embedding import Embedder, EmbeddingError
from memagen.search.loading import LazyEmbedder, Model
from memagen.search.local import DEFAULT_MODEL, LocalModel


def choose_embedder(
    settings: EmbeddingSettings, environ: Mapping[str, str], secrets: Secrets, warn: Warn
) -> Embedder | None:
    """None in lite mode. An embedder that cannot be had says why at the first search, not before."""
    if is_on(environ, "MEMAGEN_LITE_MODE"):
        return None
    model, base_url, variable = settings.model or DEFAULT_MODEL, settings.base_url, settings.api_key_env
    if not base_url:
        return _local(model, warn)

    def connect() -> Model:
        from memagen.search.endpoint import EndpointModel

        key = variable and (environ.get(variable) or secrets.lookup(variable, reader="embeddings"))
        if variable and not key:
            raise EmbeddingError(f"{variable} is not set. Export it, or run `memagen vault set {variable}`.")
        return EndpointModel(base_url, model, key and key.strip())

    return LazyEmbedder(f"{model} at {base_url.rpartition('@')[2]}", connect, warn)


def default_embedder() -> Embedder | None:
    """The local model, for use as a library. None in lite mode."""
    return None if is_on(os.environ, "MEMAGEN_LITE_MODE") else _shared()


@cache
def _shared() -> Embedder:
    """One for the process, or each index would load the model and warn again."""
    return _local(DEFAULT_MODEL, logging.getLogger("memagen").warning)


def _local(model: str, warn: Warn) -> Embedder:
    return LazyEmbedder(model, lambda: LocalModel(model), warn)
