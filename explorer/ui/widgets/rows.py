"""A list of any length with a cursor. Only the rows on screen are ever drawn."""

from dataclasses import dataclass
from typing import ClassVar

from rich.style import Style
from rich.text import Text
from textual import events
from textual.binding import Binding, BindingType
from textual.message import Message
from textual.scroll_view import ScrollView

from explorer.ui import styles
from explorer.ui.textual_internals import set_scroll_length
from explorer.ui.widgets.drawn import Drawn


class Rows(Drawn, ScrollView, can_focus=True, inherit_bindings=False):
    """Subclasses call `set_count` and implement `render_row`. They may override `cursor_moved` and `activate`."""

    DEFAULT_CSS = """
    Rows {
        height: 1fr;
        overflow-x: hidden;
        overflow-y: auto;
        scrollbar-size-vertical: 1;
        background: $background;
    }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("j,down", "move(1)", "Move down"),
        Binding("k,up", "move(-1)", "Move up"),
        Binding("pagedown", "page(1)", "Page down"),
        Binding("pageup", "page(-1)", "Page up"),
        Binding("g,home", "first", "Go to the top"),
        Binding("G,end", "last", "Go to the end"),
        Binding("enter", "activate", "Open"),
    ]

    class Moved(Message):
        """The cursor is on another row."""

    @dataclass
    class Activated(Message):
        """Enter, or a click on the row that has the cursor."""

        rows: "Rows"

    count = 0
    cursor = 0
    header_lines = 0
    """Lines that stay on top, drawn by `render_header`."""
    show_cursor = True
    """Without a cursor the keys scroll."""

    def render_row(self, index: int, width: int) -> Text:
        """Return one row of printable text. It is cut or padded to `width` afterwards."""
        raise NotImplementedError

    def render_header(self, line: int, width: int) -> Text:
        return Text()

    def render_empty(self) -> Text:
        """Return what to say when there are no rows."""
        return Text()

    def cursor_moved(self) -> None:
        self.post_message(self.Moved())

    def activate(self) -> None:
        self.post_message(self.Activated(self))

    @property
    def page_height(self) -> int:
        return max(1, self.size.height - self.header_lines)

    def set_count(self, count: int, cursor: int | None = None, *, hold: bool = False) -> None:
        """Redraw with `count` rows, without calling `cursor_moved`. `hold` keeps the cursor on its screen line."""
        line = self.cursor - self.scroll_offset.y
        self.count = count
        self.cursor = max(0, min(self.cursor if cursor is None else cursor, count - 1))
        set_scroll_length(self, count + self.header_lines)
        if hold:
            self.scroll_top(self.cursor - line)
        elif cursor is not None:
            self._reveal()
        self.refresh()

    def move_to(self, index: int) -> None:
        index = max(0, min(index, self.count - 1))
        if not self.show_cursor:
            self.scroll_top(index)
            return
        before, self.cursor = self.cursor, index
        self._reveal()
        if index != before:
            self.refresh_row(before)
            self.refresh_row(index)
            self.cursor_moved()

    def refresh_row(self, index: int) -> None:
        if 0 <= index - self.scroll_offset.y < self.page_height:
            self.refresh_line(index + self.header_lines)

    def scroll_top(self, index: int) -> None:
        """Scroll so that a row is the first on screen."""
        self.scroll_target_y = self.scroll_y = max(0, min(index, self.count - self.page_height))

    def _reveal(self) -> None:
        # Scrolling repaints every line, so going half a page at a time keeps a held key cheap on a slow link.
        if self.size.height and not 0 <= self.cursor - self.scroll_offset.y < self.page_height:
            self.scroll_top(self.cursor - self.page_height // 2)

    def draw_line(self, y: int, width: int) -> Text:
        index = round(self.scroll_y) + y - self.header_lines
        if y < self.header_lines:
            return self.render_header(y, width)
        if index >= self.count:
            return self.render_empty() if index == 0 else Text()
        return self.render_row(index, width)

    def line_style(self, y: int) -> Style | None:
        row = y - self.header_lines
        at_cursor = self.show_cursor and self.count and row >= 0 and round(self.scroll_y) + row == self.cursor
        return styles.style(self.cursor_style()) if at_cursor else None

    def cursor_style(self) -> str:
        return "cursor" if self.has_focus else "cursor_blurred"

    def action_move(self, step: int) -> None:
        self.move_to((self.cursor if self.show_cursor else self.scroll_offset.y) + step)

    def action_page(self, step: int) -> None:
        self.scroll_top(self.scroll_offset.y + step * self.page_height)
        if self.show_cursor:
            self.move_to(self.cursor + step * self.page_height)

    def action_first(self) -> None:
        self.move_to(0)

    def action_last(self) -> None:
        self.move_to(self.count - 1)

    def action_activate(self) -> None:
        if self.count:
            self.activate()

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset is None or offset.y < self.header_lines or not self.show_cursor:
            return
        index = self.scroll_offset.y + offset.y - self.header_lines
        if index == self.cursor:
            self.action_activate()
        elif index < self.count:
            self.move_to(index)

    def on_resize(self) -> None:
        if self.show_cursor:
            self._reveal()

    def on_focus(self) -> None:
        self.refresh_row(self.cursor)

    def on_blur(self) -> None:
        self.refresh_row(self.cursor)
