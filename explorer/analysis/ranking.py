"""Sorts a million positions without one long call that would hold the GIL."""

import math
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

from explorer.pacing import paced

BUCKET = 8192
"""About how many positions are sorted at a time."""
_SAMPLES_PER_BUCKET = 16


class Ranking:
    """Ascending `positions`, ordered by each key in turn and then by position. No key may hold a NaN.

    Positions are only dealt into buckets at first. A bucket is sorted when one of its rows is asked for.
    """

    def __init__(self, positions: Sequence[int], keys: Sequence[Sequence[float]], *, descending: bool) -> None:
        self._keys = keys
        self._descending = descending
        self._buckets = list(self._deal(positions, 0))
        self._ends = list(accumulate(map(len, self._buckets)))
        self._sorted: dict[int, list[int]] = {}

    def __len__(self) -> int:
        return self._ends[-1] if self._ends else 0

    def __getitem__(self, row: int) -> int:
        if not 0 <= row < len(self):
            raise IndexError(row)
        number = bisect_right(self._ends, row)
        return self._bucket(number)[row - self._ends[number]]

    def __iter__(self) -> Iterator[int]:
        for number in range(len(self._buckets)):
            yield from self._bucket(number)

    def row_of(self, position: int) -> int | None:
        """Return where a position stands, or None when it is not ranked."""
        for number, bucket in enumerate(self._buckets):
            at = bisect_left(bucket, position)
            if at < len(bucket) and bucket[at] == position:
                return self._ends[number] - len(bucket) + self._bucket(number).index(position)
        return None

    def _bucket(self, number: int) -> list[int]:
        if number not in self._sorted:
            bucket = list(self._buckets[number])
            for key in reversed(self._keys):
                bucket.sort(key=key.__getitem__, reverse=self._descending)
            self._sorted[number] = bucket
        return self._sorted[number]

    def _deal(self, positions: Sequence[int], depth: int) -> Iterator[Sequence[int]]:
        if len(positions) <= 2 * BUCKET or depth == len(self._keys):
            step = 2 * BUCKET
            yield from (positions[at : at + step] for at in range(0, len(positions), step))
            return
        key = self._keys[depth]
        # A prime stride, so that the sample does not keep step with the rows of an array.
        sample = sorted(map(key.__getitem__, positions[:: BUCKET // _SAMPLES_PER_BUCKET - 3]))
        cuts = [*sample[::_SAMPLES_PER_BUCKET], sample[-1]]
        # A common value gets a bucket to itself, which the next key then splits.
        ties = {low for low, high in pairwise(cuts) if low == high}
        pivots = sorted({*cuts, *(math.nextafter(tie, math.inf) for tie in ties)})
        buckets = [array("q") for _ in range(len(pivots) + 1)]
        for position in paced(positions):
            buckets[bisect_right(pivots, key[position])].append(position)
        for number in sorted(range(len(buckets)), reverse=self._descending):
            if number and pivots[number - 1] in ties:
                yield from self._deal(buckets[number], depth + 1)
            elif buckets[number]:
                yield buckets[number]
