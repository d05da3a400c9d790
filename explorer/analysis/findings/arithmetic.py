"""Findings in which one side is a simple function of the other: `zeros`, `scaled` and `offset`."""

import math
from collections.abc import Iterable
from statistics import median
from typing import NamedTuple

from explorer.analysis.findings.sample import LHS, RHS, Pair, Sample, is_unlikely
from explorer.model.mismatch import Finding, Number
from explorer.model.numbers import is_finite

UNEXPLAINED = 0.1
"""The share of the error, as a root mean square, that a fit may leave."""
NEAR_ZERO = 0.01
"""Values below this, against a reference that is all zero, are taken for residuals rather than for lost output."""
UNSEEN_ZEROS = 0.125
"""The chance allowed for a wrong value being zero, when no passing value shows how common zeros are."""
FIT_NOISE = 1e-14
"""The share of a fitted constant that the rounding of its own sums may account for."""
SHOWN_DIGITS = 6


class Fit(NamedTuple):
    """lhs = factor * rhs + shift."""

    factor: Number
    shift: Number
    residual: float


def zeros(sample: Sample) -> Finding | None:
    pairs = sample.pairs
    for side, other in ((LHS, RHS), (RHS, LHS)):
        if any(pair[side] for pair in pairs) or sample.mismatch.dtype in ("bool", "pred"):
            continue
        if side == RHS and sample.mismatch.producer == "xla" and not sample.mismatch.complete:
            continue  # its rows are the worst by relative error, which a zero reference always is
        sizes = [abs(pair[other]) for pair in pairs]
        may_be_reference = side == RHS or sample.mismatch.producer == "tensorflow"
        if may_be_reference and median(sizes) < NEAR_ZERO and not any(pair[side] for pair in sample.background):
            continue
        # Zeros are no surprise in data that has many, such as the output of a ReLU.
        usual = sum(not pair[other] for pair in sample.background) / max(1, len(sample.background))
        if len(sample.background) <= len(pairs):
            usual = UNSEEN_ZEROS
        chances = (min(0.5, max(usual, _grain(sample, 0.0) / size)) if size else 1.0 for size in sizes)
        if is_unlikely(chances, tries=2):
            return Finding("zeros", f"{sample.labels[side]} is zero {sample.evidence(pairs)}.")
    return None


def _grain(sample: Sample, value: float) -> float:
    return max(sample.step, 2 * sample.blur(value))


def scaled_or_offset(sample: Sample) -> Finding | None:
    pairs = sample.distinct
    if len(pairs) < 2:
        return None
    scaled, offset = _scaled(sample, pairs), _offset(sample, pairs)
    lhs, rhs = sample.labels
    evidence = sample.evidence(pairs)
    if scaled and not (offset and offset.residual < scaled.residual):
        factor = _shown(scaled.factor, scaled.residual / _rms(pair.rhs for pair in pairs))
        relation = f"{rhs} with the sign flipped" if factor == "-1" else f"{factor} times {rhs}"
        return Finding("scaled", f"{lhs} is {relation} {evidence}.")
    if offset:
        shift = _shown(offset.shift, offset.residual)
        relation = f"minus {shift[1:]}" if shift.startswith("-") else f"plus {shift}"
        return Finding("offset", f"{lhs} is {rhs} {relation} {evidence}.")
    return None


def _scaled(sample: Sample, pairs: list[Pair]) -> Fit | None:
    norm = sum(abs(pair.rhs) ** 2 for pair in pairs)
    if not norm:
        return None
    fit = _tested(sample, pairs, sum(pair.lhs * pair.rhs.conjugate() for pair in pairs) / norm, 0)
    # A side that is merely much smaller than the other fits any factor near zero.
    return fit if fit and fit.residual < UNEXPLAINED * _rms(pair.lhs for pair in pairs) else None


def _offset(sample: Sample, pairs: list[Pair]) -> Fit | None:
    if sample.is_integral:
        return _tested(sample, pairs, 1, pairs[0].lhs - pairs[0].rhs)
    # Small values are rounded less, so they fix the difference more closely.
    grains = [sample.blur(pair.lhs) + sample.blur(pair.rhs) + pair.tol for pair in pairs]
    finest = min(grains)
    weights = [(finest / grain) ** 2 if finest else 1.0 for grain in grains]
    shift = sum(weight * (pair.lhs - pair.rhs) for weight, pair in zip(weights, pairs, strict=True)) / sum(weights)
    return _tested(sample, pairs, 1, shift)


def _tested(sample: Sample, pairs: list[Pair], factor: Number, shift: Number) -> Fit | None:
    """Return the fit if undoing it would make every pair pass, and unrelated errors would not fit as well."""
    if not (is_finite(factor) and is_finite(shift)):
        return None
    residuals = [abs(pair.lhs - factor * pair.rhs - shift) for pair in pairs]
    # The fitted constant is itself made of rounded values, hence twice the blur.
    blurs = [2 * (sample.blur(pair.lhs) + abs(factor) * sample.blur(pair.rhs)) for pair in pairs]
    used = 0.0
    for pair, residual, blur in zip(pairs, residuals, blurs, strict=True):
        if residual > blur + pair.tol:
            return None
        if residual > blur:
            used = max(used, (residual - blur) / pair.tol)
    residual = _rms(residuals)
    if residual > UNEXPLAINED * _rms(pair.error for pair in pairs):
        return None
    # Errors that only just fail crowd together above the tolerance, and so do the worst few of many.
    mismatch = sample.mismatch
    crowding = (mismatch.mismatched or 1) / sample.wrong if mismatch.producer == "xla" else 1
    chances = sorted(
        min(0.5, crowding * max(sample.step, 2 * (blur + used * pair.tol)) / excess)
        if (excess := pair.error - pair.tol) > 0
        else 1.0
        for pair, blur in zip(pairs, blurs, strict=True)
    )
    # Any one pair fits some constant.
    return Fit(factor, shift, residual) if is_unlikely(chances[1:], tries=2) else None


def _rms(values: Iterable[Number]) -> float:
    sizes = [abs(value) for value in values]
    return math.hypot(*sizes) / math.sqrt(len(sizes))


def _shown(value: Number, uncertainty: float) -> str:
    """Return the shortest print of a fitted constant that the data cannot tell from it."""
    if isinstance(value, int):
        return str(value)
    if isinstance(value, complex):
        real, imaginary = (_shown(part, uncertainty) for part in (value.real, value.imag))
        return real if imaginary == "0" else f"({real}{'' if imaginary[0] == '-' else '+'}{imaginary}j)"
    slack = max(uncertainty, 10.0**-SHOWN_DIGITS * min(abs(value), abs(value - 1)), FIT_NOISE * abs(value))
    if abs(value) <= slack:
        return "0"
    rounded = (float(f"{value:.{digits}g}") for digits in range(1, 18))
    return repr(next(near for near in rounded if abs(near - value) <= slack)).removesuffix(".0")
