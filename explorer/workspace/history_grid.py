"""The cells of every test in every run, five bytes each, and the stories that they tell."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from explorer.analysis import steps, verdicts
from explorer.analysis.verdicts import ABSENT, FAILS, FAILURE_CODES, PASSED, PASSES, PRESUMED
from explorer.pacing import give_way
from explorer.workspace.run_results import BUILT, Column, RowNumbers, Suite
from explorer.workspace.stories import Cause, Run, Story

ROWS_AT_ONCE = 2000
SIMILAR_SIZE = 0.9
"""A suite that counts this share of its usual tests has not stopped early."""
_PASSES = np.frombuffer(PASSES, np.uint8)


def _rounded(seconds: NDArray[np.float32]) -> list[float | None]:
    """Drop the digits that four bytes add."""
    return [None if took != took else float(f"{took:.7g}") for took in seconds.tolist()]


class Grid:
    def __init__(self, runs: int) -> None:
        self.rows = RowNumbers()
        self.columns: list[Column | None] = [None] * runs
        self.causes: dict[int, Cause] = {}
        self.suites: dict[int, Suite] = {}
        """These two hold each row that has failed in any run."""

    def _block(self, rows: Sequence[int]) -> tuple[NDArray[np.uint8], NDArray[np.float32]]:
        """Return the cells and the seconds of some rows."""
        give_way()
        wanted, shape = np.array(rows, np.intp), (len(rows), len(self.columns))
        cells, seconds = np.zeros(shape, np.uint8), np.full(shape, np.nan, np.float32)
        for at, column in enumerate(self.columns):
            if column:
                held = wanted < len(column.cells)
                cells[held, at], seconds[held, at] = column.cells[wanted[held]], column.seconds[wanted[held]]
        return cells, seconds

    def _cells(self, rows: Sequence[int]) -> Iterator[tuple[int, bytes]]:
        for start in range(0, len(rows), ROWS_AT_ONCE):
            some = rows[start : start + ROWS_AT_ONCE]
            yield from zip(some, map(bytes, self._block(some)[0]), strict=True)

    def seconds_of(self, row: int) -> list[float | None]:
        held = (column.seconds[row] if column and row < len(column.seconds) else np.nan for column in self.columns)
        return _rounded(np.fromiter(held, np.float32))

    def _story(self, row: int, cells: bytes, verdict: verdicts.Verdict) -> Story:
        test, target = self.rows.tests[row], self.rows.targets[row]
        if test is None and target:  # A target's own verdict is printed, whether its tests are or not.
            cells = cells.replace(PRESUMED, PASSED).replace(BUILT, ABSENT)
        return Story(row, test, target, cells, *verdict, cause=self.causes.get(row))

    def count_tests(self) -> int:
        return len(self.rows) - self.rows.tests.count(None)

    # Failures

    def failure_stories(self, runs: Sequence[Run], *, matrix: bool) -> list[Story]:
        targets = {target for row in self.causes if (target := self.rows.targets[row])}
        of_targets = dict(self._cells([self.rows.outside_tests(target) for target in targets]))
        built = self._built(runs)
        stories: list[Story] = []
        filled: dict[tuple[bytes, Suite], bytes] = {}
        for row, cells in self._cells(sorted(self.causes)):
            test, target, is_build = self.rows.tests[row], self.rows.targets[row], False
            if test and ABSENT in cells:
                if (key := (cells, self.suites[row])) not in filled:
                    of_target = of_targets[self.rows.outside_tests(target)] if target else None
                    filled[key] = self._with_unnamed_passes(*key, of_target, runs)
                cells = filled[key]
            elif not test and not target:  # Such as a compiler's error, which a run that was built lacks.
                is_build = True
                cells = bytes(cell or PRESUMED[0] * got for cell, got in zip(cells, built, strict=True))
            elif not test and (is_build := set(cells) & set(FAILS) == set(FAILURE_CODES["build_failed"])):
                cells = cells.replace(BUILT, PASSED)
            verdict = verdicts.over_configurations(cells) if matrix else verdicts.over_time(cells, is_build=is_build)
            if verdict.name:
                stories.append(self._story(row, cells, verdict))
        return stories

    def _built(self, runs: Sequence[Run]) -> list[bool]:
        """Say of each run whether it got to its tests or, where no run has any, whether its log shows no failure."""
        tested = [bool(column and column.has_passes) for column in self.columns]
        if any(tested):
            return [has_passes and run.state == "read" for has_passes, run in zip(tested, runs, strict=True)]
        return [run.state == "empty" and run.size > 0 for run in runs]

    def _with_unnamed_passes(self, cells: bytes, suite: Suite, of_target: bytes | None, runs: Sequence[Run]) -> bytes:
        """Fill in the runs that do not name a test, but show that it passed: by its target, or by counting dots."""
        tallies = [column and column.tallies.get(suite) for column in self.columns]
        failed = [at for at, cell in enumerate(cells) if cell and cell not in PASSES and tallies[at]]
        usual = max((tally.tests for at in failed if (tally := tallies[at])), default=0)
        filled = bytearray(cells)
        for at, tally in enumerate(tallies):
            if cells[at]:
                continue
            if of_target and of_target[at] in PRESUMED:
                filled[at] = PRESUMED[0]
            elif tally and tally.unnamed_passes and runs[at].state == "read" and failed:
                # A run with one failure may have been told to stop there, and that must fix nothing.
                may_have_stopped = tally.failures == 1 and at > failed[0]
                if tally.tests >= usual * (1 if may_have_stopped else SIMILAR_SIZE):
                    filled[at] = PRESUMED[0]
        return bytes(filled)

    # Times

    def _passing_times(self, rows: Sequence[int]) -> NDArray[np.float32]:
        cells, seconds = self._block(rows)
        seconds[~np.isin(cells, _PASSES)] = np.nan
        return seconds

    def slower_stories(self) -> list[Story]:
        rows = [row for row in range(len(self.rows)) if row not in self.causes]
        noise = steps.usual_noise(self._passing_times(rows[:: len(rows) // (5 * ROWS_AT_ONCE) + 1]))
        found: dict[int, tuple[steps.Step, list[float | None]]] = {}
        for start in range(0, len(rows), ROWS_AT_ONCE):
            times = self._passing_times(rows[start : start + ROWS_AT_ONCE])
            for at in steps.may_be_slower(times):
                if step := steps.time_step(series := _rounded(times[at]), noise):
                    found[rows[start + at]] = step, series
        stories = []
        for row, cells in self._cells(list(found)):
            step, series = found[row]
            story = self._story(row, cells, verdicts.over_time(cells)._replace(name="slower", since=step.since))
            stories.append(replace(story, step=step, series=tuple(series)))
        return stories

    def quiet_stories(self, told: Collection[int]) -> Iterator[Story]:
        """Yield the tests with no verdict, and the targets that stand for tests which no run names."""
        for row, cells in self._cells([row for row in range(len(self.rows)) if row not in told]):
            if self.rows.tests[row] or PRESUMED in cells:
                yield self._story(row, cells, verdicts.over_time(cells)._replace(name=None, since=None))
