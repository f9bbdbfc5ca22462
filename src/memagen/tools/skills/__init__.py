"""Makes a tool of each SKILL.md folder, so that a skill is found by search and read only when called."""

import asyncio
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from memagen.catalog.context import Context
from memagen.catalog.tool import Precedence, Source, Supplier, Tool, ToolResult
from memagen.core.errors import MemagenError
from memagen.core.messages import JsonObject
from memagen.tools import Services

if TYPE_CHECKING:
    from memagen.tools.skills.skill import Skill

_IN_WORKSPACE = (".memagen/skills", ".agents/skills", ".claude/skills", "skills")
_IN_USER_HOME = (".agents/skills", ".claude/skills")
_PARAMETERS: JsonObject = {
    "type": "object",
    "properties": {"file": {"type": "string", "description": "A file of the skill to read instead."}},
    "additionalProperties": False,
}


class _Found(NamedTuple):
    path: str
    bound: Path | None
    """The workspace, for a skill in it. The agent or a cloned project may have made its links."""
    changed: int
    size: int


def supplier(services: Services) -> Supplier:
    places: list[tuple[Path, Path | None]] = [
        *((services.workspace / each, services.workspace) for each in _IN_WORKSPACE),
        (services.home / "skills", None),
    ]
    if user := services.environ.get("HOME") or services.environ.get("USERPROFILE"):
        places += [(Path(user, each), None) for each in _IN_USER_HOME]
    known: dict[_Found, Tool | None] = {}
    sources: Sequence[Source] = ()

    def load(found: _Found) -> Tool | None:
        from memagen.tools.skills.skill import Skill

        try:
            skill = Skill.at(Path(found.path), found.bound)
        except MemagenError as error:
            services.warn(f"The skill {found.path} is left out. {error}")
            return None
        return _as_tool(skill) if skill.for_models else None

    def supply() -> Sequence[Source]:
        nonlocal known, sources
        present = [found for place, bound in places for found in _scan(place, bound)]
        if list(dict.fromkeys(present)) != list(known):
            known = {found: known[found] if found in known else load(found) for found in present}
            # Of two skills with one name, the one in the earlier place is kept.
            tools = {tool.name: tool for tool in reversed(known.values()) if tool}
            sources = (Source("skills", Precedence.BUILT_IN, [*tools.values()][::-1], "skills"),) * bool(
                tools
            )
        return sources

    return supply


def _scan(place: Path, bound: Path | None) -> Iterator[_Found]:
    """It runs before every step, so it reads no file."""
    with suppress(OSError):
        for name in sorted(os.listdir(place)):
            for spelling in ("SKILL.md", "skill.md"):
                with suppress(OSError):
                    facts = os.stat(path := f"{place}{os.sep}{name}{os.sep}{spelling}")
                    yield _Found(path, bound, facts.st_mtime_ns, facts.st_size)
                    break


def _as_tool(skill: "Skill") -> Tool:
    async def run(arguments: JsonObject, context: Context) -> ToolResult:
        return ToolResult(await asyncio.to_thread(skill.read, arguments.get("file", "")))

    return Tool(
        f"skill_{skill.name}",
        skill.description,
        _PARAMETERS,
        run,
        effect="read",
        repeatable=True,
        unasked=True,
        parameter_aliases={"path": "file"},
    )
