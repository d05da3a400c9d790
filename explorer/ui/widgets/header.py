"""The top line: what is open, its counts, how far the reading is, and whether there are warnings."""

import time
from collections.abc import Mapping
from typing import NamedTuple

from rich.text import Text
from textual import work

from explorer.model.runs import FAILING, FAILING_TARGETS
from explorer.text import byte_size, counted
from explorer.ui import styles
from explorer.ui.background import in_thread
from explorer.ui.names import shorten
from explorer.ui.phrases import tally
from explorer.ui.widgets.drawn import Drawn
from explorer.workspace.views import Overview, Progress
from explorer.workspace.workspace import Workspace

MIN_ESTIMATE_SECONDS = 0.5
_GAP = "   "
_RETRY_WORDS = {"flaky": "flaky", "error_differs": "differ in error", "values_differ": "differ in values"}


class Counts(NamedTuple):
    overview: Overview
    loose_logs: int
    """The files with failures outside any target."""
    problems: int
    changes: Mapping[str, int] | None
    """Since the baseline, once that is read."""
    known: int
    warnings: int


class Pace:
    """Estimates the time left from the rate since the present phase began."""

    def __init__(self) -> None:
        self._start: tuple[str, int, float] | None = None

    def describe(self, progress: Progress, now: float) -> str:
        if self._start is None or self._start[0] != progress.phase or progress.done < self._start[1]:
            self._start = progress.phase, progress.done, now
        if not progress.total:
            return f"{progress.phase} {byte_size(progress.done) if progress.done else ''}".strip()
        words = f"{progress.phase} {byte_size(progress.done)} of {byte_size(progress.total)}"
        done, elapsed = progress.done - self._start[1], now - self._start[2]
        if done <= 0 or elapsed < MIN_ESTIMATE_SECONDS:
            return words
        left = max(1, round((progress.total - progress.done) * elapsed / done))
        return f"{words}, {f'{left} s' if left < 120 else f'{round(left / 60)} min'} left"


def retry_verdict(counts: dict[str, int]) -> str:
    unequal = [f"{counts[verdict]:,} {words}" for verdict, words in _RETRY_WORDS.items() if counts.get(verdict)]
    if unequal:
        return "retries: " + ", ".join(unequal)
    return "retries identical" if counts.get("identical") else ""


def _tallies(overview: Overview, *, brief: bool) -> list[Text]:
    return [
        styles.muted(f"{noun} " if brief else f"{noun}: ") + tally(counts, brief=brief)
        for noun, counts in (("targets", overview.all_targets), ("tests", overview.all_tests))
        if any(counts.values())
    ]


def failure_count(overview: Overview, loose_logs: int, *, brief: bool = False) -> Text:
    """Return the one count of failures, which the rows of the first view add up to, and what it is out of."""
    tests, targets, count = overview.all_tests, overview.all_targets, overview.distinct
    failed_targets = sum(targets[status] for status in FAILING_TARGETS)
    if not failed_targets and count == sum(tests[status] for status in FAILING):
        return styles.styled(f"{count:,}", "bad") + f" of {counted(tests.total(), 'test')} failed"
    line = styles.styled(counted(count, "failure"), "bad")
    if unnamed := sum(overview.unlisted.get(status, 0) for status in FAILING):
        line += styles.styled(f" and {unnamed:,} unnamed", "bad")
    if failed_targets and loose_logs:
        return line + f" in {counted(failed_targets, 'target')} and {counted(loose_logs, 'log')}"
    if failed_targets:
        among = f"{failed_targets:,} of {counted(targets.total(), 'target')}"
        return line + f" in {counted(failed_targets, 'target') if brief else among}"
    return line + (f", {counted(tests['passed'], 'test')} passed" if tests["passed"] and not brief else "")


class Header(Drawn):
    DEFAULT_CSS = "Header { height: 1; background: $surface; }"

    def __init__(self, title: str) -> None:
        super().__init__()
        self._title = title
        self._pace = Pace()
        self._counts: Counts | None = None
        self._progress = self._retries = ""

    @property
    def _warnings(self) -> int:
        return self._counts.warnings if self._counts else 0

    def show_counts(self, counts: Counts) -> None:
        if counts != self._counts:
            self._counts = counts
            self.refresh()

    def show_progress(self, progress: Progress, *, following: bool) -> None:
        words = self._pace.describe(progress, time.monotonic()) if not progress.finished else ""
        words = words or ("following" if following else "")
        if words != self._progress:
            self._progress = words
            self.refresh()

    @work(exclusive=True)
    async def judge_retries(self, workspace: Workspace) -> None:
        counts = await in_thread(lambda _: workspace.retry_counts())
        if (verdict := retry_verdict(counts)) != self._retries:
            self._retries = verdict
            self.refresh()

    def _facts(self, *, brief: bool) -> list[Text]:
        """Return what there is to say, the most needed first."""
        if self._counts is None:
            return []
        overview, loose_logs, problems, changes, known, _ = self._counts
        facts = (
            [failure_count(overview, loose_logs, brief=brief)] if overview.failures else _tallies(overview, brief=brief)
        )
        if overview.partial and facts:
            facts[0] = Text.assemble(("partial ", styles.style("warn")), facts[0])
        if known:
            facts[0] += styles.muted(f" ({known:,} known)")
        if changes is not None:
            new, fixed = changes["new"], changes["fixed"]
            since = styles.styled(f"{new:,} new", "key" if new else "muted") + styles.muted(", ")
            facts.insert(1, since + styles.styled(f"{fixed:,} fixed", "good" if fixed else "muted"))
        facts += [Text(counted(problems, "problem") if problems else ""), styles.muted(self._retries)]
        if overview.failures and (running := overview.tests.get("running")):
            facts.insert(1, tally({"running": running}))
        return [fact for fact in facts if fact]

    def line(self, width: int) -> Text:
        right = Text.assemble((self._progress, styles.style("accent")))
        if self._warnings:
            words = counted(self._warnings, "warning") + " (!)" if width >= 100 or not right else str(self._warnings)
            right.append(f"{_GAP if right else ''}{styles.glyph('warning')} {words}", styles.style("warn"))
        room = width - right.cell_len - (3 if right else 1)
        brand = Text.assemble(" ", ("explore", styles.style("key")))
        full, brief = self._facts(brief=False), self._facts(brief=True)
        spare = room - brand.cell_len - 2 - sum(len(_GAP) + fact.cell_len for fact in full)
        # While counts grow the name keeps its length, so that nothing else moves.
        name = Text.assemble(brand, "  ", shorten(self._title, max(14, width // 6, 0 if self._progress else spare)))
        choices = [[name, *full], [name, *full[:3]], [brand, *full[:3]], [name, *full[:2]], [brand, *brief[:2]]]
        lines = [Text(_GAP).join(choice) for choice in choices]
        lines += [Text.assemble(" ", Text(_GAP).join(brief[:count])) for count in (2, 1)]
        line = next((line for line in lines if line.cell_len <= room), lines[-1])
        line.truncate(max(room, 1), overflow="ellipsis", pad=True)
        return Text.assemble(line, "  " if right else " ", right)

    def draw_line(self, y: int, width: int) -> Text:
        return self.line(width)

    async def on_click(self) -> None:
        if self._warnings:
            await self.run_action("screen.command('warnings')")
