"""Reads, repairs and checks the arguments of a call, for the parser, the dispatcher and the proxy alike."""

import json
from functools import lru_cache
from itertools import islice
from typing import TYPE_CHECKING, Any

from memagen.core.messages import JsonObject, ToolSpec
from memagen.parsing.coercion import coerce
from memagen.parsing.cursor import compiled
from memagen.parsing.literals import Unreadable, parse_literal
from memagen.parsing.schemas import part, required
from memagen.parsing.signature import signature

if TYPE_CHECKING:
    from jsonschema_rs import Validator

__all__ = ["Unreadable", "check", "coerce", "read_arguments"]

MAX_FAULTS = 5
MAX_FAULT_LENGTH = 240
MAX_ENCODINGS = 3


def read_arguments(text: str) -> JsonObject:
    """The object in an argument string. Raises Unreadable, whose `reason` is cut_off or malformed."""
    value: Any = text
    for _ in range(MAX_ENCODINGS):
        value = _decoded(value.strip())
        if value is None or value == []:
            return {}
        if isinstance(value, dict):
            return value
        if not isinstance(value, str):
            break
    raise Unreadable("malformed", "the arguments are not an object")


def _decoded(text: str) -> Any:
    if fenced := compiled(r"(?s)```\w*+(.*)```").fullmatch(text):
        text = fenced[1]
    try:
        return json.loads(text or "null", parse_float=parse_literal, parse_constant=parse_literal)
    except (ValueError, RecursionError):
        if not text.lstrip().startswith(("{", '"', "'", "`")):
            raise Unreadable("malformed", "the arguments are not an object") from None
        return parse_literal(text)


def check(arguments: JsonObject, spec: ToolSpec) -> str | None:
    """What is wrong with the arguments, in words for the model, or None if they are valid."""
    validator = _validator(json.dumps(spec.parameters, default=str))
    if validator is None:
        # The tool's own server is the judge of a schema that does not compile.
        faults = [
            f'"{key}" is a required property' for key in required(spec.parameters) if key not in arguments
        ]
    else:
        try:
            if validator.is_valid(arguments):
                return None
            errors = islice(validator.iter_errors(arguments), MAX_FAULTS)
            faults = [_fault(error.instance_path, error.message) for error in errors]
        except ValueError as error:
            faults = [f"they are not valid JSON text ({error})"]
    if not faults:
        return None
    return f"Invalid arguments for {spec.name}: {'; '.join(faults)}. Expected {signature(spec)}"


def _fault(path: list[str | int], message: str) -> str:
    # A message quotes the value, which may be a whole file, before it says what is wrong.
    if len(message) > MAX_FAULT_LENGTH:
        message = f"{message[: MAX_FAULT_LENGTH // 2]}…{message[-MAX_FAULT_LENGTH // 2 :]}"
    return f"{'.'.join(map(str, path))}: {message}" if path else message


@lru_cache(maxsize=1024)
def _validator(schema_text: str) -> "Validator | None":
    import jsonschema_rs

    schema = json.loads(schema_text)
    if "json-schema.org" not in part(schema, "$schema", str):
        schema.pop("$schema", None)
    try:
        return jsonschema_rs.validator_for(schema, offline=True, validate_formats=False)
    except (ValueError, jsonschema_rs.ReferencingError):
        return None
