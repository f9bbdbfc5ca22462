"""Reads the MCP servers out of another product's configuration file."""

import re
import unicodedata
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from memagen.core.errors import UsageError
from memagen.tools.mcp.definition import RESERVED, Definition
from memagen.tools.mcp.importing.entries import Entry
from memagen.tools.mcp.importing.files import read_document
from memagen.tools.mcp.importing.products import PRODUCTS, Product, recognise
from memagen.tools.mcp.importing.variables import Variables

_PROJECT_FOLDERS = (".vscode", ".cursor", ".gemini", ".codex", ".opencode")


@dataclass(frozen=True)
class Found:
    product: str
    definitions: list[Definition] = field(default_factory=list)
    skipped: list[tuple[str, str]] = field(default_factory=list)
    """Each name with the reason."""
    notes: list[tuple[str, str]] = field(default_factory=list)


def read_servers(path: Path, product_name: str | None = None) -> Found:
    """Has no effect. One bad entry is skipped, and costs no other."""
    path = path.expanduser().absolute()
    document = read_document(path)
    name = product_name or recognise(path, document)
    product, found, workspace = PRODUCTS[name], Found(name), _workspace(path)
    entries = _entries(document, product, workspace, found)
    if not entries and not found.skipped:
        keys = ", ".join(dict.fromkeys(each.key for each in PRODUCTS.values()))
        raise UsageError(f"{path} holds no MCP servers. They are looked for under {keys}.")
    for title, values in entries.items():
        server, notes = _server_name(str(title)), list[str]()
        try:
            if not isinstance(values, dict):
                raise UsageError("Its entry is not an object.")
            if _is_filtered_out(title, document):
                raise UsageError("mcp.allowed or mcp.excluded turns it off.")
            if any(each.name == server for each in found.definitions):
                raise UsageError(f'Another entry is also named "{server}" here. Rename one.')
            variables = Variables(product, server, path, workspace, _inputs(document), notes)
            definition = Entry(values, product, variables, notes).definition(server, workspace)
            definition.check()
            if re.search(r"(^|[/ ])memagen mcp serve\b", " ".join(definition.command)):
                raise UsageError("It is Memagen's own gateway.")
        except UsageError as error:
            found.skipped.append((str(title), str(error)))
            continue
        if server != title:
            notes.append(f'It was "{title}" in the file.')
        found.definitions.append(definition)
        found.notes.extend((server, note) for note in dict.fromkeys(notes))
    return found


def _entries(document: dict[str, Any], product: Product, workspace: Path, found: Found) -> dict[Any, Any]:
    entries = _object(document.get(product.key))
    if product.key == "servers" and not entries:  # They were once kept in the editor's settings.json.
        entries = _object(_object(document.get("mcp")).get("servers"))
    for folder, project in _object(document.get("projects")).items():
        own = _object(_object(project).get(product.key))
        if workspace.resolve().is_relative_to(folder):
            entries = entries | own
        else:
            reason = f"It belongs to the project {folder}. Import the file from that folder."
            found.skipped.extend((name, reason) for name in own)
    return entries


def _inputs(document: dict[str, Any]) -> dict[str, dict[str, Any]]:
    inputs = document.get("inputs") or _object(document.get("mcp")).get("inputs")
    return (
        {str(_object(each).get("id")): _object(each) for each in inputs} if isinstance(inputs, list) else {}
    )


def _is_filtered_out(name: str, document: dict[str, Any]) -> bool:
    allowed, excluded = (_object(document.get("mcp")).get(key) for key in ("allowed", "excluded"))
    return (isinstance(allowed, list) and bool(allowed) and name not in allowed) or (
        isinstance(excluded, list) and name in excluded
    )


def _workspace(path: Path) -> Path:
    """The project that the file belongs to. A user-wide file has none, so the current folder stands in."""
    if path.parent.name in _PROJECT_FOLDERS and path.parent.parent != Path.home():
        return path.parent.parent
    in_project = path.name == ".mcp.json" or (path.stem == "opencode" and path.parent.name != "opencode")
    return path.parent if in_project else Path.cwd()


def _server_name(title: str) -> str:
    plain = "".join(c for c in unicodedata.normalize("NFKD", title) if not unicodedata.combining(c))
    name = re.sub(r"[^A-Za-z0-9_.-]+", "-", plain).lstrip("_.-").rstrip("-")[:64] or "server"
    return f"{name}-mcp" if name.lower() in RESERVED else name


def _object(value: Any) -> dict[Any, Any]:
    return value if isinstance(value, dict) else {}
