"""Exports and copies the selected rows of a table."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from textual.app import App
from textual.widget import Widget

from explorer.errors import ExploreError
from explorer.export.files import save
from explorer.export.tables import TABLE_FORMATS, render_table
from explorer.tables.table import Table
from explorer.text import counted, one_line
from explorer.ui.background import explain, in_thread
from explorer.ui.keys import HoldKeys
from explorer.ui.screens.dialog import Confirm
from explorer.ui.terminal import copy_text, note_written
from explorer.ui.widgets.prompt import Prompt

if TYPE_CHECKING:
    from explorer.workspace.workspace import Workspace

MAX_COPIED_ROWS = 20_000


class Selection(NamedTuple):
    table: Table
    rows: Sequence[int]
    title: str

    @property
    def size(self) -> str:
        return counted(len(self.rows), self.table.noun)


def unused_name(title: str) -> str:
    stem = "".join(char if char.isalnum() or char in "-_" else "_" for char in Path(title).stem)[:60].strip("-_")
    names = (f"{stem or 'data'}-table{f'-{number}' * (number > 1)}.md" for number in range(1, 1000))
    return next((name for name in names if not Path(name).exists()), "table.md")


def _export_rows(app: App[Any], workspace: Workspace, selection: Selection, name: str, *, overwrite: bool) -> str:
    """Raises FileExistsError unless told to overwrite."""
    path = Path(name).expanduser()
    if path.suffix.lower() not in TABLE_FORMATS:
        raise ExploreError("End the name in .md, .csv or .json to choose the format")
    format = TABLE_FORMATS[path.suffix.lower()]
    chunks = render_table(selection.table, selection.rows, format, selection.title, marked=True)
    saved = save(workspace, chunks, path, overwrite=overwrite, fall_back=path.parent == Path())
    moved = " (the current folder cannot be written to)" if saved.resolve() != path.resolve() else ""
    return f"Wrote {selection.size} to {note_written(app, saved)}{moved}"


def _copy_rows(app: App[Any], workspace: Workspace, selection: Selection) -> str:
    if len(selection.rows) > MAX_COPIED_ROWS:
        raise ExploreError(f"{selection.size} are too many to copy; filter or mark some, or export them with x")
    text = "".join(render_table(selection.table, selection.rows, "md", selection.title))
    copied = copy_text(app, text)
    if copied.certain:
        return f"Copied {selection.size} as Markdown"
    path = save(workspace, [text], Path(unused_name(selection.title)), overwrite=False, fall_back=True)
    path = note_written(app, path)
    if copied.sent:
        return f"Sent {selection.size} to the clipboard; in case the terminal drops them, they are also in {path}"
    return f"Too large for the clipboard; wrote {selection.size} to {path}"


def export(prompt: Prompt, workspace: Workspace, selection: Selection, name: str, *, overwrite: bool = False) -> None:
    def answered(agreed: bool | None) -> None:
        if agreed:
            export(prompt, workspace, selection, name, overwrite=True)

    def failed(error: Exception) -> None:
        if isinstance(error, FileExistsError):
            prompt.app.push_screen(Confirm(f"{one_line(name)} exists."), answered)
        else:
            prompt.open(prompt.label, name)  # or the correction would run as commands

    _tell(prompt, partial(_export_rows, prompt.app, workspace, selection, name, overwrite=overwrite), failed)


def copy(pane: Widget, workspace: Workspace, selection: Selection) -> None:
    _tell(pane, partial(_copy_rows, pane.app, workspace, selection), lambda _: None)


def _tell(widget: Widget, call: Callable[[], str], failed: Callable[[Exception], None]) -> None:
    """Run a slow call, and show the sentence that it returns or its error."""

    async def work() -> None:
        try:
            widget.notify(one_line(await in_thread(lambda _: call())), markup=False)
        except Exception as error:
            failed(error)
            if not isinstance(error, FileExistsError):
                widget.notify(explain(error), severity="error", markup=False)

    widget.app.post_message(HoldKeys(widget.run_worker(work(), group="table-export")))
