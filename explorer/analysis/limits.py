"""The smallest atol and the smallest rtol under which a failed comparison would pass."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from explorer.analysis.elements import Elements, Measured
from explorer.analysis.ulps import ulps
from explorer.model.arrays import Array, np, quietly
from explorer.model.mismatch import Mismatch, Number
from explorer.model.numbers import epsilon, magnitude

WITH_RTOL = ("sum", "sum_lhs", "either", "exact")
WITH_ATOL = (*WITH_RTOL, "absolute", "below")
# numpy leaves zero references out of its largest relative difference, and pytest divides by the other side.
_TRUE_MAX_REL = ("torch", "xla")
_WRAPPING = ("int8", "int16")
_MAXIMUM_DIGITS = 1e-4
"""The share by which numpy's printed maximum, with its eight decimals, may be too small."""


class Bound(NamedTuple):
    """The smallest passing value lies from `least` to `enough`. None is unknown; infinity means that none passes."""

    least: float | None = None
    enough: float | None = None


@dataclass(frozen=True, slots=True)
class Limits:
    atol: Bound
    """With rtol left as it is."""
    rtol: Bound
    """With atol left as it is."""
    ulps: int | None
    """Of the worst finite element that the log prints."""
    nonfinite: int
    """Printed failures with a NaN or an infinity, which no tolerance mends. The bounds leave them out."""
    partial: bool
    """Some failing elements are not printed, or not with enough digits to show their error."""


def current_bounds(mismatch: Mismatch) -> tuple[float | None, float | None]:
    """Return the test's rtol and atol."""
    if mismatch.rule == "exact":
        return 0.0, 0.0
    return mismatch.rtol if mismatch.rule in WITH_RTOL else 0.0, mismatch.atol


def finite_size(printed: Number | None) -> float | None:
    return magnitude(printed) if printed is not None and 0 < magnitude(printed) < math.inf else None


@quietly
def limits(elements: Elements) -> Limits:
    mismatch = elements.mismatch
    if mismatch.rule not in WITH_ATOL:
        return Limits(Bound(), Bound(), _worst_ulps(elements), 0, not mismatch.complete)
    # Under `either` each bound must cover the whole error alone.
    rtol, atol = (0.0, 0.0) if mismatch.rule == "either" else current_bounds(mismatch)
    needs = _Needs(elements, rtol or 0.0, atol or 0.0)
    measured = nonfinite = 0
    for cells in elements.batches():
        odd = cells.difs == math.inf
        sized = ~odd & (cells.difs > 0) & (cells.difs >= cells.tols)
        nonfinite, measured = nonfinite + int(np.count_nonzero(odd)), measured + int(np.count_nonzero(sized))
        if sized.any():
            needs.add(cells if sized.all() else cells.where(sized))
    partial = not mismatch.complete or measured + nonfinite < elements.wrong_count

    def bound(low: float, high: float, held: float | None, printed: Number | None) -> Bound:
        least = low if held is not None and low > 0 else None
        if least == math.inf or (measured and not partial and high < math.inf):
            return Bound(least, high)
        enough = finite_size(printed) if partial else None
        rounded = _MAXIMUM_DIGITS * any(mismatch.rounding)
        return Bound(least, None if enough is None else max(enough * (needs.margin + rounded), least or 0.0))

    max_rel = mismatch.max_rel if mismatch.producer in _TRUE_MAX_REL else None
    max_abs = None if mismatch.producer == "numpy" and mismatch.dtype in _WRAPPING else mismatch.max_abs
    by_atol = bound(needs.least_atol, needs.enough_atol, rtol, max_abs)
    by_rtol = bound(needs.least_rtol, needs.enough_rtol, atol, max_rel) if mismatch.rule in WITH_RTOL else Bound()
    return Limits(by_atol, by_rtol, _worst_ulps(elements), nonfinite, partial)


class _Needs:
    """What the wrong cells seen so far need of each bound, while the other is held."""

    def __init__(self, elements: Elements, rtol: float, atol: float) -> None:
        self._elements, self._rtol, self._atol = elements, rtol, atol
        self.least_atol = self.least_rtol = self.enough_atol = self.enough_rtol = 0.0
        # The shortest print of a value is within half a step of it, and the producer's arithmetic rounds too.
        self._step = epsilon(elements.mismatch.dtype) or 0.0
        self.margin = 1 + 2 * self._step + 1e-9 * (elements.mismatch.rule == "below")

    def add(self, cells: Measured) -> None:
        elements, check = self._elements, self._elements.mismatch.check
        for side in check.sides(cells.pairs):
            difs, sizes, blurs = side.difs.astype(float), check.sizes(side).astype(float), elements.blurs(side)
            low = difs - blurs
            high = difs + blurs + self._step * (sizes + difs) * ~elements.has_all_digits(side.positions)
            # The reference is rounded too, by half as much, and rtol scales with it.
            large, small = (sizes + blurs / 2) * (sizes > 0), np.maximum(sizes - blurs / 2, 0)
            self.least_atol = _most(low - self._rtol * large, self.least_atol)
            self.least_rtol = _most((low - self._atol) / large, self.least_rtol)
            self.enough_atol = _most((high - self._rtol * small) * self.margin, self.enough_atol)
            self.enough_rtol = _most((high - self._atol) / small * self.margin, self.enough_rtol)


def _most(values: Array, so_far: float) -> float:
    return float(np.fmax.reduce(values, initial=so_far))


def _worst_ulps(elements: Elements) -> int | None:
    cells = elements.listed()
    finite = cells.where((cells.difs >= 0) & (cells.difs < math.inf))
    if not len(finite.positions) or epsilon(elements.mismatch.dtype) is None:
        return None
    worst = np.where(finite.ratios == finite.ratios.max(), finite.difs, -1).argmax()
    return ulps(elements.mismatch.dtype, *elements.mismatch.cells.values(int(finite.positions[worst])))
