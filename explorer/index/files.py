"""The files of a PATH, and what the index holds of each."""

import os
import pickle
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

from explorer.errors import ExploreError
from explorer.index.fingerprint import fingerprint
from explorer.resolve.testlogs_paths import Place, places
from explorer.source.cache import digest
from explorer.source.dialect import Dialect
from explorer.source.entry import Entry, Input
from explorer.source.reader import Location, Source, open_source
from explorer.store.rows import FileRow

ECHO = "repeats the log beside it"


class Checkpoint(NamedTuple):
    """A place near a log's end from which it can be read on, when it has grown."""

    offset: int
    proof: int
    """The fingerprint of the bytes before it. It differs once the log is truncated or rotated."""
    scanning: bytes | None
    resolving: bytes
    last_id: int


@dataclass(eq=False)
class Given:
    """One PATH."""

    argument: str
    input: Input

    @cached_property
    def is_pipe(self) -> bool:
        return is_pipe(self.argument)

    @cached_property
    def base(self) -> str:
        """The folder from which the paths of its files start, if they are on this machine."""
        return os.getcwd() if os.path.exists(self.argument) else ""

    @property
    def label(self) -> str:
        return os.path.abspath(self.argument) if self.base else self.argument


@dataclass(slots=True, eq=False, repr=False)
class IndexedFile:
    entry: Entry
    given: Given
    key: bytes
    place: Place | None
    live: bool
    """It may still grow, so a test with no verdict is running."""
    echoes: list[Entry] = field(default_factory=list)
    """The XML report and Bazel's verdict beside a test.log, which are read with it."""
    row: FileRow | None = None
    """None for a file that is not read."""
    resumed: bool = False
    """It was read on from its checkpoint."""

    @property
    def stamp(self) -> str:
        return " ".join([self.entry.stamp, *(echo.stamp for echo in self.echoes)]) + " growing" * self.entry.growing

    @property
    def is_log(self) -> bool:
        return bool(self.entry.location) and not (self.place and self.place.echo)

    @property
    def skipped(self) -> str | None:
        if self.row:
            return self.row.error and f"unreadable: {self.row.error}"
        return self.entry.skipped or (None if self.is_log else ECHO)

    @property
    def dialect(self) -> Dialect:
        return _dialect(self.row and self.row.dialect)

    @property
    def checkpoint(self) -> Checkpoint | None:
        return pickle.loads(self.row.checkpoint) if self.row and self.row.checkpoint else None

    def drop_false_checkpoint(self) -> None:
        """Keep the checkpoint of a file that has changed only if it has done nothing but grow."""
        if self.row and (checkpoint := self.checkpoint):
            rewritten = self.entry.size == self.row.size and not (self.row.stamp or self.stamp).startswith(
                self.entry.stamp
            )
            self.resumed = not rewritten and self.entry.size >= self.row.size
            self.resumed = self.resumed and self.proof(checkpoint.offset) == checkpoint.proof
            if not self.resumed:
                self.row.checkpoint = None

    def proof(self, offset: int) -> int | None:
        assert self.entry.location
        try:
            return fingerprint(open_source(self.entry.location), offset)
        except ExploreError:
            return None

    def is_intact(self, source: Source) -> bool:
        """Say whether it still begins with the bytes that were indexed."""
        row = self.row
        return not row or (source.size >= row.size and row.fingerprint in (None, fingerprint(source, row.size)))


@lru_cache
def _dialect(stored: bytes | None) -> Dialect:
    """The files of a folder have few dialects among them."""
    return pickle.loads(stored) if stored else Dialect()


def is_pipe(argument: str) -> bool:
    return argument == "-" or Path(argument).is_fifo()


def files_of(listings: Sequence[tuple[Given, list[Entry]]], *, follow: bool) -> list[IndexedFile]:
    """Return the files of some PATHs in the order of reading. One that is named twice is listed once."""
    files: dict[Location | int, IndexedFile] = {}
    for given, entries in listings:
        for file in _files(given, entries, live=follow and not given.is_pipe):
            files.setdefault(file.entry.location or len(files), file)
    return list(files.values())


def _files(given: Given, entries: list[Entry], *, live: bool) -> list[IndexedFile]:
    found = places(entry.path for entry in entries if entry.location)
    folder, owner, label = given.argument.rstrip("/"), digest(given.input.key), digest(given.label)
    files, first, logs = [], dict[object, int](), dict[object, IndexedFile]()
    for number, entry in enumerate(entries):
        key, place = f"{owner} {entry.path.removeprefix(folder).lstrip('/')}", found.get(entry.path)
        if place:  # what its path says of it is part of its rows
            key += f" {label} {place.label} {place.attempt}"
        file = IndexedFile(entry, given, key.encode(errors="surrogatepass"), place, live or entry.growing)
        # Each shard's earlier attempts go before its test.log, and each log before its echoes. All else stays.
        files.append(((first.setdefault(place[:4], number), place.attempt, place.echo) if place else (number,), file))
    ordered = [file for _, file in sorted(files, key=lambda pair: pair[0])]
    for file in ordered:
        if file.place and (log := logs.setdefault(file.place[:5], file)) is not file and file.place.echo:
            log.echoes.append(file.entry)
    return ordered
