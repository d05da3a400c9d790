"""Decides which printed pairs fail a tolerance, allowing for what printing did to them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from explorer.model.arrays import EXACT_INTEGERS, MISSING, Array, Check, Pairs, nearest, np, parse_pairs, quietly
from explorer.model.mismatch import PASSED, UNDECIDED, WRONG, Rounding
from explorer.model.numbers import epsilon
from explorer.pacing import give_way

BATCH = 16_384
"""Pairs judged at a time, so that other threads get their turn."""

_SIXTEEN_BITS = ("f16", "float16", "bf16", "bfloat16")
_MASKED = "--"


class Side(NamedTuple):
    texts: Sequence[str | None]
    dtype: str | None
    rounding: Rounding

    def is_recoverable(self) -> bool:
        """Tell whether rounding a printed value to the dtype gives, or comes nearer to, the compared one."""
        return self.dtype in _SIXTEEN_BITS or (self.dtype in ("f32", "float32") and not any(self.rounding))

    def error(self) -> Rounding:
        """Return how far a `recovered` value can be from the compared one."""
        absolute, relative = self.rounding
        if self.is_recoverable():
            return Rounding(2 * absolute, 2 * relative)
        return Rounding(absolute, relative + (epsilon(self.dtype) or 0.0) / 2)

    def recovered(self, values: Array) -> Array:
        return nearest(values, self.dtype) if self.is_recoverable() else values


def judge(check: Check, lhs: Side, rhs: Side) -> bytearray:
    """Return each pair's state. A pair is wrong, or passed, only if every value that prints the same would be."""
    errors = lhs.error(), rhs.error()
    blur = Rounding(errors[0].absolute + errors[1].absolute, max(errors[0].relative, errors[1].relative))
    # The producer worked out the difference and the tolerance in the arrays' own type.
    arithmetic = 2 * max(epsilon(lhs.dtype) or 0.0, epsilon(rhs.dtype) or 0.0)
    states = bytearray()
    for start in range(0, len(lhs.texts), BATCH):
        give_way()
        left, right = lhs.texts[start : start + BATCH], rhs.texts[start : start + BATCH]
        pairs = parse_pairs(np.arange(len(left)), left, right)
        missing = pairs.difs == MISSING
        if lhs.is_recoverable() or rhs.is_recoverable():
            pairs = Pairs.of(pairs.positions, lhs.recovered(pairs.lhs), rhs.recovered(pairs.rhs))
        judged = _judge_numbers(check, pairs, blur, arithmetic)
        judged[missing] = [_judge_texts(check, left[at], right[at]) for at in np.flatnonzero(missing).tolist()]
        states += judged.tobytes()
    return states


@quietly
def _judge_numbers(check: Check, pairs: Pairs, blur: Rounding, arithmetic: float) -> Array:
    finite = np.isfinite(pairs.lhs) & np.isfinite(pairs.rhs)
    slack = blur.absolute + blur.relative * (abs(pairs.lhs) + abs(pairs.rhs))
    if check.rule == "less":
        wrong = ~(pairs.lhs.real < pairs.rhs.real) & (finite | (pairs.difs > 0))
        undecided = finite & (slack > 0) & (pairs.difs <= slack)
    else:
        allowed = check.allowed(pairs)
        if check.rule != "exact":  # numpy.isclose turns integers into floats
            slack += np.where(abs(pairs.rhs) < EXACT_INTEGERS, 0, 2 * abs(pairs.rhs) / EXACT_INTEGERS)
        slack = np.where(finite, slack * (1 + (check.rtol or 0.0)) + arithmetic * allowed, 0)
        wrong = np.where(finite, check.fails(pairs, slack), pairs.difs == math.inf)
        undecided = finite & (~(allowed >= 0) | (wrong != check.fails(pairs, -slack)))
    return np.where(undecided, UNDECIDED, np.where(wrong, WRONG, PASSED)).astype(np.uint8)


def _judge_texts(check: Check, lhs: str | None, rhs: str | None) -> int:
    if lhs is None or rhs is None or _MASKED in (lhs, rhs) or check.rule != "exact":
        return UNDECIDED
    return PASSED if lhs == rhs else WRONG
