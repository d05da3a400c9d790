"""One SQLite file, written under a temporary name and published by rename.

A published file never changes, so it needs no lock or journal and is safe on NFS. Its header holds a checksum of the
rest and a version; a file that fails either test is simply built again.
"""

import os
import sqlite3
import threading
import time
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import starmap
from operator import attrgetter, itemgetter
from pathlib import Path
from typing import Any, TypeVar

import orjson

from explorer.errors import ExploreError
from explorer.pacing import give_way
from explorer.store import schema
from explorer.store.counts import COUNTS, Key
from explorer.store.rows import FILE_BITS, TABLES, Row, columns_of

R = TypeVar("R", bound=Row)
NAME = "index.sqlite"
AT_ONCE = 100
ANY_OF = f"IN ({', '.join('?' * AT_ONCE)})"
"""Ends a condition that `Store.among` fills. Its length is fixed, so that its statement is prepared once."""
_HEADER = 100
_ROWS_IN_STATEMENT, _MOST_WAITING = 16, 20_000
_ROWS_IN_SLICE = 2000
_LARGEST_ID = 2**63 - 1
_HAND_OVER_SECONDS = 0.0005
_PRAGMAS = (
    "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -8000; PRAGMA recursive_triggers = ON;"
)
_COLUMNS = {kind: columns_of(kind) for kind in TABLES}
_VALUES = {kind: attrgetter(*_COLUMNS[kind]) for kind in TABLES}

# Without these, binding such a value first fails to find an adapter twice, at the cost of a whole row.
# Each gives its value back as SQLite would take it anyway.
sqlite3.register_adapter(bool, {False: 0, True: 1}.get)
sqlite3.register_adapter(bytes, itemgetter(slice(None)))
sqlite3.register_adapter(type(None), {None: None}.get)


class StoreError(ExploreError):
    """The index cannot be written or read, and nothing more can be done with it."""

    def __init__(self, cause: Exception) -> None:
        advice = "free some space (`explore cache clear`) or set EXPLORE_CACHE_DIR"
        super().__init__(f"cannot use the index: {cause}; {advice}")


def _checksum(path: Path) -> int:
    total = 0
    with path.open("rb") as file:
        file.seek(_HEADER)
        while data := file.read(1 << 20):
            total = zlib.crc32(data, total)
    return total & 0x7FFFFFFF


def _connect(path: Path, mode: str) -> sqlite3.Connection:
    escaped = "".join(f"%{byte:02x}" for byte in os.fsencode(path))
    return sqlite3.connect(f"file:{escaped}?{mode}", uri=True, check_same_thread=False, isolation_level=None)


class _Waiting:
    """The unwritten rows of one table."""

    def __init__(self, kind: type[Row]) -> None:
        self._kind, self._values_of = kind, _VALUES[kind]
        self._values: list[object] = []
        self._counted = [(counts, list[Key]()) for counts in COUNTS if counts.kind is kind]

    def add(self, rows: Iterable[Row]) -> int:
        """Return how many values now wait."""
        for row in rows:
            self._values += self._values_of(row)
            for counts, keys in self._counted:
                keys.append(counts.key_of(row))
        return len(self._values)

    def write(self, db: sqlite3.Connection) -> None:
        """Write many rows to a statement, since each statement opens every index and lets go of the interpreter."""
        values, width, start = self._values, len(_COLUMNS[self._kind]), 0
        for rows in (_ROWS_IN_STATEMENT, 1):
            starts = range(start, len(values) - rows * width + 1, rows * width)
            statement = f"REPLACE INTO {TABLES[self._kind]} VALUES " + ", ".join([f"({', '.join('?' * width)})"] * rows)
            if starts:
                db.executemany(statement, (values[at : at + starts.step] for at in starts))
                start = starts[-1] + starts.step
        for counts, keys in self._counted:
            db.executemany(*counts.addition(keys))


def padded(choices: Sequence[object]) -> list[object]:
    """Return up to `AT_ONCE` choices as the values of `ANY_OF`."""
    return [*choices, *[None] * (AT_ONCE - len(choices))]


def choices_of(choices: Sequence[object]) -> Iterator[list[object]]:
    """Yield any number of choices as the values of `ANY_OF`, for one query after another."""
    return (padded(choices[start : start + AT_ONCE]) for start in range(0, len(choices), AT_ONCE))


class Store:
    """It starts empty. Any thread may use it, and `with store:` keeps the others out."""

    def __init__(self) -> None:
        self._lock, self._wanted = threading.RLock(), False
        self._db: sqlite3.Connection | None = None
        self._scratch: Path | None = None
        self._waiting: dict[type[Row], _Waiting] = {}
        self.ranks: dict[int, int] = {}
        """By its number, each file's place. It is empty while the numbers themselves are in order."""
        self.removals = 0
        """Grows when rows are taken back, after which their ids may go to other rows."""

    def __enter__(self) -> sqlite3.Connection:
        if not self._lock.acquire(blocking=False):
            self._wanted = True
            self._lock.acquire()
        if self._db is None:
            self._db = _connect(Path("empty"), "mode=memory")
            self._db.executescript("".join(schema.statements()))
        return self._db

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        self._lock.release()
        if error and isinstance(error, sqlite3.Error):
            raise StoreError(error) from error

    def let_readers_in(self) -> None:
        """Step out of `with store:` for as long as the screen has work."""
        self._lock.release()
        try:
            if self._wanted:  # a lock does not go to the thread that has waited longest
                self._wanted = False
                time.sleep(_HAND_OVER_SECONDS)
            give_way()
        finally:
            self._lock.acquire()

    @contextmanager
    def released(self) -> Iterator[None]:
        """Step out of `with store:` for work that does not touch the tables."""
        self._lock.release()
        try:
            yield
        finally:
            self._lock.acquire()

    # Its file

    def open(self, folder: Path, version: int) -> bool:
        """Take the published index of a folder, unless it is absent, damaged or of another version."""
        with suppress(OSError, sqlite3.Error):
            checksum, published = _checksum(folder / NAME), _connect(folder / NAME, "immutable=1")
            marks = [published.execute(f"PRAGMA {name}").fetchone()[0] for name in ("user_version", "application_id")]
            if marks == [version, checksum]:
                with self._lock:
                    self._db = published
                return True
        return False

    @property
    def writable(self) -> bool:
        return self._scratch is not None

    def write_to(self, scratch: Path) -> None:
        """Go on in a private copy."""
        with self as old:
            self._scratch, new = scratch, _connect(scratch, "nolock=1")
            new.executescript(_PRAGMAS)
            old.backup(new)
            old.close()
            self._db = new
            new.execute("BEGIN")

    def publish(self, version: int) -> None:
        assert self._scratch
        self.execute("COMMIT")
        try:
            self.execute(f"PRAGMA application_id = {_checksum(self._scratch)}")
            self.execute(f"PRAGMA user_version = {version}")
            with self._scratch.open("rb") as file:
                os.fsync(file.fileno())
            self._scratch.replace(self._scratch.with_name(NAME))
        except OSError as error:
            raise StoreError(error) from error
        self._scratch = None

    def close(self) -> None:
        with self._lock:
            if self._db:
                self._db.close()
            if self._scratch:
                with suppress(OSError):
                    self._scratch.unlink()

    # Its rows

    def save(self, row: Row) -> None:
        """Add a row, or replace the one with its id. Rows are written in bulk, before the next statement."""
        self.save_all(type(row), (row,))

    def save_all(self, kind: type[Row], rows: Iterable[Row]) -> None:
        waiting = self._waiting.get(kind) or self._waiting.setdefault(kind, _Waiting(kind))
        if waiting.add(rows) > _MOST_WAITING:
            self.execute("")

    def execute(self, statement: str, *values: object) -> sqlite3.Cursor:
        with self as db:
            while self._waiting:
                self._waiting.popitem()[1].write(db)
            return db.execute(statement, values)

    def execute_many(self, statement: str, rows: Iterable[Sequence[object]]) -> None:
        with self as db:
            self.execute("")
            db.executemany(statement, rows)

    def delete(self, table: str, where: str, *values: object) -> None:
        self.removals += self.execute(f"DELETE FROM {table} WHERE {where}", *values).rowcount

    def query(self, query: str, *values: object) -> list[Any]:
        with self:
            return self.execute(query, *values).fetchall()

    def value(self, query: str, *values: object) -> Any:
        """Return the first value that a query gives, or None."""
        return next((row[0] for row in self.query(query, *values)), None)

    def rows(self, kind: type[R], where: str, *values: object) -> list[R]:
        return list(starmap(kind, self.query(f"SELECT * FROM {TABLES[kind]} WHERE {where}", *values)))

    def among(self, kind: type[R], where: str, *values: object, choices: Sequence[object]) -> Iterator[R]:
        """Yield the rows that meet a condition which ends in `ANY_OF` some choices."""
        for some in choices_of(choices):
            yield from self.rows(kind, where, *values, *some)

    def slices(self, table: str, first: int = -_LARGEST_ID, last: int = _LARGEST_ID) -> Iterator[tuple[int, int]]:
        """Cut a range of ids into ranges of so few rows that a query of one does not keep the screen waiting."""
        query = f"SELECT max(id) FROM (SELECT id FROM {table} WHERE id BETWEEN ? AND ? ORDER BY id LIMIT ?)"
        while (end := self.value(query, first, last, _ROWS_IN_SLICE)) is not None:
            yield first, end
            first = end + 1

    def columns(self, names: Sequence[str], query: str, *values: object) -> list[list[int]]:
        """Return some columns of a query. As one text, a million numbers take a tenth of the time."""
        texts = self.query(f"SELECT {', '.join(f'group_concat({name})' for name in names)} FROM ({query})", *values)[0]
        return [orjson.loads(f"[{text or ''}]") for text in texts]

    def numbers(self, query: str, *values: object) -> list[int]:
        """Return the column `id` of a query."""
        return self.columns(["id"], query, *values)[0]

    def ids(self, table: str, where: str, *values: object) -> list[int]:
        """Return the ids of some rows, in log order."""
        found = self.numbers(f"SELECT id FROM {table} WHERE {where}", *values)
        return sorted(found, key=self.order if self.ranks else None)

    def order(self, some_id: int) -> tuple[int, int]:
        """Return the key by which rows sort in log order."""
        number = some_id >> FILE_BITS
        return self.ranks.get(number, number), some_id
