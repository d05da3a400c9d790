"""An error is called "not a rounding error" only where that is plain."""

import numpy as np
import pytest

from explorer.evidence.mismatches import read_mismatches
from explorer.export.records import mismatch_record
from tests.evidence import printers

A, B = np.random.default_rng(0).normal(size=(2, 12, 2048))
EXACT = A @ B.T


def record(lhs, rhs, printer=printers.numpy_whole):
    return mismatch_record(read_mismatches(printer(np.asarray(lhs), np.asarray(rhs), 1e-7, 0))[0])


def half_sum():
    total = np.zeros((12, 12), np.float16)
    for at in range(A.shape[1]):
        total += np.outer(A[:, at], B[:, at]).astype(np.float16)
    return total


@pytest.mark.parametrize("printer", [printers.numpy_whole, printers.numpy_default])
@pytest.mark.parametrize(
    ("lhs", "rhs"),
    [
        (np.float32(A) @ np.float32(B).T, EXACT),
        (half_sum(), EXACT.astype(np.float16)),
        (A[0, :20] * 1e-9, np.zeros(20)),
        (A[0, :20] * 1e-9, B[0, :20] * 1e-9),
        (3e-17, 1e-18),
        (np.int8([5, 7, 90]), np.int8([5, 8, 89])),
    ],
    ids=["float32", "summed in float16", "residuals", "residuals on both sides", "cancelled", "quantized"],
)
def test_rounding_gets_a_tolerance(lhs, rhs, printer):
    found = record(lhs, rhs, printer)
    assert not found["beyond_rounding"] and "atol" in found["advice"][0]


@pytest.mark.parametrize(
    "lhs", [EXACT.T, EXACT * 1.25, EXACT * (np.arange(12) < 11)], ids=["swapped", "scaled", "lost"]
)
def test_a_fault_gets_none_but_json_keeps_its_fields(lhs):
    found = record(lhs, EXACT)
    assert found["advice"] == ["This is not a rounding error, so no tolerance is suggested."]
    assert found["passing_atol"]["enough"] > 1 and found["ulps"] > 1e6


@pytest.mark.parametrize(
    ("count", "absolute", "relative", "plain"),
    [(334, 9.4, 67.7, True), (4, 1.7, 1.0, True), (390, 0.05, 0.9, False), (3, 4e-5, 0.2, False)],
)
def test_torchs_figures_alone(count, absolute, relative, plain):
    (mismatch,) = read_mismatches(
        f"Tensor-likes are not close!\nMismatched elements: {count} / 392 (1.0%)\n"
        f"Greatest absolute difference: {absolute} at index (1,) (up to 1e-05 allowed)\n"
        f"Greatest relative difference: {relative} at index (2,) (up to 1.3e-06 allowed)"
    )
    assert mismatch_record(mismatch)["beyond_rounding"] is plain
