"""How long a write and a search take in a large memory, and the memory that the searching process needs.

    python benchmarks/memory_scale.py FILE [--nodes 100000]

FILE is filled on the first run and reused. The turns are synthetic, with Zipf-distributed words, and so are
their vectors: a stand-in embedder sums a random vector for each word. A real one adds its time for the query.
"""

import argparse
import multiprocessing
import resource
import time
import zlib
from pathlib import Path
from statistics import median, quantiles

import numpy as np

from memagen.memory import Memory, Turn
from memagen.store.database import Store

VOCABULARY = 50_000
STOP_WORDS = 50
"""The most frequent ranks are left out, as the index leaves out stop words."""
START = 1.6e9


class SummingEmbedder:
    name = "synthetic"

    def __init__(self):
        self._rows = np.random.default_rng(0).standard_normal((8192, 384), np.float32)

    def ready(self, *, wait):
        return True

    def embed(self, texts):
        places = ([zlib.crc32(word.encode()) % 8192 for word in text.split()] for text in texts)
        sums = np.array([self._rows[each].sum(axis=0) for each in places]).reshape(len(texts), 384)
        return sums / np.linalg.norm(sums, axis=1, keepdims=True)


def turns(first, count):
    odds = 1 / np.arange(STOP_WORDS, STOP_WORDS + VOCABULARY)
    drawn = np.random.default_rng(first).choice(VOCABULARY, (count, 12), p=odds / odds.sum())
    for number, row in enumerate(drawn.tolist(), first):
        text = " ".join(f"w{word}" for word in row)
        yield Turn(f"t{number}", f"c{number // 50}", ("Ada", "Bo")[number % 2], text, START + number * 60)


def fill(path, nodes):
    with Memory(Store.open(path), embedder=SummingEmbedder()) as memory:
        with memory.graph.store.read() as connection:
            connection.exec_driver_sql("PRAGMA cache_size = -500000")
        for first in range(0, nodes, 50_000):
            with memory.graph.store.write():
                memory.add_turns(turns(first, min(50_000, nodes - first)))
                memory.search("w1")


def report(label, actions):
    cpu, wall = [], []
    for action in actions:
        started = time.process_time(), time.perf_counter()
        action()
        cpu.append(1000 * (time.process_time() - started[0]))
        wall.append(1000 * (time.perf_counter() - started[1]))
    slow = quantiles(cpu, n=20)[-1]
    print(f"{label}: median {median(cpu):.1f} ms CPU ({median(wall):.1f} wall), 95% within {slow:.1f} ms CPU")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--nodes", type=int, default=100_000)
    options = parser.parse_args()
    if not options.file.exists():
        filling = multiprocessing.Process(target=fill, args=(options.file, options.nodes))
        filling.start()
        filling.join()

    with Memory(Store.open(options.file), embedder=SummingEmbedder()) as memory:
        newest = memory.graph.find(limit=1, newest=True)[0].id
        started = time.process_time()
        memory.search("w1")
        print(f"{newest} nodes; first search, loading vectors: {time.process_time() - started:.1f} s CPU")
        sought = memory.graph.get(range(1, options.nodes, options.nodes // 100)).values()
        questions = {
            node.name: f"What did {node.speaker} say of {' '.join(node.text.split()[:5])}?" for node in sought
        }
        report("search", (lambda text=text: memory.search(text) for text in questions.values()))
        found = sum(name in {hit.id for hit in memory.search(text)} for name, text in questions.items())
        print(f"the turn that five of its words came from is in the first ten: {found} of {len(questions)}")
        report("write a turn", (lambda turn=turn: memory.add_turns([turn]) for turn in turns(newest, 200)))
        report(
            "write a fact",
            (lambda n=n: memory.remember(f"p{newest + n // 4}", "owns", f"w{n}") for n in range(200)),
        )
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")


if __name__ == "__main__":
    main()
