"""Many small reads near each other, for the price of a few large ones."""

from explorer.source.reader import Source

BLOCK = 64 << 10
KEPT_BYTES = 10 << 20
"""Room for the windows of a whole piece, so that its failures are described without reading it again."""
KEPT_BLOCKS = 16
"""A test's output and its report lie apart, so reading goes back and forth."""


class BlockSource:
    """A source as it was at some size, whatever has been appended since. It keeps the blocks that it last used."""

    def __init__(self, source: Source, size: int) -> None:
        self._source, self.size = source, size
        self._blocks: list[tuple[int, bytes]] = []
        self._start, self._end, self._data = 0, 0, b""

    @property
    def reached(self) -> int:
        """About where the last read ended."""
        return self._end

    def read(self, offset: int, n: int) -> bytes:
        if not self._start <= offset <= offset + n <= self._end:
            n = min(n, self.size - offset)
            if n <= 0:
                return b""
            self._turn_to(offset, offset + n)
        offset -= self._start
        return self._data[offset : offset + n]

    def _turn_to(self, start: int, end: int) -> None:
        blocks = self._blocks
        for at in range(len(blocks) - 1, -1, -1):
            if blocks[at][0] <= start and end <= blocks[at][0] + len(blocks[at][1]):
                blocks.append(blocks.pop(at))
                break
        else:
            if end - start < BLOCK:
                start, end = start - start % BLOCK, min(end + -end % BLOCK, self.size)
            while blocks and (len(blocks) >= KEPT_BLOCKS or self._kept() + end - start > KEPT_BYTES):
                del blocks[0]
            blocks.append((start, self._source.read(start, end - start)))
        self._start, self._data = blocks[-1]
        self._end = self._start + len(self._data)

    def _kept(self) -> int:
        return sum(len(data) for _, data in self._blocks)

    def close(self) -> None:
        self._blocks, self._end, self._data = [], 0, b""
        self._source.close()
