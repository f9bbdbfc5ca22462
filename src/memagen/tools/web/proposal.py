"""Tools that wait for the person's approval, and how they differ from those approved before."""

from dataclasses import dataclass
from functools import cached_property
from urllib.parse import urlsplit

from memagen.core.messages import JsonObject
from memagen.tools.web.blueprint import NO_SERVER, Blueprint, brief
from memagen.tools.web.records import Reading


@dataclass(frozen=True)
class Changes:
    added: list[str]
    removed: list[str]
    changed: dict[str, list[str]]
    """For each tool, what is different about it."""

    def __bool__(self) -> bool:
        return bool(self.added or self.removed or self.changed)


@dataclass(frozen=True)
class Proposal:
    site: str
    reading: Reading
    earlier: Reading | None
    """What this address gave when it was last approved."""
    notes: list[str]
    mcp_server: str

    @property
    def listing(self) -> list[JsonObject]:
        return [
            {"name": each.name, "kind": each.kind, "description": each.description}
            | {"inputSchema": self.reading.schema(each), "fields": each.fields, "effect": each.effect}
            | {"method": each.method, "url": None if each.url.startswith(NO_SERVER) else each.url}
            for each in self.reading.tools
        ]

    @cached_property
    def changes(self) -> Changes:
        earlier = self.earlier or Reading(self.reading.address, [])
        old, new = ({each.name: each for each in reading.tools} for reading in (earlier, self.reading))
        differences = {name: self._differences(earlier, old[name], new[name]) for name in new if name in old}
        return Changes(
            [name for name in new if name not in old],
            [name for name in old if name not in new],
            {name: found for name, found in differences.items() if found},
        )

    @property
    def summary(self) -> str:
        """What the person is shown: every tool, or what has changed since they last looked."""
        tools, changes = self.reading.tools, self.changes
        count = f"{len(tools)} tool{'s' * (len(tools) != 1)}"
        lines = [f"{self.site}: {count}, for {', '.join(sorted(hosts(tools))) or 'no server yet'}"]
        mark, added = "+ " if self.earlier else "  ", set(changes.added)
        for tool in (each for each in tools if each.name in added):
            lines.append(
                f"{mark}{tool.name}  {tool.method} {urlsplit(tool.url).path}  {brief(tool.description, 80)}"
            )
        lines += [f"- {name}" for name in changes.removed]
        lines += [f"~ {name}: {'; '.join(found)}" for name, found in changes.changed.items()]
        return "\n".join(lines if changes or not self.earlier else [*lines, "Nothing has changed."])

    def _differences(self, earlier: Reading, old: Blueprint, new: Blueprint) -> list[str]:
        before, after = old.schema["properties"], new.schema["properties"]
        found = [f"now takes {key}" for key in after if key not in before]
        found += [f"no longer takes {key}" for key in before if key not in after]
        found += [f"{key} has changed" for key in after if before.get(key, after[key]) != after[key]]
        if (old.method, old.url) != (new.method, new.url):
            found.append(f"now sends {new.method} {new.url}")
        if old.description != new.description:
            found.append(f'now says "{brief(new.description, 200)}"')
        if not found and earlier.schema(old) != self.reading.schema(new):
            found.append("its schema has changed")
        return found or (["is sent in another way"] if old.plan != new.plan else [])


def hosts(tools: list[Blueprint]) -> set[str]:
    """Everywhere that these tools may send something."""
    urls = []
    for tool in tools:
        urls += [tool.url, tool.plan.get("page", "")]
        urls += [each.get("url", "") for way in tool.plan.get("security", ()) for each in way]
        controls = tool.plan.get("form", {}).get("controls", ())
        urls += [each["target"]["url"] for each in controls if each["target"]]
    return {urlsplit(url).netloc for url in set(urls) if not url.startswith(NO_SERVER)} - {""}
