"""The export dialog: what, in which format, to which file."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import ClassVar, NamedTuple

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.message import Message

from explorer.export.render import FORMATS, SUFFIXES, format_of
from explorer.model.runs import Failure
from explorer.ui import styles
from explorer.ui.screens.dialog import Dialog
from explorer.ui.widgets.drawn import Drawn
from explorer.ui.widgets.prompt import Prompt

_FORMAT_NAMES = {"md": "Markdown", "text": "Text", "junit": "JUnit"}
_LABEL_WIDTH = 8


class Scope(NamedTuple):
    title: str
    stem: str
    """The default file name, without its suffix."""
    failures: Callable[[], Sequence[Failure]]
    whole_run: bool = False
    of_rows: bool = False
    """Each failure stands for all its attempts."""


class Request(NamedTuple):
    scope: Scope
    format: str
    path: Path


class Choice(Drawn):
    DEFAULT_CSS = "Choice { height: 2; }"

    class Changed(Message):
        pass

    def __init__(self, label: str, options: Sequence[str]) -> None:
        super().__init__()
        self._label, self._options = label, options
        self.index = 0

    def choose(self, index: int) -> None:
        self.index = index % len(self._options)
        self.refresh()
        self.post_message(self.Changed())

    def draw_line(self, y: int, width: int) -> Text:
        line = Text.assemble((f" {self._label}".ljust(_LABEL_WIDTH), styles.style("muted")))
        for index, option in enumerate(self._options):
            line.append(f" {option} ", styles.style("tab_focused" if index == self.index else "text"))
        return Text() if y else line

    def on_click(self, event: events.Click) -> None:
        edge = _LABEL_WIDTH
        for index, option in enumerate(self._options):
            if edge <= event.x < (edge := edge + len(option) + 2):
                self.choose(index)


class ExportDialog(Dialog[Request]):
    DEFAULT_CSS = "ExportDialog > .box { padding: 1 1; }"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("tab", "format(1)", "Next format"),
        Binding("shift+tab", "format(-1)", "Previous format"),
        Binding("down", "scope(1)", "Export something else"),
        Binding("up", "scope(-1)", "Export something else"),
    ]

    def __init__(self, scopes: Sequence[Scope], refused: Request | None = None) -> None:
        """The first scope is the default, unless an earlier request is to be corrected."""
        super().__init__()
        self._scopes = scopes
        self._what = Choice("What", [scope.title for scope in scopes])
        self._format = Choice("Format", [_FORMAT_NAMES.get(name, name.upper()) for name in FORMATS])
        self.prompt = Prompt("File".ljust(_LABEL_WIDTH - 1), permanent=True)
        if refused:
            self._what.index = next((at for at, scope in enumerate(scopes) if scope.title == refused.scope.title), 0)
            self._format.index = FORMATS.index(refused.format)
        self._suggested = self._default_name()
        self.prompt.set_value(str(refused.path) if refused else self._suggested)

    def compose(self) -> ComposeResult:
        hints = [("Enter", "write"), ("Tab", "format"), ("↑ ↓", "what"), ("Esc", "cancel")]
        yield self.box("Export", hints, self._what, self._format, self.prompt, size="small")

    def _default_name(self) -> str:
        return f"{self._scopes[self._what.index].stem}.{SUFFIXES[FORMATS[self._format.index]].lstrip('.')}"

    def action_format(self, step: int) -> None:
        self._format.choose(self._format.index + step)

    def action_scope(self, step: int) -> None:
        self._what.choose(self._what.index + step)

    def on_choice_changed(self) -> None:
        typed, before, self._suggested = self.prompt.value, self._suggested, self._default_name()
        old_suffix = Path(before).suffix
        if typed == before:
            self.prompt.set_value(self._suggested)
        elif typed.endswith(old_suffix):
            self.prompt.set_value(typed.removesuffix(old_suffix) + Path(self._suggested).suffix)

    def on_prompt_changed(self, event: Prompt.Changed) -> None:
        if format := format_of(event.value.strip()):
            self._format.index = FORMATS.index(format)
            self._format.refresh()
            self._suggested = self._default_name()

    def on_prompt_submitted(self, event: Prompt.Submitted) -> None:
        path = Path(os.path.expanduser(event.value.strip()))
        path = path / self._default_name() if os.path.isdir(path) else path
        self.finish(Request(self._scopes[self._what.index], FORMATS[self._format.index], path))

    def on_prompt_cancelled(self) -> None:
        self.finish(None)
