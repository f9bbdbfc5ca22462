"""Fuzzes one of the project's parsers, and saves an input for each different failure.

    pip install atheris
    python benchmarks/fuzz/run.py TARGET [--seconds 120] [--seed N] [--out FOLDER]
    python benchmarks/fuzz/run.py TARGET --replay FILE

The seconds are CPU time. A failure is a broken promise in `targets.py`, any exception but a MemagenError,
or an input that takes over five seconds. Exits with 1 if there was one.
"""

import argparse
import json
import os
import random
import re
import signal
import sys
import tempfile
import time
import traceback
from contextlib import suppress
from pathlib import Path

import atheris

sys.path.insert(0, str(Path(__file__).parents[2]))

with atheris.instrument_imports(include=["memagen"], enable_loader_override=False):
    from targets import TARGETS

    from memagen.core.errors import MemagenError

LONGEST_INPUT = 8192
SLOW_SECONDS = 5
ODD_VALUES = [
    None, True, 0, -1, 1.5, 1e308, -1e308, 10**30, float("nan"), float("inf"),
    "", " ", "0", "\0", "\ud800", "é٣²", "http://[", "//", "#", "{", [], [None], [[]], {}, {"": {}},
]  # fmt: skip
ODD_TEXTS = [
    "9" * 4400, "[" * 1200, '{"a":' * 1200, "\\ud800", "\\U99999999", "\\N{x}", "1e999", "NaN", "-", "٣", "²",
    "\0", "\r", "\n", "\t", "\u2028", "\xa0", "İ", "http://[", "''", '""', "\\",
]  # fmt: skip
TOKEN = re.compile(r"<[^<>\n]{0,60}>|\w+|\s+|.", re.DOTALL)


def mutate(data: bytes, most: int, seed: int, samples: list[str]) -> bytes:
    """Changed bytes seldom get past a grammar, so whole tokens and JSON values are changed as well."""
    chance, text = random.Random(seed), data.decode(errors="replace")
    way = chance.random()
    if way < 0.2:
        return bytes(atheris.Mutate(data, most))
    if way < 0.65:
        rows = text.split("\n")
        at = chance.randrange(len(rows))
        before, brace, rest = rows[at].partition("{")
        with suppress(ValueError, IndexError, RecursionError):
            rows[at] = before + json.dumps(_with_other_value(json.loads(brace + rest), chance))
            return "\n".join(rows).encode()[:most]
    tokens, donor = TOKEN.findall(text), TOKEN.findall(chance.choice(samples))
    at, start = chance.randrange(len(tokens) + 1), chance.randrange(len(donor))
    new = chance.choice([[], [chance.choice(ODD_TEXTS)], donor[start : start + chance.choice([1, 2, 5, 20])]])
    tokens[at : at + chance.choice([0, 1, 1, 3])] = new
    return "".join(tokens).encode()[:most]


def _with_other_value(root: dict, chance: random.Random) -> dict:
    places, waiting = [], [root]
    while waiting:
        holder = waiting.pop()
        for key in list(holder) if isinstance(holder, dict) else range(len(holder)):
            places.append((holder, key))
            if isinstance(holder[key], dict | list):
                waiting.append(holder[key])
    (holder, key), (other, other_key) = chance.choice(places), chance.choice(places)
    copy, way = json.loads(json.dumps(other[other_key])), chance.random()
    if way < 0.15:
        del holder[key]
    elif way < 0.35 and isinstance(holder, dict):
        holder[str(other_key)] = copy
    else:
        holder[key] = copy if way < 0.5 else chance.choice(ODD_VALUES)
    return root


class TooSlow(BaseException):
    pass


def _too_slow(*_: object) -> None:
    raise TooSlow


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("target", choices=TARGETS)
    parser.add_argument("--seconds", type=float, default=120)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--out", type=Path, help="Keeps the corpus and the failures between runs.")
    parser.add_argument("--replay", type=Path)
    options = parser.parse_args()
    with atheris.instrument_imports(include=["memagen"], enable_loader_override=False):
        samples, check = TARGETS[options.target]()
    if options.replay:
        check(options.replay.read_bytes())
        return
    out = (options.out or Path(tempfile.mkdtemp())) / options.target
    corpus = out / "corpus"
    corpus.mkdir(parents=True, exist_ok=True)
    for number, sample in enumerate(samples):
        (corpus / f"sample-{number}").write_bytes(sample.encode())
    failures: set[str] = set()
    end, tried = time.process_time() + options.seconds, 0
    signal.signal(signal.SIGPROF, _too_slow)

    def one(data: bytes) -> None:
        nonlocal tried
        tried += 1
        signal.setitimer(signal.ITIMER_PROF, SLOW_SECONDS)
        try:
            check(data)
        except MemagenError:
            pass
        except (Exception, TooSlow) as error:
            frames = traceback.extract_tb(error.__traceback__)
            last = [each for each in frames if re.search(r"memagen[/\\]|targets\.py", each.filename)][-1]
            name = f"{type(error).__name__}-{Path(last.filename).stem}-{last.lineno}"
            if name not in failures:
                failures.add(name)
                (out / name).write_bytes(data)
                print(f"{out / name}: {str(error)[:200]!a}", flush=True)
        signal.setitimer(signal.ITIMER_PROF, 0)
        if time.process_time() > end:
            print(f"{options.target}: {tried:,} inputs, {len(failures)} different failures", flush=True)
            os._exit(bool(failures))  # libFuzzer has no other way to stop on CPU time.

    flags = [f"-max_len={LONGEST_INPUT}", f"-seed={options.seed}", "-len_control=0", "-verbosity=0"]
    atheris.Setup(
        [sys.argv[0], str(corpus), *flags, f"-artifact_prefix={out}/"],
        one,
        custom_mutator=lambda data, most, seed: mutate(data, most, seed, samples),
    )
    atheris.Fuzz()


if __name__ == "__main__":
    main()
