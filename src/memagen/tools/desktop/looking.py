"""Plans the calls that only read the tree: dump and wait."""

import asyncio
import time

from memagen.catalog.context import Context
from memagen.catalog.tool import ToolResult
from memagen.core.messages import JsonObject
from memagen.tools.desktop.desk import Desk, Plan
from memagen.tools.desktop.finding import (
    Match,
    Miss,
    Query,
    blocker,
    everything,
    names,
    nearest,
    no_window,
    windows_called,
)
from memagen.tools.desktop.labels import plain, roles_called
from memagen.tools.desktop.node import Node, Tree
from memagen.tools.desktop.showing import completeness, explain, outline, placed, quoted

_LONGEST_WAIT = 120
_DRAWING_SECONDS = 0.4
_NO_WINDOWS = "No window with an accessibility tree is open. desktop_screenshot shows what has none."


async def dump(desk: Desk, window: str = "", role: str = "") -> Plan:
    roles = roles_called(role)

    async def run(context: Context) -> ToolResult:
        if (idle := desk.pace.idle()) < _DRAWING_SECONDS:
            await asyncio.sleep(_DRAWING_SECONDS - idle)
        tree = await desk.read()
        chosen = windows_called(window, tree.windows)
        if window and not chosen:
            return ToolResult(explain(no_window(window, tree)), failed=True)
        lines: list[str] = [] if chosen or tree.gaps else [_NO_WINDOWS]
        elements: list[JsonObject] = []
        for each in chosen:
            if reason := desk.own.reason(each):
                lines.append(f"A window of {each.app} is off limits, since {reason}.")
                continue
            dialog = blocker(each, tree.windows)
            text, data = outline(each, roles, f", blocked by {quoted(dialog.title)}" if dialog else "")
            lines += text
            elements += data
        lines += [completeness(tree.gaps)] * bool(tree.gaps)
        shown = "\n".join(lines) + tree.advice * (not window)
        return ToolResult(shown, details={"elements": elements, "complete": not tree.gaps})

    return Plan([], f"Read the text and controls of {quoted(window) if window else 'every window'}.", run)


async def wait(
    desk: Desk, label: str, role: str = "", window: str = "", gone: bool = False, seconds: float = 10
) -> Plan:
    query, seconds = Query(label, roles_called(role), window), min(max(seconds, 0), _LONGEST_WAIT)

    def says_it(node: Node) -> bool:
        texts = [*names(node), "" if node.role == "password" else node.value]
        fits = not query.roles or node.role in query.roles
        return fits and any(plain(label) in plain(text) for text in texts)

    def present(tree: Tree) -> list[Match]:
        windows = [each for each in windows_called(window, tree.windows) if not desk.own.reason(each)]
        return [match for each in windows for match in (Match(each, (each.root,)), *everything(each))]

    async def run(context: Context) -> ToolResult | str:
        end = time.monotonic() + seconds
        while True:
            tree = await desk.read()
            found = [each for each in present(tree) if says_it(each.node)]
            if found and not gone:
                return f"Found the {placed(found[0])}."
            if gone and not (found or tree.gaps):
                return f'"{label}" is gone.'
            if time.monotonic() >= end:
                problem = (
                    f'"{label}" did not {"go" if gone else "appear"} in {seconds:g} seconds.{tree.advice}'
                )
                return ToolResult(
                    explain(Miss(problem, found or nearest(query, present(tree)), tree.gaps)), True
                )
            await asyncio.sleep(0.15)

    return Plan([], f'Watch the screen for "{label}".', run)
