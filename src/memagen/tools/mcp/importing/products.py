"""What sets each product's file apart: where its servers are, its variables and its unit of time."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

_BRACED = r"\$\{(?P<name>[^{}]+?)(?::-(?P<default>[^{}]*))?\}"
_BARE = r"\$(?P<bare>[A-Za-z_]\w*)"
_PERCENT = r"%(?P<windows>[A-Za-z_]\w{2,})%"
_OPENCODE = r"\{(?P<name>(?:env|file):[^{}]+)\}"


@dataclass(frozen=True)
class Product:
    key: str
    variable: str = ""
    """The pattern of a variable in a string."""
    unset_is_empty: bool = False
    unset_stays: bool = False
    """In `env`, a variable that is not set is passed on as it was written."""
    timeout_unit: float = 0.001
    timeout_is_for_start: bool = False
    only_declared: bool = False
    """A variable is one only if the entry declares it, and only in the URL and the headers."""


PRODUCTS = {
    "claude-desktop": Product("mcpServers"),
    "claude-code": Product("mcpServers", _BRACED, unset_stays=True),
    "cursor": Product("mcpServers", _BRACED),
    "vscode": Product("servers", _BRACED),
    "codex": Product("mcp_servers", timeout_unit=1),
    "gemini": Product("mcpServers", f"{_BRACED}|{_BARE}|{_PERCENT}", unset_is_empty=True),
    "goose": Product("extensions", f"{_BRACED}|{_BARE}", timeout_unit=1, only_declared=True),
    "opencode": Product("mcp", _OPENCODE, unset_is_empty=True, timeout_is_for_start=True),
}

_GEMINI_KEYS = {"httpUrl", "trust", "includeTools", "excludeTools", "authProviderType"}


def recognise(path: Path, document: dict[str, Any]) -> str:
    """Four products share `mcpServers`, and only the file's place or its other contents tell them apart."""
    servers, nested = document.get("mcpServers"), document.get("mcp")
    if not isinstance(servers, dict):
        if isinstance(nested, dict) and isinstance(nested.get("servers"), dict):
            return "vscode"
        others = (name for name, product in PRODUCTS.items() if isinstance(document.get(product.key), dict))
        return next(others, "claude-code")
    if "claude_desktop" in path.name.lower():
        return "claude-desktop"
    keys = {key for entry in servers.values() if isinstance(entry, dict) for key in entry}
    is_gemini = "gemini" in f"{path.parent.name}/{path.name}".lower() or path.name == "settings.json"
    if is_gemini or keys & _GEMINI_KEYS:
        return "gemini"
    is_cursor = path.parent.name == ".cursor" or re.search(
        r"\$\{(env:|workspaceFolder|userHome)", str(servers)
    )
    return "cursor" if is_cursor else "claude-code"
