"""The whole of a log file, at the selection."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import ClassVar

from rich.text import Text
from textual import events, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.message import Message
from textual.worker import Worker

from explorer.errors import ExploreError
from explorer.model.runs import LogFile, Span
from explorer.text import one_line
from explorer.ui import styles
from explorer.ui.background import Cancelled, in_thread
from explorer.ui.log.paint import GUTTER, painted_row, status_line
from explorer.ui.log.spot import Spot, locate
from explorer.ui.pane import Pane
from explorer.ui.selection import Selection
from explorer.ui.widgets.canvas import Canvas
from explorer.ui.widgets.prompt import Prompt
from explorer.workspace.logsearch import ERROR_LINES, LogSearch
from explorer.workspace.logview import LogView
from explorer.workspace.matching import Query
from explorer.workspace.views import Opened
from explorer.workspace.workspace import Workspace

POLL_SECONDS = 0.5
WHEEL_ROWS = 3


class LogPane(Pane[Spot], can_focus=True):
    TITLE, DIGIT = "Log", "4"
    OUTSIDE_KEYS = ("w",)
    ALLOW_SELECT = False
    DEFAULT_CSS = """
    LogPane { height: 1fr; layers: base prompt; background: $background; }
    LogPane > .status { height: 1; background: $surface; }
    LogPane > Prompt { layer: prompt; dock: bottom; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("j,down", "scroll_rows(1)", "Scroll down"),
        Binding("k,up", "scroll_rows(-1)", "Scroll up"),
        Binding("pagedown,space", "page(1)", "Page down"),
        Binding("pageup,b", "page(-1)", "Page up"),
        Binding("g,home", "first", "Go to the start of the log"),
        Binding("G,end", "last", "Go to the end of the log, and stay there"),
        Binding("h,left", "sideways(-1)", "Scroll left"),
        Binding("l,right", "sideways(1)", "Scroll right"),
        Binding("full_stop", "selection", "Go to the next part of the failure"),
        Binding("slash", "find", "Find text or a regex in the log"),
        Binding("ctrl+r", "toggle_regex", "Switch between text and regex"),
        Binding("n", "step(True)", "Next hit"),
        Binding("N", "step(False)", "Previous hit"),
        Binding("e", "step_errors(True)", "Next line that looks like an error"),
        Binding("E", "step_errors(False)", "Previous line that looks like an error"),
        Binding("escape", "cancel", "Cancel the search"),
        Binding("w", "wrap", "Wrap long lines, or not"),
        Binding("r", "raw", "Show the log raw, or cleaned"),
    ]
    HINTS = (("/", "find"), ("n N", "hits"), ("e", "next error"), ("w", "wrap"), ("r", "raw"))

    class Searched(Message, bubble=False):
        """The search has more to show."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.view: LogView | None = None
        self.search: LogSearch | None = None
        self._workspace = workspace
        self._lines: list[Text] = []
        self._status_line = Text()
        self._text, self._status = Canvas(lambda *_: self._lines), Canvas(lambda *_: [self._status_line])
        self._prompt = Prompt()
        self._file: LogFile | None = None
        self._opened: Opened | None = None
        self._offset, self._part = 0, 0
        self._spans: Sequence[Span] = ()
        self._problem = self._note = ""
        self._raw, self._wrap, self._regex = False, True, False
        self._wanted: Query | None = None
        self._jumps = 0
        self._from_hit = False
        """The view has not moved since the last hit, so `n` goes on from there and not from the top row."""
        self._checking: Worker[None] | None = None

    def compose(self) -> ComposeResult:
        yield from (self._text, self._status.add_class("status"), self._prompt)

    def applies(self, selection: Selection) -> bool:
        return True

    def key(self, selection: Selection) -> Hashable:
        return selection.stamp if selection.node is None else selection.identity

    def load(self, workspace: Workspace, selection: Selection, cancelled: Cancelled) -> Iterator[Spot]:
        yield locate(workspace, selection.node, selection.failure)

    def show(self, spot: Spot) -> None:
        file, offset, spans = spot
        # While a log is followed its records are replaced, which must not move the reader.
        same_file = file is not None and self._file is not None and file.path == self._file.path
        same_place = same_file and offset == self._offset
        self._file, self._offset, self._spans = file, offset, spans
        if not same_file:
            self._close("")
            self._checking = self._check()
        if same_place:
            self._draw()
        else:
            self._part = 0
            self._move(lambda view: view.go(offset))

    def on_mount(self) -> None:
        self.set_interval(POLL_SECONDS, self._poll)

    def on_unmount(self) -> None:
        if search := self.search:
            self._end_search()
            search.join()

    def on_resize(self) -> None:
        self._draw()

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self.call_later(self._draw)

    def _poll(self) -> None:
        if self.region.area and (self._checking is None or self._checking.is_finished):
            self._checking = self._check()

    @work(exclusive=True, group="log")
    async def _check(self) -> None:
        """Open the file again, in case it has grown or gone."""
        if (file := self._file) is None:
            return
        try:
            opened = await in_thread(lambda _: self._workspace.opened(file))
            view, before = self.view, self._opened
            if view is None or before is None or opened[1:] != before[1:] or opened.source.size < view.size:
                self._close("")
                self.view = LogView(opened.source, opened.dialect, raw=self._raw, wrap=self._wrap)
                self._opened = opened
                self.view.go(self._offset)
                self.view.pinned = view is not None and view.pinned
            elif view.take_growth(opened.source):
                self._opened = opened
                if self.search:
                    self.search.resize(view.size)
            else:
                return
        except ExploreError as error:
            self._close(str(error))
        self._draw()

    def _close(self, problem: str) -> None:
        self._end_search()
        self.view, self._opened, self._problem = None, None, problem

    def _move(self, change: Callable[[LogView], object], *, leaves_hit: bool = True) -> None:
        self._note = ""
        self._from_hit &= not leaves_hit
        self._draw(change)

    def _draw(self, change: Callable[[LogView], object] | None = None) -> None:
        """Make a change to the view, if there is one, and show the result."""
        width, height = self.size
        try:
            if self.view and width:
                self.view.width, self.view.height = max(1, width - GUTTER), max(1, height - 1)
            if self.view and change:
                change(self.view)
            if self.view and self._file and width:
                self._paint(self.view, self._file, width)
                return
        except ExploreError as error:
            self._close(str(error))
        words = self._problem or ("" if self._file else "Select something to see its log.")
        lines = styles.wrap(Text(one_line(words), styles.style("warn" if self._problem else "muted")), width - GUTTER)
        self._set_lines([Text.assemble(" " * GUTTER, line) for line in lines], Text())

    def _set_lines(self, lines: list[Text], status: Text) -> None:
        self._lines, self._status_line = lines, status
        self._text.redraw()
        self._status.redraw()

    def _paint(self, view: LogView, file: LogFile, width: int) -> None:
        rows, search = view.rows(), self.search
        start, end = rows[0].line.offset, rows[-1].line.end
        hits = search.between(start, end) if search else []
        spans = [span for span in self._spans if span[0] < end and span[1] > start]
        lines = [painted_row(view, row, spans, hits, search.current if search else None) for row in rows]
        empty = [styles.muted(" " * GUTTER + "The file is empty.")]
        self._set_lines(lines if view.size else empty, status_line(file.path, view, start, search, self._note, width))

    def action_scroll_rows(self, count: int) -> None:
        self._move(lambda view: view.scroll(count))

    def action_page(self, direction: int) -> None:
        self._move(lambda view: view.scroll(direction * max(1, view.height - 1)))

    def action_first(self) -> None:
        self._move(lambda view: view.go(0))

    def action_last(self) -> None:
        self._move(lambda view: setattr(view, "pinned", True))

    def action_sideways(self, direction: int) -> None:
        self._move(lambda view: view.scroll_sideways(direction * max(1, view.width // 2)), leaves_hit=False)

    def action_selection(self) -> None:
        self._part += 1
        offset = self._spans[self._part % len(self._spans)][0] if self._spans else self._offset
        self._move(lambda view: view.go(offset))

    def action_wrap(self) -> None:
        self._move(LogView.toggle_wrap, leaves_hit=False)
        self._wrap = self.view.wrap if self.view else self._wrap

    def action_raw(self) -> None:
        self._move(LogView.toggle_raw, leaves_hit=False)
        self._raw = self.view.raw if self.view else self._raw

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        event.stop()
        self.action_scroll_rows(WHEEL_ROWS)

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        event.stop()
        self.action_scroll_rows(-WHEEL_ROWS)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        # With no search to cancel, Esc goes on to the app.
        return action != "cancel" or self.search is not None

    def action_find(self) -> None:
        self._ask("")

    def action_toggle_regex(self) -> None:
        self._regex = not self._regex
        self._ask(self._prompt.value if self._prompt.display else "")

    def _ask(self, value: str, problem: str = "") -> None:
        kind, other = ("regex", "text") if self._regex else ("text", "regex")
        self._prompt.open(f"{problem}Find {kind}:", value, f"Ctrl+R for {other} · a capital makes case count")

    def on_prompt_submitted(self, message: Prompt.Submitted) -> None:
        if message.value:
            self._end_search()
            self._wanted = Query(message.value, self._regex, smart_case=True)
        self.action_step(True)

    def action_step(self, forward: bool) -> None:
        self._move(lambda view: self._step(view, forward), leaves_hit=False)

    def action_step_errors(self, forward: bool) -> None:
        if self._wanted is not ERROR_LINES:
            self._end_search()
            self._wanted = ERROR_LINES
        self.action_step(forward)

    def _step(self, view: LogView, forward: bool) -> None:
        if self._wanted is None or self._opened is None:
            self._note = "Press / to search"
            return
        if self.search is None or self.search.error:
            self._end_search()
            try:
                self.search = LogSearch(self._opened, self._wanted, lambda: self.post_message(self.Searched()))
            except ExploreError as error:
                self._note = one_line(str(error))
                self._ask(self._wanted.text, f"{one_line(str(error), 50)}. ")  # or the correction would run as commands
                return
        rows = view.rows()
        origin = rows[0].line.offset if forward else rows[-1].line.end
        self.search.step(None if self._from_hit else origin, forward=forward)
        self._from_hit = True

    def on_log_pane_searched(self) -> None:
        search = self.search
        if search and search.jumps != self._jumps:
            self._jumps, self._from_hit = search.jumps, True
            self._draw(lambda view: view.reveal(search.current))
        elif search:
            self._draw()

    def action_cancel(self) -> None:
        busy = self.search is not None and not self.search.error and self.search.tally().share < 1
        self._end_search()
        self._note = "Search cancelled" if busy else ""
        self._draw(lambda view: view.reveal(None))

    def _end_search(self) -> None:
        if self.search:
            self.search.close()
        self.search, self._jumps, self._from_hit = None, 0, False
