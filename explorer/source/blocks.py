"""Many small reads near each other, for the price of a few large ones."""

from collections.abc import Callable
from functools import lru_cache


class BlockSource:
    """`size` bytes, which `read_block` gives by number in blocks of one length. It keeps those that it last used."""

    def __init__(
        self, close: Callable[[], None], size: int, read_block: Callable[[int], bytes], length: int, kept: int
    ) -> None:
        self._close, self.size, self._block, self._length = close, size, lru_cache(kept)(read_block), length

    def read(self, offset: int, n: int) -> bytes:
        length, end = self._length, min(offset + n, self.size)
        first = offset - offset % length
        if offset < end <= first + length:
            return self._block(first // length)[offset - first : end - first]
        blocks = ((at, memoryview(self._block(at // length))) for at in range(first, end, length))
        return b"".join([block[max(offset - at, 0) : end - at] for at, block in blocks])

    def close(self) -> None:
        self._close()
        self._block.cache_clear()
