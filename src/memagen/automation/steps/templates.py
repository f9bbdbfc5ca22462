"""Sandboxed Jinja templates that keep types: "{{ n }}" is a number, and "n is {{ n }}" is text."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache, lru_cache
from typing import Any

from jinja2 import StrictUndefined, Template, Undefined, meta, nodes, pass_context
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment

from memagen.core.errors import MemagenError, did_you_mean

_SECRET = re.compile(r"\{\{\s*secret:[^{}'\"\\]+\}\}")
_WHOLE = re.compile(r"\{\{-?((?:(?!\{\{|\}\}).)+?)-?\}\}", re.DOTALL)
_LARGEST = 10_000_000
_PLACE = "place a value"  # Not a name that a template can spell.


class TemplateError(MemagenError):
    """A template cannot be read or filled in."""


class Raw(str):
    """Text that the `raw` filter has exempted from shell quoting."""


def render(value: Any, scope: Mapping[str, Any]) -> Any:
    """Fills in each string of a JSON value. What is filled in is never read as a template again."""
    if not is_template(value):
        return value
    if isinstance(value, dict):
        return {key: render(each, scope) for key, each in value.items()}
    if isinstance(value, list):
        return [render(each, scope) for each in value]
    whole = _WHOLE.fullmatch(_keeping_secrets(value))
    if not whole:
        return render_text(value, scope)
    with _explained(value):
        return _plain(_expression(whole[1])(scope))


def render_text(text: str, scope: Mapping[str, Any], place: Callable[[Any], str] | None = None) -> str:
    """`place` gives what stands in the text for each value."""
    with _explained(text):
        return _template(text).render({**scope, _PLACE: place or as_text})


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    return "" if value is None else json.dumps(value, ensure_ascii=False)


def is_template(value: Any) -> bool:
    if isinstance(value, dict | list):
        return any(map(is_template, value.values() if isinstance(value, dict) else value))
    return isinstance(value, str) and bool(re.search(r"\{[{%]", _SECRET.sub("", value)))


def braced(expression: str) -> str:
    """A condition or a loop's list may be written with or without its braces."""
    return expression.strip() if is_template(expression) else f"{{{{ {expression} }}}}"


def literal(value: Any) -> Any:
    """A JSON value written so that it renders as itself, whatever braces it holds."""
    if not is_template(value):
        return value
    if isinstance(value, dict):
        return {key: literal(each) for key, each in value.items()}
    if isinstance(value, list):
        return [literal(each) for each in value]
    pieces = re.compile(r"[{\r]+")  # Jinja would also turn "\r\n" into "\n".
    return pieces.sub(lambda found: f"{{{{ {json.dumps(found[0])} | raw }}}}", value)


def names_in(text: str) -> set[tuple[str, ...]]:
    """What a template reads: `("week",)`, and for a step `("steps", "notes")` and its field too."""
    with _explained(text):
        tree = _environment().parse(_keeping_secrets(text))
        found: set[tuple[str, ...]] = {(name,) for name in meta.find_undeclared_variables(tree)}
    paths = map(_path, tree.find_all((nodes.Getattr, nodes.Getitem)))
    return found | {path for path in paths if path[:1] == ("steps",)}


def _path(node: nodes.Node) -> tuple[str, ...]:
    match node:
        case nodes.Name(name=name):
            return (name,)
        case nodes.Getattr(node=inner, attr=key) | nodes.Getitem(node=inner, arg=nodes.Const(value=key)):
            return (*start, str(key)) if (start := _path(inner)) else ()
    return ()


class _Sandbox(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset({"*", "**"})

    def getattr(self, obj: Any, attribute: str) -> Any:
        """A field called `items` or `keys` is the field, and not the method of that name."""
        if isinstance(obj, Mapping) and attribute in obj:
            return obj[attribute]
        return super().getattr(obj, attribute)

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if operator == "**":
            size = int(left).bit_length() * abs(right) * 1000
        elif sized := [each for each in (left, right) if isinstance(each, str | list | tuple)]:
            size = len(sized[0]) * (right if sized[0] is left else left)
        else:
            size = 0
        if size > _LARGEST:
            raise OverflowError("the result would be too large")
        return super().call_binop(context, operator, left, right)


@cache
def _environment() -> _Sandbox:
    @pass_context
    def finalize(context: Context, value: Any) -> Any:
        return context[_PLACE](value if isinstance(value, Raw) else _plain(value))

    # Jinja's comments begin with "{#", which a shell's ${#name} would open.
    environment = _Sandbox(
        undefined=StrictUndefined,
        finalize=finalize,
        keep_trailing_newline=True,
        comment_start_string="{##",
        comment_end_string="##}",
    )
    environment.filters |= {"raw": lambda value: Raw(as_text(_plain(value))), "from_json": json.loads}
    environment.filters["tojson"] = lambda value: json.dumps(_plain(value), ensure_ascii=False)
    # A resumed run must fill in its templates as the first one did.
    del environment.filters["random"], environment.globals["lipsum"]
    return environment


@lru_cache(maxsize=512)
def _template(text: str) -> Template:
    return _environment().from_string(_keeping_secrets(text))


@lru_cache(maxsize=512)
def _expression(text: str) -> Callable[[Mapping[str, Any]], Any]:
    return _environment().compile_expression(text, undefined_to_none=False)


def _keeping_secrets(text: str) -> str:
    """`{{secret:NAME}}` is for the tool to fill in, under the gate."""
    return _SECRET.sub(lambda found: f'{{{{ "{found[0]}" | raw }}}}', text)


def _plain(value: Any) -> Any:
    if isinstance(value, Undefined):
        missing, holder = str(value._undefined_name), value._undefined_obj
        if isinstance(holder, Mapping):
            raise LookupError(f'there is no "{missing}".{did_you_mean(missing, holder)}')
        value._fail_with_undefined_error()
    if isinstance(value, str):
        return str.__str__(value)
    if value is None or isinstance(value, int | float):
        return value
    if isinstance(value, Mapping):
        return {str(key): _plain(each) for key, each in value.items()}
    if callable(value):
        raise TypeError("it gives a function, and not a value")
    return [_plain(each) for each in value]


@contextmanager
def _explained(text: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # An expression can raise whatever Python can.
        shown = text if len(text) <= 80 else f"{text[:79]}…"
        cause = str(error).partition("\n")[0]
        raise TemplateError(f"Cannot fill in {shown!r}: {cause}{'.' * (cause[-1:] not in '.?')}") from error
