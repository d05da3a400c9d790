"""The finding that the wrong elements lie in only some slices of the array."""

import math
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from explorer.analysis.findings.sample import CHANCE, Sample
from explorer.model.arrays import Array, np
from explorer.model.mismatch import Finding, Index
from explorer.model.numbers import log_ways
from explorer.text import listed

LEAST_WRONG = 3
WIDEST_RUN = 0.75
"""The share of an axis that a run of slices may cover and still be worth naming."""
WIDEST_SET = 0.5
MAX_NAMED_SLICES = 8
"""More slices than this are named only as a run or by a stride."""
MAX_NAMED_AXES = 3
LENIENCE = 6
"""The chances here are upper bounds, and an array has few axes, so they may be this much larger than others."""


class Slices(NamedTuple):
    log_chance: float
    text: str


class Spread(NamedTuple):
    """The indices along one axis at which elements are wrong."""

    low: int
    high: int
    period: int
    """The largest step on which they all lie; 0 for a single index."""
    few: list[int]
    """All of them, or one more than is ever named."""

    @staticmethod
    def of(batches: Iterable[Array]) -> "Spread":
        few: list[int] = []
        high = period = 0
        for places in filter(len, batches):
            first = few[0] if few else int(places[0])
            period = period if period == 1 else math.gcd(period, int(np.gcd.reduce(places - first)))
            if len(few) <= MAX_NAMED_SLICES or places.min() < few[0]:
                few = np.union1d(places, np.array(few, np.int64))[: MAX_NAMED_SLICES + 1].tolist()
            high = max(high, int(places.max()))
        return Spread(few[0], high, period, few)


def localized(sample: Sample) -> Finding | None:
    mismatch, layout = sample.mismatch, sample.layout
    shape, count = mismatch.shape, sample.wrong if mismatch.complete else mismatch.mismatched
    if not shape or not count or not LEAST_WRONG <= count < math.prod(shape):
        return None
    axes = [axis for axis, size in enumerate(shape) if size > 1]
    limit = math.log(LENIENCE * CHANCE / len(axes))
    if sample.doubtful is not None and layout and layout.shape == shape and len(layout.rows) == len(sample.elements):
        found = [_confined(sample, shape, axis, count, limit) for axis in axes]
    else:
        found = [_between_ends(shape, axes[0], count, mismatch.first_wrong, mismatch.last_wrong)]
    named = [slices.text for slices in found if slices and slices.log_chance < limit][:MAX_NAMED_AXES]
    if not named:
        return None
    return Finding("localized", f"All {count:,} wrong elements lie {' and '.join(named)}.")


def _confined(sample: Sample, shape: Index, axis: int, count: int, limit: float) -> Slices | None:
    along = sample.elements.layout.along
    rows = [*sample.wrong_rows, *(pair.row for pair in sample.doubtful or ())]
    # The sample can only understate the spread, so it rules most axes out cheaply.
    seen = along(axis, np.array(rows, np.int64))
    best = _describe(shape, axis, count, Spread.of([seen]))
    if best and best.log_chance < limit and sample.wrong > len(sample.wrong_rows):
        others = (along(axis, cells.positions) for cells in sample.elements.batches())
        best = _describe(shape, axis, count, Spread.of(chain([seen], others)))
    return best


def _between_ends(shape: Index, axis: int, count: int, first: Index | None, last: Index | None) -> Slices | None:
    """Return the run on the outermost axis that the first and the last wrong element leave for the others."""
    if first is None or len(first) != len(shape) or len(last or first) != len(shape):
        return None
    low, high = first[axis], last[axis] if last else shape[axis] - 1
    return _run(shape, axis, count, low, high) if 0 <= low <= high < shape[axis] else None


def _describe(shape: Index, axis: int, count: int, spread: Spread) -> Slices | None:
    return min(filter(None, _descriptions(shape, axis, count, spread)), default=None)


def _descriptions(shape: Index, axis: int, count: int, spread: Spread) -> Iterator[Slices | None]:
    size, (low, high, period, slices) = shape[axis], spread
    yield _run(shape, axis, count, low, high)
    if not 1 < len(slices) <= WIDEST_SET * size + 0.5:
        return
    where = f"of axis {axis} (size {size:,})"
    if len(slices) <= MAX_NAMED_SLICES:
        ways = log_ways(size, len(slices)) + math.log(MAX_NAMED_SLICES)
        named = listed(list(map(str, slices)), MAX_NAMED_SLICES)
        yield Slices(ways + log_inside(shape, axis, count, len(slices)), f"at indices {named} {where}")
    if period > 1:
        width = len(range(low % period, size, period))
        text = f"at indices {low % period} + {period}k {where}"
        yield Slices(math.log(2 * period**3) + log_inside(shape, axis, count, width), text)


def _run(shape: Index, axis: int, count: int, low: int, high: int) -> Slices | None:
    size, width = shape[axis], high - low + 1
    if width > WIDEST_RUN * size:
        return None
    # A run could have begun anywhere, unless it touches an end.
    starts = 2 if low == 0 or high == size - 1 else size - width + 1
    if width > 1:
        text = f"at indices {low:,} to {high:,} of axis {axis} (size {size:,})"
    else:
        end = ", the last" if high == size - 1 else ", the first" if low == 0 else ""
        text = f"at index {low:,}{end}{',' if end else ''} of axis {axis} (size {size:,})"
    widths = 1 if width == 1 else 4
    return Slices(math.log(starts * widths) + log_inside(shape, axis, count, width), text)


def log_inside(shape: Index, axis: int, count: int, width: int) -> float:
    """Return the log of the chance that `count` elements, placed at random, all lie in `width` given slices."""
    total = math.prod(shape)
    inside = total // shape[axis] * width
    if inside < count:
        return 0.0
    if total > 1e9:
        return count * math.log(width / shape[axis])  # an upper bound, where log-gamma would lose its digits
    return log_ways(inside, count) - log_ways(total, count)
