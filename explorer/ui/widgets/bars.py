"""The one-line widgets around the panes: tabs and the footer."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rich.text import Text
from textual import events
from textual.message import Message

from explorer.ui import styles
from explorer.ui.widgets.drawn import Drawn
from explorer.ui.widgets.lines import Lines

MAX_NOTICE_LINES = 4
ROOMY = 100
Hint = tuple[str, str]


def _gap(width: int) -> str:
    return "  " if width < ROOMY else "   "


def hint_line(hints: Sequence[Hint], width: int = ROOMY) -> Text:
    return Text(_gap(width)).join(
        Text.assemble((styles.plain(key), styles.style("key")), (f" {word}", styles.style("muted")))
        for key, word in hints
    )


class Tab(NamedTuple):
    value: str
    label: str
    dimmed: bool = False


class Tabs(Drawn):
    DEFAULT_CSS = "Tabs { height: 1; }"

    @dataclass
    class Chosen(Message):
        tabs: "Tabs"
        value: str

    def __init__(self, caption: str = "") -> None:
        """With a caption it is a row of choices, and no rule follows it."""
        super().__init__()
        self._caption = caption and f" {caption}"
        self._state: tuple[Sequence[Tab], str, bool, str] = ((), "", False, "")

    def show(self, tabs: Sequence[Tab], active: str, *, lit: bool = True, note: str = "") -> None:
        """`lit` says that the pane below has the focus."""
        if (state := (tabs, active, lit, note)) != self._state:
            self._state = state
            self.refresh()

    def draw_line(self, y: int, width: int) -> Text:
        tabs, active, lit, note = self._state
        line = styles.muted(self._caption)
        for tab in tabs:
            style = ("tab_focused" if lit else "tab") if tab.value == active else "border" if tab.dimmed else "muted"
            line.append(f" {tab.label} ", styles.style(style))
        if self._caption:
            return line
        spare = width - line.cell_len - 2
        note = styles.fit(f" {note}", min(len(note) + 1, spare)) if note else ""
        line.append(f" {styles.glyph('rule') * (spare - len(note))}", styles.style("border"))
        line.append(note, styles.style("accent"))
        return line

    def on_click(self, event: events.Click) -> None:
        edge = len(self._caption)
        for tab in self._state[0]:
            if edge <= event.x < (edge := edge + len(tab.label) + 2):
                self.post_message(self.Chosen(self, tab.value))


class Footer(Lines):
    """The keys that matter here or, until the next key, a notice. No timer clears it, so idle means silent."""

    DEFAULT_CSS = "Footer { background: $surface; }"
    _ALWAYS: Sequence[Hint] = (("?", "help"), ("q", "quit"))

    def __init__(self) -> None:
        super().__init__(self._lines)
        self.notice = ""
        self._style = "text"
        self._hints: Sequence[Hint] = ()

    def show_hints(self, hints: Sequence[Hint]) -> None:
        if hints != self._hints:
            self._hints = hints
            self.update()

    def say(self, notice: str, style: str = "text") -> None:
        if notice != self.notice:
            self.notice, self._style = notice, style
            self.update()

    def _fitting_hints(self, width: int) -> list[Hint]:
        hints = list(self._hints)
        while hints and hint_line([*hints, *self._ALWAYS], width).cell_len > width - 2:
            hints.pop()
        return [*hints, *self._ALWAYS]

    def _lines(self, room: int) -> list[Text]:
        if not self.notice:
            return [hint_line(self._fitting_hints(room + 2), room + 2)]
        return styles.wrap(styles.styled(self.notice, self._style), room)[:MAX_NOTICE_LINES]

    def on_click(self, event: events.Click) -> None:
        if self.notice:
            self.say("")
            return
        edge = 0
        for key, word in self._fitting_hints(self.size.width):
            edge += len(key) + len(word) + 1 + len(_gap(self.size.width))
            if event.x < edge:
                first = key.split()[0]
                self.app.simulate_key({"Esc": "escape", "Enter": "enter", "Tab": "tab"}.get(first, first))
                return
