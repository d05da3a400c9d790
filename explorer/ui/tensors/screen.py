"""The list of tensors beside the chosen one."""

from collections.abc import Callable
from functools import partial
from typing import ClassVar

from rich.text import Text
from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.screen import Screen

from explorer.export import tensor_wording
from explorer.export.tensors import render_tensors
from explorer.pacing import Stopped
from explorer.text import byte_size, counted, one_line
from explorer.ui import saving, styles
from explorer.ui.background import Cancelled, in_thread
from explorer.ui.command_list import ANYWHERE, MOVING, commands_of, write_sections
from explorer.ui.screens.dialog import Reading
from explorer.ui.screens.export import ExportDialog, Request, Scope
from explorer.ui.tensors.listing import TensorList
from explorer.ui.tensors.pane import TensorPane
from explorer.ui.widgets.bars import Footer
from explorer.ui.widgets.drawn import Clear, Divider
from explorer.ui.widgets.lines import Lines
from explorer.ui.widgets.rows import Rows
from explorer.workspace.tensors import Result, Tensors

WIDE = 120
"""Below this many columns one side shows at a time."""
POLL_SECONDS = 0.1


class TensorScreen(Screen[None], inherit_bindings=False):
    DEFAULT_CSS = """
    TensorScreen #top { background: $surface; }
    TensorScreen #both { layout: horizontal; height: 1fr; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("e", "step(1)", "Next tensor that differs"),
        Binding("E", "step(-1)", "Previous tensor that differs"),
        Binding("tab,shift+tab", "go_inside(None)", "Move the focus"),
        Binding("escape", "go_inside(False)", "Back to the list"),
        Binding("z", "zoom", "Zoom the pane"),
        Binding("y", "copy", "Copy the result as Markdown"),
        Binding("x", "export", "Export to a file"),
        Binding("question_mark", "help", "Help"),
        Binding("q", "app.quit", "Quit"),
    ]

    def __init__(self, tensors: Tensors, problems: list[str]) -> None:
        super().__init__()
        self.tensors, self._warnings = tensors, [*problems, *tensors.skipped]
        self.top, self.footer = Lines(self._top_lines), Footer()
        self.top.id = "top"
        self.list, self.pane = TensorList(tensors), TensorPane()
        self._left = Clear(self.list, Divider(), id="left")
        self._alone = len(tensors.entries) == 1
        self._inside, self._zoomed = self._alone, False
        self._untouched = True
        """The cursor still goes to the first that diverges, when that is found."""
        self._reading: int | None = 0
        """The entry that the pass over all of them is at."""
        self._kept: dict[int, Result] = {}
        """The few results of that pass that were, or would be, looked at first."""

    def compose(self) -> ComposeResult:
        yield from (self.top, Clear(self._left, self.pane, id="both"), self.footer)

    def on_mount(self) -> None:
        self._timer = self.set_interval(POLL_SECONDS, self._poll)
        self._read_all()
        self._poll()
        self.action_go_inside(self._inside)
        if self._warnings:
            self.notify(f"{counted(len(self._warnings), 'warning')}: {self._warnings[0]}", severity="warning")

    def _top_lines(self, width: int) -> list[Text]:
        tensors, (phase, done, total, _) = self.tensors, self.tensors.progress
        state = f"{phase} {byte_size(done)} of {byte_size(total or 0)}  " if self._reading is not None else ""
        paths = tensors.new if tensors.old is None else f"{tensors.new} against {tensors.old}"
        parts = (("explore  ", "key"), (state, "accent"), (tensor_wording.headline(tensors), "text"))
        return [Text.assemble(*(styles.styled(*part) for part in parts), styles.muted(f"  {one_line(paths)}"))]

    @work(group="all")
    async def _read_all(self) -> None:
        def read(cancelled: Cancelled) -> None:
            for at, result in enumerate(self.tensors.results(cancelled)):
                if at in (self.list.cursor, self.tensors.first_bad):
                    self._kept[at] = result
                self._reading = at + 1

        try:
            await in_thread(read)
        finally:
            self._reading = None

    def _poll(self) -> None:
        if self._reading is None:
            self._timer.stop()
        self.list.update()
        self.top.update()
        first = self.tensors.first_bad
        if self._untouched and first is not None and first != self.list.cursor:
            self.list.set_count(self.list.count, first)
        self._show_chosen()

    def _show_chosen(self) -> None:
        at, entry = self.list.cursor, self.tensors.entries[self.list.cursor]
        if self.pane.entry is entry and (self.pane.result or at not in self._kept):
            return
        self.workers.cancel_group(self, "one")
        self.pane.show(entry, self._kept.pop(at, None))
        if self.pane.result is None and at != self._reading:
            self._read_one(at)
        self._show_hints()

    @work(group="one")
    async def _read_one(self, at: int) -> None:
        def read(cancelled: Cancelled) -> Result:
            return self.tensors.result(at, partial(_stop_when, cancelled))

        self.pane.show(self.tensors.entries[at], await in_thread(read))
        self._show_hints()

    def _show_hints(self) -> None:
        general = [*[("e", "next that differs")] * (not self._alone), ("x", "export"), ("y", "copy")]
        inside = [*[("Esc", "back")] * (not self._alone), *self.pane.HINTS]
        self.footer.show_hints([*(inside if self._inside else [("Enter", "open")]), *general])

    def _lay_out(self) -> None:
        single = self._alone or self._zoomed or self.app.size.width < WIDE
        self.set_class(single, "-single")
        self._left.display = not (single and self._inside)
        self.pane.display = self._inside or not single

    def on_resize(self) -> None:
        self._lay_out()

    def on_rows_moved(self) -> None:
        self._untouched = False
        self._show_chosen()

    def on_rows_activated(self) -> None:
        self.action_go_inside(True)

    def on_descendant_focus(self) -> None:
        self._inside = self.focused is not self.list
        self._show_hints()

    def action_go_inside(self, inside: bool | None) -> None:
        self._inside = self._alone or (not self._inside if inside is None else inside)
        self._lay_out()
        self.set_focus(self.pane if self._inside else self.list, scroll_visible=False)
        self._show_hints()

    def action_zoom(self) -> None:
        self._zoomed = not self._zoomed
        self._lay_out()

    def action_step(self, step: int) -> None:
        bad = [at for at, outcome in enumerate(self.tensors.outcomes) if outcome and outcome.is_bad][::step]
        if not bad:
            self.notify("None differs." if self.tensors.old else "None holds a NaN or an infinity.")
            return
        self.list.move_to(next((at for at in bad if (at - self.list.cursor) * step > 0), bad[0]))

    def _report(self, format: str) -> saving.Report:
        what = counted(len(self.tensors.entries), "tensor")
        return saving.Report(self.tensors, what, lambda: render_tensors(self.tensors, format))

    @work(group="copy", exclusive=True)
    async def action_copy(self) -> None:
        await saving.copy(self, self._report("md"), "tensors")

    async def action_export(self, refused: Request | None = None) -> None:
        def write(request: Request | None) -> None:
            if request is not None:
                saving.export(self, self._report(request.format), request.path, lambda: self.action_export(request))

        await self.app.push_screen(ExportDialog([Scope("Every tensor", "tensors", list)], refused), write)

    async def action_help(self) -> None:
        sections = ((ANYWHERE, self.BINDINGS), (MOVING, Rows.BINDINGS), ("Tensor", TensorPane.BINDINGS))
        commands = [command for section in sections for command in commands_of(*section)]
        await self.app.push_screen(Reading("Keys", partial(write_sections, commands=commands), "tall"))


def _stop_when(cancelled: Callable[[], bool], share: float) -> None:
    if cancelled():
        raise Stopped
