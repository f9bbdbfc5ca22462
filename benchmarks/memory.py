"""Recall@10 of `Memory.search` on LoCoMo, by category, and what each ranking signal adds.

    python benchmarks/memory.py FOLDER [--quick]

FOLDER holds `locomo.json`, conversations from github.com/snap-research/locomo (Maharana, Lee, Tulyakov,
Bansal, Barbieri and Fang, ACL 2024; CC BY-NC 4.0). Only the turns are indexed, each conversation alone,
and no language model is called. Install the `semantic` extra.

LoCoMo's turns make no facts, so the signal `graph` is measured on two-hop questions over made-up facts.
"""

import argparse
import json
import random
import tempfile
from collections import defaultdict
from datetime import datetime
from itertools import count, takewhile
from pathlib import Path
from statistics import mean

from memagen.memory import Memory, Turn
from memagen.memory.ranking import WEIGHTS

CATEGORIES = {1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop"}
OVER_THE_GRAPH = ("neighbours", "reply", "conversation")


def turns_of(sample):
    talk = sample["conversation"]
    for session in takewhile(talk.__contains__, (f"session_{number}" for number in count(1))):
        time = datetime.strptime(talk[f"{session}_date_time"], "%I:%M %p on %d %B, %Y")
        for turn in talk[session]:
            caption = f" [image: {turn['blip_caption']}]" if turn.get("blip_caption") else ""
            yield Turn(turn["dia_id"], sample["sample_id"], turn["speaker"], turn["text"] + caption, time)


def without(*signals):
    return {name: weight for name, weight in WEIGHTS.items() if name not in signals}


def two_hops(settings):
    """How often the fact that answers "Where does X's sister live?" is among the first ten hits."""
    rng = random.Random(0)
    people, towns, firms = (
        [
            "".join(rng.choice("bdfklmnprstv") + rng.choice("aeiou") for _ in range(4)).title()
            for _ in range(n)
        ]
        for n in (200, 30, 30)
    )
    asking = {"lives in": ("Where does {} live?", towns), "works at": ("Where does {} work?", firms)}
    with tempfile.TemporaryDirectory() as folder, Memory.open(Path(folder) / "memory.db") as memory:
        facts = {
            (person, relation): memory.remember(person, relation, rng.choice(values))
            for person in people
            for relation, (_, values) in asking.items()
        }
        questions = []
        for person, other in zip(people[:100], people[100:], strict=True):
            tie, relation = rng.choice(["sister", "manager", "dentist"]), rng.choice(list(asking))
            memory.remember(person, tie, other)
            questions.append((asking[relation][0].format(f"{person}'s {tie}"), facts[other, relation]))
        for label, weights in settings.items():
            found = [
                fact in {hit.id for hit in memory.search(question, 10, weights=weights)}
                for question, fact in questions
            ]
            print(f"two hops over facts, {label}: {100 * mean(found):.1f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--quick", action="store_true", help="only the whole ranking")
    options = parser.parse_args()
    settings = {"all signals": WEIGHTS}
    if not options.quick:
        settings |= {f"without {name}": without(name) for name in WEIGHTS}
        settings["without turn edges"] = without(*OVER_THE_GRAPH)
        settings["without meaning, words"] = without("meaning", "words")
        settings["words alone"] = {"words": 1.0}

    recalls = defaultdict(lambda: defaultdict(list))
    samples = json.loads((options.folder / "locomo.json").read_text(encoding="utf-8"))
    for sample in samples:
        turns = list(turns_of(sample))
        with tempfile.TemporaryDirectory() as folder, Memory.open(Path(folder) / "memory.db") as memory:
            memory.add_turns(turns)
            for question in sample["qa"]:
                evidence = set(question["evidence"]) & {turn.id for turn in turns}
                if question["category"] not in CATEGORIES or not evidence:
                    continue
                for label, weights in settings.items():
                    found = {hit.id for hit in memory.search(question["question"], 10, weights=weights)}
                    for group in ("all", CATEGORIES[question["category"]], sample["sample_id"]):
                        recalls[label][group].append(len(found & evidence) / len(evidence))

    groups, whole = ["all", *CATEGORIES.values()], recalls["all signals"]
    print(" " * 22 + "".join(f"{group:>13}" for group in groups))
    print(f"{'questions':22}" + "".join(f"{len(whole[group]):13}" for group in groups))
    for label, by_group in recalls.items():
        print(f"{label:22}" + "".join(f"{100 * mean(by_group[group]):13.1f}" for group in groups))
    print(", ".join(f"{each['sample_id']} {100 * mean(whole[each['sample_id']]):.1f}" for each in samples))
    two_hops({"all signals": WEIGHTS, "without graph": without("graph")})


if __name__ == "__main__":
    main()
