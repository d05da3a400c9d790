"""Fuzzy search over a catalog's tests, targets and messages. Names are taken in as searches need them."""

import threading
from array import array
from collections.abc import Callable, Iterator

from explorer.analysis.fuzzy import Names
from explorer.index.catalog import Catalog
from explorer.model.runs import Failure
from explorer.pacing import give_way
from explorer.workspace.lists import Targets, Tests, columns
from explorer.workspace.views import Hit

_FAILURE, _MESSAGE, _LISTED_TARGET, _PASSED_TARGET, _TEST = range(5)
_SLICE = 2000


class Finder:
    def __init__(self, catalog: Catalog, lock: threading.RLock) -> None:
        self.catalog, self.retractions, self._catalog_lock = catalog, catalog.retractions, lock
        self._names, self._lock = Names(), threading.Lock()
        self._seen: set[int] = set()
        self._origins = array("q")
        """For each name: its kind, the number of its owner, and its row."""
        self._failures: list[Failure] = []
        self._taken_targets = self._taken_passes = 0
        self._taken_blocks: list[int] = []
        self._rest: Iterator[None] = iter(())

    def _add(self, kind: int, owner: int, names: list[str], first_row: int = 0) -> None:
        fresh, seen, salt = [], self._seen, kind in (_LISTED_TARGET, _PASSED_TARGET)
        for row, name in enumerate(names, first_row):
            if name and (key := hash(name) + salt) not in seen:
                seen.add(key)
                fresh.append(name)
                self._origins.extend((kind, owner, row))
        self._names.add(fresh)

    def _take_new(self) -> Iterator[None]:
        """Add the names that arrived since the last search, failures first, pausing often."""
        catalog = self.catalog
        with self._catalog_lock:
            taken, self._failures = len(self._failures), list(catalog.failures.values())
            targets, passes, attempts = list(catalog.targets), list(catalog.passed_targets), list(catalog.attempts)
        for start in range(taken, len(self._failures), _SLICE):
            self._add(_FAILURE, 0, [f.test or "" for f in self._failures[start : start + _SLICE]], start)
            yield
        self._add(_LISTED_TARGET, 0, [t.name for t in targets[self._taken_targets :]], self._taken_targets)
        yield
        for start in range(taken, len(self._failures), _SLICE):
            self._add(_MESSAGE, 0, [f.message for f in self._failures[start : start + _SLICE]], start)
            yield
        self._taken_blocks += [0] * (len(attempts) - len(self._taken_blocks))
        for number, attempt in enumerate(attempts):
            blocks = attempt.blocks
            row = sum(block.rows for block in blocks[: self._taken_blocks[number]])
            for block in blocks[self._taken_blocks[number] :]:
                self._add(_TEST, number, columns(block).names, row)
                yield
                row += block.rows
            self._taken_blocks[number] = len(blocks)
        for number in range(self._taken_passes, len(passes)):
            self._add(_PASSED_TARGET, number, columns(passes[number][0]).names)
            yield
        self._taken_targets, self._taken_passes = len(targets), len(passes)

    def catch_up(self, *, stale: bool, cancelled: Callable[[], bool]) -> bool:
        """Take in names until all are there. A cancelled call leaves the rest to the next."""
        with self._lock:
            for again in (False, True)[: 1 + stale]:
                self._rest = self._take_new() if again else self._rest
                for _ in self._rest:
                    give_way()
                    if cancelled():
                        return False
        return True

    def search(
        self, query: str, limit: int, cancelled: Callable[[], bool], tests: Tests, targets: Targets
    ) -> list[Hit]:
        hits = []
        for number, name, positions in self._names.search(query, limit, cancelled):
            kind, owner, row = self._origins[3 * number : 3 * number + 3]
            if kind in (_FAILURE, _MESSAGE):
                failure, word = self._failures[row], "test" if kind == _FAILURE else "message"
                hits.append(Hit(name, word, positions, failure.status, failure, failure.attempt.target, None))
            elif kind == _TEST:
                test = tests[position := tests.position(owner, row)]
                hits.append(Hit(name, "test", positions, test.status, None, test.attempt.target, position))
            elif kind == _PASSED_TARGET:
                hits.append(Hit(name, "target", positions, "passed", None, name, targets.firsts[owner] + row))
            else:
                target = self.catalog.targets[row]
                first = (
                    next((f for f in self._failures if f.attempt.target == name), None)
                    if target.status != "passed"
                    else None
                )
                hits.append(Hit(name, "target", positions, target.status, first, name, targets.first.index(target)))
        return hits
