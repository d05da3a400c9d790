"""Errors near or below the six decimals that numpy prints, through the real numpy.testing."""

import re

import numpy as np
import pytest

from explorer.analysis import tolerance
from explorer.analysis.elements import elements
from explorer.analysis.findings import findings
from explorer.analysis.tolerance import advice, describe_trial, limits, try_tolerance
from explorer.evidence.mismatches import read_mismatches
from tests.evidence.printers import numpy_default

lists_rows = pytest.mark.skipif(
    "(ACTUAL)" not in numpy_default([1.0], [2.0], 0, 0), reason="this numpy does not list the first wrong elements"
)


def read(lhs, rhs, rtol=1e-12):
    (mismatch,) = read_mismatches(numpy_default(lhs, rhs, rtol, 0))
    return mismatch


def planted(seed):
    rng = np.random.default_rng(seed)
    rhs = rng.uniform(0.1, 1, rng.integers(2, 12)).astype(rng.choice(["float32", "float64"]))
    size = 10 ** rng.uniform(-6.5 if rhs.dtype == "float32" else -9, -4.5)
    errors = size * (rng.uniform(0.6, 1, rhs.shape) if seed % 2 else 1) * (rng.random(rhs.shape) < 0.8)
    errors[0] = size
    return (rhs + errors).astype(rhs.dtype), rhs


@pytest.mark.parametrize("seed", range(120))
def test_what_is_said_of_tiny_errors_is_true(seed):
    lhs, rhs = planted(seed)
    mismatch, errors = read(lhs, rhs), np.abs(lhs.astype(float) - rhs)
    found = elements(mismatch)
    assert not {finding.kind for finding in findings(mismatch)} - {"offset", "localized"}
    for element in found.wrong:
        assert element.is_lost or element.dif == pytest.approx(errors[element.index], rel=0.5, abs=1e-6)
        assert element.is_lost or element.dif <= errors.max() * 1.1
    bound = limits(found).atol
    assert (bound.least or 0) <= errors.max() * 1.01
    assert errors.max() * 0.99 <= bound.enough <= errors.max() + 2.1e-6
    for atol in (errors.max() / 3, errors.max() * 0.8, errors.max() * 1.3):
        trial = try_tolerance(found, 1e-12, atol)
        assert trial.least <= (errors > atol + 1e-12 * rhs).sum() <= trial.most


@lists_rows
def test_a_listed_element_gives_advice_at_its_own_precision():
    found = elements(read([1.0, 2.0, 3.0], [1.0, 2.0 + 1e-9, 3.0]))
    assert advice(found)[0] == "Passes only at atol ≥ 9.99e-10 or rtol ≥ 5.01e-10."


@lists_rows
def test_rounding_in_print_is_no_error():
    lhs = np.random.default_rng(0).random(8, dtype="float32")
    mismatch = read(lhs, lhs + np.float32(3e-7), 1e-7)
    found = elements(mismatch)
    assert [element.is_lost for element in found.wrong] == [False] * 5 + [True] * 3
    assert describe_trial(try_tolerance(found, 4e-7, 4e-7), mismatch).endswith("every element would pass.")
    assert describe_trial(try_tolerance(found, 1e-7, 1e-7), mismatch).endswith("does not print enough digits to tell.")


@pytest.mark.parametrize("dtype", ["float64", "float32", "float16"])
@pytest.mark.parametrize("factor", [1.01, 1.5, 3])
@pytest.mark.parametrize("size", [3, 5, 7])
def test_the_advised_tolerance_passes_even_on_a_round_bound(size, factor, dtype, monkeypatch):
    rhs = np.random.default_rng(size).uniform(1, 900, size).astype(dtype)
    lhs = (rhs * factor).astype(dtype)
    found = elements(read(lhs, rhs, 0))
    monkeypatch.setattr(tolerance, "is_beyond_rounding", lambda _: False)
    shown = {name: float(value) for name, value in re.findall(r"(\wtol) ≥ ([\d.e-]*\d)", advice(found)[0])}
    for atol, rtol in ((shown["atol"], shown["rtol"]), (limits(found).atol.enough, limits(found).rtol.enough)):
        assert numpy_default(lhs, rhs, 0, atol) is None
        assert numpy_default(lhs, rhs, rtol, 0) is None
