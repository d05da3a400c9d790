"""One array in a file."""

import math
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from explorer.errors import ExploreError
from explorer.model.arrays import Array, np
from explorer.model.mismatch import Index
from explorer.source.reader import FileSource, Source

IN_MEMORY = 8 << 20
"""Bytes up to which an array that must be unpacked or rearranged is kept in memory."""

Progress = Callable[[float], None]
"""Hears which share of a piece of work is done. It may raise, to stop the work."""


def unwatched(share: float) -> None:
    """Stands for `Progress` where nobody waits."""


def dtype_named(name: str) -> "np.dtype[Any]":
    """Return one of numpy's types, or one of ml_dtypes' such as bfloat16."""
    if not hasattr(np, name):
        import ml_dtypes

        return np.dtype(getattr(ml_dtypes, name))  # type: ignore[no-any-return]
    return np.dtype(name)


class Values(NamedTuple):
    """An array's elements in row-major order, ready to be read."""

    source: Source
    offset: int
    dtype: "np.dtype[Any]"
    label: str

    def read(self, start: int, stop: int) -> Array:
        size = (stop - start) * self.dtype.itemsize
        data = self.source.read(self.offset + start * self.dtype.itemsize, size)
        if len(data) < size:
            raise ExploreError(f"{self.label} was cut while it was being read")
        return np.frombuffer(data, self.dtype)


@dataclass(frozen=True, slots=True)
class Tensor:
    """What a file's header says of an array. None of its elements is read before `open`."""

    name: str
    dtype: str
    shape: Index
    open: Callable[[Progress], Values]
    notes: tuple[str, ...] = ()

    @property
    def size(self) -> int:
        return math.prod(self.shape)


class InMemory:
    """Bytes as a `Source`."""

    def __init__(self, data: bytes) -> None:
        self._data, self.size = data, len(data)

    def read(self, offset: int, n: int) -> bytes:
        return self._data[offset : offset + n]

    def close(self) -> None:
        """There is nothing to release."""


def spooled(parts: Iterable[tuple[int, bytes]], size: int) -> Source:
    """Put pieces together at their offsets: in memory, or in a temporary file that has no name."""
    if size <= IN_MEMORY:
        return InMemory(b"".join(data for _, data in sorted(parts)))
    try:
        with tempfile.NamedTemporaryFile(prefix="explore-tensor-") as file:
            for offset, data in parts:
                file.seek(offset)
                file.write(data)
            file.flush()
            return FileSource(file.name)
    except OSError as error:
        raise ExploreError(f"cannot unpack an array into {tempfile.gettempdir()}: {error.strerror}") from None
