"""How the errors of a mismatch are spread."""

import math
from bisect import bisect_right
from functools import cache
from itertools import pairwise

from explorer.analysis.digits import format_times
from explorer.analysis.elements import Elements
from explorer.model.arrays import Array, np
from explorer.model.mismatch import PASSED, Bar, Histogram

MAX_BINS = 12
_MIN_BINS = 4
_MANTISSAS = ((1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8), (1, 2, 5), (1, 3), (1,))
"""Bin edges within a decade, finest first."""
_DECADES = 300


def histograms(elements: Elements) -> list[Histogram]:
    """Return the histogram of the errors, then those that the producer printed. These lead when cells are missing."""
    printed = list(elements.mismatch.histograms)
    computed = [own] if (own := error_histogram(elements)) else []
    return computed + printed if elements.mismatch.complete else printed + computed


def error_histogram(elements: Elements) -> Histogram | None:
    """Return the errors in logarithmic bins, or None when the log gives the size of none."""
    mismatch, count, relative = elements.mismatch, elements.wrong_count, elements.relative
    # One pass counts in the finest bins, before the range of the errors is known.
    finest = _finest_edges()
    counts = np.zeros(len(finest) - 1, np.int64)
    nonfinite = unbounded = 0
    low, high = math.inf, 0.0
    for cells in elements.batches():
        errors = np.sort(cells.ratios if relative else cells.difs).astype(float)
        infinite = int(np.count_nonzero(cells.difs == math.inf))
        nonfinite, unbounded = nonfinite + infinite, unbounded + int(np.count_nonzero(errors == math.inf)) - infinite
        finite = errors[errors.searchsorted(0, "right") : errors.searchsorted(math.inf)]
        if len(finite):
            low, high = min(low, finite[0]), max(high, finite[-1])
            counts += np.diff(finite.searchsorted(finest))
    if not (high or nonfinite or unbounded):
        return None

    bars = []
    if mismatch.complete and mismatch.total is not None:
        bars.append(Bar("passed", max(mismatch.total - count, 0)))
    elif passed := elements.states.count(PASSED):
        bars.append(Bar("passed", passed))
    if high:
        for start, stop in pairwise(_edges(low, high, max(_MIN_BINS, min(count // 2, MAX_BINS)))):
            within = counts[finest.searchsorted(start) : finest.searchsorted(stop)]
            bars.append(Bar(f"{format_times(start)} to {format_times(stop)}", int(within.sum())))
    unsized = count - counts.sum() - nonfinite - unbounded
    others = (("tolerance is 0", unbounded), ("NaN or inf", nonfinite), ("size not printed", unsized))
    bars += [Bar(label, int(some)) for label, some in others if some]
    title = "Error over tolerance" if relative else "Absolute error"
    return Histogram(title if mismatch.complete else f"{title}, printed elements only", tuple(bars))


def _round_numbers(mantissas: tuple[float, ...], first: int, last: int) -> list[float]:
    return [0.0, *(float(f"{m}e{power}") for power in range(first, last + 1) for m in mantissas), math.inf]


@cache
def _finest_edges() -> Array:
    return np.array(_round_numbers(_MANTISSAS[0], -_DECADES, _DECADES))


def _edges(low: float, high: float, bins: int) -> list[float]:
    """Return round numbers that enclose a range in at most `bins` bins."""
    first = max(math.floor(math.log10(low)) - 1, -_DECADES)
    last = min(math.floor(math.log10(high)) + 1, _DECADES)
    for mantissas in _MANTISSAS:
        edges = _round_numbers(mantissas, first, last)
        edges = edges[bisect_right(edges, low) - 1 : bisect_right(edges, high) + 1]
        if len(edges) <= bins + 1:
            return edges
    return [*edges[: -1 : -(-(len(edges) - 1) // bins)], edges[-1]]
