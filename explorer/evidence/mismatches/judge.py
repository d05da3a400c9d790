"""Decides which printed pairs fail a tolerance, allowing for what printing did to them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from explorer.model.mismatch import PASSED, UNDECIDED, WRONG, Rounding
from explorer.model.numbers import (
    difference,
    epsilon,
    is_finite,
    magnitude,
    parse_number,
    parse_reals,
    stored,
    tolerance,
)
from explorer.pacing import give_way

BATCH = 4096
"""Pairs judged at a time, so that other threads get their turn."""
KEPT_VERDICTS = 16_384
EXACT_INTEGERS = 2.0**53
"""From here on, a float no longer tells neighbouring integers apart."""

_AGAIN = 3
_SIXTEEN_BITS = ("f16", "float16", "bf16", "bfloat16")
_MASKED = "--"


class Check(NamedTuple):
    rule: str
    rtol: float | None = None
    atol: float | None = None


class Side(NamedTuple):
    texts: Sequence[str | None]
    dtype: str | None
    rounding: Rounding

    def is_recoverable(self) -> bool:
        """Tell whether rounding a printed value to the dtype gives, or comes nearer to, the compared one."""
        return self.dtype in _SIXTEEN_BITS or (self.dtype in ("f32", "float32") and not any(self.rounding))

    def error(self) -> Rounding:
        """Return how far a value from `floats` can be from the compared one."""
        absolute, relative = self.rounding
        if self.is_recoverable():
            return Rounding(2 * absolute, 2 * relative)
        return Rounding(absolute, relative + (epsilon(self.dtype) or 0.0) / 2)

    def floats(self, start: int) -> Sequence[float]:
        values = parse_reals(self.texts[start : start + BATCH])
        return stored(values, self.dtype) if self.is_recoverable() else values


def judge(check: Check, lhs: Side, rhs: Side) -> bytearray:
    """Return each pair's state. A pair is wrong, or passed, only if every value that prints the same would be."""
    errors = lhs.error(), rhs.error()
    blur = Rounding(errors[0].absolute + errors[1].absolute, max(errors[0].relative, errors[1].relative))
    # The producer worked out the difference and the tolerance in the arrays' own type.
    arithmetic = 2 * max(epsilon(lhs.dtype) or 0.0, epsilon(rhs.dtype) or 0.0)
    states = bytearray()
    for start in range(0, len(lhs.texts), BATCH):
        give_way()
        try:
            states += _judge_floats(check, lhs.floats(start), rhs.floats(start), blur, arithmetic)
        except (ValueError, TypeError):
            states += bytes([_AGAIN]) * min(BATCH, len(lhs.texts) - start)
    verdicts: dict[tuple[str | None, str | None], int] = {}
    at = states.find(_AGAIN)
    while at >= 0:
        pair = lhs.texts[at], rhs.texts[at]
        if (state := verdicts.get(pair)) is None:
            state = _judge_pair(check, *pair, blur, arithmetic)
            if len(verdicts) < KEPT_VERDICTS:
                verdicts[pair] = state
        states[at] = state
        at = states.find(_AGAIN, at + 1)
    return states


def _judge_floats(check: Check, lhs: Sequence[float], rhs: Sequence[float], blur: Rounding, arithmetic: float) -> bytes:
    """The bulk form of `_judge_pair`. What it cannot settle (two NaNs, huge integers) it marks to be judged again."""
    if check.rule not in ("sum", "either", "below", "exact"):
        return bytes([_AGAIN]) * len(lhs)
    rtol, atol = check.rtol or 0.0, check.atol or 0.0
    # |lhs| <= |rhs| + d, so the rounding of both sides is bounded by terms in |rhs| and in d.
    grow, shrink = 1 + blur.relative + arithmetic, 1 - blur.relative - arithmetic
    fixed, scaled, big = blur.absolute * (1 + rtol), blur.relative * (2 + rtol), EXACT_INTEGERS
    # Under `either`, the tolerance is atol up to this size and relative beyond it.
    either = check.rule == "either"
    knee = (atol / rtol if rtol else math.inf) if either else 0.0
    base = 0.0 if either else atol
    states = bytearray()
    # A plain loop without calls to abs or max: this runs a million times.
    for x, y in zip(lhs, rhs, strict=True):
        d = x - y if x > y else y - x
        size = y if y > 0.0 else -y
        tol = atol if size < knee else base + rtol * size
        slack = fixed + scaled * size
        if not d + size < big:
            states.append(WRONG if (x - x == 0.0) != (y - y == 0.0) else _AGAIN)
        elif d * shrink > tol + slack:
            states.append(WRONG)
        else:
            states.append(PASSED if d * grow + slack <= tol else UNDECIDED)
    return bytes(states)


def _judge_pair(check: Check, lhs_text: str | None, rhs_text: str | None, blur: Rounding, arithmetic: float) -> int:
    if lhs_text is None or rhs_text is None or _MASKED in (lhs_text, rhs_text):
        return UNDECIDED
    lhs, rhs = parse_number(lhs_text), parse_number(rhs_text)
    if lhs is None or rhs is None:
        if check.rule != "exact":
            return UNDECIDED
        return PASSED if lhs_text == rhs_text else WRONG
    if not (is_finite(lhs) and is_finite(rhs)):
        if lhs == rhs or (lhs != lhs and rhs != rhs) or (check.rule == "less" and lhs.real < rhs.real):
            return PASSED
        return WRONG
    slack = blur.absolute + blur.relative * (magnitude(lhs) + magnitude(rhs))
    d = difference(lhs, rhs)
    if check.rule == "less":
        if slack and d <= slack:
            return UNDECIDED
        return PASSED if lhs.real < rhs.real else WRONG
    tol = tolerance(check.rule, check.rtol, check.atol, lhs, rhs)
    if tol is None or math.isnan(tol):
        return UNDECIDED
    slack = slack * (1 + (check.rtol or 0.0)) + arithmetic * tol
    if d > tol + slack:
        return WRONG
    return PASSED if d <= tol - slack else UNDECIDED
