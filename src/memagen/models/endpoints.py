"""From a model's name to where it runs and the key that it takes."""

import ipaddress
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal
from urllib.parse import urlsplit

from memagen.core.config.models import Kind, ModelSettings, ProviderSettings, RoleSettings
from memagen.core.errors import UsageError, did_you_mean
from memagen.core.seams import Secrets
from memagen.models.providers import PROVIDERS, Provider

EMBEDDED = "embedded"


@dataclass(frozen=True)
class Endpoint:
    """One model at one provider. `provider` is empty for a bare base URL."""

    provider: str
    kind: Kind | Literal["embedded"]
    model: str = ""
    base_url: str = ""
    local: bool = True
    key: str = field(default="", repr=False)
    key_source: str = ""
    headers: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    command: tuple[str, ...] = ()
    stall_seconds: float | None = None

    @property
    def name(self) -> str:
        return "/".join(filter(None, (self.provider, self.model)))

    @property
    def place(self) -> str:
        """The address as it may be shown: a password or a query in it is left out."""
        url = urlsplit(self.base_url)
        return f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path}" if url.netloc else self.provider

    @property
    def has_credentials(self) -> bool:
        return bool(self.key or self.headers or self.command or "@" in urlsplit(self.base_url).netloc)

    def url(self, path: str) -> str:
        base, _, query = self.base_url.partition("?")
        return base + path + (f"{'&' if '?' in path else '?'}{query}" if query else "")


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost"
    return address.is_loopback or address.is_unspecified


class Endpoints:
    def __init__(
        self,
        settings: ModelSettings,
        environ: Mapping[str, str],
        secrets: Secrets,
        providers: Mapping[str, Provider] = PROVIDERS,
    ) -> None:
        self._settings = settings
        self._environ = environ
        self._secrets = secrets
        self._providers = providers

    def named(self, name: str, role: RoleSettings | None = None, *, configured: bool = False) -> Endpoint:
        """A name from a pool or a role is `configured`: its provider counts even beside a base URL."""
        prefix, _, model = name.partition("/")
        builtin = prefix in self._providers
        own = not builtin and (prefix in self._settings.providers or prefix == EMBEDDED)
        # Local servers have models called openai/gpt-oss-20b, which must not be sent to OpenAI.
        if self._settings.base_url and not (own or (builtin and configured)):
            return replace(self.of("", role if configured else None), model=name)
        if not (builtin or own):
            known = [*self._providers, *self._settings.providers, EMBEDDED, "pool"]
            raise UsageError(
                f'Unknown provider in the model name "{name}".{did_you_mean(prefix, known)} Write '
                "PROVIDER/NAME, such as ollama/qwen3:8b, or give --base-url for a server of your own."
            )
        if not model and builtin:
            raise UsageError(f'"{name}" names a provider and no model. Write {prefix}/NAME.')
        endpoint = replace(self.of(prefix, role), model=model)
        # A local Ollama forwards these to its maker's servers.
        forwarded = endpoint.kind == "ollama" and model.endswith((":cloud", "-cloud"))
        return replace(endpoint, local=False) if forwarded else endpoint

    def of(self, provider: str, role: RoleSettings | None = None) -> Endpoint:
        """A provider with no model chosen yet. The empty name stands for the base URL."""
        if provider == EMBEDDED:
            return Endpoint(provider, "embedded")
        own = self._own(provider)
        stall = own.stall_seconds or self._settings.stall_seconds
        row = self._providers.get(provider) or Provider("openai_compatible", "")
        if own.kind == "command" or own.command:
            if not own.command:
                raise UsageError(f'[providers.{provider}] needs a command, such as command = ["llm"].')
            return Endpoint(
                provider, "command", local=bool(own.local), command=own.command, stall_seconds=stall
            )
        address = own.base_url or (provider == "ollama" and self._ollama_host()) or row.base_url
        url = _checked_url(address, provider)
        # Only OpenAI's own server is sure to speak Responses. A gateway in its place may not.
        moved = bool(own.base_url) and provider == "openai"
        key, source = self._key(provider, own, row, role)
        if not key and row.key_variables and not own.base_url:
            variable = own.api_key_env or row.key_variables[0]
            raise UsageError(
                f"There is no key for {provider}. Set {variable}, or run: memagen vault set {variable}"
            )
        headers = {name: self._filled(value, provider) for name, value in own.headers.items()}
        for what, value in {source: key, **{f"The header {n}": n + v for n, v in headers.items()}}.items():
            if not (value.isascii() and value.isprintable()):
                raise UsageError(f"{what} holds a character that HTTP cannot carry. Enter it again.")
        kind = own.kind or ("openai_compatible" if moved else row.kind)
        local = is_loopback(url) if own.local is None else own.local
        return Endpoint(provider, kind, "", url, local, key, source, tuple(headers.items()), (), stall)

    def keyed(self) -> list[str]:
        """The hosted providers for which a key is at hand."""
        return [
            name
            for name, row in self._providers.items()
            if row.key_variables and self._key(name, self._own(name), row, None)[0]
        ]

    def _own(self, provider: str) -> ProviderSettings:
        settings = self._settings
        if not provider:
            return ProviderSettings.model_construct(
                base_url=settings.base_url, api_key_env=settings.api_key_env
            )
        own = settings.providers.get(provider) or ProviderSettings.model_construct()
        if (
            settings.api_key_env
            and not settings.base_url
            and provider == (settings.model or "").split("/")[0]
        ):
            return own.model_copy(update={"api_key_env": settings.api_key_env})
        return own

    def _key(
        self, provider: str, own: ProviderSettings, row: Provider, role: RoleSettings | None
    ) -> tuple[str, str]:
        """The key, and where it came from."""
        chosen = role if role and (role.api_key or role.api_key_env) else own
        usual = row.key_variables if chosen is own else ()
        variables = (chosen.api_key_env,) if chosen.api_key_env else usual
        for variable in variables:
            if key := self._environ.get(variable, "").strip():
                return key, variable
        if chosen.api_key:
            return self._filled(chosen.api_key, provider), "api_key in config.toml"
        for variable in variables:
            if stored := self._secrets.lookup(variable, reader=f"provider:{provider or 'base_url'}"):
                return stored.strip(), f"the vault entry {variable}"
        if chosen.api_key_env and not row.key_variables:
            # A value that looks like no variable's name is likely the key itself.
            shown = chosen.api_key_env if re.fullmatch(r"[A-Z][A-Z0-9_]*", chosen.api_key_env) else "it"
            raise UsageError(f"api_key_env must name a variable that holds the key, and {shown} is not set.")
        return "", ""

    def _filled(self, text: str, provider: str) -> str:
        return (self._secrets.fill(text, reader=f"provider:{provider}") if "{{" in text else text).strip()

    def _ollama_host(self) -> str:
        """OLLAMA_HOST as Ollama reads it: the scheme and the port may be left out."""
        host = self._environ.get("OLLAMA_HOST", "").strip().rstrip("/")
        if not host or "://" in host:
            return host
        host = f"127.0.0.1{host}" if host.startswith(":") else host
        return f"http://{host}" if re.search(r":\d+$", host) else f"http://{host}:11434"


def _checked_url(address: str, provider: str) -> str:
    base, mark, query = address.strip().partition("?")
    try:
        url = urlsplit(base)
        valid = url.scheme in {"http", "https"} and bool(url.hostname) and url.port != 0
    except ValueError:
        valid = False
    if not valid or not base.isprintable():
        what = f"base_url of [providers.{provider}]" if provider else "base URL"
        raise UsageError(f'The {what} must look like http://127.0.0.1:8001/v1, and is "{base}".')
    return base.rstrip("/").removesuffix("/chat/completions") + mark + query
