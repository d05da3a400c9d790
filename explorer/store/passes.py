"""Passing tests and targets. They are too many for a row each, so they stay packed in blocks until they are listed."""

import struct
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

import zstandard

from explorer.model.runs import STATUS_CODES
from explorer.patterns import TOKEN, lazy
from explorer.store.database import Store
from explorer.store.rows import FILE_BITS, TargetRow, ids_of_file

_STATUSES = {code[0]: status for status, code in STATUS_CODES.items()}
_BLOCK = struct.Struct("=4I")
_TARGET_LINES = b"\0"
"""Ends a block of Bazel's own lines, which no block of columns ends with."""
_TARGET = lazy(rb"\s(" + TOKEN + rb"+) +(?:\(cached\) )?PASSED in ([0-9.]*)s")

Extent = tuple[int, int, int]
"""A block's number of rows, and where it starts and stops in its body."""


class Block(NamedTuple):
    body: int
    rows: int
    start: int
    stop: int


class Columns(NamedTuple):
    names: list[str]
    statuses: bytes
    times: list[bytes]

    def status(self, row: int) -> str:
        return _STATUSES[self.statuses[row]]


class Body:
    """Packs the blocks of one batch."""

    def __init__(self) -> None:
        self._data = bytearray()

    def add_tests(self, names: Sequence[bytes], statuses: bytearray, times: Sequence[bytes]) -> Extent:
        """Names hold no line break."""
        return self._add(len(names), b"\n".join((b"\n".join(names), statuses, b" ".join(times))))

    def add_targets(self, count: int, lines: Sequence[bytes]) -> Extent:
        return self._add(count, b"".join((*lines, _TARGET_LINES)))

    def _add(self, count: int, block: bytes) -> Extent:
        self._data += block
        return count, len(self._data) - len(block), len(self._data)

    def packed(self) -> bytes:
        return zstandard.compress(self._data, -1) if self._data else b""


def packed_block(body: int, rows: int, start: int, stop: int) -> bytes:
    """Return one of a row's `blocks`. A body is named within its file, so that a copy need not change it."""
    return _BLOCK.pack(body % (1 << FILE_BITS), rows, start, stop)


def blocks_of(row_id: int, blocks: bytes | None) -> list[Block]:
    first = ids_of_file(row_id)[0]
    return [Block(first + body, *extent) for body, *extent in _BLOCK.iter_unpack(blocks or b"")]


def unpacked(store: Store, block: Block) -> Columns:
    return _columns(store, store.removals, block)


def recalled(store: Store, block: Block) -> Columns:
    """Unpack a block that a list will ask for again and again."""
    return _recalled(store, store.removals, block)


def passes_of(store: Store, row_id: int, blocks: bytes | None) -> Iterator[Columns]:
    return (unpacked(store, block) for block in blocks_of(row_id, blocks))


def passed_targets(store: Store, most_rows: int = -1) -> Iterator[str]:
    for row in store.rows(TargetRow, "status = 'passed' LIMIT ?", most_rows):
        packed = (name for rows in passes_of(store, row.id, row.blocks) for name in rows.names)
        yield from [row.name] if row.name else packed


@lru_cache(maxsize=2)
def _body(store: Store, _removals: int, body: int) -> bytes:
    return zstandard.decompress(data) if (data := store.value("SELECT data FROM bodies WHERE id = ?", body)) else b""


def _columns(store: Store, removals: int, block: Block) -> Columns:
    data = _body(store, removals, block.body)[block.start : block.stop]
    with suppress(ValueError):
        if data.endswith(_TARGET_LINES):
            labels, seconds = zip(*_TARGET().findall(data), strict=True)
            return Columns(b"\n".join(labels).decode(errors="replace").split("\n"), b"p" * len(labels), list(seconds))
        names, statuses, times = data.rsplit(b"\n", 2)
        if len(statuses) == block.rows:
            return Columns(names.decode(errors="replace").split("\n"), statuses, times.split(b" "))
    raise LookupError("the log has changed since this list was made")


_recalled = lru_cache(maxsize=8)(_columns)
