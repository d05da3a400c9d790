"""Keeps the index of each PATH up to date, and streams its batches in order to whoever wants them."""

import os
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from explorer.errors import ExploreError
from explorer.index.fingerprint import fingerprint
from explorer.index.store import Part, Store, Stored
from explorer.index.testlogs_paths import Place, places
from explorer.index.tuning import Tuning
from explorer.source.cache import Cache
from explorer.source.clean import AFTER
from explorer.source.dialect import Dialect
from explorer.source.inputs import Entry, Input
from explorer.source.reader import Source, open_source

if TYPE_CHECKING:
    from explorer.index.pool import Pool

Report = Callable[[str, int, int | None], None]
COST_OF_A_FILE = 24 << 10
"""Opening a file takes about as long as scanning this many bytes."""
SETTLE_STEP = 256 << 10
"""A followed log is read again from its last settled byte; that point moves once this much has been appended."""
READINGS_AT_ONCE = 32
"""So many parts and ends of small files are entered in about a millisecond."""
_PLAIN = Dialect()


@dataclass(slots=True, eq=False, repr=False)
class IndexedFile:
    entry: Entry
    place: Place | None
    key: str
    dialect: Dialect = _PLAIN
    kind: str | None = None
    unfinished: bool = False
    error: str | None = None
    parts: list[Part] = field(default_factory=list)
    done: bool = False
    live: bool = False
    """It may still grow, so a test with no verdict is running."""
    # While following, the first `settled` parts cover the bytes up to `offset`. The rest may change as the log grows.
    settled: int = 0
    offset: int = 0
    state: bytes | None = None
    proof: int = 0
    fingerprint: int | None = None

    def is_intact(self, source: Source) -> bool:
        """Say whether a file still begins with the bytes that were indexed."""
        size = self.entry.size
        return source.size >= size and self.fingerprint in (None, fingerprint(source, size))


Reading = tuple[IndexedFile, Part | None]
"""A file's next part, or its end."""


def is_pipe(argument: str) -> bool:
    return argument == "-" or Path(argument).is_fifo()


def _proof(entry: Entry, offset: int) -> int | None:
    """Return the fingerprint of the settled bytes. It differs once the log is truncated or rotated."""
    assert entry.location
    try:
        return fingerprint(open_source(entry.location), offset)
    except ExploreError:
        return None


class Indexer:
    """The files of one PATH."""

    def __init__(
        self, argument: str, given: Input, cache: Cache, *, follow: bool, tuning: Tuning, jobs: int | None
    ) -> None:
        self.argument, self.input, self.files = argument, given, list[IndexedFile]()
        self._cache, self._follow, self._tuning, self._jobs = cache, follow, tuning, jobs
        self._old: Store | None = None
        self._new: Store | None = None
        self._stored: dict[str, Stored] | None = None
        self._entries: list[Entry] = []
        self._spent: list[Part] = []
        self._pool: Pool | None = None
        self._closed = threading.Event()
        self._is_pipe, self._folder = is_pipe(argument), argument.rstrip("/")
        self.wrote = False

    def survey(self, report: Report) -> bool:
        """List the files and reuse what is known of them. Return whether anything changed since the last survey."""
        entries, first = self.input.entries(report, self._closed.is_set), self._stored is None
        if not first and entries == self._entries:
            return False
        if self._stored is None:
            opened = Store.open(self._cache.entry(self.input.key, self._label()))
            self._old, self._stored = opened or (None, {})
        self._entries, found = entries, places(entry.path for entry in entries if entry.location)
        known = {file.entry.path: file for file in self.files}
        files = [self._file(entry, found.get(entry.path), known.pop(entry.path, None)) for entry in entries]
        self._spent += [part for file in known.values() for part in file.parts]
        self.files = _in_attempt_order(files)
        return True

    def _label(self) -> str:
        return os.path.abspath(self.argument) if os.path.exists(self.argument) else self.argument

    def _file(self, entry: Entry, place: Place | None, before: IndexedFile | None) -> IndexedFile:
        name = entry.path.removeprefix(self._folder).lstrip("/")
        file = IndexedFile(entry, place, f"{name}\0{place.echo}{place.label}" if place else name)
        file.done, file.live = entry.location is None, entry.growing or (self._follow and not self._is_pipe)
        if before and before.key == file.key and before.entry == entry:
            before.place = place
            return before
        if before:
            grew = before.key == file.key and entry.location and before.offset and entry.size >= before.entry.size
            rewritten = entry.size == before.entry.size and entry.growing == before.entry.growing
            if grew and not rewritten and _proof(entry, before.offset) == before.proof:
                file.parts, file.settled = before.parts[: before.settled], before.settled
                file.offset, file.state, file.proof = before.offset, before.state, before.proof
            self._spent += before.parts[file.settled :]
            return file
        stored = (self._stored or {}).get(file.key)
        if stored and stored.stamp == entry.stamp and entry.location and not (self._follow and stored.unfinished):
            _, file.dialect, file.kind, file.unfinished, file.fingerprint, file.parts = stored
            file.done = True
        return file

    @property
    def may_change(self) -> bool:
        return not self._is_pipe or not self._entries or any(entry.growing for entry in self._entries)

    @property
    def unread(self) -> int:
        """The bytes that `read` has to scan."""
        return sum(file.entry.size - file.offset for file in self.files if not file.done)

    def read(self, advance: Callable[[int], None]) -> Iterator[list[Reading]]:
        """Yield every file's parts in order, a few at a time, reading those that are not indexed yet."""
        fresh, ready = self._read_missing(advance), list[Reading]()
        for file in self.files:
            given = 0
            while True:
                for part in file.parts[given:]:
                    if len(ready) >= READINGS_AT_ONCE or (ready and ready[-1][0] is file):
                        yield ready
                        ready = []
                    ready.append((file, part))
                given = len(file.parts)
                if file.done:
                    break
                if ready:
                    yield ready
                    ready = []
                if not next(fresh, False):
                    return
            ready.append((file, None))
        yield ready
        next(fresh, False)
        self._publish()

    def _read_missing(self, advance: Callable[[int], None]) -> Iterator[bool]:
        missing = [file for file in self.files if not file.done]
        if not missing:
            return
        from explorer.index.pool import Pool, default_jobs
        from explorer.index.schedule import outcomes, read_here
        from explorer.index.task import Task

        tuning, tasks = self._tuning, []
        if (work := self.unread + COST_OF_A_FILE * len(missing)) > tuning.in_process:
            self._pool = Pool(min(self._jobs or tuning.jobs or default_jobs(), 1 + work // tuning.piece))
        for file in missing:
            assert file.entry.location
            size, place = file.entry.size, file.place
            label, echo = (place.label, place.echo) if place else (None, False)
            task = Task(
                file.entry.location,
                size,
                file.offset,
                size,
                "finish",
                file.state,
                label,
                echo,
                tuning.chunk,
                tuning.bulk,
            )
            if file.live:
                # A marker near the end may read differently once more has been written, so that part is not settled.
                far = size - AFTER - file.offset >= min(SETTLE_STEP, tuning.piece)
                task = task._replace(stop=size - AFTER, then="pause") if far else task._replace(then="running")
            tasks.append(task)
        try:
            for number, task, outcome in outcomes(tasks, tuning, self._pool, self._closed.is_set):
                file, store = missing[number], self._store()
                advance(task.stop - task.start)
                if not file.error:
                    file.parts += [store.add(batch) for batch in outcome.batches]
                    file.dialect, file.kind, file.error = outcome.dialect, outcome.kind, outcome.error
                file.done, file.unfinished = task.stop == tasks[number].stop, outcome.unfinished
                file.fingerprint = outcome.fingerprint
                if file.done and task.then == "pause" and not (file.error or file.kind):
                    file.settled, file.offset, file.state = len(file.parts), task.stop, outcome.state
                    file.proof = _proof(file.entry, task.stop) or 0
                    tail = read_here(
                        task._replace(start=task.stop, stop=task.size, then="running", state=outcome.state)
                    )
                    file.parts += [store.add(batch) for batch in tail.batches]
                yield True
        finally:
            if self._pool:
                self._pool.close()
                self._pool = None

    def _store(self) -> Store:
        if self._new is None:
            folder = self._cache.entry(self.input.key, self._label())
            self._new, self.wrote = Store(self._cache.scratch(folder, ".sqlite"), new=True), True
        return self._new

    def _publish(self) -> None:
        """Save the index, unless it says that tests are still running."""
        if self._new and not self._follow and not self._closed.is_set():
            whole = (file for file in self.files if file.entry.location and not file.error)
            self._new.publish(
                {f.key: Stored(f.entry.stamp, f.dialect, f.kind, f.unfinished, f.fingerprint, f.parts) for f in whole}
            )

    def release_spent(self, keep: int = 64) -> None:
        """Free the parts that later readings replaced. The newest stay, since a list on screen may still use them."""
        while len(self._spent) > keep:
            if (part := self._spent.pop(0)).store is self._new:
                part.store.remove(part)

    def stop(self) -> None:
        """Make `survey` and `read` return soon. Any thread may call it."""
        self._closed.set()
        if pool := self._pool:
            pool.close()
        self.input.close()

    def close(self) -> None:
        self.stop()
        for store in (self._old, self._new):
            if store:
                store.close()


def _in_attempt_order(files: list[IndexedFile]) -> list[IndexedFile]:
    """Put each shard's earlier attempts before its test.log, and each log before its echoes. All else stays."""
    first: dict[object, int] = {}

    def rank(item: tuple[int, IndexedFile]) -> tuple[int, int, bool]:
        number, place = item[0], item[1].place
        return (first.setdefault(place[:4], number), place.attempt, place.echo) if place else (number, 0, False)

    return [file for _, file in sorted(enumerate(files), key=rank)]
