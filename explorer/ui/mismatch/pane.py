"""The Mismatch pane: which of a failure's comparisons it shows."""

from collections.abc import Hashable, Iterator
from typing import ClassVar

from rich.text import Text
from textual.binding import Binding, BindingType

from explorer.ui import styles
from explorer.ui.background import Cancelled
from explorer.ui.mismatch import facts
from explorer.ui.mismatch.board import Board
from explorer.ui.mismatch.sides import comparison_lines
from explorer.ui.mismatch.view import working
from explorer.ui.mismatch.viewer import TITLE_LINES, Viewer
from explorer.ui.pane import Pane
from explorer.ui.selection import Selection
from explorer.ui.styles import muted
from explorer.workspace.views import Detail
from explorer.workspace.workspace import Workspace


class MismatchPane(Viewer, Pane[Detail | None], can_focus=True):
    TITLE, DIGIT = "Mismatch", "2"
    LOADS_ON_THREAD = False
    BINDINGS: ClassVar[list[BindingType]] = [
        *Viewer.BINDINGS,
        Binding("full_stop,greater_than_sign", "item(1)", "Next mismatch of this failure"),
        Binding("comma,less_than_sign", "item(-1)", "Previous mismatch of this failure"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._detail: Detail | None = None
        self._item = 0
        """Which mismatch is shown. One past the last stands for the comparisons that are not arrays."""

    def key(self, selection: Selection) -> Hashable:
        return selection.detail_key

    def load(self, workspace: Workspace, selection: Selection, cancelled: Cancelled) -> Iterator[Detail | None]:
        yield selection.detail

    def is_dimmed(self, selection: Selection) -> bool:
        return not (selection.detail and (selection.detail.mismatches or selection.detail.comparisons))

    def show(self, detail: Detail | None) -> None:
        self._detail = detail
        self._open(0)

    def _open(self, item: int) -> None:
        self._item = item
        self._start_over()

    @property
    def board(self) -> Board | None:
        detail, item = self._detail, self._item
        if self._board is None and detail is not None and item < len(detail.mismatches):
            # One calling line cannot belong to several mismatches.
            frame = detail.frame if len(detail.mismatches) == 1 else None
            self._board = self._board_of(detail.mismatches[item], lambda: detail.findings[item], frame)
        return self._board

    @property
    def _items(self) -> int:
        return 0 if self._detail is None else len(self._detail.mismatches) + bool(self._detail.comparisons)

    def hints(self) -> list[tuple[str, str]]:
        """The keys that do something with what is on show."""
        detail, more = self._detail, [(".", "next mismatch")] if self._items > 1 else []
        if detail is None or not detail.mismatches:
            return []
        flat = all(mismatch.shape is not None and len(mismatch.shape) < 2 for mismatch in detail.mismatches)
        return [*more, *(hint for hint in self.HINTS if not (flat and hint[1] in ("axes", "slice", "zoom")))]

    def _draw(self, width: int, height: int) -> list[Text]:
        detail = self._detail
        if detail is None:
            return [muted("No failure is open.")]
        title = facts.title(detail.failure, self._item, self._items, width)
        height -= TITLE_LINES
        if not self._items:
            words = (
                "The log shows no compared values for this failure. Summary (1), Trace (3) and Log (4) have the rest."
            )
            return [title, *styles.wrap(muted(words), width)]
        if self._item == len(detail.mismatches):
            calling = [line for line in (facts.calling_line(detail.frame, width),) if line and not detail.mismatches]
            return [title, *calling, *self._page.draw(width, height - len(calling))]
        if (board := self.board) is None:
            return [title, facts.headline(detail.mismatches[self._item], width), working()]
        return [title, *self._board_lines(board, width, height)]

    def _page_lines(self, width: int) -> list[Text] | None:
        comparisons = self._detail.comparisons if self._detail else []
        key = self._token, width, self.app.theme
        return self.canvas.fetch("comparisons", key, lambda: comparison_lines(comparisons, width))

    def action_item(self, step: int) -> None:
        if self._items > 1:
            self._open((self._item + step) % self._items)
