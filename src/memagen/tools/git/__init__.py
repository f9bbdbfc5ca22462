"""The git tools, which alone may write `.git`."""

from typing import TYPE_CHECKING

from memagen.catalog.context import Context
from memagen.catalog.function import tool
from memagen.catalog.tool import Supplier, Tool, ToolError, ToolResult, built_in
from memagen.core.messages import JsonObject
from memagen.safety.calls import Need
from memagen.tools import Services

if TYPE_CHECKING:
    from memagen.tools.git.commit import Commit
    from memagen.tools.git.push import Push
    from memagen.tools.git.repository import Repository


def supplier(services: Services) -> Supplier:
    return built_in("git", *_reading_tools(services), _commit_tool(services), _push_tool(services))


def _open(services: Services, context: Context) -> "Repository":
    from memagen.tools.git.repository import Repository

    return Repository(services, context.workspace)


def _reading_tools(services: Services) -> list[Tool]:
    @tool(effect="read", needs=lambda *_: [Need("shell", "git status", read_only=True)])
    async def git_status(context: Context) -> str:
        """Show the git branch and which files are changed, staged or untracked."""
        return await _open(services, context).status()

    @tool(
        effect="read",
        needs=lambda *_: [Need("shell", "git diff", read_only=True)],
        parameter_aliases={"cached": "staged", "ref": "revision", "target": "revision", "file": "path"},
    )
    async def git_diff(context: Context, path: str = ".", staged: bool = False, revision: str = "") -> str:
        """Show uncommitted changes as a git diff, or the changes between commits.

        Args:
            revision: A commit or branch to compare with, or a range such as main..HEAD.
        """
        return await _open(services, context).diff([path], staged, revision)

    @tool(
        effect="read",
        needs=lambda *_: [Need("shell", "git log", read_only=True)],
        parameter_aliases={"max_count": "limit", "n": "limit", "count": "limit", "file": "path"},
    )
    async def git_log(context: Context, limit: int = 20, path: str = ".", revision: str = "") -> str:
        """List recent git commits: the history of the repository, a branch or a file."""
        return await _open(services, context).log(limit, path, revision)

    return [git_status, git_diff, git_log]


def _commit_tool(services: Services) -> Tool:
    def plan(arguments: JsonObject, context: Context) -> "Commit":
        from memagen.tools.git.commit import Commit

        return Commit(_open(services, context), **arguments)

    @tool(
        needs=lambda *call: [Need("shell", plan(*call).line, toggle="code.auto_commit")],
        preview=lambda *call: plan(*call).preview(),
        parameter_aliases={"files": "paths", "path": "paths", "msg": "message"},
    )
    async def git_commit(
        context: Context, message: str, paths: list[str] | None = None, new_branch: str = ""
    ) -> ToolResult:
        """Stage changes and commit them to git, after running the project's tests and hooks.

        Args:
            paths: The files or folders to commit. By default, every change, new files included.
            new_branch: Create this branch and commit there.
        """
        return await plan({"message": message, "paths": paths, "new_branch": new_branch}, context).make()

    return git_commit


def _push_tool(services: Services) -> Tool:
    def plan(arguments: JsonObject, context: Context) -> "Push":
        from memagen.tools.git.push import Push

        return Push(_open(services, context), **arguments)

    @tool(
        effect="outward",
        needs=lambda *call: [Need("shell", plan(*call).line, network=True, toggle="code.auto_push")],
        preview=lambda *call: plan(*call).preview(),
    )
    async def git_push(context: Context, remote: str = "", branch: str = "", force: bool = False) -> str:
        """Push a git branch's commits to a remote. By default, the current branch to its own remote."""
        push = plan({"remote": remote, "branch": branch, "force": force}, context)
        if context.lease and push.line != context.lease.needs[0].target:
            raise ToolError("The current branch changed after this push was allowed. Call git_push again.")
        return await push.send()

    return git_push
