"""Recall@10 of `Memory.search` on LoCoMo, by category, and what each ranking signal adds.

    python benchmarks/memory.py FOLDER [--quick]

FOLDER holds `locomo.json`, conversations from github.com/snap-research/locomo (Maharana, Lee, Tulyakov,
Bansal, Barbieri and Fang, ACL 2024; CC BY-NC 4.0). Only the turns are indexed, each conversation alone,
and no language model is called. Install the `semantic` extra.
"""

import argparse
import json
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


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--quick", action="store_true", help="only the whole ranking")
    options = parser.parse_args()
    settings = {"all signals": WEIGHTS}
    if not options.quick:
        settings |= {f"without {name}": without(name) for name in WEIGHTS}
        settings["without turn edges"] = without(*OVER_THE_GRAPH)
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


if __name__ == "__main__":
    main()
