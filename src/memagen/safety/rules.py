"""A rule: which tools may have which needs met. `--allow` gives one, and a grant stores one."""

import glob
import re
from dataclasses import dataclass, fields
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import Path

from memagen.core.errors import UsageError
from memagen.safety.calls import Attempt, Need, NeedKind
from memagen.safety.outward import destinations
from memagen.safety.patterns import URL, command_matches, names_host, path_matches, split_url, url_matches


class SimpleCommand(Need):
    """One command of a parsed line. A pattern matches only these, so its `*` never spans two."""


@dataclass(frozen=True)
class Rule:
    """Every field that is set is a constraint. The field names are a stored format."""

    tool: str = "*"
    identity: str = ""
    """A glob such as `mcp/time/*`, so that the rule never passes to a newcomer that takes a name."""
    kind: NeedKind | None = None
    targets: tuple[str, ...] = ()
    workspace: str = ""
    max_bytes: int | None = None
    methods: tuple[str, ...] = ()
    network: bool = True
    labels: tuple[str, ...] = ()
    hosts: tuple[str, ...] = ()

    def __str__(self) -> str:
        tool = self.identity if self.identity and self.tool == "*" else self.tool
        return f"{tool}:{' | '.join(self.targets)}" if self.targets else tool

    @property
    def in_words(self) -> str:
        """For a person. The rule that an approved file change leaves names no tool that they know."""
        if (self.tool, self.identity, self.kind) == ("*", "built_in/*", "file_write"):
            return f"all writes in {self.workspace}"
        return str(self)

    @property
    def constraints(self) -> dict[str, object]:
        """Those that its `TOOL:PATTERN` form does not show."""
        others = (field for field in fields(self) if field.name not in {"tool", "targets"})
        return {each.name: value for each in others if (value := getattr(self, each.name)) != each.default}

    def covers(self, need: Need, attempt: Attempt, workspace: Path) -> bool:
        if not (
            self.kind in (None, need.kind)
            and self.workspace in ("", str(workspace))
            and (not self.identity or fnmatchcase(attempt.identity, self.identity))
            and (self.max_bytes is None or need.size <= self.max_bytes)
            and (self.network or not need.network)
            and (not self.methods or need.kind != "http_request" or need.method in self.methods)
            and (not self.labels or need.kind != "ui_input" or _any_folded(self.labels, need.label))
            and (not self.hosts or need.kind != "secret_use" or host_listed(need.host, self.hosts))
        ):
            return False
        if self._spells_origin(attempt):
            return True
        # The long name counts only where the rule spells it, or `git*` would cover all of a server "github".
        by_long_name = "__" in self.tool and fnmatchcase(attempt.long_name, self.tool)
        return (by_long_name or fnmatchcase(attempt.tool, self.tool)) and (
            not self.targets or any(self._matches(each, need, attempt, workspace) for each in self.targets)
        )

    def names_destination(self, need: Need, attempt: Attempt, workspace: Path) -> bool:
        """Whether this rule, which covers the need, says where the data goes."""
        to_own_server = need.kind == "tool_call" or (attempt.remote and need in attempt.needs)
        if to_own_server and (self.identity or self.tool.strip("*?_")):
            return True
        matching = [each for each in self.targets if self._matches(each, need, attempt, workspace)]
        match need.kind:
            case "http_request" | "email_send":
                return any(map(names_host, matching))
            case "shell":
                hosts = {url.host for url in map(split_url, URL.findall(need.target)) if url}
                return any(_pins(pattern, need.target, hosts) for pattern in matching)
        return any(pattern.strip("*?:/") not in {"", "http", "https"} for pattern in matching)

    def _spells_origin(self, attempt: Attempt) -> bool:
        """`origin:name` is a spelling of a tool's name, which reads like TOOL:PATTERN."""
        return (
            attempt.remote
            and self.tool == attempt.origin
            and any(fnmatchcase(attempt.own_name, pattern) for pattern in self.targets)
        )

    def _matches(self, pattern: str, need: Need, attempt: Attempt, workspace: Path) -> bool:
        if pattern in ("*", need.target, glob.escape(need.target)):
            return True
        match need.kind:
            case "file_read" | "file_write":
                return path_matches(pattern, need.target, workspace)
            case "shell":
                return isinstance(need, SimpleCommand) and command_matches(pattern, need.target)
            case "http_request":
                return url_matches(pattern, need.target)
            case "ui_input" if split_url(need.target):
                return url_matches(pattern, need.target)
            case "email_send" | "ui_input":
                return _any_folded((pattern,), need.target)
        if fnmatchcase(need.target, pattern):
            return True
        # For a tool call or a secret, a pattern that was typed with no kind is about where the call goes.
        places = [each for each in attempt.needs if each.kind == "http_request"] or destinations(attempt)
        return (
            self.kind is None
            and bool(places)
            and all(self._matches(pattern, place, attempt, workspace) for place in places)
        )


@lru_cache(maxsize=256)
def parse_rule(text: str) -> Rule:
    """Reads `TOOL` or `TOOL:PATTERN`. A door calls it early, so that a wrong rule is a usage error."""
    tool, colon, pattern = (part.strip() for part in text.partition(":"))
    if not re.fullmatch(r"[\w.*?\[\]!-]+", tool, re.ASCII) or pattern.startswith("//"):
        problem = "it does not begin with a tool's name"
    elif colon and not pattern:
        problem = "nothing follows its colon"
    elif "\0" in pattern:
        problem = "it holds a NUL character"
    else:
        return Rule(tool.replace(".", "_"), targets=(pattern,) if pattern else ())
    raise UsageError(
        f'Cannot read the rule "{text}": {problem}. '
        "Write TOOL or TOOL:PATTERN, such as fs_write or 'shell_execute:pytest *'."
    )


def host_listed(host: str, listed: tuple[str, ...]) -> bool:
    """A host is NAME or NAME:PORT, and a listed name with no port stands for all of its ports."""
    url = host if "://" in host else f"https://{host}"
    return any(
        url_matches(f"[{each}]" if re.fullmatch(r"\w*:\w*:[\w:]*", each) else each, url) for each in listed
    )


def _any_folded(patterns: tuple[str, ...], text: str) -> bool:
    return any(fnmatchcase(text.casefold(), pattern.casefold()) for pattern in patterns)


def _pins(pattern: str, command: str, hosts: set[str]) -> bool:
    """A command's pattern names where it goes by being exact, or by spelling each host in it."""
    spelled = {url.host for url in map(split_url, URL.findall(pattern)) if url}
    return pattern in (command, glob.escape(command)) or (bool(hosts) and hosts <= spelled)
