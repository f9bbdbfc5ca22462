"""Plants routines in noisy traces, and measures what mining finds and what it costs.

The noise uses the same tools and files as the routines do, with skewed frequencies, bursts of browsing,
retries and failures. The traces are generated, so they show the method and not a real person's work.

    python benchmarks/macros.py
"""

import argparse
import itertools
import random
import statistics
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from memagen.automation.macros.book import MacroBook
from memagen.core.events import CallFinished
from memagen.runtime import Runtime

READS = ("fs_read", "code_search", "fs_glob", "code_outline")
CHANGES = ("fs_edit", "fs_write", *(f"service_{number}" for number in range(14)))
TOOLS = READS + CHANGES
WEIGHTS = [1 / (rank + 2) for rank in range(len(TOOLS))]


@dataclass(frozen=True)
class Planted:
    """Each step's first argument is a constant, a parameter, shared with the first step, or wired."""

    tools: tuple[str, ...]
    kinds: tuple[str, ...]
    constants: tuple[str, ...]


class Traces:
    def __init__(self, runtime: Runtime, seed: int) -> None:
        self.runtime = runtime
        self.random = random.Random(seed)
        self.numbers = itertools.count()

    def value(self) -> str:
        often = self.random.random() < 0.5
        return f"src/file{self.random.randrange(40)}.py" if often else f"value {next(self.numbers)}"

    def call(self, tool: str, value: str, fails: float) -> CallFinished:
        number, status = next(self.numbers), "error" if self.random.random() < fails else "ok"
        output, effect = f'{{"id": "result {number}"}}', "read" if tool in READS else "write"
        return CallFinished(
            str(number), str(number), tool, {"target": value}, status, output, "builtin", effect
        )

    def noise(self) -> list[CallFinished]:
        roll = self.random.random()
        if roll < 0.1:
            return [
                self.call(self.random.choice(READS), self.value(), 0.05)
                for _ in range(self.random.randint(2, 6))
            ]
        tool, value = self.random.choices(TOOLS, WEIGHTS)[0], self.value()
        return [self.call(tool, value, 1) for _ in range(2 * (roll < 0.15))] + [self.call(tool, value, 0.05)]

    def routine(self) -> Planted:
        length = self.random.choice([2, 2, 3, 3, 3, 4, 4, 5, 6, 8])
        tools = [*self.random.sample(TOOLS, length - 1)]
        tools.append(self.random.choice([tool for tool in CHANGES if tool not in tools]))
        kinds = [self.random.choice(["constant", "parameter"])]
        kinds += self.random.choices(["constant", "parameter", "shared", "wired"], [3, 1, 2, 2], k=length - 1)
        if kinds.count("parameter") > 5:
            return self.routine()
        return Planted(tuple(tools), tuple(kinds), tuple(self.value() for _ in tools))

    def run_of(self, routine: Planted, fails: float) -> list[CallFinished]:
        calls: list[CallFinished] = []
        for tool, kind, constant in zip(routine.tools, routine.kinds, routine.constants, strict=True):
            match kind:
                case "shared":
                    value = calls[0].arguments["target"]
                case "wired":
                    value = f"result {calls[-1].call_id}"
                case _:
                    value = constant if kind == "constant" else self.value()
            calls.append(self.call(tool, value, fails))
        return calls

    def write(self, sessions: int, routines: list[Planted]) -> None:
        """A routine comes 3 to 5 times in one session, or 5 to 12 times in all. One run in five may fail."""
        parts = [[self.noise() for _ in range(28)] for _ in range(sessions)]
        for routine in routines:
            places = self.random.choices(parts, k=self.random.randint(5, 12))
            if self.random.random() < 0.3:
                places = places[:1] * self.random.randint(3, 5)
            for number, session in enumerate(places, 1):
                run = self.run_of(routine, fails=0.2 * (number % 5 == 0))
                session.insert(self.random.randint(0, len(session)), run)
        for session in parts:
            name = f"session {next(self.numbers)}"
            with self.runtime.store.write():
                for call in itertools.chain(*session):
                    self.runtime.log.append(name, call)


def fresh(folder: str, name: object) -> Runtime:
    return Runtime(environ={"MEMAGEN_HOME": str(Path(folder, str(name))), "MEMAGEN_LITE_MODE": "1"})


def accuracy(folder: str, seeds: range) -> None:
    planted = found = proposals = 0
    for seed in seeds:
        runtime = fresh(folder, seed)
        traces, book = Traces(runtime, seed), MacroBook(runtime)
        routines = [traces.routine() for _ in range(10)]
        traces.write(40, routines)
        book.mine()
        proposed = [tuple(step.tool for step in macro.routine.steps) for macro in book.all()]
        wanted = {routine.tools for routine in routines}
        planted, found, proposals = (
            planted + len(wanted),
            found + len(wanted & {*proposed}),
            proposals + len(proposed),
        )
    print(f"Found: {found} of {planted} planted routines, {found / planted:.1%} (target 90%)")
    print(f"Planted: {found} of {proposals} proposals, {found / proposals:.1%} (target 90%)")


def cost(folder: str, history: int) -> None:
    runtime = fresh(folder, f"cost {history}")
    traces, book = Traces(runtime, history), MacroBook(runtime)
    routines = [traces.routine() for _ in range(10)]
    for _ in range(history // 1_000):
        traces.write(25, routines[: 10 if history <= 1_000 else 3])
    book.mine()
    each = []
    for _ in range(15):
        traces.write(1, routines[:1])
        calls = len(runtime.log.entries(f"session {next(traces.numbers) - 1}"))
        started = time.process_time()
        book.mine()
        each.append((time.process_time() - started) / calls)
    print(f"After {history:,} calls: {statistics.median(each) * 1e3:.2f} ms of CPU a new call (target 1)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seeds", type=int, nargs=2, default=(100, 120), metavar=("FROM", "TO"))
    parser.add_argument("--history", type=int, nargs="*", default=(1_000, 100_000))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        accuracy(folder, range(*options.seeds))
        for history in options.history:
            cost(folder, history)


if __name__ == "__main__":
    main()
