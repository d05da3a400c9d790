"""Where the cells of a mismatch lie in their array."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from typing import cast

from explorer.model.arrays import Array, np
from explorer.model.mismatch import Index, Mismatch, Places, flat_position


class Layout:
    """Maps indices to positions in `Mismatch.cells`. Memory follows the cells, never the shape."""

    def __init__(self, mismatch: Mismatch) -> None:
        indices, shape = mismatch.cells.index, mismatch.shape
        self._count = len(indices)
        self.dense = (
            shape is not None
            and 0 < len(indices) == math.prod(shape)
            and indices[0] == (0,) * len(shape)
            and indices[-1] == tuple(size - 1 for size in shape)
        )
        """Every element has a cell, so a position is a flat index."""
        self.indices = cast("Sequence[Index]", indices)
        """The indices that the log gives, in order."""
        self.placed: Sequence[int] = range(len(indices))
        """The position of each of those."""
        if not self.dense and not (isinstance(indices, Places) and indices.shape == shape):
            known = [(index, at) for at, index in enumerate(indices) if index is not None]
            if shape is None or not all(_within(index, shape) for index, _ in known):
                rank = max((len(index) for index, _ in known), default=0)
                known = [(index, at) for index, at in known if len(index) == rank and min(index, default=0) >= 0]
                shape = tuple(max(index[axis] for index, _ in known) + 1 for axis in range(rank)) if known else None
            known.sort()
            self.indices, self.placed = [index for index, _ in known], [at for _, at in known]
        self.extent: Index | None = shape if shape is not None and all(shape) else None
        """The shape or, when the log gives none, the smallest box around the cells. None when there is no array."""
        self.whole = self.extent is not None and self.extent == mismatch.shape
        """The extent is the array's real shape."""
        self.strides = tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape))) if shape else ()

    def holds(self, index: Index) -> bool:
        return self.extent is not None and _within(index, self.extent)

    def find(self, index: Index) -> int | None:
        """Return the position of the cell at an index, or None when the log says nothing about it."""
        if self.dense:
            return flat_position(index, self.extent or ()) if self.holds(index) else None
        at = bisect_left(self.indices, index)
        return self.placed[at] if at < len(self.placed) and self.indices[at] == index else None

    def along(self, axis: int | None, positions: Array) -> Array:
        """Return where cells lie along an axis: 0 on no axis, and -1 for a cell that has no place."""
        if axis is None or self.extent is None:
            return np.zeros(len(positions), np.int64)
        if self.dense:
            return coordinates(positions, self.extent, axis)
        places = np.full(self._count, -1, np.int64)
        if isinstance(self.indices, Places):
            places[:] = coordinates(np.array(self.indices.positions), self.extent, axis)
        else:
            places[list(self.placed)] = [index[axis] for index in self.indices]
        chosen: Array = places[positions]
        return chosen

    def before(self, index: Index) -> int:
        """Return the position of the last cell before an index, or -1."""
        at = bisect_left(self.indices, index)
        return self.placed[at - 1] if at else -1


def coordinates(flat: Array, shape: Index, axis: int) -> Array:
    """Return where row-major positions lie along an axis."""
    stride = math.prod(shape[axis + 1 :])
    steps = (flat if math.prod(shape) < 2**63 else flat.astype(object)) // stride
    places: Array = steps - steps // shape[axis] * shape[axis]  # numpy divides several times faster than it takes %
    return places.astype(np.int64, copy=False)


def _within(index: Index, shape: Index) -> bool:
    return len(index) == len(shape) and all(0 <= at < size for at, size in zip(index, shape, strict=True))


def default_axes(extent: Sequence[int]) -> tuple[int | None, int | None]:
    """Return the axes to show down and across: the two longest, in their order. None stands for no axis."""
    longest = sorted(range(len(extent)), key=lambda axis: (extent[axis], axis))[-2:]
    if len(longest) < 2:
        return None, (longest[0] if longest else None)
    return min(longest), max(longest)
