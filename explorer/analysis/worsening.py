"""A failure's error as one number, and whether it got worse from one run to another."""

import math
from collections.abc import Iterable

from explorer.analysis.elements import elements
from explorer.model.mismatch import Mismatch
from explorer.model.numbers import magnitude

WORSE_TIMES = 10
"""How many times larger an error must be to count as worse."""


def largest_error(mismatches: Iterable[Mismatch]) -> float | None:
    """Return the largest absolute error: infinity for a NaN or an inf, and None when the log gives no size."""
    return max((error for mismatch in mismatches if (error := _error(mismatch))), default=None)


def is_worse(old: float | None, new: float | None) -> bool:
    """Say whether a `largest_error` grew tenfold or turned non-finite. An unknown one is never compared."""
    return old is not None and new is not None and old < math.inf and new >= WORSE_TIMES * old


def got_worse(old: Iterable[Mismatch], new: Iterable[Mismatch]) -> bool:
    return is_worse(largest_error(old), largest_error(new))


def _error(mismatch: Mismatch) -> float:
    stated = magnitude(mismatch.max_abs or 0)
    if mismatch.nonfinite or not math.isfinite(stated):
        return math.inf
    return max(stated, float(elements(mismatch).sample().difs.max(initial=0)))
