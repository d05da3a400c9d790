"""The one-line widgets around the panes: tabs and the footer."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from rich.text import Text
from textual import events
from textual.geometry import Size
from textual.message import Message

from explorer.ui import styles
from explorer.ui.widgets.drawn import Drawn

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


class Tabs(Drawn):
    DEFAULT_CSS = "Tabs { height: 1; }"

    @dataclass
    class Chosen(Message):
        tabs: "Tabs"
        index: int

    def __init__(self, id: str) -> None:
        super().__init__(id=id)
        self._state: tuple[Sequence[str], int, bool, Collection[int], str] = ((), 0, False, (), "")

    def show(
        self, names: Sequence[str], active: int, *, lit: bool, empty: Collection[int] = (), note: str = ""
    ) -> None:
        """`lit` says that the pane below has the focus. A tab with no name is left out; `empty` ones are dimmed."""
        if (state := (names, active, lit, empty, note)) != self._state:
            self._state = state
            self.refresh()

    def draw_line(self, y: int, width: int) -> Text:
        names, active, lit, empty, note = self._state
        line = Text()
        for index, name in enumerate(names):
            style = ("tab_focused" if lit else "tab") if index == active else "border" if index in empty else "muted"
            line.append(f" {name} " if name else "", styles.style(style))
        spare = width - line.cell_len - 2
        note = styles.fit(f" {note}", min(len(note) + 1, spare)) if note else ""
        line.append(f" {styles.glyph('rule') * (spare - len(note))}", styles.style("border"))
        line.append(note, styles.style("accent"))
        return line

    def on_click(self, event: events.Click) -> None:
        edge = 0
        for index, name in enumerate(self._state[0]):
            edge += len(name) + 2 if name else 0
            if event.x < edge:
                self.post_message(self.Chosen(self, index))
                return


class Footer(Drawn):
    """The keys that matter here or, until the next key, a notice. No timer clears it, so idle means silent."""

    DEFAULT_CSS = "Footer { height: auto; background: $surface; }"
    _ALWAYS: Sequence[Hint] = (("?", "help"), ("q", "quit"))

    def __init__(self) -> None:
        super().__init__()
        self.notice = ""
        self._style = "text"
        self._hints: Sequence[Hint] = ()

    def show_hints(self, hints: Sequence[Hint]) -> None:
        if hints != self._hints:
            self._hints = hints
            self.refresh()

    def say(self, notice: str, style: str = "text") -> None:
        if notice != self.notice:
            self.notice, self._style = notice, style
            self.refresh(layout=len(self._lines(self.size.width)) != self.size.height)

    def _fitting_hints(self, width: int) -> list[Hint]:
        hints = list(self._hints)
        while hints and hint_line([*hints, *self._ALWAYS], width).cell_len > width - 2:
            hints.pop()
        return [*hints, *self._ALWAYS]

    def _lines(self, width: int) -> list[Text]:
        if not self.notice:
            return [hint_line(self._fitting_hints(width), width)]
        return styles.wrap(Text(styles.plain(self.notice), styles.style(self._style)), width - 2)[:MAX_NOTICE_LINES]

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self._lines(width))

    def draw_line(self, y: int, width: int) -> Text:
        return Text.assemble(" ", *self._lines(width)[y : y + 1])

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
