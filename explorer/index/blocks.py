"""Many small reads near each other, for the price of a few large ones."""

from functools import lru_cache

from explorer.source.reader import Source

BLOCK = 64 << 10
KEPT_BLOCKS = 8
"""A test's output and its report lie apart, so reading goes back and forth."""


class BlockSource:
    """A source that keeps its last few blocks. It does not see what is appended to a block that it holds."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._block = lru_cache(KEPT_BLOCKS)(lambda number: source.read(number * BLOCK, BLOCK))

    @property
    def size(self) -> int:
        return self._source.size

    def read(self, offset: int, n: int) -> bytes:
        start = offset % BLOCK
        if start < start + n <= BLOCK:
            return self._block(offset // BLOCK)[start : start + n]
        return self._source.read(offset, n)

    def close(self) -> None:
        self._block.cache_clear()
        self._source.close()
