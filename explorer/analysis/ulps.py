"""Distances in units in the last place of a floating-point type."""

import math
import re

from explorer.model.mismatch import Number

# Stored fraction bits, and the exponent of the smallest normal number.
_FORMATS = {
    "f16": (10, -14),
    "bf16": (7, -126),
    "f32": (23, -126),
    "f64": (52, -1022),
    "f8e4m3": (3, -6),
    "f8e4m3fn": (3, -6),
    "f8e4m3fnuz": (3, -7),
    "f8e5m2": (2, -14),
    "f8e5m2fnuz": (2, -15),
}
_ALIASES = {"half": "f16", "f": "f32", "single": "f32", "double": "f64", "c64": "f32", "c128": "f64"}


def float_format(dtype: str | None) -> tuple[int, int] | None:
    """Return the fraction bits and least exponent of a numpy, torch or XLA type. None when it is no known float."""
    name = re.sub(r"^.*\.|_", "", (dtype or "")[:40].lower()).replace("float", "f").replace("complex", "c")
    return _FORMATS.get(_ALIASES.get(name, name))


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
