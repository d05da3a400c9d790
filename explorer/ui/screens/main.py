"""The main screen: the keys that work on both of its sides."""

from collections.abc import Mapping
from pathlib import Path
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.geometry import Region
from textual.reactive import Reactive
from textual.screen import Screen
from textual.strip import Strip
from textual.widget import Widget

from explorer.text import counted, one_line
from explorer.ui.arrivals import POLL_SECONDS, Arrivals
from explorer.ui.keys import HoldKeys
from explorer.ui.loader import Loader
from explorer.ui.navigator.views import OF_FAILURES, VIEWS
from explorer.ui.sides import Sides
from explorer.ui.theme import Palette
from explorer.ui.widgets.bars import Footer
from explorer.ui.widgets.header import Header

HOLD_SECONDS = 0.5


class MainScreen(Screen[None], inherit_bindings=False):
    AUTO_FOCUS = "Navigator"
    # Textual's own would send the whole screen again at each move of the focus.
    focused: Reactive[Widget | None] = Reactive(None, repaint=False)
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("slash", "command('find')", "Find a test, target or message"),
        Binding("e", "step(1)", "Next failure"),
        Binding("E", "step(-1)", "Previous failure"),
        Binding("a", "attempt", "Next attempt of this failure"),
        Binding("C", "crash", "Go to the crash that lost this report"),
        Binding("v", "view(1)", f"Next view: {', '.join(VIEWS)}"),
        Binding("V", "view(-1)", "Previous view"),
        Binding("f", "failing_only", "Failures only, or all"),
        *(Binding(digit, f"pane('{digit}')") for digit in "123456789"),
        Binding("tab,shift+tab", "switch_side", "Move the focus"),
        Binding("escape", "back", "Back"),
        Binding("z", "zoom", "Zoom the pane"),
        Binding("w", "wrap", "Wrap long lines in Log"),
        Binding("m", "mark", "Mark or unmark this failure"),
        Binding("M", "unmark_all", "Clear the marks"),
        Binding("c", "command('compare')", "Compare with the marked failure or the other attempt"),
        Binding("p", "command('parameters')", "Grid of failures and passes by parameter"),
        Binding("y", "command('copy')", "Copy the failure, problem or group as Markdown"),
        Binding("Y", "command('copy_rerun')", "Copy the rerun command"),
        Binding("x", "command('export')", "Export to a file"),
        Binding("K", "command('known')", "Add the selection to the known failures"),
        Binding("o", "command('edit')", "Open the frame in your editor"),
        Binding("exclamation_mark", "command('warnings')", "Show the warnings"),
        Binding("T", "command('themes')", "Choose a theme"),
        Binding("ctrl+p", "command('palette')", "List every command"),
        Binding("question_mark", "command('help')", "Help"),
        Binding("q", "app.quit", "Quit"),
    ]

    def __init__(
        self,
        loader: Loader,
        failure_id: str | None,
        source_roots: list[Path],
        themes: Mapping[str, Palette],
        problems: list[str],
    ) -> None:
        super().__init__()
        self.workspace, self._themes = loader.workspace, themes
        self.header, self.footer = Header(one_line(" ".join(self.workspace.paths))), Footer()
        self.sides = Sides(self.workspace, source_roots, self.footer)
        self.navigator, self.details = self.sides.navigator, self.sides.details
        self.arrivals = Arrivals(loader, self.header, self.sides, failure_id, problems)

    def compose(self) -> ComposeResult:
        yield from (self.header, self.sides.headline, self.sides, self.footer)

    def render_lines(self, crop: Region) -> list[Strip]:
        """Fill the gaps between its widgets, without Textual's general path for each line of each frame."""
        blank = Strip.blank(crop.width, self.rich_style)
        for line_filter in self.get_line_filters():
            blank = blank.apply_filter(line_filter, self.background_colors[1])
        return [blank] * crop.height

    def on_mount(self) -> None:
        self.header.show_progress(self.workspace.progress, following=self.workspace.follow)
        self.set_interval(POLL_SECONDS, self.arrivals.poll)
        self.call_later(self.arrivals.poll)

    def on_resize(self) -> None:
        self.sides.lay_out()

    async def action_command(self, name: str) -> None:
        # Dialogs are imported on first use, to keep them out of the first frame's time.
        from explorer.ui.commands import Commands

        await Commands(self.sides, self._themes, self.arrivals.warnings).run(name)

    async def action_pane(self, digit: str) -> None:
        if any(digit == pane.DIGIT for pane in self.details.panes):
            await self.sides.show_pane(digit)

    def action_view(self, step: int) -> None:
        views = self.navigator.views.names
        self.sides.show_view(views[(views.index(self.navigator.view) + step) % len(views)])

    def action_step(self, step: int) -> None:
        self.app.post_message(HoldKeys(self.navigator.step_to_failure(step, self.details.wanted.failure), HOLD_SECONDS))

    def action_attempt(self) -> None:
        failure = self.details.wanted.failure
        if failure is None or len(attempts := self.workspace.tries(failure)) < 2:
            self.notify("The log holds no other failed attempt of this.")
            return
        ids = [each.id for each in attempts]
        at = (ids.index(failure.id) + 1) % len(ids) if failure.id in ids else 0
        self.details.select(self.details.wanted.node, attempts[at])
        self.notify(f"Failed attempt {at + 1} of {len(attempts)}.")

    def action_crash(self) -> None:
        failure = self.details.wanted.failure
        if crash := failure and self.workspace.problems.crash_of(failure):
            self.navigator.reveal(crash)
        else:
            self.notify("No crash lost the report of this.")

    def action_failing_only(self) -> None:
        self.navigator.toggle_failing_only()
        if self.navigator.view in OF_FAILURES:
            shown = "failures only" if self.navigator.views.failing_only else "everything"
            self.notify(f"Targets, Tests and Files now list {shown}.")

    def action_mark(self) -> None:
        if (failure := self.details.wanted.failure) is None:
            self.notify("Only failures can be marked.")
            return
        self.navigator.toggle_mark(failure)
        verb = "Marked" if failure.id in self.navigator.marks else "Unmarked"
        self.notify(f"{verb}. {counted(len(self.navigator.marks), 'mark')}: c compares, x exports, M clears.")
        self.sides.draw_bars()

    def action_unmark_all(self) -> None:
        self.navigator.marks.clear()
        self.navigator.refresh()
        self.sides.draw_bars()

    def action_wrap(self) -> None:
        self.notify("w wraps lines in the Log pane (4).")

    def action_switch_side(self) -> None:
        self.sides.go_inside(not self.sides.inside)

    def action_zoom(self) -> None:
        self.sides.zoomed = not self.sides.zoomed
        self.sides.lay_out()

    def action_back(self) -> None:
        if self.sides.inside or self.sides.zoomed:
            self.sides.zoomed = False
            self.sides.go_inside(False)
        else:
            self.navigator.action_fold()
