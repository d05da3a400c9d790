"""Keeps the index of some PATHs up to date. Its tables can be read at any moment, and fill while it works."""

import threading
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, nullcontext, suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from explorer.index.files import Given, IndexedFile, files_of
from explorer.index.problem_upkeep import Upkeep
from explorer.index.tuning import Tuning
from explorer.pacing import Stopped, give_way
from explorer.runners.registry import own_checksum
from explorer.source.cache import Cache
from explorer.source.clean import excerpt
from explorer.source.entry import Entry
from explorer.source.reader import open_source
from explorer.store import undo
from explorer.store.database import Store
from explorer.store.rows import FILE_BITS, AttemptRow, FailureRow, FileRow, unpack_spans

if TYPE_CHECKING:
    from explorer.index.scanning import Scanning
    from explorer.index.writing import Writer

SMALL_CHANGE, FEW_EVENTS = 1 << 20, 5000
"""A change to a followed log that is within both is entered in one step, so that no count is seen to dip.
A few bytes may end a run, and so bring all the failures that waited for it."""
_ATTEMPT_END = 64 << 10
_PARSING = ("analysis", "evidence", "index", "model", "resolve", "runners", "scan", "source", "store", "tables")

Listings = list[tuple[Given, list[Entry]]]


class Progress(NamedTuple):
    phase: str
    done: int
    total: int | None
    finished: bool


def parser_version() -> int:
    """Return what changes with anything that decides what an index holds: the code, and the user's own runners."""
    return (_code_version() ^ own_checksum()) & 0x7FFFFFFF


@cache
def _code_version() -> int:
    """Return a checksum of the code that decides what an index holds, so that no change to it can be missed."""
    version, package = 0, Path(__file__).parent.parent
    for layer in _PARSING:
        for path in sorted(path for path in (package / layer).rglob("*") if path.suffix in (".py", ".toml")):
            version = zlib.crc32(path.read_bytes(), version)
    return version


class Indexer:
    def __init__(self, given: Sequence[Given], cache: Cache, tuning: Tuning, *, follow: bool = False) -> None:
        self.given, self.store, self.files = given, Store(), list[IndexedFile]()
        self.numbered: dict[int, IndexedFile] = {}
        """The files that have rows, by the number that those begin with."""
        self.wrote = False
        self.version, self.progress = 0, Progress("listing", 0, None, False)
        """The version grows whenever the tables have more to show."""
        self._cache, self._tuning, self._follow = cache, tuning, follow
        self._listings: Listings | None = None
        self._rows: dict[bytes, FileRow] | None = None
        self._scanning: Scanning | None = None
        self._stopped = threading.Event()
        self._in_one_step = False
        self.problems = Upkeep(self.store, self._text_of, self._give_way)

    @property
    def may_change(self) -> bool:
        return not self._listings or any(
            not given.is_pipe or not entries or any(entry.growing for entry in entries)
            for given, entries in self._listings
        )

    def update(self) -> None:
        """Read whatever has changed."""
        listings = [(given, given.input.entries(self._report, self._stopped.is_set)) for given in self.given]
        with suppress(Stopped):
            self._check()
            if listings != self._listings:
                self._update(listings, self._own_stores() if len(self.given) > 1 else ())
            elif self.problems.catch_up(final=False, at_once=False):
                self.version += 1

    def stop(self) -> None:
        """Make `update` return soon. Any thread may call it."""
        self._stopped.set()
        if scanning := self._scanning:
            scanning.close()

    def _report(self, phase: str, done: int, total: int | None) -> None:
        if not self.progress.finished:
            self.progress = Progress(phase, done, total, False)

    def _folder(self, given: Sequence[Given]) -> Path:
        key, label = "\0".join(each.input.key for each in given), " ".join(each.label for each in given)
        folder = self._cache.entry(key, label)
        if any(each.is_pipe for each in given):
            self._cache.discard_on_close(folder)
        return folder

    def _update(self, listings: Listings, lenders: Iterable[Store]) -> None:
        if self._rows is None:
            self.store.open(self._folder(self.given), parser_version())
            self._rows = {row.key: row for row in self.store.rows(FileRow, "1")}
        files = files_of(listings, follow=self._follow)
        changed = self._match(files, self._rows)
        if changed or len(self._rows) > sum(file.is_log for file in files):
            self._rewrite(listings, files, changed, lenders)
        else:
            self._show(files)
        self._listings = listings
        self.problems.catch_up(final=not self._follow, at_once=not self.may_change)
        self.progress = self.progress._replace(finished=True)
        self.version += 1
        if self.store.writable and not self._follow:  # a followed index says that tests are still running
            self.store.publish(parser_version())

    def _match(self, files: list[IndexedFile], rows: dict[bytes, FileRow]) -> list[IndexedFile]:
        """Give each log its row, and return those that have to be read."""
        last_id = max((row.id for row in rows.values()), default=0)
        for file in files:
            if file.is_log:
                if file.key not in rows:
                    last_id += 1 << FILE_BITS
                    rows[file.key] = FileRow(last_id, file.key)
                file.row = rows[file.key]
        changed = [file for file in files if file.row and not self._is_current(file, file.row)]
        for file in changed:
            file.drop_false_checkpoint()
        return changed

    def _is_current(self, file: IndexedFile, row: FileRow) -> bool:
        """A log that was indexed as cut is running when it is followed."""
        return row.stamp == file.stamp and not (file.live and row.unfinished and not self.progress.finished)

    def _show(self, files: list[IndexedFile]) -> None:
        numbered = {file.row.id >> FILE_BITS: file for file in files if file.row}
        with self.store:
            self.store.ranks = {} if [*numbered] == sorted(numbered) else {n: rank for rank, n in enumerate(numbered)}
            self.files, self.numbered = files, numbered

    def _rewrite(
        self, listings: Listings, files: list[IndexedFile], changed: list[IndexedFile], lenders: Iterable[Store]
    ) -> None:
        from explorer.index.scanning import Scanning
        from explorer.index.writing import Writer

        store, first = self.store, not self.progress.finished
        if not store.writable:
            store.write_to(self._cache.scratch(self._folder(self.given), ".sqlite"))
            self.wrote = True
        scanning = self._scanning = Scanning(changed, self._tuning, self._stopped)
        scanned = list(scanning.pieces()) if not first and scanning.work < SMALL_CHANGE else None
        events = sum(len(batch) for piece in scanned or () for batch in piece.outcome.batches)
        self._in_one_step = scanned is not None and events < FEW_EVENTS
        with store if self._in_one_step else nullcontext():
            with store:
                assert self._rows is not None
                writer = Writer(store, self._pause)
                self.problems.begin_change()
                for key in self._rows.keys() - {file.key for file in files if file.row}:
                    writer.forget(self._rows.pop(key))
                for file in changed:
                    writer.rewind(file)
                self._show(files)
                for lender in lenders if first else ():
                    changed = self._borrow(writer, lender, changed)
            if len(changed) < len(scanning.files):
                scanning = self._scanning = Scanning(changed, self._tuning, self._stopped)
            self._report("indexing", 0, scanning.size)
            for piece in scanning.pieces() if scanned is None else scanned:
                with store:
                    writer.take(piece)
                    self._report("indexing", self.progress.done + piece.size, scanning.size)
                    self._pause()
                if first:
                    self.problems.while_reading()
            self._check()
            if len(self.given) > 1 and not self._follow:
                self._lend(listings, changed)
            with store:
                in_turn = len(changed) == len(self.numbered)  # every file was read, so its rows follow the last's
                writer.link(self._end_of, files=len(self.numbered), reorder=first and not in_turn)

    def _check(self) -> None:
        if self._stopped.is_set():
            raise Stopped

    def _pause(self) -> None:
        """Show what has been entered, and let the screen read it."""
        self._check()
        if not self._in_one_step:
            self.version += 1
            self.store.let_readers_in()

    def _give_way(self) -> None:
        self._check()
        give_way()

    def _text_of(self, failure: FailureRow) -> str:
        from explorer.index.describe import SKETCH_LIMIT, failure_text

        file, spans = self.numbered[failure.attempt >> FILE_BITS], unpack_spans(failure.spans)
        assert file.entry.location
        source = open_source(file.entry.location)
        return failure_text(source, file.dialect, failure.runner, spans, failure.stream, SKETCH_LIMIT)

    def _end_of(self, attempt: AttemptRow) -> str:
        file = self.numbered[attempt.id >> FILE_BITS]
        assert file.entry.location
        span = (max(attempt.start, attempt.stop - _ATTEMPT_END), attempt.stop)
        return excerpt(open_source(file.entry.location), file.dialect, span)

    # Several PATHs have one store, which shares its work with the store of each.

    def _own_stores(self) -> Iterator[Store]:
        for given in self.given:
            with closing(Store()) as own:
                if own.open(folder := self._folder([given]), parser_version()):
                    own.write_to(self._cache.scratch(folder, ".sqlite"))
                    undo.restore(own, undo.LINKS)
                    yield own

    def _borrow(self, writer: "Writer", lender: Store, wanted: list[IndexedFile]) -> list[IndexedFile]:
        """Take the files that another store holds as they are now, and return the rest."""
        theirs = {row.key: row for row in lender.rows(FileRow, "1")}
        held = {file: row for file in wanted if (row := theirs.get(file.key)) and self._is_current(file, row)}
        writer.borrow(lender, held)
        return [file for file in wanted if file not in held]

    def _lend(self, listings: Listings, scanned: list[IndexedFile]) -> None:
        """Give its own store to each PATH that was read from the start."""
        afresh = {file.given for file in scanned if not file.resumed}
        for given, entries in listings:
            if given in afresh and not given.is_pipe:
                own = Indexer([given], self._cache, self._tuning)
                own._stopped = self._stopped
                with closing(own.store):
                    own._update([(given, entries)], [self.store])
