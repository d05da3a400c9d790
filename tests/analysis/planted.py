"""Plants faults in seeded arrays, prints them as producers do, and counts what the findings make of the text.

For the full figures: python -m tests.analysis.planted 2700
"""

import math
import sys
from collections import Counter, defaultdict

import numpy as np

from explorer.analysis.findings import findings
from explorer.evidence.mismatches import read_mismatches
from tests.evidence import printers

SHAPES = ((24,), (60,), (6, 6), (4, 9), (12, 5), (3, 4, 5), (4, 4, 4), (2, 3, 4, 4), (1, 8, 8, 3), (16, 20))
LARGE_SHAPES = ((2048,), (40, 40), (4, 16, 24))
TOLERANCES = {
    "float64": (1e-5, 1e-5),
    "float32": (1e-4, 1e-4),
    "float16": (2e-3, 2e-3),
    "bfloat16": (1e-2, 1e-2),
    "int32": (0, 0),
}
# printer, dtypes, shapes. The first four print every wrong element.
PRODUCERS = {
    "numpy, whole arrays": (printers.numpy_whole, ("float64", "float32", "float16", "int32"), SHAPES),
    "TensorFlow": (printers.tensorflow, ("float64", "float32", "float16", "int32"), SHAPES),
    "XLA": (printers.xla, ("float64", "float32", "float16", "bfloat16"), SHAPES),
    "pytest.approx": (printers.approx, ("float64", "float32"), SHAPES[:2]),
    "numpy, shortened": (printers.numpy_default, ("float64", "float32", "float16", "int32"), SHAPES[2:] + LARGE_SHAPES),
    "XLA, truncated": (printers.xla, ("float64", "float32", "float16", "bfloat16"), LARGE_SHAPES),
}
FULL_PRINTS = tuple(PRODUCERS)[:4]
KINDS = ("nonfinite", "zeros", "scaled", "offset", "permuted", "shifted", "repeated", "localized", "marginal")


def cast(values, dtype):
    if dtype == "bfloat16":
        return ((values.astype(np.float32).view(np.uint32) + 0x8000) & 0xFFFF0000).view(np.float32)
    return (np.rint(values) if dtype == "int32" else values).astype(dtype)


def reference(rng, shape, dtype):
    values = (rng.normal(size=shape), rng.uniform(0.5, 2, shape), rng.lognormal(size=shape))[rng.integers(3)]
    return cast(values * (100 if dtype == "int32" else rng.choice([1, 10, 100])), dtype).astype(float)


def some(rng, shape, least):
    """Return a mask of at least `least` elements, placed at random."""
    size = math.prod(shape)
    return (rng.permutation(size) < max(least, size * rng.choice([0, 0.1, 0.5, 1]))).reshape(shape)


def plant(kind, rng, rhs, tol):
    """Return the values with one fault, or None if this array cannot have it."""
    shape, scale = rhs.shape, np.abs(rhs).mean()
    long_axes = [axis for axis, size in enumerate(shape) if size >= 3]
    axis = rng.choice(long_axes)
    if kind == "nonfinite":
        return np.where(some(rng, shape, 1), rng.choice([np.nan, np.inf, -np.inf]), rhs)
    if kind == "zeros":
        return np.where(some(rng, shape, 5), 0, rhs)
    if kind == "scaled":
        return np.where(some(rng, shape, 5), rhs * rng.choice([-1, 2, 3, 10] + [0.5, 1.25] * bool(tol.any())), rhs)
    if kind == "offset":
        return np.where(some(rng, shape, 5), rhs + np.ceil(scale * rng.uniform(0.3, 2)) * rng.choice([-1, 1]), rhs)
    if kind == "permuted":
        if len(long_axes) > 1 and rng.random() < 0.6:
            return rhs.swapaxes(*rng.choice(long_axes, 2, replace=False)).reshape(shape)
        return np.flip(rhs, axis) if rng.random() < 0.3 else rng.permutation(rhs.ravel()).reshape(shape)
    if kind == "shifted":
        by = rng.integers(1, min(3, shape[axis] // 2) + 1) * rng.choice([-1, 1])
        moved = np.roll(rhs, by, axis)
        if rng.random() < 0.5:
            np.moveaxis(moved, axis, 0)[slice(by) if by > 0 else slice(by, None)] = 0
        return moved
    if kind == "repeated":
        return np.broadcast_to(rhs.take([0], axis), shape).copy() if len(shape) > 1 else None
    if kind == "localized":
        width = 1 if len(shape) > 1 else 5
        start = rng.choice([0, shape[axis] - width, rng.integers(shape[axis] - width + 1)])
        lhs = rhs.copy()
        part = np.moveaxis(lhs, axis, 0)[start : start + width]
        part += scale * rng.uniform(0.5, 3, part.shape) * rng.choice([-1, 1], part.shape)
        return lhs
    errors = tol * rng.uniform(1.3, 3, shape) * rng.choice([-1, 1], shape)
    return np.where(some(rng, shape, 1), rhs + errors, rhs) if tol.any() else None


def noisy(rng, rhs, tol):
    """Return values with errors that follow no pattern and are well over the tolerance."""
    shape, style = rhs.shape, rng.integers(6)
    if style == 0:
        return rng.normal(rhs.mean(), rhs.std(), shape), rhs
    if style == 1:  # sparse and coarse, so that coincidences are common
        rhs = np.maximum(0, np.rint(3 * rng.normal(size=shape))) * 4
        return np.where(some(rng, shape, 1), np.maximum(0, np.rint(3 * rng.normal(size=shape))) * 4, rhs), rhs
    if style == 2:  # a reference of one value
        rhs = np.full(shape, np.ceil(abs(rhs.flat[0])))
    size = max(tol.mean(), 0.05 * (not tol.any())) * 10 ** rng.uniform(1.5, 3)
    errors = rng.normal(size=shape) if style != 3 else rng.uniform(0.2, 1, shape)
    return np.where(some(rng, shape, 1), rhs + size * errors, rhs), rhs


def trial(seed, kind, producers):
    """Return the producer, the dtype and the findings of one seeded case. `kind` None is pure noise."""
    rng = np.random.default_rng([seed, (*KINDS, None).index(kind)])
    while True:
        producer = producers[rng.integers(len(producers))]
        printer, dtypes, shapes = PRODUCERS[producer]
        dtype, shape = dtypes[rng.integers(len(dtypes))], shapes[rng.integers(len(shapes))]
        rtol, atol = TOLERANCES[dtype]
        rhs = reference(rng, shape, dtype)
        tol = (
            np.maximum(atol, rtol * abs(rhs)) if printer in (printers.xla, printers.approx) else atol + rtol * abs(rhs)
        )
        lhs, rhs = (plant(kind, rng, rhs, tol), rhs) if kind else noisy(rng, rhs, tol)
        if lhs is None or (dtype == "int32" and kind == "nonfinite") or np.abs(rhs).max() > 5000:
            continue
        if kind not in (None, "zeros", "repeated", "marginal") and rng.random() < 0.5:
            lhs = lhs + 0.02 * tol * rng.normal(size=shape)  # a faulty kernel also rounds in its own way
        options = {"dtype": "bf16"} if dtype == "bfloat16" else {}
        if text := printer(cast(lhs, dtype), cast(rhs, dtype), rtol, atol, **options):
            (mismatch,) = read_mismatches(printers.flattened(text) if seed % 2 else text)
            errors = (lhs - rhs)[abs(lhs - rhs) > tol]
            is_one_sided = (errors > 0).all() or (errors < 0).all()  # as some of the noise truly is
            return producer, dtype, [one for one in findings(mismatch) if one.kind != "one_sided" or not is_one_sided]


def measure(count, producers):
    """Return [named, tried] by kind and by producer, and the same for noise that was given any finding."""
    table = defaultdict(lambda: [0, 0])
    for seed in range(count):
        for kind in (KINDS[seed % len(KINDS)], None):
            producer, _, found = trial(seed, kind, producers)
            hit = any(finding.kind == kind for finding in found) if kind else bool(found)
            for key in (kind, producer, "all faults") if kind else ("noise",):
                table[key][0] += hit
                table[key][1] += 1
            if not kind:
                for name, times in Counter(finding.kind for finding in found).items():
                    table[f"noise called {name}"][0] += times
    return table


if __name__ == "__main__":
    runs = int(sys.argv[1])
    for title, chosen, share in (
        ("Every wrong element printed", FULL_PRINTS, 1),
        ("Shortened", tuple(PRODUCERS)[4:], 4),
    ):
        print(title)
        for name, (hits, tried) in sorted(measure(runs // share, chosen).items()):
            print(f"  {name:26}{hits:6}" + (f" of {tried:5}  {hits / tried:6.1%}" if tried else ""))
