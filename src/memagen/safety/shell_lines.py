"""Reads a shell line as its simple commands. This only decides when to ask: the sandbox is the boundary."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

from memagen.safety.paths import is_secret_like

if TYPE_CHECKING:
    from tree_sitter import Node

# The syntax whose meaning is plain from its text. Anything else may run a command that cannot be seen.
_PLAIN = re.compile(
    "program|list|pipeline|subshell|compound_statement|negated_command|redirected_statement|comment"
    "|if_statement|elif_clause|else_clause|while_statement|do_group|command|command_name|word|number"
    r"|string|string_content|raw_string|concatenation|variable_assignments?|\w*variable_name"
    r"|declaration_command|simple_expansion|expansion|file_descriptor|\w+_redirect|heredoc_\w+"
)
_SEQUENCES = {"list", "pipeline", "negated_command"}
_COMMANDS = {"command", "declaration_command", "variable_assignment"}
# The grammar and the shell split words differently at these.
_AMBIGUOUS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f]|\S\\\n|\n\\")
_SUBSTITUTION = re.compile(r"`|\$[(\[]")
_QUOTING = re.compile(r"['\"\\]")
_HARMLESS_REDIRECT = re.compile(r"\d?>&[\d-]|[\d&]?>>?\s*/dev/null")

# Programs that only look, each with the arguments that would make it do more.
_READ_ONLY = {
    "cat|cd|cut|diff|du|echo|grep|head|ls|nl|pwd|stat|tr|true|uname|wc|which|whoami": "",
    "date": r"-\w*s.*|--s.*|\d.*",
    "file": r"-\w*C.*|--co.*",
    "find": "-(delete|exec|execdir|ok|okdir|fls|fprint.*)",
    "rg": "--(pre|hostname-bin).*",
    "sort": r"-\w*o.*|--(o|co).*",
    "tail": r"-\w*[fF].*|--f.*",
    "tree": r"-\w*o.*",
    "git blame": r".*[*?\[].*",
    "git (diff|log|ls-files|rev-parse|show|status)": "--(ou|ext|tex|bin).*|-[bcmprstuwzBCDMRW]*a.*",
}


@dataclass(frozen=True)
class Command:
    text: str
    """As it was written, with its assignments and redirections, and one space between words."""
    words: tuple[str, ...]
    """The program and its arguments, without their quotes."""
    bare: bool
    """It has no assignment, and no redirection that writes."""
    stdin: str = ""
    """A here-document or here-string."""
    expands: bool = False
    """A variable or braces make its words other than they were written."""


@dataclass(frozen=True)
class Line:
    commands: tuple[Command, ...]
    plain: bool
    """All of it was understood, so `commands` is everything that the shell will start."""


@lru_cache(maxsize=64)
def parse(line: str) -> Line:
    import tree_sitter_bash
    from tree_sitter import Language, Parser

    root = Parser(Language(tree_sitter_bash.language())).parse(line.encode(errors="replace")).root_node
    nodes = list(_walk(root))
    commands = tuple(_command(node) for node in nodes if _is_command(node))
    understood = not root.has_error and not _AMBIGUOUS.search(line) and all(map(_is_plain, nodes))
    return Line(commands, understood and bool(commands))


def is_read_only(line: str) -> bool:
    """Whether the line holds only commands of the short list that just look."""
    parsed = parse(line)
    return parsed.plain and all(map(_only_looks, parsed.commands))


def _only_looks(command: Command) -> bool:
    # The sandbox hides a secret-like file, but not the copy that git may keep of it.
    names = (name for word in command.words for name in re.split(r":|\.\.\.?", word))
    if command.words[:1] == ("git",) and any(map(is_secret_like, names)):
        return False
    for program, more in _READ_ONLY.items():
        if re.fullmatch(program, " ".join(command.words[: program.count(" ") + 1])):
            arguments = command.words[1:]
            does_more = more and (command.expands or any(re.fullmatch(more, word) for word in arguments))
            return command.bare and not does_more
    return False


def _walk(root: "Node") -> Iterator["Node"]:
    pending = [root]
    while pending:
        yield (node := pending.pop())
        pending.extend(reversed(node.named_children))


def _text(node: "Node") -> str:
    return (node.text or b"").decode(errors="replace")


def _is_command(node: "Node") -> bool:
    if node.type == "redirected_statement":
        return _redirected(node) is None
    return node.type in _COMMANDS and not (
        node.type == "variable_assignment" and node.parent and node.parent.type in _COMMANDS
    )


def _redirected(statement: "Node") -> "Node | None":
    """The simple command that a statement's redirections belong to. The grammar hangs them on its list."""
    body = statement.child_by_field_name("body")
    while body and body.type in _SEQUENCES:
        body = body.named_children[-1]
    return body if body and body.type == "command" else None


def _is_plain(node: "Node") -> bool:
    match node.type:
        case "expansion":
            return bool(re.fullmatch(r"\$\{\w+\}", _text(node)))
        case "command_name":
            return not re.search(r"[$*?\[{]", _text(node))
        case "word" | "string_content":
            return not _SUBSTITUTION.search(re.sub(r"\\.", "", _text(node)))
        case "heredoc_redirect":
            quoted = re.match(r"\d*<<-?\s*['\"]", _text(node))
            return bool(quoted) or not _SUBSTITUTION.search(_text(node))
    return bool(_PLAIN.fullmatch(node.type))


def _command(node: "Node") -> Command:
    parts = {"command": node.named_children, "redirected_statement": node.children_by_field_name("redirect")}
    pending = list(parts.get(node.type, [node]))
    outer = node.parent
    while outer and outer.type in _SEQUENCES and outer.end_byte == node.end_byte:
        outer = outer.parent
    if outer and outer.type == "redirected_statement" and _redirected(outer) == node:
        pending += outer.children_by_field_name("redirect")
    shown, words, bare, stdin, expands = [], [], True, "", False
    while pending:
        part = pending.pop(0)
        text = _text(part)
        if part.type == "file_redirect":
            # The grammar takes the arguments after a redirection for more destinations.
            pending[:0] = later = part.children_by_field_name("destination")[1:]
            if later:
                text = (part.text or b"")[: later[0].start_byte - part.start_byte].decode().rstrip()
            if _HARMLESS_REDIRECT.fullmatch(text):
                continue
            bare = bare and ">" not in text
        elif part.type in {"heredoc_redirect", "herestring_redirect"}:
            pending[:0] = part.children_by_field_name("argument") + part.children_by_field_name("redirect")
            stdin, text = text, text.partition("\n")[0]
        elif part.type in _COMMANDS:
            bare = False
        else:
            words.append(_unquoted(text))
            expands = expands or _expands(part)
        shown.append(text)
    return Command(" ".join(shown), tuple(words), bare, stdin, expands)


def _expands(word: "Node") -> bool:
    nodes = list(_walk(word))
    unquoted = "".join(_text(each) for each in nodes if each.type == "word")
    return any(each.type.endswith("expansion") for each in nodes) or bool(
        re.search(r"\{.*(,|\.\.).*\}", unquoted)
    )


def _unquoted(word: str) -> str:
    if not _QUOTING.search(word):
        return word
    try:
        return " ".join(shlex.split(word.removeprefix("$") if word[:2] in ("$'", '$"') else word))
    except ValueError:
        return word
