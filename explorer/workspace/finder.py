"""Fuzzy search over tests, targets and messages. Names are taken in as searches need them."""

import threading
from array import array
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import count, repeat
from typing import Any

from explorer.analysis.fuzzy import Names
from explorer.pacing import give_way
from explorer.store.database import ANY_OF, AT_ONCE, padded
from explorer.store.passes import blocks_of, unpacked
from explorer.store.rows import FILE_BITS
from explorer.workspace.records import Records
from explorer.workspace.views import Hit

_FAILURE, _MESSAGE, _NAMED_TARGET, _PASSED_TARGET, _TEST = range(5)


class Finder:
    """It holds while no row is taken back."""

    def __init__(self, records: Records) -> None:
        self._store, self.removals = records.store, records.store.removals
        self._names, self._lock = Names(), threading.Lock()
        self._seen: set[int] = set()
        self._origins = array("q")
        """For each name: its kind, the row that holds it, and its place among that row's packed names."""
        self._last_taken: dict[tuple[int, int], int] = {}
        """By kind and file, the last row whose name was taken."""
        self._packed_taken: dict[int, int] = {}
        self._rest: Iterator[None] = iter(())
        self._version = -1

    def _add(self, kind: int, names: Sequence[str | None], origins: Iterator[tuple[int, int]]) -> None:
        fresh, seen, salt = [], self._seen, kind in (_NAMED_TARGET, _PASSED_TARGET)
        for name, origin in zip(names, origins, strict=False):
            if name and (key := hash(name) + salt) not in seen:
                seen.add(key)
                fresh.append(name)
                self._origins.extend((kind, *origin))
        self._names.add(fresh)

    def _pages(self, table: str, columns: str, ids: list[int]) -> Iterator[list[Any]]:
        for start in range(0, len(ids), AT_ONCE):
            query = f"SELECT id, {columns} FROM {table} WHERE id {ANY_OF}"
            yield self._store.query(query, *padded(ids[start : start + AT_ONCE]))

    def _take_new(self) -> Iterator[None]:
        """Add the names that arrived since the last search, failures first, pausing often."""
        store = self._store
        for kind, table, column, where in (
            (_FAILURE, "failures", "test", "counted"),
            (_NAMED_TARGET, "targets", "name", "name NOTNULL"),
            (_MESSAGE, "failures", "message", "counted"),
        ):
            ids = [at for at in store.ids(table, where) if at > self._last_taken.get((kind, at >> FILE_BITS), 0)]
            for rows in self._pages(table, column, ids):
                self._add(kind, [name for _, name in rows], ((at, 0) for at, _ in rows))
                self._last_taken.update(((kind, at >> FILE_BITS), at) for at, _ in rows)
                yield
        for kind, table, where in ((_TEST, "attempts", "passes"), (_PASSED_TARGET, "targets", "blocks NOTNULL")):
            for rows in self._pages(table, "blocks", store.ids(table, where)):
                for owner, blocks in rows:
                    first = 0
                    for block in blocks_of(owner, blocks):
                        if first >= self._packed_taken.get(owner, 0):
                            self._add(kind, unpacked(store, block).names, zip(repeat(owner), count(first)))
                            self._packed_taken[owner] = first + block.rows
                            yield
                        first += block.rows

    def catch_up(self, version: int, cancelled: Callable[[], bool]) -> bool:
        """Take in names until all are there. A cancelled call leaves the rest to the next."""
        with self._lock:
            if version != self._version:
                self._version, self._rest = version, self._take_new()
            for _ in self._rest:
                give_way()
                if cancelled():
                    return False
        return True

    def search(self, query: str, limit: int, cancelled: Callable[[], bool], records: Records) -> list[Hit]:
        hits = []
        for number, name, positions in self._names.search(query, limit, cancelled):
            with suppress(LookupError, ValueError):  # its row has just been taken back
                hits.append(_hit(records, name, positions, *self._origins[3 * number : 3 * number + 3]))
        return hits


def _hit(records: Records, name: str, positions: tuple[int, ...], kind: int, owner: int, row: int) -> Hit:
    if kind in (_FAILURE, _MESSAGE):
        (failure,) = records.failures_at([owner])
        word = "test" if kind == _FAILURE else "message"
        return Hit(name, word, positions, failure.status, failure, failure.attempt.target, None)
    if kind == _TEST:
        own = records.tests_of([owner])[owner]
        test, (tests, by_attempt) = own[place := own.place_of(row)], records.tests
        position = tests.first_of(by_attempt.place_of(owner)) + place
        return Hit(name, "test", positions, test.status, None, test.attempt.target, position)
    named = records.named_targets
    if kind == _PASSED_TARGET:
        passed, by_block = records.passed_targets
        position = len(named) + passed.first_of(by_block.place_of(owner)) + row
        return Hit(name, "target", positions, "passed", None, name, position)
    target = named[position := named.place_of(owner)]
    failures = (
        failure for attempt in records.attempts_of(target) for failure in records.failures("attempt = ?", attempt.row)
    )
    return Hit(name, "target", positions, target.status, next(failures, None), name, position)
