"""The numbers of a mismatch that the tests look at, and what is known of their precision."""

import math
import random
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from explorer.analysis.elements import elements
from explorer.model.mismatch import UNDECIDED, Index, Mismatch, Number, Places, bracketed, flat_position
from explorer.model.numbers import epsilon, magnitude, parse_number, resolution, shortened, tolerance
from explorer.pacing import give_way

SAMPLED = 2000
"""The most wrong cells, and the most cells of any state, that a test of values looks at."""
CHANCE = 1e-3
"""A pattern is named only if unrelated errors would show it less often than this."""
LARGEST = 1e150
"""Larger values are left out of fits, whose squares would overflow."""
LHS, RHS = 0, 1


class Pair(NamedTuple):
    """A cell with an ordinary number on both sides."""

    lhs: Number
    rhs: Number
    row: int
    tol: float
    """0 when the log does not give it."""

    @property
    def error(self) -> float:
        return abs(self.lhs - self.rhs)


class Layout(NamedTuple):
    """Where the cells lie. An axis whose size the log hides ends at its last printed index."""

    shape: Index
    positions: Sequence[int]
    """Row-major, ascending."""
    rows: Sequence[int]
    """The row in the cells of each position."""

    def stride(self, axis: int) -> int:
        return math.prod(self.shape[axis + 1 :])

    def row_at(self, position: int) -> int | None:
        if isinstance(self.positions, range):
            return position if 0 <= position < len(self.positions) else None
        at = bisect_left(self.positions, position)
        return self.rows[at] if at < len(self.positions) and self.positions[at] == position else None

    def position_of(self, row: int) -> int | None:
        at = row if isinstance(self.rows, range) else bisect_left(self.rows, row)
        return self.positions[at] if at < len(self.rows) and self.rows[at] == row else None


class Sample:
    def __init__(self, mismatch: Mismatch) -> None:
        self.mismatch = mismatch
        cells = mismatch.cells
        self.labels = mismatch.lhs_label, mismatch.rhs_label
        self.texts = cells.lhs, cells.rhs
        self.elements = elements(mismatch)
        self.wrong = self.elements.wrong_count
        self._values: dict[int, tuple[Number | None, ...]] = {}
        positions = self.elements.sample().positions
        self.wrong_rows: list[int] = positions[list(_some(range(len(positions))))].tolist()
        self.pairs = self._pairs(self.wrong_rows)
        """The sampled wrong cells."""
        self.distinct = list({pair[:2]: pair for pair in self.pairs}.values())
        """Repeats of one pair are one observation: ones against twos are as much scaled as offset."""
        self._relative = mismatch.rounding.relative + (epsilon(mismatch.dtype) or 2.0**-52)

    def value(self, side: int, row: int | None) -> Number | None:
        """Return a cell's value if it is printed and is an ordinary number."""
        if row is None:
            return None
        if row not in self._values:
            values = self.mismatch.cells.values(row)
            self._values[row] = tuple(one if one is not None and magnitude(one) < LARGEST else None for one in values)
        return self._values[row][side]

    def tolerance(self, row: int, lhs: Number, rhs: Number) -> float | None:
        mismatch = self.mismatch
        printed = parse_number(mismatch.cells.tol[row] or "") if mismatch.cells.tol else None
        if printed is not None and mismatch.rtol is None and mismatch.atol is None:
            return magnitude(printed)
        if mismatch.by_parts:  # what both parts are allowed
            lhs, rhs = (
                min(abs(value.real), abs(value.imag)) if isinstance(value, complex) else value for value in (lhs, rhs)
            )
        return tolerance(mismatch.rule, mismatch.rtol, mismatch.atol, lhs, rhs)

    def _pairs(self, rows: Iterable[int]) -> list[Pair]:
        give_way()
        values = ((self.value(LHS, row), self.value(RHS, row), row) for row in rows)
        return [
            Pair(lhs, rhs, row, self.tolerance(row, lhs, rhs) or 0.0)
            for lhs, rhs, row in values
            if lhs is not None and rhs is not None
        ]

    @cached_property
    def background(self) -> list[Pair]:
        """Sampled cells of any state."""
        return self._pairs(_some(range(len(self.elements))))

    @cached_property
    def doubtful(self) -> list[Pair] | None:
        """The undecided cells, if all wrong elements that are not marked must be among these few."""
        mismatch, state = self.mismatch, self.mismatch.cells.state
        if mismatch.complete:
            return []
        count = state.count(UNDECIDED)
        if len(state) != mismatch.total or not mismatch.mismatched or not 0 < count <= SAMPLED:
            return None
        rows = [state.index(UNDECIDED)]
        while len(rows) < count:
            rows.append(state.index(UNDECIDED, rows[-1] + 1))
        pairs = self._pairs(rows)
        return pairs if len(pairs) == count and self.wrong + count >= mismatch.mismatched >= self.wrong else None

    def blur(self, value: Number) -> float:
        """Return how far rounding, in the type and in print, may have moved a value."""
        if isinstance(value, int) and self.is_integral:
            return 0.0
        return self.mismatch.rounding.absolute + self._relative * abs(value)

    @property
    def errors_show(self) -> bool:
        """Most wrong values differ by more than their rounding. Otherwise any rule fits them, such as "the same"."""
        return 2 * sum(pair.error > 2 * self.blur(pair.rhs) for pair in self.pairs) > len(self.pairs)

    @cached_property
    def is_integral(self) -> bool:
        """XLA prints a whole float without a point, so the dtype has a say."""
        return epsilon(self.mismatch.dtype) is None and all(
            isinstance(pair.lhs, int) and isinstance(pair.rhs, int) for pair in self.pairs
        )

    @cached_property
    def step(self) -> float:
        """The grid that the wrong values lie on. On a coarse one, such as integers, coincidences are common."""
        parts = [value.real for pair in self.pairs for value in pair[:2]]
        printed = 2 * min(resolution(texts[pair.row] or "") for pair in self.pairs for texts in self.texts) or 1.0
        if all(float(part).is_integer() for part in parts):
            return max(1, math.gcd(*map(int, parts)))
        return printed

    def coincidence(self, side: int) -> float:
        """Return the chance that two cells of one side are equal."""
        counts = Counter(pair[side] for pair in self.background)
        total = counts.total()
        return sum(count * (count - 1) for count in counts.values()) / max(1, total * (total - 1))

    @cached_property
    def layout(self) -> Layout | None:
        index = self.mismatch.cells.index
        if isinstance(index, Places):
            return Layout(index.shape, index.positions, range(len(index)))
        placed = [(place, row) for row, place in enumerate(index) if place]
        if not placed or any(len(place) != len(placed[0][0]) for place, _ in placed):
            return None
        shape = tuple(max(axis) + 1 for axis in zip(*(place for place, _ in placed), strict=True))
        known = self.mismatch.shape
        if known is not None:
            if len(known) != len(shape) or any(seen > size for seen, size in zip(shape, known, strict=True)):
                return None
            shape = known
        return Layout(shape, [flat_position(place, shape) for place, _ in placed], [row for _, row in placed])

    def scope(self, count: int) -> str:
        """Return which wrong elements a claim rests on, such as "all 16 wrong elements"."""
        mismatch = self.mismatch
        total = self.wrong if mismatch.complete else mismatch.mismatched
        if count == total:
            return {1: "the one wrong element", 2: "both wrong elements"}.get(count, f"all {count:,} wrong elements")
        how = "printed" if count == self.wrong else "checked"
        if total is None:
            return f"the {how} wrong element" if count == 1 else f"the {count:,} {how} wrong elements"
        return f"the {count:,} {how} of {total:,} wrong elements"

    def evidence(self, pairs: Sequence[Pair]) -> str:
        """Return what a claim on all the sampled cells rests on, with the worst of `pairs` as its example."""
        return f"in {self.scope(len(self.pairs))} ({self.example(max(pairs, key=lambda pair: pair.error).row)})"

    def shown(self, side: int, row: int) -> str:
        return shortened(self.texts[side][row] or "", self.texts[1 - side][row])

    def example(self, row: int) -> str:
        """Return "1.5 against 3.0 at [0,2]"."""
        index = self.mismatch.cells.index[row]
        values = f"{self.shown(LHS, row)} against {self.shown(RHS, row)}"
        return f"{values} at {bracketed(index)}" if index else values


def is_unlikely(chances: Iterable[float], tries: float = 1) -> bool:
    """Tell whether independent coincidences with these chances, tried `tries` times, are too rare for luck."""
    return tries * math.prod(chances) < CHANCE


def _some(rows: Sequence[int]) -> Sequence[int]:
    """Return at most `SAMPLED` rows, the same on every run. A fixed stride could follow a single column."""
    if len(rows) <= SAMPLED:
        return rows
    return [rows[at] for at in sorted(random.Random(0).sample(range(len(rows)), SAMPLED))]
