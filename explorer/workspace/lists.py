"""Lazy lists. They hold only the ids of their rows, and read a page of those when it is asked for.

A row may be taken back while a log is read. Asking an older list for it raises LookupError, and iterating skips it.
"""

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import accumulate, chain
from typing import TypeVar

from explorer.model.lazy import Lazy, Made
from explorer.model.runs import Attempt, Failure, Target, Test
from explorer.pacing import give_way
from explorer.store.database import AT_ONCE, Store
from explorer.store.passes import Block, Columns, recalled, unpacked

T = TypeVar("T")
_SLOWEST_SLICE = 2000


class Paged(Made[T]):
    """The records of some rows. Make it inside `with store:`, so that its first item is always there."""

    def __init__(self, ids: Iterable[int], read: Callable[[Sequence[int]], dict[int, T]]) -> None:
        self.ids, self._read = array("q", ids), read
        self._length = len(self.ids)
        self._first = read(self.ids[:1])
        self._page = lru_cache(maxsize=8)(lambda start, ids=self.ids: read(ids[start : start + AT_ONCE]))

    def _item(self, at: int) -> T:
        page = self._page(at - at % AT_ONCE) if at else self._first
        return page[self.ids[at]]

    def place_of(self, row: int) -> int:
        """Return where a row is in the list, or raise ValueError."""
        at = bisect_left(self.ids, row)  # most lists are sorted
        return at if self.ids[at : at + 1] == array("q", [row]) else self.ids.index(row)

    def __iter__(self) -> Iterator[T]:
        for start in range(0, self._length, AT_ONCE):
            give_way()
            page = self._read(ids := self.ids[start : start + AT_ONCE])
            yield from (page[each] for each in ids if each in page)


def picked(items: Sequence[T], places: Iterable[int]) -> Sequence[T]:
    """Return some items of a list. Those of a lazy one stay unread."""
    if isinstance(items, Paged):
        return Paged((items.ids[place] for place in places), items._read)
    return [items[place] for place in places]


class Joined(Made[T]):
    """Many lists end to end, each made when it is reached."""

    def __init__(self, sizes: Iterable[int], parts: Sequence[Sequence[T]]) -> None:
        self._firsts, self._parts = array("q", accumulate(sizes, initial=0)), parts
        self._length = self._firsts[-1]

    def _item(self, at: int) -> T:
        number = bisect_right(self._firsts, at) - 1
        return self._parts[number][at - self._firsts[number]]

    def __iter__(self) -> Iterator[T]:
        return chain.from_iterable(self._parts)

    def first_of(self, part: int) -> int:
        return self._firsts[part]


def failed_test(failure: Failure) -> Test:
    return Test(failure.test or "", failure.status, failure.seconds, failure.attempt, failure)


def _seconds(rows: Columns, row: int, unit: float) -> float | None:
    return float(rows.times[row]) / unit if rows.times[row] else None


class AttemptTests(Made[Test]):
    """The tests of one attempt, with its failures at their places among the packed rows."""

    def __init__(
        self,
        store: Store,
        attempt: Attempt,
        blocks: list[Block],
        failures: Callable[[], tuple[Sequence[int], Sequence[Failure]]],
    ) -> None:
        """`failures` gives those that have a test, and for each how many packed rows come before it."""
        self._store, self.attempt, self.blocks, self._read_failures = store, attempt, blocks, failures
        self._firsts = [0, *accumulate(block.rows for block in blocks)]
        self._length = sum(attempt.counts.values())

    @cached_property
    def _failures(self) -> tuple[Sequence[int], Sequence[Failure]]:
        return self._read_failures() if self.attempt.failures else ((), ())

    def _passed(self, rows: Columns, row: int) -> Test:
        return Test(rows.names[row], rows.status(row), _seconds(rows, row, 1000), self.attempt)

    def _item(self, at: int) -> Test:
        ordinals, failures = self._failures
        before = bisect_left(range(len(ordinals)), at, key=lambda number: ordinals[number] + number)
        if before < len(ordinals) and ordinals[before] + before == at:
            return failed_test(failures[before])
        row = at - before
        block = bisect_right(self._firsts, row) - 1
        return self._passed(recalled(self._store, self.blocks[block]), row - self._firsts[block])

    def place_of(self, row: int) -> int:
        return row + bisect_right(self._failures[0], row)

    def __iter__(self) -> Iterator[Test]:
        failures = zip(*self._failures, strict=False)
        waiting = next(failures, None)
        for first, block in zip(self._firsts, self.blocks, strict=False):
            rows = unpacked(self._store, block)
            for row in range(block.rows):
                while waiting and waiting[0] <= first + row:
                    yield failed_test(waiting[1])
                    waiting = next(failures, None)
                yield self._passed(rows, row)
        yield from (failed_test(failure) for _, failure in chain([waiting] if waiting else (), failures))


class PassedTargets(Made[Target]):
    def __init__(self, store: Store, block: Block, build: int) -> None:
        self._store, self.block, self._build, self._length = store, block, build, block.rows

    def _item(self, at: int) -> Target:
        rows = recalled(self._store, self.block)
        return Target(rows.names[at], "passed", self._build, _seconds(rows, at, 1))

    def __iter__(self) -> Iterator[Target]:
        rows = unpacked(self._store, self.block)
        return (Target(name, "passed", self._build, _seconds(rows, at, 1)) for at, name in enumerate(rows.names))


def slowest(tests: Sequence[Test], cancelled: Callable[[], bool]) -> Sequence[Test]:
    """Return tests by falling duration. Durations repeat, so they are bucketed rather than sorted."""
    buckets: dict[float, array[int]] = {}
    for place, test in zip(range(len(tests)), tests, strict=False):
        key = -1.0 if test.seconds is None else test.seconds
        (buckets.get(key) or buckets.setdefault(key, array("q"))).append(place)
        if place % _SLOWEST_SLICE == 0:
            give_way()
            if cancelled():
                return []
    order = array("q", chain.from_iterable(buckets[key] for key in sorted(buckets, reverse=True)))
    return Lazy(len(order), lambda at: tests[order[at]])
