"""A search that a reader steps through while its hits are still being counted."""

import threading
from bisect import bisect_left, bisect_right
from collections import OrderedDict, deque
from collections.abc import Callable
from contextlib import closing
from time import monotonic
from typing import NamedTuple

from explorer.errors import ExploreError
from explorer.evidence.builds import error_lines
from explorer.index.children import Child
from explorer.model.runs import Span
from explorer.pacing import Stopped
from explorer.workspace.grep import CHUNK
from explorer.workspace.matching import REACH, Found, Query, Stretch, find_in
from explorer.workspace.views import Opened

KEPT_CHUNKS = 4  # whose hits are remembered; of the others only the count is
MAX_SHOWN = 5000  # hits marked on one screen
REPORT_SECONDS = 0.3
ERROR_LINES = Query(error_lines.PATTERN, regex=True, name="lines like errors")


class Tally(NamedTuple):
    number: int | None
    """The current hit's place, once all before it are counted."""
    total: int
    share: float
    """How much of the file is counted."""


class LogSearch:
    """One thread serves jumps first, then the visible text, then the count. No method waits for it.

    `changed` is called from that thread whenever there is more to show.
    """

    def __init__(self, opened: Opened, query: Query, changed: Callable[[], object], chunk: int = CHUNK) -> None:
        query.pattern()
        self.query = query
        self.current: Span | None = None
        self.jumps = 0
        """Grows each time a hit becomes the current one."""
        self.wrapped = False
        """The last jump passed an end of the file."""
        self.error: str | None = None
        self._opened, self._changed, self._chunk = opened, changed, chunk
        self._size = self._latest_size = opened.source.size
        self._counts: dict[int, int] = {}
        self._counted = 0
        self._rank = 0
        self._kept: OrderedDict[int, Found] = OrderedDict()
        self._steps: deque[tuple[int | None, bool]] = deque()
        self._visible = range(0)
        self._reported = 0.0
        self._closed = False
        self._lock = threading.Lock()
        self._wake = threading.Event()
        self._thread = threading.Thread(target=self._run, name="log search", daemon=True)
        self._thread.start()

    def step(self, origin: int | None, *, forward: bool) -> None:
        """Go to the first hit at or after `origin`, or the last before it. None means the current hit."""
        self._steps.append((origin, forward))
        self._wake.set()

    @property
    def stepping(self) -> bool:
        return bool(self._steps) and not self.error

    def resize(self, size: int) -> None:
        """Take in what was appended to the file."""
        self._latest_size = size
        self._wake.set()

    def between(self, start: int, end: int) -> list[Span]:
        """Return the known hits that touch a stretch. The rest of them are looked for next."""
        visible = range(max(0, start - 1) // self._chunk, end // self._chunk + 1)[:KEPT_CHUNKS]
        if visible != self._visible:
            self._visible = visible
            self._wake.set()
        spans: list[Span] = []
        with self._lock:
            for found in filter(None, map(self._kept.get, visible)):
                first = bisect_right(found.ends, start)
                last = min(bisect_left(found.starts, end), first + MAX_SHOWN)
                spans += zip(found.starts[first:last], found.ends[first:last], strict=True)
        return spans

    def tally(self) -> Tally:
        with self._lock:
            number = None
            if self.current and (chunk := self.current[0] // self._chunk) <= self._counted:
                number = sum(self._counts[before] for before in range(chunk)) + self._rank + 1
            return Tally(number, sum(self._counts.values()), len(self._counts) / self._chunks)

    def close(self) -> None:
        """Stop searching. The thread kills its child within a moment."""
        self._closed = True
        self._wake.set()

    def join(self) -> None:
        self._thread.join()

    @property
    def _chunks(self) -> int:
        return self._size // self._chunk + 1

    def _run(self) -> None:
        try:
            with closing(Child(find_in)) as self._child:
                while not self._closed:
                    self._wake.clear()
                    if not self._work():
                        self._wake.wait()
        except Stopped:
            pass
        except (ExploreError, OSError) as error:
            self.error = str(error) if isinstance(error, ExploreError) else "the search process ended early"
            self._changed()

    def _work(self) -> bool:
        """Do the most urgent thing. Return whether there was any."""
        if self._latest_size != self._size:
            self._forget_end()
        unseen = [chunk for chunk in self._visible if chunk not in self._kept and chunk < self._chunks]
        if self._steps:
            self._jump(*self._steps[0])
            self._steps.popleft()
        elif unseen:
            self._found(unseen[0])
        elif self._counted < self._chunks:
            self._found(self._counted)
            if self._counted < self._chunks:
                return True
        else:
            return False
        self._changed()
        return True

    def _forget_end(self) -> None:
        size = self._latest_size
        first = max(0, min(size, self._size) - REACH) // self._chunk
        with self._lock:
            for chunk in range(first, self._chunks):
                self._counts.pop(chunk, None)
                self._kept.pop(chunk, None)
            self._size, self._counted = size, min(self._counted, first)

    def _jump(self, origin: int | None, forward: bool) -> None:
        if origin is None:
            origin = self.current[0] + forward if self.current else 0
        chunks = self._chunks
        home = min(origin // self._chunk, chunks - 1)
        for distance in range(chunks + 1):
            laps, chunk = divmod(home + (distance if forward else -distance), chunks)
            if self._counts.get(chunk) == 0:
                continue
            found = self._found(chunk)
            if distance:
                rank = 0 if forward else len(found.starts) - 1
            else:
                rank = bisect_left(found.starts, origin) - (not forward)
            if 0 <= rank < len(found.starts):
                with self._lock:
                    self.current, self._rank, self.wrapped = (found.starts[rank], found.ends[rank]), rank, bool(laps)
                    self.jumps += 1
                return

    def _found(self, chunk: int) -> Found:
        if self._closed:
            raise Stopped
        start, (_, location, dialect) = chunk * self._chunk, self._opened
        stretch = Stretch(location, dialect, self.query, start, start + self._chunk)
        found = self._kept.get(chunk) or self._child.ask(stretch, lambda: self._closed)
        with self._lock:
            self._kept[chunk] = found
            self._kept.move_to_end(chunk)
            for old in [old for old in self._kept if old not in self._visible][:-KEPT_CHUNKS]:
                del self._kept[old]
            self._counts[chunk] = len(found.starts)
            while self._counted in self._counts:
                self._counted += 1
        if monotonic() - self._reported > REPORT_SECONDS:
            self._reported = monotonic()
            self._changed()
        return found
