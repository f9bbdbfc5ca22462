"""The settings of the catalog and of the built-in tools."""

from typing import Literal

from pydantic import PositiveInt

from memagen.core.config.section import Section


class ToolSettings(Section):
    """Each entry is a glob over tool names."""

    always: tuple[str, ...] = ()
    archived: tuple[str, ...] = ()
    cache: dict[str, PositiveInt] = {}
    effects: dict[str, Literal["read", "write", "outward", "destructive"]] = {}


class EmailSettings(Section):
    host: str | None = None
    port: PositiveInt | None = None
    security: Literal["starttls", "tls"] | None = None
    user: str | None = None
    password: str | None = None
    sender: str | None = None
    recipients: tuple[str, ...] = ()


class GitSettings(Section):
    test_command: str | None = None


class WebSearchSettings(Section):
    kind: Literal["searxng", "brave"] | None = None
    url: str | None = None
    api_key: str | None = None


class BrowserSettings(Section):
    executable: str | None = None
    headless: bool = True
