"""Tests by runs, with a cursor on one cell."""

from collections.abc import Sequence
from typing import ClassVar

from rich.cells import cell_len
from rich.style import Style
from rich.text import Text
from textual import events
from textual.binding import Binding, BindingType

from explorer.analysis.verdicts import PRESUMED, STATUS_OF
from explorer.export import history_wording as words
from explorer.export.wording import dotted
from explorer.text import one_line
from explorer.ui import styles
from explorer.ui.history.columns import GAP, Columns, lay_out
from explorer.ui.names import shorten
from explorer.ui.widgets.rows import Rows
from explorer.workspace.stories import Fold, Story, Told, fold_of, is_new_test

Item = Fold | Story
VERDICT_STYLES = {
    "broken": "bad",
    "only": "bad",
    "worse": "special",
    "flaky": "warn",
    "slower": "warn",
    "fixed": "good",
}
MEASURED_LINES = 300
"""The columns are as wide as this many of the first lines need."""
SHORT_NAME = 3
"""A run's name of this length, such as `14`, could be taken for a count without the word "since"."""
_INDENT = 2


def bars() -> str:
    return words.ASCII_BARS if styles.is_ascii() else words.BARS


def cell_mark(cell: int) -> Text:
    if cell not in STATUS_OF:
        return styles.styled(styles.glyph("dot"), "border")
    return styles.muted(styles.glyph("passed")) if cell in PRESUMED else styles.status_mark(STATUS_OF[cell])


def _identity(item: Item) -> object:
    return item.key if isinstance(item, Fold) else item.row


def _is_folding(item: Item) -> bool:
    return isinstance(item, Fold) and len(item.stories) > 1


def _story_in(item: Item, run: int) -> Story:
    """For a fold, return the first of the tests whose cell it shows."""
    return item if isinstance(item, Story) else next(s for s in item.stories if s.cells[run] == item.cells[run])


def _fitting(folds: Sequence[Fold], wanted: Sequence[str]) -> list[Fold]:
    """Keep the tests whose name, target, verdict or problem holds every word."""
    kept = []
    for fold in folds:
        about = f"{fold.first.verdict} {fold.first.cause.title if fold.first.cause else ''}".casefold()
        rest = [word for word in wanted if word not in about]
        stories = [s for s in fold.stories if all(word in f"{s.test} {s.target}".casefold() for word in rest)]
        kept += [fold if len(stories) == len(fold.stories) else fold_of(fold.key, stories)] if stories else []
    return kept


class Grid(Rows):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("h,left", "run(-1)", "Earlier run"),
        Binding("l,right", "run(1)", "Later run"),
        Binding("0,circumflex_accent", "run(-1000000)", "First run"),
        Binding("dollar_sign", "run(1000000)", "Last run"),
        Binding("space", "fold", "Show or hide a problem's tests"),
    ]
    header_lines = 2

    def __init__(self, told: Told) -> None:
        super().__init__()
        self.told, self.filter = told, ""
        self.run = len(told.runs) - 1
        self.mark: tuple[Story, int] | None = None
        self._start, self._names = words.short_names(told.runs)
        self._since = "since " * (max(map(cell_len, self._names)) <= SHORT_NAME)
        self._items: list[Item] = []
        """One for each line. Where there is room, a fold comes twice, and its second line is its caption."""
        self._captioned = False
        self._unfolded: set[object] = set()
        self._columns: tuple[int, Columns] | None = None
        self._first_run = len(told.runs)
        self._moved = self._chose_run = False
        """Until the user chooses a run, the cursor goes to the one that tells each row's story."""

    @property
    def item(self) -> Item | None:
        return self._items[self.cursor] if self._items else None

    def stories(self) -> Sequence[Story]:
        return self.item.stories if isinstance(self.item, Fold) else [self.item] if self.item else []

    def story(self) -> Story | None:
        return _story_in(self.item, self.run) if self.item else None

    # Its lines

    def show(self, told: Told) -> None:
        self.told = told
        lines = sum(2 + len(fold.stories) * _is_folding(fold) for fold in told.folds)
        if told.finished and not self._moved and lines <= self.page_height:
            self._unfolded = {fold.key for fold in told.folds}
        self._list(self.item if self._moved else None)

    def set_filter(self, text: str) -> None:
        self.filter = text.strip()
        self._list(self.item)

    def _list(self, keep: Item | None) -> None:
        self._items, self._columns = [], None
        folds = _fitting(self.told.folds, self.filter.casefold().split()) if self.filter else self.told.folds
        self._captioned = 2 * len(folds) <= self.page_height
        for fold in folds:
            self._items += [fold] * (1 + self._captioned)
            if _is_folding(fold) and fold.key in self._unfolded:
                self._items += fold.stories
        wanted = keep and _identity(keep)
        at = next((at for at, item in enumerate(self._items) if _identity(item) == wanted), None) if keep else 0
        self.set_count(len(self._items), at, hold=keep is not None and at is not None)
        self._follow_story()
        self.post_message(self.Moved())

    def _is_caption(self, index: int) -> bool:
        return 0 < index < len(self._items) and self._items[index] is self._items[index - 1]

    def move_to(self, index: int) -> None:
        index = max(0, min(index, self.count - 1))
        if self._is_caption(index):
            index += 1 if index == self.cursor + 1 and index + 1 < self.count else -1
        super().move_to(index)

    def on_resize(self) -> None:
        self.show(self.told)

    def _follow_story(self) -> None:
        if (item := self.item) and not self._chose_run:
            self._first_run = len(self.told.runs)  # The latest runs show, as far as the cursor lets them.
            since = item.first.since if item.first.verdict != "fixed" else None
            self._go_to_run(item.failed[-1] if since is None else since)

    def cursor_moved(self) -> None:
        self._moved = True
        self._follow_story()
        super().cursor_moved()

    def _go_to_run(self, run: int) -> None:
        before, self.run = self.run, max(0, min(run, len(self.told.runs) - 1))
        if before != self.run or (self._columns and self._columns[1].runs < len(self.told.runs)):
            self.refresh()

    def action_run(self, step: int) -> None:
        self._moved = self._chose_run = True
        self._go_to_run(self.run + step)
        self.post_message(self.Moved())

    def action_fold(self) -> None:
        self._moved = True
        fold = next((item for item in reversed(self._items[: self.cursor + 1]) if isinstance(item, Fold)), None)
        if fold and _is_folding(fold):
            self._unfolded ^= {fold.key}
            self._list(fold)

    def on_click(self, event: events.Click) -> None:
        columns, offset = self._laid_out(self.scrollable_content_region.width), event.get_content_offset(self)
        if offset is None or not self.count:
            return
        slot = (offset.x - self._strip_start(columns)) // columns.cell
        row = self.scroll_offset.y + offset.y - self.header_lines
        on_cursor = 0 <= row < self.count and self._items[row] is self.item
        if 0 <= slot < columns.runs and (run := self._shown_runs(columns)[slot]) != self.run:
            self.action_run(run - self.run)
        elif on_cursor and slot < 0 and _is_folding(self._items[row]):
            self.action_fold()
        elif on_cursor:
            self.action_activate()
        if on_cursor:
            event.prevent_default()

    # Drawing

    def _verdict(self, item: Item) -> Text:
        story = item.first
        said = words.verdict_words(story, self.told) if story.verdict == "only" else story.verdict or ""
        if story.since is not None:
            said = f"{said:6} {self._since}{self._names[story.since]}"
        elif not self.told.matrix and is_new_test(story, self.told.runs):
            return styles.styled(f"{'added':6} {self._since and 'in '}{self._names[story.ran[0]]}", "bad")
        return styles.styled(said, VERDICT_STYLES.get(story.verdict or "", "text"))

    def _note(self, item: Item) -> str:
        story = item.first
        if story.series:
            return styles.plain(f"{words.story_plot(story, bars())} {words.times_over(story)}".rstrip())
        return "known" if story.known else words.rate(item) if story.verdict == "flaky" else ""

    def _label(self, item: Item, width: int) -> Text:
        if isinstance(item, Fold) and _is_folding(item):
            arrow = styles.glyph("unfolded" if item.key in self._unfolded else "folded")
            title = one_line(styles.plain((self._captioned and item.subject) or item.title))
            return Text.assemble(styles.muted(f"{arrow} "), styles.fit(title, width - _INDENT).rstrip())
        story, indent = item.first, _INDENT if isinstance(item, Fold) else 2 * _INDENT
        name = Text(" " * indent + shorten(story.label, width - indent))
        if story.test and story.target and (room := width - name.cell_len - GAP) >= 12:
            name += styles.muted(" " * GAP + shorten(story.target, room))
        return name

    def _caption(self, item: Item) -> str:
        """Return what the row has no room for."""
        story, said = item.first, words.remarks(item, self.told)
        if story.verdict == "flaky":
            del said[0]  # The note gives the rate.
        if isinstance(item, Fold) and _is_folding(item) and story.cause:
            said.append(item.title.removeprefix(f"{item.subject}: ") if item.subject else f"{story.label} and others")
        elif story.cause:
            said.append(story.cause.message or story.cause.symptom)
        return styles.plain(one_line(dotted(*said)))

    def _laid_out(self, width: int) -> Columns:
        if self._columns is None or self._columns[0] != width:
            items = self._items[:MEASURED_LINES]
            folds = [item for item in items if isinstance(item, Fold)]
            most = max((len(fold.stories) for fold in self.told.folds), default=0)
            columns = lay_out(
                width,
                self._names,
                verdict=max([len("always"), *(self._verdict(fold).cell_len for fold in folds)]),
                name=max([12, *(self._label(item, 200).cell_len + 1 for item in items)]),
                tests=len(f"{most:,}") if most > 1 else 0,
                note=max([0, *(cell_len(self._note(fold)) for fold in folds)]),
            )
            self._columns = width, columns
        return self._columns[1]

    def _shown_runs(self, columns: Columns) -> range:
        """Return the runs that are on screen, which scroll no further than the cursor needs."""
        first = min(self._first_run, self.run, len(self.told.runs) - columns.runs)
        self._first_run = max(first, self.run - columns.runs + 1)
        return range(self._first_run, self._first_run + columns.runs)

    @staticmethod
    def _strip_start(columns: Columns) -> int:
        return 1 + sum(each + GAP for each in (columns.verdict, columns.name, columns.tests) if each)

    def render_row(self, index: int, width: int) -> Text:
        item, columns = self._items[index], self._laid_out(width)
        if self._is_caption(index):
            return styles.muted(" " * (1 + columns.verdict + GAP + _INDENT) + self._caption(item))
        count = f"{len(item.stories):,}" if isinstance(item, Fold) and _is_folding(item) else ""
        line = Text(" ")
        for part, room in (
            (self._verdict(item) if isinstance(item, Fold) else Text(), columns.verdict),
            (self._label(item, columns.name), columns.name),
            (styles.muted(count.rjust(columns.tests)), columns.tests),
        ):
            part.truncate(room, overflow="ellipsis", pad=True)
            line += part + " " * GAP if room else ""
        start, runs = len(line), self._shown_runs(columns)
        before = (columns.cell - 1) // 2
        for run in runs:
            line += Text.assemble(" " * before, cell_mark(item.cells[run]), " " * (columns.cell - 1 - before))
        line += " " * GAP + self._note(item) if columns.note else ""
        if item.first.known:
            line = styles.muted(line.plain)
        lit = {}
        if self.mark and self.mark[0].row == _story_in(item, self.mark[1]).row:
            lit[self.mark[1]] = styles.style("accent")
        if index == self.cursor:
            lit.setdefault(self.run, styles.status_style(STATUS_OF.get(item.cells[self.run], "")))
        for run in lit.keys() & runs:
            at = start + (run - runs.start) * columns.cell
            line.stylize(lit[run] + Style(reverse=True), at, at + min(columns.cell, 2 * before + 1))
        return line

    def cursor_style(self) -> str:
        """The row's colours must show through, and its one cell stand out."""
        return "cursor_blurred"

    def render_header(self, line: int, width: int) -> Text:
        columns = self._laid_out(width)
        runs, start = self._shown_runs(columns), self._strip_start(columns)
        if line:
            titles = styles.fit("fails" if self.told.matrix else "", columns.verdict + GAP)
            text = styles.muted(styles.fit(f" {titles}  {f'/{one_line(self.filter)}' if self.filter else ''}", start))
        else:
            text = Text(" " * start)
        states = [self.told.runs[run].state for run in runs]
        if not line and not any(top for top, _ in columns.labels):
            return text + self._above(columns, runs)
        for run, state in zip(runs, states, strict=True):
            style = "warn" if state in words.RUN_STATES else "border" if state == "waiting" else "muted"
            style = "key" if run == self.run else style
            if columns.labels:
                label = columns.labels[run][line] + styles.glyph("warning") * (line and state in words.RUN_STATES)
                label = " " * ((columns.cell - cell_len(columns.labels[run][line])) // 2) + label
            else:
                tick = styles.glyph("warning" if state in words.RUN_STATES else "down" if run == self.run else "dot")
                label = tick if state in words.RUN_STATES or run == self.run or run % 5 == 0 else ""
            text += styles.styled(label[: columns.cell].ljust(columns.cell), style)
        return text

    def _above(self, columns: Columns, runs: range) -> Text:
        """Return what the labels leave out or, where there are none, the names of the first and last runs shown."""
        if columns.labels:
            return styles.muted(self._start and f"{self._start}…")
        first = styles.glyph("left") * (runs.start > 0) + self._names[runs.start]
        last = self._names[runs[-1]] + styles.glyph("right") * (runs.stop < len(self.told.runs))
        room = columns.cell * len(runs) - cell_len(first)
        return styles.muted(first + (last.rjust(room) if room > cell_len(last) else ""))

    def render_empty(self) -> Text:
        if self.filter:
            return styles.muted(f" No test fits{'' if self.told.finished else ' so far'}. Esc clears the filter.")
        return styles.muted(f" {words.nothing_to_tell(self.told) if self.told.finished else 'Reading…'}")
