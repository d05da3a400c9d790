import math
import random

import numpy as np
import pytest

from explorer.analysis.elements import elements
from explorer.analysis.limits import Bound, limits
from explorer.analysis.tolerance import advice, describe_trial, parse_tolerance, try_tolerance
from explorer.analysis.ulps import ulps
from explorer.errors import ExploreError
from explorer.model.mismatch import Rounding
from tests.analysis.mismatch_records import full, sparse


def noisy(rule, rtol, atol):
    rng = random.Random(3)
    rhs = [rng.uniform(-50, 50) for _ in range(200)]
    return full((200,), [value + rng.gauss(0, 1) for value in rhs], rhs, rule=rule, rtol=rtol, atol=atol)


@pytest.mark.parametrize("rule", ["sum", "sum_lhs", "either"])
def test_the_smallest_tolerances_just_pass(rule):
    found = limits(elements(noisy(rule, 0.01, 0.1)))
    assert found.atol.least == found.atol.enough and not found.partial
    for factor, passes in ((1.0001, True), (0.9999, False)):
        assert (noisy(rule, 0.01, found.atol.least * factor).mismatched == 0) == passes
        assert (noisy(rule, found.rtol.least * factor, 0.1).mismatched == 0) == passes


@pytest.mark.parametrize("rule", ["sum", "sum_lhs", "either"])
@pytest.mark.parametrize(("rtol", "atol"), [(0.05, 0.5), (0.001, 0.01), (0.0, 1.0), (0.01, 0.1)])
def test_a_trial_is_exact_on_whole_arrays_and_brackets_the_truth_on_parts(rule, rtol, atol):
    mismatch, truth = noisy(rule, 0.01, 0.1), noisy(rule, rtol, atol).mismatched
    assert try_tolerance(elements(mismatch), rtol, atol)[2:] == (truth, truth)
    cells = mismatch.cells
    rows = list(zip(cells.index, cells.lhs, cells.rhs, cells.state, strict=True))[:50]
    part = sparse(rows, rule=rule, rtol=0.01, total=200, mismatched=mismatch.mismatched, complete=False)
    trial = try_tolerance(elements(part), rtol, atol)
    assert trial.least <= truth <= trial.most


def test_advice_rounds_up_so_that_it_passes():
    mismatch = sparse([((0,), "51.36021", "51.295284")], rtol=1e-4, atol=1e-4, dtype="float32")
    assert advice(elements(mismatch)) == [
        "Passes only at atol ≥ 0.0599 or rtol ≥ 0.00127.",
        "The worst element is off by about 17,020 ULPs of float32.",
    ]


def test_partial_data_gives_bounds():
    mismatch = sparse([((0,), "3", "1")], complete=False, mismatched=9, total=20, max_abs=7.5)
    found = elements(mismatch)
    assert limits(found).atol == Bound(2, 7.5)
    assert advice(found) == ["Needs at least atol 2 or rtol 1.9; atol ≥ 7.5 is enough."]
    assert "0 to 8 of 20" in describe_trial(try_tolerance(found, 0, 5), mismatch)
    assert "every element would pass" in describe_trial(try_tolerance(found, 0, 8), mismatch)


def test_no_tolerance_is_offered_for_nan_or_relative_to_zero():
    found = elements(full((2,), ["nan", 1], [1, 0]))
    assert limits(found).rtol.least == math.inf
    assert advice(found) == [
        "No tolerance passes the 1 element with NaN or inf.",
        "Otherwise it passes only at atol ≥ 1.",
        "No rtol is enough, as rhs is 0 at a wrong element.",
    ]
    assert try_tolerance(found, 1e9, 1e9)[2:] == (1, 1)


def test_an_unprinted_nan_is_never_said_to_pass():
    found = elements(sparse([], complete=False, nonfinite=True, mismatched=3, total=9, max_abs=0.5))
    assert advice(found)[0].startswith("No tolerance passes")
    assert try_tolerance(found, 1, 1)[2:] == (1, 3)


def test_coarse_printing_widens_the_passing_tolerance():
    found = elements(sparse([((0,), "1.004", "1.")], atol=1e-3, rounding=Rounding(absolute=5e-4)))
    assert limits(found).atol == pytest.approx((0.003, 0.005))


def test_values_that_print_alike_give_no_false_advice():
    found = elements(sparse([((0,), "1.", "1.")], atol=1e-12, total=1))
    assert advice(found) == []
    assert try_tolerance(found, 0, 1e-11)[2:] == (0, 1)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1e-3", (1e-3, 1e-3)),
        ("atol=2", (0.5, 2)),
        ("r 1e-2", (0.01, 0.1)),
        ("atol=1, rtol=0", (0, 1)),
        ("1 2", (1, 2)),
    ],
)
def test_typed_tolerances(text, expected):
    assert parse_tolerance(text, sparse([], rtol=0.5)) == expected


@pytest.mark.parametrize("text", ["", "x", "-1", "nan", "atol=", "1 2 3", "atol=1 atol=2", "atol=1 2"])
def test_typing_mistakes_are_refused(text):
    with pytest.raises(ExploreError):
        parse_tolerance(text, sparse([]))


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_ulps_agree_with_the_bits(dtype):
    bits = np.random.default_rng(0).integers(0, np.array(np.inf, dtype).view(f"int{dtype[5:]}"), (200, 2))
    for pair, (one, other) in zip(bits.tolist(), bits.astype(f"int{dtype[5:]}").view(dtype).tolist(), strict=True):
        assert ulps(dtype, one, other) == abs(pair[0] - pair[1])
        assert ulps(dtype, -one, other) == sum(pair)


def test_ulps_of_other_types():
    assert ulps("bf16", 1.0, 1.008) == ulps("torch.bfloat16", 256, 258) == 1
    assert ulps("complex64", 1 + 1j, complex(1, 1 + 2**-22)) == 2
    assert ulps("int32", 1, 2) is ulps("f32", 1.0, math.nan) is ulps("f32", 1.0, math.inf) is None
