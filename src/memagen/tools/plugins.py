"""Loads the sources that installed packages offer through the entry point group `memagen.sources`."""

import os
import pkgutil
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import redirect_stdout, suppress
from dataclasses import replace

from memagen.catalog.namespace import safe_name
from memagen.catalog.tool import Precedence, Source, Supplier, Tool
from memagen.tools import Services

GROUP = "memagen.sources"


def supplier(services: Services) -> Supplier:
    sources = []
    for name, target in dict(_entry_points()).items():
        try:
            # Standard output may be carrying JSON or a protocol.
            with redirect_stdout(sys.stderr):
                sources.append(_source(name, pkgutil.resolve_name(target), services))
        except (Exception, SystemExit) as error:
            cause = f"{type(error).__name__}: {error}".rstrip(".")
            services.warn(f'The plugin "{name}" ({target}) is left out. {cause}. Mend or uninstall it.')
    return lambda: sources


def _source(name: str, offered: object, services: Services) -> Source:
    if callable(offered) and not isinstance(offered, Tool):
        offered = offered(services)
    if isinstance(offered, Tool):
        offered = [offered]
    if isinstance(offered, Sequence):
        offered = Source(name, Precedence.PLUGIN, offered)
    if not (isinstance(offered, Source) and all(isinstance(each, Tool) for each in offered.tools)):
        raise TypeError("it gives neither a Source nor tools made with @tool")
    # The gate believes a built-in tool, and grants go by origin, so a plugin chooses neither.
    origin = safe_name(name if name not in {"builtin", "python", "skills"} else f"plugin-{name}")
    return replace(offered, origin=origin, precedence=Precedence.PLUGIN, tools=tuple(offered.tools))


def _entry_points() -> Iterator[tuple[str, str]]:
    """Those that win come last. importlib.metadata would make every start slower."""
    for folder in reversed(sys.path):
        # `python -m` puts the current folder on the path, and no file in a workspace may add a source.
        if os.path.abspath(folder) == os.getcwd():
            continue
        with suppress(OSError):
            for name in sorted(os.listdir(folder)):
                if name.endswith((".dist-info", ".egg-info")):
                    yield from _declared_in(os.path.join(folder, name, "entry_points.txt"))


def _declared_in(path: str) -> list[tuple[str, str]]:
    try:
        with open(path, "rb") as file:
            section = file.read().partition(f"[{GROUP}]".encode())[2].partition(b"\n[")[0]
    except OSError:
        return []
    return re.findall(r"(?m)^\s*([^#;=\s][^=\n]*?)\s*=\s*([\w.:]+)", section.decode(errors="replace"))
