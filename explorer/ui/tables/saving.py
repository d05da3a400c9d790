"""Exports and copies the selected rows of a table. Both block, and return a sentence for the user."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from textual.app import App

from explorer.errors import ExploreError
from explorer.export.files import save
from explorer.export.tables import TABLE_FORMATS, render_table
from explorer.tables.table import Table
from explorer.text import counted
from explorer.ui.terminal import copy_text, note_written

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


def export_rows(app: App[Any], workspace: Workspace, selection: Selection, name: str, *, overwrite: bool) -> str:
    """Raises FileExistsError unless told to overwrite."""
    path = Path(name).expanduser()
    if path.suffix.lower() not in TABLE_FORMATS:
        raise ExploreError("End the name in .md, .csv or .json to choose the format")
    format = TABLE_FORMATS[path.suffix.lower()]
    chunks = render_table(selection.table, selection.rows, format, selection.title, marked=True)
    saved = save(workspace, chunks, path, overwrite=overwrite, fall_back=path.parent == Path())
    moved = " (the current folder cannot be written to)" if saved.resolve() != path.resolve() else ""
    return f"Wrote {selection.size} to {note_written(app, saved)}{moved}"


def copy_rows(app: App[Any], workspace: Workspace, selection: Selection) -> str:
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
