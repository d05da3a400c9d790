"""Turns the bytes of a data file into text, and places in that text back into byte offsets."""

import codecs
from collections.abc import Callable, Iterator
from typing import NamedTuple

from explorer.errors import ExploreError
from explorer.patterns import lazy
from explorer.text import byte_size

Read = Callable[[int, int], bytes]

HEAD_BYTES = 64 << 10
CHUNK_BYTES = 1 << 20

_NOISE = lazy(r"\x1b\[[\d;]{0,30}m|\0")
_MARKS = ((codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_LE, "utf-16-le"), (codecs.BOM_UTF16_BE, "utf-16-be"))


class Encoding(NamedTuple):
    name: str
    start: int
    """The length of the byte order mark."""

    @property
    def errors(self) -> str:
        """The handler that keeps stray bytes, so that text encodes back to its own length."""
        return "surrogateescape" if self.name == "utf-8" else "replace"

    def decode(self, data: bytes) -> str:
        """Return the text of bytes that begin where the file does."""
        return data[self.start :].decode(self.name, self.errors)

    def length(self, text: str) -> int:
        """Return how many bytes of the file this text took."""
        return len(text) if self.name == "utf-8" and text.isascii() else len(text.encode(self.name, self.errors))


def encoding_of(head: bytes) -> Encoding:
    for mark, name in _MARKS:
        if head.startswith(mark):
            return Encoding(name, len(mark))
    if len(head) >= 4 and head[1] == head[3] == 0:
        return Encoding("utf-16-le", 0)
    if len(head) >= 4 and head[0] == head[2] == 0:
        return Encoding("utf-16-be", 0)
    return Encoding("utf-8", 0)


def repaired(text: str) -> str:
    """Return text in which bytes that were not UTF-8 are read as Windows-1252, as spreadsheets write them."""
    if text.isascii():
        return text
    try:
        text.encode()
    except UnicodeEncodeError:
        return text.encode("utf-8", "surrogateescape").decode("cp1252", "replace")
    return text


def without_colour(text: str) -> str:
    """Drop colour codes, and the NULs that fixed-width exports leave."""
    return _NOISE().sub("", text) if "\x1b" in text or "\0" in text else text


def chunks(read: Read, size: int, encoding: Encoding) -> Iterator[str]:
    decoder = codecs.getincrementaldecoder(encoding.name)(encoding.errors)
    for offset in range(encoding.start, size, CHUNK_BYTES):
        yield decoder.decode(read(offset, min(CHUNK_BYTES, size - offset)), offset + CHUNK_BYTES >= size)


def whole_text(read: Read, size: int, limit: int, what: str) -> tuple[str, Encoding]:
    check_size(size, limit, what)
    encoding = encoding_of(read(0, 4))
    return "".join(chunks(read, size, encoding)), encoding


def check_size(size: int, limit: int, what: str) -> None:
    if size > limit:
        raise ExploreError(f"{what} of {byte_size(size)} is too large for a table (the limit is {byte_size(limit)})")
