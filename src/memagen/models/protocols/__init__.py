"""The protocols that models speak, a module for each. Only the one in use is imported."""

from collections.abc import Callable
from importlib import import_module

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


def connect(endpoint: Endpoint, http: Http) -> Wire:
    module, name = _OVER_HTTP[endpoint.kind]
    protocol: Callable[[Endpoint, Http], Wire] = getattr(import_module(f"{__name__}.{module}"), name)
    return protocol(endpoint, http)
