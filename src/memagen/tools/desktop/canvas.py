"""Plans the calls that go by position, for what has no tree."""

import io
import time

from memagen.catalog.context import Context
from memagen.catalog.tool import ToolError, ToolResult
from memagen.core.errors import MissingExtraError
from memagen.core.images import LARGEST_IMAGE, as_image
from memagen.core.messages import Image
from memagen.safety.calls import Need
from memagen.tools.desktop.desk import AFTER_INPUT, FRESH_SECONDS, Desk, Plan, missed, window_of
from memagen.tools.desktop.finding import Match, Miss, Query, everything, meaning
from memagen.tools.desktop.keyboard import check_surface, one_window, tree_or_nothing
from memagen.tools.desktop.node import BUTTONS, Tree

LONGEST_SIDE = 1568
"""Providers scale a larger picture down, and the points that their models then give are wrong."""
_MOST_NOTCHES = 50


async def picture(desk: Desk) -> tuple[Image, int, int]:
    """The screen, with the picture's width and height."""
    try:
        import PIL.Image
    except ImportError as error:
        raise ToolError(str(MissingExtraError("A screenshot", "desktop"))) from error

    await desk.settle()
    size = _shrunk(*await desk.backend.screen.size())
    shot = PIL.Image.open(io.BytesIO(await desk.backend.screen.capture())).convert("RGB").resize(size)
    for kind in ("PNG", "JPEG"):
        shot.save(saved := io.BytesIO(), kind)
        if saved.tell() <= LARGEST_IMAGE // 2:
            break
    image = as_image(saved.getvalue())
    assert image, "Pillow wrote it"
    return image, *size


async def screenshot(desk: Desk) -> Plan:
    async def run(context: Context) -> ToolResult:
        image, width, height = await picture(desk)
        return ToolResult(
            f"The screen, {width}×{height}. desktop_click_at takes its points.", images=(image,)
        )

    return Plan([], "Take a picture of the whole screen, for the model.", run)


async def click_at(desk: Desk, x: int, y: int, button: str = "left", label: str = "") -> Plan:
    full = await desk.backend.screen.size()
    width, height = _shrunk(*full)
    if not (0 <= x < width and 0 <= y < height):
        raise ToolError(f"({x}, {y}) is not on the screen, which is {width}×{height}.")
    point = round(x * full[0] / width), round(y * full[1] / height)
    app, under = judged = await _at(desk, point)
    seen = time.monotonic()

    async def run(context: Context) -> str:
        if time.monotonic() - seen > FRESH_SECONDS and await _at(desk, point) != judged:
            raise ToolError(f"Nothing was clicked, since what is at ({x}, {y}) has changed. Look again.")
        await desk.backend.screen.click(*point, button)
        desk.expect(AFTER_INPUT)
        return f"Clicked at ({x}, {y}) in {app}."

    labels = ", ".join(dict.fromkeys(filter(None, (under, label))))
    preview = f"Click ({button}) at ({x}, {y}) in {app}" + f': "{labels}"' * bool(labels)
    return Plan([Need("ui_input", app, label=labels, asked=label)], preview, run)


async def scroll(desk: Desk, direction: str, amount: int = 3, label: str = "", window: str = "") -> Plan:
    if not 0 < amount <= _MOST_NOTCHES:
        raise ToolError(f'"amount" is in notches of the wheel, from 1 to {_MOST_NOTCHES}.')
    found: Match | Miss
    if label:
        found = await desk.find(Query(label, window=window))
    else:
        tree = await desk.read()
        front = None if window else window_of(await desk.backend.screen.surface(), tree)
        chosen = front or one_window(desk, window, tree)
        found = chosen if isinstance(chosen, Miss) else Match(chosen, (chosen.root,))
    if isinstance(found, Miss):
        return missed(found, label or window)
    desk.own.check(found.window)

    async def run(context: Context) -> str:
        point = await desk.point_of(found)
        await desk.backend.screen.scroll(*point, direction, amount)
        desk.expect(2 * AFTER_INPUT)
        return f"Scrolled {direction} in {found.window.app}."

    return Plan([Need("ui_input", found.window.app)], f"Scroll {direction} in {found.window.app}", run)


def _shrunk(width: int, height: int) -> tuple[int, int]:
    scale = min(1.0, LONGEST_SIDE / max(width, height))
    return round(width * scale), round(height * scale)


async def _at(desk: Desk, point: tuple[int, int]) -> tuple[str, str]:
    """The application at a point, and the label of the button there, so that no label is got around."""
    tree: Tree = await tree_or_nothing(desk)
    surface = await desk.backend.screen.surface(point)
    if not surface:
        return "desktop", ""
    check_surface(desk, surface, tree)
    if not (window := window_of(surface, tree)):
        return surface.app, ""
    labels: list[str] = []
    for each in [window] if surface.title else [each for each in tree.windows if each.pid == window.pid]:
        nodes = [match.node for match in everything(each) if match.node.role in BUTTONS | {"label"}]
        await desk.backend.measure(each, nodes)
        under = [node for node in nodes if node.label and node.bounds and node.bounds.holds(*point)]
        labels += (meaning(each, node) for node in under)
    return window.app, ", ".join(labels)
