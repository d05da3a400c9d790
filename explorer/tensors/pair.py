"""Two arrays side by side, read a block at a time. It is what `Cells.stored` holds."""

import math
from collections.abc import Callable, Iterator
from functools import lru_cache

from explorer.model.arrays import Array, Check, Pairs, nearest, np, quietly, widened
from explorer.model.mismatch import PASSED, WRONG, Number
from explorer.model.numbers import epsilon
from explorer.pacing import give_way
from explorer.tensors.tensor import Progress, Values

BLOCK = 1 << 16
"""Elements compared at a time. Their temporary arrays stay in the processor's cache."""
PAGE = 1 << 9
"""Elements read at a time for a screen."""
MAX_SAMPLED = 100_000
"""With more wrong elements than this, only a random share of them is kept in memory."""


class StoredPair:
    """Without `rhs` it is one array alone, whose NaNs and infinities count as wrong."""

    def __init__(
        self,
        lhs: Values,
        rhs: Values | None,
        size: int,
        check: Check,
        *,
        equal_nan: bool = True,
        arithmetic: str | None = None,
    ) -> None:
        """`arithmetic` is a type narrower than float32 in which the producer worked out both sides of its rule."""
        self._sides, self._size, self._check = (lhs, rhs or lhs), size, check
        self._alone, self._equal_nan = rhs is None, equal_nan
        self._arithmetic = arithmetic if (epsilon(arithmetic) or 0) > 2.0**-23 else None
        self._offsets = np.arange(min(size, BLOCK))
        self._page = lru_cache(256)(self._read_page)
        self._wrong_blocks: list[int] = []
        self.wrong_count = 0
        self.sample = self._judged(0, 0)[0]
        self.largest_difference = self.largest_reference = 0.0
        """Of all elements, passing ones too. The reference is finite."""
        self.max_abs = self.max_rel = 0.0
        """Of the wrong elements."""
        self.worst_position = 0
        """Where `max_abs` is."""

    @quietly
    def scan(self, progress: Progress) -> None:
        """Compare every element, once, before anything else is asked."""
        kept, share = [self.sample], 1.0
        held = 0
        for start in range(0, self._size, BLOCK):
            give_way()
            progress(start / self._size)
            pairs, wrong = self._judged(start, start + BLOCK)
            self.largest_difference = max(self.largest_difference, float(pairs.difs.max()))
            self.largest_reference = max(self.largest_reference, float(self._check.sizes(pairs).max()))
            if not (count := int(np.count_nonzero(wrong))):
                continue
            self._wrong_blocks.append(start)
            self.wrong_count += count
            pairs = pairs if count == len(wrong) else pairs.where(np.flatnonzero(wrong))
            if (largest := float(pairs.difs.max())) > self.max_abs:
                self.max_abs, self.worst_position = largest, start + int(pairs.positions[pairs.difs.argmax()])
            self.max_rel = float(np.fmax.reduce(pairs.difs / self._check.sizes(pairs), initial=self.max_rel))
            kept.append(_placed(_thinned(pairs, share, start), start))
            held += len(kept[-1].positions)
            while held > MAX_SAMPLED:
                kept, share = [_thinned(_joined(kept), 0.5, held)], share / 2
                held = len(kept[0].positions)
        self.sample = _joined(kept)

    @quietly
    def _judged(self, start: int, stop: int) -> tuple[Pairs, Array]:
        """Return some pairs, with positions counted from `start`, and which of them are wrong."""
        stop = min(stop, self._size)
        lhs = widened(self._sides[0].read(start, stop))
        positions = self._offsets[: stop - start]
        if self._alone:
            wrong = ~np.isfinite(lhs)
            return Pairs(positions, lhs, lhs, np.where(wrong, np.float32(math.inf), np.float32(0))), wrong
        pairs = Pairs.of(positions, lhs, widened(self._sides[1].read(start, stop)))
        if not self._equal_nan:
            pairs.difs[np.isnan(lhs)] = math.inf
        if self._arithmetic:
            relative = nearest(self._check._replace(atol=0.0).allowed(pairs), self._arithmetic)
            allowed = nearest(relative + (self._check.atol or 0.0), self._arithmetic)
            return pairs, nearest(pairs.difs, self._arithmetic) > allowed
        return pairs, self._check.fails(pairs)

    def _read_page(self, number: int) -> tuple[Pairs, Array]:
        pairs, wrong = self._judged(number * PAGE, (number + 1) * PAGE)
        return _placed(pairs, number * PAGE), wrong

    def _sampled_row(self, position: int) -> int | None:
        row = int(self.sample.positions.searchsorted(position))
        return row if row < len(self.sample.positions) and self.sample.positions[row] == position else None

    def _cell(self, position: int) -> tuple[Pairs, int]:
        row = self._sampled_row(position)
        return (self._page(position // PAGE)[0], position % PAGE) if row is None else (self.sample, row)

    def values(self, position: int) -> tuple[Number, Number]:
        pairs, row = self._cell(position)
        return pairs.lhs[row].item(), pairs.rhs[row].item()

    def text(self, side: int, position: int) -> str:
        """Return the shortest print that identifies a value in its type."""
        pairs, row = self._cell(position)
        value, dtype = (pairs.lhs, pairs.rhs)[side][row], self._sides[side].dtype
        return str(dtype.type(value) if dtype.name in ("bool", "float16") else value).strip("()")

    def state(self, position: int) -> int:
        is_wrong = self._sampled_row(position) is not None or self._page(position // PAGE)[1][position % PAGE]
        return WRONG if is_wrong else PASSED

    def take(self, positions: Array) -> Pairs:
        cells = map(self._cell, positions.tolist())
        return _joined([self.sample.where(slice(0)), *(pairs.where(slice(row, row + 1)) for pairs, row in cells)])

    def next_wrong(self, position: int, step: int) -> int:
        ahead = [start for start in self._wrong_blocks[::step] if (start - position // BLOCK * BLOCK) * step >= 0]
        for start in ahead[:2]:
            positions = start + np.flatnonzero(self._judged(start, start + BLOCK)[1])[::step]
            if len(later := positions[(positions - position) * step > 0]):
                return int(later[0])
        return self.next_wrong(-1 if step > 0 else self._size, step)

    def wrong_pairs(self, wanted: Callable[[range], bool]) -> Iterator[Pairs]:
        for start in self._wrong_blocks:
            if wanted(range(start, start + BLOCK)):
                give_way()
                pairs, wrong = self._judged(start, start + BLOCK)
                yield _placed(pairs if wrong.all() else pairs.where(np.flatnonzero(wrong)), start)

    def all_pairs(self) -> Iterator[tuple[Pairs, Array]]:
        for start in range(0, self._size, BLOCK):
            give_way()
            pairs, wrong = self._judged(start, start + BLOCK)
            yield _placed(pairs, start), wrong.view(np.uint8)  # True is the state WRONG


def _placed(pairs: Pairs, start: int) -> Pairs:
    return pairs._replace(positions=pairs.positions + start)


def _joined(parts: list[Pairs]) -> Pairs:
    return Pairs(*(np.concatenate(columns) for columns in zip(*parts, strict=True)))


def _thinned(pairs: Pairs, share: float, seed: int) -> Pairs:
    """Return a random share of some pairs, the same on every run. A fixed stride could follow a single column."""
    if share == 1:
        return pairs
    chance, count = np.random.default_rng(seed), len(pairs.positions)
    return pairs.where(np.sort(chance.choice(count, chance.binomial(count, share), replace=False, shuffle=False)))
