"""Finds packed data that was appended to a log, as by `cat run.log run.log.1.gz`."""

from explorer.patterns import lazy
from explorer.source.kinds import PACKED_STARTS
from explorer.source.reader import Source

_END, _STEP, _LONGEST_START = 64, 1 << 20, 16
_PACKED_LINE = lazy(rb"\n(?:%b)" % PACKED_STARTS)


def packed_end(source: Source, size: int) -> int | None:
    """Return where packed data begins on a line of its own. Only a log that ends in control bytes is searched."""
    end = source.read(max(0, size - _END), min(size, _END))
    if all(byte >= 32 or byte in b"\t\n\r\x1b" for byte in end):
        return None
    for start in range(0, size, _STEP):
        if found := _PACKED_LINE().search(source.read(start, _STEP + _LONGEST_START)):
            return start + found.start() + 1
    return None
