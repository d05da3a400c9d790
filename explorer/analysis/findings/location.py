"""The finding that the wrong elements lie in only some slices of the array."""

import math
from collections.abc import Collection, Iterator, Sequence
from itertools import repeat
from operator import floordiv, mod
from typing import NamedTuple

from explorer.analysis.findings.sample import CHANCE, Layout, Sample
from explorer.model.mismatch import Finding, Index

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


def localized(sample: Sample) -> Finding | None:
    mismatch, layout = sample.mismatch, sample.layout
    shape, count = mismatch.shape, sample.wrong if mismatch.complete else mismatch.mismatched
    if not shape or not count or not LEAST_WRONG <= count < math.prod(shape):
        return None
    axes = [axis for axis, size in enumerate(shape) if size > 1]
    limit = math.log(LENIENCE * CHANCE / len(axes))
    if sample.doubtful is not None and layout and layout.shape == shape and len(layout.rows) == len(sample.mask):
        found = [_confined(sample, layout, axis, count, limit) for axis in axes]
    else:
        found = [_between_ends(shape, axes[0], count, mismatch.first_wrong, mismatch.last_wrong)]
    named = [slices.text for slices in found if slices and slices.log_chance < limit][:MAX_NAMED_AXES]
    if not named:
        return None
    return Finding("localized", f"All {count:,} wrong elements lie {' and '.join(named)}.")


def _confined(sample: Sample, layout: Layout, axis: int, count: int, limit: float) -> Slices | None:
    stride, size = layout.stride(axis), layout.shape[axis]
    # The sample can only understate the spread, so it rules most axes out cheaply.
    rows = (*sample.wrong_rows, *(pair.row for pair in sample.doubtful or ()))
    seen = {layout.positions[row] // stride % size for row in rows}
    best = _describe(layout.shape, axis, count, seen)
    if best and best.log_chance < limit and sample.wrong > len(sample.wrong_rows):
        for batch in sample.in_batches(layout.positions):
            seen.update(map(mod, map(floordiv, batch, repeat(stride)), repeat(size)))
        best = _describe(layout.shape, axis, count, seen)
    return best


def _between_ends(shape: Index, axis: int, count: int, first: Index | None, last: Index | None) -> Slices | None:
    """Return the run on the outermost axis that the first and the last wrong element leave for the others."""
    if first is None or len(first) != len(shape) or len(last or first) != len(shape):
        return None
    low, high = first[axis], last[axis] if last else shape[axis] - 1
    return _run(shape, axis, count, low, high) if 0 <= low <= high < shape[axis] else None


def _describe(shape: Index, axis: int, count: int, slices: Collection[int]) -> Slices | None:
    return min(filter(None, _descriptions(shape, axis, count, slices)), default=None)


def _descriptions(shape: Index, axis: int, count: int, slices: Collection[int]) -> Iterator[Slices | None]:
    size, low, high = shape[axis], min(slices), max(slices)
    yield _run(shape, axis, count, low, high)
    if not 1 < len(slices) <= WIDEST_SET * size + 0.5:
        return
    where = f"of axis {axis} (size {size:,})"
    if len(slices) <= MAX_NAMED_SLICES:
        ways = _log_ways(size, len(slices)) + math.log(MAX_NAMED_SLICES)
        yield Slices(
            ways + _log_inside(shape, axis, count, len(slices)), f"at indices {_listed(sorted(slices))} {where}"
        )
    if (period := math.gcd(*(at - low for at in slices))) > 1:
        width = len(range(low % period, size, period))
        text = f"at indices {low % period} + {period}k {where}"
        yield Slices(math.log(2 * period**3) + _log_inside(shape, axis, count, width), text)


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
    return Slices(math.log(starts * widths) + _log_inside(shape, axis, count, width), text)


def _log_inside(shape: Index, axis: int, count: int, width: int) -> float:
    """Return the log of the chance that `count` elements, placed at random, all lie in `width` given slices."""
    total = math.prod(shape)
    inside = total // shape[axis] * width
    if inside < count:
        return 0.0
    if total > 1e9:
        return count * math.log(width / shape[axis])  # an upper bound, where log-gamma would lose its digits
    return _log_ways(inside, count) - _log_ways(total, count)


def _log_ways(among: int, chosen: int) -> float:
    return math.lgamma(among + 1) - math.lgamma(chosen + 1) - math.lgamma(among - chosen + 1)


def _listed(numbers: Sequence[int]) -> str:
    return f"{', '.join(map(str, numbers[:-1]))} and {numbers[-1]}"
