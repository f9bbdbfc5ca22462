"""Merges every source into one namespace, in which each tool has one name that any provider accepts."""

import hashlib
import logging
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Literal

from memagen.catalog.distil import distil
from memagen.catalog.tool import Precedence, Source, Supplier, Tool
from memagen.core.config.tools import ToolSettings
from memagen.core.errors import MemagenError
from memagen.core.messages import ToolSpec
from memagen.core.seams import Warn
from memagen.safety.calls import Effect

LONGEST_NAME = 64
_DESCRIPTION_CHARS = 400
_UNSAFE = re.compile(r"[^a-zA-Z0-9_-]")


@dataclass(frozen=True, eq=False)
class Entry:
    """A tool in its place in the catalog. `lost_to` is another origin that holds its bare name."""

    name: str
    tool: Tool
    source: Source
    tier: Literal["always", "summoned", "archived"]
    set_effect: Effect | None = None
    lost_to: str = ""

    @property
    def effect(self) -> Effect:
        return self.set_effect or self.tool.effect

    @property
    def built_in(self) -> bool:
        return self.source.precedence is Precedence.BUILT_IN

    @property
    def identity(self) -> str:
        """What a grant binds to, so that it never passes to a newcomer that takes the name."""
        return f"{self.source.precedence.name.lower()}/{self.source.origin}/{self.tool.name}"

    @cached_property
    def spec(self) -> ToolSpec:
        tool = self.tool
        destructive = self.effect == "destructive"
        return ToolSpec(
            self.name, tool.description, tool.parameters, tool.aliases, tool.parameter_aliases, destructive
        )

    @cached_property
    def offered(self) -> ToolSpec:
        """The spec as a model is shown it. What the person wrote in Python is shown whole."""
        if self.source.precedence is Precedence.PYTHON:
            return self.spec
        return distil(self.spec, _DESCRIPTION_CHARS)


class Catalog:
    def __init__(self, suppliers: Sequence[Supplier], settings: ToolSettings, warn: Warn) -> None:
        self._suppliers = suppliers
        self._settings = settings
        self._warn = warn
        self._spellings: dict[str, Entry] = {}
        self.sources: Sequence[Source] = ()
        self.entries: Sequence[Entry] = ()
        """All but the archived ones. It is a new object after each change."""
        self.specs: Sequence[ToolSpec] = ()
        self.refresh()

    def get(self, spelling: str) -> Entry | None:
        """By name, `origin__name`, `origin:name` or `fs.read`. An archived tool is found too."""
        spellings = self._spellings
        return spellings.get(spelling) or spellings.get(safe_name(spelling.replace(":", "__", 1)))

    def namesakes(self, entry: Entry) -> str:
        """A sentence on the tools that lost their name to this one, for a call that may have meant them."""
        losers = [each.name for each in self.entries if each.lost_to and each.tool.name == entry.name]
        return f" Other tools of that name are called: {', '.join(losers)}." if losers else ""

    def refresh(self) -> None:
        """Takes in what has changed, in this process or another."""
        sources = sorted(self._supplied(), key=lambda source: (source.precedence, source.origin))
        if sources != self.sources:
            self.sources = sources
            self._merge()

    def _supplied(self) -> Iterable[Source]:
        for supplier in self._suppliers:
            try:
                yield from supplier()
            except MemagenError as error:
                self._warn(f"Some tools are missing. {error}")

    def _merge(self) -> None:
        tools = [(source, tool) for source in self.sources for tool in source.tools]
        # Prefixed names are given out first, so that no tool can take another's by calling itself so.
        prefixed: dict[str, None] = {}
        for source, tool in tools:
            prefixed[_unused(f"{source.origin}__{tool.name}", prefixed)] = None
        spellings: dict[str, Entry] = {}
        entries = []
        for (source, tool), full_name in zip(tools, prefixed, strict=True):
            bare = safe_name(tool.name)
            holder = spellings.get(bare)
            name = full_name if holder or bare in prefixed else bare
            entry = self._place(tool, source, name, full_name, holder.source.origin if holder else "")
            spellings[name] = spellings[full_name] = entry
            entries.append(entry)
            if holder:
                logging.getLogger("memagen").info("%s holds %s, so another is %s", entry.lost_to, bare, name)
        self._spellings = spellings
        self.entries = [entry for entry in entries if entry.tier != "archived"]
        self.specs = [entry.spec for entry in self.entries]

    def _place(self, tool: Tool, source: Source, name: str, full_name: str, lost_to: str) -> Entry:
        def matches(pattern: str) -> bool:
            return fnmatchcase(name, pattern) or fnmatchcase(full_name, pattern)

        settings = self._settings
        effect = next((effect for pattern, effect in settings.effects.items() if matches(pattern)), None)
        if any(map(matches, settings.archived)):
            return Entry(name, tool, source, "archived", effect, lost_to)
        always = tool.always or any(map(matches, settings.always))
        return Entry(name, tool, source, "always" if always else "summoned", effect, lost_to)


def safe_name(name: str) -> str:
    safe = _UNSAFE.sub("_", name) or "_"
    if len(safe) <= LONGEST_NAME:
        return safe
    return f"{safe[: LONGEST_NAME - 9]}_{hashlib.sha256(safe.encode()).hexdigest()[:8]}"


def _unused(name: str, taken: dict[str, None]) -> str:
    candidate, number = safe_name(name), 1
    while candidate in taken:
        number += 1
        candidate = safe_name(f"{name}_{number}")
    return candidate
