"""Findings about the size of the errors: `nonfinite` and `marginal`."""

import math

from explorer.analysis.findings.sample import LHS, RHS, Sample
from explorer.model.arrays import np
from explorer.model.mismatch import Finding, Mismatch
from explorer.model.numbers import is_finite, magnitude, parse_number

FEW_TIMES = 4.0
"""The most times its tolerance that a marginal error may be."""


def nonfinite(sample: Sample) -> Finding | None:
    mismatch = sample.mismatch
    counts, first = _count_nonfinite(sample)
    if first is not None:
        total = sample.wrong
        among = f"{total:,} {'' if mismatch.complete else 'printed '}wrong elements"
        clauses = [
            f"{sample.labels[side]} is NaN or inf where {sample.labels[1 - side]} is finite in "
            + (sample.scope(count) if count == total else f"{count:,} of the {among}")
            for side, count in enumerate(counts)
            if count
        ]
        return Finding("nonfinite", f"{', and '.join(clauses)} ({sample.example(first)}).")
    if not mismatch.nonfinite:
        return None
    for row in sample.wrong_rows:
        if all(
            (value := parse_number(texts[row] or "")) is not None and not is_finite(value) for texts in sample.texts
        ):
            return Finding("nonfinite", f"Neither side is finite in a wrong element ({sample.example(row)}).")
    if mismatch.producer == "torch":
        cause = "NaN" if mismatch.max_abs != mismatch.max_abs else "infinite, or too large to subtract"
        return Finding("nonfinite", f"The greatest difference is {mismatch.max_abs}, so a compared value is {cause}.")
    return Finding("nonfinite", "The log reports a NaN or inf among the wrong elements, without printing it.")


def _count_nonfinite(sample: Sample) -> tuple[list[int], int | None]:
    """Return on how many wrong cells each side alone is not finite, and the first such row."""
    counts, first = [0, 0], None
    if sample.mismatch.cells.stored and not sample.mismatch.nonfinite:
        return counts, first
    for cells in sample.elements.batches():
        odd = cells.where(cells.difs == math.inf)
        finite = np.isfinite(odd.lhs), np.isfinite(odd.rhs)
        for side in (LHS, RHS):
            counts[side] += int(np.count_nonzero(~finite[side] & finite[1 - side]))
        if first is None and (alone := finite[LHS] != finite[RHS]).any():
            first = int(odd.positions[alone.argmax()])
    return counts, first


def marginal(sample: Sample) -> Finding | None:
    mismatch = sample.mismatch
    if mismatch.nonfinite:
        return None
    worst = None if sample.doubtful is None else _worst_times_over(sample)
    if worst is not None and worst <= FEW_TIMES:
        count = mismatch.mismatched or sample.wrong
        subject = sample.scope(count)
        verb = "is" if count == 1 else "are"
        return Finding("marginal", f"{subject.capitalize()} {verb} within {_upwards(worst)} times the tolerance.")
    bound = _bound(mismatch)
    if worst is None and 1 < bound <= FEW_TIMES:
        text = f"By the printed maxima, every error is within {_upwards(bound)} times the tolerance."
        return Finding("marginal", text)
    return None


def _worst_times_over(sample: Sample) -> float | None:
    """Return the largest error over tolerance, or None if the cells do not give it."""
    pairs = [*sample.pairs, *(sample.doubtful or ())]
    if not pairs or len(sample.pairs) < len(sample.wrong_rows) or not all(pair.tol for pair in pairs):
        return None
    # An error that hides in the rounding of the print may be larger than it looks.
    hidden = sample.mismatch.rounding
    worst = max((pair.error + hidden.blur(abs(pair.rhs))) / pair.tol for pair in pairs)
    if worst > FEW_TIMES:
        return worst
    return max([worst, *(float(cells.ratios.max(initial=0)) for cells in sample.elements.batches())])


def _bound(mismatch: Mismatch) -> float:
    """Return the most times over its tolerance that any element can be, from the printed maxima alone."""
    if mismatch.rule not in ("sum", "either", "below") or (mismatch.mismatched or 0) < 1:
        return math.inf
    bounds = [math.inf]
    if mismatch.atol and mismatch.largest_error is not None:
        bounds.append(mismatch.largest_error / mismatch.atol)
    # numpy's relative maximum skips a zero reference, so it bounds nothing.
    if mismatch.rtol and mismatch.max_rel is not None and mismatch.producer in ("torch", "xla"):
        # XLA prints three digits of it.
        bounds.append(magnitude(mismatch.max_rel) / mismatch.rtol * (1.005 if mismatch.producer == "xla" else 1))
    return min(bound for bound in bounds if not math.isnan(bound))


def _upwards(times: float) -> str:
    return f"{max(1.1, math.ceil(times * 10) / 10):g}"
