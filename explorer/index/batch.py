"""The stored form of what one piece of a log held.

A batch has a head, which the catalog loads whole, and a body with the names of passing tests and targets, which is
read only when they are listed. The head is a list of events; each is a tuple that starts with one of these tags. It is
marshalled, which keeps one copy of whatever the events share and brings interned names back interned.
"""

import marshal
import threading
from typing import Any, NamedTuple

import zstandard

from explorer.patterns import TOKEN, lazy
from explorer.scan.events import STATUS_CODES, Passes, Rows

RUN, FAILURE, SYMPTOM, TARGETS, VERDICT, HINT, BUILD_ERROR, BUILD_END, NOTE, EXIT = range(10)

_STATUSES = {code[0]: status for status, code in STATUS_CODES.items()}
_TARGET_LINES = b"\0"
"""Ends a block of Bazel's own lines, which no block of columns ends with."""
_TARGET = lazy(rb"\s(" + TOKEN + rb"+) +(?:\(cached\) )?PASSED in ([0-9.]*)s")
_MARSHAL_VERSION = 4
"""Every supported Python reads it, so they can share a cache."""
_codecs = threading.local()


class Batch(NamedTuple):
    head: bytes
    body: bytes


class Columns(NamedTuple):
    names: list[str]
    statuses: bytes
    times: list[bytes]

    def status(self, row: int) -> str:
        return _STATUSES[self.statuses[row]]


class Body:
    """Collects blocks of rows."""

    def __init__(self) -> None:
        self._blocks: list[bytes] = []
        self._size = 0

    def add(self, rows: Rows) -> tuple[int, int, int]:
        """Return the number of rows, and where they start and end. Names hold no line break."""
        return self._add(len(rows.names), b"\n".join((b"\n".join(rows.names), rows.statuses, b" ".join(rows.times))))

    def add_passes(self, passes: Passes) -> tuple[int, int, int]:
        return self._add(passes.count, b"".join((*passes.lines, _TARGET_LINES)))

    def _add(self, count: int, block: bytes) -> tuple[int, int, int]:
        self._blocks.append(block)
        self._size += len(block)
        return count, self._size - len(block), self._size

    def batch(self, events: list[Any]) -> Batch:
        head = _compress(marshal.dumps(events, _MARSHAL_VERSION))
        return Batch(head, _compress(b"".join(self._blocks)) if self._blocks else b"")


def events_of(head: bytes) -> list[Any]:
    events: list[Any] = marshal.loads(decompress(head))
    return events


def columns_of(block: bytes) -> Columns:
    if block.endswith(_TARGET_LINES):
        labels, seconds = zip(*_TARGET().findall(block), strict=True)
        return Columns(b"\n".join(labels).decode(errors="replace").split("\n"), b"p" * len(labels), list(seconds))
    names, statuses, times = block.rsplit(b"\n", 2)
    return Columns(names.decode(errors="replace").split("\n"), statuses, times.split(b" "))


def _compress(data: bytes) -> bytes:
    if not hasattr(_codecs, "compressor"):
        _codecs.compressor = zstandard.ZstdCompressor(level=-1, write_checksum=True)
    return bytes(_codecs.compressor.compress(data))


def decompress(data: bytes) -> bytes:
    if not hasattr(_codecs, "decompressor"):
        _codecs.decompressor = zstandard.ZstdDecompressor()
    return bytes(_codecs.decompressor.decompress(data))
