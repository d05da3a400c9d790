"""A prompt over a list of results: the finder, the command palette and the theme chooser."""

import asyncio
from collections.abc import Callable, Sequence
from typing import ClassVar, Generic, TypeVar

from rich.text import Text
from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.worker import Worker

from explorer.text import printable
from explorer.ui import styles
from explorer.ui.background import Cancelled, in_thread
from explorer.ui.keys import HoldKeys
from explorer.ui.screens.dialog import Dialog
from explorer.ui.widgets.prompt import Prompt
from explorer.ui.widgets.rows import Rows

T = TypeVar("T")
TYPING_SECONDS = 0.02
"""A burst of keys starts one search, not one for each key."""
HOLD_SECONDS = 3.0


def highlighted(name: str, positions: Sequence[int], width: int) -> Text:
    """Return a name with its matches marked, cut at the front if that keeps more of them in view."""
    overflow = min(len(name), max(positions, default=0) + 8) - width
    start = max(0, min(overflow + 1, min(positions, default=0))) if overflow > 0 else 0
    text = Text(styles.glyph("ellipsis") if start else "")
    matched = set(positions)
    for at, char in enumerate(name[start : start + width + 1], start):
        text.append(" " if char.isspace() else printable(char), styles.style("match") if at in matched else None)
    text.truncate(max(width, 1), overflow="ellipsis", pad=True)
    return text


class Results(Rows, Generic[T], can_focus=False):
    header_lines = 1

    def __init__(self, draw: Callable[[T, int], Text]) -> None:
        super().__init__()
        self._draw = draw
        self.items: Sequence[T] = ()
        self.note = ""

    def render_header(self, line: int, width: int) -> Text:
        return Text(styles.glyph("rule") * width, styles.style("border"))

    def render_row(self, index: int, width: int) -> Text:
        return self._draw(self.items[index], width)

    def render_empty(self) -> Text:
        return styles.muted(f" {self.note}")

    def cursor_style(self) -> str:
        return "cursor"


class Picker(Dialog[T]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down,ctrl+n,tab", "move(1)", "Next"),
        Binding("up,ctrl+p,shift+tab", "move(-1)", "Previous"),
        Binding("pagedown", "page(1)", "Page down"),
        Binding("pageup", "page(-1)", "Page up"),
    ]

    def __init__(
        self, title: str, hint: str, search: Callable[[str, Cancelled], Sequence[T]], draw: Callable[[T, int], Text]
    ) -> None:
        """`search` runs in a thread."""
        super().__init__()
        self._title, self._search = title, search
        self.prompt = Prompt(styles.glyph("prompt"), hint=hint, permanent=True)
        self.results = Results(draw)
        self._searching: Worker[None] | None = None
        self._answered: str | None = None
        self._submitted = False

    def compose(self) -> ComposeResult:
        yield self.box(self._title, [("↑ ↓", "move"), ("Enter", "select"), ("Esc", "close")], self.prompt, self.results)

    def on_mount(self) -> None:
        self._searching = self._answer("")

    def on_prompt_changed(self, event: Prompt.Changed) -> None:
        self._submitted = False
        if not self.results.items:
            self.results.note = "Searching…"
            self.results.refresh()
        self._searching = self._answer(event.value)

    @work(exclusive=True, group="search")
    async def _answer(self, query: str, *, again: bool = False) -> None:
        await asyncio.sleep(TYPING_SECONDS if query else 0)
        items = await in_thread(lambda cancelled: self._search(query, cancelled))
        results = self.results
        chosen = results.items[results.cursor] if again and results.cursor else None
        cursor = next((at for at, item in enumerate(items) if chosen is not None and self.is_same(item, chosen)), 0)
        self._answered, self.results.items = query, items
        self.results.note = "Nothing matches." if query.strip() else ""
        self.results.set_count(len(items), cursor)
        if self._submitted:
            self.call_later(self._choose)

    def is_same(self, one: T, other: T) -> bool:
        return one == other

    def search_again(self) -> bool:
        """Answer the same query anew and keep the cursor on its item, unless an answer is still awaited."""
        if self._searching is None or not self._searching.is_finished:
            return False
        self._searching = self._answer(self.prompt.value, again=True)
        return True

    def on_prompt_submitted(self) -> None:
        # Enter means the best match of what was typed, not of the part that has been answered so far.
        self._submitted = self._answered != self.prompt.value
        if not self._submitted:
            self._choose()
        elif self._searching is not None:
            self.app.post_message(HoldKeys(self._searching, HOLD_SECONDS))

    def on_rows_activated(self) -> None:
        self._choose()

    def _choose(self) -> None:
        if self.results.items:
            self.finish(self.results.items[self.results.cursor])

    def action_move(self, step: int) -> None:
        self.results.action_move(step)

    def action_page(self, step: int) -> None:
        self.results.action_page(step)
