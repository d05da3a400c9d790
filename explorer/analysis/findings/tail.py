"""The finding that only what is left over after whole blocks is wrong, as when a vector loop drops its remainder."""

import math
from collections.abc import Iterator

from explorer.analysis.findings.location import LENIENCE, log_inside
from explorer.analysis.findings.sample import CHANCE, Sample
from explorer.model.mismatch import WRONG, Finding, Index, flat_position

WIDTHS = tuple(2**power for power in range(2, 11))
USUAL_WIDTH = 16
"""It is named where it fits as well as others do."""
LATEST_START = 0.25
"""How far into a tail its first wrong element may lie. Some of its elements are right by luck."""


def tail(sample: Sample) -> Finding | None:
    mismatch = sample.mismatch
    count = sample.wrong if mismatch.complete else mismatch.mismatched
    if not count:
        return None
    for shape, axis, low, where in _starts(sample):
        size = shape[axis]
        widths = [
            width
            for width in WIDTHS
            if width < size and (1 - LATEST_START) * (size % width) <= size - low <= size % width
        ]
        if not widths:
            continue
        length = size % widths[0]
        # Each axis, and the flat array, has a few different remainders.
        tries = (len(mismatch.shape or ()) + 1) * len({size % width for width in WIDTHS if width < size})
        if log_inside(shape, axis, count, length) + math.log(tries) < math.log(LENIENCE * CHANCE):
            same = [width for width in widths if size % width == length]
            width = USUAL_WIDTH if USUAL_WIDTH in same else same[-1]
            others = f" (as for mod {same[0]} to {same[-1]})" if len(same) > 1 else ""
            text = f"Only the tail is wrong: the last {size:,} mod {width} = {length:,} {where}{others}."
            return Finding("tail", text)
    return None


def _starts(sample: Sample) -> Iterator[tuple[Index, int, int, str]]:
    """Yield the lowest wrong index along each axis where it is known, and then that of the flat array."""
    mismatch, elements, shape = sample.mismatch, sample.elements, sample.mismatch.shape
    if not shape:
        return
    first = mismatch.first_wrong
    if mismatch.complete and elements.layout.whole and len(elements.layout.placed) == len(elements):
        if mismatch.cells.stored is None:
            first = mismatch.cells.index[elements.states.index(WRONG)]
        for axis in reversed(range(len(shape)) if len(shape) > 1 else ()):
            # The sample can only overstate the lowest index, so it rules most axes out cheaply.
            low = int(elements.layout.along(axis, elements.sample().positions).min())
            if shape[axis] - low < min(WIDTHS[-1], shape[axis] / 2):
                lows = (elements.layout.along(axis, cells.positions).min() for cells in elements.batches())
                yield shape, axis, int(min(lows)), f"along axis {axis}"
    if first is not None and elements.layout.holds(first) and len(first) == len(shape):
        yield (math.prod(shape),), 0, flat_position(first, shape), "in flat order" if len(shape) > 1 else "of the array"
