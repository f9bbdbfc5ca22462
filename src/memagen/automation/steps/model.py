"""A routine: named steps with parameters. Its field names are those of a recipe file, and a stored format."""

import re
from collections.abc import Iterator, Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, JsonValue, model_validator

from memagen.core.messages import JsonObject

_KINDS = {"tool": ("args",), "prompt": ("tools", "role"), "approval": (), "parallel": ()}
"""The key that makes each kind of step, and the keys that go with it alone."""
_UNITS = {"s": 1, "m": 60, "h": 3600}


def _seconds(value: object) -> object:
    found = re.fullmatch(r"(\d+(?:\.\d+)?) ?([smh])", value) if isinstance(value, str) else None
    return float(found[1]) * _UNITS[found[2]] if found else value


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, written: Any) -> Any:
        """In YAML, a key with nothing after it is null."""
        if not isinstance(written, dict):
            return written
        return {
            key: value for key, value in written.items() if value is not None or key not in cls.model_fields
        }


class Parameter(_Part):
    """One with no default is required."""

    type: Literal["string", "integer", "number", "boolean", "array", "object"] = "string"
    description: str = ""
    default: JsonValue = None
    enum: tuple[JsonValue, ...] = ()

    def json_schema(self) -> JsonObject:
        return {"type": self.type} | self.model_dump(mode="json", exclude_defaults=True)


class Step(_Part):
    id: str = ""
    tool: str = ""
    args: dict[str, JsonValue] = Field(default_factory=dict)
    prompt: str = ""
    tools: tuple[str, ...] = ()
    role: str = ""
    approval: str = ""
    parallel: tuple["Step", ...] = ()
    when: bool | str = True
    for_each: str | list[JsonValue] | None = None
    retries: int = Field(default=0, ge=0, le=20)
    timeout: Annotated[float | None, BeforeValidator(_seconds), Field(gt=0)] = None
    on_error: Literal["stop", "continue"] = "stop"

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        kinds = [kind for kind in _KINDS if getattr(self, kind)]
        if len(kinds) != 1:
            raise ValueError(f"A step has exactly one of {', '.join(_KINDS)}")
        for kind, keys in _KINDS.items():
            if kind not in kinds and (stray := [key for key in keys if getattr(self, key)]):
                raise ValueError(f'"{stray[0]}" belongs to a step with "{kind}"')
        if self.parallel and (
            stray := sorted(self.model_dump(exclude_defaults=True).keys() - {"id", "parallel"})
        ):
            raise ValueError(f'"{stray[0]}" belongs to the steps inside a parallel one')
        if self.approval and (self.retries or self.timeout):
            raise ValueError("An approval waits until it is answered, so it has no retries or timeout")
        return self


class Routine(_Part):
    """What a recipe or a macro does. Its result is `output`, or else that of the last step that ran."""

    name: str = Field(pattern=r"^[a-zA-Z0-9_-]{1,64}$")
    description: str = ""
    version: int = Field(default=0, ge=0, lt=2**30)
    parameters: dict[str, Parameter] = Field(default_factory=dict)
    steps: tuple[Step, ...] = Field(min_length=1)
    output: str = ""

    def input_schema(self) -> JsonObject:
        properties = {name: each.json_schema() for name, each in self.parameters.items()}
        required = [name for name, each in self.parameters.items() if each.default is None]
        return {"type": "object", "properties": properties, "required": required}

    def with_defaults(self, values: JsonObject) -> JsonObject:
        return {name: values.get(name, each.default) for name, each in self.parameters.items()}


def numbered(steps: Sequence[Step], within: str = "") -> Iterator[tuple[str, Step]]:
    """Each step with what it is called: its id, or else its place, such as "3" or "3.1"."""
    for number, step in enumerate(steps, 1):
        yield step.id or f"{within}{number}", step


def leaves(steps: Sequence[Step], within: str = "") -> Iterator[tuple[str, Step]]:
    """Like `numbered`, with the members of each parallel step in its place."""
    for name, step in numbered(steps, within):
        yield from leaves(step.parallel, f"{name}.") if step.parallel else [(name, step)]
