"""Reads YAML as plain JSON values, and keeps the line of each."""

import json
import re
from bisect import bisect_left
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, TypeAlias

import yaml

from memagen.core.pasted import as_pasted

Place: TypeAlias = tuple[str | int, ...]

_WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}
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
    _newlines: list[int] = field(default_factory=list)

    @classmethod
    def read(cls, text: str) -> "Document":
        text = as_pasted(text)
        document = cls(_newlines=[found.start() for found in re.finditer("\n", text)])
        try:
            _require_few_values(text)
            root = yaml.compose(text, yaml.BaseLoader)
            document.data = root and document._value(root, ())
        except yaml.MarkedYAMLError as error:
            line = document._line_at(error.problem_mark.index if error.problem_mark else 0)
            hint = f" {_QUOTE}" if "{{" in text.split("\n")[line - 1] else ""
            hint = " Indent with spaces, and not tabs." if "\\t" in str(error.problem) else hint
            raise DocumentError(line, f"This is not valid YAML: {error.problem}.{hint}") from error
        except yaml.reader.ReaderError as error:
            line = document._line_at(error.position)
            raise DocumentError(line, "It holds a control character. Remove it.") from error
        except (ValueError, OverflowError) as error:
            line = document._line_at(text.find("\\U"))
            raise DocumentError(line, "An escape names no character. Write a backslash as \\\\.") from error
        except RecursionError as error:
            raise DocumentError(1, "It is nested too deeply, or holds itself.") from error
        return document

    def line(self, place: Place) -> int:
        """Of the value, or else of the nearest one that holds it."""
        return self._lines.get(place) or (self.line(place[:-1]) if place else 1)

    def _line_at(self, index: int) -> int:
        """As an editor counts. The parser's own count also rises at U+0085, U+2028 and U+2029."""
        return bisect_left(self._newlines, index) + 1

    def _value(self, node: yaml.Node, place: Place) -> Any:
        line = self._lines.setdefault(place, self._line_at(node.start_mark.index))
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
            key_line = self._line_at(key.start_mark.index)
            if not isinstance(key, yaml.ScalarNode):
                raise DocumentError(key_line, _QUOTE)
            if key.value in mapping:
                raise DocumentError(key_line, f'"{key.value}" is given twice. Remove one.')
            self._lines[(*place, key.value)] = key_line
            mapping[key.value] = self._value(each, (*place, key.value))
        merged = mapping.pop("<<") if isinstance(mapping.get("<<"), dict) else {}
        return merged | mapping


def _require_few_values(text: str) -> None:
    """The parser that gives the better errors takes many seconds to reach the limit."""
    if len(text) > _MOST_VALUES and hasattr(yaml, "CBaseLoader"):
        with suppress(yaml.YAMLError):
            values = (each for each in yaml.parse(text, yaml.CBaseLoader) if isinstance(each, yaml.NodeEvent))
            if (extra := next(islice(values, _MOST_VALUES, None), None)) and extra.start_mark:
                raise DocumentError(text.count("\n", 0, extra.start_mark.index) + 1, _TOO_MANY)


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
