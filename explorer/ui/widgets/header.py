"""The top line: what is open, its counts, how far the reading is, and whether there are warnings."""

import time

from rich.text import Text
from textual import work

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


class Header(Drawn):
    DEFAULT_CSS = "Header { height: 1; background: $surface; }"

    def __init__(self, title: str) -> None:
        super().__init__()
        self._title = title
        self._pace = Pace()
        self._overview: Overview | None = None
        self._groups = self._warnings = 0
        self._new: int | None = None
        """The failures that the baseline lacks, if there is one."""
        self._progress = self._retries = ""

    def show_counts(self, overview: Overview, groups: int, new: int | None, warnings: int) -> None:
        if (overview, groups, new, warnings) != (self._overview, self._groups, self._new, self._warnings):
            self._overview, self._groups, self._new, self._warnings = overview, groups, new, warnings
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
        if (overview := self._overview) is None:
            return []
        muted = styles.style("muted")
        tallies = [
            Text.assemble((f"{noun} " if brief else f"{noun}: ", muted), tally(counts, brief=brief))
            for noun, counts in (("targets", overview.all_targets), ("tests", overview.all_tests))
            if any(counts.values())
        ]
        groups = Text(counted(self._groups, "group") if self._groups else "")
        if self._new is not None and self._groups:
            groups.append(f", {counted(self._new, 'new failure')}", styles.style("key" if self._new else "muted"))
        facts = [*tallies[:1], groups, Text(self._retries, muted), *tallies[1:]]
        if overview.partial and tallies:
            facts[0] = Text.assemble(("partial ", styles.style("warn")), facts[0])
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
        choices = [[name, *full], [name, *full[:3]], [name, *full[:2]], [brand, *full[:2]], [name, *brief[:2]]]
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
