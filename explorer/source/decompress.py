"""Streaming decompression in bounded steps, which yields all that it can before it reports damage."""

import zlib
from collections.abc import Callable, Iterator
from typing import Protocol

LARGEST_STEP = 256 << 10
SMALLEST_STEP = 512  # a step that meets damage is lost, so steps stay small beside what has been decoded
ZSTD_FEED = 1024  # zstd takes no limit on its output, but this much input gives at most 32 MiB
ZSTD_LARGEST_WINDOW = 1 << 31  # zstd --long=31


class Damaged(Exception):
    """The data cannot be read past this point. The text says why."""


class Stream:
    """Reads exact amounts from an iterator of chunks."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks = chunks
        self._buffer = b""
        self._at = 0
        self._damage: Damaged | None = None

    def peek(self, n: int) -> bytes:
        """Return the next `n` bytes, or all that are left. Damage is reported by the read that reaches it."""
        if len(self._buffer) - self._at < n:
            pieces = [self._buffer[self._at :]]
            size = len(pieces[0])
            while size < n and (chunk := self._next()):
                pieces.append(chunk)
                size += len(chunk)
            self._buffer, self._at = b"".join(pieces), 0
        return self._buffer[self._at : self._at + n]

    def read(self, n: int = LARGEST_STEP) -> bytes:
        """Return at most `n` bytes, and none only at the end."""
        if self._at == len(self._buffer):
            self._buffer, self._at = self._next(), 0
            if not self._buffer and self._damage:
                raise self._damage
        data = self._buffer[self._at : self._at + n]
        self._at += len(data)
        return data

    def unread(self, data: bytes) -> None:
        self._buffer, self._at = data + self._buffer[self._at :], 0

    def take(self, n: int) -> Iterator[bytes]:
        """Yield exactly `n` bytes, or raise Damaged after the last that there is."""
        while n > 0:
            data = self.read(n)
            if not data:
                raise Damaged("it is cut short")
            n -= len(data)
            yield data

    def until(self, mark: bytes) -> Iterator[bytes]:
        """Yield the bytes before the next `mark` and pass over it, without waiting for any byte after it."""
        while (end := self._buffer.find(mark, self._at)) < 0:
            held = max(self._at, len(self._buffer) - len(mark))
            yield self._buffer[self._at : held]
            if not (chunk := self._next()):
                raise self._damage or Damaged("it is cut short")
            self._buffer, self._at = self._buffer[held:] + chunk, 0
        start, self._at = self._at, end + len(mark)
        yield self._buffer[start:end]

    def skip_padding(self) -> bool:
        """Pass over NUL bytes, and tell whether anything follows them."""
        while data := self.read():
            if data := data.lstrip(b"\0"):
                self.unread(data)
                return True
        return False

    def _next(self) -> bytes:
        try:
            return next(filter(None, self._chunks), b"")
        except Damaged as damage:
            self._damage = damage
            return b""


class _Decoder(Protocol):
    """The interface of the standard library's bz2 and lzma decompressors."""

    @property
    def eof(self) -> bool: ...
    @property
    def needs_input(self) -> bool: ...
    @property
    def unused_data(self) -> bytes: ...
    def decompress(self, data: bytes, max_length: int) -> bytes: ...


class _Zlib:
    def __init__(self, window_bits: int) -> None:
        self._decoder = zlib.decompressobj(window_bits)
        self.needs_input = True
        self.eof = False
        self.unused_data = b""

    def decompress(self, data: bytes, max_length: int) -> bytes:
        output = self._decoder.decompress(data or self._decoder.unconsumed_tail, max_length)
        self.needs_input = len(output) < max_length and not self._decoder.unconsumed_tail
        self.eof, self.unused_data = self._decoder.eof, self._decoder.unused_data
        return output


class _Zstd:
    def __init__(self) -> None:
        import zstandard

        self._decoder = zstandard.ZstdDecompressor(max_window_size=ZSTD_LARGEST_WINDOW).decompressobj()
        self.needs_input = True
        self.eof = False
        self.unused_data = b""

    def decompress(self, data: bytes, max_length: int) -> bytes:
        output = self._decoder.decompress(data)
        self.eof, self.unused_data = self._decoder.eof, self._decoder.unused_data
        return output


def _codec(name: str) -> tuple[Callable[[], _Decoder], type[Exception]]:
    """Return how to make a decoder, and what it raises on damage."""
    if name in ("gzip", "deflate"):
        return lambda: _Zlib(31 if name == "gzip" else -15), zlib.error
    try:
        if name == "zstd":
            import zstandard

            return _Zstd, zstandard.ZstdError
        if name == "bzip2":
            import bz2

            return bz2.BZ2Decompressor, OSError
        import lzma
    except ImportError:
        raise Damaged(f"this Python was built without {name} support") from None
    return lzma.LZMADecompressor, lzma.LZMAError


def decompress(name: str, stream: Stream) -> Iterator[bytes]:
    """Yield the content of one deflate stream, or of gzip, zstd, xz or bzip2 members end to end."""
    make, failure = _codec(name)
    feed = ZSTD_FEED if name == "zstd" else 32 << 10
    produced = 0
    while True:
        decoder = make()
        while not decoder.eof:
            data = b""
            if decoder.needs_input and not (data := stream.read(feed)):
                raise Damaged("it is cut short")
            try:
                output = decoder.decompress(data, min(max(produced // 16, SMALLEST_STEP), LARGEST_STEP))
            except failure:
                raise Damaged(f"its {name} data is damaged") from None
            produced += len(output)
            yield output
        stream.unread(decoder.unused_data)
        if name == "deflate" or not stream.skip_padding():
            return
