"""Whatever tolerance is called enough makes the real comparison pass."""

import math
import os
import re

import ml_dtypes
import numpy as np
import pytest

from explorer.evidence.mismatches import read_mismatches
from explorer.export.records import mismatch_record
from tests.evidence import printers

ROUNDS = int(os.environ.get("ROUNDS", "10"))
FLOATS = [np.float16, np.float32, np.float64, np.complex64, np.complex128, np.longdouble]
SMALL_FLOATS = [ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2]
INTEGERS = [np.int8, np.uint8, np.int16, np.uint16, np.int32, np.uint32, np.int64, np.uint64]
SIZES = [(), (1,), (3,), (9,), (4, 5), (60,), (2000,), (40, 50)]
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def arrays(rng, dtype):
    """Return two arrays with a few or many errors, of any size from one step to the type's whole range."""
    shape = SIZES[rng.integers(len(SIZES))]
    wrong = rng.random(shape) < rng.choice([0.004, 0.1, 1])
    if dtype in INTEGERS:
        limits = np.iinfo(dtype)
        low = [1, limits.max - 99][rng.integers(2)]
        rhs = rng.integers(low, low + 90, shape, dtype)
        anywhere = rng.integers(limits.min, limits.max, shape, dtype, endpoint=True)
        lhs = np.where(rng.random(shape) < 0.1, anywhere, rhs + rng.integers(1, 9, shape, dtype))
        return np.where(wrong, lhs, rhs), np.asarray(rhs)

    def noise():
        return rng.normal(size=shape) + (1j * rng.normal(size=shape) if np.dtype(dtype).kind == "c" else 0)

    scale = 10.0 ** rng.integers(-6, 4)
    rhs = np.round(noise(), rng.choice([1, 12])) * scale
    lhs = rhs + wrong * noise() * scale * 10.0 ** rng.integers(-6, 2)
    # Beside a wider array, an 8-bit one whose type numpy cut off prints like integers. The manual names that limit.
    other = dtype if rng.random() < 0.8 or np.dtype(dtype).kind != "f" or np.dtype(dtype).itemsize == 1 else np.float64
    return [
        np.asarray(side).astype(kind) for side, kind in zip((lhs, rhs), rng.permutation([dtype, other]), strict=True)
    ]


def called_enough(text):
    """Yield each bound that the JSON or its prose says will pass."""
    for mismatch in read_mismatches(text):
        record = mismatch_record(mismatch)
        for name in ("atol", "rtol"):
            if isinstance(enough := record[f"passing_{name}"]["enough"], float):
                yield name, enough
        if not record["nonfinite"]:
            yield from (
                (name, float(bound)) for name, bound in re.findall(r"(.tol) ≥ ([\d.e-]*\d)", " ".join(record["advice"]))
            )


def explained(lhs, rhs, rtol, atol):
    """What pytest prints for an array against approx of an array or of a number, shortened as without -vv."""
    expected = pytest.approx(rhs, rel=rtol, abs=atol)
    if lhs == expected:
        return None
    lines = [line.replace("\n", "\\n") for line in expected._repr_compare(lhs)]
    return "\n".join([f"assert {lhs!r:.20}...{repr(lhs)[-16:]} == {expected!r:.60}", *lines[:12]])


def against_number(lhs, rhs, rtol, atol):
    return explained(np.where(lhs == rhs, rhs.flat[0], lhs).astype(lhs.dtype).ravel(), rhs.flat[0].item(), rtol, atol)


def against_list(lhs, rhs, rtol, atol):
    return explained(lhs.ravel()[:80], rhs.ravel()[:80].tolist(), rtol, atol)


def against_array(lhs, rhs, rtol, atol):
    return explained(lhs.ravel()[:80], rhs.ravel()[:80], rtol, atol)


def of_floats(lhs, rhs, rtol, atol):
    pair = [side.flat[0].item() for side in (lhs, rhs)]
    return explained(*pair, rtol, atol)


def old_numpy(lhs, rhs, rtol, atol):
    """Releases before 2.4 list no elements."""
    text = printers.numpy_default(lhs, rhs, rtol, atol)
    return text and re.sub(r"(?m)^(Mismatch at ind|First 5 mis| \[[\d, ]*\]: ).*\n", "", text)


def tensorflow(lhs, rhs, rtol, atol):
    return printers.tensorflow(np.atleast_1d(lhs), np.atleast_1d(rhs), rtol, atol)


NUMPY = [printers.numpy_default, printers.numpy_whole, old_numpy, tensorflow]
APPROX = [against_number, against_list, against_array, of_floats]


@pytest.mark.parametrize("dtype", FLOATS + SMALL_FLOATS + INTEGERS, ids=lambda dtype: dtype.__name__)
@pytest.mark.parametrize("compare", NUMPY + APPROX, ids=lambda compare: compare.__name__)
def test_what_is_called_enough_passes(compare, dtype):
    if compare in APPROX and dtype in SMALL_FLOATS:
        pytest.skip("approx takes these for no numbers, and compares them exactly")
    tried = 0
    for seed in range(ROUNDS):
        rng = np.random.default_rng(seed)
        lhs, rhs = arrays(rng, dtype)
        bounds = {"rtol": float(rng.choice([0, 1e-7, 1e-5, 1e-3])), "atol": float(rng.choice([0, 1e-8, 1e-4]))}
        text = compare(lhs, rhs, **bounds)
        for name, enough in called_enough(text or ""):
            assert 0 < enough < math.inf
            assert compare(lhs, rhs, **bounds | {name: enough}) is None, f"seed {seed}: {name}={enough}\n{text[:1500]}"
            tried += 1
    # approx itself wraps around when it subtracts unsigned values.
    assert tried or (compare in APPROX and np.dtype(dtype).kind == "u")


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32", "float64"])
def test_what_is_called_enough_passes_in_torch(dtype):
    torch = pytest.importorskip("torch")
    for seed in range(4 * ROUNDS):
        rng = np.random.default_rng(seed)
        sides = [torch.tensor(side).to(getattr(torch, dtype)) for side in arrays(rng, np.float64)]
        bounds = {"rtol": 1e-6, "atol": float(rng.choice([0, 1e-5]))}
        for name, enough in called_enough(printers.failure_of(torch.testing.assert_close, *sides, **bounds) or ""):
            torch.testing.assert_close(*sides, **bounds | {name: enough}, msg=f"seed {seed}: {name}={enough}")


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64], ids=lambda dtype: dtype.__name__)
def test_the_rtol_that_is_called_enough_passes_in_the_arithmetic_of_xla(dtype):
    """It subtracts in the arrays' type. It divided in float32 until 2023, and does so in float64 since."""
    for seed in range(5 * ROUNDS):
        lhs, rhs = np.random.default_rng(seed).normal(size=(2, 2000)).astype(dtype)
        (mismatch,) = read_mismatches(printers.xla(lhs, rhs, 1e-3, 1e-3))
        enough, gaps = mismatch_record(mismatch)["passing_rtol"]["enough"], abs(lhs - rhs)
        assert (gaps.astype(float) / abs(rhs)).max() <= enough
        assert dtype is np.float64 or (gaps.astype(np.float32) / abs(rhs)).max() <= np.float32(enough)


def torch_rtol(word, largest, relative):
    text = (
        f"Tensor-likes are not {word}!\n\nMismatched elements: 2 / 2 (100.0%)\n"
        f"Greatest absolute difference: {largest} at index (0,)\nGreatest relative difference: {relative} at index (0,)"
    )
    return dict(called_enough(text))["rtol"]


def test_the_quotient_that_torch_prints_is_not_enough_where_it_may_be_rounded():
    lhs, rhs = np.array([[0.25390625], [0.00653076171875]], ml_dtypes.bfloat16)

    def passes(rtol):
        return lhs - rhs <= (rhs.astype(np.float32) * np.float32(rtol)).astype(ml_dtypes.bfloat16)

    assert (lhs - rhs) / rhs == 37.75
    assert not passes(37.75)
    assert passes(torch_rtol("equal", 0.2470703125, 37.75))


def test_the_quotient_of_small_integers_is_enough_unless_it_is_rounded():
    assert torch_rtol("equal", 7, 3.5) == 3.5
    assert 7 / 3 < torch_rtol("equal", 7, 2.3333332538604736) < 2.33334
