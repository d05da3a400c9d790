"""The smallest atol and the smallest rtol under which a failed comparison would pass."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import NamedTuple

from explorer.analysis.elements import Elements, Measured
from explorer.analysis.ulps import ulps
from explorer.model.arrays import EXACT_INTEGERS, Array, Pairs, nearest, np, parse_values, quietly
from explorer.model.mismatch import Mismatch
from explorer.model.numbers import epsilon, float_format, magnitude, resolution

WITH_RTOL = ("sum", "sum_lhs", "either", "exact")
WITH_ATOL = (*WITH_RTOL, "absolute", "below")
# numpy leaves zero references out of its largest relative difference, and pytest divides by the other side.
_TRUE_MAX_REL = ("torch", "xla")
_MAXIMUM_DIGITS = 1e-4
"""The share by which numpy's printed maximum, with its eight decimals, may be too small."""
_TYPE_SAMPLES = 32
"""Wrong values that are looked at to tell which types can have held them."""
_SIX_DECIMALS, _EIGHT_DECIMALS = 5e-7, 5e-9
_THREE_DIGITS = 5e-3
_LEAST_POSITIONAL = 1e-4
"""numpy prints a smaller number with an exponent."""
_DOUBLE_STEP = 2.0**-52
_CROWD = 1024
_OVERFLOWS = {"float16": (65504, math.inf), "float8_e5m2": (57344, math.inf), "float8_e4m3fn": (0.5, 224)}
"""The rtol and atol past which numpy's tolerance can turn NaN in a type: as inf times zero, or for want of an inf."""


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


@lru_cache(1)  # JSON asks for the bounds, and then for the advice on them.
@quietly
def limits(elements: Elements) -> Limits:
    mismatch = elements.mismatch
    # ONNX Runtime's bound is a sum, so it does not tell what either of the test's settings would have to be.
    if mismatch.rule not in WITH_ATOL or (mismatch.producer, mismatch.rule) == ("onnxruntime", "absolute"):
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

    def bound(low: float, high: float, held: float | None, stated: float | None) -> Bound:
        least = low / mismatch.bound_scale if held is not None and low > 0 else None
        if least == math.inf:
            return Bound(least, least)
        if measured and not partial and not mismatch.unbounded and high < math.inf:
            return Bound(least, _unscaled(high, mismatch.bound_scale))
        if stated is None:
            return Bound(least)
        return Bound(least, _unscaled(max(stated, low), mismatch.bound_scale))

    by_atol = bound(needs.least_atol, needs.enough_atol, rtol, needs.stated_atol() if partial else None)
    by_rtol = bound(needs.least_rtol, needs.enough_rtol, atol, needs.stated_rtol() if partial else None)
    for dtype in needs.types.keys() & _OVERFLOWS.keys() if not mismatch.cells.stored else ():
        by_rtol, by_atol = (
            Bound(found.least) if most < (found.enough or 0) < math.inf else found
            for found, most in zip((by_rtol, by_atol), _OVERFLOWS[dtype], strict=True)
        )
    return Limits(
        by_atol, by_rtol if mismatch.rule in WITH_RTOL else Bound(), _worst_ulps(elements), nonfinite, partial
    )


def _unscaled(enough: float, scale: int) -> float:
    return enough if scale == 1 else math.nextafter(enough / scale, math.inf)


class _Needs:
    """What the wrong cells seen so far need of each bound, while the other is held."""

    def __init__(self, elements: Elements, rtol: float, atol: float) -> None:
        self._elements, self._rtol, self._atol = elements, rtol, atol
        self.least_atol = self.least_rtol = self.enough_atol = self.enough_rtol = 0.0
        # The shortest print of a value is within half a step of it, and the producer's arithmetic rounds too.
        is_wider = elements.mismatch.dtype in ("float128", "complex256")  # than the doubles that it is read into
        self._step = _DOUBLE_STEP if is_wider else _step_of(elements.mismatch.dtype)
        self._margin = 1 + 2 * self._step + 1e-9 * (elements.mismatch.rule == "below")
        self.types = _possible_types(elements)

    def _neediest(self, side: Pairs) -> Pairs:
        """Return the cells that need most of each bound, and the one whose reference is smallest."""
        sizes = self._elements.mismatch.check.sizes(side)
        needs = side.difs - self._rtol * sizes, np.fmax((side.difs - self._atol) / sizes, 0), -sizes
        return side.where(np.array([need.argmax() for need in needs]))

    def add(self, cells: Measured) -> None:
        elements, check = self._elements, self._elements.mismatch.check
        for side in check.sides(cells.pairs):
            is_crowd = len(side.difs) > _CROWD and elements.mismatch.cells.stored is not None
            side = self._neediest(side) if is_crowd else side
            difs, sizes, blurs = side.difs.astype(float), check.sizes(side).astype(float), elements.blurs(side)
            low = difs - blurs
            high = difs + blurs + self._step * (sizes + difs) * ~elements.has_all_digits(side.positions)
            if is_crowd:  # They stand for the others, which may round less kindly.
                high = high * (1 + 4 * max(map(_step_of, self.types)))
            # The reference is rounded too, by half as much, and rtol scales with it.
            large, small = (sizes + blurs / 2) * (sizes > 0), np.maximum(sizes - blurs / 2, 0)
            self.least_atol = _most(low - self._rtol * large, self.least_atol)
            self.least_rtol = _most((low - self._atol) / large, self.least_rtol)
            self.enough_atol = _most((high - self._rtol * small) * self._margin, self.enough_atol)
            self.enough_rtol = _most((high - self._atol) / small * self._margin, self.enough_rtol)
            self._check_types(side, blurs > 0, high)

    def _check_types(self, side: Pairs, rounded: Array, high: Array) -> None:
        """Work the comparison out as the producer may have, and raise what is called enough where that fails."""
        mismatch = self._elements.mismatch
        absolute, relative = mismatch.rounding
        if mismatch.held_in:  # `rounding` then includes a step of those types, which is allowed for below.
            relative = 0 if absolute else min(relative, _SIX_DECIMALS)
        blurs = [rounded * (absolute + relative * abs(values)) for values in (side.lhs, side.rhs)]
        blurs[0] *= "int" not in (mismatch.dtype or "")
        difs, sizes = side.difs.astype(float), mismatch.check.sizes(side).astype(float)
        difs *= 1 + 4 * _DOUBLE_STEP * ((difs >= EXACT_INTEGERS) | (side.lhs.dtype.kind == "c"))  # abs() rounded these
        if len(mismatch.held_in) > 1:  # An unnamed type may also be wider than the doubles that it is read into.
            inexact = (nearest(side.lhs, "float32") != side.lhs) | (nearest(side.rhs, "float32") != side.rhs)
            difs += inexact * 2 * _DOUBLE_STEP * (sizes + difs)
            high = np.maximum(high, difs)
        for dtype, (in_lhs, in_rhs) in self.types.items():
            lhs, rhs = (
                _moved(side.lhs, blurs[0], dtype if in_lhs else None),
                _moved(side.rhs, blurs[1], dtype if in_rhs else None),
            )
            most = np.minimum(difs + lhs + rhs, np.maximum(high, self._ceiling(dtype)))
            for arithmetic in {dtype, "float64"}:
                self._make_sure(arithmetic, most, np.maximum(sizes - rhs, 0))

    def _ceiling(self, dtype: str) -> float:
        """Return what no difference exceeds by numpy's maximum, which has more digits than its arrays."""
        mismatch = self._elements.mismatch
        if mismatch.producer not in ("numpy", "tensorflow") or (largest := mismatch.largest_error) is None:
            return math.inf
        return largest * (1 + _step_of(dtype) + _EIGHT_DECIMALS) + _EIGHT_DECIMALS * (largest >= _LEAST_POSITIONAL)

    def _make_sure(self, dtype: str, difs: Array, sizes: Array) -> None:
        """Raise what is called enough until it passes these differences in the arithmetic of a type."""
        step, either = epsilon(dtype) or 0.0, self._elements.mismatch.rule == "either"

        def allowed(rtol: float, atol: float) -> Array:
            bounds = nearest(np.array([rtol, atol]), dtype)
            relative = nearest(bounds[0] * nearest(sizes, dtype), dtype)
            return np.maximum(relative, bounds[1]) if either else nearest(relative + bounds[1], dtype)

        self.enough_atol = _raised(self.enough_atol, step, lambda atol: allowed(self._rtol, atol) < difs)
        self.enough_rtol = _raised(self.enough_rtol, step, lambda rtol: allowed(rtol, self._atol) < difs)

    def stated_atol(self) -> float | None:
        """Return the atol that is enough by the producer's own maximum."""
        mismatch = self._elements.mismatch
        if (largest := mismatch.largest_error) is None:
            return None
        # pytest subtracts in the array's type for its maximum, and may compare as Python floats.
        step = max(map(_step_of, self.types)) if mismatch.producer == "pytest" else 0.0
        largest *= 1 + 2 * step
        enough = largest * (self._margin + _MAXIMUM_DIGITS * any(mismatch.rounding))
        for dtype in self.types:
            enough = _raised(enough, _step_of(dtype), partial(_rounds_below, largest, dtype))
        return enough

    def stated_rtol(self) -> float | None:
        mismatch = self._elements.mismatch
        largest = magnitude(mismatch.max_rel or 0)
        if mismatch.producer not in _TRUE_MAX_REL or not 0 < largest < math.inf:
            return None
        if mismatch.producer == "xla":  # Its maximum has three digits, and is that of a row that it prints.
            return max(largest * self._margin, min(self._xla_quotient(), largest * (1 + _THREE_DIGITS)))
        if isinstance(mismatch.max_abs, int):
            # It divides integers as float32, in which no other quotient of such small ones is this near a short one.
            is_exact = mismatch.max_abs * largest.as_integer_ratio()[1] * _step_of("float32") < 1
            return largest if is_exact else largest * (1 + 2 * _step_of("float32"))
        # torch rounded the quotient, perhaps down, unless atol makes up for that.
        step = 2 * max(map(_step_of, self.types))
        return largest if self._atol >= step * (mismatch.largest_error or math.inf) else largest * (1 + step)

    def _xla_quotient(self) -> float:
        """Return the greatest relative error as XLA works it out. Its rows hold every bit of a float."""
        dtype, cells = self._elements.mismatch.dtype, self._elements.listed().pairs
        if not float_format(dtype) or cells.lhs.dtype.kind != "f":
            return self.enough_rtol
        lhs, rhs = nearest(cells.lhs, dtype), nearest(cells.rhs, dtype)
        return _most(nearest(abs(lhs - rhs), dtype) / abs(rhs), 0.0)


def _step_of(dtype: str | None) -> float:
    return epsilon(dtype) or 0.0


def _rounds_below(needed: float, dtype: str, atol: float) -> Array:
    return nearest(np.array([atol]), dtype) < needed


def _raised(bound: float, step: float, fails: Callable[[float], Array]) -> float:
    """Return a bound that leaves nothing failing, and is little more than the given one needs to be."""
    more = (bound or math.ulp(0)) * step / 2 or math.ulp(0)
    while bound < math.inf and fails(bound).any():
        bound, more = bound + more, 2 * more
    return bound


def _moved(values: Array, blurs: Array, dtype: str | None) -> Array:
    """Return how far printed values can lie from the compared ones, if those were of a type."""
    values = values.astype(np.result_type(values, float))
    if dtype in (None, "float64"):  # numpy.isclose turns integers into floats
        rough = abs(values) / EXACT_INTEGERS
        moved: Array = blurs + rough * (rough >= 1)
        return moved
    held = nearest(values, dtype)
    # Where the type's values lie further apart than the print blurs them, the nearest is the one.
    moved = abs(held - values) + blurs * (4 * blurs >= _step_of(dtype) * abs(held))
    return np.asarray(moved)


def _possible_types(elements: Elements) -> dict[str, tuple[bool, ...]]:
    """Return the types that the producer may have computed in, each with which of the two sides can be of it."""
    mismatch = elements.mismatch
    types: dict[str, tuple[bool, ...]] = {"float64": (True, True)}
    if mismatch.cells.stored:  # Its values are the compared ones.
        return {
            dtype: (False, False)
            for dtype in ("float64", mismatch.dtype, *mismatch.held_in)
            if dtype and epsilon(dtype)
        }
    if not mismatch.held_in:
        return types | ({mismatch.dtype: (True, True)} if mismatch.dtype and float_format(mismatch.dtype) else {})
    rows = elements.sample().positions[:_TYPE_SAMPLES].tolist() or range(min(len(elements), _TYPE_SAMPLES))
    sides = [[texts[row] for row in rows] for texts in (mismatch.cells.lhs, mismatch.cells.rhs)]
    is_torch = mismatch.producer == "torch"
    if is_torch and not any(sides[0]):  # Its maxima are values of the tensors' type.
        sides = [[repr(mismatch.max_abs), repr(mismatch.max_rel)]] * 2
    # TensorFlow's tolerances are results of the very arithmetic in question.
    tols = [mismatch.cells.tol[row] for row in rows] if mismatch.cells.tol and mismatch.producer == "tensorflow" else []
    for dtype in (mismatch.dtype or "", *(other for other in mismatch.held_in if _can_print(other, tols, whole=False))):
        if float_format(dtype) and any(held := tuple(_can_print(dtype, texts, whole=is_torch) for texts in sides)):
            # A Python float takes the type of the numpy value that pytest subtracts it from.
            types[dtype] = (True, True) if mismatch.producer == "pytest" else held
    return types


def _can_print(dtype: str, texts: Sequence[str | None], *, whole: bool) -> bool:
    """Tell whether a type has values that print as these do, within their last digit unless printed `whole`."""
    values, known = parse_values(texts)
    digits = np.array([0.0 if whole else resolution(text or "") for text in texts])
    return not (known & (abs(nearest(values, dtype) - values) > 3 * digits)).any()


def _most(values: Array, so_far: float) -> float:
    return float(np.fmax.reduce(values, initial=so_far))


def _worst_ulps(elements: Elements) -> int | None:
    cells = elements.listed()
    finite = cells.where((cells.difs >= 0) & (cells.difs < math.inf))
    if not len(finite.positions) or epsilon(elements.mismatch.dtype) is None:
        return None
    worst = np.where(finite.ratios == finite.ratios.max(), finite.difs, -1).argmax()
    return ulps(elements.mismatch.dtype, *elements.mismatch.cells.values(int(finite.positions[worst])))
