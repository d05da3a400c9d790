"""Which tolerance would pass, and how many elements another one would leave failing."""

import math
import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from explorer.analysis.digits import format_bound, format_number, format_times
from explorer.analysis.elements import MISSING, SLICE, Elements, tolerances
from explorer.analysis.once import Once
from explorer.analysis.ulps import ulps
from explorer.errors import ExploreError
from explorer.model.mismatch import UNDECIDED, WRONG, Mismatch, Number
from explorer.model.numbers import epsilon, magnitude
from explorer.pacing import give_way, paced
from explorer.text import counted

_WITH_RTOL = ("sum", "sum_lhs", "either", "exact")
_WITH_ATOL = (*_WITH_RTOL, "absolute", "below")
# numpy leaves zero references out of its largest relative difference, and pytest divides by the other side.
_TRUE_MAX_REL = ("torch", "xla")
_WRAPPING = ("int8", "int16")
"""numpy subtracts in the arrays' own type, so the largest difference that it prints for these may have overflowed."""
_ULP_CANDIDATES = 1000
_NOTABLE_BLUR = 0.02
"""When rounding leaves a passing tolerance open by more than this share, it is given as a range."""
_MAXIMUM_DIGITS = 1e-4
"""The share by which numpy's printed maximum, with its eight decimals, may be too small."""
_SETTING = re.compile(r"(?:(a|r)[a-z]{0,7}\s{0,8}[=:]?\s{0,8})?([^\s,;]+)[\s,;]*", re.IGNORECASE)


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


class Trial(NamedTuple):
    """How many elements would fail under another tolerance."""

    rtol: float
    atol: float
    least: int
    most: int | None
    """None when the log gives no count to bound it by."""


def limits(elements: Elements) -> Limits:
    mismatch = elements.mismatch
    if mismatch.rule not in _WITH_ATOL:
        return Limits(Bound(), Bound(), _worst_ulps(elements), 0, not mismatch.complete)
    # Under `either` each bound must cover the whole error alone.
    rtol, atol = (0.0, 0.0) if mismatch.rule == "either" else _current(mismatch)
    held_rtol, held_atol = rtol or 0.0, atol or 0.0
    references = elements.lhs if mismatch.rule == "sum_lhs" else elements.rhs
    difs, tols = elements.difs, elements.tols
    # The shortest print of a value is within half a step of it, and the producer's arithmetic rounds too.
    step, exact = epsilon(mismatch.dtype) or 0.0, mismatch.cells.exact
    least_atol = least_rtol = most_atol = most_rtol = 0.0
    measured = nonfinite = 0
    for position in paced(elements.wrong_positions):
        dif = difs[position]
        if dif == math.inf:
            nonfinite += 1
        elif dif > 0 and dif >= tols[position]:
            measured += 1
            size = abs(references[position])
            blur = mismatch.blur(position, size)
            low, high = dif - blur, dif + blur + (0.0 if position in exact else step * (size + dif))
            # The reference is rounded too, by half as much, and rtol scales with it.
            large, small = size and size + blur / 2, size - blur / 2 if size > blur / 2 else 0.0
            if low - held_rtol * large > least_atol:
                least_atol = low - held_rtol * large
            if high - held_rtol * small > most_atol:
                most_atol = high - held_rtol * small
            if low - held_atol > least_rtol * large:
                least_rtol = (low - held_atol) / large if large else math.inf
            if high - held_atol > most_rtol * small:
                most_rtol = (high - held_atol) / small if small else math.inf
    partial = not mismatch.complete or measured + nonfinite < len(elements.wrong_positions)
    margin = 1 + 2 * step + 1e-9 * (mismatch.rule == "below")

    def bound(low: float, high: float, held: float | None, printed: Number | None) -> Bound:
        least = low if measured and held is not None and low > 0 else None
        if least == math.inf or (measured and not partial and high < math.inf):
            return Bound(least, high * margin)
        enough = _finite(printed) if partial else None
        rounded = _MAXIMUM_DIGITS * any(mismatch.rounding)
        return Bound(least, None if enough is None else max(enough * (margin + rounded), least or 0.0))

    max_rel = mismatch.max_rel if mismatch.producer in _TRUE_MAX_REL else None
    max_abs = None if mismatch.producer == "numpy" and mismatch.dtype in _WRAPPING else mismatch.max_abs
    by_atol = bound(least_atol, most_atol, rtol, max_abs)
    by_rtol = bound(least_rtol, most_rtol, atol, max_rel)
    return Limits(
        by_atol, by_rtol if mismatch.rule in _WITH_RTOL else Bound(), _worst_ulps(elements), nonfinite, partial
    )


def advice(elements: Elements) -> list[str]:
    """Return sentences on the smallest passing atol and rtol, and on the error in ULPs."""
    return list(_shared_advice(elements)())


@lru_cache(1)
def _shared_advice(elements: Elements) -> Once[list[str]]:
    """Summary and Mismatch both ask, and often at the same time."""
    return Once(lambda: _advice(elements))


def _advice(elements: Elements) -> list[str]:
    found, mismatch = limits(elements), elements.mismatch
    sentences = []
    if found.nonfinite:
        sentences.append(f"No tolerance passes the {counted(found.nonfinite, 'element')} with NaN or inf.")
    elif mismatch.nonfinite:
        sentences.append("No tolerance passes, as the log reports a NaN or inf.")
    bounds = {"atol": found.atol, "rtol": found.rtol}
    known = {name: bound for name, bound in bounds.items() if bound != Bound() and math.inf not in bound}
    if known:
        opening = "As a closeness test it " if mismatch.rule == "exact" else ""
        opening = "Otherwise it " if sentences else opening
        sentence = opening + _passing(known)
        sentences.append(f"{sentence[0].upper()}{sentence[1:]}.")
    if found.rtol.least == math.inf:
        side = mismatch.lhs_label if mismatch.rule == "sum_lhs" else mismatch.rhs_label
        sentences.append(f"No rtol is enough, as {side} is 0 at a wrong element.")
    if found.ulps:
        which = " ".join(["worst", *["printed"] * found.partial, *["finite"] * bool(found.nonfinite)])
        count = "1 ULP" if found.ulps == 1 else f"{'about ' * (found.ulps >= 100)}{format_times(found.ulps)} ULPs"
        sentences.append(f"The {which} element is off by {count} of {mismatch.dtype}.")
    return sentences


def parse_tolerance(text: str, mismatch: Mismatch) -> tuple[float, float]:
    """Return the rtol and atol in "atol=1e-3", "r 0.1 a 0", "0.1 0" (rtol first) or "1e-3" (both).

    One that is not given stays as the test had it.
    """
    if mismatch.rule not in _WITH_ATOL:
        raise ExploreError("This comparison has no tolerance rule to try")
    settings = [(name.lower(), number) for name, number in _SETTING.findall(text.strip())]
    try:
        values = [float(number) for _, number in settings]
    except ValueError:
        values = []
    if not 1 <= len(values) <= 2 or not all(0 <= value < math.inf for value in values):
        raise ExploreError("Type atol=1e-3, rtol=0.01, both, or one number for both")
    names = [name for name, _ in settings]
    if mismatch.rule not in _WITH_RTOL:
        if names not in ([""], ["a"]):
            raise ExploreError("This comparison has only an absolute tolerance")
        return 0.0, values[0]
    if not any(names):
        return values[0], values[-1]
    if not all(names) or len(set(names)) < len(names):
        raise ExploreError("Name one value rtol and the other atol")
    given = dict(zip(names, values, strict=True))
    rtol, atol = _current(mismatch)
    return given.get("r", rtol or 0.0), given.get("a", atol or 0.0)


def try_tolerance(elements: Elements, rtol: float, atol: float) -> Trial:
    """Count the elements that would fail under the producer's rule with other bounds."""
    mismatch = elements.mismatch
    old_rtol, old_atol = _current(mismatch)
    looser = old_rtol is not None and old_atol is not None and rtol >= old_rtol and atol >= old_atol
    tighter = old_rtol is not None and old_atol is not None and rtol <= old_rtol and atol <= old_atol
    references = elements.lhs if mismatch.rule == "sum_lhs" else elements.rhs
    margin = math.nextafter(atol, -1) if mismatch.rule == "below" else atol
    failing = seen_wrong = seen_passed = 0
    rounded = any(mismatch.rounding)
    elements.measure_all()
    for start in range(0, len(elements), SLICE):
        give_way()
        part = slice(start, start + SLICE)
        allowed = tolerances(mismatch.rule, rtol, margin, references[part])
        columns = (elements.states[part], elements.difs[part], elements.tols[part], allowed, references[part])
        for position, (state, dif, old, new, reference) in enumerate(zip(*columns, strict=True), start):
            fails = dif > new or dif == math.inf
            if rounded and abs(dif - new) < mismatch.blur(position, abs(reference)):
                continue  # too close to tell, like an element that is not printed
            if state == WRONG:
                if dif > 0 and (dif >= old or dif == math.inf):
                    seen_wrong += 1
                    failing += fails or tighter
            elif state != UNDECIDED and dif != MISSING:
                seen_passed += 1
                failing += fails and not looser
    wrong = len(elements.wrong_positions) if mismatch.complete else mismatch.mismatched
    hidden_wrong = max((len(elements.wrong_positions) if wrong is None else wrong) - seen_wrong, 0)
    least = failing + (hidden_wrong if tighter else 0)
    nonfinite = mismatch.nonfinite or any(elements.difs[at] == math.inf for at in elements.wrong_positions)
    least = max(least, int(nonfinite))
    # Producers leave NaN and infinities out of their largest difference.
    largest = None if nonfinite else _finite(mismatch.max_abs)
    if looser and not tighter and largest is not None and margin >= largest:
        return Trial(rtol, atol, least, least)
    if looser and wrong is not None:
        return Trial(rtol, atol, least, max(failing + hidden_wrong, least))
    total = mismatch.total or (math.prod(mismatch.shape) if mismatch.shape is not None else None)
    return Trial(rtol, atol, least, None if total is None else max(failing + total - seen_wrong - seen_passed, least))


def describe_trial(trial: Trial, mismatch: Mismatch) -> str:
    setting = f"atol {format_number(trial.atol)}"
    if mismatch.rule in _WITH_RTOL:
        setting = f"rtol {format_number(trial.rtol)} {setting}"
    of_total = f" of {mismatch.total:,}" if mismatch.total else ""
    if trial.most == 0:
        return f"At {setting} every element would pass."
    if trial.least == trial.most:
        return f"At {setting}, {trial.least:,}{of_total} would still fail."
    lacking = "enough digits to tell" if len(mismatch.cells) == mismatch.total else "them all"
    count = f"at least {trial.least:,}" if trial.most is None else f"{trial.least:,} to {trial.most:,}"
    return f"At {setting}, {count}{of_total} would still fail; the log does not print {lacking}."


def _current(mismatch: Mismatch) -> tuple[float | None, float | None]:
    if mismatch.rule == "exact":
        return 0.0, 0.0
    return mismatch.rtol if mismatch.rule in _WITH_RTOL else 0.0, mismatch.atol


def _finite(printed: Number | None) -> float | None:
    return magnitude(printed) if printed is not None and 0 < magnitude(printed) < math.inf else None


def _passing(bounds: dict[str, Bound]) -> str:
    """Return what passes, as the predicate of a sentence."""
    enough = " or ".join(
        f"{name} ≥ {format_bound(bound.enough, up=True)}" for name, bound in bounds.items() if bound.enough is not None
    )
    least = " or ".join(
        f"{name} {format_bound(bound.least, up=False)}" for name, bound in bounds.items() if bound.least is not None
    )
    if all(low and high and high <= low * (1 + _NOTABLE_BLUR) for low, high in bounds.values()):
        return f"passes only at {enough}"
    if not least:
        return f"passes at {enough}; less may do"
    return f"needs at least {least}" + (f"; {enough} is enough" if enough else "; unprinted elements may need more")


def _worst_ulps(elements: Elements) -> int | None:
    measured = (one for one in islice(elements.wrong, _ULP_CANDIDATES) if one.dif is not None)
    distances = (ulps(elements.mismatch.dtype, one.lhs, one.rhs) for one in measured)
    return next((distance for distance in distances if distance is not None), None)
