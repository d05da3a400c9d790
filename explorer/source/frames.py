"""The cached form of a decompressed file: independent zstd frames, so that any offset is one frame away.

A file is its frames, then the compressed length of each, then a footer. A pack holds several such files end to end.
"""

import struct
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import accumulate
from typing import BinaryIO

import zstandard

from explorer.errors import ExploreError
from explorer.source.blocks import BlockSource
from explorer.text import Read

FRAME_SIZE = 1 << 20
KEPT_FRAMES = 8  # a whole piece, so that its failures are described without unpacking it again

_FOOTER = struct.Struct("<Q8s")  # the decompressed size, then _MAGIC
_MAGIC = b"xplrfrm1"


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


def framed_source(path: str, read: Read, end: int, close: Callable[[], None]) -> BlockSource:
    """Open one file of a pack, given the pack's reading function and where the file ends in it."""
    damaged = ExploreError(f"the cached copy {path} is damaged; run `explore cache clear`")
    footer = read(max(end - _FOOTER.size, 0), _FOOTER.size)
    if len(footer) < _FOOTER.size or not footer.endswith(_MAGIC):
        raise damaged
    size: int = _FOOTER.unpack(footer)[0]
    count = -(-size // FRAME_SIZE)
    if (table_at := end - _FOOTER.size - 4 * count) < 0:
        raise damaged
    lengths = struct.unpack(f"<{count}I", read(table_at, 4 * count))
    starts = list(accumulate(lengths, initial=table_at - sum(lengths)))
    if starts[0] < 0:
        raise damaged

    def frame(number: int) -> bytes:
        packed = read(starts[number], lengths[number])
        with suppress(zstandard.ZstdError):
            if zstandard.frame_content_size(packed) == min(FRAME_SIZE, size - number * FRAME_SIZE):
                return zstandard.decompress(packed)
        raise damaged

    return BlockSource(close, size, frame, FRAME_SIZE, KEPT_FRAMES)
