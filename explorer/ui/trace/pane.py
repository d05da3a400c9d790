"""The Trace pane: a failure's exceptions and crashes, with the user's own frames in view."""

from collections.abc import Hashable, Iterator, Sequence
from pathlib import Path
from typing import ClassVar

from rich.text import Text
from textual import work
from textual.binding import Binding, BindingType

from explorer.analysis.sources import source_lines
from explorer.model.evidence import Frame
from explorer.ui import styles
from explorer.ui.background import Cancelled, in_thread
from explorer.ui.pane import Pane
from explorer.ui.phrases import failure_title
from explorer.ui.selection import Selection
from explorer.ui.trace.rows import Key, Layout, Row
from explorer.ui.widgets.rows import Rows
from explorer.workspace.views import Detail
from explorer.workspace.workspace import Workspace

_HIDDEN_WIDTH = 80
"""The width to lay out for while the pane is not on screen."""


class TracePane(Rows, Pane[Detail | None]):
    TITLE, DIGIT = "Trace", "3"
    LOADS_ON_THREAD = False
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("l,right", "unfold", "Unfold frames, or show a frame's source"),
        Binding("h,left", "fold", "Fold frames, or hide a frame's source"),
    ]
    HINTS = (("Enter", "unfold"), ("o", "editor"))
    header_lines = 1

    def __init__(self, source_roots: Sequence[Path] = ()) -> None:
        super().__init__()
        self._roots = [*source_roots, Path()]
        self._detail: Detail | None = None
        self._rows: list[Row] = []
        self._opened: set[Key] = set()
        self._sources: dict[Key, list[tuple[int, str]]] = {}

    def key(self, selection: Selection) -> Hashable:
        return selection.detail_key

    def load(self, workspace: Workspace, selection: Selection, cancelled: Cancelled) -> Iterator[Detail | None]:
        yield selection.detail

    def is_dimmed(self, selection: Selection) -> bool:
        return not (selection.detail and selection.detail.traces)

    def frame(self) -> Frame | None:
        return self._rows[self.cursor].frame if self._rows else None

    def show(self, detail: Detail | None) -> None:
        self.workers.cancel_group(self, "source")
        self._detail, self._opened, self._sources = detail, set(), {}
        self._rows = self._layout()
        own = detail.frame if detail else None
        at = next((at for at, row in enumerate(self._rows) if own and row.frame is own), 0)
        self.scroll_top(0)
        self.set_count(len(self._rows), at)
        if self._rows and self._rows[at].frame:
            self._load_source(self._rows[at], asked=False)

    def _layout(self) -> list[Row]:
        if not self._detail:
            return []
        # One column is kept for the scroll bar, so that its coming and going moves nothing.
        width = (self.size.width or _HIDDEN_WIDTH) - 1
        return Layout(width, self._opened, self._detail.frame, self._sources).rows(self._detail.traces)

    def _redraw(self, key: Key | None = None) -> None:
        """Lay the rows out again, with the cursor on `key` or else where it was."""
        anchor = next((at for at in range(self.cursor, -1, -1) if self._rows and self._rows[at].key), None)
        below = 0
        if key is None and anchor is not None:
            key, below = self._rows[anchor].key, self.cursor - anchor
        self._rows = self._layout()
        at = next((at + below for at, row in enumerate(self._rows) if key and row.key == key), self.cursor)
        self.set_count(len(self._rows), at)

    @work(group="source", exit_on_error=False)
    async def _load_source(self, row: Row, *, asked: bool) -> None:
        if not (frame := row.frame) or not row.key:
            return
        if lines := await in_thread(lambda _: source_lines(frame, self._roots)):
            self._sources[row.key] = lines
            self._redraw()
        elif asked and frame.file and frame.line:
            self.notify("That line is not on this machine. --source-root names a checkout.")
        elif asked:
            self.notify("The log gives no file and line for this frame.")

    def _owner(self) -> Row | None:
        """Return the row under the cursor, or for a source line the row of its frame."""
        at = self.cursor
        while self._rows and self._rows[at].frame and not self._rows[at].key:
            at -= 1
        return self._rows[at] if self._rows else None

    def activate(self) -> None:
        row = self._owner()
        if row and (row.key in self._opened or row.key in self._sources):
            self.action_fold()
        else:
            self.action_unfold()

    def action_unfold(self) -> None:
        row = self._owner()
        if row and row.frame:
            self._load_source(row, asked=True)
        elif row and row.key:
            self._opened.add(row.key)
            self._redraw()

    def action_fold(self) -> None:
        row = self._owner()
        if row and row.key and row.key in self._sources:
            del self._sources[row.key]
            self._redraw(row.key)
        elif row and row.fold:
            self._opened.discard(row.fold)
            self._redraw(row.fold)

    def render_header(self, line: int, width: int) -> Text:
        return Text.assemble(" ", failure_title(self._detail.failure, width - 2)) if self._detail else Text()

    def render_row(self, index: int, width: int) -> Text:
        return self._rows[index].text

    def render_empty(self) -> Text:
        words = "The log holds no trace for this failure." if self._detail else "Select a failure to see its trace."
        return Text(f" {words}", styles.style("muted"))

    def on_resize(self) -> None:
        self._redraw()

    def notify_style_update(self) -> None:
        super().notify_style_update()
        if self._rows:
            self._redraw()
