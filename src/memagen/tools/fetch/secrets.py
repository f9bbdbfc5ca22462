"""Turns `{{secret:NAME}}` into needs before the gate, and into values after it."""

import re

from memagen.catalog.context import Context
from memagen.safety.calls import Need
from memagen.safety.patterns import split_url
from memagen.safety.vault import Vault, placeholders


def secret_needs(text: str, url: str) -> list[Need]:
    return [Need("secret_use", name, host=_host(url)) for name in placeholders(text)]


def with_secrets(text: str, url: str, vault: Vault, context: Context) -> str:
    """The vault gives a value only if the call's lease names it and the host of this URL."""
    assert context.lease, "a running call has a lease"
    values = {name: vault.use(name, lease=context.lease, host=_host(url)) for name in placeholders(text)}
    return re.sub(r"\{\{\s*secret:\s*(\S+?)\s*\}\}", lambda found: values.get(found[1], found[0]), text)


def _host(url: str) -> str:
    return parts.authority if (parts := split_url(url)) else ""
