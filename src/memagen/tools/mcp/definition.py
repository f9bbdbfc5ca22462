"""How to reach one MCP server, as the person wrote it."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from typing import Literal, Self
from urllib.parse import urlsplit

from memagen.core.errors import MemagenError, UsageError
from memagen.core.seams import Secrets

LONGEST_MESSAGE = 32 << 20
"""In bytes."""
_VARIABLE = re.compile(r"\{\{env:([^{}:]+)(?::-(\$\{[^{}]*\}|[^{}]*))?\}\}")
RESERVED = ("builtin", "python")


class ServerError(MemagenError):
    """A server could not be reached, or failed. The message may quote the server."""


class SignInError(ServerError):
    def __init__(self, name: str) -> None:
        super().__init__(f'The MCP server "{name}" needs a sign-in. Run `memagen mcp login {name}`.')


@dataclass(frozen=True)
class Definition:
    """Its texts may hold `{{secret:NAME}}`, `{{env:NAME}}` and `{{env:NAME:-DEFAULT}}`.

    The field names are a stored format.
    """

    name: str
    transport: Literal["stdio", "http", "sse"] = "stdio"
    command: tuple[str, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    cwd: str = ""
    added_in: str = ""
    """Where it runs without a `cwd`. Never the workspace of the moment, whose files could stand in for it."""
    url: str = ""
    headers: Mapping[str, str] = field(default_factory=dict)
    oauth: Mapping[str, str] = field(default_factory=dict)
    """For a client that was registered by hand: `client_id`, `client_secret`, `scope`, `port`."""
    only: tuple[str, ...] = field(default=("*",), compare=False)
    without: tuple[str, ...] = field(default=(), compare=False)
    start_timeout: float = field(default=30, compare=False)
    timeout: float = field(default=60, compare=False)
    """Two definitions are equal when they reach the same server, whatever their filters and deadlines."""

    @classmethod
    def from_json(cls, text: str) -> Self:
        values = json.loads(text)
        return cls(**values | {key: tuple(each) for key, each in values.items() if isinstance(each, list)})

    @property
    def title(self) -> str:
        return f'The MCP server "{self.name}"'

    @property
    def texts(self) -> list[str]:
        maps = (self.env, self.headers, self.oauth)
        return [*self.command, self.cwd, self.url, *(text for each in maps for text in each.values())]

    def shows(self, tool: str) -> bool:
        wanted = any(fnmatchcase(tool, each) for each in self.only)
        return wanted and not any(fnmatchcase(tool, each) for each in self.without)

    def rewritten(self, change: Callable[[str, str], str]) -> Self:
        """With each text changed. `change` also gets its label: a key, or the option before it."""

        def each(values: Mapping[str, str]) -> dict[str, str]:
            return {key: change(key, value) for key, value in values.items()}

        options = (word if re.fullmatch(r"--?[\w-]+", word) else "" for word in ("", *self.command))
        return replace(
            self,
            command=tuple(map(change, options, self.command)),
            cwd=change("", self.cwd),
            url=change("", self.url),
            env=each(self.env),
            headers=each(self.headers),
            oauth=each(self.oauth),
        )

    def unset(self, environ: Mapping[str, str]) -> dict[str, str | None]:
        """The variables that it names and the environment lacks, each with its default."""
        found = (match for text in self.texts for match in _VARIABLE.finditer(text))
        return {match[1]: match[2] for match in found if match[1] not in environ}

    def filled(self, environ: Mapping[str, str], vault: Secrets) -> Self:
        """With real values. Secrets go in first, so that a variable's value cannot ask for one."""
        if unset := [name for name, default in self.unset(environ).items() if default is None]:
            raise ServerError(f"{self.title} needs {', '.join(unset)} in the environment. Set that first.")

        def value(match: re.Match[str]) -> str:
            name, default = match.groups("")
            return environ.get(name, default) if default == f"${{{name}}}" else environ.get(name) or default

        def fill(_: str, text: str) -> str:
            return _VARIABLE.sub(value, vault.fill(text, reader=f"mcp:{self.name}"))

        return self.rewritten(fill)

    def check(self) -> None:
        if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}", self.name):
            raise UsageError(
                f'"{self.name}" cannot name a server. Use up to 64 letters, digits and signs from _ . -'
            )
        if self.name.lower() in RESERVED:
            raise UsageError(f'The name "{self.name}" is kept for Memagen\'s own tools. Choose another.')
        if problem := self._problem():
            raise UsageError(f"{self.title} {problem}")

    def _problem(self) -> str:
        if any(re.search("[\0\ud800-\udfff]", text) for text in (*self.texts, *self.env)):
            return "has a NUL or a broken character in its settings. Take it out."
        if not all(0 < each < 1e7 for each in (self.timeout, self.start_timeout)):
            return "has an impossible timeout. Give a number of seconds above zero."
        if self.transport == "stdio":
            if not all(key and "=" not in key for key in self.env):
                return "has a variable with no proper name. Write NAME=VALUE."
            return "" if self.command and self.command[0].strip() else "has no command. Give one, or a URL."
        for key, value in self.headers.items():
            if not re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", key, re.ASCII) or re.search("[\r\n]", value):
                return "has a header that is not one line of the form NAME: VALUE."
        if not re.fullmatch(r"[0-9]{1,4}|[1-5][0-9]{4}|6[0-4][0-9]{3}", self.oauth.get("port", "0")):
            return "has a callback port that is not a port's number."
        return "" if _is_url(self.url) else "needs an http or https URL, as in https://example.org/mcp."


def _is_url(url: str) -> bool:
    if "{{" in url:
        return url.lower().startswith(("{{", "http://", "https://"))
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
