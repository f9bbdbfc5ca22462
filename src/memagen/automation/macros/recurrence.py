"""Tells a routine from tools that merely happen to follow one another."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence, Set
from functools import reduce

from memagen.automation.macros.trace import TOKEN, Occurrence, Trace, Trait

IN_A_SESSION = 3
ACROSS_SESSIONS = 5

_NEARLY_ALWAYS = 0.8
_UNLIKELY = 1e-5
"""There are thousands of runs to choose from, so a routine must be far rarer than one in a hundred."""
_TIE_BY_CHANCE = 0.05


def recurring(trail: str, trace: Trace, claimed: Set[int]) -> list[Occurrence]:
    """The occurrences that make a routine of this run of tools, or none. `claimed` events are another's."""
    every = _apart(trace.sample(trail), claimed)
    if not _is_enough(every):
        return []
    always = all(
        _accompanies(len(every), *_halves(trail, cut, trace)) for cut in range(1, len(trail) // TOKEN)
    )
    # Among other work with the same tools, a routine is known by the arguments that its runs share.
    group = every if always else _alike(every)
    if not _is_enough(group):
        return []
    common = reduce(frozenset.intersection, (each.traits for each in group))
    if _repeats_itself(trail, common, len(group), trace):
        return []
    return group if always or _holds_together(trail, common, len(group), trace) else []


def _apart(occurrences: Iterable[Occurrence], claimed: Set[int]) -> list[Occurrence]:
    ends: dict[str, int] = {}
    apart = []
    for each in occurrences:
        if each.events[0] > ends.get(each.session, 0) and claimed.isdisjoint(each.events):
            ends[each.session] = each.events[-1]
            apart.append(each)
    return apart


def _is_enough(group: Sequence[Occurrence]) -> bool:
    in_one = max(Counter(each.session for each in group).values(), default=0)
    return in_one >= IN_A_SESSION or len(group) >= ACROSS_SESSIONS


def _alike(every: list[Occurrence]) -> list[Occurrence]:
    support = Counter(trait for each in every for trait in each.traits)
    typical = max(every, key=lambda each: sum(support[trait] - 1 for trait in each.traits))
    most = max((support[trait] for trait in typical.traits), default=0)
    marks = {trait for trait in typical.traits if support[trait] >= max(IN_A_SESSION, most / 2)}
    # A trait that all of them have, such as the one test command, tells none apart.
    marks -= {trait for trait in marks if support[trait] == len(every)}
    return [each for each in every if len(each.traits & marks) * 2 > len(marks)] if marks else every


def _halves(trail: str, cut: int, trace: Trace) -> tuple[int, int]:
    """How often the first `cut` steps occur, and how often the rest does."""
    return trace.count(trail[-cut * TOKEN :]), trace.count(trail[: -cut * TOKEN])


def _accompanies(together: float, first: float, rest: float) -> bool:
    return together >= _NEARLY_ALWAYS * min(first, rest)


def _holds_together(trail: str, common: Set[Trait], count: int, trace: Trace) -> bool:
    """Wherever the run is cut in two, the halves must meet far more often than chance would have them."""
    seen = len(trace.sample(trail)) / trace.count(trail)
    for cut in range(1, len(trail) // TOKEN):
        first, rest = _halves(trail, cut, trace)
        before = {(step, trait) for step, trait in common if step < cut}
        across = {(step, trait) for step, trait in common if step >= cut > _reach(step, trait)}
        after = {(step - cut, trait) for step, trait in common - before - across}
        ties = len({(step, trait[:8]) for step, trait in across if not _is_constant(step, trait, common)})
        expected = first * rest / trace.size * seen * _TIE_BY_CHANCE**ties
        if _chance(count, expected) < _UNLIKELY:
            continue
        first_share = _share(trail[-cut * TOKEN :], before, count, trace)
        rest_share = _share(trail[: -cut * TOKEN], after, count, trace)
        if _chance(count, expected * first_share * rest_share) >= _UNLIKELY:
            return False
    return True


def _reach(step: int, trait: str) -> int:
    """The earliest step that a trait speaks of."""
    return step - int(trait[9]) if trait[8] == "~" else step


def _is_constant(step: int, trait: str, common: Set[Trait]) -> bool:
    return any(other == step and each[:9] == f"{trait[:8]}=" for other, each in common)


def _share(trail: str, traits: Set[Trait], at_least: int, trace: Trace) -> float:
    """The share of a run's occurrences that have these traits."""
    if not traits:
        return 1
    sample = trace.sample(trail)
    having = sum(traits <= each.traits for each in sample)
    return min(1, max((having + 1) / (len(sample) + 1), at_least / trace.count(trail)))


def _chance(count: int, expected: float) -> float:
    """Bounds the chance of so many events where so few are expected (Poisson's tail)."""
    if expected >= count:
        return 1
    exactly = math.exp(count * math.log(expected) - expected - math.lgamma(count + 1))
    return exactly / (1 - expected / (count + 1))


def _repeats_itself(trail: str, common: Set[Trait], count: int, trace: Trace) -> bool:
    """A B A B is no routine, and neither is the A B A that is cut out of a long A B A B A B."""
    tokens = [trail[at : at + TOKEN] for at in range(0, len(trail), TOKEN)][::-1]
    steps = [
        (token, {trait for step, trait in common if step == number and trait[8] == "="})
        for number, token in enumerate(tokens)
    ]
    for period in range(1, len(steps)):
        if steps[period:] == steps[:-period]:
            return len(steps) >= 2 * period or trace.count(trail[-period * TOKEN :]) >= 1.5 * count
    return False
