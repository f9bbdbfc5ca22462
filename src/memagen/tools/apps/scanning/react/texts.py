"""The text that an expression or a tag would show, through constants, lists and translations."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

from tree_sitter import Node

from memagen.tools.apps.elements import HOLE
from memagen.tools.apps.scanning.project import Project
from memagen.tools.apps.scanning.react.syntax import (
    TAGS,
    Script,
    Scripts,
    Tag,
    above,
    bare,
    defaults,
    inner,
    pairs,
    source,
    unescaped,
)

_TRANSLATES = re.compile(
    r"\$?t|_{1,2}|tr|i18n|intl|msg|t[A-Z]\w*|(?i:\w*(translate|message|gettext|locali[sz]e))"
)
_TRANSLATING_TAGS = {"FormattedMessage", "Trans", "Translate", "T", "I18n", "Translation", "Message"}
_ENGLISH = re.compile(r"(^|[/._-])(en|en[-_](US|GB|us|gb)|english)[/.]")
_FUNCTIONS = {"arrow_function", "function_expression", "function_declaration", "method_definition"}
_DEEPEST = 14
_MOST_TURNS = 60


@dataclass(frozen=True)
class Spot:
    """An expression in its file. `bound` has the items that the loops around it have reached."""

    script: Script
    node: Node
    bound: Mapping[str, Spot] = field(default_factory=dict)
    depth: int = 0

    def at(self, node: Node) -> Spot:
        return Spot(self.script, node, self.bound, self.depth + 1)


class Texts:
    def __init__(self, project: Project, scripts: Scripts) -> None:
        self._project = project
        self._scripts = scripts

    def is_scanned(self, script: Script) -> bool:
        return script.path.is_relative_to(self._project.path)

    def of(self, spot: Spot) -> list[str]:
        """Each text that it may be: two for `a ? "x" : "y"`. What is unknown in one is a HOLE."""
        found = self.resolve(spot)
        return (self._of(found) if found else [HOLE])[:4]

    def shown(self, spot: Spot, parts: list[Node]) -> list[str]:
        """The text of a tag's children."""
        texts, end = [""], None
        for part in parts:
            gap = " " * (end is not None and (part.start_byte > end or part.type in TAGS))
            texts = [old + gap + new for old in texts for new in self.of(spot.at(part))][:4]
            end = part.end_byte - (part.type in TAGS)
        return texts

    def resolve(self, spot: Spot) -> Spot | None:
        """The expression that a name or a member stands for."""
        node = bare(spot.node)
        if spot.depth > _DEEPEST or node is None:
            return spot if spot.node.type == "jsx_expression" and not node else None
        found: Spot | None = replace(spot, node=node)
        if node.type in {"identifier", "shorthand_property_identifier"}:
            found = self._named(spot, source(node))
        elif node.type in {"member_expression", "subscript_expression"}:
            owner, key = inner(node)[0], inner(node)[-1]
            name = source(key) if node.type == "member_expression" else self.of(spot.at(key))[0]
            found = self.member(spot.at(owner), name)
        elif node.type == "call_expression" and (passed := _passed_through(node)):
            found = spot.at(passed)
        else:
            return found
        return found and self.resolve(replace(found, depth=spot.depth + 1))

    def member(self, spot: Spot, name: str) -> Spot | None:
        if not (owner := self.resolve(spot)):
            return None
        if owner.node.type == "program":
            found = self._scripts.exported(owner.script, name)
            return found and Spot(*found, depth=owner.depth)
        if body := owner.node.type == "enum_declaration" and owner.node.child_by_field_name("body"):
            values = {source(inner(each)[0]): inner(each)[-1] for each in inner(body) if inner(each)}
        else:
            values = pairs(owner.node) if owner.node.type == "object" else {}
        return owner.at(values[name]) if name in values else None

    def turns(self, spot: Spot) -> Iterator[Spot]:
        """The same spot once for each item of the constant lists that it is mapped over."""
        spots = [spot]
        for function in reversed([each for each in above(spot.node) if each.type in _FUNCTIONS]):
            call = function.parent.parent if function.parent else None
            callee = call.child_by_field_name("function") if call else None
            parameters = function.child_by_field_name("parameters")
            first = next(iter(inner(parameters)), None) if parameters else inner(function)[0]
            if callee and first and source(callee.child_by_field_name("property")) in {"map", "flatMap"}:
                pattern = first.child_by_field_name("pattern") or first
                spots = [new for old in spots for new in self._each(old, inner(callee)[0], pattern)]
                spots = spots[:_MOST_TURNS]
        return iter(spots)

    def _each(self, spot: Spot, listed: Node, pattern: Node) -> list[Spot]:
        array = self.resolve(spot.at(listed))
        if not (array and array.node.type == "array" and inner(array.node)):
            return [spot]
        turns = []
        for item in (replace(array, node=each, depth=0) for each in inner(array.node)):
            bound: dict[str, Spot | None] = {source(pattern): item}
            for part in inner(pattern) if pattern.type == "object_pattern" else ():
                key, name = (inner(part) or [part])[0], part.child_by_field_name("value")
                bound[source(name or key)] = self.member(item, source(key))
            if pattern.type == "array_pattern" and item.node.type == "array":
                bound |= dict(zip(map(source, inner(pattern)), map(item.at, inner(item.node)), strict=False))
            turns.append(replace(spot, bound={**spot.bound, **{k: v for k, v in bound.items() if v}}))
        return turns

    def _named(self, spot: Spot, name: str) -> Spot | None:
        if name in spot.bound:
            return spot.bound[name]
        for block in above(spot.node):
            if block.type in {"statement_block", "program"} and (
                node := spot.script.declared(block).get(name)
            ):
                return spot.at(node)
            if block.type in _FUNCTIONS:
                written = block.child_by_field_name("parameters") or block.child_by_field_name("parameter")
                if written and re.search(rf"(?<![\w$.]){re.escape(name)}(?![\w$])", source(written)):
                    usual = defaults(written).get(name)
                    return usual and spot.at(usual)
        found = self._scripts.exported(spot.script, name) if name in spot.script.imports else None
        return found and Spot(*found)

    def _of(self, spot: Spot) -> list[str]:
        node, parts = spot.node, inner(spot.node)
        match node.type:
            case "jsx_text" | "html_character_reference" | "string_fragment" | "number":
                return [unescaped(source(node))]
            case "escape_sequence":
                with suppress(ValueError):
                    return [json.loads(f'"{source(node)}"').encode(errors="replace").decode()]
                return [source(node)[1:]]
            case "string" | "template_string":
                return self.shown(spot, parts)
            case "template_substitution" if parts:
                return self.of(spot.at(parts[0]))
            case "ternary_expression":
                return [text for each in parts[1:] for text in self.of(spot.at(each))]
            case "binary_expression":
                left, right = (self.of(spot.at(each)) for each in (parts[0], parts[-1]))
                how = source(node.child_by_field_name("operator"))
                if how == "+":
                    return [one + other for one in left for other in right]
                return ["", *right] if how == "&&" else [*left, *right] if how in {"||", "??"} else [HOLE]
            case "call_expression":
                return self._translated_call(spot)
            case "jsx_element" | "jsx_self_closing_element":
                return self._of_tag(spot, Tag(node))
            case "null" | "undefined" | "false" | "jsx_expression":
                return [""]
        return [HOLE]

    def _of_tag(self, spot: Spot, tag: Tag) -> list[str]:
        if tag.name in _TRANSLATING_TAGS:
            given = {key: spot.at(value) for key, value in tag.props.items()}
            for spread in tag.spreads:
                found = self.resolve(spot.at(inner(inner(spread)[0])[0])) if inner(inner(spread)[0]) else None
                given |= {key: found.at(value) for key, value in pairs(found.node).items()} if found else {}
            return [self._translated(given, self.shown(spot, tag.children)[0])]
        if tag.word("aria-hidden") == "true" or tag.name in {"svg", "option", "select", "textarea", "style"}:
            return [""]
        if named := tag.props.get("alt") or tag.props.get("aria-label"):
            return self.of(spot.at(named))
        return self.shown(spot, tag.children)

    def _translated_call(self, spot: Spot) -> list[str]:
        callee, given = inner(spot.node)[0], inner(spot.node)[-1]
        name = source(callee.child_by_field_name("property") or callee)
        arguments = [given] if given.type == "template_string" else inner(given)
        if not (_TRANSLATES.fullmatch(name) and arguments):
            return [HOLE]
        settings: dict[str, Spot] = {}
        for each in filter(None, (self.resolve(spot.at(each)) for each in arguments[:3])):
            if each.node.type == "object":
                settings = {key: each.at(value) for key, value in pairs(each.node).items()} | settings
            elif each.node.type == "string" and each.node != bare(arguments[0]):
                settings["defaultValue"] = each
        keys = self.of(spot.at(arguments[0]))
        if keys == [HOLE]:
            return [self._translated(settings, "")]
        return [self._translated(settings, "", key) for key in keys]

    def _translated(self, given: Mapping[str, Spot], written: str, key: str = "") -> str:
        def first(*names: str) -> str:
            return next((self.of(given[name])[0] for name in names if name in given), "")

        key = key or first("id", "i18nKey", "keyName")
        usual = first("defaultMessage", "defaultValue", "message", "defaults", "_") or written.strip()
        text = self._messages.get(key.replace(":", ".")) or usual or self._by_ending(key) or key or HOLE
        return re.sub(r"</?\w+/?>", "", re.sub(r"\{\{.*?\}\}|%?\{.*\}", HOLE, text))

    def _by_ending(self, key: str) -> str:
        """A key may leave out its namespace, which the component names elsewhere."""
        key = key.rpartition(":")[2]
        return self._endings.get(key) or self._endings.get(f"{key}_other", "")

    @cached_property
    def _endings(self) -> dict[str, str]:
        found: dict[str, str] = {}
        for key, text in sorted(self._messages.items(), key=lambda pair: pair[0].count(".")):
            for cut in range(4):
                found.setdefault(key.split(".", cut)[-1], text)
        return found

    @cached_property
    def _messages(self) -> dict[str, str]:
        """The English catalogs: those in the scanned folder, and in its package's usual places."""
        project = self._project
        top = next((each for each in project.upwards() if (each / "package.json").exists()), project.folder)
        near = [] if top == project.path else Project(top).files
        found: dict[str, str] = {}
        for file in dict.fromkeys([*project.files, *near]):
            if file.suffix in {".json", ".js", ".ts"} and _ENGLISH.search(project.name(file)):
                script = self._scripts.at(file)
                tables = [*script.declared(script.root).values(), script.default]
                for table in (each for each in map(bare, tables) if each and each.type == "object"):
                    for key, text in self._flattened(Spot(script, table), ""):
                        found.setdefault(key, text)
                        found.setdefault(f"{file.stem}.{key}", text)
        return found

    def _flattened(self, spot: Spot, prefix: str) -> Iterator[tuple[str, str]]:
        for key, value in pairs(spot.node).items():
            if value.type == "object":
                yield from self._flattened(replace(spot, node=value), f"{prefix}{key}.")
            elif value.type in {"string", "template_string"}:
                is_body = prefix and key in {"defaultMessage", "message"}
                for name in (prefix + key, *[prefix[:-1]] * bool(is_body)):
                    yield name, self.of(spot.at(value))[0]


def _passed_through(call: Node) -> Node | None:
    """What a call gives back as good as unchanged, such as `defineMessages({...})` or `items.filter(...)`."""
    callee, given = inner(call)[0], inner(inner(call)[-1])
    name = source(callee.child_by_field_name("property") or callee)
    if name in {"filter", "slice", "sort", "toUpperCase", "toLowerCase", "trim"} and inner(callee):
        return inner(callee)[0]
    if name == "useMemo" and given:
        return given[0].child_by_field_name("body")
    return given[0] if given and name in {"defineMessages", "defineMessage", "freeze", "useBaseUrl"} else None


def tidy(text: str) -> str:
    """On one line. It is empty when nothing of it is known."""
    text = re.sub(rf"{HOLE}(\s*{HOLE})+", HOLE, " ".join(text.split()))
    return text[:200] if text.strip(f"{HOLE} ") else ""
