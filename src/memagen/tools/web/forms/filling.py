"""Enters values into a form's controls, and refuses what a browser would."""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ada_url import check_url

from memagen.catalog.tool import ToolError
from memagen.tools.web.forms.model import MOMENTS, TOGGLES, Control, Form
from memagen.tools.web.forms.values import bounds, number, sanitised, steps

_EMAIL = r"[A-Za-z0-9.!#$%&'*+/=?^_`{|}~-]+@[^\s@,.]+(?:\.[^\s@,.]+)*"
MOMENT_EXAMPLES = dict(
    zip(MOMENTS, ("2025-12-31", "2025-12", "2025-W52", "23:59", "2025-12-31T23:59"), strict=True)
)


def written(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def filled(form: Form, values: Mapping[str, Any], *, validates: bool) -> list[Control]:
    """The form's controls, with values entered by field name. NUL parts the paths of a file control."""
    fields = form.fields
    if gone := [name for name in values if name not in fields]:
        raise ToolError(f'The form no longer has a field "{gone[0]}" that can be filled. Leave it out.')
    changed = {
        name: _field(controls, values[name]) if name in values else controls
        for name, controls in fields.items()
    }
    for name, controls in changed.items():
        if validates and is_missing(controls):
            raise ToolError(f'"{name}" is required, so it cannot be left empty or unticked.')
        for control in controls if validates and name in values else ():
            _check_range(control)
            _check_address(control)
    remaining = {name: iter(controls) for name, controls in changed.items()}
    return [next(remaining[each.name]) if each.editable else each for each in form.controls]


def is_missing(controls: list[Control]) -> bool:
    """Whether a required control of this field is empty."""

    def is_empty(control: Control) -> bool:
        match control.type:
            case "radio":
                return not any(each.checked for each in controls)
            case "checkbox":
                return not control.checked
            case "select":
                chosen = [each for each in control.options if each.selected]
                may_prompt = "multiple" not in control.attributes and chosen == list(control.options[:1])
                return not chosen or (may_prompt and not chosen[0].value)
        return not control.value

    return any("required" in each.attributes and is_empty(each) for each in controls)


def _field(controls: list[Control], value: Any) -> list[Control]:
    first = controls[0]
    if len(controls) == 1 and first.type in ("select", "file"):
        return [_enter(first, value)]
    given = listed(value)
    toggles = [each for each in controls if each.type in TOGGLES]
    ticks = [each for each in given if toggles and isinstance(each, bool)]
    offered = {each.value for each in toggles}
    chosen = [written(each) for each in given if each not in ticks and written(each) in offered]
    rest = [
        each for each in given if not (toggles and isinstance(each, bool)) and written(each) not in offered
    ]
    if len(rest) > len(controls) - len(toggles):
        if toggles:
            raise _not_offered(first, written(rest[-1]), [each.value for each in toggles])
        raise ToolError(f'"{first.name}" has room for {len(controls)} values. Give no more.')
    radio = next((each for each in toggles if each.type == "radio" and each.value in chosen), None)

    def entered(control: Control) -> Control:
        if control.type == "checkbox":
            return replace(control, checked=ticks.pop(0) if ticks else control.value in chosen)
        if control.type == "radio":
            return replace(control, checked=control is radio) if radio else control
        return _enter(control, rest.pop(0)) if rest else control

    return list(map(entered, controls))


def _enter(control: Control, value: Any) -> Control:
    texts = [written(each) for each in listed(value)]
    if control.type == "file":
        return replace(control, value="\0".join(filter(None, texts)))
    if control.type == "select":
        offered = [each.value for each in control.options]
        if unknown := [each for each in texts if each not in offered]:
            raise _not_offered(control, unknown[0], offered)
        places = {offered.index(each) for each in texts}
        options = (replace(each, selected=place in places) for place, each in enumerate(control.options))
        return replace(control, options=tuple(options))
    text = written(value)
    kept = sanitised(control.type, text, control.attributes)
    if text and not kept and control.type in (*MOMENTS, "number"):
        example = MOMENT_EXAMPLES.get(control.type, "12.5")
        raise ToolError(f'"{control.name}" cannot hold "{text[:80]}". Write a {control.type} like {example}.')
    return replace(control, value=kept)


def _check_range(control: Control) -> None:
    given, name = control.attributes, control.name
    if control.type in MOMENTS and control.value:
        first, last = (sanitised(control.type, given.get(key, ""), {}) for key in ("min", "max"))
        whole = control.value + ":00.000"[len(control.value) - 5 :] * (control.type == "time")
        early, late = whole < first, bool(last) and whole[: len(last)] > last
        # A time's range may run through midnight.
        if (early and late) if last and last < first else (early or late):
            raise ToolError(f'"{name}" must be from {first or "any"} to {last or "any"}.')
    if control.type == "number" and (value := number(control.value)) is not None:
        low, high = bounds("number", given)
        if low is not None and value < low:
            raise ToolError(f'"{name}" must be at least {given["min"]}.')
        if high is not None and value > high:
            raise ToolError(f'"{name}" must be at most {given["max"]}.')
        if (grid := steps(given)) and abs((count := (value - grid[0]) / grid[1]) - round(count)) > 1e-7:
            raise ToolError(f'"{name}" goes in steps of {float(grid[1]):g} from {float(grid[0]):g}.')


def _check_address(control: Control) -> None:
    name, value = control.name, control.value
    if value and control.type == "url" and not check_url(value):
        raise ToolError(f'"{name}" must be a whole URL, such as https://example.org/.')
    addresses = value.split(",") if "multiple" in control.attributes else [value]
    if value and control.type == "email" and not all(re.fullmatch(_EMAIL, each) for each in addresses):
        raise ToolError(f'"{name}" must be an email address, such as name@example.org.')


def _not_offered(control: Control, value: str, offered: list[str]) -> ToolError:
    choices = json.dumps(offered[:30], ensure_ascii=False)[:1000]
    return ToolError(f'"{control.name}" does not offer "{value[:80]}". Choose from {choices}.')
