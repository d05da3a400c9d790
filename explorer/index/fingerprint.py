"""A cheap test of whether a file still holds the bytes that were read."""

import zlib

from explorer.source.reader import Source

SAMPLE = 32 << 10


def fingerprint(source: Source, size: int) -> int:
    """Return a checksum of both ends of the first `size` bytes."""
    tail = max(SAMPLE, size - SAMPLE)
    return zlib.crc32(source.read(tail, size - tail), zlib.crc32(source.read(0, min(size, SAMPLE))))
