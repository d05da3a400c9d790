"""Exports and copies the selected rows of a table."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from textual.widget import Widget

from explorer.errors import ExploreError
from explorer.export.tables import TABLE_FORMATS, render_table
from explorer.tables.table import Table
from explorer.text import counted
from explorer.ui import saving
from explorer.ui.widgets.prompt import Prompt
from explorer.workspace.workspace import Workspace

MAX_COPIED_ROWS = 20_000


class ChosenRows(NamedTuple):
    table: Table
    rows: Sequence[int]
    title: str

    @property
    def size(self) -> str:
        return counted(len(self.rows), self.table.noun)

    @property
    def stem(self) -> str:
        safe = "".join(char if char.isalnum() or char in "-_" else "_" for char in Path(self.title).stem)
        return f"{safe[:60].strip('-_') or 'data'}-table"

    def unused_name(self) -> str:
        names = (f"{self.stem}{f'-{number}' * (number > 1)}.md" for number in range(1, 1000))
        return next((name for name in names if not Path(name).exists()), "table.md")

    def export(self, prompt: Prompt, workspace: Workspace, name: str) -> None:
        path = Path(os.path.expanduser(name.strip()))

        def chunks() -> Iterable[str]:
            if path.suffix.lower() not in TABLE_FORMATS:
                raise ExploreError("End the name in .md, .csv or .json to choose the format")
            return render_table(self.table, self.rows, TABLE_FORMATS[path.suffix.lower()], self.title, marked=True)

        async def ask_again() -> None:
            prompt.open(prompt.label, name)

        saving.export(prompt, saving.Report(workspace, self.size, chunks), path, ask_again)

    async def copy(self, pane: Widget, workspace: Workspace) -> None:
        if len(self.rows) > MAX_COPIED_ROWS:
            raise ExploreError(f"{self.size} are too many to copy; filter or mark some, or export them with x")
        report = saving.Report(workspace, self.size, lambda: render_table(self.table, self.rows, "md", self.title))
        await saving.copy(pane, report, self.stem)
