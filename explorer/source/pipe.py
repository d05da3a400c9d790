"""Standard input or a named pipe, copied into the cache as it arrives."""

import os
import select
import threading
from contextlib import suppress
from pathlib import Path

from explorer.errors import ExploreError
from explorer.pacing import Stopped
from explorer.source.cache import Cache, writing_to
from explorer.source.entry import Entry, Input, Watch
from explorer.source.kinds import EXPORT, TEXT, kind_of
from explorer.source.local_entries import LocalEntries
from explorer.source.reader import Location
from explorer.source.walk import File
from explorer.text import HEAD

READ_SIZE = 1 << 20
POLL_SECONDS = 0.1


class PipeInput(Input):
    """Owns `fd`. Nothing of a pipe outlives close(), since the same bytes cannot be asked for again."""

    def __init__(self, shown: str, fd: int, cache: Cache, follow: bool) -> None:
        super().__init__(f"pipe:{os.urandom(16).hex()}")
        self._shown = shown
        self._fd = fd
        self._cache = cache
        self._follow = follow
        self._folder = cache.entry(self.key, "standard input" if shown == "-" else shown)
        cache.discard_on_close(self._folder)
        self._spool = cache.scratch(self._folder, ".spool")
        self._local = LocalEntries(cache, self._folder)
        self._head = b""
        self._size = 0
        self._error: ExploreError | None = None
        self._closed = threading.Event()
        self._ended = threading.Event()
        self._lock = threading.Lock()
        self._copier: threading.Thread | None = None

    def close(self) -> None:
        with self._lock:
            if self._closed.is_set():
                return
            self._closed.set()
            if self._copier is None:
                os.close(self._fd)
        if self._copier is not None:
            self._ended.wait(POLL_SECONDS * 10)
        with suppress(OSError):
            self._spool.unlink()

    def _find(self, watch: Watch) -> list[Entry]:
        with self._lock:
            if self._copier is None and not self._closed.is_set():
                self._copier = threading.Thread(target=self._copy, args=(self._spool,), name="spool", daemon=True)
                self._copier.start()
        while not self._follow and not self._closed.is_set() and not self._ended.wait(POLL_SECONDS):
            watch.report("Receiving", self._size, None)
        if self._closed.is_set():
            raise Stopped
        if not self._ended.is_set():
            return [self._growing()]
        if self._error:
            raise self._error
        with writing_to(self._cache.root):
            file = File(self._shown, str(self._spool), self._spool.stat())
        return self._local.entries([file], watch, scan=False)

    def _growing(self) -> Entry:
        size = self._size
        if not self._head or kind_of(self._head, "") not in (TEXT, EXPORT):  # an archive is opened once it is whole
            return Entry(self._shown, Location(os.devnull), 0, "0", growing=True)
        return Entry(self._shown, Location(str(self._spool)), size, str(size), growing=True)

    def _copy(self, path: Path) -> None:
        try:
            with writing_to(self._cache.root), open(path, "wb") as spool:
                while data := self._receive():
                    spool.write(data)
                    spool.flush()
                    self._head += (data if self._head else data.lstrip(b"\0"))[: HEAD - len(self._head)]
                    self._size += len(data)
        except ExploreError as error:
            self._error = error
        finally:
            os.close(self._fd)
            self._ended.set()

    def _receive(self) -> bytes:
        """Wait for bytes, and return none at the end of the pipe or after close()."""
        while not self._closed.is_set():
            try:
                if select.select([self._fd], [], [], POLL_SECONDS)[0]:
                    return os.read(self._fd, READ_SIZE)
            except BlockingIOError:
                continue
            except OSError as error:
                raise ExploreError(f"cannot read {self._shown}: {error.strerror}") from None
        return b""
