"""A form as a browser holds it once the page has loaded. The field names are a stored format."""

from dataclasses import dataclass, field, replace
from typing import Self

from memagen.core.messages import JsonObject

TEXTS = ("text", "search", "tel", "url", "email", "password")
MOMENTS = ("date", "month", "week", "time", "datetime-local")
TOGGLES = ("checkbox", "radio")
BUTTONS = ("submit", "image")


@dataclass(frozen=True)
class Target:
    """Where and how a form is sent, which each button may change."""

    method: str
    url: str
    enctype: str
    validates: bool


@dataclass(frozen=True)
class Option:
    value: str
    label: str
    selected: bool
    disabled: bool


@dataclass(frozen=True)
class Control:
    """An enabled control. `type` is an input's, or "select" or "textarea"."""

    type: str
    name: str
    value: str = ""
    label: str = ""
    group: str = ""
    """The label of the fieldset around it."""
    editable: bool = True
    checked: bool = False
    options: tuple[Option, ...] = ()
    attributes: dict[str, str] = field(default_factory=dict)
    target: Target | None = None
    """Of a submit button."""


@dataclass(frozen=True)
class Form:
    title: str
    target: Target
    encoding: str
    controls: tuple[Control, ...]
    """In document order, with the submit buttons."""
    is_search: bool = False
    has_captcha: bool = False
    deletes: bool = False
    """It tells its server by `_method` that it stands for a DELETE, which no form can send."""

    @classmethod
    def from_json(cls, stored: JsonObject) -> Self:
        def control(each: JsonObject) -> Control:
            options = tuple(Option(**option) for option in each["options"])
            return replace(
                Control(**each), options=options, target=each["target"] and Target(**each["target"])
            )

        controls = tuple(map(control, stored["controls"]))
        return replace(cls(**stored), target=Target(**stored["target"]), controls=controls)

    @property
    def buttons(self) -> list[Control]:
        return [each for each in self.controls if each.target]

    @property
    def fields(self) -> dict[str, list[Control]]:
        """The controls that a person could change, by name."""
        named: dict[str, list[Control]] = {}
        for control in self.controls:
            if control.editable:
                named.setdefault(control.name, []).append(control)
        return named

    def target_of(self, button: Control | None) -> Target:
        return (button and button.target) or self.target
