"""A data file as text, with the means to turn places in that text back into byte offsets."""

import codecs
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from explorer.errors import ExploreError
from explorer.text import HEAD, Read, byte_size, decode

CHUNK_BYTES = 1 << 20


@dataclass
class DataFile:
    read: Read
    size: int
    encoding: str
    hole: int = 0
    """How many NUL bytes precede the text."""

    @cached_property
    def start(self) -> int:
        """Where the text begins, after any hole and byte order mark."""
        at, mark = self.hole - self.hole % self.length("a"), "\ufeff".encode(self.encoding, "ignore")
        return at + len(mark) * (self.read(at, len(mark)) == mark)

    @cached_property
    def head(self) -> str:
        return decode(self.read(self.start, HEAD), self.encoding)

    @property
    def _errors(self) -> str:
        """The handler that keeps stray bytes, so that text encodes back to its own length."""
        return "replace" if "16" in self.encoding else "surrogateescape"

    def length(self, text: str) -> int:
        """Return how many bytes of the file this text took."""
        return len(text.encode(self.encoding, self._errors))

    def chunks(self) -> Iterator[str]:
        """Yield the text. A stray byte is a lone surrogate in it."""
        blocks = (self.read(at, min(CHUNK_BYTES, self.size - at)) for at in range(self.start, self.size, CHUNK_BYTES))
        return codecs.iterdecode(blocks, self.encoding, self._errors)

    def text(self, limit: int, what: str) -> str:
        self.check_size(limit, what)
        return decode(self.read(self.start, self.size - self.start), self.encoding)

    def check_size(self, limit: int, what: str) -> None:
        if self.size > limit:
            sizes = f"{byte_size(self.size)} is too large for a table (the limit is {byte_size(limit)})"
            raise ExploreError(f"{what} of {sizes}")
