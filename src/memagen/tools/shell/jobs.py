"""The tools that start, read, list and stop background jobs."""

from typing import TYPE_CHECKING

from memagen.catalog.context import Context
from memagen.catalog.function import tool
from memagen.catalog.tool import Tool, ToolResult
from memagen.tools import Services
from memagen.tools.shell.arguments import ALIASES, as_line, need_of, preview

if TYPE_CHECKING:
    from memagen.tools.shell.session import Shell

_ID_ALIASES = dict.fromkeys(("job", "job_id", "bash_id", "shell_id"), "id")
_LONGEST_WAIT = 600


def job_tools(services: Services) -> list[Tool]:
    def shell(context: Context) -> "Shell":
        from memagen.tools.shell.session import Shell

        return Shell.of(context, services)

    @tool(
        needs=lambda *call: [need_of(services, *call)],
        preview=preview,
        coerce=as_line,
        parameter_aliases=ALIASES,
    )
    async def shell_job_start(context: Context, command: str, network: bool = False) -> ToolResult:
        """Start a long-running shell command (a server, watcher or build) as a background job.

        Args:
            network: Needed to reach the network, or for anything else to reach the job's ports.
        """
        return await shell(context).start(command, network)

    @tool(effect="read", waits=True, unasked=True, aliases=("bash_output",), parameter_aliases=_ID_ALIASES)
    async def shell_job_read(context: Context, id: int, wait: float = 2) -> ToolResult:
        """Read a background job's new output, and whether it has finished.

        Args:
            wait: Seconds to wait for it to finish.
        """
        return await shell(context).read(id, min(wait, _LONGEST_WAIT))

    @tool(effect="read", waits=True, unasked=True)
    async def shell_job_list(context: Context) -> str:
        """List this session's background jobs, running or finished."""
        return shell(context).listing()

    @tool(unasked=True, aliases=("kill_shell", "kill_bash"), parameter_aliases=_ID_ALIASES)
    async def shell_job_stop(context: Context, id: int) -> ToolResult:
        """Stop a background job, killing every process that it started."""
        return await shell(context).stop(id)

    return [shell_job_start, shell_job_read, shell_job_list, shell_job_stop]
