"""The cached form of a decompressed file: independent zstd frames, so that any offset is one frame away.

A file is its frames, then the compressed length of each, then a footer. A pack holds several such files end to end.
"""

import struct
import threading
from collections.abc import Iterable
from itertools import accumulate
from typing import BinaryIO

import zstandard

from explorer.errors import ExploreError
from explorer.source.reader import Location, Source

FRAME_SIZE = 1 << 20
KEPT_FRAMES = 4  # a window with its context touches three

_FOOTER = struct.Struct("<Q8s")  # the decompressed size, then _MAGIC
_MAGIC = b"xplrfrm1"
_per_thread = threading.local()  # a decompressor is slow to make and cannot be shared


class FrameWriter:
    """Appends files to a pack."""

    def __init__(self, pack: BinaryIO) -> None:
        self._pack = pack
        self._compress = zstandard.ZstdCompressor(level=1, write_checksum=True).compress

    def add(self, chunks: Iterable[bytes]) -> tuple[int, int]:
        """Store one file, and return its size and its `Location.end`."""
        lengths = []
        pending = bytearray()
        size = 0
        for chunk in chunks:
            size += len(chunk)
            pending += chunk
            while len(pending) >= FRAME_SIZE:
                lengths.append(self._pack.write(self._compress(memoryview(pending)[:FRAME_SIZE])))
                del pending[:FRAME_SIZE]
        if pending:
            lengths.append(self._pack.write(self._compress(pending)))
        self._pack.write(struct.pack(f"<{len(lengths)}I", *lengths) + _FOOTER.pack(size, _MAGIC))
        return size, self._pack.tell()


class FramedSource:
    """Reads one file of a pack."""

    def __init__(self, pack: Source, location: Location) -> None:
        self._pack = pack
        self._path = location.path
        self._recent: dict[int, bytes] = {}
        self._lock = threading.Lock()
        footer_at = (location.end or pack.size) - _FOOTER.size
        footer = pack.read(max(footer_at, 0), _FOOTER.size)
        if len(footer) < _FOOTER.size or not footer.endswith(_MAGIC):
            raise self._damaged()
        self.size: int = _FOOTER.unpack(footer)[0]
        count = -(-self.size // FRAME_SIZE)
        table_at = footer_at - 4 * count
        if table_at < 0:
            raise self._damaged()
        lengths = struct.unpack(f"<{count}I", pack.read(table_at, 4 * count))
        self._starts = list(accumulate(lengths, initial=table_at - sum(lengths)))
        if self._starts[0] < 0:
            raise self._damaged()

    def read(self, offset: int, n: int) -> bytes:
        end = min(offset + n, self.size)
        pieces = []
        while offset < end:
            number, start = divmod(offset, FRAME_SIZE)
            pieces.append(self._frame(number)[start : start + end - offset])
            offset += len(pieces[-1])
        return b"".join(pieces)

    def close(self) -> None:
        self._pack.close()
        with self._lock:
            self._recent.clear()

    def _frame(self, number: int) -> bytes:
        with self._lock:
            frame = self._recent.pop(number, None) or self._decompress(number)
            self._recent[number] = frame
            if len(self._recent) > KEPT_FRAMES:
                del self._recent[next(iter(self._recent))]
            return frame

    def _decompress(self, number: int) -> bytes:
        if not hasattr(_per_thread, "decompressor"):
            _per_thread.decompressor = zstandard.ZstdDecompressor()
        decompressor: zstandard.ZstdDecompressor = _per_thread.decompressor
        start, end = self._starts[number : number + 2]
        packed = self._pack.read(start, end - start)
        try:
            if zstandard.frame_content_size(packed) == min(FRAME_SIZE, self.size - number * FRAME_SIZE):
                return decompressor.decompress(packed)
        except zstandard.ZstdError:
            pass
        raise self._damaged()

    def _damaged(self) -> ExploreError:
        return ExploreError(f"the cached copy {self._path} is damaged; run `explore cache clear`")
