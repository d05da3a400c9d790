"""Lays two printed arrays and the elements that a producer lists as wrong into one set of cells."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from operator import ne
from typing import NamedTuple

from explorer.evidence.mismatches.judge import BATCH, Side, judge
from explorer.evidence.mismatches.printed import Printed
from explorer.model.arrays import MISSING, Check, np, parse_pairs
from explorer.model.mismatch import (
    PASSED,
    UNDECIDED,
    WRONG,
    Cells,
    Index,
    Mismatch,
    Number,
    Places,
    Rounding,
    flat_position,
)
from explorer.model.numbers import difference, magnitude, parse_number, resolution
from explorer.pacing import give_way
from explorer.text import counted

MAX_MERGED = 20_000
"""A longer list of wrong elements stands alone: the few values in the cut arrays beside it add nothing."""
LONG_TABLE = 10_000
"""From this many cells, only those that the printed count leaves open are judged."""

_IS_WRONG = bytes(state == WRONG for state in range(256))


class Listed(NamedTuple):
    """Elements that the producer itself names as wrong, in index order."""

    places: Sequence[Index]
    lhs: Sequence[str]
    rhs: Sequence[str]
    tol: Sequence[str] | None = None
    exact: bool = False
    """The values have all their digits."""


@dataclass(slots=True)
class Table:
    """Cells while they are being put together."""

    index: Sequence[Index] = ()
    """A negative coordinate counts from the end of an axis of unknown size."""
    lhs: list[str | None] = field(default_factory=list)
    rhs: list[str | None] = field(default_factory=list)
    state: bytearray = field(default_factory=bytearray)
    tol: list[str | None] | None = None
    whole: bool = False
    """Every element of both arrays is here."""


def common_sizes(lhs: Printed, rhs: Printed, total: int | None) -> tuple[int | None, ...] | None:
    """Return the sizes of the compared axes, from both prints and the element count. None if they disagree."""
    if not lhs.sizes or not rhs.sizes:
        sizes = list(lhs.sizes or rhs.sizes)  # a scalar is compared with every element
    elif len(lhs.sizes) == len(rhs.sizes) and all(
        None in pair or pair[0] == pair[1] for pair in zip(lhs.sizes, rhs.sizes, strict=True)
    ):
        sizes = [left or right for left, right in zip(lhs.sizes, rhs.sizes, strict=True)]
    else:
        return None
    known = math.prod(size for size in sizes if size)
    if total and total % known == 0 and (sizes.count(None) == 1 or total == known):
        sizes = [size or total // known for size in sizes]
    return tuple(sizes)


def pair_up(lhs: Printed, rhs: Printed, sizes: Sequence[int | None]) -> Table:
    """Return the cells of two arrays of the given sizes, not yet judged."""
    if sizes and not lhs.sizes:
        lhs = replace(rhs, values=lhs.values * len(rhs.values))
    elif sizes and not rhs.sizes:
        rhs = replace(lhs, values=rhs.values * len(lhs.values))
    count = max(len(lhs.values), len(rhs.values))
    # In a run from the start, an axis that never closes holds all that is left.
    places = Places(tuple(size or max(count, 1) for size in sizes), range(count))
    if count > math.prod(places.shape):
        return Table()
    if lhs.keys is None and rhs.keys is None:
        return Table(places, _column(lhs.values, count), _column(rhs.values, count), whole=lhs.whole and rhs.whole)
    sides = [
        {
            tuple(at + size if at < 0 and size else at for at, size in zip(key, sizes, strict=True)): value
            for key, value in zip(side.keys or places, side.values, strict=False)
        }
        for side in (lhs, rhs)
    ]
    index = sorted(sides[0].keys() | sides[1].keys(), key=_order)
    return Table(index, [sides[0].get(key) for key in index], [sides[1].get(key) for key in index])


def _column(values: list[str], count: int) -> list[str | None]:
    return [*values, *[None] * (count - len(values))]


def judge_table(
    table: Table, check: Check, dtypes: Sequence[str | None], roundings: Sequence[Rounding], count: int | None
) -> None:
    """Set the states. `count` is the printed number of wrong elements, which can spare parsing long arrays."""

    def states(lhs: list[str | None], rhs: list[str | None]) -> bytearray:
        return judge(check, Side(lhs, dtypes[0], roundings[0]), Side(rhs, dtypes[1], roundings[1]))

    size = len(table.lhs)
    if table.whole and count is not None and size > LONG_TABLE:
        if count == size:
            table.state = bytearray([WRONG]) * size
            return
        rows = _differing_rows(table, size // 4)
        judged = states([table.lhs[row] for row in rows], [table.rhs[row] for row in rows])
        if judged.count(WRONG) == count:
            table.state = bytearray([PASSED]) * size
            for row in compress(rows, judged.translate(_IS_WRONG)):
                table.state[row] = WRONG
            return
    table.state = states(table.lhs, table.rhs)


def _differing_rows(table: Table, most: int) -> list[int]:
    """Return the rows whose two sides print differently, or none if there are more than `most`."""
    rows: list[int] = []
    for start in range(0, len(table.lhs), BATCH):
        give_way()
        part = slice(start, start + BATCH)
        rows += compress(range(start, start + BATCH), map(ne, table.lhs[part], table.rhs[part]))
        if len(rows) > most:
            return []
    return rows


def _order(index: Index) -> tuple[tuple[bool, int], ...]:
    return tuple((at < 0, at) for at in index)


def looks_like(one: str | None, other: str | None) -> bool:
    """Tell whether two prints can be of one value."""
    if one is None or other is None or one == other:
        return True
    first, second = parse_number(one), parse_number(other)
    if first is None or second is None:
        return one.strip("b'\"") == other.strip("b'\"")
    if first == second or (first != first and second != second):
        return True
    return difference(first, second) <= 2 * max(resolution(one), resolution(other)) + 1e-7 * magnitude(first)


def row_of(table: Table, index: Index) -> int | None:
    if isinstance(table.index, Places):
        shape, positions = table.index.shape, table.index.positions
        if len(index) != len(shape) or any(at >= size for at, size in zip(index, shape, strict=True)):
            return None
        row = bisect_left(positions, position := flat_position(index, shape))
        return row if row < len(positions) and positions[row] == position else None
    row = bisect_left(table.index, _order(index), key=_order)
    return row if row < len(table.index) and table.index[row] == index else None


def overlay(table: Table, listed: Listed) -> Table:
    """Return the table with the listed elements marked wrong, and added where the arrays leave them out."""
    count = len(listed.places)
    if count > MAX_MERGED and not table.whole:
        tol: list[str | None] | None = None if listed.tol is None else list(listed.tol)
        return Table(listed.places, list(listed.lhs), list(listed.rhs), bytearray([WRONG]) * count, tol)
    if listed.tol is not None and table.tol is None:
        table.tol = [None] * len(table.state)
    added = []
    for at, index in enumerate(listed.places):
        row = row_of(table, index)
        if row is None:
            added.append(at)
            continue
        table.state[row] = WRONG
        table.lhs[row] = _fuller(table.lhs[row], listed.lhs[at])
        table.rhs[row] = _fuller(table.rhs[row], listed.rhs[at])
        if table.tol is not None and listed.tol is not None:
            table.tol[row] = listed.tol[at]
    return _with_rows(table, listed, added) if added and not table.whole else table


def _fuller(printed: str | None, listed: str) -> str:
    if printed is None or printed == listed:
        return listed
    # A listed string has lost its quotes, and `2.0` says no more than `2.`.
    if printed[-1] in "'\"" or parse_number(printed) == parse_number(listed):
        return printed
    return listed if resolution(listed) <= resolution(printed) else printed


def _with_rows(table: Table, listed: Listed, added: list[int]) -> Table:
    def is_listed(index: Index, lhs: str | None, rhs: str | None) -> bool:
        """Tell whether a cell of unknown place may be one of the listed elements."""
        return any(
            all(mine < 0 or mine == theirs for mine, theirs in zip(index, listed.places[at], strict=False))
            and looks_like(lhs, listed.lhs[at])
            and looks_like(rhs, listed.rhs[at])
            for at in added
        )

    tols = table.tol or [None] * len(table.state)
    rows = [
        row
        for row in zip(table.index, table.lhs, table.rhs, table.state, tols, strict=True)
        if min(row[0], default=0) >= 0 or not is_listed(*row[:3])
    ]
    rows += [
        (listed.places[at], listed.lhs[at], listed.rhs[at], WRONG, listed.tol[at] if listed.tol else None)
        for at in added
    ]
    rows.sort(key=lambda row: _order(row[0]))
    index, lhs, rhs, state, tol = zip(*rows, strict=True)
    return Table(index, list(lhs), list(rhs), bytearray(state), None if table.tol is None else list(tol))


def settle(mismatch: Mismatch, table: Table, lists: Sequence[Listed] = (), why: str | None = None) -> Mismatch:
    """Return the mismatch with its cells, held to the printed count. `why` explains elements that are left out."""
    for listed in lists:
        table = overlay(table, listed)
    notes, count, overlisted = list(mismatch.notes), mismatch.mismatched, False
    if count is not None and table.state.count(WRONG) > count:
        notes.append("More printed values look wrong than the log counts, so only those that it lists are marked.")
        table.state = table.state.replace(bytes([WRONG]), bytes([UNDECIDED]))
        table.whole = False
        rows = {row_of(table, index) for listed in lists for index in listed.places}
        overlisted = len(rows - {None}) > count
        for row in sorted(row for row in rows if row is not None)[:count]:
            table.state[row] = WRONG
    wrong, undecided = table.state.count(WRONG), table.state.count(UNDECIDED)
    if wrong == count and not overlisted:
        table.state = table.state.replace(bytes([UNDECIDED]), bytes([PASSED]))
    elif table.whole and wrong + undecided == count:
        table.state, wrong = table.state.replace(bytes([UNDECIDED]), bytes([WRONG])), count
    complete = wrong == count and not overlisted if count is not None else table.whole and wrong > 0 and not undecided
    if not complete:
        if table.whole and undecided:
            notes.append(f"Rounding in print hides whether {counted(undecided, 'element')} passed.")
        elif why:
            notes.append(why)
    index: Sequence[Index | None] = table.index
    if not isinstance(index, Places):
        index = [None if min(key, default=0) < 0 else key for key in table.index]
        if None in index:
            notes.append("The log gives neither the shape nor every value, so some have no index.")
    exact = (row_of(table, place) for listed in lists if listed.exact for place in listed.places)
    cells = Cells(
        index, table.lhs, table.rhs, bytes(table.state), table.tol, frozenset(row for row in exact if row is not None)
    )
    max_abs = _max_abs(cells) if complete and (mismatch.max_abs is None or mismatch.unbounded) else mismatch.max_abs
    if complete and mismatch.unbounded:  # Every wrong element is known, so a maximum that wrapped around is replaced.
        mismatch = replace(mismatch, unbounded=None, max_rel=mismatch.max_rel if max_abs == mismatch.max_abs else None)
    return replace(mismatch, cells=cells, complete=complete, max_abs=max_abs, notes=tuple(notes))


def _max_abs(cells: Cells) -> Number | None:
    """Return the largest difference of the wrong cells, exact for integers."""
    wrong = np.flatnonzero(np.frombuffer(cells.state, np.uint8) == WRONG)
    gaps = []
    for start in range(0, len(wrong), BATCH):
        give_way()
        rows = wrong[start : start + BATCH]
        pairs = parse_pairs(rows, *([side[row] for row in rows.tolist()] for side in (cells.lhs, cells.rhs)))
        if (np.isnan(pairs.lhs) | np.isnan(pairs.rhs))[pairs.difs != MISSING].any():
            return math.nan
        lhs, rhs = cells.values(int(rows[pairs.difs.argmax()]))
        if lhs is not None and rhs is not None:
            gaps.append(difference(lhs, rhs))
    return max(gaps, default=None)
