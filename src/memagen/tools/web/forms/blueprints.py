"""Describes a form as a tool: its name, and one property for each field."""

import re
from dataclasses import replace
from decimal import Decimal
from typing import Any
from urllib.parse import urlsplit

from memagen.core.messages import JsonObject
from memagen.tools.web.blueprint import Blueprint, brief, object_schema, plain_name, unused
from memagen.tools.web.forms.filling import MOMENT_EXAMPLES, is_missing
from memagen.tools.web.forms.model import MOMENTS, TEXTS, TOGGLES, Control, Form
from memagen.tools.web.forms.values import NUMBER, bounds, steps
from memagen.tools.web.patterns import is_portable

_FORMATS = {"email": "email", "url": "uri", "date": "date", "password": "password"}
_SECRET = "{{secret:NAME}}"
_PLAIN_BUTTON = re.compile(r"(?i)submit( query)?|send|go|ok|continue|next|enter")
_SIGN_IN_BUTTON = re.compile(r"(?i)(sign|log) ?(in|on)")


def form_blueprint(form: Form, page_title: str, plan: JsonObject) -> Blueprint:
    """`plan` says where the form is found again. With a `page` in it, no hidden value is kept."""
    buttons = button_names(form)
    first = next(iter(buttons.values()), None)
    target = form.target_of(first)
    fields = _property_names(form)
    properties = {fields[name]: _field(controls, target.validates) for name, controls in form.fields.items()}
    required = [fields[name] for name, each in form.fields.items() if target.validates and is_missing(each)]
    if len(buttons) > 1:
        plan = plan | {"button": unused("button", properties)}
        choice = {"type": "string", "enum": list(buttons), "default": next(iter(buttons))}
        properties[plan["button"]] = choice | {"description": "The button to press"}
    label = first.label if first else ""
    path = urlsplit(target.url).path.partition(";")[0]
    if form.is_search:
        name, description = "search", f"Search {page_title or 'the site'}."
    else:
        names = (plain_name(each).lower() for each in (form.title, label, path, page_title))
        name = "sign_in" if signs_in(form, label) else next(filter(None, names), "form")
        name = "_".join(name.split("_")[:6])
        titles = ", on ".join(dict.fromkeys(filter(None, (form.title, page_title))))
        pressing = f' and press "{label}"' if label else ""
        route = "in the browser" if plan.get("browser") else f"{target.method} {path}"
        description = f"{titles or 'A web form'}: fill in the form{pressing} ({route})."
    only_gets = not plan.get("browser") and all(
        form.target_of(each).method == "GET" for each in (first, *form.buttons)
    )
    return Blueprint(
        name=name,
        kind="search" if form.is_search else "form",
        description=description,
        effect="destructive" if form.deletes else "read" if only_gets else "outward",
        method=target.method,
        url=plan["page"] if plan.get("browser") else without_query(target.url),
        schema=object_schema(properties, required),
        fields=fields,
        plan=plan | {"form": _stored(_without_state(form) if plan.get("page") else form)},
    )


def without_query(url: str) -> str:
    """The part of a form's address that stays the same from one visit to the next."""
    return re.sub(r"(?i);jsessionid=[^/]*", "", url.partition("?")[0])


def button_names(form: Form) -> dict[str, Control]:
    named: dict[str, Control] = {}
    for number, button in enumerate(form.buttons, 1):
        named[f"{button.label} ({number})" if button.label in named else button.label] = button
    return named


def signs_in(form: Form, label: str) -> bool:
    """It takes a name and a password and nothing else, and its button says no more than that."""
    typed = sorted(each.type == "password" for each in form.controls if each.editable and each.type in TEXTS)
    plain = not label or _PLAIN_BUTTON.fullmatch(label) or _SIGN_IN_BUTTON.fullmatch(label)
    is_new = any("new-password" in each.attributes.get("autocomplete", "") for each in form.controls)
    return typed == [False, True] and bool(plain) and not is_new


def _without_state(form: Form) -> Form:
    """Tokens and prefilled passwords are credentials, and are read afresh at each call."""

    def kept(control: Control) -> Control:
        if target := control.target:
            return replace(control, target=replace(target, url=without_query(target.url)))
        return replace(control, value="") if control.type == "password" else control

    controls = tuple(kept(each) for each in form.controls if each.editable or each.target)
    return replace(form, controls=controls, target=replace(form.target, url=without_query(form.target.url)))


def _stored(form: Form) -> JsonObject:
    controls = [
        vars(each)
        | {"options": [vars(option) for option in each.options], "target": each.target and vars(each.target)}
        for each in form.controls
    ]
    return vars(form) | {"target": vars(form.target), "controls": controls}


def _property_names(form: Form) -> dict[str, str]:
    """A field whose name any provider takes keeps it."""
    names = form.fields
    taken = {name for name in names if re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name)}
    properties = {name: name for name in names}
    for name in [name for name in names if name not in taken]:
        properties[name] = unused(plain_name(name) or "field", taken)
        taken.add(properties[name])
    return properties


def _field(controls: list[Control], validates: bool) -> JsonObject:
    first, kinds = controls[0], {each.type for each in controls}
    if kinds == {"checkbox"} and len(controls) == 1:
        return _described({"type": "boolean", "default": first.checked}, _label(first))
    if len(kinds) == 1 and first.type in TOGGLES:
        choices = [(each.value, each.label, each.checked) for each in controls]
        return _choice(first.group or first.name, choices, several=first.type == "checkbox")
    if len(controls) == 1:
        return _control(first, validates)
    if kinds.intersection(TOGGLES):
        ticks = ", ".join(f"{each.value} ({each.label})" for each in controls if each.type in TOGGLES)
        schema = {"type": "array", "items": {"type": ["string", "boolean"]}}
        return _described(schema, first.group, f"The values to tick, of {ticks}, then any text to enter")
    items = [_control(each, validates) for each in controls]
    labels = "; ".join(each.pop("description", "") for each in items)
    defaults = [each.pop("default", "") for each in items]
    shapes = [each for place, each in enumerate(items) if each not in items[:place]]
    repeated: JsonObject = {"type": "array", "items": shapes[0] if len(shapes) == 1 else {"anyOf": shapes}}
    repeated |= {"maxItems": len(items)} | ({"default": defaults} if any(defaults) else {})
    return _described(repeated, f"One value for each of: {labels}")


def _control(control: Control, validates: bool) -> JsonObject:
    kind, given, label = control.type, control.attributes, _label(control)
    if kind == "select":
        choices = [(each.value, each.label, each.selected) for each in control.options]
        return _choice(label, choices, several="multiple" in given)
    if kind == "file":
        path: JsonObject = {"type": "string"}
        accepted = f" ({given['accept']})" if given.get("accept") else ""
        schema = {"type": "array", "items": path} if "multiple" in given else path
        return _described(schema, label, f"The path of a workspace file{accepted}")
    schema, hint = _number(control) if kind in ("number", "range") else _text(control)
    if not validates:  # The page has switched the browser's checks off.
        schema = {key: schema[key] for key in ("format", "default") if key in schema}
        schema["type"] = ["number", "string"] if kind in ("number", "range") else "string"
    unchecked = "Required" if not validates and "required" in given else ""
    return _described(schema, label, hint, unchecked)


def _text(control: Control) -> tuple[JsonObject, str]:
    kind, given = control.type, control.attributes
    schema: JsonObject = {"type": "string"}
    if kind in _FORMATS and "multiple" not in given:
        schema["format"] = _FORMATS[kind]
    if control.value and kind != "password":
        schema["default"] = control.value
    if kind in MOMENTS:
        limits = "".join(f", {key} {given[key]}" for key in ("min", "max") if given.get(key))
        return schema, f"Like {MOMENT_EXAMPLES[kind]}{limits}"
    if kind == "color":
        return schema, "Like #rrggbb"
    for key in ("minLength", "maxLength"):
        if re.fullmatch("[0-9]{1,9}", length := given.get(key.lower(), "").strip()):
            schema[key] = int(length)
    if kind == "password":  # The limits are on the secret, and must not refuse its placeholder.
        schema.pop("maxLength", None)
        if schema.get("minLength", 0) >= len(_SECRET) - len("NAME") + 2:
            del schema["minLength"]
        return schema, f"Write {_SECRET} to use a vault entry"
    if kind == "textarea" or not given.get("pattern"):
        return schema, ""
    pattern = f"^(?:{given['pattern']}){'' if 'required' in given else '?'}$"
    if "multiple" not in given and is_portable(given["pattern"]) and is_portable(pattern):
        schema["pattern"] = pattern
    return schema, given.get("title", "")


def _number(control: Control) -> tuple[JsonObject, str]:
    def plain(value: Decimal) -> float:
        return int(value) if value == int(value) else float(value)

    grid = steps(control.attributes)
    whole = grid is not None and all(each == int(each) for each in grid)
    # Text is taken too, since "0.50" and "007" are sent as they are typed, and "" empties the box.
    schema: JsonObject = {"type": ["integer" if whole else "number", "string"], "pattern": f"^({NUMBER})?$"}
    limits = zip(("minimum", "maximum"), bounds(control.type, control.attributes), strict=True)
    schema |= {key: plain(value) for key, value in limits if value is not None}
    if control.value:
        schema["default"] = plain(Decimal(control.value))
    return schema, f"In steps of {plain(grid[1])}" if grid and grid[1] != 1 else ""


def _choice(label: str, choices: list[tuple[str, str, bool]], *, several: bool) -> JsonObject:
    """Each choice is its value, its label and whether it starts chosen."""
    values = list(dict.fromkeys(value for value, _, _ in choices))
    chosen = [value for value, _, is_chosen in choices if is_chosen]
    one: JsonObject = {"type": "string", "enum": values} if values else {"type": "string"}
    schema: dict[str, Any] = {"type": "array", "items": one} if several else one
    if chosen:
        schema["default"] = chosen if several else chosen[0]
    meanings = (
        f'"{value}" is {text}' for value, text, _ in choices if text.lower() not in ("", value.lower())
    )
    return _described(schema, label, ", ".join(meanings))


def _label(control: Control) -> str:
    return ": ".join(dict.fromkeys(filter(None, (control.group, control.label)))) or control.name


def _described(schema: JsonObject, *sentences: str) -> JsonObject:
    return schema | {"description": brief(". ".join(filter(None, sentences)), 4000)}
