"""Reads one server's entry. The products spell the same few things differently, and no spelling clashes."""

import glob
import json
import os
import re
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from memagen.core.decoding import read_text
from memagen.core.errors import UsageError
from memagen.tools.mcp.definition import Definition
from memagen.tools.mcp.importing.products import Product
from memagen.tools.mcp.importing.variables import Variables, reference

_TYPES = {"", "stdio", "local", "http", "streamablehttp", "remote", "sse"}
_INSIDE_GOOSE = {"builtin", "platform", "frontend", "inlinepython"}
_OAUTH = {
    "client_id": ("clientId", "client_id", "CLIENT_ID"),
    "client_secret": ("clientSecret", "client_secret", "CLIENT_SECRET"),
    "port": ("callbackPort", "callback_port"),
}
_NOT_CARRIED = {
    "`memagen mcp trust` says what runs unasked": (
        *("trust", "autoApprove", "alwaysAllow", "default_tools_approval_mode", "tools"),
    ),
    "Memagen does not confine servers": ("sandboxEnabled", "sandbox"),
    "give a header, or use `memagen mcp login`": (
        *("headersHelper", "authProviderType", "targetAudience", "targetServiceAccount", "oauth_resource"),
    ),
    "`always` under [tools] in config.toml does that": ("alwaysLoad",),
}
_ENV_LINE = re.compile(
    r"""(?m)^[ \t]*(?:export +)?([\w.-]+)[ \t]*=[ \t]*(?:"([^"]*)"|'([^']*)'|(.*?)(?: +#.*)?$)"""
)


@dataclass(frozen=True)
class Entry:
    values: dict[str, Any]
    product: Product
    variables: Variables
    notes: list[str]

    def definition(self, name: str, workspace: Path) -> Definition:
        """A UsageError gives the reason to skip it."""
        kind = re.sub("[-_]", "", self._text("type", "transport").lower())
        if (
            self._text("enabled").lower() in ("false", "no", "off")
            or self._text("disabled").lower() == "true"
        ):
            raise UsageError("It is disabled there.")
        if kind in _INSIDE_GOOSE:
            raise UsageError(f"It is of type {self._text('type')}, with no command or address.")
        if kind not in _TYPES:
            raise UsageError(f'Its transport "{self._text("type", "transport")}" is not stdio, HTTP or SSE.')
        url = self._text("httpUrl", "url", "uri", "serverUrl").strip()
        command = self._command()
        if url and command and not kind:
            raise UsageError("It has both a command and a URL. Keep one.")
        for remedy, keys in _NOT_CARRIED.items():
            self.notes.extend(f"{key} was left out: {remedy}." for key in keys if self.values.get(key))
        env, settings = self._env(workspace), self._settings()

        def expand(text: str) -> str:
            return self.variables.expand(text, env)

        if kind in ("stdio", "local") or not (url or kind):
            if not self.product.only_declared:
                command = tuple(map(expand, command))
            return Definition(
                name, "stdio", command, env, expand(self._text("cwd")), str(workspace), **settings
            )
        return Definition(
            name,
            "sse" if kind == "sse" else "http",
            url=expand(url),
            headers={key: expand(value) for key, value in self._map("headers", "http_headers").items()}
            | self._named_headers(),
            oauth={key: expand(value) for key, value in self._oauth().items()},
            **settings,
        )

    def _command(self) -> tuple[str, ...]:
        if isinstance(self.values.get("command"), list):
            return (*self._list("command"), *self._list("args"))
        program, arguments = self._text("command", "cmd").strip(), self._list("args")
        # People write a whole line as the command. A path with a space in it is not one.
        if not arguments and re.match(r"[\w.-]+ ", program) and not os.path.exists(program):
            try:
                return tuple(shlex.split(program))
            except ValueError:
                raise UsageError("Its command has a quote that is not closed.") from None
        return (program, *arguments) if program else ()

    def _env(self, workspace: Path) -> dict[str, str]:
        env = {}
        if file := self._text("envFile"):
            text = read_text(workspace / os.path.expanduser(self.variables.expand(file, {})))
            env = {
                key: "".join(forms) if any(forms[:2]) else forms[2].strip()
                for key, *forms in _ENV_LINE.findall(text)
            }
        env |= {name: reference(name) for name in self._list("env_keys")}
        for each in self._typed(list, "a list", "env_vars"):
            name = _as_text(each.get("name") if isinstance(each, dict) else each, "env_vars")
            env[name] = reference(name, "")
        for key, value in self._map("env", "envs", "environment").items():
            env[key] = self.variables.expand(value, {}, in_env=True)
        return env

    def _named_headers(self) -> dict[str, str]:
        headers = {header: reference(name) for header, name in self._map("env_http_headers").items()}
        if name := self._text("bearer_token_env_var"):
            headers["Authorization"] = f"Bearer {reference(name)}"
        elif token := self._text("bearer_token"):
            headers["Authorization"] = f"Bearer {token}"
        return headers

    def _oauth(self) -> dict[str, str]:
        given = self.values.get("oauth") or self.values.get("auth")
        client = Entry(given if isinstance(given, dict) else {}, self.product, self.variables, self.notes)
        oauth = {key: client._text(*spellings) for key, spellings in _OAUTH.items()}
        scope = client.values.get("scopes") or client.values.get("scope") or self.values.get("scopes") or []
        oauth["scope"] = " ".join(
            _as_text(each, "scopes") for each in (scope if isinstance(scope, list) else [scope])
        )
        return {key: value for key, value in oauth.items() if value}

    def _settings(self) -> dict[str, Any]:
        general = "start_timeout" if self.product.timeout_is_for_start else "timeout"
        deadlines = (
            ("timeout", general, self.product.timeout_unit),
            ("tool_timeout_sec", "timeout", 1),
            ("startup_timeout_ms", "start_timeout", 0.001),
            ("startup_timeout_sec", "start_timeout", 1),
        )
        settings: dict[str, Any] = {}
        for key, setting, unit in deadlines:
            if not (text := self._text(key)):
                continue
            if re.fullmatch(r"[0-9]+(\.[0-9]*)?", text) and float(text) * unit >= 1:
                settings[setting] = float(text) * unit
            else:
                self.notes.append(f"{key} was left out: it does not come to a second or more.")
        only = self._list("includeTools", "enabled_tools", "available_tools")
        if only or [] in (self.values.get("includeTools"), self.values.get("enabled_tools")):
            settings["only"] = tuple(map(glob.escape, only))
        settings["without"] = tuple(map(glob.escape, self._list("excludeTools", "disabled_tools")))
        return settings

    def _text(self, *keys: str) -> str:
        return next((_as_text(self.values[key], key) for key in keys if self.values.get(key) is not None), "")

    def _list(self, *keys: str) -> list[str]:
        return [_as_text(each, keys[0]) for each in self._typed(list, "a list", *keys)]

    def _map(self, *keys: str) -> dict[str, str]:
        given = self._typed(dict, "an object", *keys)
        return {str(key): _as_text(value, key) for key, value in given.items() if value is not None}

    def _typed(self, kind: type, described: str, *keys: str) -> Any:
        key = next((key for key in keys if self.values.get(key)), None)
        if key and not isinstance(self.values[key], kind):
            raise UsageError(f"Its {key} is not {described}.")
        return self.values[key] if key else kind()


def _as_text(value: Any, key: str) -> str:
    if isinstance(value, bool | int | float):
        return json.dumps(value)
    if not isinstance(value, str):
        raise UsageError(f"Its {key} holds something that is not text.")
    return value
