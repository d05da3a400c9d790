"""The numbers behind a mismatch's cells: difference, tolerance, and which are worst."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple, overload

from explorer.analysis.layout import Layout
from explorer.analysis.once import Once
from explorer.model.arrays import MISSING, Array, Pairs, np, parse_pairs, parse_values, quietly
from explorer.model.mismatch import PASSED, UNDECIDED, WRONG, Index, Mismatch, Number
from explorer.model.numbers import magnitude
from explorer.pacing import give_way

SLICE = 16_384
"""Printed cells parsed at a time, so that other threads wait only milliseconds."""
MAX_LISTED = 100_000
"""Of stored arrays, only so many wrong elements are held and sorted: the worst."""
SORT_KEYS = ("ratio", "dif", "index", "lhs", "rhs", "tol")
ROUGH_BLURS = 10
"""A difference of at most so many roundings is not believed when it exceeds the producer's own maximum."""
_FLOAT_SLACK = 1.001
_last: list["Elements"] = []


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


class Measured(NamedTuple):
    """`Pairs` with their tolerances. Where the parts of a complex number are judged alone, those of the worse part."""

    positions: Array
    lhs: Array
    rhs: Array
    difs: Array
    tols: Array
    ratios: Array

    @property
    def pairs(self) -> Pairs:
        return Pairs(*self[:4])

    def where(self, chosen: "Array | slice") -> "Measured":
        return Measured(*(column[chosen] for column in self))

    @staticmethod
    def joined(parts: Iterable["Measured"]) -> "Measured":
        return Measured(*(np.concatenate(columns) for columns in zip(*parts, strict=True)))


class Ranking:
    """Positions in the order of a table's rows."""

    def __init__(self, positions: Array) -> None:
        self.positions = positions

    def __len__(self) -> int:
        return len(self.positions)

    def __getitem__(self, row: int) -> int:
        return int(self.positions[row])

    def row_of(self, position: int) -> int | None:
        rows = np.flatnonzero(self.positions == position)
        return int(rows[0]) if len(rows) else None


class Elements:
    """A mismatch's cells as numbers, worked out when asked for. A *position* is a cell's place in `mismatch.cells`."""

    def __init__(self, mismatch: Mismatch) -> None:
        self.mismatch = mismatch
        self.layout = Layout(mismatch)
        state, self._stored = mismatch.cells.state, mismatch.cells.stored
        self.states = state.replace(bytes([UNDECIDED]), bytes([PASSED])) if mismatch.complete else state
        """Of printed cells. Stored ones have only `state`."""
        self.wrong_count = self._stored.wrong_count if self._stored else state.count(WRONG)
        self.sample = Once(self._sample)
        """The wrong cells in index order. Of stored arrays with very many, an even sample."""
        self._all_sampled = self._stored is None or len(self._stored.sample.positions) == self.wrong_count
        self.listed = self.sample if self._all_sampled else Once(self._worst)
        """The wrong cells in index order. Of stored arrays with very many, the worst."""
        self._worst_first = Once(lambda: _order(self.listed(), "ratio", descending=True))
        self.wrong: Sequence[Element] = _Ranked(self)
        """The listed elements, worst first: by times over tolerance, then by difference, then by index."""
        self.at = lru_cache(4096)(self._at)

    def __len__(self) -> int:
        return len(self.mismatch.cells)

    @property
    def relative(self) -> bool:
        """There is a tolerance to measure errors by."""
        tols = self.sample().tols
        return bool(((tols > 0) & (tols < math.inf)).any())

    def state(self, position: int) -> int:
        return self._stored.state(position) if self._stored else self.states[position]

    def batches(self, wanted: Callable[[range], bool] = lambda _: True) -> Iterator[Measured]:
        """Yield every wrong cell, in index order. Stretches of positions that are not `wanted` may be left out."""
        if self._stored is None or self._all_sampled:
            cells = self.sample()
            for start in range(0, len(cells.positions), SLICE):
                give_way()
                yield cells.where(slice(start, start + SLICE))
        else:
            yield from (self._measure(pairs) for pairs in self._stored.wrong_pairs(wanted))

    def every(self) -> Iterator[tuple[Measured, Array]]:
        """Yield every cell, with its state."""
        if self._stored:
            yield from ((self._measure(pairs), states) for pairs, states in self._stored.all_pairs())
            return
        states = np.frombuffer(self.states, np.uint8)
        for start in range(0, len(self), SLICE):
            yield self.measure(np.arange(start, min(start + SLICE, len(self)))), states[start : start + SLICE]

    def next_wrong(self, position: int, step: int) -> int:
        """Return the wrong cell after or before a position, round and round. There must be one."""
        if self._stored and not self._all_sampled:
            return self._stored.next_wrong(position, step)
        positions = self.sample().positions
        at = positions.searchsorted(position, "right") if step > 0 else positions.searchsorted(position) - 1
        return int(positions[at % len(positions)])

    def ranking(self, key: str, *, descending: bool) -> Ranking:
        """Return the listed cells in the order of one of `SORT_KEYS`; where the log marks none, every printed cell."""
        if not self.wrong_count and not self._stored:
            cells = self.measure(np.arange(len(self)))
            return Ranking(cells.positions[_order(cells, key, descending=descending)])
        cells = self.listed()
        if (key, descending) == ("ratio", True):
            return Ranking(cells.positions[self._worst_first()])
        return Ranking(cells.positions[_order(cells, key, descending=descending)])

    def measure(self, positions: Array) -> Measured:
        if self._stored:
            return self._measure(self._stored.take(positions))
        parts = [self._parse(positions[start : start + SLICE]) for start in range(0, len(positions) or 1, SLICE)]
        return parts[0] if len(parts) == 1 else Measured.joined(parts)

    def blurs(self, cells: "Measured | Pairs") -> Array:
        """Return how far rounding in print may have moved each difference."""
        absolute, relative = self.mismatch.rounding
        if not (absolute or relative):
            return np.zeros(len(cells.positions))
        blurs: Array = 2 * (absolute + relative * np.nan_to_num(abs(cells.rhs)))
        return blurs * ~self.has_all_digits(cells.positions)

    def has_all_digits(self, positions: Array) -> Array:
        exact = self.mismatch.cells.exact
        return np.isin(positions, list(exact)) if exact else np.full(len(positions), self._stored is not None)

    def _sample(self) -> Measured:
        if self._stored:
            return self._measure(self._stored.sample)
        return self.measure(np.flatnonzero(np.frombuffer(self.states, np.uint8) == WRONG))

    def _worst(self) -> Measured:
        kept, count, bar = [], 0, (-math.inf, -math.inf)
        for cells in self.batches():
            kept.append(cells.where((cells.ratios > bar[0]) | ((cells.ratios == bar[0]) & (cells.difs > bar[1]))))
            count += len(kept[-1].positions)
            if count > 2 * MAX_LISTED:
                kept, count = [_worst_of(Measured.joined(kept))], MAX_LISTED
                least = kept[0].ratios.min()
                bar = least, kept[0].difs[kept[0].ratios == least].min()
        return _worst_of(Measured.joined(kept))

    def _parse(self, positions: Array) -> Measured:
        give_way()
        cells, rows = self.mismatch.cells, positions.tolist()
        pairs = parse_pairs(positions, [cells.lhs[row] for row in rows], [cells.rhs[row] for row in rows])
        return self._measure(pairs, None if cells.tol is None else parse_values([cells.tol[row] for row in rows]))

    @quietly
    def _measure(self, pairs: Pairs, printed: tuple[Array, Array] | None = None) -> Measured:
        """`printed` holds the tolerances that the log gives, and for which cells."""
        check, worse = self.mismatch.check, None
        for side in check.sides(pairs):
            difs, tols = side.difs, check.allowed(side)
            if self._stored is None:
                tols = np.where(difs == MISSING, MISSING, tols)
                tols = tols if printed is None else np.where(printed[1], abs(printed[0]), tols)
                difs = self._without_lost(side)
            ratios = difs / tols
            if not (ratios.min(initial=1) > 0 and difs.min(initial=1) > 0):
                unknown = (difs == MISSING) | (tols == MISSING)
                ratios = np.where(unknown, MISSING, np.where(difs == 0, 0, ratios))
                ratios[(difs == math.inf) | np.isnan(ratios)] = math.inf
            columns = difs, tols, ratios
            worse = columns if worse is None else tuple(np.where(ratios > worse[2], columns, worse))
        assert worse is not None
        return Measured(pairs.positions, pairs.lhs, pairs.rhs, *worse)

    def _without_lost(self, pairs: Pairs) -> Array:
        """Return the differences, without those of wrong cells that are mostly rounding."""
        mismatch, difs = self.mismatch, pairs.difs
        if not any(mismatch.rounding):
            return difs
        blurs = self.blurs(pairs)
        largest = math.inf if mismatch.max_abs is None else magnitude(mismatch.max_abs)
        lost = (difs <= blurs * _FLOAT_SLACK) | ((difs <= ROUGH_BLURS * blurs) & (difs > largest * _FLOAT_SLACK))
        wrong = np.frombuffer(self.states, np.uint8)[pairs.positions] == WRONG
        return np.where(lost & wrong & (blurs > 0) & (difs < math.inf), MISSING, difs)

    def _at(self, position: int) -> Element:
        return next(self._elements(self.measure(np.array([position]))))

    def _elements(self, measured: Measured) -> Iterator[Element]:
        cells = self.mismatch.cells
        columns = (measured.positions, measured.difs, measured.tols, measured.ratios)
        for position, dif, tol, ratio in zip(*(column.tolist() for column in columns), strict=True):
            lhs, rhs = cells.values(position)
            if dif != MISSING and isinstance(lhs, int) and isinstance(rhs, int):
                dif = abs(lhs - rhs)
            elif dif == math.inf and (lhs != lhs or rhs != rhs):
                dif = ratio = math.nan
            sizes = (None if size == MISSING else size for size in (dif, tol, ratio))
            texts = cells.lhs[position], cells.rhs[position]
            yield Element._make((cells.index[position], *texts, lhs, rhs, *sizes, self.state(position)))


class _Ranked(Sequence[Element]):
    def __init__(self, source: Elements) -> None:
        self._source = source

    def __len__(self) -> int:
        return len(self._source.listed().positions)

    def __iter__(self) -> Iterator[Element]:
        for start in range(0, len(self), SLICE):
            yield from self[start : start + SLICE]

    @overload
    def __getitem__(self, row: int) -> Element: ...
    @overload
    def __getitem__(self, row: slice) -> list[Element]: ...
    def __getitem__(self, row: int | slice) -> Element | list[Element]:
        source = self._source
        found = list(source._elements(source.listed().where(np.atleast_1d(source._worst_first()[row]))))
        return found if isinstance(row, slice) else found[0]


def elements(mismatch: Mismatch) -> Elements:
    """Return a mismatch's elements. The last one and the last large one are kept, since several panes ask for them."""
    kept = [one for one in _last[:] if one.mismatch is mismatch]
    found = kept[0] if kept else Elements(mismatch)
    large = [one for one in _last[:1] if len(one) > SLICE]
    _last[:] = [found] if len(found) > SLICE else [*large, found]
    return found


def _order(cells: Measured, key: str, *, descending: bool) -> Array:
    """Return the rows in the order of a key, and then of their index."""
    columns = {
        "ratio": [cells.difs, cells.ratios],
        "dif": [cells.difs],
        "index": [cells.positions],
        "tol": [cells.tols],
    }
    keys = columns.get(key) or [_sortable(cells.lhs if key == "lhs" else cells.rhs, cells.difs)]
    order: Array = np.lexsort([-column for column in keys] if descending else keys)
    return order


def _sortable(values: Array, difs: Array) -> Array:
    values = abs(values) if values.dtype.kind == "c" else values.astype(float)
    return np.where(np.isnan(values), np.where(difs == MISSING, -math.inf, math.inf), values)


def _worst_of(cells: Measured) -> Measured:
    return cells.where(np.sort(_order(cells, "ratio", descending=True)[:MAX_LISTED]))
