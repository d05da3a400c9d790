"""The index on disk: one SQLite file for each PATH, written under a temporary name and published by rename.

A published file never changes, so it needs no lock or journal and is safe on NFS. Its header holds a checksum of the
rest and the parser's version; a file that fails either test is simply built again.
"""

import json
import os
import sqlite3
import threading
import zlib
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from explorer.errors import ExploreError
from explorer.index.batch import Batch, decompress
from explorer.source.dialect import Dialect

NAME = "index.sqlite"
_HEADER = 100
_HEADS_AHEAD, _SMALL_HEAD = 128, 2048
_FILES_IN_ROW = 1000
_PARSING = ("evidence", "index", "model", "runners", "scan", "source", "tables")
_SCHEMA = """
PRAGMA journal_mode = OFF;
PRAGMA synchronous = OFF;
CREATE TABLE batches (id INTEGER PRIMARY KEY, head BLOB NOT NULL, body BLOB NOT NULL);
CREATE TABLE files (keys BLOB NOT NULL, facts BLOB NOT NULL);
BEGIN;
"""
_dialect = lru_cache(Dialect)
"""The files of a folder have few dialects among them."""


@cache
def parser_version() -> int:
    """Return a checksum of the code that decides what an index holds, so that no change to it can be missed."""
    version, package = 0, Path(__file__).parent.parent
    for layer in _PARSING:
        for path in sorted((package / layer).rglob("*.py")):
            version = zlib.crc32(path.read_bytes(), version)
    return version & 0x7FFFFFFF


def _checksum(path: Path) -> int:
    total = 0
    with path.open("rb") as file:
        file.seek(_HEADER)
        while data := file.read(1 << 20):
            total = zlib.crc32(data, total)
    return total & 0x7FFFFFFF


class Part(NamedTuple):
    """A batch in a store."""

    store: "Store"
    number: int

    def head(self) -> bytes:
        return self.store.head(self.number)

    def body(self) -> bytes:
        return decompress(self.store.column("body", self.number))


class Stored(NamedTuple):
    """All that the index knows of one file."""

    stamp: str
    dialect: Dialect
    kind: str | None
    unfinished: bool
    fingerprint: int | None
    parts: list[Part]


class _Guard:
    """Lets one thread at a time use a store, and turns its failures, such as a full disk, into advice."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._lock = folder, threading.Lock()

    def __enter__(self) -> None:
        self._lock.acquire()

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        self._lock.release()
        if error and isinstance(error, sqlite3.Error | OSError):
            advice = "free some space (`explore cache clear`) or set EXPLORE_CACHE_DIR"
            raise ExploreError(f"cannot use the index in {self._folder}: {error}; {advice}") from None


class Store:
    def __init__(self, path: Path, *, new: bool) -> None:
        self.path, self._published, self._guard = path, not new, _Guard(path.parent)
        self._heads: dict[int, bytes] = {}
        escaped = "".join(f"%{byte:02x}" for byte in os.fsencode(path))
        uri = f"file:{escaped}?{'nolock=1' if new else 'immutable=1'}"
        with self._guard:
            self._db = sqlite3.connect(uri, uri=True, check_same_thread=False, isolation_level=None)
            if new:
                self._db.executescript(_SCHEMA)

    @classmethod
    def open(cls, folder: Path) -> "tuple[Store, dict[str, Stored]] | None":
        """Return the published index and its files by key, unless it is absent, damaged or of another version."""
        store = None
        try:
            checksum = _checksum(folder / NAME)
            store = cls(folder / NAME, new=False)
            marks = [store._db.execute(f"PRAGMA {name}").fetchone()[0] for name in ("user_version", "application_id")]
            if marks == [parser_version(), checksum]:
                return store, {
                    key: store._stored(*own)
                    for keys, facts in store._db.execute("SELECT * FROM files")
                    for key, own in zip(json.loads(keys), orjson.loads(facts), strict=True)
                }
        except (OSError, sqlite3.Error, ExploreError):
            pass
        if store:
            store.close()
        return None

    def _stored(
        self, stamp: str, dialect: list[Any], kind: str | None, unfinished: bool, fingerprint: int, numbers: list[int]
    ) -> Stored:
        parts = [Part(self, number) for number in numbers]
        return Stored(stamp, _dialect(*dialect), kind, unfinished, fingerprint, parts)

    def add(self, batch: Batch) -> Part:
        with self._guard:
            return Part(self, self._db.execute("INSERT INTO batches (head, body) VALUES (?, ?)", batch).lastrowid or 0)

    def remove(self, part: Part) -> None:
        with self._guard:
            self._db.execute("DELETE FROM batches WHERE id = ?", (part.number,))

    def head(self, number: int) -> bytes:
        """Heads are read in order, and a folder has thousands of tiny ones, so those that follow are fetched too."""
        if self._published and number not in self._heads:
            with self._guard:
                query = "SELECT id, head FROM batches WHERE id BETWEEN ? AND ? AND length(head) < ?"
                self._heads = dict(self._db.execute(query, (number, number + _HEADS_AHEAD, _SMALL_HEAD)))
        return self._heads.get(number) or self.column("head", number)

    def column(self, name: str, number: int) -> bytes:
        with self._guard:
            row = self._db.execute(f"SELECT {name} FROM batches WHERE id = ?", (number,)).fetchone()
        if row is None:
            raise ExploreError("the log has changed since this list was made")
        return bytes(row[0])

    def _facts(self, file: Stored) -> tuple[object, ...]:
        own = (
            part if part.store is self else self.add(Batch(part.head(), part.store.column("body", part.number)))
            for part in file.parts
        )
        return file.stamp, tuple(file.dialect), file.kind, file.unfinished, file.fingerprint, [p.number for p in own]

    def publish(self, files: dict[str, Stored]) -> None:
        """Record the files, copying the batches that they keep in an older store, and replace the published index."""
        keys = list(files)
        for start in range(0, len(keys), _FILES_IN_ROW):
            some = keys[start : start + _FILES_IN_ROW]
            # A path need not be valid UTF-8, which only the standard library's JSON allows for.
            row = json.dumps(some), orjson.dumps([self._facts(files[key]) for key in some])
            with self._guard:
                self._db.execute("INSERT INTO files VALUES (?, ?)", row)
        with self._guard:
            self._db.execute("COMMIT")
            self._db.execute(f"PRAGMA application_id = {_checksum(self.path)}")
            self._db.execute(f"PRAGMA user_version = {parser_version()}")
            self.path.replace(self.path.with_name(NAME))
            self._published = True

    def close(self) -> None:
        with self._guard:
            self._db.close()
            if not self._published:
                with suppress(OSError):
                    self.path.unlink()
