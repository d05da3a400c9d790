"""Tells an error that rounding plainly cannot explain, for which a looser tolerance is the wrong advice.

In doubt it says no: sums lose digits, and accelerators compute float32 in narrower types.
"""

import math
from functools import lru_cache

from explorer.analysis.elements import Elements
from explorer.model.arrays import np, quietly
from explorer.model.mismatch import Mismatch
from explorer.model.numbers import epsilon, magnitude

LEAST_SHARE = 0.03
"""Of the usual size of the values. A smaller error may be rounding in any type."""
STEPS = 64
"""How many steps of a coarse type a long sum may lose."""
LEAST_TIMES = 10
"""An error nearer than this to the test's own tolerance is one that its author half expected."""
INTEGER_SLACK = 2
"""Quantized kernels round to a neighbouring integer."""
RESIDUAL, TINY_RESIDUAL = 0.01, 1e-4
"""Below these, values may be what is left of a cancellation: where few are known, and where many are."""
_MANY_KNOWN = 8
_SAMPLED = 256
_HIDDEN_STEP = 1e-3
"""That of TF32 and float16, in which float32 is often computed."""


@lru_cache(1)  # The advice, the table and JSON each ask.
@quietly
def is_beyond_rounding(elements: Elements) -> bool:
    mismatch, cells = elements.mismatch, elements.sample()
    cells = cells.where((cells.difs > 0) & (cells.difs < math.inf))
    largest = float(cells.difs.max(initial=0))
    if mismatch.dtype in ("bool", "pred"):
        return bool(largest)
    # XLA lists the largest relative errors, whose values are the least usual ones.
    if not largest or (mismatch.producer == "xla" and mismatch.rule != "exact" and not mismatch.complete):
        return _by_maxima(mismatch, max(largest, mismatch.largest_error or 0))
    if elements.relative and cells.ratios.max() < LEAST_TIMES:
        return False
    values = mismatch.cells.values(int(cells.positions[0]))
    if epsilon(mismatch.dtype) is None and all(isinstance(value, int) for value in values) and _counts(mismatch):
        return largest > INTEGER_SLACK
    others = elements.measure(np.arange(0, len(elements), len(elements) // _SAMPLED + 1)).rhs
    sizes = abs(others[np.isfinite(others)]).astype(float)
    usual = math.sqrt((sizes**2).mean()) if len(sizes) else float(abs(cells.rhs).max())
    floor = TINY_RESIDUAL if len(sizes) >= _MANY_KNOWN and usual else RESIDUAL
    return largest > max(floor, usual * min(1, max(LEAST_SHARE, STEPS * (epsilon(mismatch.dtype) or 0))))


def _counts(mismatch: Mismatch) -> bool:
    """Tell whether values without a point are integers. C++ prints whole floats in that way too."""
    return mismatch.dtype is not None or mismatch.producer in ("numpy", "pytest", "torch")


def _by_maxima(mismatch: Mismatch, largest: float) -> bool:
    """Judge by the greatest absolute and relative differences, which need not be those of one element."""
    relative, count, total = magnitude(mismatch.max_rel or 0), mismatch.mismatched or 0, mismatch.total or 1
    if mismatch.rule == "exact" and isinstance(mismatch.max_abs, int):
        return mismatch.max_abs > INTEGER_SLACK
    rtol, atol = mismatch.rtol or 0.0, mismatch.atol or 0.0
    # Where rounding fails many of n elements, one of them is about n times nearer to zero than is usual.
    luck = total if 4 * count > total else 1
    step = max(_HIDDEN_STEP, rtol, epsilon(mismatch.dtype) or 0)
    return largest > max(RESIDUAL, LEAST_TIMES**2 * (atol + rtol)) and relative > max(LEAST_SHARE, 10 * step * luck)
