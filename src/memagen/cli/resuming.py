"""Opens the runtime on the session that `--session` or `--continue` names."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from memagen.cli.opening import open_runtime
from memagen.core.errors import UsageError

if TYPE_CHECKING:
    from memagen.runtime import Runtime


def open_session(
    session: str | None, latest: bool, workspace: Path | None, **settings: Any
) -> tuple["Runtime", str]:
    """The runtime and the session's id, which is empty for a new one."""
    if session is not None and latest:
        raise UsageError("--session and --continue each name a session. Give only one of them.")
    runtime = open_runtime(workspace, **settings)
    if latest:
        earlier = runtime.log.sessions(workspace=runtime.workspace)
        if not earlier:
            raise UsageError(f"There is no session to continue in {runtime.workspace}. Leave out --continue.")
        return runtime, earlier[0].id
    if session is None:
        return runtime, ""
    found = runtime.log.find(session)
    if found.kind != "conversation":
        raise UsageError(f"{found.id} is a {found.kind} session, and only a conversation can be continued.")
    if workspace is None and Path(found.workspace) != runtime.workspace:
        runtime.warn(f"Going on in that session's workspace, {found.workspace}.")
        runtime = open_runtime(Path(found.workspace), **settings)
    return runtime, found.id
