"""Indexes some PATHs, keeps up with them when they are followed, and opens their files."""

import threading
import time
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, TypeVar

from explorer.errors import ExploreError
from explorer.index.files import Given, IndexedFile, files_of
from explorer.index.indexer import Indexer, Progress
from explorer.index.tuning import Tuning
from explorer.model.runs import LogFile
from explorer.pacing import screen_idle
from explorer.source.cache import Cache
from explorer.source.inputs import open_input
from explorer.source.reader import open_source
from explorer.store.database import StoreError
from explorer.workspace.records import Records
from explorer.workspace.views import Opened

T = TypeVar("T")
POLL_SECONDS = 0.3
OPEN_FILES = 32
MOST_ANSWERS = 1000
"""How many answers are kept for one version."""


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
        self.problem: str | None = None
        """Why following has stalled."""
        self.cache = Cache()
        self._stopped, self._idle = threading.Event(), threading.Lock()
        self._by_path: tuple[list[IndexedFile], dict[str, IndexedFile]] = ([], {})
        # A source closes itself once nothing uses it.
        self._source = lru_cache(OPEN_FILES)(lambda entry: open_source(entry.location))
        self._given: list[Given] = []
        tuning = tuning or Tuning()
        self.indexer = Indexer(self._given, self.cache, tuning._replace(jobs=jobs or tuning.jobs), follow=follow)
        self._store = self.indexer.store
        self._answers: tuple[int, dict[object, Any]] = (-1, {})
        try:
            for path in self.paths:
                self._given.append(Given(path, open_input(path, self.cache, stdin_fd=stdin_fd, follow=follow)))
        except BaseException:
            self.close()
            raise

    @property
    def version(self) -> int:
        """Grows whenever an answer may have changed."""
        return self.indexer.version

    @property
    def progress(self) -> Progress:
        return self.indexer.progress

    def _memo(self, key: object, make: Callable[[], T]) -> T:
        """Return an answer, working it out once for each version."""
        with self._store:
            if self._answers[0] != self.version or len(self._answers[1]) > MOST_ANSWERS:
                self._answers = (self.version, {})
            answers = self._answers[1]
            answer: T = answers[key] if key in answers else answers.setdefault(key, make())
        return answer

    @property
    def _records(self) -> Records:
        return self._memo("records", lambda: Records(self.indexer))

    def connect(self) -> None:
        """Do whatever may prompt the user, such as logging in to another machine."""
        for given in self._given:
            given.input.connect()

    def read_once(self) -> None:
        self.refresh()
        if self.indexer.wrote and not self._stopped.is_set():
            self.cache.trim()
        if not self.follow and not self._stopped.is_set():
            _refuse_unreadable(self.indexer.files)

    def list_only(self) -> list[IndexedFile]:
        """Find, fetch and unpack the files, for a command that needs their text and no index."""

        def report(phase: str, done: int, total: int | None) -> None:
            self.indexer.progress = Progress(phase, done, total, False)

        listings = [(given, given.input.entries(report, self._stopped.is_set)) for given in self._given]
        files = files_of(listings, follow=False)
        self.cache.trim()
        _refuse_unreadable(files)
        return files

    def refresh(self) -> None:
        with self._idle:
            try:
                self.indexer.update()
            except StoreError:
                if not self._stopped.is_set():  # else it was closed under the indexer
                    raise

    def keep_up(self) -> None:
        """Follow the logs until closed, or until every pipe has ended."""
        pause, self.indexer.problems.polled = POLL_SECONDS, self.follow
        while self.follow and not self._stopped.wait(pause):
            began, before = time.monotonic(), (self.problem, self.follow)
            try:
                self.refresh()
                self.problem, self.follow = None, self.indexer.may_change
            except ExploreError as error:
                self.problem, self.follow = str(error), not isinstance(error, StoreError)
            self.indexer.version += before != (self.problem, self.follow)
            pause = max(POLL_SECONDS, time.monotonic() - began)

    def _indexed(self, file: LogFile) -> IndexedFile | None:
        files, by_path = self._by_path
        if files is not self.indexer.files:
            files = self.indexer.files
            self._by_path = files, (by_path := {each.entry.path: each for each in files})
        return by_path.get(file.path)

    def stamp(self, file: LogFile) -> str | None:
        """Return what changes when a file's content does, or None when it is gone."""
        return indexed.entry.stamp if (indexed := self._indexed(file)) else None

    def opened(self, file: LogFile) -> Opened:
        """Return a file's bytes, unless they are no longer those that were indexed."""
        if (indexed := self._indexed(file)) is None:
            raise ExploreError(f"{file.path} is gone")
        if indexed.entry.location is None:
            raise ExploreError(f"{file.path} was skipped: {indexed.entry.skipped}")
        if not indexed.is_intact(source := self._source(indexed.entry)):
            raise ExploreError(f"{file.path} has changed since it was read; open it again")
        return Opened(source, indexed.entry.location, indexed.dialect)

    def close(self) -> None:
        """Stop loading and release everything. Any thread may call it, more than once."""
        self._stopped.set()
        self.indexer.stop()
        for given in self._given:
            given.input.close()
        screen_idle()  # or the reading thread would rest for the very thread that waits for it
        settled = self._idle.acquire(timeout=0.5)
        self._store.close()
        self.cache.close()
        self._source.cache_clear()
        if settled:
            self._idle.release()


def _refuse_unreadable(files: list[IndexedFile]) -> None:
    if all(file.skipped for file in files):
        first = f"{files[0].entry.path}: {files[0].skipped}" if files else ""
        several = f"none of the {len(files):,} files can be read" + f" ({first})" * bool(files)
        raise ExploreError(first if len(files) == 1 else several)
