"""The numbers behind a mismatch's cells: difference, tolerance, and which are worst."""

import math
import operator
import struct
import threading
from array import array
from collections.abc import Iterator, Sequence
from itertools import compress
from typing import NamedTuple, overload

from explorer.analysis.layout import Layout
from explorer.analysis.once import Once
from explorer.analysis.ranking import Ranking
from explorer.model.mismatch import PASSED, UNDECIDED, WRONG, Index, Mismatch, Number
from explorer.model.numbers import difference, magnitude, parse_number, parse_reals, tolerance
from explorer.pacing import give_way, paced

SLICE = 8192
"""Cells handled by one call into C, so that other threads wait only milliseconds."""
MISSING = -1.0
"""Stands in the `difs` and `ratios` columns for a number that the log does not give."""
SORT_KEYS = ("ratio", "dif", "index", "lhs", "rhs", "tol")
SPARSE_SHARE = 0.4
"""In a large mismatch, a slice with a smaller share of wrong cells has only those measured at first."""
ROUGH_BLURS = 10
"""A difference of at most so many roundings is not believed when it exceeds the producer's own maximum."""
_FLOAT_SLACK = 1.001
_HEAD_STRIDE, _HEAD_SAMPLES = 251, 16
"""The head holds about their product of elements."""
_EXACT_FLOATS = 2.0**53
_IS_WRONG = bytes(state == WRONG for state in range(256))
_last_large: list["Elements"] = []
_large_lock = threading.Lock()


class Element(NamedTuple):
    """One cell. None is what the log does not give."""

    index: Index | None  # type: ignore[assignment]  # hides tuple.index, which nothing here needs
    lhs_text: str | None
    rhs_text: str | None
    lhs: Number | None
    rhs: Number | None
    dif: int | float | None
    """|lhs - rhs|, exact for integers. None too for a wrong element whose error is lost in rounding."""
    tol: float | None
    ratio: float | None
    """Times over the tolerance: infinite when that is zero or a value is infinite, and NaN beside a NaN."""
    state: int

    @property
    def is_lost(self) -> bool:
        """Both values are printed, but with too few digits to show how far apart they are."""
        return self.dif is None and self.lhs is not None and self.rhs is not None


class Elements:
    """A mismatch's cells as numbers. A *position* is a cell's place in `mismatch.cells`."""

    def __init__(self, mismatch: Mismatch) -> None:
        self.mismatch = mismatch
        self.layout = Layout(mismatch)
        state = mismatch.cells.state
        self._largest = math.inf if mismatch.max_abs is None else magnitude(mismatch.max_abs)
        self.states = state.replace(bytes([UNDECIDED]), bytes([PASSED])) if mismatch.complete else state
        # Columns for sorting and counting. They hold no NaN: it is stored as infinity, the worst there is.
        # Only the wrong cells are sure to be in them before `measure_all`.
        self._columns = [_zeros(len(state)) for _ in range(5)]
        self.lhs, self.rhs, self.difs, self.tols, self.ratios = self._columns
        self.wrong_positions = array("q")
        self._skipped: list[range] = []
        for start in range(0, len(state), SLICE):
            part = range(start, min(start + SLICE, len(state)))
            wrong = list(compress(part, state[start : part.stop].translate(_IS_WRONG)))
            self.wrong_positions.fromlist(wrong)
            if len(state) > SLICE and len(wrong) < SPARSE_SHARE * len(part):
                self._skipped.append(part)
                self._measure(wrong)
            else:
                self._measure(part)
        self.measure_all = Once(self._measure_skipped)
        self.relative = any(0 < self.tols[position] < math.inf for position in paced(self.wrong_positions))
        """There is a tolerance to measure errors by."""
        self.errors = self.ratios if self.relative else self.difs
        """Each cell's times over tolerance when `relative`, else its difference."""
        self.head = Ranking(self._worst_positions(), [self.ratios, self.difs], descending=True)
        """The start of the worst-first order: all of it for a small mismatch, and ready sooner for a large one."""
        self._worst_first = self.head if len(self.head) == len(self.wrong_positions) else None
        self.wrong: Sequence[Element] = _Ranked(self)
        """The failing elements, worst first: by times over tolerance, then by difference, then by index."""

    def __len__(self) -> int:
        return len(self.states)

    def ranking(self, key: str, *, descending: bool, every: bool = False) -> Ranking:
        """Return the positions of the wrong cells, or of `every` cell, in the order of one of `SORT_KEYS`."""
        if (key, descending, every) == ("ratio", True, False):
            if self._worst_first is None:
                self._worst_first = Ranking(self.wrong_positions, [self.ratios, self.difs], descending=True)
            return self._worst_first
        if every:
            self.measure_all()
        columns: dict[str, list[Sequence[float]]] = {
            "ratio": [self.ratios, self.difs],
            "dif": [self.difs],
            "index": [range(len(self))] if descending else [],
            "lhs": [self.lhs],
            "rhs": [self.rhs],
            "tol": [self.tols],
        }
        return Ranking(range(len(self)) if every else self.wrong_positions, columns[key], descending=descending)

    def at(self, position: int) -> Element:
        mismatch, cells = self.mismatch, self.mismatch.cells
        lhs_text, rhs_text = cells.lhs[position], cells.rhs[position]
        lhs, rhs = _number(lhs_text), _number(rhs_text)
        printed = _number(cells.tol[position]) if cells.tol is not None else None
        tol = None if printed is None else magnitude(printed)
        dif = ratio = None
        if lhs is not None and rhs is not None:
            dif = _difference(lhs, rhs)
            if tol is None:
                tol = tolerance(mismatch.rule, mismatch.rtol, mismatch.atol, lhs, rhs)
            ratio = _ratio(magnitude(dif), tol)
            if self._is_lost(position, magnitude(dif), magnitude(rhs)):
                dif = ratio = None
        return Element(cells.index[position], lhs_text, rhs_text, lhs, rhs, dif, tol, ratio, self.states[position])

    def _is_lost(self, position: int, dif: float, size: float) -> bool:
        """Say whether the printed difference of a wrong cell is mostly rounding."""
        if self.states[position] != WRONG or not dif < math.inf or not (blur := self.mismatch.blur(position, size)):
            return False
        return dif <= blur * _FLOAT_SLACK or (dif <= ROUGH_BLURS * blur and dif > self._largest * _FLOAT_SLACK)

    def _drop_lost(self, positions: Sequence[int], columns: list[list[float]]) -> None:
        _, rhs, difs, _, ratios = columns
        if min(difs) <= ROUGH_BLURS * self.mismatch.rounding.blur(max(map(abs, rhs))):
            for at, position in enumerate(positions):
                if self._is_lost(position, difs[at], abs(rhs[at])):
                    difs[at] = ratios[at] = MISSING

    def _worst_positions(self) -> Sequence[int]:
        positions, ratios = self.wrong_positions, self.ratios
        if len(positions) <= SLICE:
            return positions
        least = sorted(map(ratios.__getitem__, positions[::_HEAD_STRIDE]))[-_HEAD_SAMPLES]
        return [position for position in paced(positions) if ratios[position] >= least]

    def _measure(self, positions: Sequence[int]) -> None:
        if not positions:
            return
        give_way()
        measured = self._plain_columns(positions) or self._general_columns(positions)
        if any(self.mismatch.rounding):
            self._drop_lost(positions, measured)
        for column, values in zip(self._columns, measured, strict=True):
            if isinstance(positions, range):
                struct.pack_into(f"{len(values)}d", column, positions.start * column.itemsize, *values)
            else:
                for position, value in zip(positions, values, strict=True):
                    column[position] = value

    def _measure_skipped(self) -> None:
        for part in self._skipped:
            self._measure(part)

    def _plain_columns(self, positions: Sequence[int]) -> list[list[float]] | None:
        """Return the columns for real numbers, or None when they need the general path."""
        cells = self.mismatch.cells
        try:
            lhs, rhs = _floats(cells.lhs, positions), _floats(cells.rhs, positions)
            tols = _floats(cells.tol, positions) if cells.tol is not None else self._plain_tolerances(lhs, rhs)
        except (TypeError, ValueError):
            return None
        difs = list(map(abs, map(operator.sub, lhs, rhs)))
        try:
            ratios = list(map(operator.truediv, difs, tols)) if tols[0] != MISSING else tols.copy()
        except ZeroDivisionError:
            ratios = [dif / tol if tol else dif and math.inf for dif, tol in zip(difs, tols, strict=True)]
        columns = [lhs, rhs, difs, tols, ratios]
        # One test for NaN, infinities and integers that a float would round.
        if not (math.hypot(*lhs) + math.hypot(*rhs) < _EXACT_FLOATS and math.isfinite(sum(tols))):
            for at, position in enumerate(positions):
                if not abs(lhs[at]) + abs(rhs[at]) + tols[at] < _EXACT_FLOATS:
                    for column, value in zip(columns, self._row(position), strict=True):
                        column[at] = value
        return columns

    def _plain_tolerances(self, lhs: list[float], rhs: list[float]) -> list[float]:
        rule, rtol, atol = self.mismatch.rule, self.mismatch.rtol, self.mismatch.atol
        if rule in ("sum", "sum_lhs", "either") and (rtol, atol) != (None, None):
            return tolerances(rule, rtol or 0.0, atol or 0.0, lhs if rule == "sum_lhs" else rhs)
        fixed = tolerance(rule, rtol, atol, 0.0, 0.0)
        return [MISSING if fixed is None else fixed] * len(lhs)

    def _general_columns(self, positions: Sequence[int]) -> list[list[float]]:
        return [list(column) for column in zip(*map(self._row, positions), strict=True)]

    def _row(self, position: int) -> tuple[float, ...]:
        element = self.at(position)
        sizes = (element.dif, element.tol, element.ratio)
        return (
            _sortable(element.lhs),
            _sortable(element.rhs),
            *(MISSING if size is None else _sortable(size) for size in sizes),
        )


class _Ranked(Sequence[Element]):
    def __init__(self, source: Elements) -> None:
        self._source = source

    def __len__(self) -> int:
        return len(self._source.wrong_positions)

    def __iter__(self) -> Iterator[Element]:
        return map(self._element, range(len(self)))

    @overload
    def __getitem__(self, row: int) -> Element: ...
    @overload
    def __getitem__(self, row: slice) -> list[Element]: ...
    def __getitem__(self, row: int | slice) -> Element | list[Element]:
        if isinstance(row, slice):
            return [self[at] for at in range(len(self))[row]]
        return self._element(range(len(self))[row])

    def _element(self, row: int) -> Element:
        source = self._source
        return source.at((source.head if row < len(source.head) else source.ranking("ratio", descending=True))[row])


def elements(mismatch: Mismatch) -> Elements:
    """Return a mismatch's elements. The last large one is kept, since several panes ask for it at once."""
    if len(mismatch.cells) <= SLICE:
        return Elements(mismatch)
    with _large_lock:
        if not _last_large or _last_large[0].mismatch is not mismatch:
            _last_large[:] = [Elements(mismatch)]
        return _last_large[0]


def tolerances(rule: str, rtol: float, atol: float, references: Sequence[float]) -> list[float]:
    """Return `tolerance` for many values of the side that the rule scales by."""
    if rule == "either":
        return [scaled if (scaled := rtol * abs(value)) > atol else atol for value in references]
    return [atol + rtol * abs(value) for value in references]


def _zeros(count: int) -> "array[float]":
    give_way()  # The system takes milliseconds to hand over the memory for a million.
    return array("d", [0.0]) * count


def _difference(lhs: Number, rhs: Number) -> int | float:
    """Equal infinities do not differ, and neither do two NaNs."""
    return 0 if lhs == rhs or (lhs != lhs and rhs != rhs) else difference(lhs, rhs)


def _ratio(dif: float, tol: float | None) -> float | None:
    if not math.isfinite(dif):
        return dif
    if tol is None:
        return None
    if not dif:
        return 0.0
    return dif / tol if tol else math.inf


def _number(text: str | None) -> Number | None:
    return None if text is None else parse_number(text)


def _floats(column: Sequence[str | None], positions: Sequence[int]) -> list[float]:
    if isinstance(positions, range):
        return parse_reals(column[positions.start : positions.stop])
    return parse_reals([column[at] for at in positions])


def _sortable(value: Number | None) -> float:
    if value is None:
        return -math.inf
    if value != value:
        return math.inf
    return -magnitude(value) if not isinstance(value, complex) and value < 0 else magnitude(value)
