"""The app: it joins the workspace, the theme and the terminal to the main screen."""

import asyncio
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from textual import events
from textual.app import App
from textual.binding import Binding, BindingType
from textual.filter import LineFilter
from textual.notifications import SeverityLevel
from textual.screen import Screen
from textual.scrollbar import ScrollBar

from explorer.errors import ExploreError
from explorer.folders import config_folder
from explorer.text import one_line
from explorer.ui import styles
from explorer.ui.arrivals import LoadFailed
from explorer.ui.background import explain
from explorer.ui.driver import TerminalDriver, stop_job
from explorer.ui.keys import HoldKeys, KeyQueue
from explorer.ui.loader import Loader
from explorer.ui.saving import Written
from explorer.ui.screens.main import MainScreen
from explorer.ui.settings import read_settings, remember
from explorer.ui.textual_internals import SturdyApp
from explorer.ui.theme import ThemeChosen, choose_theme, load_themes, needs_ascii
from explorer.ui.widgets.scrollbar import ThinScrollBar

if TYPE_CHECKING:
    from explorer.ui.history.screen import HistoryScreen
    from explorer.ui.tensors.screen import TensorScreen
    from explorer.workspace.tensors import Tensors

_NOTICE_STYLES = {"information": "text", "warning": "warn", "error": "bad"}
_ASCII_ONLY = styles.AsciiOnly()
_USER_ACTS = (events.Key, events.MouseDown, events.MouseScrollDown, events.MouseScrollUp)


class Shell(SturdyApp, inherit_bindings=False):
    """The theme, the keys and the notices around a first screen, which a subclass makes."""

    main: "MainScreen | TensorScreen | HistoryScreen"
    CSS_PATH = "app.tcss"
    TITLE = "explore"
    ENABLE_COMMAND_PALETTE = False
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+c,ctrl+q", "quit", "Quit, whatever is going on", priority=True),
        Binding("ctrl+z", "stop_job", "Suspend to the shell", priority=True),
    ]

    def __init__(self, theme: str | None) -> None:
        self.palettes, problems = load_themes(config_folder() / "themes")
        try:
            remembered = read_settings().get("theme")
        except ExploreError as error:
            remembered = None
            problems.append(str(error))
        theme = choose_theme(self.palettes, theme, remembered)
        if not os.environ.get("NO_COLOR"):
            os.environ.pop("NO_COLOR", None)  # An empty one counts as unset, but Textual would obey it.
        # With native colours, NO_COLOR removes colour instead of turning it grey.
        super().__init__(TerminalDriver, ansi_color=True if "NO_COLOR" in os.environ else None)
        self.animation_level = "none"
        ScrollBar.renderer = ThinScrollBar
        for palette in self.palettes.values():
            self.register_theme(palette.for_textual())
        self.use_theme(theme)
        self.keys = KeyQueue(self)
        self.problems = problems
        """What was wrong with the settings and the themes."""
        self.written: list[Path] = []
        """The files that the user had written, to be named again once the screen is gone."""
        self.fatal: ExploreError | None = None

    def get_default_screen(self) -> Screen[None]:
        return self.main

    def on_mount(self) -> None:
        self._key_task = asyncio.create_task(self.keys.run())

    def on_unmount(self) -> None:
        self._key_task.cancel()

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key) and event.key == "ctrl+c":
            self.exit()
        elif not self.keys.defer(event):
            if isinstance(event, events.Key) and not event.is_forwarded:
                self.main.footer.say("")
            if isinstance(event, _USER_ACTS) and isinstance(self.main, MainScreen):
                self.main.arrivals.touch()
            await super().on_event(event)

    def simulate_key(self, key: str) -> None:
        self.keys.insert(key)

    def on_hold_keys(self, request: HoldKeys) -> None:
        self.keys.hold(request)

    def on_written(self, event: Written) -> None:
        self.written.append(event.path)

    def on_load_failed(self, event: LoadFailed) -> None:
        self.fatal = ExploreError(explain(event.error))
        self.exit(return_code=2)

    def use_theme(self, name: str) -> None:
        styles.use(self.palettes[name], ascii_only=needs_ascii(os.environ))
        self.theme = name

    def on_theme_chosen(self, event: ThemeChosen) -> None:
        self.use_theme(event.name)
        try:
            remember("theme", event.name)
        except ExploreError as error:
            self.notify(str(error), severity="warning")

    def get_line_filters(self) -> Sequence[LineFilter]:
        return [*super().get_line_filters(), _ASCII_ONLY] if styles.is_ascii() else super().get_line_filters()

    def notify(
        self,
        message: str,
        *,
        title: str = "",
        severity: SeverityLevel = "information",
        timeout: float | None = None,
        markup: bool = False,
    ) -> None:
        """Say something in the footer, or in a toast where another screen covers it. It is never markup."""
        message = one_line(message)

        def say() -> None:
            if self.screen is self.main or self.screen.has_class("dialog"):
                self.main.footer.say(message, _NOTICE_STYLES[severity])
            else:
                App.notify(self, message, severity=severity, timeout=timeout, markup=False)

        self.call_later(say)

    def action_stop_job(self) -> None:
        stop_job(self)


class ExploreApp(Shell):
    main: MainScreen

    def __init__(
        self,
        loader: Loader,
        *,
        theme: str | None = None,
        failure_id: str | None = None,
        source_roots: Sequence[Path] = (),
    ) -> None:
        super().__init__(theme)
        self.main = MainScreen(loader, failure_id, list(source_roots), self.palettes, self.problems)


class TensorApp(Shell):
    def __init__(self, tensors: "Tensors", theme: str | None = None) -> None:
        from explorer.ui.tensors.screen import TensorScreen  # The first frame of a log need not wait for it.

        super().__init__(theme)
        self.main = TensorScreen(tensors, self.problems)
