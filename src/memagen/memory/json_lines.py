"""Reads a file of JSON objects, so that each error can name its line."""

import json
from pathlib import Path
from typing import NamedTuple, TypeVar

from pydantic import BaseModel, ValidationError

from memagen.core.decoding import read_text
from memagen.core.errors import UsageError
from memagen.core.messages import JsonObject
from memagen.core.pasted import as_pasted, plain_json

Shape = TypeVar("Shape", bound=BaseModel)


class Line(NamedTuple):
    place: str
    value: JsonObject


def read_lines(path: Path) -> list[Line]:
    """Objects may also be spread over several lines, or stand in one array."""
    text, decoder = plain_json(as_pasted(read_text(path))), json.JSONDecoder()
    lines: list[Line] = []
    position, number = 0, 1
    while True:
        start = position
        while position < len(text) and text[position] in " \t\n,[]":
            position += 1
        if position == len(text):
            return lines
        number += text.count("\n", start, position)
        try:
            value, end = decoder.raw_decode(text, position)
        except (ValueError, RecursionError):
            value = None
        if not isinstance(value, dict):
            raise UsageError(
                f"{path}, line {number}: this is no JSON object. Mend or remove it. Nothing was read."
            )
        lines.append(Line(f"{path}, line {number}", value))
        number += text.count("\n", position, end)
        position = end


def checked(shape: type[Shape], line: Line) -> Shape:
    try:
        return shape.model_validate(line.value)
    except ValidationError as error:
        first = error.errors()[0]
        problem = f"{'.'.join(map(str, first['loc'][:1]))}: {first['msg']}".removeprefix(": ")
        raise UsageError(f"{line.place}: {problem}. Mend or remove it. Nothing was read.") from None
