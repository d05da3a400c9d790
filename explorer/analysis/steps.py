"""Finds the run at which a test's time, or a failure's error, stepped up and stayed up."""

import math
from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from explorer.analysis.worsening import is_worse

FELT_SECONDS = 0.25
"""A smaller step is not worth a row."""
LEAST_RUNS = 2
"""On each side of a step. One run shows no noise, and has not stayed anywhere."""
NOISES = 3
"""A step is at least this many standard deviations high."""
STRAYS = 0.15
"""The share of runs that may lie on the wrong side of a step."""
SUDDEN = 0.35
"""At least this share of a step is taken at once. A slow drift has no run to blame."""
LEAST_PEERS = 20
"""It takes this many tests to tell how noisy the machine is."""
_TICK = 0.001
"""Runners round to this, and print 0 for less."""
_DEVIATIONS_IN_MEDIAN = 1.4826

Times = NDArray[np.floating]
"""Seconds, with a row for each test and a column for each run. NaN where there is none."""


class Step(NamedTuple):
    since: int
    before: float
    after: float
    """The medians on its two sides."""


def _least_rise(runs: NDArray[np.integer] | int) -> NDArray[np.float64]:
    """Return the logarithm of the least step: twofold with two runs on its shorter side, 1.3-fold with seven."""
    rise: NDArray[np.float64] = np.log1p(np.maximum(0.3, LEAST_RUNS / np.maximum(runs, 1)))
    return rise


def usual_noise(times: Times) -> float:
    """Return the deviation of the logarithm of a typical test's time. A few runs of one test may be calm by chance."""
    felt = np.where(times >= FELT_SECONDS, times, np.nan)
    moves = np.abs(np.diff(np.log(felt)))
    if np.isfinite(moves).any(axis=1).sum() < LEAST_PEERS:
        return 0.0
    return float(np.nanmedian(moves)) * _DEVIATIONS_IN_MEDIAN / math.sqrt(2)


def may_be_slower(times: Times) -> list[int]:
    """Return the rows that are worth giving to `time_step`. It is a loose test, on all rows at once."""
    rows = np.flatnonzero((times >= FELT_SECONDS).sum(axis=1) >= LEAST_RUNS)
    logs = np.log(np.maximum(times[rows], _TICK))
    counts, sums = np.isfinite(logs).cumsum(axis=1), np.nancumsum(logs, axis=1)
    later = counts[:, -1:] - counts
    rise = (sums[:, -1:] - sums) / np.maximum(later, 1) - sums / np.maximum(counts, 1)
    shorter = np.minimum(counts, later)
    found: list[int] = rows[((shorter >= LEAST_RUNS) & (rise >= 0.7 * _least_rise(shorter))).any(axis=1)].tolist()
    return found


def _best_split(values: Sequence[float]) -> int:
    """Return where a step up fits best, by least squares."""
    count, mean = len(values), sum(values) / len(values)
    best, best_fit, below = 1, -math.inf, 0.0
    for at in range(1, count):
        below += mean - values[at - 1]
        if (fit := below / math.sqrt(at * (count - at))) > best_fit:
            best, best_fit = at, fit
    return best


def time_step(seconds: Sequence[float | None], noise: float = 0.0) -> Step | None:
    """Return the step up in a test's time. `noise` is the `usual_noise` of its suite."""
    timed = [(at, took) for at, took in enumerate(seconds) if took is not None]
    if len(timed) < 2 * LEAST_RUNS:
        return None
    logs = [math.log(max(took, _TICK)) for _, took in timed]
    # The median of three removes a lone spike and leaves an edge where it is.
    calm = [logs[0], *(sorted(logs[at : at + 3])[1] for at in range(len(logs) - 2)), logs[-1]]
    split = _best_split(calm)
    before, after = logs[:split], logs[split:]
    shorter, low, high = min(len(before), len(after)), median(before), median(after)
    rise, middle = high - low, (low + high) / 2
    if shorter < LEAST_RUNS or rise < _least_rise(shorter) or calm[split] - calm[split - 1] < SUDDEN * rise:
        return None
    strays = sum(each > middle for each in before) + sum(each < middle for each in after)
    own = median([*(abs(each - low) for each in before), *(abs(each - high) for each in after)])
    noise = max(noise, own * _DEVIATIONS_IN_MEDIAN)
    # The medians of few runs are themselves noisy.
    needed = noise * max(NOISES, 2 * NOISES * math.sqrt(1 / len(before) + 1 / len(after)))
    if strays > STRAYS * len(logs) or min(after[-LEAST_RUNS:]) < low + rise / 4 or rise < needed:
        return None
    was, now = (median(took for _, took in side) for side in (timed[:split], timed[split:]))
    return Step(timed[split][0], was, now) if now - was >= FELT_SECONDS else None


def may_be_worse(first: float | None, last: float | None) -> bool:
    """Say whether a failure's first and last errors make the ones between worth reading."""
    return first is None or last is None or is_worse(first / 3, last)


def error_step(errors: Sequence[float | None]) -> Step | None:
    """Return the first run from which every error is tenfold the usual one before, or non-finite."""
    known = [(at, error) for at, error in enumerate(errors) if error is not None]
    values = [error for _, error in known]
    for split in range(1, len(known)):
        if is_worse(was := median(values[:split]), min(values[split:])):
            return Step(known[split][0], was, median(values[split:]))
    return None
