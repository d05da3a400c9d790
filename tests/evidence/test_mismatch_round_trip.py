"""Seeded arrays go through the real numpy.testing, and what is read must agree with the arrays themselves."""

import math

import numpy as np
import pytest

from explorer.analysis.elements import elements
from explorer.analysis.tolerance import limits
from explorer.evidence.mismatches import read_mismatches
from explorer.model.mismatch import PASSED, WRONG
from explorer.model.numbers import parse_number
from tests.evidence import printers

SHAPES = (
    (),
    (1,),
    (7,),
    (90,),
    (1500,),
    (2, 3),
    (4, 4),
    (9, 2),
    (2, 700),
    (40, 40),
    (2, 2, 2),
    (3, 4, 5),
    (2, 1, 9, 70),
)
DTYPES = ("float64", "float32", "float16", "int64", "uint8", "complex64", "complex128")


def arrays(rng, shape, dtype):
    scale = 10.0 ** rng.integers(-4, 4)
    values = rng.normal(size=(2, *shape)) * scale
    if dtype.startswith("complex"):
        values = values + 1j * rng.normal(size=values.shape).round(rng.integers(4))
    if "int" in dtype:
        values, size = np.abs(values) % 100, 3
    else:
        size = 10.0 ** rng.integers(-7, 1)
    moved = np.where(rng.random(shape) < rng.choice([0.02, 0.3, 1]), values[0] + size * values[1], values[0])
    return np.asarray(moved % 200 if dtype == "uint8" else moved).astype(dtype), np.asarray(values[0]).astype(dtype)


def case(seed):
    """Return a failure's text, both arrays and which elements fail; or None if none does."""
    rng = np.random.default_rng(seed)
    shape, dtype = SHAPES[rng.integers(len(SHAPES))], DTYPES[rng.integers(len(DTYPES))]
    lhs, rhs = arrays(rng, shape, dtype)
    rtol, atol = 10.0 ** rng.integers(-7, -1), rng.choice([0, 1e-6, 1e-3])
    style = rng.integers(7)
    if style == 0:
        return printers.failure_of(np.testing.assert_array_equal, lhs, rhs), lhs, rhs, lhs != rhs
    if style == 1 and dtype in ("float64", "float32"):
        text = printers.failure_of(np.testing.assert_array_almost_equal, lhs, rhs, decimal=3)
        return text, lhs, rhs, abs(lhs - rhs) >= 1.5e-3
    if style == 2 and shape:
        rhs = np.asarray(rhs.flat[0])
    if style == 3 and dtype.startswith("float"):
        lhs = np.where(rng.random(shape) < 0.2, np.nan, lhs).astype(dtype)
    if style == 4 and dtype == "float64":
        rhs = rhs.astype(rng.choice(["float32", "float16"]))
    is_plain = shape and rhs.ndim and dtype.startswith("float") and lhs.dtype == rhs.dtype and dtype != "float16"
    printer = printers.tensorflow if style in (3, 5) and is_plain else printers.numpy_default
    printer = printers.numpy_whole if style == 6 else printer
    rtol, atol = float(rtol), float(atol)
    return printer(lhs, rhs, rtol, atol), lhs, rhs, ~np.isclose(lhs, rhs, rtol, atol)


def check(seed):
    with np.errstate(all="ignore"):
        text, lhs, rhs, fails = case(seed)
    if text is None:
        return None
    (mismatch,) = read_mismatches(text)
    cells, fails = mismatch.cells, np.asarray(fails)
    assert mismatch.shape in (None, lhs.shape)
    assert mismatch.mismatched in (None, fails.sum())
    assert cells.state.count(WRONG) <= fails.sum()
    assert not mismatch.complete or cells.state.count(WRONG) == fails.sum()
    assert len(cells)
    for index, state, *texts in zip(cells.index, cells.state, cells.lhs, cells.rhs, strict=True):
        if index is None:
            continue
        assert state != (PASSED if fails[index] else WRONG), (index, texts)
        for printed, side in zip(texts, (lhs, np.broadcast_to(rhs, lhs.shape)), strict=True):
            if printed is not None and not math.isnan(abs(value := side[index].item())):
                assert abs(parse_number(printed) - value) <= 1e-3 * (1 + abs(value))
    wrap = list(printers.WRAPPERS.values())[1 + seed % 5]
    (again,) = read_mismatches(wrap(text))
    assert again.repeats(mismatch)
    return mismatch


@pytest.mark.parametrize("first", range(0, 800, 100))
def test_nothing_read_contradicts_the_arrays(first):
    read = list(filter(None, map(check, range(first, first + 100))))
    assert len(read) > 30
    assert sum(mismatch.complete for mismatch in read) > len(read) / 5


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
@pytest.mark.parametrize("shape", [(5,), (3, 4), (2, 3, 1, 4), (2, 2, 3, 2, 5)])
def test_xla_literals_give_every_wrong_element(shape, dtype):
    rng = np.random.default_rng(len(shape))
    rhs = rng.normal(size=shape).astype(dtype)
    lhs = (rhs + rng.normal(size=shape) * 0.03).astype(dtype)
    gap = abs(lhs.astype(float) - rhs)
    (mismatch,) = read_mismatches(printers.xla(lhs, rhs, 0.01, 0.005))
    wrong = [index for index, state in zip(mismatch.cells.index, mismatch.cells.state, strict=True) if state == WRONG]
    assert mismatch.complete
    assert wrong == list(map(tuple, np.argwhere((gap > 0.005) & (gap > 0.01 * abs(rhs.astype(float))))))


@pytest.mark.parametrize("desired", [0.0001236, 0.0001244, 0.0000006, -0.0012345])
def test_the_rtol_that_is_enough_allows_for_a_rounded_reference(desired):
    with pytest.raises(AssertionError) as raised:
        np.testing.assert_allclose([0.01, 1], [desired, 1], rtol=1e-3)
    bound = limits(elements(read_mismatches(f"AssertionError: {raised.value}")[0])).rtol
    assert bound.least <= abs(0.01 - desired) / abs(desired) <= (bound.enough or np.inf)
