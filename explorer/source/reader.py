"""Random access to the bytes of a log, wherever they are kept."""

import os
from typing import NamedTuple, Protocol

from explorer.errors import ExploreError


class Source(Protocol):
    """The raw bytes of one file, after decompression."""

    @property
    def size(self) -> int:
        """The length as of now; a log that is being written grows."""

    def read(self, offset: int, n: int) -> bytes:
        """Return `n` bytes, or fewer at the end. Any thread may call it."""

    def close(self) -> None:
        """Release the file. Later reads raise ExploreError."""


class Location(NamedTuple):
    """Where a Source can be opened, by this process or by a worker."""

    path: str
    framed: bool = False  # zstd frames in the cache, rather than a plain file
    end: int = 0  # where this file's frames end in a pack that holds several; 0 is the end of the pack
    hole: int = 0  # how many NUL bytes precede its text, as when a log was truncated under its writer


class FileSource:
    """A plain file. It is read with pread, since a mapping of a file that gets truncated means SIGBUS."""

    _fd = -1

    def __init__(self, path: str) -> None:
        self._path = path
        try:
            # Without O_NONBLOCK, a log that was replaced by a pipe would hang here.
            self._fd = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        except OSError as error:
            raise self._unreadable(error) from None

    @property
    def size(self) -> int:
        try:
            return os.fstat(self._fd).st_size
        except OSError as error:
            raise self._unreadable(error) from None

    def read(self, offset: int, n: int) -> bytes:
        if n <= 0:
            return b""
        try:
            data = os.pread(self._fd, n, offset)
            while 0 < len(data) < n and (more := os.pread(self._fd, n - len(data), offset + len(data))):
                data += more
        except OSError as error:
            raise self._unreadable(error) from None
        return data

    def close(self) -> None:
        fd, self._fd = self._fd, -1
        if fd >= 0:
            os.close(fd)

    def __del__(self) -> None:
        self.close()

    def _unreadable(self, error: OSError) -> ExploreError:
        return ExploreError(f"cannot read {self._path}: {error.strerror}")


class Snapshot:
    """A source as it was at some size, whatever has been appended since."""

    def __init__(self, source: Source, size: int) -> None:
        self._read, self.close, self.size = source.read, source.close, size
        self.reached = 0
        """Where the last read from the source ended."""
        self._held, self._start, self._stop = b"", 0, 0

    def hold(self, start: int, stop: int) -> None:
        """Read a stretch once, for all the reads inside it that are to come."""
        self._held = self.read(start, stop - start)
        self._start, self._stop = start, start + len(self._held)

    def read(self, offset: int, n: int) -> bytes:
        if self._start <= offset < offset + n <= self._stop:
            return self._held[offset - self._start : offset + n - self._start]
        self.reached = offset + n if offset + n < self.size else self.size
        return self._read(offset, self.reached - offset)


def open_source(location: Location) -> Source:
    """Open a location for reading, or raise ExploreError."""
    file = FileSource(location.path)
    if not location.framed:
        return file
    from explorer.source.frames import framed_source

    return framed_source(location.path, file.read, location.end or file.size, file.close)
