"""Distances in units in the last place of a floating-point type."""

import math

from explorer.model.numbers import Number, float_format


def ulps(dtype: str | None, lhs: Number | None, rhs: Number | None) -> int | None:
    """Return how many values of the type lie from one number to the other; for complex ones, in the worse part."""
    layout = float_format(dtype)
    if layout is None or lhs is None or rhs is None:
        return None
    try:
        parts = ((lhs.real, rhs.real), (lhs.imag, rhs.imag))
        return max(abs(_ordinal(left, *layout) - _ordinal(right, *layout)) for left, right in parts)
    except (OverflowError, ValueError):  # infinities and NaN have no distance
        return None


def _ordinal(value: float, bits: int, least: int) -> int:
    if not value:
        return 0
    exponent = max(math.frexp(value)[1] - 1, least)
    steps = ((exponent - least) << bits) + round(math.ldexp(abs(value), bits - exponent))
    return steps if value > 0 else -steps
