"""Many small reads near each other, for the price of a few large ones."""

from collections.abc import Callable
from functools import lru_cache


class BlockSource:
    """`size` bytes, which `read_block` gives by number in blocks of one length. It keeps those that it last used."""

    def __init__(
        self, close: Callable[[], None], size: int, read_block: Callable[[int], bytes], length: int, kept: int
    ) -> None:
        self._close, self.size, self._block, self._length = close, size, lru_cache(kept)(read_block), length
        self.reached = 0
        """Where the last read ended."""

    def read(self, offset: int, n: int) -> bytes:
        length, end = self._length, min(offset + n, self.size)
        starts, self.reached = range(offset - offset % length, end, length), end
        return b"".join([self._block(at // length)[max(offset - at, 0) : end - at] for at in starts])

    def close(self) -> None:
        self._close()
        self._block.cache_clear()
