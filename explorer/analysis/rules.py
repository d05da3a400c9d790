"""Finds the simplest condition that separates failures from passes, unless chance would explain it."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, filterfalse
from typing import NamedTuple

from explorer.analysis.conditions import EXCEPTION, Condition, columns_of, conditions_on
from explorer.model.numbers import log_ways
from explorer.model.problems import Case, Rule
from explorer.tables.names import POSITIONAL

MOST_CONDITIONS = 3
EXACT_CHANCE, LOOSE_CHANCE = 0.05, 0.02
"""How often failures at random may get a rule. Only very few cases can fit one exactly, so that bar can be lower."""
LEAST_COVERED, LEAST_FAILING = 0.9, 0.25
"""A rule that is not exact holds for this share of the failures, and this share of its cases fail."""
MOST_PARAMETERS = 16
_MOST_CANDIDATES, _MOST_PAIRED, _MOST_UNIVERSES, _MOST_RIVALS, _PRECISION = 24, 200, 4, 200_000, 1e-3

Conjunction = tuple[Condition, ...]


class Found(NamedTuple):
    rule: Rule
    kinds: frozenset[str]
    """Those of its conditions, by which rules on differently named parameters are compared."""


def log_chance(total: int, failed: int, matching: int, failing: int) -> float:
    """Fisher's exact test: the logarithm of the chance that so many of the matching cases fail, or more.

    It is taken as certain where no more fail than would on average.
    """
    if failing * total <= matching * failed:
        return 0.0
    term = tail = 1.0
    for count in range(failing, min(matching, failed)):
        term *= (failed - count) * (matching - count) / ((count + 1) * (total - failed - matching + count + 1))
        tail += term
        if term < tail * _PRECISION:
            break
    ways = log_ways(failed, failing) + log_ways(total - failed, matching - failing)
    return ways + math.log(tail) - log_ways(total, matching)


def _meeting(conditions: Iterable[Condition]) -> int:
    cases = -1
    for condition in conditions:
        cases &= condition.cases
    return cases


def _parameters(conditions: Conjunction) -> set[str]:
    return {name for condition in conditions for name in condition.parameters}


def _cost(conditions: Conjunction) -> tuple[int, list[str]]:
    cost = sum(condition.cost for condition in conditions) + 20 * len(_parameters(conditions))
    return cost, [condition.text for condition in conditions]


def _is_patched(conditions: Conjunction) -> bool:
    """Say whether it is like `n % 4 = 0 and n ≠ 12`, which could be bent to fit any few values."""
    excepted = [each.parameters for each in conditions if each.kind == EXCEPTION]
    return any(sum(each.parameters == names for each in conditions) > 1 for names in excepted)


def _conjunctions(candidates: Sequence[Condition]) -> Iterator[list[Conjunction]]:
    for length in range(1, MOST_CONDITIONS + 1):
        yield list(filterfalse(_is_patched, combinations(candidates, length)))


def _candidates(conditions: Sequence[Condition], failed: int, share: float) -> list[Condition]:
    """Return the conditions that hold for a share of the failures, without those that a simpler one outdoes."""
    least = share * failed.bit_count()
    holding = [each for each in conditions if (each.cases & failed).bit_count() >= least]
    holding.sort(key=lambda each: (-(each.cases & failed).bit_count(), each.cases.bit_count(), each.cost))
    kept: list[Condition] = []
    for each in holding:
        # What meets the better one and not this one is failures only, and the other way round passes only.
        outdone = (not (other.cases & ~each.cases & ~failed or each.cases & ~other.cases & failed) for other in kept)
        if not any(worse and other.cost <= each.cost for worse, other in zip(outdone, kept, strict=True)):
            kept.append(each)
            if len(kept) == _MOST_CANDIDATES:
                break
    return kept


def _exact(conditions: Sequence[Condition], failed: int, total: int) -> Conjunction | None:
    for each in _conjunctions(_candidates(conditions, failed, 1)):
        if fitting := [conjunction for conjunction in each if _meeting(conjunction) == failed]:
            best = min(fitting, key=_cost)
            return best if _is_rare(conditions, best, total) else None
    return None


def _is_rare(conditions: Sequence[Condition], rule: Conjunction, total: int) -> bool:
    """Say whether few of the ways to place so many failures would fit some rule that is at least as simple."""
    failures, cost = _meeting(rule).bit_count(), sum(condition.cost for condition in rule)
    allowed = math.log(EXACT_CHANCE) + log_ways(total, failures)
    tried = sum(math.comb(len(conditions), length) for length in range(1, len(rule) + 1))
    if math.log(tried) <= allowed or tried > _MOST_RIVALS:
        return math.log(tried) <= allowed
    rivals = wide = {(each.cases, each.cost) for each in conditions if each.cases.bit_count() >= failures}
    for _ in rule[1:]:
        longer = ((one & other, first + second) for one, first in rivals for other, second in wide)
        rivals = rivals | {rival for rival in longer if rival[1] <= cost and rival[0].bit_count() >= failures}
    return math.log(len({cases for cases, own in rivals if own <= cost and cases.bit_count() == failures})) <= allowed


def _loose(conditions: Sequence[Condition], failed: int, total: int) -> Conjunction | None:
    """Return the rule that chance explains least, given how many of its length there are."""
    failures, scored = failed.bit_count(), []
    for length, each in enumerate(_conjunctions(_candidates(conditions, failed, LEAST_COVERED)), 1):
        simplest: dict[tuple[int, int], list[Conjunction]] = {}
        for conjunction in each:
            cases = _meeting(conjunction)
            simplest.setdefault((cases.bit_count(), (cases & failed).bit_count()), []).append(conjunction)
        for (matching, failing), alike in simplest.items():
            if failing >= max(LEAST_COVERED * failures, LEAST_FAILING * matching):
                chance = log_chance(total, failures, matching, failing) + log_ways(len(conditions), length)
                scored.append((chance, min(alike, key=_cost)))
    best = min(scored, default=None)
    return best[1] if best and best[0] <= math.log(LOOSE_CHANCE) else None


def _either(conditions: Sequence[Condition], failed: int, total: int) -> Conjunction | None:
    """Return, as one condition, two that each make a case fail and that leave no failure out. Each may be a pair."""
    pairs = combinations(conditions, 2) if len(conditions) <= _MOST_PAIRED else ()
    sides = [*((each,) for each in conditions), *(pair for pair in pairs if pair[0].parameters != pair[1].parameters)]
    if math.log(len(sides) ** 2 + 1) > math.log(EXACT_CHANCE) + log_ways(total, failed.bit_count()):
        return None
    enough = sorted((side for side in sides if not _meeting(side) & ~failed), key=_cost, reverse=True)
    simplest = {_meeting(side): side for side in enough}
    widest = sorted(simplest, key=int.bit_count, reverse=True)[:_MOST_PAIRED]
    whole = [(simplest[one], simplest[other]) for one, other in combinations(widest, 2) if one | other == failed]
    if not whole:
        return None
    one, other = min(whole, key=lambda two: _cost(two[0] + two[1]))
    text = " or ".join(f"({side[0].text} and {side[1].text})" if side[1:] else side[0].text for side in (one, other))
    return (Condition(text, tuple(sorted(_parameters(one + other))), "either", 0, failed),)


def _search(cases: Sequence[Case], names: Sequence[str], *, either: bool) -> Found | None:
    """Every case has all these parameters."""
    failed = sum(1 << place for place, case in enumerate(cases) if case.failed)
    if not 1 < failed.bit_count() < len(cases):
        return None
    columns = columns_of(cases)
    names = [name for name in names if len(columns[name]) > 1][:MOST_PARAMETERS]
    conditions = conditions_on({name: columns[name] for name in names}, (1 << len(cases)) - 1, failed)
    if either:
        best = _either(conditions, failed, len(cases))
    else:
        best = _exact(conditions, failed, len(cases)) or _loose(conditions, failed, len(cases))
    if not best:
        return None
    ordered = sorted(best, key=lambda each: (names.index(each.parameters[0]), "≤" in each.text, each.cost))
    matching, failing = _meeting(best).bit_count(), (_meeting(best) & failed).bit_count()
    rule = Rule(
        " and ".join(condition.text for condition in ordered),
        tuple(name for name in names if name in _parameters(best)),
        matching,
        failing,
        len(cases) - matching,
        failed.bit_count() - failing,
    )
    return Found(rule, frozenset(condition.kind for condition in best))


def _having(cases: Sequence[Case], names: Iterable[str], function: str) -> list[Case]:
    wanted = set(names)
    by_position = any(name.startswith(POSITIONAL) for name in wanted)
    return [each for each in cases if wanted <= each.parameters.keys() and (each.function == function) >= by_position]


def _worth(found: Found) -> tuple[bool, bool, int]:
    return found.rule.exact, POSITIONAL not in found.rule.text, found.rule.failing


def find_rule(cases: Sequence[Case], *, either: bool = False) -> Found | None:
    """The cases may be of several functions, with different parameters. An exact rule wins, then one with names.

    With `either`, it looks for an exact `a or b` instead.
    """
    passing: dict[str, set[str]] = {}
    for case in cases:
        if not case.failed:
            passing.setdefault(case.function, set()).update(case.parameters)
    anywhere = set().union(*passing.values())
    universes: Counter[tuple[tuple[str, ...], str]] = Counter()
    for case in cases:
        if case.failed and (names := tuple(name for name in case.parameters if name in anywhere)):
            by_position = any(name.startswith(POSITIONAL) for name in names)
            universes[names, case.function * by_position] += 1
    found = []
    for (names, function), _ in universes.most_common(_MOST_UNIVERSES):
        own = _having(cases, names, function)
        if (best := _search(own, names, either=either)) is None:
            continue
        # Other functions may have the rule's parameters and lack the rest. They count too.
        wider = _having(cases, best.rule.parameters, function)
        if best := _search(wider, best.rule.parameters, either=either) if len(wider) > len(own) else best:
            found.append(best)
    return max(found, key=_worth, default=None)
