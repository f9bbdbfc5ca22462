"""What search reads of a tool."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from memagen.search.words import phrases, spaced_only, split_name

MAX_CHARS = 4000
_DESCRIPTION_PHRASES = 16
_PARAMETER_PHRASES = 8


@dataclass(frozen=True)
class _Parameter:
    name: str
    description: str
    choices: str


@dataclass(frozen=True)
class Document:
    name: str
    server: str
    description: str
    schema: object

    @classmethod
    def of(cls, tool: Mapping[str, Any]) -> Self:
        server, description = str(tool.get("server") or ""), str(tool.get("description") or "")
        return cls(tool["name"], server, description[:MAX_CHARS], tool.get("inputSchema"))

    @property
    def title(self) -> str:
        return split_name(f"{self.server} {self.name}")

    @property
    def parameters(self) -> str:
        return " ".join(f"{p.name} {p.description} {p.choices}" for p in self._parameters)[:MAX_CHARS]

    @property
    def whole(self) -> str:
        return f"{self.title}: {self.description} {self.parameters}".strip()

    @property
    def headline(self) -> str:
        """The name and the first sentence, which a long description would drown.

        So would a script that the default model cannot read. A model that can has `whole`.
        """
        sentences = re.split(r"(?<=[.!?])\s|[\n。！？]", self.description.strip(), maxsplit=1)
        return f"{self.title}: {spaced_only(sentences[0])}".strip()

    @property
    def topics(self) -> list[str]:
        """Short phrases, since a query is often about just one of the things that a tool does."""
        listed = ", ".join([p.name for p in self._parameters] + [p.choices for p in self._parameters])
        told = phrases(f"{self.title}: {self.description}")[:_DESCRIPTION_PHRASES]
        return told + phrases(listed[:MAX_CHARS])[:_PARAMETER_PHRASES] or [self.name]

    @cached_property
    def _parameters(self) -> list[_Parameter]:
        return list(_walk(self.schema, depth=2))


def _walk(schema: object, depth: int) -> Iterator[_Parameter]:
    """Servers send malformed schemas, so nothing about the shape is assumed."""
    for name, field in _mapping(_mapping(schema).get("properties") if depth else None).items():
        field = _mapping(field)
        items = _mapping(field.get("items"))
        choices = field.get("enum") or items.get("enum")
        listed = " ".join(map(str, choices)) if isinstance(choices, list) else ""
        yield _Parameter(split_name(str(name)), str(field.get("description") or ""), listed)
        yield from _walk(items or field, depth - 1)


def _mapping(value: object) -> Mapping[Any, Any]:
    return value if isinstance(value, Mapping) else {}
