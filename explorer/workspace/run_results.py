"""Reads one run's index into a column of the history's grid."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import orjson
from numpy.typing import NDArray

from explorer.analysis.verdicts import ABSENT, CUT, FAILS, FAILURE_CODES, FLAKY, PASSED, PASSES, PRESUMED
from explorer.model.runs import STATUS_CODES
from explorer.pacing import give_way
from explorer.runners.registry import test_key
from explorer.store.database import Store
from explorer.store.passes import passes_of
from explorer.store.rows import TargetRow
from explorer.workspace.known import CUT_GROUP

BUILT = b"B"
"""The cell of a target that ran and failed, in tests that have rows of their own."""
_NOT_FAILING = b"".join(STATUS_CODES[status] for status in ("running", "skipped", "xfailed", "xpassed", "passed"))
_BY_WEIGHT = np.frombuffer(ABSENT + BUILT + PRESUMED + _NOT_FAILING + FLAKY + CUT + FAILS[:-1], np.uint8)
"""Where a run holds a test several times, its cell is the last of these."""
_WEIGHTS = np.zeros(256, np.uint8)
_WEIGHTS[_BY_WEIGHT] = np.arange(len(_BY_WEIGHT))
_FAILURES = """SELECT failures.id, target, test, group_id, failures.status, retries, seconds, digest, kind,
    attempts.runner FROM failures JOIN attempts ON attempts.id = attempt JOIN groups ON groups.id = group_id
    WHERE counted"""

Suite = tuple[str | None, str]
"""A target, or None, and the runner of its attempts."""


class RowNumbers:
    """Gives each test of any run its row. So it does each target, and each symptom outside any test or target."""

    def __init__(self) -> None:
        self.tests: list[str | None] = []
        """As the first run to be read spells them."""
        self.targets: list[str | None] = []
        self._by_name: dict[str | None, dict[str, int]] = {}
        """By target. Each holds a test's key and its spellings, since looking up is quicker than making a key."""
        self._outside_tests: dict[str | int, int] = {}

    def __len__(self) -> int:
        return len(self.tests)

    def _added(self, target: str | None, test: str | None) -> int:
        self.tests.append(test)
        self.targets.append(target)
        return len(self.tests) - 1

    def of_tests(self, target: str | None, names: Sequence[str]) -> list[int]:
        rows = self._by_name.setdefault(target, {})
        try:
            return list(map(rows.__getitem__, names))
        except KeyError:
            for name in (name for name in names if name not in rows):
                if (key := test_key(name)) not in rows:
                    rows[key] = self._added(target, name)
                rows[name] = rows[key]
        return list(map(rows.__getitem__, names))

    def outside_tests(self, target: str | None, group: int = 0) -> int:
        if (key := target or group) not in self._outside_tests:
            self._outside_tests[key] = self._added(target, None)
        return self._outside_tests[key]


class Failed(NamedTuple):
    """One failure in a run's index."""

    row: int
    """In the grid."""
    id: int
    """In the index."""
    cell: bytes
    seconds: float | None
    values: int | None
    """For a mismatch, a number that is equal where the compared values are."""
    suite: Suite


class Tally(NamedTuple):
    tests: int
    failures: int
    unnamed_passes: int


class Column(NamedTuple):
    """One run. It has no cells for the tests that only runs read later have."""

    cells: NDArray[np.uint8]
    seconds: NDArray[np.float32]
    tallies: dict[Suite, Tally]
    """Of the suites that count passes and do not name them, and of those that hold failures."""
    has_passes: bool


def failures_in(store: Store, rows: RowNumbers) -> Iterator[Failed]:
    for at, target, test, group, status, retries, seconds, digest, kind, runner in store.query(_FAILURES):
        row = rows.of_tests(target, [test])[0] if test else rows.outside_tests(target, group)
        cell = FLAKY if retries == "flaky" else CUT if group == CUT_GROUP else FAILURE_CODES[status]
        yield Failed(row, at, cell, seconds, digest if kind == "mismatch" else None, (target, runner))


def _tallies(store: Store) -> dict[Suite, Tally]:
    tests, failures, unnamed = Counter[Suite](), Counter[Suite](), Counter[Suite]()
    for target, runner, named, failed, unlisted in store.query(
        "SELECT target, runner, tests, failures, unlisted FROM attempts"
    ):
        counts = orjson.loads(unlisted)
        tests[target, runner] += named + sum(counts.values())
        failures[target, runner] += failed + sum(counts.get(status, 0) for status in FAILURE_CODES)
        unnamed[target, runner] += counts.get("passed", 0)
    return {
        suite: Tally(count, failures[suite], unnamed[suite])
        for suite, count in tests.items()
        if failures[suite] or unnamed[suite]
    }


class _Results:
    """Every execution in a run, in three lists."""

    def __init__(self) -> None:
        self._rows: list[int] = []
        self._cells = bytearray()
        self._seconds: list[float] = []

    def add(self, row: int, cell: bytes, seconds: float | None) -> None:
        self._rows.append(row)
        self._cells += cell
        self._seconds.append(np.nan if seconds is None else seconds)

    def add_block(self, rows: list[int], cells: bytes, times: Sequence[bytes], unit: float) -> None:
        self._rows += rows
        self._cells += cells
        self._seconds += [float(each) / unit if each else np.nan for each in times]

    def by_row(self, count: int) -> tuple[NDArray[np.uint8], NDArray[np.float32]]:
        """Return each row's gravest cell, and the shortest time among its executions that ended so."""
        rows, weights = np.array(self._rows, np.intp), _WEIGHTS[np.frombuffer(self._cells, np.uint8)]
        gravest, seconds = np.zeros(count, np.uint8), np.full(count, np.nan, np.float32)
        np.maximum.at(gravest, rows, weights)
        chosen = weights == gravest[rows]
        np.fmin.at(seconds, rows[chosen], np.array(self._seconds, np.float32)[chosen])
        return _BY_WEIGHT[gravest], seconds


def read_column(store: Store, rows: RowNumbers, failures: Sequence[Failed]) -> Column:
    results = _Results()
    naming: set[str | None] = set()
    for attempt, target, blocks in store.query("SELECT id, target, blocks FROM attempts WHERE passes"):
        naming.add(target)
        for block in passes_of(store, attempt, blocks):
            give_way()
            results.add_block(rows.of_tests(target, block.names), block.statuses, block.times, 1000)
    for failed in failures:
        results.add(failed.row, failed.cell, failed.seconds)
    for each in store.rows(TargetRow, "status IN ('passed', 'flaky', 'failed', 'timeout')"):
        timed = [(each.name, each.seconds)] if each.name else []
        for block in passes_of(store, each.id, each.blocks):
            timed += zip(block.names, (float(took) if took else None for took in block.times), strict=True)
        for name, seconds in timed:
            if each.status == "passed" and name not in naming:
                results.add(rows.outside_tests(name), PRESUMED, seconds)
            else:  # Its time is that of its tests, which have their own rows.
                results.add(rows.outside_tests(name), PASSED if each.status in ("passed", "flaky") else BUILT, None)
    (cells, times), tallies = results.by_row(len(rows)), _tallies(store)
    has_passes = np.isin(cells, list(PASSES)).any() or any(tally.unnamed_passes for tally in tallies.values())
    return Column(cells, times, tallies, bool(has_passes))
