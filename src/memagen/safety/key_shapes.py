"""What well-known credentials look like."""

import re

# A name, the prefixes that such a key begins with, and the pattern of the rest.
_SHAPES = (
    ("an Anthropic API key", ("sk-ant-",), r"[\w-]{20,}"),
    ("an OpenRouter API key", ("sk-or-v1-",), r"\w{20,}"),
    ("an OpenAI API key", ("sk-proj-", "sk-svcacct-", "sk-admin-"), r"[\w-]{20,}"),
    ("an API key", ("sk-",), r"[A-Za-z0-9]{20,}"),
    ("a GitHub token", ("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"), r"\w{30,}"),
    ("a GitLab token", ("glpat-",), r"[\w-]{20,}"),
    ("an AWS access key", ("AKIA", "ASIA"), r"[A-Z0-9]{16}\b"),
    ("a Google API key", ("AIza",), r"[\w-]{35}"),
    ("a Slack token", ("xoxb-", "xoxp-", "xoxa-", "xoxr-", "xoxs-", "xapp-"), r"\d[\w-]{10,}"),
    ("a Stripe key", ("sk_live_", "rk_live_", "sk_test_"), r"[A-Za-z0-9]{20,}"),
    ("a Hugging Face token", ("hf_",), r"[A-Za-z0-9]{30,}"),
    ("a Groq API key", ("gsk_",), r"[A-Za-z0-9]{40,}"),
    ("an xAI API key", ("xai-",), r"[A-Za-z0-9]{40,}"),
    ("an npm token", ("npm_",), r"[A-Za-z0-9]{36}"),
    ("a PyPI token", ("pypi-",), r"AgE[\w-]{40,}"),
    ("a SendGrid key", ("SG.",), r"[\w-]{22}\.[\w-]{43}"),
    ("a private key", ("-----BEGIN",), r"[ +][A-Z0-9 +]*PRIVATE[ +]KEY"),
    ("a private key", ("AGE-SECRET-KEY-1",), r"[A-Z0-9]{50,}"),
)
_PREFIXES = tuple((prefix, name, rest) for name, prefixes, rest in _SHAPES for prefix in prefixes)
# A key begins a word, as "sk-" in "task-" does not. The n of an escaped line end is no part of a word.
_WORD_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt]))"


def key_shape_in(text: str) -> str | None:
    """The name of a kind of key that the text holds."""
    for prefix, name, rest in _PREFIXES:
        if prefix in text and re.search(_WORD_START + re.escape(prefix) + rest, text, re.ASCII):
            return name
    return None


def known_prefix(value: str) -> str:
    return next((prefix for prefix, _, _ in _PREFIXES if value.startswith(prefix)), "")
