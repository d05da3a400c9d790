"""Shows records as they arrive, and chooses the first view for as long as the user has not."""

import time
from dataclasses import dataclass

from textual.message import Message

from explorer.errors import ExploreError
from explorer.model.runs import LogFile
from explorer.ui.loader import Loader
from explorer.ui.log.pane import LogPane
from explorer.ui.navigator.nodes import is_data_file, key_of
from explorer.ui.navigator.views import VIEWS
from explorer.ui.sides import WIDE, Sides
from explorer.ui.tables.pane import TablePane
from explorer.ui.widgets.header import Counts, Header

POLL_SECONDS = 0.05
REDRAW_SECONDS = 0.25
TYPING_SECONDS = 1.0
"""A key that arrives during a redraw waits for it, so while keys are coming new records are drawn only this often."""
SETTLE_SECONDS = 1.5
"""For this long after opening, an untouched cursor stays on the largest problem instead of the first one found."""
PREVIEW_SECONDS = 0.4
"""When reading has found nothing for this long, the log's own text is shown meanwhile."""


@dataclass
class LoadFailed(Message):
    """The logs could not be read, or the failure asked for is not in them."""

    error: Exception


class Arrivals:
    def __init__(self, loader: Loader, header: Header, sides: Sides, failure_id: str | None, problems: list[str]):
        self._loader, self._header, self._sides = loader, header, sides
        self._workspace, self._navigator = loader.workspace, sides.navigator
        self._failure_id, self._problems = failure_id, problems
        self.opened = self._previewing = False
        self._seen: tuple[int, bool] | None = None
        self._started = time.monotonic()
        self._next_redraw = self._redrawn_at = 0.0

    @property
    def warnings(self) -> list[str]:
        return [*self._problems, *self._workspace.overview().warnings]

    def touch(self) -> None:
        """Note that the user has acted."""
        self._sides.touched = True
        self._next_redraw = max(self._next_redraw, self._redrawn_at + TYPING_SECONDS)

    async def poll(self) -> None:
        workspace, sides = self._workspace, self._sides
        if self._loader.error is not None:
            sides.app.post_message(LoadFailed(self._loader.error))
            return
        progress, baseline, now = workspace.progress, workspace.baseline, time.monotonic()
        if progress.finished and baseline is not None:
            progress = baseline.progress._replace(phase="reading the baseline", finished=workspace.is_compared)
        state = workspace.version, progress.finished
        if now < self._next_redraw and progress.finished == self.opened:
            return
        self._redrawn_at = now
        self._next_redraw = now + (REDRAW_SECONDS if self._navigator.count else 0)
        self._header.show_progress(progress, following=workspace.follow)
        await self._preview()
        if state == self._seen:
            return
        self._seen = state
        problems = workspace.problems
        changes = workspace.change_counts() if baseline and progress.finished else None
        overview, known = workspace.overview(), workspace.known.distinct
        loose_logs = sum(workspace.files_with(loose=True).values()) if overview.targets else 0
        counts = Counts(overview, loose_logs, len(problems.all), changes, known, len(self.warnings))
        self._header.show_counts(counts)
        sides.show_headline(problems.headline)
        self._navigator.reload(to_top=not sides.touched and now - self._started < SETTLE_SECONDS)
        if progress.finished:
            self._header.judge_retries(workspace)
            self._navigator.resort()
            if not (self.opened and sides.touched):
                await self._open()
        # With very many rows a redraw takes a while, and keys must still get most of the time.
        self._next_redraw += 4 * (time.monotonic() - now)

    async def _preview(self) -> None:
        """Show the text while reading has found nothing. It gives way to the first find, unless the user is in it."""
        workspace, sides = self._workspace, self._sides
        if sides.touched or self.opened or self._failure_id is not None or workspace.follow:
            return
        overview, progress = workspace.overview(), workspace.progress
        files = [] if progress.finished else workspace.files()
        if len(files) == 1 and is_data_file(files[0]):  # its first rows need no index
            if not isinstance(sides.details.pane, TablePane):
                await self._open_file(files[0], TablePane.DIGIT, moved=False)
                self._previewing = False
        elif overview.failures or overview.targets or overview.tests or overview.unlisted:
            if self._previewing:
                self._previewing = sides.zoomed = False
                self._navigator.show_view(VIEWS[0], moved=False)
                await sides.details.choose(sides.details.panes[0].DIGIT)
                sides.go_inside(False)
        elif not (self._previewing or progress.finished) and time.monotonic() - self._started > PREVIEW_SECONDS:
            files = [file for file in workspace.files() if not file.skipped]
            if files and progress.done:  # A file's encoding is known once some of it is read.
                self._previewing = True
                await self._open_file(files[0], LogPane.DIGIT, moved=False)

    async def _open(self) -> None:
        """Choose the first view, once all is read."""
        workspace, sides = self._workspace, self._sides
        files = [file for file in workspace.files() if not file.skipped]
        overview = workspace.overview()
        if self._failure_id is not None and not self.opened:
            try:
                self._navigator.reveal_id(self._failure_id)
                sides.go_inside(sides.app.size.width < WIDE)
            except ExploreError as error:
                sides.app.post_message(LoadFailed(error))
        elif sides.touched or not files:
            pass
        elif all(map(is_data_file, files)):
            await self._open_file(files[0], TablePane.DIGIT)
        elif overview.failures or workspace.follow:
            pass
        elif any(overview.targets.values()) or any(overview.unlisted.values()):
            self._navigator.show_view("Targets")
        elif any(overview.tests.values()):
            self._navigator.show_view("Tests")
        else:
            await self._open_file(files[0], LogPane.DIGIT)
        self.opened = True

    async def _open_file(self, file: LogFile, digit: str, *, moved: bool = True) -> None:
        self._navigator.show_view("Files", ([key_of(file)], (0,)), moved=moved)
        self._sides.zoomed = len(self._workspace.files()) == 1
        await self._sides.details.choose(digit)
        self._sides.go_inside(True)
