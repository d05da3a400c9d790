"""The grid of tests by runs, what there is to say of the cell under the cursor, and the keys that work on it."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

from rich.text import Text
from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.message import Message
from textual.screen import Screen

from explorer.analysis.digits import format_number
from explorer.analysis.verdicts import FAILS, FLAKY, PRESUMED
from explorer.errors import ExploreError
from explorer.export import history_wording as words
from explorer.export.wording import dotted
from explorer.text import counted, one_line
from explorer.ui import styles
from explorer.ui.arrivals import LoadFailed
from explorer.ui.background import in_thread
from explorer.ui.command_list import MOVING, commands_of, write_sections
from explorer.ui.history.grid import VERDICT_STYLES, Grid, Item, bars, cell_mark
from explorer.ui.keys import HoldKeys
from explorer.ui.known import ask_to_add
from explorer.ui.names import shorten
from explorer.ui.screens.compare import CompareScreen
from explorer.ui.screens.dialog import Reading, show_warnings
from explorer.ui.widgets.bars import Footer
from explorer.ui.widgets.header import Pace
from explorer.ui.widgets.lines import Lines
from explorer.ui.widgets.page import Sheet
from explorer.ui.widgets.prompt import Prompt
from explorer.ui.widgets.rows import Rows
from explorer.workspace.history import History
from explorer.workspace.known_file import KnownFile, entry_for
from explorer.workspace.stories import Fold, Story
from explorer.workspace.views import Detail

POLL_SECONDS = 0.1
DETAIL_LINES = 5
SHORT_SCREEN = 16
"""With fewer lines, all of them go to the grid."""
Cell = tuple[Story, int]
_OPEN = Binding("enter", "activate", "Open this run at this test")
_MEANINGS = {
    "broken": "It passed, and has failed since that run.",
    "added": "It first ran in that run, and has never passed.",
    "worse": "It always fails, and its error grew tenfold or turned non-finite.",
    "flaky": "It changed more than once, or a retry passed.",
    "slower": "It passes, and its time stepped up and stayed up.",
    "fixed": "It failed, and has passed since that run.",
    "always": "It fails wherever it ran.",
}


@dataclass
class OpenRun(Message):
    """Asks the app to show a test in one run."""

    story: Story
    run: int


def _has_failed(cell: Cell) -> bool:
    story, run = cell
    return story.cells[run] in FAILS + FLAKY


class HistoryScreen(Screen[None], inherit_bindings=False):
    AUTO_FOCUS = "Grid"
    DEFAULT_CSS = "HistoryScreen #top { background: $surface; }"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("m", "mark", "Mark or unmark this cell"),
        Binding("c", "compare", "Compare with the marked cell, else with a nearby run"),
        Binding("K", "add_known", "Add to the known failures"),
        Binding("slash", "filter", "Keep the rows that hold some words"),
        Binding("escape", "clear", "Clear the filter and the mark"),
        Binding("exclamation_mark", "warnings", "Show the warnings"),
        Binding("question_mark", "help", "Help"),
        Binding("q", "app.quit", "Quit"),
    ]
    HINTS: ClassVar[list[tuple[str, str]]] = [
        ("Enter", "open"),
        ("← →", "run"),
        ("Space", "tests"),
        ("c", "compare"),
        ("K", "known"),
        ("m", "mark"),
        ("/", "filter"),
    ]

    def __init__(self, history: History, problems: list[str]) -> None:
        super().__init__()
        self.history, self._problems, self._pace = history, problems, Pace()
        self.top, self.grid, self.below = Lines(self._top_lines), Grid(history.told), Lines(self._detail_lines)
        self.prompt, self.footer = Prompt(), Footer()
        self.top.id = "top"

    def compose(self) -> ComposeResult:
        yield from (self.top, self.grid, self.below, self.prompt, self.footer)

    def on_mount(self) -> None:
        self.footer.show_hints(self.HINTS)
        self._timer = self.set_interval(POLL_SECONDS, self.catch_up)
        self.call_after_refresh(self._load)

    def on_resize(self) -> None:
        self.below.display = self.size.height >= SHORT_SCREEN

    @work(group="load")
    async def _load(self) -> None:
        try:
            await in_thread(lambda _: self.history.load(as_it_comes=True))
        except Exception as error:
            self.app.post_message(LoadFailed(error))
        self._timer.stop()
        self.catch_up()

    def catch_up(self) -> None:
        if self.history.told is not self.grid.told:
            self.grid.show(self.history.told)
        self.top.update()

    def on_rows_moved(self) -> None:
        self.below.update()

    # The lines around the grid

    @property
    def _warnings(self) -> list[str]:
        return [*self._problems, *words.all_warnings(self.grid.told)]

    def _top_lines(self, width: int) -> list[Text]:
        told, right = self.grid.told, Text()
        if not told.finished:
            right += styles.styled(self._pace.describe(self.history.progress, time.monotonic()), "accent")
        if count := len(self._warnings):
            said = counted(count, "warning") + " (!)" if width >= 100 else f"{count:,} (!)"
            right += styles.styled(f"  {styles.glyph('warning')} {said}", "warn")
        counts = [styles.styled(said, VERDICT_STYLES.get(name, "muted")) for name, said in words.tallies(told)]
        tally = Text.assemble(styles.styled("partial " * (not told.finished), "warn"), styles.muted(" · ").join(counts))
        brand, room = styles.styled("explore", "key"), width - right.cell_len
        name = Text(shorten(" ".join(self.history.paths), max(14, width // 5)))
        runs = Text(counted(len(told.runs), "configuration" if told.matrix else "run"))
        whole = Text(words.extent(told))
        choices = [
            [brand, name, whole, tally],
            [brand, name, runs, tally],
            [brand, runs, tally],
            [runs, tally],
            [tally],
        ]
        lines = [Text("  ").join(choice) for choice in choices]
        line = next((line for line in lines if line.cell_len < room), lines[-1])
        line.truncate(max(room, 1), overflow="ellipsis", pad=True)
        return [line + right]

    def _detail_lines(self, width: int) -> list[Text]:
        item, story, told = self.grid.item, self.grid.story(), self.grid.told
        if item is None or story is None:
            return [Text()] * DETAIL_LINES
        title = item.title if isinstance(item, Fold) else item.label
        first = styles.styled(words.sentence(item, told), VERDICT_STYLES.get(item.first.verdict or "", "text"))
        if item.first.series:
            first += f"  {words.story_plot(item.first, bars(), max(words.PLOT_WIDTH, width - first.cell_len - 2))}"
        lines = [styles.ruled(styles.styled(shorten(title, width - 6), "title"), width), first]
        lines.append(self._cell_line(item, story))
        if cause := story.cause:
            when = "" if cause.run == self.grid.run else f"in {words.run_name(told.runs[cause.run])}: "
            said = styles.muted(when) + styles.plain(one_line(cause.message or cause.symptom, 2 * width))
            lines += styles.wrap(said, width)
        return (lines + [Text()] * DETAIL_LINES)[:DETAIL_LINES]

    def _cell_line(self, item: Item, story: Story) -> Text:
        run = self.grid.run
        alike = sum(each.cells[run] == item.cells[run] for each in self.grid.stories())
        share = f"{alike:,} of {len(self.grid.stories()):,} tests" if len(self.grid.stories()) > 1 else None
        name = story.label if share else story.target if story.test else None
        said = dotted(self._cell_words((story, run)), share, name and one_line(name, 400))
        return Text.assemble(cell_mark(item.cells[run]), " ", styles.plain(said))

    def _cell_words(self, cell: Cell) -> str:
        """Return "2026-12-14: failed, 0.2 s"."""
        story, at = cell
        run, seconds = self.grid.told.runs[at], self.history.seconds(story)[at]
        said = [words.cell_words(story.cells[at], run), *([] if seconds is None else [words.duration(seconds)])]
        if story.verdict == "worse" and story.series[at] is not None:
            said.append(f"error {format_number(story.series[at], 3)}")
        return f"{words.run_name(run)}: {', '.join(said)}"

    # Keys

    def on_rows_activated(self) -> None:
        if (story := self.grid.story()) is None:
            return
        if (run := self.grid.told.runs[self.grid.run]).state in ("waiting", "unreadable"):
            self.notify(": ".join(words.run_warnings(run)) or f"{run.name} has not been read yet.", severity="warning")
        else:
            self.app.post_message(OpenRun(story, self.grid.run))

    def _cell(self) -> Cell | None:
        return (story, self.grid.run) if (story := self.grid.story()) else None

    def _is_marked(self, cell: Cell) -> bool:
        return self.grid.mark is not None and (self.grid.mark[0].row, self.grid.mark[1]) == (cell[0].row, cell[1])

    def action_mark(self) -> None:
        if cell := self._cell():
            self.grid.mark = None if self._is_marked(cell) else cell
            self.grid.refresh()
            self.notify("Marked. Go to another cell, and c compares the two." if self.grid.mark else "Unmarked.")

    def _counterpart(self, cell: Cell) -> Cell | None:
        """Return the marked cell, else the nearest run before in which the test did the same, else any other."""
        story, at = cell
        if self.grid.mark and not self._is_marked(cell):
            return self.grid.mark
        others = [(story, run) for run in story.ran if run != at]
        return min(others, key=lambda c: (_has_failed(c) != _has_failed(cell), c[1] > at, abs(c[1] - at)), default=None)

    def action_compare(self) -> None:
        if (cell := self._cell()) is None or (other := self._counterpart(cell)) is None:
            self.notify("It ran only once. Mark a cell with m, go to another, then press c.")
            return
        pair = sorted((other, cell), key=lambda each: each[1])
        self.notify("Reading both runs…")
        self.app.post_message(HoldKeys(self.run_worker(self._compare(pair), group="open", exclusive=True)))

    async def _compare(self, pair: Sequence[Cell]) -> None:
        details = await in_thread(lambda _: [self.history.detail(*c) if _has_failed(c) else None for c in pair])
        title = " and ".join(words.run_name(self.grid.told.runs[run]) for _, run in pair)
        self.notify("")
        if details[0] and details[1]:
            await self.app.push_screen(CompareScreen(details[0], details[1], title))
        else:
            await self.app.push_screen(Reading(title, partial(self._write_pair, pair, details)))

    def _write_pair(self, pair: Sequence[Cell], details: Sequence[Detail | None], sheet: Sheet) -> None:
        """A pass has no report to set beside another."""
        for (story, run), detail in zip(pair, details, strict=True):
            sheet.heading(words.run_name(self.grid.told.runs[run]))
            sheet.add(one_line(dotted(story.label, story.test and story.target)))
            sheet.add(self._cell_words((story, run)).partition(": ")[2], lead=cell_mark(story.cells[run]) + " ")
            sheet.lines += sheet.excerpt(detail.message, 12)[0] if detail else []
        first, second = (self.history.seconds(story)[run] for story, run in pair)
        if first and second:
            sheet.gap()
            sheet.add(f"The second took {format_number(second / first, 3)} times as long.", "muted")

    async def action_add_known(self) -> None:
        stories = (story for story in self.grid.stories() if story.verdict != "fixed" and not story.known)
        entries = (entry_for(story.test, story.target, story.cause.symptom) for story in stories if story.cause)
        try:
            if not self.grid.told.finished:
                raise ExploreError("Wait until every run has been read.")
            await ask_to_add(self, self.history.known_file, entries, self.take_known)
        except ExploreError as error:
            self.notify(str(error), severity="warning")

    async def take_known(self, known: KnownFile) -> None:
        await in_thread(lambda _: self.history.use_known(known))
        self.catch_up()

    def action_filter(self) -> None:
        self.prompt.open("/", self.grid.filter, "words of a test, target, problem or verdict")

    def on_prompt_changed(self, event: Prompt.Changed) -> None:
        self.grid.set_filter(event.value)

    def on_prompt_cancelled(self) -> None:
        self.grid.set_filter("")

    def action_clear(self) -> None:
        self.grid.mark = None
        self.grid.set_filter("")

    async def action_warnings(self) -> None:
        await show_warnings(self, self._warnings, "explore history --check")

    async def action_help(self) -> None:
        sections = (("History", (*Grid.BINDINGS, _OPEN, *self.BINDINGS)), (MOVING, Rows.BINDINGS))
        commands = [command for section in sections for command in commands_of(*section)]

        def write(sheet: Sheet) -> None:
            write_sections(sheet, commands)
            sheet.heading("Verdicts")
            for verdict, meaning in _MEANINGS.items():
                sheet.field(verdict, [meaning])
            sheet.heading("Cells")
            sheet.add("No result: it did not run, or the run ends before it.", lead=cell_mark(0) + " ")
            sheet.add("Dim: it passed, among tests that the log does not name.", lead=cell_mark(PRESUMED[0]) + " ")
            sheet.add("It failed and passed in one run.", lead=cell_mark(FLAKY[0]) + " ")
            sheet.add("The run is cut, empty or unreadable.", lead=styles.styled(styles.glyph("warning") + " ", "warn"))

        await self.app.push_screen(Reading("Keys", write, "tall"))
