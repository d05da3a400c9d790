"""Which elements differ between two mismatches, such as those of two attempts."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from explorer.analysis.elements import MAX_LISTED as MAX_STORED
from explorer.analysis.elements import elements
from explorer.model.mismatch import PASSED, UNDECIDED, WRONG, Index, Mismatch
from explorer.model.numbers import parse_number

MAX_LISTED = 500


class Printed(NamedTuple):
    """What one log says about an element."""

    lhs: str | None
    rhs: str | None
    state: int


@dataclass(frozen=True, slots=True)
class Contrast:
    compared: int
    """Elements about which both logs say something."""
    differing: int
    lhs_differing: int
    rhs_differing: int
    unmatched: int
    """Elements that one log gives and the other leaves unknown."""
    listed: list[tuple[Index | None, Printed, Printed]]
    """The first `MAX_LISTED` that differ."""


def contrast(left: Mismatch, right: Mismatch) -> Contrast:
    compared = differing = lhs_differing = rhs_differing = unmatched = 0
    listed: list[tuple[Index | None, Printed, Printed]] = []
    for index, one, other in _pairs(left, right):
        if one is None or other is None:
            unmatched += 1
            continue
        compared += 1
        if one == other:
            continue
        lhs, rhs = _differ(one.lhs, other.lhs), _differ(one.rhs, other.rhs)
        if lhs or rhs or {one.state, other.state} == {PASSED, WRONG}:
            differing, lhs_differing, rhs_differing = differing + 1, lhs_differing + lhs, rhs_differing + rhs
            if len(listed) < MAX_LISTED:
                listed.append((index, one, other))
    return Contrast(compared, differing, lhs_differing, rhs_differing, unmatched, listed)


def _pairs(left: Mismatch, right: Mismatch) -> Iterator[tuple[Index | None, Printed | None, Printed | None]]:
    """Merge the cells by index. Values with no index cannot be told to be the same element."""
    absent = [Printed(None, None, PASSED) if _lists_all(side) else None for side in (left, right)]
    ours, theirs = _placed(left), _placed(right)
    one, other = next(ours, None), next(theirs, None)
    while one or other:
        if one and other and one[0] == other[0]:
            yield one[0], one[1], other[1]
            one, other = next(ours, None), next(theirs, None)
        elif one and (not other or one[0] < other[0]):
            yield one[0], one[1], absent[1]
            one = next(ours, None)
        elif other:
            yield other[0], absent[0], other[1]
            other = next(theirs, None)
    for side in (left, right):
        yield from ((None, None, None) for index in (() if side.cells.stored else side.cells.index) if index is None)


def _lists_all(mismatch: Mismatch) -> bool:
    stored = mismatch.cells.stored
    return mismatch.complete and (stored is None or stored.wrong_count <= MAX_STORED)


def _placed(mismatch: Mismatch) -> Iterator[tuple[Index, Printed]]:
    cells = mismatch.cells
    if cells.stored:  # Of whole arrays, only the wrong elements are gone through.
        for at in elements(mismatch).listed().positions.tolist():
            yield cells.index[at] or (), Printed(cells.lhs[at], cells.rhs[at], WRONG)
        return
    for index, lhs, rhs, state in zip(cells.index, cells.lhs, cells.rhs, cells.state, strict=True):
        if index is not None:
            yield index, Printed(lhs, rhs, PASSED if mismatch.complete and state == UNDECIDED else state)


def _differ(one: str | None, other: str | None) -> bool:
    if one is None or other is None or one == other:
        return False
    value = parse_number(one)
    return value is None or value != parse_number(other)
