"""Lazy lists of tests and targets. Passing ones stay packed in the index until a page of them is asked for."""

from abc import abstractmethod
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import TypeVar, overload

from explorer.index.batch import Columns, columns_of
from explorer.index.ledger import Block, IndexedAttempt
from explorer.index.store import Part
from explorer.model.runs import Failure, Target, Test
from explorer.pacing import give_way

T = TypeVar("T")
_SLOWEST_SLICE = 2000


@lru_cache(maxsize=4)
def _body(part: Part) -> bytes:
    return part.body()


@lru_cache(maxsize=16)
def columns(block: Block) -> Columns:
    return columns_of(_body(block.part)[block.start : block.end])


class _Made(Sequence[T]):
    """A sequence that makes each item when it is asked for.

    None refers to itself: a log that is being read gives many, and the collector that would free them is off then.
    """

    _length: int

    @abstractmethod
    def _item(self, at: int) -> T: ...

    def __len__(self) -> int:
        return self._length

    @overload
    def __getitem__(self, at: int) -> T: ...
    @overload
    def __getitem__(self, at: slice) -> list[T]: ...
    def __getitem__(self, at: int | slice) -> T | list[T]:
        places = range(self._length)[at]
        return self._item(places) if isinstance(places, int) else [self._item(place) for place in places]


class Lazy(_Made[T]):
    def __init__(self, length: int, item: Callable[[int], T]) -> None:
        self._length, self._make = length, item

    def _item(self, at: int) -> T:
        return self._make(at)


def _failed(failure: Failure) -> Test:
    return Test(failure.test or "", failure.status, failure.seconds, failure.attempt, failure)


def _passed(attempt: IndexedAttempt, rows: Columns, row: int) -> Test:
    time = rows.times[row]
    return Test(rows.names[row], rows.status(row), float(time) / 1000 if time else None, attempt)


def failed_tests(failures: Sequence[Failure]) -> Sequence[Test]:
    named = [failure for failure in failures if failure.test is not None]
    return Lazy(len(named), lambda at: _failed(named[at]))


class _AttemptTests:
    """The tests of one attempt, with its failures at their places among the packed rows."""

    def __init__(self, attempt: IndexedAttempt, count: int) -> None:
        self.attempt, self.blocks = attempt, attempt.blocks
        self.firsts = [0, *accumulate(block.rows for block in self.blocks)]
        named = [failure for failure in attempt.failures if failure.test is not None]
        self.failures = sorted(named[:count], key=lambda failure: failure.ordinal)
        self.places = [failure.ordinal + number for number, failure in enumerate(self.failures)]

    def at(self, place: int) -> Test:
        before = bisect_left(self.places, place)
        if before < len(self.places) and self.places[before] == place:
            return _failed(self.failures[before])
        block = bisect_right(self.firsts, place - before) - 1
        return _passed(self.attempt, columns(self.blocks[block]), place - before - self.firsts[block])

    def place_of(self, row: int) -> int:
        return row + bisect_right(self.failures, row, key=lambda failure: failure.ordinal)

    def __iter__(self) -> Iterator[Test]:
        failures = self.failures[::-1]
        for first, block in zip(self.firsts, self.blocks, strict=False):
            rows = columns(block)
            for row in range(block.rows):
                while failures and failures[-1].ordinal <= first + row:
                    yield _failed(failures.pop())
                yield _passed(self.attempt, rows, row)
        yield from map(_failed, reversed(failures))


class Tests(_Made[Test]):
    """Every test of some attempts, in log order."""

    def __init__(self, attempts: Sequence[IndexedAttempt], earlier: "Tests | None" = None) -> None:
        """`earlier` is the list of the same attempts before more were read. Its finished part is not counted again."""
        self._attempts, kept = list(attempts), earlier._finished if earlier else 0
        fresh = self._attempts[kept:]
        failed = [len([f for f in attempt.failures if f.test is not None]) for attempt in fresh]
        sizes = (sum(attempt.counts.values()) + count for attempt, count in zip(fresh, failed, strict=True))
        self._failed: array[int] = (earlier._failed[:kept] if earlier else array("I")) + array("I", failed)
        self._firsts: array[int] = earlier._firsts[:kept] if earlier else array("q")
        self._firsts.extend(accumulate(sizes, initial=earlier._firsts[kept] if earlier else 0))
        # The last attempt may be a result list that is still being read.
        running = (number for number, attempt in enumerate(fresh) if attempt.ending == "running")
        self._finished: int = kept + next(running, max(0, len(fresh) - 1))
        self._length, own, named = self._firsts[-1], self._attempts, self._failed
        self._of = lru_cache(maxsize=64)(lambda number: _AttemptTests(own[number], named[number]))

    def _item(self, at: int) -> Test:
        number = bisect_right(self._firsts, at) - 1
        return self._of(number).at(at - self._firsts[number])

    def __iter__(self) -> Iterator[Test]:
        for attempt, named in zip(self._attempts, self._failed, strict=True):
            yield from _AttemptTests(attempt, named)

    def position(self, attempt: int, row: int) -> int:
        """Return the place of one of the packed rows of the attempt with this number."""
        return self._firsts[attempt] + self._of(attempt).place_of(row)

    def slowest(self, cancelled: Callable[[], bool]) -> Sequence[Test]:
        """Return the tests by falling duration. Durations repeat, so they are bucketed rather than sorted."""
        buckets: dict[float, array[int]] = {}
        for place, test in zip(range(len(self)), self, strict=False):
            key = -1.0 if test.seconds is None else test.seconds
            (buckets.get(key) or buckets.setdefault(key, array("q"))).append(place)
            if place % _SLOWEST_SLICE == 0:
                give_way()
                if cancelled():
                    return []
        order = array("q")
        for key in sorted(buckets, reverse=True):
            order += buckets[key]
        return Lazy(len(order), lambda at: self[order[at]])


class Targets(_Made[Target]):
    """The targets with records of their own, and then the packed passes."""

    def __init__(self, first: list[Target], passed: list[tuple[Block, int]]) -> None:
        self.first, self.passed = first, list(passed)
        self.firsts = list(accumulate((block.rows for block, _ in passed), initial=len(first)))
        self._length = self.firsts[-1]

    def _item(self, at: int) -> Target:
        if at < len(self.first):
            return self.first[at]
        number = bisect_right(self.firsts, at) - 1
        block, build = self.passed[number]
        rows, row = columns(block), at - self.firsts[number]
        return Target(rows.names[row], "passed", build, float(rows.times[row]) if rows.times[row] else None)
