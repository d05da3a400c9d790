"""When a time counts as slower, an error as worse, and what the names of configurations share."""

import math

import numpy as np
import pytest

from explorer.analysis.steps import error_step, may_be_slower, time_step, usual_noise
from explorer.analysis.verdicts import where_it_fails
from explorer.export.history_wording import plot, short_names
from explorer.workspace.stories import Run


def steps(times):
    times = np.array(times, np.float32)
    noise = usual_noise(times)
    found = {
        row: time_step([None if t != t else t for t in times[row].tolist()], noise) for row in may_be_slower(times)
    }
    return {row: step.since for row, step in found.items() if step}


@pytest.mark.parametrize(
    ("seconds", "since"),
    [
        ([1, 1, 3, 3], 2),
        ([0, 0, 0, 2, 2], 3),
        ([0.05, 0.05, 0.06, 0.06, 0.6, 1.2, 2], 4),
        ([1, 1, math.nan, math.nan, 3, 3], 4),
        ([1, 1, 9, 1, 1, 1, 1, 4, 4, 4], 7),
        ([60] * 10 + [85] * 10, 10),
        ([1, 30], None),
        ([1, 1, 1, 1, 9], None),
        ([9, 9, 9, 1, 1], None),
        ([1, 1, 1, 4, 4, 4, 1, 1], None),
        ([1] * 10 + [4] * 10 + [1], None),
        ([0.002, 0.002, 0.002, 0.04, 0.04, 0.04], None),
        ([60, 60, 60, 66, 66, 66], None),
        ([1, 5, 1, 6, 1, 5, 2, 6], None),
        ([1.1**night for night in range(30)], None),
        ([1 + night for night in range(30)], None),
        ([1.3**night for night in range(7)], None),
    ],
)
def test_a_time_must_step_up_and_stay(seconds, since):
    assert steps([seconds]).get(0) == since


@pytest.mark.parametrize("runs", [4, 7, 30])
@pytest.mark.parametrize("noise", [0.15, 0.5])
def test_noise_alone_is_not_slower(runs, noise):
    assert len(steps(np.random.default_rng(runs).lognormal(1, noise, (3000, runs)))) <= 1


def test_each_threefold_step_is_found_at_its_run():
    rng = np.random.default_rng(1)
    since = rng.integers(3, 27, 1000)
    times = rng.uniform(0.75, 1.3, (1000, 30)) * np.where(np.arange(30) >= since[:, None], 2.7, 0.9)
    assert steps(times) == dict(enumerate(since.tolist()))


@pytest.mark.parametrize(
    ("errors", "since"),
    [
        ([1e-3, 2e-3, 0.1, 0.2], 2),
        ([1e-3, None, math.inf], 2),
        ([1, 2, 4, 8, 16, 32, 64], 6),
        ([1, 1, 1, 4, 16, 32], 4),
        ([1e-3, 0.5, 1e-3], None),
        ([math.inf, math.inf], None),
        ([1, 5], None),
    ],
)
def test_an_error_must_grow_tenfold_and_stay(errors, since):
    step = error_step(errors)
    assert (step and step.since) == since


@pytest.mark.parametrize(
    ("failing", "others", "words"),
    [
        ("clang-neon", "gcc-avx2 clang-avx2", "only on clang-neon"),
        ("clang-neon gcc-neon", "gcc-avx2 clang-avx2", "only with neon"),
        ("py3.12-arm py3.12-x86", "py3.11-arm py3.1-x86", "only with py3.12"),
        ("gcc-arm-O2 gcc-arm-O3", "gcc-x86-O2 clang-arm-O3", "only with gcc and arm"),
        ("a-x b-y c-z", "d-cuda e-cuda", "except with cuda"),
        ("a b c", "d", "except on d"),
        ("gcc-arm clang-x86", "gcc-x86 clang-arm", "only on gcc-arm, clang-x86"),
    ],
)
def test_what_the_failing_configurations_share(failing, others, words):
    assert where_it_fails(failing.split(), others.split()) == words


def test_run_names_lose_only_whole_words():
    def short(*names):
        return short_names([Run(name, name) for name in names])

    assert short("2026-12-11.log", "2026-12-17.log") == ("2026-12-", ["11", "17"])
    assert short("run1", "run12") == ("run", ["1", "12"])
    assert short("gcc", "gcc-lto") == ("", ["gcc", "gcc-lto"])


def test_a_plot_leaves_gaps_and_marks_what_is_not_finite():
    assert plot([0, None, 1, 2], logarithmic=False) == "▁ ▅█"
    assert plot([1e-3, 1, math.inf], logarithmic=True) == "▁█∞"
    assert plot([1] * 50 + [8] * 50, logarithmic=False) == "▂▂▂▂▂█████"
