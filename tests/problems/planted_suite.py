"""A small kernel library with planted bugs, and its tests. `test_planted.py` runs pytest on this file."""

import random

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

each = pytest.mark.parametrize


def values(*shape):
    return np.random.default_rng(sum(shape)).normal(size=shape)


def aligned(size):
    if size % 4:
        raise ValueError(f"a buffer of {size} elements is not aligned")


def swizzle(x):
    return np.where(np.arange(len(x)) < len(x) // 8 * 8, x, 0)


@each("length", [64, 128, 256, 512, 1024, 2048])
@each("heads", [1, 2, 8])
def test_attention(heads, length):
    x = values(heads, 8)
    assert_allclose(x * (1.5 if length > 256 else 1), x)


@each("channels", [4, 6, 8, 12, 18])
@each("groups", [1, 2, 3, 4])
def test_group_norm(groups, channels):
    x = values(channels)
    assert_allclose(x + bool(channels % groups), x)


@each("cols", [2, 3, 5, 8])
@each("rows", [2, 3, 5, 8])
def test_transpose(rows, cols):
    x = values(rows, cols)
    assert_array_equal(x.T if rows == cols else x.reshape(cols, rows), x.T)


@each("ceil_mode", [False, True])
@each("stride", [1, 2, 3])
@each("pad", [0, 1, 2])
def test_max_pool(pad, stride, ceil_mode):
    x = values(6)
    assert_allclose(x - (ceil_mode and pad > 0 and stride > 1), x)


@each("dtype", [np.float16, np.float32, np.float64])
@each("n", [8, 9, 16, 21, 32, 35, 64, 128])
def test_cumsum(n, dtype):
    """Two bugs: half precision overflows, and the tail is left out."""
    x = values(n)
    assert_allclose(x * np.inf if dtype is np.float16 else swizzle(x), x)


@each("axis", [0, 1, 2])
@each("size", [3, 10, 30, 100, 300, 1000])
def test_reduce_mean(size, axis):
    """Two bugs: the middle axis is wrong, and long sums lose digits."""
    x = values(12)
    assert_allclose(x * (3 if axis == 1 else 1 + 1e-6 * (size > 100)), x)


@each("n", [8, 12, 16, 17, 24, 31, 32, 40, 45, 64])
def test_swizzle(n):
    assert_allclose(swizzle(values(n)), values(n))


@each("batch", [1, 4])
@each("n", [8, 13, 16, 20])
def test_swizzle_batched(n, batch):
    assert_allclose(swizzle(values(n)) * batch, values(n) * batch)


class TestSwizzle:
    def test_keeps_its_sum(self):
        assert swizzle(values(11)).sum() == pytest.approx(values(11).sum())


@each("n", [4, 6, 8, 9, 12, 15])
def test_gather(n):
    aligned(n)


@each("n", [4, 5, 16, 18, 32])
def test_scatter(n):
    aligned(n)


@each("shape", [(2, 16), (3, 17), (4, 32), (5, 33), (8, 48), (6, 7), (1, 64), (2, 100), (7, 128), (16, 30)], ids=str)
def test_rms_norm(shape):
    x = values(4)
    assert_allclose(x + bool(shape[-1] % 16), x)


@each("k", [1, 2, 4, 8, 16], ids="k{}".format)
@each("largest", [True, False], ids="largest={}".format)
@each("n", [16, 50, 99], ids="n{}".format)
def test_topk(n, largest, k):
    assert np.allclose(values(k) + (k > 2 and not largest), values(k))


@each("threads", [2, 4, 8, 16])
@each("items", [10, 100, 1000, 5000, 9999])
@each("steal", [False, True])
def test_queue(steal, items, threads):
    assert_array_equal([items - (random.Random(f"{steal} {items} {threads}").random() < 0.35)], [items])


@each("inplace", [False, True])
@each("n", [1, 5, 16, 33, 64, 100])
def test_relu(n, inplace):
    assert_allclose(values(n) + (n > 16), values(n))


@each("inplace", [False, True])
@each("n", [1, 5, 16, 33, 64, 100])
def test_relu_backward(n, inplace):
    assert_allclose(values(n) + inplace, values(n))
