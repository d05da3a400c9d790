"""Findings about which way the errors go: `wraparound` and `one_sided`."""

import re

from explorer.analysis.findings.sample import LHS, RHS, Pair, Sample, is_unlikely
from explorer.model.mismatch import Finding

BITS = (8, 16, 32, 64)
AT_A_LIMIT = 1 / 64
"""The chance allowed for a wrong value being at a limit of its type, where passing values do not show a larger one."""
_INTEGER_TYPE = re.compile(r"(u?)(?:int|s)?(\d{1,2})")


def wraparound(sample: Sample) -> Finding | None:
    pairs = sample.distinct
    if not pairs or any(value.real % 1 or value.imag for pair in pairs for value in pair[:2]):
        return None
    evidence = sample.evidence(pairs)
    named = _INTEGER_TYPE.fullmatch(sample.mismatch.dtype or "")
    for bits in reversed(BITS):
        for low, high in ((-(2 ** (bits - 1)), 2 ** (bits - 1) - 1), (0, 2**bits - 1)):
            kind = f"{'u' * (low == 0)}int{bits}"
            for side in (LHS, RHS):
                if not all(low <= pair[side].real <= high for pair in pairs):
                    continue
                wraps, other = sample.labels[side], sample.labels[1 - side]
                if _is_modulo(pairs, 1 - side, low, high):
                    return Finding("wraparound", f"{wraps} wraps around: it is {other} cut to {kind} {evidence}.")
                fits = named is None or (int(named[2]), bool(named[1])) == (bits, low == 0)
                if fits and _is_saturated(sample, pairs, 1 - side, low, high):
                    return Finding("wraparound", f"{wraps} wraps around where {other} saturates as {kind}, {evidence}.")
    return None


def _is_modulo(pairs: list[Pair], side: int, low: int, high: int) -> bool:
    """Tell whether a side lies outside a type's range, by whole multiples of it from the other side."""
    span = high - low + 1
    outside = all(not low <= pair[side].real <= high and pair.error % span == 0 for pair in pairs)
    # Round numbers differ by such multiples anyway.
    return outside and is_unlikely(min(1, (int(pair[side].real) & -int(pair[side].real)) / span) for pair in pairs)


def _is_saturated(sample: Sample, pairs: list[Pair], side: int, low: int, high: int) -> bool:
    """Tell whether a side is always at a limit of a type, while the other has come round from the far end."""
    if not all(pair[side] in (low, high) for pair in pairs):
        return False
    if low < 0:
        came_round = 2 * sum(pair.error > high for pair in pairs) > len(pairs)  # some went round twice
    else:  # Any value may follow 255, but a side of zeros and one that is only a little off are other faults.
        reach = high // 4 if any(pair[side] for pair in pairs) else high // 2
        came_round = 2 * sum(pair.error > reach for pair in pairs) > len(pairs)
    passing = [pair for pair in sample.background if pair.lhs == pair.rhs]
    usual = sum(pair[side] in (low, high) for pair in passing) / max(len(passing), 1)
    return came_round and is_unlikely([max(usual, AT_A_LIMIT)] * len(pairs), tries=2)


def one_sided(sample: Sample) -> Finding | None:
    pairs = sample.distinct
    if any(isinstance(value, complex) for pair in pairs for value in pair[:2]) or sample.mismatch.rule == "less":
        return None
    if not is_unlikely([0.5] * len(pairs), tries=3):
        return None
    lhs, rhs = sample.labels
    ways = {
        f"above {rhs}": all(pair.lhs.real > pair.rhs.real for pair in pairs),
        f"below {rhs}": all(pair.lhs.real < pair.rhs.real for pair in pairs),
        f"between {rhs} and zero": all(pair.rhs and 0 <= pair.lhs.real / pair.rhs.real < 1 for pair in pairs),
    }
    way = next((words for words, holds in ways.items() if holds), None)
    text = f"The errors are all on one side: {lhs} is {way} in {sample.scope(len(sample.pairs))}."
    return Finding("one_sided", text) if way else None
