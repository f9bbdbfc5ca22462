"""Shortens what a model is told about a tool, without changing how the tool is called."""

import re
from typing import Any

from memagen.core.messages import JsonObject, ToolSpec

MAX_EXAMPLES = 2

_NOISE = frozenset({"$schema", "$comment", "title", "example", "examples", "externalDocs", "xml"})
# Only these keywords hold schemas. Anywhere else, "title" may be a parameter's name or part of a value.
_NAMED_SCHEMAS = frozenset({"properties", "patternProperties", "dependentSchemas", "$defs", "definitions"})
_SCHEMAS = frozenset(
    {"items", "prefixItems", "additionalItems", "contains", "additionalProperties", "propertyNames"}
    | {"unevaluatedItems", "unevaluatedProperties", "allOf", "anyOf", "oneOf", "not", "if", "then", "else"}
)

_OPENING = (
    r"(?i)^(?:(?:use|call) this (?:tool|function|endpoint) (?:to|when you (?:need|want) to)"
    r"|(?:this|a|the) (?:tool|function|endpoint|plugin) (?:that |which )?"
    r"(?:(?:allows|enables) (?:you|users|the user) to|lets you|helps you(?: to)?"
    r"|(?:is|can be) (?:used|designed) to)"
    r"|this (?:tool|function|endpoint|plugin)(?= (?!is |has |was |does )\w+s )"
    r"|(?:a )?tool to|allows you to) +"
)
_HEADING = r"(?m)^[ \t]*#{1,6} .*$"
_EXAMPLES = r"(?ims)^[ \t*#]*(?:usage )?examples?(?: usage)?[ \t*]*(?::|$).*?\S.*?(?:\n[ \t]*\n|\Z)"
_SECTION = r"(?im)^[ \t*#]*(?:args|arguments|parameters|params|returns|raises)[ \t*]*:"
_LISTED = r"\((e\.g\.,?|for example,?) ([^()]*)\)"
_SENTENCE_END = r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)[.!?](?= |$)|[。！？]"


def distil(spec: ToolSpec, max_chars: int) -> ToolSpec:
    """The same tool, with each description at most `max_chars` long and the schema's noise gone."""
    return ToolSpec(spec.name, _shorten(spec.description, max_chars), _schema(spec.parameters, "", max_chars))


def summary(description: str, max_chars: int) -> str:
    """What a tool does, on one line: its opening sentences, without a docstring's sections."""
    return _shorten(re.split(_SECTION, description, maxsplit=1)[0].strip() or description, max_chars)


def _schema(schema: Any, name: str, max_chars: int) -> Any:
    if isinstance(schema, list):
        return [_schema(member, name, max_chars) for member in schema]
    if not isinstance(schema, dict):
        return schema
    kept: JsonObject = {}
    for key, value in schema.items():
        if key in _NAMED_SCHEMAS and isinstance(value, dict):
            kept[key] = {inner: _schema(member, inner, max_chars) for inner, member in value.items()}
        elif key in _SCHEMAS:
            kept[key] = _schema(value, name, max_chars)
        elif key not in _NOISE and key != "description":
            kept[key] = value
    # A form's field may have nothing but its label to explain it.
    told = schema.get("description") or (name and schema.get("title"))
    if isinstance(told, str) and _letters(told) != _letters(name) and (told := _shorten(told, max_chars)):
        kept["description"] = told
    return kept


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text.casefold().removeprefix("the "))


def _shorten(text: str, max_chars: int) -> str:
    text = text[: max(max_chars, 0) * 20]
    if len(text) > max_chars:
        text = re.sub(_EXAMPLES, "", text).strip() or text
    text = " ".join((re.sub(_HEADING, "", text).strip() or text.lstrip("# \n")).split())
    if opening := re.match(_OPENING, text):
        text = text[opening.end()].upper() + text[opening.end() + 1 :]
    if len(text) > max_chars:
        text = re.sub(_LISTED, _first_examples, text)
    return _cut(text, max_chars)


def _first_examples(listed: re.Match[str]) -> str:
    examples = re.findall(r"""(?:'[^']*'|"[^"]*"|\[[^\]]*\]|\{[^}]*\}|[^,])+""", listed[2])
    return f"(e.g. {','.join(examples[:MAX_EXAMPLES])})"


def _cut(text: str, max_chars: int) -> str:
    """At the end of a sentence when that keeps enough, else between words and visibly."""
    if len(text) <= max_chars:
        return text
    ends = [end.end() for end in re.finditer(_SENTENCE_END, text) if max_chars // 4 <= end.end() <= max_chars]
    if ends:
        return text[: ends[-1]]
    space = text.rfind(" ", max_chars // 2, max_chars)
    return text[: space if space > 0 else max_chars - 1].rstrip(",;: ") + "…"
