"""The Mismatch pane: its keys, its prompts, and which of a failure's comparisons it shows."""

from collections.abc import Callable, Hashable, Iterator
from typing import ClassVar

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.timer import Timer

from explorer.analysis.tolerance import parse_tolerance
from explorer.errors import ExploreError
from explorer.ui import styles
from explorer.ui.background import Cancelled
from explorer.ui.mismatch import facts
from explorer.ui.mismatch.board import Board
from explorer.ui.mismatch.sides import comparison_lines
from explorer.ui.mismatch.state import QUICK_CELLS, Study
from explorer.ui.mismatch.view import FAR, WHEEL_LINES, Page, View, working
from explorer.ui.pane import Pane
from explorer.ui.selection import Selection
from explorer.ui.styles import muted
from explorer.ui.widgets.canvas import Canvas
from explorer.ui.widgets.prompt import Prompt
from explorer.workspace.views import Detail
from explorer.workspace.workspace import Workspace

_TITLE_LINES = 1
REST_SECONDS = 0.15
"""Moves closer together than this count as a held key."""


class MismatchPane(Pane[Detail | None], can_focus=True):
    TITLE, DIGIT = "Mismatch", "2"
    LOADS_ON_THREAD = False
    DEFAULT_CSS = "MismatchPane { width: 1fr; height: 1fr; }"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("i", "view(1)", "Next view: table, arrays, map, histogram, details"),
        Binding("I", "view(-1)", "Previous view"),
        Binding("enter", "locate", "Show this element in the arrays, or in the table again"),
        Binding("j,down", "move(1, 0)", "Move down"),
        Binding("k,up", "move(-1, 0)", "Move up"),
        Binding("h,left", "move(0, -1)", "Move left"),
        Binding("l,right", "move(0, 1)", "Move right"),
        Binding("pagedown", "page(1)", "Page down"),
        Binding("pageup", "page(-1)", "Page up"),
        Binding("g", "edge(-1, 0)", "Go to the top"),
        Binding("G", "edge(1, 0)", "Go to the bottom"),
        Binding("home", "edge(-1, -1)", "Go to the first element"),
        Binding("end", "edge(1, 1)", "Go to the last element"),
        Binding("n", "wrong(1)", "Next wrong element"),
        Binding("N", "wrong(-1)", "Previous wrong element"),
        Binding("colon", "index", "Go to an index"),
        Binding("s", "sort", "Sort by the next column"),
        Binding("S", "sort(True)", "Reverse the order"),
        Binding("d", "axes", "Show the next pair of axes"),
        Binding("D", "type_axes", "Type the axes to show"),
        Binding("right_square_bracket", "slice(1)", "Next slice of the hidden axes"),
        Binding("left_square_bracket", "slice(-1)", "Previous slice of the hidden axes"),
        Binding("right_curly_bracket", "stepped(1)", "Step the next hidden axis"),
        Binding("left_curly_bracket", "stepped(-1)", "Step the previous hidden axis"),
        Binding("u", "fold", "Map one slice, or the worst of all slices"),
        Binding("t", "tolerance", "Try a tolerance"),
        Binding("full_stop,greater_than_sign", "item(1)", "Next mismatch of this failure"),
        Binding("comma,less_than_sign", "item(-1)", "Previous mismatch of this failure"),
    ]
    HINTS = (
        ("i", "view"),
        ("n", "next wrong"),
        ("s", "sort"),
        ("t", "tolerance"),
        ("d", "axes"),
        ("[ ]", "slice"),
        (":", "index"),
    )

    def __init__(self) -> None:
        super().__init__()
        self.canvas = Canvas(self._draw)
        self._prompt = Prompt()
        self._answer: Callable[[str], None] | None = None
        self._refused = False
        self._detail: Detail | None = None
        self._item = 0
        """Which mismatch is shown. One past the last stands for the comparisons that are not arrays."""
        self._token = object()
        """Tells what is worked out for this item from what was for earlier ones."""
        self._board: Board | None = None
        self._comparisons = Page("Values", self._comparison_lines)
        self._chosen: str | None = None
        """The view that the user last asked for. It carries over to other failures."""
        self._resting: Timer | None = None
        self._hurried = False

    def compose(self) -> ComposeResult:
        yield self.canvas
        yield self._prompt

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
        self._item, self._token, self._board = item, object(), None
        self._comparisons = Page("Values", self._comparison_lines)
        if self._prompt.is_attached:
            self._prompt.close()
        self.canvas.redraw()

    @property
    def board(self) -> Board | None:
        """The mismatch on show, once it is worked out."""
        detail, item = self._detail, self._item
        if self._board is None and detail is not None and item < len(detail.mismatches):
            mismatch = detail.mismatches[item]
            # One calling line cannot belong to several mismatches.
            frame = detail.frame if len(detail.mismatches) == 1 else None
            self._board = self.canvas.fetch(
                "board",
                self._token,
                lambda: Board(Study(mismatch, self.canvas), lambda: detail.findings[item], frame),
                quick=len(mismatch.cells) <= QUICK_CELLS,
            )
        return self._board

    @property
    def view(self) -> View:
        board = self._board
        return self._comparisons if board is None else board.views.get(self._chosen or "", board.views[board.first])

    @property
    def _items(self) -> int:
        return 0 if self._detail is None else len(self._detail.mismatches) + bool(self._detail.comparisons)

    def hints(self) -> list[tuple[str, str]]:
        """The keys that do something with what is on show."""
        detail, more = self._detail, [(".", "next mismatch")] if self._items > 1 else []
        if detail is None or not detail.mismatches:
            return []
        flat = all(mismatch.shape is not None and len(mismatch.shape) < 2 for mismatch in detail.mismatches)
        return [*more, *(hint for hint in self.HINTS if not (flat and hint[1] in ("axes", "slice")))]

    def _draw(self, width: int, height: int) -> list[Text]:
        detail = self._detail
        if detail is None:
            return [muted("No failure is open.")]
        title = facts.title(detail.failure, self._item, self._items, width)
        height -= _TITLE_LINES
        if not self._items:
            words = (
                "The log shows no compared values for this failure. Summary (1), Trace (3) and Log (4) have the rest."
            )
            return [title, *styles.wrap(muted(words), width)]
        if self._item == len(detail.mismatches):
            calling = [line for line in (facts.calling_line(detail.frame, width),) if line and not detail.mismatches]
            return [title, *calling, *self._comparisons.draw(width, height - len(calling))]
        if (board := self.board) is None:
            return [title, facts.headline(detail.mismatches[self._item], width), working()]
        return [title, *board.draw(self.view.name, width, height, hurried=self._hurried)]

    def _comparison_lines(self, width: int) -> list[Text] | None:
        comparisons = self._detail.comparisons if self._detail else []
        key = self._token, width, self.app.theme
        return self.canvas.fetch("comparisons", key, lambda: comparison_lines(comparisons, width))

    def _apply(self, change: Callable[[Board], object], *views: str) -> None:
        """Change the mismatch on show. `views` are those in which the change can be seen, best first."""
        try:
            if (board := self.board) is not None:
                change(board)
                if views and self.view.name not in views:
                    self._chosen = next((name for name in views if name in board.views), self._chosen)
        except ExploreError as error:
            self.notify(str(error), severity="warning")
            self._refused = True
        self.canvas.redraw()

    def _ask(self, label: str, hint: str, answer: Callable[[str], None]) -> None:
        self._answer = answer
        self._prompt.open(label, hint=hint)

    def on_prompt_submitted(self, event: Prompt.Submitted) -> None:
        if self._answer is not None:
            self._refused = False
            self._answer(event.value.strip())
            if self._refused:  # It stays open, or the correction would run as commands.
                self._prompt.open(self._prompt.label, event.value, self._prompt.hint)

    def action_view(self, step: int) -> None:
        def turn(board: Board) -> None:
            names = list(board.views)
            self._chosen = names[(names.index(self.view.name) + step) % len(names)]

        self._apply(turn)

    def action_locate(self) -> None:
        self._apply(lambda board: None, "Table" if self.view.name == "Arrays" else "Arrays")

    def action_item(self, step: int) -> None:
        if self._items > 1:
            self._open((self._item + step) % self._items)

    def action_move(self, down: int, across: int) -> None:
        def move(board: Board) -> None:
            # The table has no columns to move along, so sideways keys move in the array.
            sideways = across and not down and self.view.name == "Table" and "Arrays" in board.views
            (board.views["Arrays"] if sideways else self.view).move(down, across)

        self._comparisons.move(down, across)
        self._note_move()
        self._apply(move)

    def _note_move(self) -> None:
        self._hurried = self._resting is not None
        if self._resting is not None:
            self._resting.stop()
        self._resting = self.set_timer(REST_SECONDS, self._rest)

    def _rest(self) -> None:
        self._resting, self._hurried = None, False
        self.canvas.redraw()

    def action_edge(self, down: int, across: int) -> None:
        self.action_move(down * FAR, across * FAR)

    def action_page(self, step: int) -> None:
        self.view.page(step)
        self.canvas.redraw()

    def action_wrong(self, step: int) -> None:
        def move(board: Board) -> None:
            study = board.study
            if self.view.name == "Table" and study.row is not None and study.elements.wrong_count:
                study.select_row((study.row + step) % len(study.ranking))
            else:
                study.next_wrong(step)

        self._note_move()
        self._apply(move, "Table", "Arrays", "Map")

    def action_sort(self, reverse: bool = False) -> None:
        self._apply(lambda board: board.study.sort(reverse=reverse), "Table")

    def action_axes(self) -> None:
        self._apply(lambda board: board.study.next_axes(), "Arrays", "Map")

    def action_slice(self, step: int) -> None:
        self._apply(lambda board: board.study.step_slice(step), "Arrays", "Map")

    def action_stepped(self, step: int) -> None:
        self._apply(lambda board: board.study.choose_stepped(step), "Arrays", "Map")

    def action_fold(self) -> None:
        self._apply(lambda board: board.study.toggle_fold(), "Map")

    def action_type_axes(self) -> None:
        def answer(text: str) -> None:
            if text:
                self._apply(lambda board: board.study.type_axes(text), "Arrays", "Map")

        def ask(board: Board) -> None:
            if (rank := len(board.study.extent)) < 2:
                raise ExploreError("There are no other axes to show")
            self._ask("Axes:", f"down, then across; each from 0 to {rank - 1}", answer)

        self._apply(ask)

    def action_index(self) -> None:
        def go(board: Board, text: str) -> None:
            board.study.type_index(text)
            if board.study.row is None or self.view.name != "Table":
                self._apply(lambda board: None, "Arrays", "Map")

        def answer(text: str) -> None:
            if text:
                self._apply(lambda board: go(board, text))

        def ask(board: Board) -> None:
            if not board.study.extent or not len(board.study.elements):
                raise ExploreError("The log gives no indices to go to")
            self._ask("Index:", f"up to {','.join(str(size - 1) for size in board.study.extent)}", answer)

        self._apply(ask)

    def action_tolerance(self) -> None:
        def try_it(board: Board, text: str) -> None:
            board.trial = parse_tolerance(text, board.study.mismatch) if text else None

        def answer(text: str) -> None:
            self._apply(lambda board: try_it(board, text))

        self._apply(lambda board: self._ask("Tolerance:", "atol=1e-3 rtol=0.01, or one number for both", answer))

    def on_click(self, event: events.Click) -> None:
        def click(board: Board) -> None:
            x, y = self._point(event)
            self._chosen = board.tab_at(x, y) or self._chosen
            if under := board.view_at(x, y):
                view, x, y = under
                view.click(x, y)

        self._apply(click)

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        self._wheel(event, WHEEL_LINES)

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        self._wheel(event, -WHEEL_LINES)

    def _wheel(self, event: events.MouseEvent, step: int) -> None:
        event.stop()
        under = self._board.view_at(*self._point(event)) if self._board else None
        (under[0] if under else self.view).move(step, 0)
        self.canvas.redraw()

    def _point(self, event: events.MouseEvent) -> tuple[int, int]:
        x, y = event.screen_offset - self.canvas.region.offset
        return x, y - _TITLE_LINES
