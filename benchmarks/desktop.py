"""What it costs to read a real program's tree, and to click in it.

    python benchmarks/desktop.py

It starts an X server and a D-Bus session of its own, and in them a GTK 3 and then a Qt form of at least 200
nodes. It needs the `desktop` extra and the system packages that .ci/run installs. A cold walk has nothing
cached, on an open connection. A cached click is a whole `desktop_click`, with its gate and audit, up to the
program's taking the action; the program must report every click. Tokens are Memagen's own high estimate.
"""

import asyncio
import os
import statistics
import sys
import tempfile
import time
from contextlib import aclosing
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

from memagen.core.messages import Call, new_id
from memagen.core.tokens import estimate
from memagen.runtime import Runtime
from memagen.tools.desktop.linux import Linux
from tests.support.desktop import PYTHON, Desktop, end

ROUNDS = 30
NODES = 200
WALK_TARGET_MS = 80
CLICK_TARGET_MS = 10
SCREENSHOT_TOKENS = 1500

FORM = """
for n in range(200):
    kind = ("label", "field", "box", "button", "button")[n % 5]
    place(make(kind, f"{kind.title()} {n}"), n // 10, n % 10)
"""
PROGRAMS = {
    "GTK 3": f"""
import gi; gi.require_version("Gtk", "3.0")
from gi.repository import Gtk
window, grid = Gtk.Window(title="Form"), Gtk.Grid()
def make(kind, text):
    if kind == "field":
        return Gtk.Entry(width_chars=6)
    made = dict(label=Gtk.Label, box=Gtk.CheckButton, button=Gtk.Button)[kind](label=text)
    if kind == "button":
        made.connect("clicked", lambda _: print(text, flush=True))
    return made
def place(widget, row, column):
    grid.attach(widget, column, row, 1, 1)
{FORM}
window.add(grid); window.show_all(); Gtk.main()
""",
    "Qt 6": f"""
from PyQt6 import QtWidgets as qt
program = qt.QApplication(["form"])
window = qt.QWidget(windowTitle="Form")
place = qt.QGridLayout(window).addWidget
def make(kind, text):
    if kind == "field":
        return qt.QLineEdit()
    made = dict(label=qt.QLabel, box=qt.QCheckBox, button=qt.QPushButton)[kind](text)
    if kind == "button":
        made.clicked.connect(lambda: print(text, flush=True))
    return made
{FORM}
window.show(); program.exec()
""",
}


async def timed(work):
    begun = time.perf_counter()
    result = await work
    return (time.perf_counter() - begun) * 1000, result


def report(what, times, target):
    median = statistics.median(times)
    verdict = "met" if median < target else "MISSED"
    print(f"  {what}: median {median:.1f} ms, best {min(times):.1f} ms (target {target} ms: {verdict})")


async def measure(runtime, printed):
    context = runtime.context(runtime.caller(rules=("desktop_*",)), "direct", "benchmark")

    async def call(name, **arguments):
        result = await runtime.dispatcher.dispatch(Call(new_id(), name, arguments), context)
        assert result.status == "ok", result.output
        return result.output

    async with aclosing(context.resources), aclosing(Linux(os.environ)) as linux:
        await call("desktop_wait", label="Button 199", seconds=60)
        await linux.read()
        walks = [await timed(linux.read(fresh=True)) for _ in range(ROUNDS)]
        nodes = min(sum(1 for each in tree.windows for _ in each.root.walk()) for _, tree in walks)
        assert nodes >= NODES, f"only {nodes} nodes were read"
        report(f"cold walk of {nodes} nodes", [ms for ms, _ in walks], WALK_TARGET_MS)
        clicks, labels = [], [f"Button {5 * n + 3}" for n in range(ROUNDS)]
        for label in labels:
            clicks.append((await timed(call("desktop_click", label=label)))[0])
            await asyncio.sleep(0.25)  # A model takes longer than this between two calls.
        assert printed.read_text().splitlines() == labels, "the program missed a click"
        report("cached click", clicks, CLICK_TARGET_MS)
        dump = await call("desktop_dump")
        lines = len(dump.splitlines())
        print(f"  dump: {estimate(dump):,} tokens for {lines} lines (a screenshot: {SCREENSHOT_TOKENS:,})")


async def main():
    with Desktop() as desktop, tempfile.TemporaryDirectory() as home:
        os.environ.pop("AT_SPI_BUS_ADDRESS", None)
        os.environ.update(
            desktop.environ, MEMAGEN_HOME=home, PYTHON_KEYRING_BACKEND="keyring.backends.fail.Keyring"
        )
        runtime = Runtime(workspace=desktop.folder)
        for name, source in PROGRAMS.items():
            print(name)
            with (printed := desktop.folder / "clicks.txt").open("wb") as output:
                program = desktop.start(PYTHON, "-c", source, output=output)
            await measure(runtime, printed)
            end(program)
        runtime.close()


if __name__ == "__main__":
    asyncio.run(main())
