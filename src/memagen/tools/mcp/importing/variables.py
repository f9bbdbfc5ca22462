"""Rewrites a product's variables as Memagen's placeholders, which are filled in when a server starts."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from memagen.core.decoding import read_text
from memagen.core.errors import UsageError
from memagen.tools.mcp.importing.products import Product
from memagen.tools.mcp.sealing import entry_name


@dataclass(frozen=True)
class Variables:
    product: Product
    server: str
    file: Path
    workspace: Path
    inputs: Mapping[str, Mapping[str, Any]]
    notes: list[str]

    def expand(self, text: str, own: Mapping[str, str], *, in_env: bool = False) -> str:
        """`own` holds the variables that the entry itself sets, which come first."""

        def value(match: re.Match[str]) -> str:
            groups = match.groupdict()
            name = groups["name"] or groups.get("bare") or (in_env and groups.get("windows"))
            if not name or (self.product.only_declared and name not in own):
                return match[0]
            return own[name] if name in own else self._value(name, groups.get("default"), in_env)

        return re.sub(self.product.variable, value, text) if self.product.variable else text

    def _value(self, name: str, default: str | None, in_env: bool) -> str:
        places = {
            "userHome": str(Path.home()),
            "workspaceFolder": str(self.workspace),
            "workspaceRoot": str(self.workspace),
            "workspaceFolderBasename": self.workspace.name,
            "pathSeparator": os.sep,
            "/": os.sep,
        }
        kind, _, key = name.partition(":") if ":" in name else ("env", "", name)
        if place := places.get(name) or places.get(kind):
            return place
        match kind:
            case "input":
                return self._input(key)
            case "file":
                return read_text(self.file.parent / os.path.expanduser(key)).strip()
            case "env" if re.fullmatch(r"[\w.-]+", key):
                if default is None and self.product.unset_is_empty and (in_env or key != name):
                    default = ""
                elif default is None and self.product.unset_stays and in_env:
                    default = f"${{{name}}}"
                return reference(key, default)
        raise UsageError(f"It uses ${{{name}}}, which only its own product can fill in.")

    def _input(self, key: str) -> str:
        prompt = self.inputs.get(key, {})
        if isinstance(default := prompt.get("default"), str) and not prompt.get("password"):
            self.notes.append(f"The input {key} has its default value.")
            return default
        entry = entry_name(self.server, key)
        self.notes.append(
            f"The file has no value for the input {key}. Give it with `memagen vault set {entry}`."
        )
        return f"{{{{secret:{entry}}}}}"


def reference(variable: str, default: str | None = None) -> str:
    return f"{{{{env:{variable}{'' if default is None else f':-{default}'}}}}}"
