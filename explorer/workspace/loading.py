"""Loads the catalog of some PATHs, and keeps it up to date when they are followed."""

import gc
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from explorer.errors import ExploreError
from explorer.index.catalog import Catalog
from explorer.index.indexer import IndexedFile, Indexer
from explorer.index.tuning import Tuning
from explorer.model.runs import Attempt, LogFile
from explorer.pacing import give_way, screen_idle
from explorer.source.cache import Cache
from explorer.source.clean import excerpt
from explorer.source.inputs import open_input
from explorer.source.reader import Source, open_source
from explorer.workspace.views import Opened, Progress

POLL_SECONDS = 0.3
OPEN_FILES = 32
_ATTEMPT_END = 64 << 10
_FEW_OBJECTS = 64


@contextmanager
def _without_collections() -> Iterator[None]:
    """Keep the garbage collector off the records: they all stay, and a pass over a million would stall the screen."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


class Loader:
    def __init__(
        self,
        paths: Sequence[str],
        *,
        jobs: int | None = None,
        follow: bool = False,
        stdin_fd: int = 0,
        tuning: Tuning | None = None,
    ) -> None:
        self.paths, self.follow = list(dict.fromkeys(paths)), follow
        self.catalog, self.version, self.progress = Catalog(), 0, Progress("listing", 0, None, False)
        self.problem: str | None = None
        """Why following has stalled."""
        self.lock = threading.RLock()
        """Held while the catalog changes."""
        self.cache = Cache()
        self._stopped, self._idle = threading.Event(), threading.Lock()
        self._sources: dict[IndexedFile, Source] = {}
        self._indexers: list[Indexer] = []
        try:
            for path in self.paths:
                given = open_input(path, self.cache, stdin_fd=stdin_fd, follow=follow)
                self._indexers.append(
                    Indexer(path, given, self.cache, follow=follow, tuning=tuning or Tuning(), jobs=jobs)
                )
        except BaseException:
            self.close()
            raise

    def connect(self) -> None:
        """Do whatever may prompt the user, such as logging in to another machine."""
        for indexer in self._indexers:
            indexer.input.connect()

    def index(self) -> list[IndexedFile]:
        """Bring the index up to date without making records of it."""
        self._survey()
        self._read(None)
        self._trim()
        return [file for indexer in self._indexers for file in indexer.files]

    def read_once(self) -> None:
        with self._idle, _without_collections():
            self._survey()
            gc.freeze()
            self._read(self.catalog)
            self._trim()
        files = list(self.catalog.files)
        if not self.follow and not self._stopped.is_set() and all(file.skipped for file in files):
            raise ExploreError(nothing_readable([(file.path, file.skipped) for file in files]))

    def keep_up(self) -> None:
        """Follow the logs until closed, or until every pipe has ended.

        Only appended bytes are scanned; the records are made anew from the index.
        """
        pause = POLL_SECONDS
        while not self._stopped.wait(pause):
            began = time.monotonic()
            try:
                self.refresh()
                self.version += self.problem is not None
                self.problem = None
            except ExploreError as error:
                self.version += self.problem != str(error)
                self.problem = str(error)
            if not any(indexer.may_change for indexer in self._indexers):
                self.follow = False
                self.version += 1
                return
            pause = max(POLL_SECONDS, time.monotonic() - began)

    def refresh(self) -> None:
        with self._idle:
            changed = [indexer.survey(lambda *_: None) for indexer in self._indexers if not self._stopped.is_set()]
            if any(changed) and not self._stopped.is_set():
                gc.unfreeze()
                with _without_collections():
                    self._read(Catalog())
                for indexer in self._indexers:
                    indexer.release_spent()

    def _survey(self) -> None:
        def report(phase: str, done: int, total: int | None) -> None:
            self.progress = Progress(phase, done, total, False)

        for indexer in self._indexers:
            if not self._stopped.is_set():
                indexer.survey(report)
        total = sum(indexer.unread for indexer in self._indexers)
        self.progress = Progress("indexing" if total else "loading", 0, total or None, False)

    def _read(self, catalog: Catalog | None) -> None:
        shown = catalog is self.catalog

        def advance(size: int) -> None:
            if not self.progress.finished:
                self.progress = self.progress._replace(done=self.progress.done + size)

        # A file named twice, alone and through its folder, is read once.
        firsts = {file.entry.location or file: file for indexer in self._indexers[::-1] for file in indexer.files[::-1]}
        wanted = set(firsts.values())
        if catalog:
            with self.lock:
                catalog.list_files([file for indexer in self._indexers for file in indexer.files if file in wanted])
                self.version += shown
        for indexer in self._indexers:
            for readings in indexer.read(advance) if not self._stopped.is_set() else ():
                if self._stopped.is_set():
                    return
                if catalog:
                    self._enter(catalog.read([each for each in readings if each[0] in wanted]), shown=shown)
                    if shown:
                        self._records_grew()
        if catalog and not self._stopped.is_set():
            with self.lock:
                catalog.finish(lambda attempt: self._end_of(catalog, attempt))
                self.catalog, self.progress = catalog, self.progress._replace(finished=True)
                self.version += 1

    def _records_grew(self) -> None:
        """A subclass may do its own work on the new records, here on the reading thread."""

    def _enter(self, steps: Iterator[None], *, shown: bool) -> None:
        """Run each step under the lock, and let the screen go before it."""
        more = True
        while more:
            give_way()
            if gc.get_count()[0] > _FEW_OBJECTS:
                gc.collect(0)  # only what the screen has made since the last step
            with self.lock:
                more = not self._stopped.is_set() and next(steps, False) is None
                self.version += shown
            gc.freeze()

    def _end_of(self, catalog: Catalog, attempt: Attempt) -> str:
        (start, end), file = attempt.span, catalog.files[attempt.file]
        return excerpt(self._source(file), file.dialect, (max(start, end - _ATTEMPT_END), end))

    def _trim(self) -> None:
        if any(indexer.wrote for indexer in self._indexers) and not self._stopped.is_set():
            self.cache.trim()

    def _source(self, file: IndexedFile) -> Source:
        if file.entry.location is None:
            raise ExploreError(f"{file.entry.path} was skipped: {file.entry.skipped}")
        with self.lock:
            # A source closes itself once nothing uses it.
            source = self._sources.pop(file) if file in self._sources else open_source(file.entry.location)
            self._sources[file] = source
            if len(self._sources) > OPEN_FILES:
                del self._sources[next(iter(self._sources))]
        return source

    def stamp(self, file: LogFile) -> str | None:
        """Return what changes when a file's content does, or None when a later reading has replaced its record."""
        indexed = self.catalog.files.get(file)
        return indexed.entry.stamp if indexed else None

    def opened(self, file: LogFile) -> Opened:
        """Return a file's bytes, unless they are no longer those that were indexed."""
        with self.lock:
            files = self.catalog.files
            indexed = files.get(file) or next((now for known, now in files.items() if known.path == file.path), None)
        if indexed is None:
            raise ExploreError(f"{file.path} is gone")
        source = self._source(indexed)
        assert indexed.entry.location
        if not indexed.is_intact(source):
            raise ExploreError(f"{file.path} has changed since it was read; open it again")
        return Opened(source, indexed.entry.location, indexed.dialect)

    def close(self) -> None:
        """Stop loading and release everything. Any thread may call it, more than once."""
        self._stopped.set()
        for indexer in self._indexers:
            indexer.stop()
        screen_idle()  # or the reading thread would rest for the very thread that waits for it
        settled = self._idle.acquire(timeout=0.5)
        for indexer in self._indexers:
            indexer.close()
        self.cache.close()
        self._sources = {}
        if settled:
            self._idle.release()


def nothing_readable(files: list[tuple[str, str | None]]) -> str:
    if len(files) == 1:
        return f"{files[0][0]}: {files[0][1]}"
    return f"none of the {len(files):,} files can be read" + (f" ({files[0][0]}: {files[0][1]})" if files else "")
