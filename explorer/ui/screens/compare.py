"""Two attempts, or any two failures, side by side."""

from typing import ClassVar

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.screen import ModalScreen

from explorer.ui.mismatch.versus import contrasts, versus_lines
from explorer.ui.mismatch.view import FAR, WHEEL_LINES, Page
from explorer.ui.styles import styled
from explorer.ui.widgets.bars import hint_line
from explorer.ui.widgets.canvas import Canvas
from explorer.workspace.views import Detail


class CompareScreen(ModalScreen[None]):
    DEFAULT_CSS = "CompareScreen { background: $background; padding: 0 1; }"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,q,c", "dismiss", "Back"),
        Binding("j,down", "move(1)", "Scroll down"),
        Binding("k,up", "move(-1)", "Scroll up"),
        Binding("pagedown,space", "page(1)", "Page down"),
        Binding("pageup", "page(-1)", "Page up"),
        Binding("g,home", f"move({-FAR})", "Go to the top"),
        Binding("G,end", f"move({FAR})", "Go to the end"),
    ]
    HINTS: ClassVar[list[tuple[str, str]]] = [("j k", "scroll"), ("Esc", "back")]

    def __init__(self, left: Detail, right: Detail, title: str = "") -> None:
        super().__init__()
        self._details, self._title = (left, right), title
        self._page = Page("Compare", self._lines)
        self.canvas = Canvas(self._draw)

    def compose(self) -> ComposeResult:
        yield self.canvas

    def _lines(self, width: int) -> list[Text] | None:
        found = self.canvas.fetch("elements", None, lambda: contrasts(*self._details))
        if found is None:
            return None
        return self.canvas.fetch("lines", (width, self.app.theme), lambda: versus_lines(*self._details, found, width))

    def _draw(self, width: int, height: int) -> list[Text]:
        left, right = (detail.failure for detail in self._details)
        usual = "Two attempts of one failure" if left.case == right.case else "Two failures"
        title = styled(self._title or usual, "title")
        body = self._page.draw(width, height - 2)
        return [title, *body, *[Text()] * (height - 2 - len(body)), hint_line(self.HINTS)]

    def action_move(self, step: int) -> None:
        self._page.move(step, 0)
        self.canvas.redraw()

    def action_page(self, step: int) -> None:
        self._page.page(step)
        self.canvas.redraw()

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        self.action_move(WHEEL_LINES)

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        self.action_move(-WHEEL_LINES)
