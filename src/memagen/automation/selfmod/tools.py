"""The tools by which the agent reads Memagen's source and proposes a change. No tool applies one."""

from dataclasses import dataclass

from memagen.agent.parts import Parts
from memagen.automation.selfmod.git import Checkout
from memagen.catalog.context import Context
from memagen.catalog.function import tool
from memagen.catalog.tool import Tool, ToolError, ToolResult
from memagen.core.messages import JsonObject
from memagen.safety.calls import Need
from memagen.safety.paths import is_secret_like


@dataclass(frozen=True, kw_only=True)
class Edit:
    """One replacement."""

    path: str
    old: str = ""
    new: str


def tools(parts: Parts) -> list[Tool]:
    def checkout() -> Checkout:
        return Checkout.at(parts.config.selfmod.checkout)

    def needs(_: JsonObject, context: Context) -> list[Need]:
        keys = ["selfmod.enabled"]
        if context.caller.root.background:
            keys.append("code.allow_core_patch_in_autonomous_loop")
        return [Need("tool_call", "selfmod_propose", toggle=key) for key in keys]

    def preview(arguments: JsonObject, _: Context) -> str:
        edits = [Edit(**each) for each in arguments.get("edits") or ()]
        return f"{arguments['title']}\n{_diff(checkout(), arguments.get('patch', ''), edits)}"

    @tool(effect="read", needs=lambda *_: [Need("tool_call", "selfmod_read", toggle="selfmod.enabled")])
    def selfmod_read(path: str = "") -> str:
        """Read a file of Memagen's own source code as committed, or list one of its folders."""
        path = path.strip("/").removeprefix("./").removesuffix(".")
        files = checkout().files("HEAD")
        if path in files:
            return _committed(checkout(), path)
        folder = f"{path}/" if path else ""
        inside = (
            "".join(each[len(folder) :].partition("/")[:2]) for each in files if each.startswith(folder)
        )
        if listing := "\n".join(dict.fromkeys(inside)):
            return listing
        raise ToolError(f"Memagen's source has no {path}. Read a folder, such as src/memagen, to list it.")

    @tool(needs=needs, preview=preview, parameter_aliases={"diff": "patch", "message": "title"})
    async def selfmod_propose(
        context: Context, title: str, patch: str = "", edits: list[Edit] | None = None
    ) -> ToolResult:
        """Propose a change to Memagen's own source code. It is tested in a sandbox, then waits for review.

        Args:
            title: One line, for the commit.
            patch: A unified diff. Give this or edits.
            edits: Each replaces the exact text `old` in a file by `new`. Without `old`, it makes the file.
        """
        from memagen.automation.selfmod.desk import Desk

        caller = context.caller
        text = _diff(checkout(), patch, edits)
        change = await Desk(parts, caller.root.actor).propose(
            title, text, session=caller.session, recount=True
        )
        details = {"change": change.id, "status": change.status}
        if change.status == "staged":
            told = f"is not applied yet. The user reviews it with `memagen selfmod show {change.id}`."
            return ToolResult(f"The change {change.id} passed its trial, and {told}", details=details)
        failures = [f"{step.name}: {step.detail}" for step in change.evidence if not step.passed]
        lines = [f"The change {change.id} was {change.status}. {change.reason}", *failures]
        lines += filter(None, [Desk(parts).halt()])
        return ToolResult("\n".join(lines), failed=True, refused=change.status == "refused", details=details)

    return [selfmod_read, selfmod_propose]


def _committed(checkout: Checkout, path: str) -> str:
    text = checkout.git("cat-file", "blob", f"HEAD:{path}")
    if is_secret_like(path) or "\0" in text:
        raise ToolError(f"{path} is binary, or by its name holds secrets.")
    return text


def _diff(checkout: Checkout, patch: str, edits: list[Edit] | None) -> str:
    from memagen.automation.selfmod.names import quoted
    from memagen.tools.files.diffs import unified_diff
    from memagen.tools.files.replacing import replace

    if bool(patch.strip()) == bool(edits):
        raise ToolError('Give either "patch" or "edits".')
    present = checkout.files("HEAD")
    before: dict[str, str | None] = {}
    after: dict[str, str] = {}
    for edit in edits or ():
        if (path := edit.path.removeprefix("./")) not in before:
            before[path] = _committed(checkout, path) if path in present else None
        text = after.get(path, before[path])
        if text is None and edit.old:
            raise ToolError(f'Memagen\'s source has no {path}. To make it, leave "old" out.')
        try:
            after[path] = replace(text, edit.old, edit.new, everywhere=False)[0] if text else edit.new
        except ToolError as error:
            raise ToolError(f"{path}: {error}") from error
    for path, text in after.items():
        patch += f"diff --git {quoted(f'a/{path}')} {quoted(f'b/{path}')}\n"
        patch += "new file mode 100644\n" * (before[path] is None)
        if hunks := unified_diff("", before[path], text).split("\n", 2)[2]:
            old = "/dev/null" if before[path] is None else quoted(f"a/{path}")
            patch += f"--- {old}\n+++ {quoted(f'b/{path}')}\n{hunks}"
    return patch
