"""What search reads of a tool."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from memagen.search.words import split_name, words


@dataclass(frozen=True)
class Document:
    name: str
    server: str
    description: str
    schema: object

    @classmethod
    def of(cls, tool: Mapping[str, Any]) -> Self:
        server, description = str(tool.get("server") or ""), str(tool.get("description") or "")
        return cls(tool["name"], server, description, tool.get("inputSchema"))

    def parameters(self) -> str:
        properties = self.schema.get("properties") if isinstance(self.schema, Mapping) else None
        parts = []
        for name, schema in properties.items() if isinstance(properties, Mapping) else ():
            parts.append(split_name(name))
            if isinstance(schema, Mapping):
                parts.append(str(schema.get("description") or ""))
        return " ".join(parts)

    def text(self) -> str:
        return f"{split_name(self.server)} {split_name(self.name)} {self.description} {self.parameters()}"

    def terms(self) -> Counter[str]:
        return Counter(words(self.text()))
