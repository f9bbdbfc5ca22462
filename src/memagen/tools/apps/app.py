"""An app that was added: its elements, and how to reach it. The field names are a stored format."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from memagen.tools.apps.elements import Element


@dataclass(frozen=True)
class Program:
    argv: Sequence[str]
    imports_from: str = ""
    reads: Sequence[str] = ()
    """Its own source, which the sandbox shows it."""
    is_given: bool = False
    """The person wrote its command."""


@dataclass(frozen=True)
class App:
    name: str
    framework: str
    path: str
    elements: Sequence[Element]
    programs: Mapping[str, Program] = field(default_factory=dict)
    network: bool = False
    url: str = ""
    package: str = ""
    device: str = ""

    @property
    def runs(self) -> str:
        """Where its actions go, for a person."""
        if self.framework == "android":
            device = "the attached device" if self.device == "android" else self.device
            return f"Android: {self.package} on {device}"
        return f"the browser: {self.url}" if self.url else f"the sandbox: {', '.join(self.programs)}"

    def to_text(self) -> str:
        return json.dumps(vars(self) | {"elements": [each.to_json() for each in self.elements]}, default=vars)

    @classmethod
    def from_text(cls, text: str) -> "App":
        stored = json.loads(text)
        stored["elements"] = [Element(**each) for each in stored["elements"]]
        stored["programs"] = {name: Program(**each) for name, each in stored["programs"].items()}
        return cls(**stored)
