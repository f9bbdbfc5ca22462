"""An API description with the files that it refers to, and the references between their parts."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar
from urllib.parse import unquote, urljoin

from memagen.core.errors import MemagenError
from memagen.core.messages import JsonObject
from memagen.tools.web.openapi.loading import LARGEST_DOCUMENT, UnboundedError, load

_MOST_FILES = 2000
Kind = TypeVar("Kind", dict[str, Any], list[Any], str)


def part(holder: Any, key: str, kind: type[Kind]) -> Kind:
    """A member of the kind that it should be, or an empty one, so that one flaw spoils nothing else."""
    value = holder.get(key) if isinstance(holder, dict) else None
    return value if isinstance(value, kind) else kind()


def is_description(value: Any) -> bool:
    if not isinstance(value, dict):
        return False
    versions = (value.get("openapi"), value.get("swagger"))
    return any(isinstance(each, str | int | float) and str(each)[:1] in ("2", "3") for each in versions)


@dataclass
class Document:
    root: JsonObject
    address: str
    """An http or file URL."""
    others: dict[str, Any] = field(default_factory=dict)
    warnings: dict[str, None] = field(default_factory=dict)

    @property
    def is_swagger(self) -> bool:
        return "openapi" not in self.root

    def warn(self, text: str) -> None:
        self.warnings[text[:400]] = None

    async def gather(self, read: Callable[[str], Awaitable[str]]) -> None:
        """Reads every file that a reference reaches. Those references become absolute."""
        waiting, size = self._make_absolute(self.root, self.address), 0
        while waiting:
            if (address := waiting.pop()) in self.others:
                continue
            self.others[address] = None
            try:
                text = await read(address)
                if (size := size + len(text)) > LARGEST_DOCUMENT or len(self.others) > _MOST_FILES:
                    raise UnboundedError("The description", "refers to too much")
                self.others[address] = load(text, address)
            except UnboundedError:
                raise
            except MemagenError as error:
                self.warn(f"A file that the description refers to is left out. {error}")
            waiting |= self._make_absolute(self.others[address], address)

    def target(self, reference: str) -> Any:
        """What a reference points at, or None."""
        address, _, pointer = reference.partition("#")
        node = self.others.get(address) if address else self.root
        if pointer and not pointer.startswith("/"):
            return None
        for step in pointer.split("/")[1:]:
            key = unquote(step).replace("~1", "/").replace("~0", "~")
            if isinstance(node, list):
                node = {str(place): each for place, each in enumerate(node)}
            node = node.get(key, node.get(step)) if isinstance(node, dict) else None
        return node

    def follow(self, node: Any) -> JsonObject:
        """The object at the end of any references, under what is written beside them."""
        seen = set()
        while (reference := part(node, "$ref", str)) and reference not in seen:
            seen.add(reference)
            if not isinstance(target := self.target(reference), dict):
                self.warn(f"{reference} leads nowhere, so it is read as any value.")
                target = {}
            node = target | {key: each for key, each in node.items() if key != "$ref"}
        return node if isinstance(node, dict) else {}

    def _make_absolute(self, tree: Any, address: str) -> set[str]:
        files, waiting, seen = set(), [tree], set()
        while waiting:
            node = waiting.pop()
            if not isinstance(node, dict | list) or id(node) in seen:
                continue
            seen.add(id(node))
            waiting += node.values() if isinstance(node, dict) else node
            written, _, pointer = part(node, "$ref", str).partition("#")
            if isinstance(node, dict) and (written or (pointer and address != self.address)):
                try:
                    file = urljoin(address, written)
                except ValueError:
                    continue
                node["$ref"] = f"{'' if file == self.address else file}#{pointer}"
                files.add(file)
        return files - {self.address}
