"""The shell: one command run to its end, or a job in the background, always in the sandbox."""

from memagen.catalog.context import Context
from memagen.catalog.function import tool
from memagen.catalog.tool import Supplier, ToolResult, built_in
from memagen.tools import Services
from memagen.tools.shell.arguments import ALIASES, as_line, need_of, only_looks, preview, seconds
from memagen.tools.shell.jobs import job_tools


def supplier(services: Services) -> Supplier:
    @tool(
        always=True,
        needs=lambda arguments, context: [need_of(services, arguments, context, may_only_look=True)],
        preview=preview,
        coerce=as_line,
        aliases=(
            *("bash", "shell", "sh", "cmd", "exec", "terminal", "run_command", "execute_command"),
            *("run_shell_command", "run_terminal_cmd", "execute_bash", "exec_command", "run_shell"),
        ),
        parameter_aliases=ALIASES,
    )
    async def shell_execute(
        context: Context, command: str, timeout: float | None = None, network: bool = False
    ) -> ToolResult:
        """Run a shell command in the workspace."""
        from memagen.tools.shell.session import Shell

        shell = Shell.of(context, services)
        return await shell.run(command, seconds(timeout), network, only_looks(command, network))

    return built_in("shell", shell_execute, *job_tools(services))
