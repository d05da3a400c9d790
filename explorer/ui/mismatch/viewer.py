"""The keys, prompts and mouse of a pane that shows a mismatch, whether it is from a log or from files."""

from collections.abc import Callable, Sequence
from typing import ClassVar

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.timer import Timer
from textual.widget import Widget

from explorer.analysis.tolerance import parse_tolerance
from explorer.errors import ExploreError
from explorer.model.evidence import Frame
from explorer.model.mismatch import Finding, Mismatch
from explorer.ui.mismatch.board import Board
from explorer.ui.mismatch.state import QUICK_CELLS, Study
from explorer.ui.mismatch.view import FAR, WHEEL_LINES, Page, View
from explorer.ui.widgets.bars import Hint
from explorer.ui.widgets.canvas import Canvas
from explorer.ui.widgets.prompt import Prompt

TITLE_LINES = 1
REST_SECONDS = 0.15
"""Moves closer together than this count as a held key."""


class Viewer(Widget, can_focus=True):
    """Subclasses implement `board` and `_draw`."""

    DEFAULT_CSS = "Viewer { width: 1fr; height: 1fr; }"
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
        Binding("plus,equals_sign", "magnify(1)", "Zoom the map in around the cursor"),
        Binding("minus", "magnify(-1)", "Zoom the map out"),
        Binding("number_sign", "digits", "All digits, or just enough to compare"),
        Binding("t", "tolerance", "Try a tolerance"),
    ]
    HINTS: ClassVar[Sequence[Hint]] = (
        ("i", "view"),
        ("n", "next wrong"),
        ("s", "sort"),
        ("t", "tolerance"),
        ("#", "digits"),
        ("+ -", "zoom"),
        ("d", "axes"),
        ("[ ]", "slice"),
        (":", "index"),
    )

    def __init__(self) -> None:
        super().__init__()
        self.canvas = Canvas(self._draw)
        self._prompt = Prompt()
        self._answer: Callable[[Board, str], None] | None = None
        self._refused = False
        self._token = object()
        """Tells what is worked out for this mismatch from what was for earlier ones."""
        self._board: Board | None = None
        self._page = Page("Values", self._page_lines)
        """What shows where there is no board."""
        self._chosen: str | None = None
        """The view that the user last asked for. It carries over to other mismatches."""
        self._resting: Timer | None = None
        self._hurried = self._all_digits = False

    def compose(self) -> ComposeResult:
        yield self.canvas
        yield self._prompt

    @property
    def board(self) -> Board | None:
        """The mismatch on show, once it is worked out."""
        raise NotImplementedError

    def _draw(self, width: int, height: int) -> list[Text]:
        raise NotImplementedError

    def _board_of(self, mismatch: Mismatch, found: Callable[[], list[Finding]], frame: Frame | None) -> Board | None:
        def make() -> Board:
            return Board(Study(mismatch, self.canvas), found, frame)

        return self.canvas.fetch("board", self._token, make, quick=len(mismatch.cells) <= QUICK_CELLS)

    def _board_lines(self, board: Board, width: int, height: int) -> list[Text]:
        board.show_digits(all_digits=self._all_digits)
        return board.draw(self.view.name, width, height, hurried=self._hurried)

    def _page_lines(self, width: int) -> list[Text] | None:
        return []

    def _start_over(self) -> None:
        self._token, self._board, self._page = object(), None, Page("Values", self._page_lines)
        if self._prompt.is_attached:
            self._prompt.close()
        self.canvas.redraw()

    @property
    def view(self) -> View:
        board = self._board
        return self._page if board is None else board.views.get(self._chosen or "", board.views[board.first])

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

    def _ask(self, label: str, hint: str, answer: Callable[[Board, str], None]) -> None:
        self._answer = answer
        self._prompt.open(label, hint=hint)

    def on_prompt_submitted(self, event: Prompt.Submitted) -> None:
        if (answer := self._answer) is not None:
            self._refused = False
            self._apply(lambda board: answer(board, event.value.strip()))
            if self._refused:  # It stays open, or the correction would run as commands.
                self._prompt.open(self._prompt.label, event.value, self._prompt.hint)

    def action_view(self, step: int) -> None:
        def turn(board: Board) -> None:
            names = list(board.views)
            self._chosen = names[(names.index(self.view.name) + step) % len(names)]

        self._apply(turn)

    def action_locate(self) -> None:
        self._apply(lambda board: None, "Table" if self.view.name == "Arrays" else "Arrays")

    def action_move(self, down: int, across: int) -> None:
        def move(board: Board) -> None:
            # The table has no columns to move along, so sideways keys move in the array.
            sideways = across and not down and self.view.name == "Table" and "Arrays" in board.views
            (board.views["Arrays"] if sideways else self.view).move(down, across)

        self._page.move(down, across)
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

    def action_digits(self) -> None:
        self._all_digits = not self._all_digits
        self.canvas.redraw()

    def action_magnify(self, step: int) -> None:
        self._apply(lambda board: board.map.zoom(step), "Map")

    def action_type_axes(self) -> None:
        def answer(_: Board, text: str) -> None:
            if text:
                self._apply(lambda board: board.study.type_axes(text), "Arrays", "Map")

        def ask(board: Board) -> None:
            if (rank := len(board.study.extent)) < 2:
                raise ExploreError("There are no other axes to show")
            self._ask("Axes:", f"down, then across; each from 0 to {rank - 1}", answer)

        self._apply(ask)

    def action_index(self) -> None:
        def answer(board: Board, text: str) -> None:
            if text:
                board.study.type_index(text)
                if board.study.row is None or self.view.name != "Table":
                    self._apply(lambda board: None, "Arrays", "Map")

        def ask(board: Board) -> None:
            if not board.study.extent or not len(board.study.elements):
                raise ExploreError("The log gives no indices to go to")
            self._ask("Index:", f"up to {','.join(str(size - 1) for size in board.study.extent)}", answer)

        self._apply(ask)

    def action_tolerance(self) -> None:
        def answer(board: Board, text: str) -> None:
            board.trial = parse_tolerance(text, board.study.mismatch) if text else None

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
        return x, y - TITLE_LINES
