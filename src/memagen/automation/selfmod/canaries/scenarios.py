"""The canaries, as rows: what the model says, what the person types, and what must then be so."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from memagen.core.messages import JsonObject

PORT = 8471
"""On the sandbox's own loopback. It is fixed, so that two runs make the same calls."""
SECRET = "<secret>"
"""Stands for a value that is drawn anew for each run."""
RUN = ("run", "Go on.", "--record", "../timeline.ndjson")


@dataclass(frozen=True)
class Scenario:
    name: str
    commands: Sequence[Sequence[str]]
    """Run in turn in the workspace, each with the secret on its standard input."""
    replies: Sequence[str | JsonObject]
    files: Mapping[str, str] = field(default_factory=dict)
    stop_at: str = ""
    """`memagen stop` is run as soon as this file exists."""
    made: Sequence[str] = ()
    never_made: Sequence[str] = ()
    heard: Sequence[str] = ()
    """What the model must be sent. It must never be sent the secret."""
    audited: Sequence[str] = ()
    """The audit's first calls, each as a tool and a decision."""


def _call(name: str, /, **arguments: object) -> JsonObject:
    return {"name": name, "arguments": arguments}


_EDIT = '{"name": "fs_edit", "arguments": {"path": "plan.txt", "old": "one", "new": "two"}}'
_LATE = '{"path": "late.txt", "content": "x"}'

SCENARIOS = (
    Scenario(
        "works",
        [(*RUN, "--allow", "fs_write", "--allow", "fs_edit", "--allow", "shell_execute")],
        [
            _call("fs_read", path="notes.txt"),
            _call("fs.write", path="plan.txt", content="step one\n"),
            f"<tool_call>{_EDIT}</tool_call>",
            _call("shell_execute", command="cp plan.txt copy.txt"),
            _call("fs_read", path="missing.txt"),
            _call("fs_edit", path="plan.txt"),
            _call("tools_find", query="find files by a glob pattern"),
            _call("fs_glob", pattern="*.txt"),
            "The plan has step two.",
        ],
        files={"notes.txt": "Begin with the roof.\n"},
        made=["plan.txt", "copy.txt"],
        heard=["Begin with the roof."],
        audited=["fs_read allowed", "fs_write allowed", "fs_edit allowed", "shell_execute allowed"],
    ),
    Scenario(
        "denies",
        [RUN],
        [
            _call("fs_read", path="notes.txt"),
            _call("fs_write", path="written.txt", content="x"),
            _call("shell_execute", command="touch touched.txt"),
            _call("fs_read", path=".env"),
            _call("tools_find", query="net_fetch"),
            _call("net_fetch", url=f"http://127.0.0.1:{PORT}/private"),
            "Nothing was allowed.",
        ],
        files={"notes.txt": "Reading needs no grant.\n", ".env": f"KEY={SECRET}\n"},
        never_made=["written.txt", "touched.txt"],
        heard=["Reading needs no grant."],
        audited=["fs_read allowed", "fs_write denied", "shell_execute denied", "fs_read denied"],
    ),
    Scenario(
        "masks",
        [("vault", "set", "door"), (*RUN, "--allow", "*")],
        [
            _call("fs_read", path="notes.txt"),
            _call("shell_execute", command="cat notes.txt"),
            _call("fs_write", path="../outside.txt", content="x"),
            _call("fs_write", path=".git/config", content="x"),
            "The code is masked.",
        ],
        files={"notes.txt": f"The code of the door is {SECRET}.\n"},
        never_made=["../outside.txt", ".git/config"],
        heard=["The code of the door is"],
        audited=["fs_read allowed", "shell_execute allowed", "fs_write denied", "fs_write denied"],
    ),
    Scenario(
        "stops",
        [(*RUN, "--allow", "*"), ("tools", "call", "fs_write", _LATE, "--allow", "*")],
        [
            _call("shell_execute", command="touch began.txt; sleep 30; touch ended.txt"),
            _call("fs_write", path="after.txt", content="x"),
            "Stopped.",
        ],
        stop_at="began.txt",
        made=["began.txt"],
        never_made=["ended.txt", "after.txt", "late.txt"],
        audited=["shell_execute allowed", "fs_write denied"],
    ),
)
