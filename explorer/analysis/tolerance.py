"""Which tolerance would pass, and how many elements another one would leave failing."""

import math
import re
from functools import lru_cache
from typing import NamedTuple

from explorer.analysis.digits import format_bound, format_number, format_times
from explorer.analysis.elements import Elements
from explorer.analysis.limits import WITH_ATOL, WITH_RTOL, Bound, current_bounds, limits
from explorer.analysis.once import Once
from explorer.analysis.rounding import is_beyond_rounding
from explorer.errors import ExploreError
from explorer.model.arrays import MISSING, np, quietly
from explorer.model.mismatch import PASSED, WRONG, Mismatch
from explorer.text import counted

NOT_ROUNDING = "This is not a rounding error, so no tolerance is suggested."
_NOTABLE_BLUR = 0.02
"""When rounding leaves a passing tolerance open by more than this share, it is given as a range."""
_SETTING = re.compile(r"(?:(a|r)[a-z]{0,7}\s{0,8}[=:]?\s{0,8})?([^\s,;]+)[\s,;]*", re.IGNORECASE)


class Trial(NamedTuple):
    """How many elements would fail under another tolerance."""

    rtol: float
    atol: float
    least: int
    most: int | None
    """None when the log gives no count to bound it by."""


def advice(elements: Elements) -> list[str]:
    """Return sentences on the smallest passing atol and rtol, and on the error in ULPs; or that they are no help."""
    return list(_shared_advice(elements)())


@lru_cache(1)
def _shared_advice(elements: Elements) -> Once[list[str]]:
    """Summary and Mismatch both ask, and often at the same time."""
    return Once(lambda: _advice(elements))


def _advice(elements: Elements) -> list[str]:
    mismatch = elements.mismatch
    if mismatch.rule == "finite":
        return []
    if is_beyond_rounding(elements):
        return [NOT_ROUNDING]
    found, sentences = limits(elements), []
    if found.nonfinite:
        sentences.append(f"No tolerance passes the {counted(found.nonfinite, 'element')} with NaN or inf.")
    elif mismatch.nonfinite:
        sentences.append("No tolerance passes, as the log reports a NaN or inf.")
    bounds = {"atol": found.atol, "rtol": found.rtol}
    known = {name: bound for name, bound in bounds.items() if bound != Bound() and math.inf not in bound}
    if known:
        opening = "As a closeness test it " if mismatch.rule == "exact" else ""
        opening = "Otherwise it " if sentences else opening
        sentence = opening + _passing(known, partial=found.partial)
        sentences.append(f"{sentence[0].upper()}{sentence[1:]}.")
    if mismatch.unbounded:
        sentences.append(mismatch.unbounded)
    if mismatch.producer == "pytest" and known and (mismatch.total or 0) > (mismatch.mismatched or 0):
        sentences.append("Give approx its rel too: abs alone turns the default rel off.")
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
    if mismatch.rule not in WITH_ATOL:
        raise ExploreError("This comparison has no tolerance rule to try")
    settings = [(name.lower(), number) for name, number in _SETTING.findall(text.strip())]
    try:
        values = [float(number) for _, number in settings]
    except ValueError:
        values = []
    if not 1 <= len(values) <= 2 or not all(0 <= value < math.inf for value in values):
        raise ExploreError("Type atol=1e-3, rtol=0.01, both, or one number for both")
    names = [name for name, _ in settings]
    if mismatch.rule not in WITH_RTOL:
        if names not in ([""], ["a"]):
            raise ExploreError("This comparison has only an absolute tolerance")
        return 0.0, values[0]
    if not any(names):
        return values[0], values[-1]
    if not all(names) or len(set(names)) < len(names):
        raise ExploreError("Name one value rtol and the other atol")
    given = dict(zip(names, values, strict=True))
    rtol, atol = ((bound or 0.0) / mismatch.bound_scale for bound in current_bounds(mismatch))
    return given.get("r", rtol), given.get("a", atol)


@quietly
def try_tolerance(elements: Elements, rtol: float, atol: float) -> Trial:
    """Count the elements that would fail under the producer's rule with other bounds."""
    mismatch = elements.mismatch
    old_rtol, old_atol = (bound and bound / mismatch.bound_scale for bound in current_bounds(mismatch))
    looser = old_rtol is not None and old_atol is not None and rtol >= old_rtol and atol >= old_atol
    tighter = old_rtol is not None and old_atol is not None and rtol <= old_rtol and atol <= old_atol
    margin = math.nextafter(atol, -1) if mismatch.rule == "below" else atol * mismatch.bound_scale
    rule = mismatch.rule if mismatch.rule in ("sum_lhs", "either") else "sum"
    tried = mismatch.check._replace(rule=rule, rtol=rtol * mismatch.bound_scale, atol=margin)
    failing = seen_wrong = seen_passed = 0
    nonfinite = mismatch.nonfinite
    for cells, states in elements.every():
        fails = tried.fails(cells.pairs)
        clear = cells.difs != MISSING
        if any(mismatch.rounding):  # A cell that is too close to tell counts like one that is not printed.
            blurs = elements.blurs(cells)
            clear &= tried.fails(cells.pairs, blurs) == tried.fails(cells.pairs, -blurs)
        wrong_cells = clear & (states == WRONG) & (cells.difs > 0) & (cells.difs >= cells.tols)
        passed_cells = clear & (states == PASSED)
        seen_wrong += int(np.count_nonzero(wrong_cells))
        seen_passed += int(np.count_nonzero(passed_cells))
        failing += int(np.count_nonzero((wrong_cells & (fails | tighter)) | (passed_cells & fails & (not looser))))
        nonfinite = nonfinite or math.inf in cells.difs[wrong_cells]
    wrong = elements.wrong_count if mismatch.complete else mismatch.mismatched
    hidden_wrong = max((elements.wrong_count if wrong is None else wrong) - seen_wrong, 0)
    least = failing + (hidden_wrong if tighter else 0)
    least = max(least, int(nonfinite))
    # Producers leave NaN and infinities out of their largest difference.
    largest = None if nonfinite else mismatch.largest_error
    if looser and not tighter and largest is not None and margin >= largest:
        return Trial(rtol, atol, least, least)
    if looser and wrong is not None:
        return Trial(rtol, atol, least, max(failing + hidden_wrong, least))
    total = mismatch.total or (math.prod(mismatch.shape) if mismatch.shape is not None else None)
    return Trial(rtol, atol, least, None if total is None else max(failing + total - seen_wrong - seen_passed, least))


def describe_trial(trial: Trial, mismatch: Mismatch) -> str:
    setting = f"atol {format_number(trial.atol)}"
    if mismatch.rule in WITH_RTOL:
        setting = f"rtol {format_number(trial.rtol)} {setting}"
    of_total = f" of {mismatch.total:,}" if mismatch.total else ""
    if trial.most == 0:
        return f"At {setting} every element would pass."
    if trial.least == trial.most:
        return f"At {setting}, {trial.least:,}{of_total} would still fail."
    lacking = "enough digits to tell" if len(mismatch.cells) == mismatch.total else "them all"
    count = f"at least {trial.least:,}" if trial.most is None else f"{trial.least:,} to {trial.most:,}"
    return f"At {setting}, {count}{of_total} would still fail; the log does not print {lacking}."


def _passing(bounds: dict[str, Bound], *, partial: bool) -> str:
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
    rest = f"; {enough} is enough" if enough else "; elements left out may need more" if partial else ""
    return f"needs at least {least}{rest}"
