"""The app of `explore history`: its grid, and over that the usual screen of whichever run is opened."""

from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.message import Message

from explorer.model.runs import Failure
from explorer.ui.app import Shell
from explorer.ui.background import in_thread
from explorer.ui.history.screen import HistoryScreen, OpenRun
from explorer.ui.keys import HoldKeys
from explorer.ui.loader import Loader
from explorer.ui.screens.main import MainScreen
from explorer.ui.sides import WIDE
from explorer.workspace.history import History
from explorer.workspace.stories import Story
from explorer.workspace.views import Hit
from explorer.workspace.workspace import Workspace


class RunClosed(Message):
    pass


class RunScreen(MainScreen):
    """Esc leaves it, unless that is the way back to a list from which the user has entered a pane."""

    BINDINGS: ClassVar[list[BindingType]] = [*MainScreen.BINDINGS, Binding("backspace", "leave", "Back to the history")]
    _entered = False

    def on_navigator_entered(self) -> None:
        self._entered = True

    def action_back(self) -> None:
        if self.sides.zoomed or (self.sides.inside and self._entered):
            super().action_back()
        else:
            self.action_leave()

    def action_leave(self) -> None:
        self.app.post_message(RunClosed())


class HistoryApp(Shell):
    CSS_PATH = "../app.tcss"

    def __init__(self, history: History, theme: str | None = None, source_roots: Sequence[Path] = ()) -> None:
        super().__init__(theme)
        self._history, self._source_roots = history, list(source_roots)
        self.main = self.grid_screen = HistoryScreen(history, self.problems)

    def on_open_run(self, event: OpenRun) -> None:
        self.notify(f"Opening {self._history.told.runs[event.run].name}…")
        worker = self.run_worker(self._open(event.story, event.run), group="open", exclusive=True, exit_on_error=False)
        self.keys.hold(HoldKeys(worker))

    def _find(self, workspace: Workspace, story: Story) -> Failure | Hit | None:
        workspace.known_file = self._history.known_file
        workspace.load()
        return self._history.failure_in(workspace, story) or self._history.pass_in(workspace, story)

    async def _open(self, story: Story, run: int) -> None:
        workspace = await in_thread(lambda _: self._history.open_run(run))
        try:
            found = await in_thread(lambda _: self._find(workspace, story))
        except BaseException:
            self._history.close_run(workspace)
            raise
        self.grid_screen.footer.say("")
        if self.screen is not self.grid_screen:  # The user has gone on to something else.
            self._history.close_run(workspace)
            return
        screen = self.main = RunScreen(Loader(workspace), None, self._source_roots, self.palettes, self.problems)
        screen.sides.touched = True
        await self.push_screen(screen)
        await screen.arrivals.poll()
        if isinstance(found, Failure):
            screen.navigator.reveal(found)
            screen.sides.go_inside(self.size.width < WIDE)
        elif found:
            screen.navigator.reveal_hit(found)
        self.notify(("" if found else "This run does not name it. ") + "Esc goes back to the history.")

    async def on_run_closed(self) -> None:
        if isinstance(screen := self.screen, RunScreen):
            self.main = self.grid_screen
            await self.pop_screen()
            self._history.close_run(screen.workspace)
            if (known := screen.workspace.known_file) and known is not self._history.known_file:
                self.run_worker(self.grid_screen.take_known(known), group="known")
