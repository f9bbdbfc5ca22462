"""The protocols that models speak, a module for each. Only the one in use is imported."""

from collections.abc import Callable, Mapping
from importlib import import_module

from memagen.core.seams import Warn
from memagen.models.endpoints import Endpoint
from memagen.models.http import Http
from memagen.models.wire import Wire

_OVER_HTTP = {
    "openai_compatible": ("chat_completions", "ChatCompletions"),
    "openai_responses": ("responses", "Responses"),
    "anthropic": ("anthropic", "Anthropic"),
    "gemini": ("gemini", "Gemini"),
    "ollama": ("ollama", "Ollama"),
}


def connect(endpoint: Endpoint, http: Http, environ: Mapping[str, str], warn: Warn) -> Wire:
    if endpoint.kind == "embedded":
        from memagen.models.protocols.embedded import Embedded

        return Embedded(endpoint, warn)
    if endpoint.kind == "command":
        from memagen.models.protocols.command import Command

        return Command(endpoint, environ, warn)
    module, name = _OVER_HTTP[endpoint.kind]
    protocol: Callable[[Endpoint, Http], Wire] = getattr(import_module(f"{__name__}.{module}"), name)
    return protocol(endpoint, http)
