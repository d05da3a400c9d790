"""Compares two stored arrays into a `Mismatch`, or describes one alone."""

import math
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from explorer.evidence.mismatches.report import shape_note
from explorer.model.arrays import Check, np, quietly
from explorer.model.lazy import Lazy
from explorer.model.mismatch import Cells, Mismatch, Places, bracketed, index_at
from explorer.model.numbers import difference
from explorer.tensors.pair import StoredPair
from explorer.tensors.tensor import Progress, Tensor, unwatched

# torch.testing's rtol and atol. It compares every other type exactly.
_TOLERANCES = {
    "float16": (1e-3, 1e-5),
    "bfloat16": (1.6e-2, 1e-5),
    "float32": (1.3e-6, 1e-5),
    "complex64": (1.3e-6, 1e-5),
    **dict.fromkeys(("float64", "float128", "complex128", "complex256"), (1e-7, 1e-7)),
}


class Compared(NamedTuple):
    mismatch: Mismatch
    """No element need be wrong in it."""
    largest: float | None = None
    """The largest difference, of passing elements too: infinite beside a NaN, and None when the shapes differ."""
    relative: float | None = None
    """That, over the largest finite magnitude in rhs."""


class Statistics(NamedTuple):
    """Of one array. The first four are of its finite values, of their magnitudes if complex, and None without any."""

    least: float | None
    most: float | None
    mean: float | None
    deviation: float | None
    zeros: int
    nans: int
    infinities: int


def default_check(lhs: Tensor, rhs: Tensor, rtol: float | None, atol: float | None) -> Check:
    """Return the bounds that were given, and for the others those of the coarser type."""
    defaults = [_TOLERANCES.get(side.dtype, (0.0, 0.0)) for side in (lhs, rhs)]
    rtol = max(default[0] for default in defaults) if rtol is None else rtol
    atol = max(default[1] for default in defaults) if atol is None else atol
    return Check("sum", rtol, atol) if rtol or atol else Check("exact")


def compare(
    lhs: Tensor,
    rhs: Tensor,
    about: Mismatch,
    progress: Progress = unwatched,
    *,
    equal_nan: bool = True,
    arithmetic: str | None = None,
) -> Compared:
    """Return `about`, which gives the rule and the labels, filled in from the arrays."""
    notes = [*about.notes, *dict.fromkeys(lhs.notes + rhs.notes)]
    labels = about.lhs_label, about.rhs_label
    if lhs.dtype != rhs.dtype:
        notes.append(f"The types differ: {labels[0]} is {lhs.dtype}, {labels[1]} is {rhs.dtype}.")
    if lhs.shape != rhs.shape:
        both = f"{labels[0]} has shape {bracketed(lhs.shape)}, {labels[1]} has shape {bracketed(rhs.shape)}"
        return Compared(replace(about, dtype=lhs.dtype, notes=(shape_note(both), *notes)))
    left, right = (side.open(lambda _: progress(0)) for side in (lhs, rhs))
    pair = StoredPair(left, right, lhs.size, about.check, equal_nan=equal_nan, arithmetic=arithmetic)
    pair.scan(progress)
    about = replace(about, notes=tuple(notes), held_in=(rhs.dtype,) if lhs.dtype != rhs.dtype else ())
    largest = pair.largest_difference
    relative = largest / pair.largest_reference if pair.largest_reference else largest and math.inf
    return Compared(_filled(about, lhs, pair), largest, relative)


def describe(tensor: Tensor, progress: Progress = unwatched) -> tuple[Mismatch, Statistics]:
    """Return one array as a mismatch whose wrong elements are its NaNs and infinities, and its statistics."""
    about = Mismatch("explore", "finite", "value", "value", notes=tensor.notes)
    pair = StoredPair(tensor.open(lambda _: progress(0)), None, tensor.size, about.check)
    pair.scan(lambda share: progress(share / 2))
    statistics = _statistics(pair, lambda done: progress((1 + done / tensor.size) / 2))
    return replace(_filled(about, tensor, pair), max_abs=None, max_rel=None), statistics


def _filled(about: Mismatch, tensor: Tensor, pair: StoredPair) -> Mismatch:
    size, wrong = tensor.size, pair.wrong_count
    lhs, rhs = (Lazy(size, partial(pair.text, side)) for side in (0, 1))
    cells = Cells(Places(tensor.shape, range(size)), lhs, rhs, stored=pair)
    # From the values, so that it is exact for integers and NaN beside a NaN.
    max_abs = difference(*pair.values(pair.worst_position)) if wrong else None
    ends = [index_at(pair.next_wrong(*end), tensor.shape) if wrong else None for end in ((-1, 1), (size, -1))]
    return replace(
        about,
        dtype=about.dtype or tensor.dtype,
        shape=tensor.shape,
        mismatched=wrong,
        total=size,
        max_abs=max_abs,
        max_rel=pair.max_rel if wrong else None,
        complete=True,
        cells=cells,
        nonfinite=pair.max_abs == math.inf,
        first_wrong=ends[0],
        last_wrong=ends[1],
    )


@quietly
def _statistics(pair: StoredPair, progress: Progress) -> Statistics:
    least, most = math.inf, -math.inf
    mean = squares = 0.0
    count = zeros = nans = 0
    for pairs, states in pair.all_pairs():
        progress(int(pairs.positions[0]))
        values = pairs.lhs
        if states.any():
            nans += int(np.count_nonzero(np.isnan(values)))
            values = values[states == 0]
        if not len(values):
            continue
        values = abs(values) if values.dtype.kind == "c" else values
        least, most = min(least, values.min().item()), max(most, values.max().item())
        zeros += len(values) - int(np.count_nonzero(values))
        # The mean and the sum of squared deviations are merged block by block, which keeps their digits.
        values = values.astype(float)
        shift, before, count = float(values.mean()) - mean, count, count + len(values)
        mean += shift * len(values) / count
        squares += float(values.var()) * len(values) + shift * shift * before * len(values) / count
    finite = (least, most, mean, math.sqrt(squares / count)) if count else (None,) * 4
    return Statistics._make((*finite, zeros, nans, pair.wrong_count - nans))
