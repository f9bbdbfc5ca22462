"""A call as the gate sees it: what it needs, who makes it, and the gate's two answers."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, TypeAlias

from memagen.core.approval import Approver
from memagen.core.messages import JsonObject
from memagen.safety.exposure import Exposure

Effect: TypeAlias = Literal["read", "write", "outward", "destructive"]
NeedKind: TypeAlias = Literal[
    "file_read", "file_write", "shell", "http_request", "email_send", "ui_input", "tool_call", "secret_use"
]


@dataclass(frozen=True)
class Need:
    """One thing that a call needs.

    `target` is resolved: an absolute path after links, a command line, a URL, a recipient,
    an application, a tool's name or a vault entry.
    """

    kind: NeedKind
    target: str
    size: int = 0
    """Bytes written or sent."""
    method: str = ""
    """For `http_request`, in capitals."""
    network: bool = False
    """For `shell`: the command asks for the network."""
    read_only: bool = False
    """For `shell`: the command will run in the read-only sandbox."""
    host: str = ""
    """For `secret_use`: where the secret goes."""
    label: str = ""
    """What the target calls itself, such as a button's text."""
    asked: str = ""
    """The label that the call asked for, when `label` was found by matching. The audit keeps both."""
    toggle: str = ""
    """The toggle that governs this need, when its kind does not tell: `code.auto_commit`.

    Under `code.auto_push`, the target is the git command line that the call stands for.
    """


@dataclass(frozen=True)
class Attempt:
    """A repaired and validated call, which has not run yet."""

    tool: str
    """The name in the catalog."""
    identity: str
    """The source and the tool's own name there, which a grant binds to: `mcp/time/get_current_time`."""
    origin: str
    effect: Effect
    arguments: JsonObject
    needs: tuple[Need, ...]
    preview: Callable[[], str]
    """The exact effect, worked out only when the person is asked."""
    built_in: bool = False
    """The tool is Memagen's own, so its needs and effect can be believed."""
    unasked: bool = False
    """A built-in tool that only looks at Memagen's own state, as tool search does."""
    effect_is_set: bool = False
    """The person set this tool's effect in config.toml, so its name says nothing about it."""
    chosen_by_person: bool = False
    confirmed: bool = False
    """The person has confirmed this one call, with `--yes`."""

    @property
    def own_name(self) -> str:
        """What its source calls the tool."""
        return self.identity.split("/", 2)[-1]

    @property
    def long_name(self) -> str:
        return f"{self.origin}__{self.own_name}"

    @property
    def remote(self) -> bool:
        """An MCP or web tool, which sends its arguments to its own server whatever its effect says."""
        return self.identity.startswith(("mcp/", "web/"))


@dataclass(frozen=True)
class Caller:
    """Who makes the calls of one session."""

    session: str
    workspace: Path
    actor: str = "owner"
    rules: tuple[str, ...] = ()
    """The `--allow` rules."""
    approver: Approver | None = None
    background: bool = False
    """Counts against the daily cap, and waits in the inbox for an approval."""
    inbox: bool = False
    """With no approver, a denial leaves a request in the inbox and names its id."""
    parent: "Caller | None" = None
    """A subagent may do only what its parent may, and only with the tools that `only` matches."""
    only: tuple[str, ...] = ("*",)
    exposure: Exposure = field(default_factory=Exposure)
    scope: str = ""
    """Grants stored with this as their session apply too, as a schedule's do to each of its runs."""
    web_checks: frozenset[str] = frozenset()
    """For an actor `browser…`: which of "session", "csrf", "origin" and "host" its request passed."""

    @property
    def root(self) -> "Caller":
        """The caller whose rules and grants count: a subagent has none of its own."""
        return self.parent.root if self.parent else self


@dataclass(frozen=True)
class Lease:
    """Leave to run one exact call, once. Its audit entry is already committed."""

    seq: int
    call_hash: str
    expires: float
    session: str
    tool: str
    needs: tuple[Need, ...]
    grant: str = ""
    actor: str = "owner"
    urls: tuple[str, ...] = ()
    """The patterns of the rule that covered its request, which a redirect has to stay within."""


@dataclass(frozen=True)
class Denial:
    """`message` says why, and what would cover the call. `request` is its id in the inbox, if it has one."""

    message: str
    request: str = ""
