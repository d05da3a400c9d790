"""The frame that every dialog shares, and the two simplest ones."""

from collections.abc import Callable, Sequence
from typing import ClassVar, TypeVar

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.screen import ModalScreen
from textual.widget import Widget

from explorer.text import counted, one_line
from explorer.ui import styles
from explorer.ui.widgets.bars import Hint
from explorer.ui.widgets.page import Page, Sheet

T = TypeVar("T")
MOST_WARNINGS = 1000


class Dialog(ModalScreen[T | None], inherit_bindings=False):
    """Dismissed with None by Esc, or by a click outside it."""

    DEFAULT_CLASSES = "dialog"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "close", "Close")]

    def box(self, title: str, hints: Sequence[Hint], *children: Widget, size: str = "") -> Widget:
        box = Vertical(*children, classes=f"box {size}")
        box.border_title = Text(title)
        box.border_subtitle = Text(styles.plain(" · ".join(f"{key} {word}" for key, word in hints)))
        return box

    def finish(self, result: T | None) -> None:
        # A key and a late answer can both try to close it.
        if self.is_active:
            self.dismiss(result)

    def action_close(self) -> None:
        self.finish(None)

    def on_prompt_cancelled(self) -> None:
        self.finish(None)

    def on_click(self, event: events.Click) -> None:
        if event.widget is self:
            self.finish(None)


class Reading(Dialog[None]):
    """A page to read, such as the help or the warnings."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("q,question_mark,exclamation_mark", "close", "Close")]

    def __init__(self, title: str, write: Callable[[Sheet], None], size: str = "") -> None:
        super().__init__()
        self._title, self._box_size, self.page = title, size, Page(write)

    def compose(self) -> ComposeResult:
        yield self.box(self._title, [("j k", "scroll"), ("Esc", "close")], self.page, size=self._box_size)


class Confirm(Dialog[bool]):
    """Only `y` agrees, so that a second Enter cannot."""

    DEFAULT_CSS = "Confirm Page { height: 3; }"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("y", "agree", "Yes"), Binding("n,q", "close", "No")]

    def __init__(self, question: str) -> None:
        super().__init__()
        self.question = question

    def compose(self) -> ComposeResult:
        page = Page(lambda sheet: sheet.add(self.question, "warn"))
        yield self.box("Overwrite?", [("y", "yes"), ("n", "no")], page, size="small")

    def action_agree(self) -> None:
        self.finish(True)


async def show_warnings(widget: Widget, warnings: Sequence[str], command: str) -> None:
    """`command` prints them all."""

    def write(sheet: Sheet) -> None:
        for sentence in warnings[:MOST_WARNINGS]:
            sheet.add(one_line(sentence), lead=f"{styles.glyph('warning')} ")
        if (more := len(warnings) - MOST_WARNINGS) > 0:
            sheet.add(f"… and {more:,} more, which `{command}` prints.", "muted")

    if warnings:
        await widget.app.push_screen(Reading(counted(len(warnings), "warning"), write))
    else:
        widget.notify("There are no warnings.")
