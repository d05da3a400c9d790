"""Compared values in bulk. Printed and stored arrays take this one path to their differences and tolerances."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Sequence
from functools import cache, wraps
from typing import TYPE_CHECKING, Any, NamedTuple, ParamSpec, TypeAlias, TypeVar

from explorer.model.numbers import difference, float_format, magnitude, parse_number


@cache
def _numpy() -> Any:
    # Nothing here multiplies matrices, so OpenBLAS need not start a thread for each core.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    import numpy

    return numpy


class _LateNumpy:
    """Imports numpy at its first use, which spares every command that opens no array a tenth of a second."""

    def __getattr__(self, name: str) -> Any:
        setattr(self, name, value := getattr(_numpy(), name))
        return value


if TYPE_CHECKING:
    import numpy

    np = numpy
else:
    np = _LateNumpy()

Array: TypeAlias = "np.ndarray[Any, Any]"
_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")

MISSING = -1.0
"""Stands for a difference, a tolerance or their ratio that the log does not give."""
EXACT_INTEGERS = 2.0**53
"""From here on, a float no longer tells neighbouring integers apart."""


def quietly(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Run without numpy's warnings: NaN, overflow and division by zero are ordinary in failed comparisons."""

    @wraps(function)
    def quiet(*args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Result:
        with np.errstate(all="ignore"):
            return function(*args, **kwargs)

    return quiet


class Check(NamedTuple):
    """A `Mismatch.rule` with its bounds."""

    rule: str
    rtol: float | None = None
    atol: float | None = None
    by_parts: bool = False
    """The real and the imaginary part must each pass alone."""

    def sizes(self, pairs: Pairs) -> Array:
        """Return the magnitudes that rtol scales. No producer lets an infinite reference excuse a finite value."""
        values = pairs.lhs if self.rule == "sum_lhs" else pairs.rhs
        sizes: Array = abs(values if values.dtype.kind in "fc" else values.astype(float))
        return sizes if sizes.max(initial=0) < math.inf else np.where(sizes < math.inf, sizes, 0)

    def allowed(self, pairs: Pairs) -> Array:
        """Return the largest difference that each pair may have, or `MISSING`."""
        if self.rule in ("sum", "sum_lhs", "either") and (self.rtol, self.atol) != (None, None):
            relative, atol = self.sizes(pairs) * (self.rtol or 0.0), self.atol or 0.0
            return np.maximum(relative, atol) if self.rule == "either" else relative + atol
        fixed = 0.0 if self.rule == "exact" else self.atol if self.rule in ("absolute", "below") else None
        return np.full(len(pairs.difs), MISSING if fixed is None else fixed)

    def sides(self, pairs: Pairs) -> list[Pairs]:
        """Return what is judged: the pairs, or their real and their imaginary parts."""
        if not self.by_parts or "c" not in (pairs.lhs.dtype.kind, pairs.rhs.dtype.kind):
            return [pairs]
        parts = [Pairs.of(pairs.positions, part(pairs.lhs), part(pairs.rhs)) for part in (np.real, np.imag)]
        return [part._replace(difs=np.where(pairs.difs == MISSING, MISSING, part.difs)) for part in parts]

    @quietly
    def fails(self, pairs: Pairs, slack: Array | None = None) -> Array:
        """Return which pairs differ by more than they may, with `slack` added to that."""
        failing = np.zeros(len(pairs.difs), bool)
        for side in self.sides(pairs):
            allowed = self.allowed(side) if slack is None else self.allowed(side) + slack
            failing |= (side.difs > allowed) | (side.difs == math.inf)
        return failing


class Pairs(NamedTuple):
    """Some cells of a mismatch as numbers. A value that the log does not give is NaN."""

    positions: Array
    lhs: Array
    rhs: Array
    difs: Array
    """|lhs - rhs|, or `MISSING`. It is infinite beside a NaN, and 0 for two NaNs or two equal infinities."""

    @staticmethod
    @quietly
    def of(positions: Array, lhs: Array, rhs: Array) -> Pairs:
        """Take values that are `widened`."""
        if lhs.dtype.kind in "iu" and rhs.dtype.kind in "iu":
            return Pairs(positions, lhs, rhs, _integer_differences(lhs, rhs))
        difs = abs(lhs - rhs)
        if not difs.max(initial=0) < math.inf:
            difs = abs(lhs.astype(np.result_type(lhs, float)) - rhs)  # float32 may merely have overflowed
            difs[np.isnan(difs)] = math.inf
            difs[(lhs == rhs) | (np.isnan(lhs) & np.isnan(rhs))] = 0
        return Pairs(positions, lhs, rhs, difs)

    def where(self, chosen: Array | slice) -> Pairs:
        return Pairs(*(column[chosen] for column in self))


def _integer_differences(lhs: Array, rhs: Array) -> Array:
    """Subtract without wrapping around, and without losing the low bits of 64-bit values."""
    difs: Array = abs(lhs.astype(float) - rhs)
    if max(lhs.itemsize, rhs.itemsize) < 8:
        return difs
    wrapped = lhs.astype(np.int64) - rhs.astype(np.int64)
    return np.where(difs < EXACT_INTEGERS, abs(wrapped), difs)


def widened(values: Array) -> Array:
    """Return values in a type that numpy computes with quickly and that holds them all."""
    kind, name = values.dtype.kind, values.dtype.name
    if kind == "b":
        return values.astype(np.uint8)
    if kind in "iu" or name in ("float32", "float64", "complex64", "complex128"):
        return values if values.dtype.isnative else values.astype(name)
    if "int" in name:
        return values.astype(np.int8)
    return values.astype(complex if kind == "c" else float if values.itemsize > 8 else np.float32)


@quietly
def nearest(values: Array, dtype: str | None) -> Array:
    """Return the nearest values that a floating-point type holds, overflow aside."""
    layout = float_format(dtype)
    if layout is None or layout == float_format("float64"):
        return values
    if values.dtype.kind == "c":
        return nearest(np.ascontiguousarray(values).view(values.real.dtype), dtype).view(values.dtype)
    bits, least = layout
    power = np.maximum(np.frexp(values)[1] - 1, least) - bits
    rounded: Array = np.ldexp(np.rint(np.ldexp(values, -power)), power)
    return rounded


def parse_values(texts: Sequence[str | None]) -> tuple[Array, Array]:
    """Return printed values as floats or complex numbers, and which of them are numbers at all."""
    if None not in texts:
        try:
            return np.array(texts, float), np.ones(len(texts), bool)
        except ValueError:
            pass
    numbers = [None if text is None else parse_number(text) for text in texts]
    values = [
        math.nan if one is None else (-1 if one < 0 else 1) * magnitude(one) if isinstance(one, int) else one
        for one in numbers
    ]
    return np.array(values, complex if complex in map(type, values) else float), np.not_equal(numbers, None)  # type: ignore[call-overload]


def parse_pairs(positions: Array, lhs: Sequence[str | None], rhs: Sequence[str | None]) -> Pairs:
    """Return printed cells as numbers. The differences of integers are exact, however large those are."""
    (left, has_left), (right, has_right) = parse_values(lhs), parse_values(rhs)
    pairs = Pairs.of(positions, left, right)
    for at in np.flatnonzero(abs(left) >= EXACT_INTEGERS).tolist():
        one, other = parse_number(lhs[at] or ""), parse_number(rhs[at] or "")
        if isinstance(one, int) and isinstance(other, int):
            pairs.difs[at] = magnitude(difference(one, other))
    pairs.difs[~(has_left & has_right)] = MISSING
    return pairs
