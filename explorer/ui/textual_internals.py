"""Every use of a private name of Textual's. Each has a test, since any release may change it."""

import traceback
from typing import Any, cast

from rich.text import Text
from textual._ansi_sequences import ANSI_SEQUENCES_KEYS
from textual.app import App
from textual.geometry import Size
from textual.screen import Screen
from textual.widget import Widget
from textual.worker import WorkerFailed

from explorer.text import one_line
from explorer.ui.background import explain

# Textual takes these for Alt chords on a Mac. Here they are Esc and a key of ours that arrived together.
for _key in "1234fb":
    cast("dict[str, object]", ANSI_SEQUENCES_KEYS).pop(f"\x1b{_key}", None)


class SturdyApp(App[None]):
    """A worker's exception is a notice, and any other ends the app with a plain traceback."""

    def _handle_exception(self, error: Exception) -> None:
        if isinstance(error, WorkerFailed):
            self.notify(explain(error.error), severity="error")
        else:
            super()._handle_exception(error)

    def _fatal_error(self) -> None:
        # Textual's own report prints every local variable, and those hold log text.
        self.panic(Text("\n".join(map(one_line, traceback.format_exc(-6).splitlines()))))


def draw_soon(screen: Screen[Any]) -> None:
    """Just after another frame, Textual's timer would hold the next one back for up to 33 ms."""
    screen.call_later(screen._on_timer_update)


def set_scroll_length(widget: Widget, lines: int) -> None:
    size, height = Size(0, lines), widget.styles.height
    if not widget.size.height or height is None or height.is_auto:
        widget.virtual_size = size
        if widget.size.height:
            widget._refresh_scrollbars()
    elif size != widget.virtual_size:
        # Only the scrollbar changes, and assigning would have the whole screen laid out again.
        widget.set_reactive(Widget.virtual_size, size)
        widget._scroll_update(size)
