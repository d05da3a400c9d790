"""A data file as one table: its heading, its rows, and the detail of the row under the cursor."""

from collections.abc import Awaitable, Callable, Iterator
from functools import partial
from pathlib import PurePath
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.worker import Worker

from explorer.analysis.grouping import Order, RowGroup
from explorer.analysis.parameters import Parameters
from explorer.model.runs import LogFile
from explorer.tables.table import Table
from explorer.text import byte_size, one_line
from explorer.ui import styles
from explorer.ui.background import Cancelled, explain, in_thread
from explorer.ui.keys import HoldKeys
from explorer.ui.navigator.nodes import is_data_file
from explorer.ui.pane import Pane
from explorer.ui.selection import Selection
from explorer.ui.tables import pages
from explorer.ui.tables.grid import Grid
from explorer.ui.tables.layout import Slot, measure
from explorer.ui.tables.saving import ChosenRows
from explorer.ui.tables.view import Choice, View
from explorer.ui.widgets.bars import hint_line
from explorer.ui.widgets.lines import Lines
from explorer.ui.widgets.page import Page
from explorer.ui.widgets.prompt import Prompt
from explorer.ui.widgets.rows import Rows
from explorer.workspace.datafiles import open_preview, open_table
from explorer.workspace.workspace import Workspace

REST_SECONDS = 0.08
"""The detail waits this long for the cursor to rest, which keeps a held key cheap on a slow link."""
TYPING_SECONDS = 0.3
"""A large table waits this long for the next letter of a filter."""
PROGRESS_SECONDS = 0.25
LARGE_TABLE = 50_000


def _laid_out(table: Table, choice: Choice, unfolded: frozenset[str] | None, _: Cancelled) -> tuple[View, list[Slot]]:
    view = View(table, choice, unfolded)
    return view, measure(view)


def _only_grew(old: Table, new: Table, _: Cancelled) -> bool:
    """Say whether each row kept its number, which is what a mark holds."""
    return new.columns[0].values[: len(old)] == old.columns[0].values


class TablePane(Pane[LogFile]):
    TITLE, DIGIT = "Table", "1"
    OUTSIDE_KEYS = ("x", "y")
    LOADS_ON_THREAD = False  # It reads the rows itself, since it shows the first while the rest come.
    DEFAULT_CSS = """
    TablePane { height: 1fr; }
    TablePane > Page { height: 26%; min-height: 3; max-height: 14; }
    TablePane > Page:focus { height: 60%; max-height: 100%; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("slash", "filter", "Filter the rows"),
        Binding("s", "sort", "Sort by this column; again to reverse"),
        Binding("b", "next_grouping", "Group by the next column that repeats"),
        Binding("B", "group_here", "Group by this column, or ungroup"),
        Binding("p", "parameters", "Failures by parameter"),
        Binding("i", "about", "About this file"),
        Binding("m", "mark", "Mark the row or group"),
        Binding("x", "export", "Export the marked rows, or all that are shown"),
        Binding("y", "copy", "Copy the marked rows, or all that are shown"),
        Binding("escape", "back", "Clear the filter or the marks"),
    ]
    HINTS = (
        ("/", "filter"),
        ("b", "group"),
        ("s", "sort"),
        ("h l", "column"),
        ("x", "export"),
        ("m", "mark"),
        ("y", "copy"),
        ("i", "about"),
    )

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._file: LogFile | None = None
        self._stamp: str | None = None
        self._unreadable: set[str] = set()
        self._following: Worker[None] | None = None
        self._outdated, self._problem = False, ""
        self._read = 0
        """How many of the file's bytes have been read."""
        self._whole = False
        """False while the rows on screen are only the first of a long list."""
        self._choice = Choice()
        self._about = False
        """The detail is about the file, not about the row."""
        self._delayed: dict[str, object] = {}
        self._submit: Callable[[str], None] | None = None
        self.grid, self.detail, self.prompt = Grid(), Page(), Prompt()
        self.detail.styled_by_focus = True
        self._heading, self._status = Lines(self._heading_lines), Lines(self._status_lines)

    def compose(self) -> ComposeResult:
        yield from (self._heading, self.grid, self._status, self.detail, self.prompt)

    def applies(self, selection: Selection) -> bool:
        node = selection.node
        return isinstance(node, LogFile) and is_data_file(node) and node.path not in self._unreadable

    def load(self, workspace: Workspace, selection: Selection, cancelled: Cancelled) -> Iterator[LogFile]:
        if isinstance(selection.node, LogFile):
            yield selection.node

    def show(self, file: LogFile) -> None:
        before, stamp = self._file, self._workspace.stamp(file)
        same = before is not None and before.path == file.path
        if same and stamp in (None, self._stamp):
            return
        self._file, self._stamp = file, stamp
        if same and self._whole:
            self._outdated = True
            if self._following is None or self._following.is_finished:
                self._following = self.run_worker(self._follow, group="follow", exit_on_error=False)
            return
        self.workers.cancel_group(self, "follow")
        self._choice, self._whole, self._about, self.grid.marks = Choice(), False, False, set()
        self._outdated, self._problem, self._read = False, "", 0
        self._delayed.clear()
        self.grid.empty = self._reading_text()
        self._present(None, [])
        self._start(self._load, file)

    async def _follow(self) -> None:
        """Read a file again after it has changed, and keep the filter, the order, the groups and the cursor."""
        while self._outdated and (file := self._file) and (old := self.grid.view):
            self._outdated, choice = False, self._choice
            try:
                table = await in_thread(partial(open_table, self._workspace, file))
                view, slots = await in_thread(partial(_laid_out, table, choice.for_table(table), old.unfolded()))
                grew = await in_thread(partial(_only_grew, old.table, table))
            except Exception as error:
                self._problem = f"out of date: {explain(error)}"
                self._status.update()
                continue
            if choice is not self._choice:  # the user chose again meanwhile
                self._outdated = True
                continue
            self.workers.cancel_group(self, "table")
            self._choice, self._problem, self.grid.marks = view.choice, "", self.grid.marks if grew else set()
            self._present(view, slots, view.line_of(old, self.grid.cursor) if grew else self.grid.cursor)

    def _reading_text(self) -> str:
        size = self._file.size if self._file else 0
        if self._read >= size > 0:
            return f"Read {byte_size(size)}; making its columns…"
        return f"Reading {byte_size(self._read)} of {byte_size(size)}…"

    def _show_progress(self) -> None:
        if self.grid.view:
            self._heading.update()
        else:
            self.grid.empty = self._reading_text()
            self.grid.refresh()

    def _whole_view(self) -> View | None:
        """Return the view for a command that needs every row, or say why there is none."""
        if not self._whole:
            self.notify(self._reading_text() if self._file else self.grid.empty)
        return self.grid.view if self._whole else None

    def _start(self, work: Callable[..., Awaitable[None]], *args: object) -> None:
        worker = self.run_worker(partial(work, *args), group="table", exclusive=True, exit_on_error=False)
        self.app.post_message(HoldKeys(worker))

    async def _load(self, file: LogFile) -> None:
        ticking = self.set_interval(PROGRESS_SECONDS, self._show_progress)
        try:
            if preview := await in_thread(lambda _: open_preview(self._workspace, file)):
                await self._arrange(preview, self._choice, None)
            table = await in_thread(
                partial(open_table, self._workspace, file, progress=partial(setattr, self, "_read"))
            )
        except Exception as error:
            self._file = None
            self.grid.empty = explain(error)
            self._present(None, [])
            self._unreadable.add(file.path)
            self.notify(explain(error), severity="warning")
            self.post_message(self.Changed())
            return
        finally:
            ticking.stop()
        self._choice = Choice.opening(table)
        await self._arrange(table, self._choice, None, loaded=True)

    async def _arrange(
        self, table: Table, choice: Choice, unfolded: frozenset[str] | None, *, loaded: bool = False
    ) -> None:
        try:
            view, slots = await in_thread(partial(_laid_out, table, choice, unfolded))
        except Exception as error:
            self.notify(explain(error), severity="error")
            return
        self.grid.empty = "No row matches. Esc clears the filter." if choice.query else "The file holds no values."
        self._whole = self._whole or loaded
        self._present(view, slots, self.grid.cursor if loaded else 0)

    def _present(self, view: View | None, slots: list[Slot], cursor: int = 0) -> None:
        self.grid.show(view, slots, cursor)
        self._heading.update()
        self._status.update()
        self._write_detail()

    def _choose(self, choice: Choice) -> None:
        if (view := self._whole_view()) is None:
            return
        self._choice = choice
        same_groups = (choice.group, choice.query) == (view.choice.group, view.choice.query)
        self._start(self._arrange, view.table, choice, view.unfolded() if same_groups else None)
        self._status.update()

    def _after(self, seconds: float, name: str, call: Callable[[], None]) -> None:
        """Make a call later, unless its name has been dropped from `_delayed` or used again by then."""
        turn = self._delayed[name] = object()
        self.set_timer(seconds, lambda: call() if self._delayed.get(name) is turn else None)

    def _heading_lines(self, width: int) -> list[Text]:
        view = self.grid.view
        if view and not self._whole:
            return [styles.styled(f"The first {view.table.size_text()}. {self._reading_text()}", "warn")]
        return pages.heading(view.table, width, max(3, min(self.app.size.height // 5 + 1, 7))) if view else []

    def _status_lines(self, width: int) -> list[Text]:
        view, choice = self.grid.view, self._choice
        if view is None:
            return []
        states = [
            f"{len(view.rows):,} of {len(view.table):,} match {one_line(view.choice.query, 40)}"
            * bool(view.choice.query),
            f"by {one_line(choice.group.name, 40)}" if choice.group and view.table.kind != "tree" else "",
            f"{len(self.grid.marks):,} marked" * bool(self.grid.marks),
            "working…" * (choice != view.choice),
            self._problem,
        ]
        hint = hint_line([("p", "failures by parameter")]) if view.table.kind == "results" else None
        return [styles.ruled(styles.styled(" · ".join(filter(None, states)), "accent"), width, hint)]

    def _write_detail(self) -> None:
        self._delayed.pop("detail", None)
        view = self.grid.view
        item = view.lines[self.grid.cursor] if view and self.grid.count else None
        if view and self._about:
            self.detail.write(partial(pages.write_about, table=view.table))
        elif view is None or item is None:
            self.detail.write(lambda sheet: None)
        elif isinstance(item, RowGroup):
            self.detail.write(partial(pages.write_group, table=view.table, group=item))
        else:
            self.detail.write(partial(pages.write_row, table=view.table, row=item))

    def _go_to(self, widget: Rows, *, about: bool = False) -> None:
        self._about = about
        self._write_detail()
        self.screen.set_focus(widget)

    def on_rows_moved(self) -> None:
        self._about = False
        self._after(REST_SECONDS, "detail", self._write_detail)

    def on_rows_activated(self, event: Rows.Activated) -> None:
        self._go_to(self.detail if event.rows is self.grid else self.grid)

    def on_grid_header_clicked(self) -> None:
        self.action_sort()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "back":
            return self.detail.has_focus or bool(self._choice.query or self.grid.marks)
        return True

    def action_back(self) -> None:
        if self.detail.has_focus:
            self._go_to(self.grid)
        elif self._choice.query:
            self._choose(self._choice._replace(query=""))
        else:
            self.grid.marks.clear()
            self.grid.refresh()
            self._status.update()

    def action_sort(self) -> None:
        view, column, order = self.grid.view, self.grid.column, self._choice.order
        if view is None or column is None:
            return
        if order is None or order.column is not column:
            order = Order(column, column.is_quantity)
        elif order.descending == column.is_quantity:
            order = Order(column, not order.descending)
        else:
            order = Choice.opening(view.table).order
        self._choose(self._choice._replace(order=order))

    def action_next_grouping(self) -> None:
        if (view := self._whole_view()) is None:
            return
        if not view.table.groupings:
            self.notify("No column repeats its values. B groups by the column under the cursor anyway.")
        cycle = [*view.table.groupings, None]
        at = cycle.index(self._choice.group) if self._choice.group in cycle else -1
        self._choose(self._choice._replace(group=cycle[(at + 1) % len(cycle)]))

    def action_group_here(self) -> None:
        on_labels = self._choice.group is not None and self.grid.on_first_column
        self._choose(self._choice._replace(group=None if on_labels else self.grid.column))

    def action_mark(self) -> None:
        if self.grid.view and self.grid.count:
            rows, marks = self.grid.view.rows_at(self.grid.cursor), self.grid.marks
            (marks.difference_update if marks.issuperset(rows) else marks.update)(rows)
            self.grid.refresh()
            self.grid.action_move(1)
            self._status.update()

    def action_about(self) -> None:
        if self.grid.view:
            self._go_to(self.detail, about=True)

    def action_parameters(self) -> None:
        from explorer.ui.tables.parameters import ParametersScreen  # The first frame need not wait for it.

        if (view := self._whole_view()) is None or self._file is None:
            return
        if view.table.kind != "results":
            self.notify("Parameters come from test names, and this file has none.")
            return
        title = PurePath(self._file.path).name + (f", rows that match {view.choice.query}" if view.choice.query else "")
        self.app.push_screen(ParametersScreen(title, read=partial(Parameters.of_table, view.table, view.rows)))

    def action_filter(self) -> None:
        if self._whole_view():
            self._submit = None
            self.prompt.open("Filter", self._choice.query, "words, column=value, column>number")

    def on_prompt_changed(self, event: Prompt.Changed) -> None:
        if self._submit is None and self.grid.view and len(self.grid.view.table) > LARGE_TABLE:
            self._after(TYPING_SECONDS, "filter", lambda: self._filter(event.value))
        elif self._submit is None:
            self._filter(event.value)

    def _filter(self, query: str) -> None:
        self._delayed.pop("filter", None)
        if query.strip() != self._choice.query:
            self._choose(self._choice._replace(query=query.strip()))

    def on_prompt_submitted(self, event: Prompt.Submitted) -> None:
        (self._submit or self._filter)(event.value)

    def on_prompt_cancelled(self) -> None:
        if self._submit is None:
            self._filter("")

    def _chosen_rows(self) -> ChosenRows | None:
        view, marks = self._whole_view(), self.grid.marks
        if view is None or self._file is None:
            return None
        return ChosenRows(view.table, sorted(marks) if marks else view.rows, self._file.path)

    def action_export(self) -> None:
        if chosen := self._chosen_rows():
            self._submit = partial(chosen.export, self.prompt, self._workspace)
            self.prompt.open(f"Export {chosen.size} (.md .csv .json) to", chosen.unused_name())

    def action_copy(self) -> None:
        if chosen := self._chosen_rows():
            self.run_worker(chosen.copy(self, self._workspace), group="copy")
