"""The export dialog: what, in which format, to which file."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import ClassVar, NamedTuple

from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from explorer.export.render import FORMATS, SUFFIXES, format_of
from explorer.model.problems import Problem
from explorer.model.runs import Failure
from explorer.ui.screens.dialog import Dialog
from explorer.ui.widgets.bars import Tab, Tabs
from explorer.ui.widgets.prompt import Prompt

_FORMAT_NAMES = {"md": "Markdown", "text": "Text", "junit": "JUnit"}
_LABEL_WIDTH = 7


class Scope(NamedTuple):
    title: str
    stem: str
    """The default file name, without its suffix."""
    failures: Callable[[], Sequence[Failure]]
    whole_run: bool = False
    of_rows: bool = False
    """Each failure stands for all its attempts."""
    problem: Problem | None = None
    """It has a report of its own, in place of one of `failures`."""


class Request(NamedTuple):
    scope: Scope
    format: str
    path: Path


class ExportDialog(Dialog[Request]):
    DEFAULT_CSS = "ExportDialog > .box { padding: 1 1; } ExportDialog Tabs { margin-bottom: 1; }"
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
        self._scope = next((scope for scope in scopes if refused and scope.title == refused.scope.title), scopes[0])
        self._format = refused.format if refused else FORMATS[0]
        self._scope_tabs, self._format_tabs = Tabs("What".ljust(_LABEL_WIDTH)), Tabs("Format".ljust(_LABEL_WIDTH))
        self.prompt = Prompt("File".ljust(_LABEL_WIDTH), permanent=True)
        self.prompt.set_value(str(refused.path) if refused else self._default_name())
        self._draw_tabs()

    def compose(self) -> ComposeResult:
        hints = [("Enter", "write"), ("Tab", "format"), ("↑ ↓", "what"), ("Esc", "cancel")]
        yield self.box("Export", hints, self._scope_tabs, self._format_tabs, self.prompt, size="small")

    def _default_name(self) -> str:
        return self._scope.stem + SUFFIXES[self._format]

    def _draw_tabs(self) -> None:
        self._scope_tabs.show([Tab(scope.title, scope.title) for scope in self._scopes], self._scope.title)
        self._format_tabs.show([Tab(name, _FORMAT_NAMES.get(name, name.upper())) for name in FORMATS], self._format)

    def _choose(self, scope: Scope, format: str) -> None:
        """The file's name follows, or only its ending if the user has typed one."""
        typed, suggested, old_suffix = self.prompt.value, self._default_name(), SUFFIXES[self._format]
        self._scope, self._format = scope, format
        if typed == suggested:
            self.prompt.set_value(self._default_name())
        elif typed.endswith(old_suffix):
            self.prompt.set_value(typed.removesuffix(old_suffix) + SUFFIXES[format])
        self._draw_tabs()

    def action_format(self, step: int) -> None:
        self._choose(self._scope, FORMATS[(FORMATS.index(self._format) + step) % len(FORMATS)])

    def action_scope(self, step: int) -> None:
        self._choose(self._scopes[(self._scopes.index(self._scope) + step) % len(self._scopes)], self._format)

    def on_tabs_chosen(self, event: Tabs.Chosen) -> None:
        scope = next((scope for scope in self._scopes if scope.title == event.value), self._scope)
        self._choose(scope, event.value if event.tabs is self._format_tabs else self._format)

    def on_prompt_changed(self, event: Prompt.Changed) -> None:
        self._format = format_of(event.value.strip()) or self._format
        self._draw_tabs()

    def on_prompt_submitted(self, event: Prompt.Submitted) -> None:
        path = Path(os.path.expanduser(event.value.strip()))
        self.finish(Request(self._scope, self._format, path / self._default_name() if os.path.isdir(path) else path))
