"""Copies an array that is stored in Fortran order into row-major order, a tile at a time."""

import math
from collections.abc import Iterator
from itertools import product

from explorer.model.arrays import np
from explorer.model.mismatch import Index, flat_position
from explorer.tensors.tensor import Progress, Values, spooled

RUN = 2048
"""About how many neighbouring elements are read, and written, at a time. A tile holds the square of it."""


def row_major(values: Values, shape: Index, progress: Progress) -> Values:
    size = math.prod(shape) * values.dtype.itemsize
    return values._replace(source=spooled(_pieces(values, shape, progress), size), offset=0)


def _pieces(values: Values, shape: Index, progress: Progress) -> Iterator[tuple[int, bytes]]:
    tile, done = _tile(shape), 0
    for corner in product(*(range(0, size, step) for size, step in zip(shape, tile, strict=True))):
        box = [range(at, min(at + step, size)) for at, step, size in zip(corner, tile, shape, strict=True)]
        # Fortran order is row-major order with the axes reversed.
        starts, length = _runs(shape[::-1], box[::-1])
        block = np.concatenate([values.read(start, start + length) for start in starts], dtype=values.dtype)
        starts, length = _runs(shape, box)
        rows = np.ascontiguousarray(block.reshape([len(part) for part in box[::-1]]).T).reshape(-1, length)
        yield from ((start * values.dtype.itemsize, row.tobytes()) for start, row in zip(starts, rows, strict=True))
        done += block.size
        progress(done / math.prod(shape))


def _tile(shape: Index) -> list[int]:
    """Return a box that is long in the first axes, where the file is contiguous, and in the last, where the copy is."""
    tile = [1] * len(shape)
    for axes in (range(len(shape)), reversed(range(len(shape)))):
        room = RUN
        for axis in axes:
            tile[axis] = max(tile[axis], min(shape[axis], room))
            room = max(room // shape[axis], 1)
    return tile


def _runs(shape: Index, box: list[range]) -> tuple[list[int], int]:
    """Return where each contiguous stretch of a box starts in a row-major array, and their length."""
    cut = max((axis for axis, part in enumerate(box) if len(part) < shape[axis]), default=0)
    inner = tuple(part.start for part in box[cut:])
    return [flat_position(outer + inner, shape) for outer in product(*box[:cut])], math.prod(map(len, box[cut:]))
