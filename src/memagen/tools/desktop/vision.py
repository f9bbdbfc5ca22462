"""Asks the model in the role `vision` where something is, when the tree does not have it."""

import asyncio
import json
import re
from contextlib import aclosing
from dataclasses import replace

from memagen.catalog.context import Context
from memagen.catalog.tool import ToolResult
from memagen.core.errors import MemagenError
from memagen.core.events import TextDelta
from memagen.core.messages import UserMessage
from memagen.models.exchange import Done, Request
from memagen.tools.desktop.canvas import picture
from memagen.tools.desktop.desk import Desk, Plan, missed
from memagen.tools.desktop.finding import Miss
from memagen.tools.desktop.showing import explain

_SECONDS = 120
_INSTRUCTION = (
    "You are shown a screen of {width} by {height} pixels, and the name of a control. Answer with its centre "
    'in pixels from the top left, as {{"x": 120, "y": 45}}. If it is not there just once, answer: none'
)


def instead(desk: Desk, miss: Miss, label: str, button: str) -> Plan | None:
    """The click is a call of its own, since only then can the gate know what is at the point."""
    if not (miss.absent and desk.services.router.has_role("vision")):
        return None

    async def run(context: Context) -> ToolResult:
        try:
            point, why = await _locate(desk, label, context), "The vision model does not see it either."
        except (MemagenError, TimeoutError) as error:
            point, why = None, f"The vision model could not be asked. {error}".strip()
        if not point:
            return ToolResult(f"{explain(miss)}\n{why}", failed=True)
        arguments = {"x": point[0], "y": point[1], "button": button, "label": label, "device": desk.device}
        call = await context.call("desktop_click_at", arguments)
        text = f'"{label}" is not in the tree, and the vision model sees it at {point}. {call.output}'
        return ToolResult(text, failed=call.status != "ok", refused=call.status == "denied")

    preview = f"{miss.problem}\nShow the screen to the vision model, to ask where it is."
    return replace(missed(miss, label), preview=preview, run=run)


async def _locate(desk: Desk, label: str, context: Context) -> tuple[int, int] | None:
    image, width, height = await picture(desk)
    model = await desk.services.router.role("vision")
    question = UserMessage(json.dumps(label, ensure_ascii=False), (image,))
    system = _INSTRUCTION.format(width=width, height=height)
    answer = ""
    request = Request(system, [question], session=context.caller.root.session)
    async with asyncio.timeout(_SECONDS), aclosing(model.stream(request)) as reply:
        async for event in reply:
            if isinstance(event, TextDelta):
                answer += event.text
            elif isinstance(event, Done):
                answer = answer[event.reasoned :]
    # A model that turned out to be blind was sent no picture, and has made its answer up.
    if not (await model.profile()).sees_images:
        raise MemagenError(f"{model.name} does not see images.")
    return read_point(answer, width, height)


def read_point(answer: str, width: int, height: int) -> tuple[int, int] | None:
    number = r"(-?\d+(?:\.\d+)?)"
    keyed = [re.findall(rf"\b{axis}\W{{0,2}}\s*[:=]\s*\"?{number}", answer, re.IGNORECASE) for axis in "xy"]
    points = list(zip(*keyed, strict=False)) or re.findall(
        rf"[(\[]\s*{number}\s*,\s*{number}\s*[)\]]", answer
    )
    if len(set(points)) != 1:
        return None
    x, y = map(float, points[0])
    if 0 < x < 1 and 0 < y < 1:
        x, y = x * width, y * height
    return (int(x), int(y)) if 0 <= x < width and 0 <= y < height else None
