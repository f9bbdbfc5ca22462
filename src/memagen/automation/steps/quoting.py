"""Places values in a shell command so that each stays text, inside the author's own quotes too."""

import re
import shlex
from collections.abc import Iterator, Mapping
from typing import Any

import tree_sitter
import tree_sitter_bash

from memagen.automation.steps.templates import Raw, TemplateError, as_text, render_text
from memagen.core.messages import new_id

# Where the shell reads quotes in another way, or not at all.
_UNQUOTABLE = {
    "heredoc_body": "a here-document",
    "heredoc_start": "a here-document",
    "comment": "a comment",
    "ansi_c_string": "$'…'",
    "arithmetic_expansion": "arithmetic",
    "c_style_for_statement": "arithmetic",
    "((": "arithmetic",
    "[[": "[[ … ]]",
    "`": "backticks",
    "expansion": "${…}",
    "subscript": "an index",
    "variable_name": "a variable's name",
    "ERROR": "a line that does not parse",
}


def render_command(text: str, scope: Mapping[str, Any]) -> str:
    mark, values = f"v{new_id().encode().hex()}x", list[Any]()

    def place(value: Any) -> str:
        if isinstance(value, Raw):
            return value
        values.append(value)
        return f"{mark}{len(values) - 1}x"

    line = render_text(text, scope, place).encode()
    root = tree_sitter.Parser(tree_sitter.Language(tree_sitter_bash.language())).parse(line).root_node

    def quoted(found: re.Match[bytes]) -> bytes:
        node = root.descendant_for_byte_range(*found.span()) or root
        place = next((_UNQUOTABLE[kind] for kind in _around(node) if kind in _UNQUOTABLE), "")
        if not place and line[: found.start()].endswith((b"\\", b"$")) and node.type != "raw_string":
            place = "the place after a backslash or a dollar sign"
        if place:
            raise TemplateError(
                f"A value cannot be quoted in {place}. Give it as a word of the command, "
                "as in: printf %s {{ value }} | program"
            )
        value = values[int(found[1])]
        if quote := {"raw_string": "'", "string_content": '"', "string": '"'}.get(node.type):
            return f"{quote}{_word(value)}{quote}".encode()
        return " ".join(map(_word, value if isinstance(value, list) else [value])).encode()

    return re.sub(rf"{mark}(\d+)x".encode(), quoted, line).decode()


def _word(value: Any) -> str:
    """Bare, "a=b" could be an assignment, and "a,b" two words inside the author's braces."""
    text = as_text(value)
    return f"'{text}'" if shlex.quote(text) == text and re.search("[=,]", text) else shlex.quote(text)


def _around(node: tree_sitter.Node | None) -> Iterator[str]:
    """The kind of each node that holds this one, and of the token that opens it."""
    while node:
        yield node.type
        yield from (child.type for child in node.children[:1] if not child.is_named)
        node = node.parent
