"""Findings about the size of the errors: `nonfinite` and `marginal`."""

import math

from explorer.analysis.findings.sample import BATCH, LHS, RHS, Sample
from explorer.model.mismatch import Finding, Mismatch
from explorer.model.numbers import is_finite, magnitude, parse_number

FEW_TIMES = 4.0
"""The most times its tolerance that a marginal error may be."""
MAX_SCANNED = 200_000
"""With more wrong elements than this, `marginal` speaks only of the sampled ones."""

_WORDS = frozenset(("nan", "-nan", "inf", "-inf"))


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
    if sample.wrong == len(sample.wrong_rows):
        for row in sample.wrong_rows:
            lhs, rhs = (parse_number(texts[row] or "") for texts in sample.texts)
            if lhs is not None and rhs is not None and is_finite(lhs) != is_finite(rhs):
                counts[RHS if is_finite(lhs) else LHS] += 1
                first = row if first is None else first
        return counts, first
    # Too many to parse, so the words are looked for instead.
    for start in range(0, len(sample.mask), BATCH):
        parts = [texts[start : start + BATCH] for texts in sample.texts]
        if all(_WORDS.isdisjoint(part) for part in parts):
            continue
        mask = int.from_bytes(sample.mask[start : start + BATCH], "little")
        flags = [int.from_bytes(bytes(map(_WORDS.__contains__, part)), "little") for part in parts]
        for side in (LHS, RHS):
            alone = flags[side] & ~flags[1 - side] & mask
            counts[side] += alone.bit_count()
            if alone and first is None:
                first = start + (alone & -alone).bit_length() // 8
    return counts, first


def marginal(sample: Sample) -> Finding | None:
    mismatch = sample.mismatch
    if mismatch.nonfinite:
        return None
    worst = None if sample.doubtful is None else _worst_times_over(sample)
    if worst is not None and worst <= FEW_TIMES:
        count = (mismatch.mismatched or sample.wrong) if sample.wrong <= MAX_SCANNED else len(sample.pairs)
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
    if sample.wrong == len(sample.pairs) or worst > FEW_TIMES:
        return worst
    mismatch = sample.mismatch
    if mismatch.rule not in ("sum", "either", "below") or (mismatch.rtol is None and mismatch.atol is None):
        return None
    if sample.wrong > MAX_SCANNED:
        # The printed maxima, if they suffice, speak for all elements and so say more than the sample.
        return None if _bound(mismatch) <= FEW_TIMES else worst
    rtol, atol = mismatch.rtol or 0.0, mismatch.atol or 0.0
    try:
        for lhs, rhs in zip(*map(sample.in_batches, sample.texts), strict=True):
            batch = zip(map(float, lhs), map(float, rhs), strict=True)
            if mismatch.rule == "either":
                times = [abs(x - y) / (scaled if (scaled := rtol * abs(y)) > atol else atol) for x, y in batch]
            else:
                times = [abs(x - y) / (atol + rtol * abs(y)) for x, y in batch]
            if not math.isfinite(sum(times)):
                return math.inf
            worst = max(worst, max(times))
    except (ValueError, TypeError, ZeroDivisionError):
        return None
    return worst


def _bound(mismatch: Mismatch) -> float:
    """Return the most times over its tolerance that any element can be, from the printed maxima alone."""
    if mismatch.rule not in ("sum", "either", "below") or (mismatch.mismatched or 0) < 1:
        return math.inf
    bounds = [math.inf]
    if mismatch.atol and mismatch.max_abs is not None:
        bounds.append(magnitude(mismatch.max_abs) / mismatch.atol)
    # numpy's relative maximum skips a zero reference, so it bounds nothing.
    if mismatch.rtol and mismatch.max_rel is not None and mismatch.producer in ("torch", "xla"):
        # XLA prints three digits of it.
        bounds.append(magnitude(mismatch.max_rel) / mismatch.rtol * (1.005 if mismatch.producer == "xla" else 1))
    return min(bound for bound in bounds if not math.isnan(bound))


def _upwards(times: float) -> str:
    return f"{max(1.1, math.ceil(times * 10) / 10):g}"
