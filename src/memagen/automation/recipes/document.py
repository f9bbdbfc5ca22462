"""Reads YAML as plain JSON values, and keeps the line of each."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, TypeAlias

import yaml

from memagen.core.pasted import as_pasted

Place: TypeAlias = tuple[str | int, ...]

_WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}
_LINE_BREAK = r"\r\n|[\r\n\x85\u2028\u2029]"  # All that the YAML parser counts.
_MOST_VALUES = 100_000
_TOO_MANY = f"It has more than {_MOST_VALUES:,} values."
_QUOTE = 'A value that begins with {{, or has a template inside { } or [ ], needs quotes: "{{ name }}".'


class DocumentError(Exception):
    def __init__(self, line: int, problem: str) -> None:
        self.line = line
        self.problem = problem


@dataclass
class Document:
    data: Any = None
    _lines: dict[Place, int] = field(default_factory=dict)

    @classmethod
    def read(cls, text: str) -> "Document":
        document, text = cls(), as_pasted(text)
        try:
            _require_few_values(text)
            root = yaml.compose(text, yaml.BaseLoader)
            document.data = root and document._value(root, ())
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line if error.problem_mark else 0
            hint = f" {_QUOTE}" if "{{" in re.split(_LINE_BREAK, text)[line] else ""
            hint = " Indent with spaces, and not tabs." if "\\t" in str(error.problem) else hint
            raise DocumentError(line + 1, f"This is not valid YAML: {error.problem}.{hint}") from error
        except yaml.reader.ReaderError as error:
            line = text.count("\n", 0, error.position) + 1
            raise DocumentError(line, "It holds a control character. Remove it.") from error
        except (ValueError, OverflowError) as error:
            line = text.count("\n", 0, max(text.find("\\U"), 0)) + 1
            raise DocumentError(line, "An escape names no character. Write a backslash as \\\\.") from error
        except RecursionError as error:
            raise DocumentError(1, "It is nested too deeply, or holds itself.") from error
        return document

    def line(self, place: Place) -> int:
        """Of the value, or else of the nearest one that holds it."""
        return self._lines.get(place) or (self.line(place[:-1]) if place else 1)

    def _value(self, node: yaml.Node, place: Place) -> Any:
        line = self._lines.setdefault(place, node.start_mark.line + 1)
        if len(self._lines) > _MOST_VALUES:
            raise DocumentError(line, _TOO_MANY)
        if not re.fullmatch(r"tag:yaml.org,2002:(str|seq|map)", node.tag):
            raise DocumentError(line, "A recipe holds plain values, with no tags. Put this one in quotes.")
        if isinstance(node, yaml.ScalarNode):
            if re.search("[\ud800-\udfff]", node.value):
                raise DocumentError(line, "Write the character itself, in place of half of a surrogate pair.")
            return node.value if node.style else _plain(node.value)
        if isinstance(node, yaml.SequenceNode):
            return [self._value(each, (*place, index)) for index, each in enumerate(node.value)]
        mapping: dict[str, Any] = {}
        for key, each in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise DocumentError(key.start_mark.line + 1, _QUOTE)
            if key.value in mapping:
                raise DocumentError(key.start_mark.line + 1, f'"{key.value}" is given twice. Remove one.')
            self._lines[(*place, key.value)] = key.start_mark.line + 1
            mapping[key.value] = self._value(each, (*place, key.value))
        merged = mapping.pop("<<") if isinstance(mapping.get("<<"), dict) else {}
        return merged | mapping


def _require_few_values(text: str) -> None:
    """The parser that gives the better errors takes many seconds to reach the limit."""
    if len(text) > _MOST_VALUES and hasattr(yaml, "CBaseLoader"):
        with suppress(yaml.YAMLError):
            values = (each for each in yaml.parse(text, yaml.CBaseLoader) if isinstance(each, yaml.NodeEvent))
            if (extra := next(islice(values, _MOST_VALUES, None), None)) and extra.start_mark:
                raise DocumentError(extra.start_mark.line + 1, _TOO_MANY)


def _plain(text: str) -> Any:
    """YAML 1.1 would turn `no`, `007`, `12:30`, `1.10` and dates into something that was not written."""
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if (
        re.fullmatch(r"-?(0|[1-9]\d{0,30})(\.\d+)?", text, re.ASCII)
        and str(number := json.loads(text)) == text
    ):
        return number
    return text
