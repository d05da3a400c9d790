"""How the errors of a mismatch are spread."""

import math
from bisect import bisect_right
from collections import Counter
from itertools import pairwise, repeat

from explorer.analysis.digits import format_times
from explorer.analysis.elements import SLICE, Elements
from explorer.model.mismatch import PASSED, Bar, Histogram
from explorer.pacing import give_way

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
    mismatch, positions = elements.mismatch, elements.wrong_positions
    parts = []
    nonfinite = unbounded = 0
    for start in range(0, len(positions), SLICE):
        part = positions[start : start + SLICE]
        give_way()
        errors = list(map(elements.errors.__getitem__, part))
        if infinite := errors.count(math.inf):
            infinite_difs = list(map(elements.difs.__getitem__, part)).count(math.inf)
            nonfinite, unbounded = nonfinite + infinite_difs, unbounded + infinite - infinite_difs
        if finite := [error for error in errors if 0 < error < math.inf]:
            parts.append(finite)
    if not (parts or nonfinite or unbounded):
        return None

    bars = []
    if mismatch.complete and mismatch.total is not None:
        bars.append(Bar("passed", max(mismatch.total - len(positions), 0)))
    elif passed := elements.states.count(PASSED):
        bars.append(Bar("passed", passed))
    if parts:
        bins = max(_MIN_BINS, min(len(positions) // 2, MAX_BINS))
        edges = _edges(min(map(min, parts)), max(map(max, parts)), bins)
        counts: Counter[int] = Counter()
        for finite in parts:
            counts.update(map(bisect_right, repeat(edges[1:-1]), finite))
        labels = (f"{format_times(low)} to {format_times(high)}" for low, high in pairwise(edges))
        bars += [Bar(label, counts[number]) for number, label in enumerate(labels)]
    unsized = len(positions) - sum(map(len, parts)) - nonfinite - unbounded
    others = (("tolerance is 0", unbounded), ("NaN or inf", nonfinite), ("size not printed", unsized))
    bars += [Bar(label, count) for label, count in others if count]
    title = "Error over tolerance" if elements.relative else "Absolute error"
    return Histogram(title if mismatch.complete else f"{title}, printed elements only", tuple(bars))


def _edges(low: float, high: float, bins: int) -> list[float]:
    """Return round numbers that enclose a range in at most `bins` bins."""
    first = max(math.floor(math.log10(low)) - 1, -_DECADES)
    last = min(math.floor(math.log10(high)) + 1, _DECADES)
    for mantissas in _MANTISSAS:
        edges = [0.0, *(float(f"{m}e{power}") for power in range(first, last + 1) for m in mantissas), math.inf]
        edges = edges[bisect_right(edges, low) - 1 : bisect_right(edges, high) + 1]
        if len(edges) <= bins + 1:
            return edges
    return [*edges[: -1 : -(-(len(edges) - 1) // bins)], edges[-1]]
