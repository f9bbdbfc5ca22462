"""Makes the five recordings: the runtime, its tools and its memory are real, and the model is scripted.

From the repository's root, with the `dev` and `semantic` extras: python -m examples.recordings.make
"""

import asyncio
import os
import re
import tempfile
import time
from contextlib import aclosing, closing
from dataclasses import dataclass, field
from pathlib import Path

from memagen.runtime import Runtime
from memagen.timeline.recording import recording
from tests.support.scripted import ScriptedModel, call
from tests.support.sites import Site

NOTE = "Made by the real runtime with a scripted model. The people, pages and figures are invented."
PAUSE_SECONDS = 0.7


@dataclass(frozen=True)
class Scenario:
    """`turns` maps each message to the model's replies. In them, SITE stands for the server of `pages`."""

    title: str
    turns: dict[str, list]
    files: dict[str, str] = field(default_factory=dict)
    pages: dict[str, str] = field(default_factory=dict)
    failures: int = 0
    """How many of the calls are meant to fail or be denied."""


def fetch(path):
    return call("net_fetch", url=f"SITE{path}")


def find(query):
    return call("tools_find", query=query)


def fact(subject, relation, value):
    return call("memory_remember", subject=subject, relation=relation, value=value)


TESTS = call("shell_execute", command="python3 -B test_prices.py")
SCENARIOS = {
    "coding": Scenario(
        "Coding: mend a failing test",
        failures=1,
        files={
            "prices.py": "def total(cents, off):\n    return sum(cents) * off // 100\n",
            "test_prices.py": "from prices import total\n\nassert total([600, 400], 10) == 900\n",
        },
        turns={
            "The price test fails. Please mend it. I prefer small commits.": [
                ["First I will see how it fails.", TESTS],
                [call("fs_read", path="prices.py"), call("fs_read", path="test_prices.py")],
                [
                    "It returns the discount, and not what is left after it.",
                    call("fs_edit", path="prices.py", old="* off", new="* (100 - off)"),
                ],
                TESTS,
                "The test passes. `total` returned the discount in place of the price.",
            ],
            "The release branch is stable. Add a line to the change log.": [
                call("fs_write", path="CHANGES.md", content="- Totals take the discount off.\n"),
                ["One thing is worth keeping for next time.", find("remember a fact")],
                fact("prices.py", "counts in", "whole cents"),
                "The change log has the line.",
            ],
            "Actually, the release branch is main. Run the test once more.": [TESTS, "It still passes."],
        },
    ),
    "web-browsing": Scenario(
        "Web browsing: compare two kettles",
        failures=1,
        pages={
            "/": '<h1>Kettles</h1><a href="/heron">Heron</a> <a href="/wren">Wren</a>',
            "/heron": "<h1>Heron</h1><p>1.7 litres, steel, 45 euros.</p>",
            "/wren": "<h1>Wren</h1><p>1 litre, glass, 32 euros.</p>",
            "/delivery": "<h1>Delivery</h1><p>Free above 40 euros, otherwise 5 euros.</p>",
        },
        turns={
            "My budget is 50 euros. Which kettle at SITE should I buy?": [
                [find("fetch a URL"), find("remember a fact"), find("search memory")],
                ["I will start with the list.", fetch("/")],
                [fetch("/heron"), fetch("/wren")],
                ["Delivery may change the order.", fetch("/shipping")],
                ["There is no such page, so I will try another name.", fetch("/delivery")],
                [fact("Heron kettle", "costs", "45 euros"), fact("Wren kettle", "costs", "37 euros")],
                "The Heron: it holds more, and costs 45 euros with free delivery.",
            ],
            "Actually, my budget is 40 euros. Which kettle now?": [
                call("memory_search", query="kettle costs"),
                "The Wren, at 37 euros with delivery.",
            ],
        },
    ),
    "research": Scenario(
        "Research: why the tomatoes differ",
        files={
            "notes/north.md": "North bed: 4 hours of sun, watered daily, 2.1 kg a plant.\n",
            "notes/south.md": "South bed: 8 hours of sun, watered daily, 3.9 kg a plant.\n",
            "notes/wall.md": "Wall bed: 8 hours of sun, watered weekly, 2.4 kg a plant.\n",
        },
        turns={
            "Read my garden notes on the north and south beds. Why do the tomato yields differ?": [
                [find("set a goal"), find("remember a fact")],
                call("memory_goal", text="Explain why the tomato yields differ between beds"),
                [call("fs_read", path="notes/north.md"), call("fs_read", path="notes/south.md")],
                [fact("north bed", "yields", "2.1 kg"), fact("south bed", "yields", "3.9 kg")],
                ["Only the sun differs between them.", fact("tomato yield", "depends on", "sun")],
                "The south bed gets twice the sun, and yields nearly twice as much.",
            ],
            "Does the wall bed fit that? I prefer short reports.": [
                call("fs_read", path="notes/wall.md"),
                ["Full sun and a low yield, so sun alone is wrong.", fact("wall bed", "yields", "2.4 kg")],
                fact("tomato yield", "depends on", "sun and water"),
                call("memory_remember", kind="belief", text="Daily water would raise the wall bed's yield"),
                call("fs_write", path="report.md", content="Tomatoes need both sun and daily water.\n"),
                "No. The yield depends on both sun and water, as report.md now says.",
            ],
        },
    ),
    "trip-planning": Scenario(
        "Trip planning: a weekend by train",
        pages={
            "/trains/lisbon": "<p>Porto 08:40, Lisbon 11:30, 32 euros.</p>",
            "/trains/coimbra": "<p>Porto 09:10, Coimbra 10:25, 14 euros.</p>",
            "/rooms/coimbra": "<p>Casa do Rio, 70 euros a night.</p>",
        },
        turns={
            "I live in Porto. My destination is Lisbon. I prefer trains. Plan a weekend, using SITE.": [
                [find("set a goal"), find("fetch a URL"), find("remember a fact")],
                call("memory_goal", text="Plan a weekend away by train"),
                ["The train decides the rest.", fetch("/trains/lisbon")],
                call("fs_write", path="trip.md", content="Saturday: the 08:40 to Lisbon.\n"),
                "Take the 08:40 to Lisbon on Saturday, for 32 euros.",
            ],
            "Actually, my destination is Coimbra. My budget is 120 euros. Find a room too.": [
                [fetch("/trains/coimbra"), fetch("/rooms/coimbra")],
                ["Two tickets and a night come to 98 euros.", fact("Casa do Rio", "is in", "Coimbra")],
                call("fs_edit", path="trip.md", old="08:40 to Lisbon", new="09:10 to Coimbra, Casa do Rio"),
                "Take the 09:10 to Coimbra on Saturday and stay at Casa do Rio, for 98 euros in all.",
            ],
        },
    ),
    "secretary": Scenario(
        "Secretary: move a meeting",
        failures=1,
        files={
            "calendar.md": "Tuesday 10:00 budget review\nWednesday 09:00 dentist\n",
            "inbox/bo.txt": "From: bo@example.org\nCould the budget review move to Thursday?\n",
        },
        turns={
            "My manager is Bo. The review day is Tuesday. What is in my inbox?": [
                call("fs_read", path="inbox"),
                [call("fs_read", path="inbox/bo.txt"), call("fs_read", path="calendar.md")],
                "Bo asks to move the budget review to Thursday, when you are free.",
            ],
            "Fine. The review day is Thursday. Update my calendar and write Bo a reply.": [
                call("fs_edit", path="calendar.md", old="Tuesday 10:00", new="Thursday 10:00"),
                call("fs_write", path="outbox/bo.txt", content="Thursday at 10:00 suits me.\n"),
                ["That message is dealt with.", call("shell_execute", command="rm inbox/bo.txt")],
                ["I may not delete it, so it stays.", find("remember a fact")],
                fact("budget review", "starts at", "10:00"),
                "The review is on Thursday at 10:00, and the reply to Bo waits in outbox/.",
            ],
        },
    ),
}
RULES = ("fs_write", "fs_edit", "memory_*", "shell_execute:python3 *", "net_fetch:SITE/*")


async def record(scenario: Scenario, path: Path, folder: Path, site: Site, model: ScriptedModel) -> None:
    def placed(value):
        if isinstance(value, list):
            return list(map(placed, value))
        if isinstance(value, dict):
            return {key: placed(each) for key, each in value.items()}
        return re.sub(r"\bSITE\b", site.url, value)

    def slowly(reply):
        return lambda request: time.sleep(PAUSE_SECONDS) or placed(reply)

    files = {f"work/{name}": text for name, text in scenario.files.items()}
    files["home/config.toml"] = f'[net]\nallow_private = ["{site.host}"]\n'
    (folder / "work").mkdir()
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    for page, body in scenario.pages.items():
        site.serve(page, body)

    environ = {name: value for name, value in os.environ.items() if not name.startswith("MEMAGEN_")}
    environ["MEMAGEN_HOME"] = str(folder / "home")
    settings = {"model": "scripted", "base_url": model.url}
    with closing(Runtime(settings=settings, workspace=folder / "work", environ=environ)) as runtime:
        runtime.embedder.ready(wait=True)
        caller = runtime.caller(rules=placed(list(RULES)))
        failed = []
        async with runtime.closing, aclosing(await runtime.conversation(caller, lambda _: None)) as chat:
            with recording(runtime, caller.session, path, scenario.title, NOTE):
                for message, replies in scenario.turns.items():
                    model.says(*map(slowly, replies))
                    result = await chat.send(placed(message))
                    assert result.ending == "answered" and not model.replies, result
                    failed += [each.output for each in result.calls if each.status != "ok"]
                    await asyncio.sleep(PAUSE_SECONDS)
    assert len(failed) == scenario.failures, failed


if __name__ == "__main__":
    os.environ["PYTHON_KEYRING_BACKEND"] = "keyring.backends.fail.Keyring"  # Leaves yours alone.
    for name, scenario in SCENARIOS.items():
        with tempfile.TemporaryDirectory() as folder, closing(Site()) as site, ScriptedModel() as model:
            path = Path(__file__).with_name(f"{name}.ndjson")
            asyncio.run(record(scenario, path, Path(folder), site, model))
