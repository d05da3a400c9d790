"""One line of typed input. Its cursor does not blink, so it sends nothing while idle."""

from dataclasses import dataclass

from rich.cells import cell_len
from rich.text import Text
from textual import events
from textual.message import Message
from textual.widget import Widget

from explorer.text import one_line
from explorer.ui import styles
from explorer.ui.widgets.drawn import Drawn

MAX_LENGTH = 1000


class Prompt(Drawn, can_focus=True):
    """Hidden until `open`. Enter and Esc hide it again and give the focus back, unless it is `permanent`.

    Keys that it has no use for, such as Up and Down, go on to its parent.
    """

    DEFAULT_CSS = "Prompt { height: 1; width: 1fr; background: $surface; }"

    @dataclass
    class Changed(Message):
        value: str

    @dataclass
    class Submitted(Message):
        value: str

    class Cancelled(Message):
        pass

    def __init__(self, label: str = "", *, hint: str = "", permanent: bool = False) -> None:
        super().__init__()
        self.label, self.hint, self.value = label, hint, ""
        self.display = self._permanent = permanent
        self._at = 0
        self._came_from: Widget | None = None

    def open(self, label: str, value: str = "", hint: str = "") -> None:
        """Show the prompt and take the keys. `hint` shows while nothing is typed."""
        self.label, self.hint = label, hint
        self.set_value(value)
        if self.screen.focused is not self:
            self._came_from = self.screen.focused
        self.display = True
        # Widget.focus waits for a refresh, and keys typed meanwhile would run as commands.
        self.screen.set_focus(self, scroll_visible=False)

    def close(self) -> None:
        if self._permanent or not self.display:
            return
        if self.screen.focused is self:
            self.screen.set_focus(self._came_from, scroll_visible=False)
        self.display = False

    def set_value(self, value: str) -> None:
        """Replace the text without posting `Changed`."""
        self.value, self._at = value, len(value)
        self.refresh()

    def check_consume_key(self, key: str, character: str | None) -> bool:
        return character is not None and character.isprintable()

    def on_key(self, event: events.Key) -> None:
        if event.key in ("enter", "escape"):
            self.close()
            self.post_message(self.Submitted(self.value) if event.key == "enter" else self.Cancelled())
        elif event.is_printable and event.character:
            self._replace(self._at, self._at, event.character)
        elif not self._edit(event.key):
            return
        event.stop()
        event.prevent_default()

    def on_paste(self, event: events.Paste) -> None:
        event.stop()
        self._replace(self._at, self._at, one_line(event.text, MAX_LENGTH))

    def on_blur(self) -> None:
        if self.screen.focused is not self:
            self.close()

    def _edit(self, key: str) -> bool:
        at, end = self._at, len(self.value)
        moves = {"left": at - 1, "right": at + 1, "home": 0, "ctrl+a": 0, "end": end, "ctrl+e": end}
        cuts = {
            "backspace": (max(0, at - 1), at),
            "delete": (at, at + 1),
            "ctrl+u": (0, at),
            "ctrl+k": (at, end),
            "ctrl+w": (self.value[:at].rstrip().rfind(" ") + 1, at),
        }
        if key in moves:
            self._at = max(0, min(moves[key], end))
            self.refresh()
        elif key in cuts:
            self._replace(*cuts[key], "")
        return key in moves or key in cuts

    def _replace(self, start: int, end: int, text: str) -> None:
        value = (self.value[:start] + text + self.value[end:])[:MAX_LENGTH]
        self._at = min(start + len(text), len(value))
        if value != self.value:
            self.value = value
            self.post_message(self.Changed(value))
        self.refresh()

    def draw_line(self, y: int, width: int) -> Text:
        line = Text.assemble((f" {styles.plain(self.label)} ", styles.style("key")))
        room = max(1, width - line.cell_len - 2)
        before = self.value[max(0, self._at - room) : self._at]
        while cell_len(before) > room:
            before = before[1:]
        line.append(before)
        line.append(self.value[self._at : self._at + 1] or " ", "reverse")
        line.append(self.value[self._at + 1 :])
        if not self.value:
            line.append(styles.plain(self.hint), styles.style("muted"))
        return line
