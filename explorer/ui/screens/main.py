"""The main screen: header, navigator, details and footer, and the keys that work across them."""

from __future__ import annotations

import time
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from textual import events, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.geometry import Region
from textual.message import Message
from textual.reactive import Reactive
from textual.screen import Screen
from textual.strip import Strip
from textual.widget import Widget

from explorer.errors import ExploreError
from explorer.model.runs import Failure, LogFile
from explorer.text import counted, one_line
from explorer.ui.background import in_thread
from explorer.ui.details import PANES, Details
from explorer.ui.keys import HoldKeys
from explorer.ui.loader import Loader
from explorer.ui.navigator.nodes import failure_of, is_data_file, key_of
from explorer.ui.navigator.pane import Navigator
from explorer.ui.navigator.views import VIEWS
from explorer.ui.widgets.bars import Footer, Hint, Tabs
from explorer.ui.widgets.drawn import Clear, Divider
from explorer.ui.widgets.header import Header

WIDE = 100
"""Below this many columns one pane shows at a time."""
ROOMY = 30
"""From this many lines a blank one follows the tabs."""
POLL_SECONDS = 0.05
REDRAW_SECONDS = 0.25
TYPING_SECONDS = 1.0
"""A key that arrives during a redraw waits for it, so while keys are coming new records are drawn only this often."""
SETTLE_SECONDS = 1.5
"""For this long after opening, an untouched cursor stays on the largest group instead of the first one found."""
PREVIEW_SECONDS = 0.4
"""When reading has found nothing for this long, the log's own text is shown meanwhile."""
HOLD_SECONDS = 0.5
_LEAVING_KEYS = frozenset(("1", "2", "3", "4", "escape", "tab", "v", "V", "z", "q", "question_mark", "ctrl+p"))
"""These need nothing from the pane, so they do not wait for it to be filled."""
_TABLE_KEYS = {"copy": "y", "export": "x"}


class MainScreen(Screen[None], inherit_bindings=False):
    AUTO_FOCUS = "Navigator"
    # Textual's own would send the whole screen again at each move of the focus.
    focused: Reactive[Widget | None] = Reactive(None, repaint=False)
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("slash", "command('find')", "Find a test, target or message"),
        Binding("e", "step(1)", "Next failure"),
        Binding("E", "step(-1)", "Previous failure"),
        Binding("a", "attempt", "Next attempt of this failure"),
        Binding("v", "view(1)", "Next view: Groups, Targets, Tests, Files"),
        Binding("V", "view(-1)", "Previous view"),
        Binding("f", "failing_only", "Failures only, or all"),
        *(Binding(str(number), f"pane('{name}')", f"{name} pane") for number, name in enumerate(PANES, 1)),
        Binding("tab,shift+tab", "switch_side", "Move the focus"),
        Binding("escape", "back", "Back"),
        Binding("z", "zoom", "Zoom the pane"),
        Binding("w", "wrap", "Wrap long lines in Log"),
        Binding("m", "mark", "Mark or unmark this failure"),
        Binding("M", "unmark_all", "Clear the marks"),
        Binding("c", "command('compare')", "Compare with the marked failure or the other attempt"),
        Binding("p", "command('parameters')", "Failures by test-name parameter"),
        Binding("y", "command('copy')", "Copy the failure or group as Markdown"),
        Binding("x", "command('export')", "Export to a file"),
        Binding("o", "command('edit')", "Open the frame in your editor"),
        Binding("exclamation_mark", "command('warnings')", "Show the warnings"),
        Binding("T", "command('themes')", "Choose a theme"),
        Binding("ctrl+p", "command('palette')", "List every command"),
        Binding("question_mark", "command('help')", "Help"),
        Binding("q", "app.quit", "Quit"),
    ]

    @dataclass
    class Failed(Message):
        """The logs could not be read, or the failure asked for is not in them."""

        error: Exception

    def __init__(self, loader: Loader, failure_id: str | None, source_roots: list[Path], problems: list[str]) -> None:
        super().__init__()
        self.loader, self.workspace = loader, loader.workspace
        self.header = Header(one_line(" ".join(self.workspace.paths)))
        self.view_tabs = Tabs(id="views")
        self.navigator = Navigator(self.workspace)
        self.left = Clear(self.view_tabs, self.navigator, Divider(), id="left")
        self.details = Details(self.workspace, source_roots)
        self.footer = Footer()
        self.zoomed = self.opened = False
        self._failure_id, self._problems = failure_id, problems
        self._inside = self._touched = self._previewing = False
        self._seen: tuple[int, bool] | None = None
        self._started = time.monotonic()
        self._next_redraw = self._redrawn_at = 0.0

    def compose(self) -> ComposeResult:
        yield self.header
        yield Clear(self.left, self.details, id="body")
        yield self.footer

    def render_lines(self, crop: Region) -> list[Strip]:
        """Fill the gaps between its widgets, without Textual's general path for each line of each frame."""
        blank = Strip.blank(crop.width, self.rich_style)
        for line_filter in self.get_line_filters():
            blank = blank.apply_filter(line_filter, self.background_colors[1])
        return [blank] * crop.height

    def on_mount(self) -> None:
        self.header.show_progress(self.workspace.progress, following=self.workspace.follow)
        self.set_interval(POLL_SECONDS, self._poll)
        self.call_later(self._poll)
        self._arrange()

    @property
    def warnings(self) -> list[str]:
        return [*self._problems, *self.workspace.overview().warnings]

    # Records as they arrive

    async def _poll(self) -> None:
        if self.loader.error is not None:
            self.post_message(self.Failed(self.loader.error))
            return
        progress, baseline, now = self.workspace.progress, self.workspace.baseline, time.monotonic()
        if progress.finished and baseline is not None:
            progress = baseline.progress._replace(phase="reading the baseline")
        state = self.workspace.version, progress.finished
        if now < self._next_redraw and progress.finished == self.opened:
            return
        self._redrawn_at = now
        self._next_redraw = now + (REDRAW_SECONDS if self.navigator.count else 0)
        self.header.show_progress(progress, following=self.workspace.follow)
        await self._preview()
        if state == self._seen:
            return
        self._seen = state
        groups = self.workspace.groups()
        new = sum(map(self.workspace.new_failures, groups)) if baseline and progress.finished else None
        self.header.show_counts(self.workspace.overview(), len(groups), new, len(self.warnings))
        self.navigator.reload(to_top=not self._touched and now - self._started < SETTLE_SECONDS)
        if progress.finished:
            self._judge_retries()
            self.navigator.resort()
            if not (self.opened and self._touched):
                await self._open()
        # With very many rows a redraw takes a while, and keys must still get most of the time.
        self._next_redraw += 4 * (time.monotonic() - now)

    async def _preview(self) -> None:
        """Show the text while reading has found nothing. It gives way to the first find, unless the user is in it."""
        if self._touched or self.opened or self._failure_id is not None or self.workspace.follow:
            return
        overview, progress = self.workspace.overview(), self.workspace.progress
        if overview.failures or overview.targets or overview.tests or overview.unlisted:
            if self._previewing:
                self._previewing = self.zoomed = False
                self.navigator.show_view("Groups", moved=False)
                await self.details.choose("Summary")
                self.go_inside(False)
        elif not (self._previewing or progress.finished) and time.monotonic() - self._started > PREVIEW_SECONDS:
            files = [file for file in self.workspace.files() if not file.skipped]
            if files and progress.done:  # A file's encoding is known once some of it is read.
                self._previewing = True
                await self._open_file(files, "Log", moved=False)

    @work(exclusive=True, group="retries")
    async def _judge_retries(self) -> None:
        self.header.show_retries(await in_thread(lambda _: self.workspace.retry_counts()))

    async def _open(self) -> None:
        """Choose the first view, once all is read and as long as the user has not chosen."""
        files = [file for file in self.workspace.files() if not file.skipped]
        overview = self.workspace.overview()
        if self._failure_id is not None and not self.opened:
            try:
                self.navigator.reveal(self.workspace.failure(self._failure_id))
                self.go_inside(self.app.size.width < WIDE)
            except ExploreError as error:
                self.post_message(self.Failed(error))
        elif self._touched or not files:
            pass
        elif all(map(is_data_file, files)):
            await self._open_file(files, "Summary")
        elif overview.failures or self.workspace.follow:
            pass
        elif any(overview.targets.values()) or any(overview.unlisted.values()):
            self.navigator.show_view("Targets")
        elif any(overview.tests.values()):
            self.navigator.show_view("Tests")
        else:
            await self._open_file(files, "Log")
        self.opened = True

    async def _open_file(self, files: list[LogFile], pane: str, *, moved: bool = True) -> None:
        self.navigator.show_view("Files", ([key_of(files[0])], (0,)), moved=moved)
        self.zoomed = len(self.workspace.files()) == 1
        await self.details.choose(pane)
        self.go_inside(True)

    def on_navigator_selected(self, event: Navigator.Selected) -> None:
        node, shown = event.node, self.details.failure
        failure = event.failure or (None if node is None else failure_of(self.workspace, node))
        if not event.moved and failure is not None and shown is not None:
            failure = next((each for each in failure.case.failures if each.id == shown.id), failure)
        self._touched |= event.moved
        self.details.select(node, failure, moved=event.moved)
        self._draw_bars()

    # Layout and focus

    def go_inside(self, inside: bool) -> None:
        """Move the focus to the details, or back to the navigator."""
        self._inside = inside
        self.left.display = self.details.display = True
        if inside:
            self.details.focus_pane()
        else:
            self.set_focus(self.navigator, scroll_visible=False)
        self._arrange()

    def _arrange(self) -> None:
        single = self.zoomed or self.app.size.width < WIDE
        self.set_class(single, "-single")
        self.set_class(self.app.size.height >= ROOMY, "-roomy")
        self.left.display = not (single and self._inside)
        self.details.display = not single or self._inside
        self._draw_bars()

    def _draw_bars(self) -> None:
        navigator = self.navigator
        self.view_tabs.show(VIEWS, VIEWS.index(navigator.view), lit=not self._inside, note=navigator.note)
        self.details.draw_tabs(lit=self._inside)
        self.footer.show_hints([("Esc", "back"), *self.details.hints] if self._inside else self._navigator_hints())

    def _navigator_hints(self) -> list[Hint]:
        hints = [] if self.details.display else [("Enter", "open")]
        hints += [("/", "find"), ("e", "next failure"), ("v", "view")]
        if self.navigator.view == "Tests":
            hints.append(("s", "sort"))
        if self.navigator.view != "Groups":
            hints.append(("f", "all" if self.navigator.views.failing_only else "failures"))
        if self.navigator.view == "Files":
            return [*hints, ("z", "zoom")]
        return [*hints, ("x", "export"), ("y", "copy"), ("a", "attempt"), ("m", "mark"), ("p", "parameters")]

    def on_resize(self) -> None:
        self._arrange()

    def touch(self) -> None:
        """Note that the user has taken over, so nothing moves by itself any more."""
        self._touched = True
        self._next_redraw = max(self._next_redraw, self._redrawn_at + TYPING_SECONDS)

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        if event.widget is self.focused:
            self._inside = event.widget is not self.navigator
            self._draw_bars()

    def on_details_changed(self) -> None:
        if self._inside and self.focused is None:
            self.details.focus_pane()
        self._draw_bars()

    def on_navigator_entered(self) -> None:
        self.go_inside(True)
        self._wait_for_details()

    async def on_tabs_chosen(self, event: Tabs.Chosen) -> None:
        if event.tabs is self.view_tabs:
            self.show_view(VIEWS[event.index])
        else:
            await self.action_pane(PANES[event.index])

    def _wait_for_details(self) -> None:
        if self.details.reading is not None and self.details.behind:
            self.app.post_message(HoldKeys(self.details.reading, HOLD_SECONDS, _LEAVING_KEYS))

    def show_view(self, view: str) -> None:
        self.navigator.show_view(view)
        self.go_inside(False)

    # Keys

    def selected_failure(self) -> Failure:
        if self.details.failure is None:
            raise ExploreError("Select a failure first; e goes to the next one.")
        return self.details.failure

    async def action_command(self, name: str) -> None:
        # Dialogs, exports and the clipboard are imported on first use, to keep them out of the first frame's time.
        from explorer.ui.commands import COMMANDS

        if name in _TABLE_KEYS and self.details.active == "Table" and not self._inside:
            self._pass_inside(_TABLE_KEYS[name])
            return
        try:
            await COMMANDS[name](self)
        except ExploreError as error:
            self.notify(str(error), severity="warning")

    async def action_pane(self, name: str) -> None:
        await self.details.choose(name)
        self.go_inside(True)
        self._wait_for_details()

    def action_view(self, step: int) -> None:
        self.show_view(VIEWS[(VIEWS.index(self.navigator.view) + step) % len(VIEWS)])

    def action_step(self, step: int) -> None:
        self.app.post_message(HoldKeys(self.navigator.step_to_failure(step, self.details.failure), HOLD_SECONDS))

    def action_attempt(self) -> None:
        failure = self.details.failure
        if failure is None or len(attempts := failure.case.failures) < 2:
            self.notify("The log holds no other failed attempt of this.")
            return
        ids = [each.id for each in attempts]
        at = (ids.index(failure.id) + 1) % len(ids) if failure.id in ids else 0
        self.details.select(self.details.node, attempts[at])
        self.notify(f"Failed attempt {at + 1} of {len(attempts)}.")

    def action_failing_only(self) -> None:
        self.navigator.toggle_failing_only()
        if self.navigator.view == "Groups":
            shown = "failures only" if self.navigator.views.failing_only else "everything"
            self.notify(f"Targets, Tests and Files now list {shown}.")

    def action_mark(self) -> None:
        if (failure := self.details.failure) is None:
            self.notify("Only failures can be marked.")
            return
        self.navigator.toggle_mark(failure)
        verb = "Marked" if failure.id in self.navigator.marks else "Unmarked"
        self.notify(f"{verb}. {counted(len(self.navigator.marks), 'mark')}: c compares, x exports, M clears.")
        self._draw_bars()

    def action_unmark_all(self) -> None:
        self.navigator.marks.clear()
        self.navigator.refresh()
        self._draw_bars()

    def _pass_inside(self, key: str) -> None:
        self.go_inside(True)
        self.app.simulate_key(key)

    def action_wrap(self) -> None:
        if self.details.active == "Log" and not self._inside:
            self._pass_inside("w")
        else:
            self.notify("w wraps lines in the Log pane (4).")

    def action_switch_side(self) -> None:
        self.go_inside(not self._inside)

    def action_zoom(self) -> None:
        self.zoomed = not self.zoomed
        self._arrange()

    def action_back(self) -> None:
        if self._inside or self.zoomed:
            self.zoomed = False
            self.go_inside(False)
        else:
            self.navigator.action_fold()
