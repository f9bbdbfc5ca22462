"""The built-in providers, a row for each."""

from dataclasses import dataclass

from memagen.core.config.models import Kind


@dataclass(frozen=True)
class Provider:
    """`suggested` is the model that a key alone selects. `priced_as` is its name in genai-prices."""

    kind: Kind
    base_url: str
    key_variables: tuple[str, ...] = ()
    suggested: str = ""
    priced_as: str = ""


def _hosted(
    url: str, keys: str, suggested: str, priced_as: str, kind: Kind = "openai_compatible"
) -> Provider:
    return Provider(kind, f"https://{url}", tuple(keys.split()), suggested, priced_as)


# Discovery tries them in this order.
# fmt: off
PROVIDERS = {
    "ollama": Provider("ollama", "http://127.0.0.1:11434"),
    "llamacpp": Provider("openai_compatible", "http://127.0.0.1:8080/v1"),
    "lmstudio": Provider("openai_compatible", "http://127.0.0.1:1234/v1"),
    "vllm": Provider("openai_compatible", "http://127.0.0.1:8000/v1"),
    "anthropic": _hosted("api.anthropic.com", "ANTHROPIC_API_KEY",
                         "claude-sonnet-5-5", "anthropic", "anthropic"),
    "openai": _hosted("api.openai.com/v1", "OPENAI_API_KEY",
                      "gpt-5.4-mini", "openai", "openai_responses"),
    "google": _hosted("generativelanguage.googleapis.com/v1beta", "GEMINI_API_KEY GOOGLE_API_KEY",
                      "gemini-flash-latest", "google", "gemini"),
    "openrouter": _hosted("openrouter.ai/api/v1", "OPENROUTER_API_KEY",
                          "openrouter/auto", "openrouter"),
    "groq": _hosted("api.groq.com/openai/v1", "GROQ_API_KEY",
                    "openai/gpt-oss-120b", "groq"),
    "mistral": _hosted("api.mistral.ai/v1", "MISTRAL_API_KEY",
                       "mistral-medium-latest", "mistral"),
    "deepseek": _hosted("api.deepseek.com/v1", "DEEPSEEK_API_KEY",
                        "deepseek-flash", "deepseek"),
    "xai": _hosted("api.x.ai/v1", "XAI_API_KEY",
                   "grok-4.7", "x-ai"),
    "together": _hosted("api.together.xyz/v1", "TOGETHER_API_KEY",
                        "openai/gpt-oss-120b", "together"),
    "fireworks": _hosted("api.fireworks.ai/inference/v1", "FIREWORKS_API_KEY",
                         "accounts/fireworks/models/gpt-oss-120b", "fireworks"),
    "cerebras": _hosted("api.cerebras.ai/v1", "CEREBRAS_API_KEY",
                        "gpt-oss-120b", "cerebras"),
    "nvidia": _hosted("integrate.api.nvidia.com/v1", "NVIDIA_API_KEY",
                      "openai/gpt-oss-120b", ""),
    "cohere": _hosted("api.cohere.ai/compatibility/v1", "COHERE_API_KEY CO_API_KEY",
                      "command-a-03-2025", "cohere"),
    "perplexity": _hosted("api.perplexity.ai/v1", "PERPLEXITY_API_KEY",
                          "perplexity/sonar", "perplexity", "openai_responses"),
}
# fmt: on

DISCOVERED = ("ollama", "llamacpp", "lmstudio")
"""The local servers that are looked for when no model is set. vLLM's port is too common to guess at."""
