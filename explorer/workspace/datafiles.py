"""Opens a workspace's data files as tables."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

from explorer.analysis.parameters import Parameters
from explorer.errors import ExploreError
from explorer.model.runs import TABLE_KINDS, TEST_STATUSES, LogFile
from explorer.tables.decode import HEAD_BYTES
from explorer.tables.load import load_table
from explorer.tables.sniff import table_kind
from explorer.tables.table import Table
from explorer.text import counted

if TYPE_CHECKING:
    from explorer.workspace.workspace import Workspace


def open_table(workspace: Workspace, file: LogFile) -> Table:
    """Read a file as a table. This is slow, and raises ExploreError with the reason when the file is none."""
    if file.skipped:
        raise ExploreError(file.skipped)
    source = workspace.opened(file).source
    kind = file.kind if file.kind in TABLE_KINDS else table_kind(source.read(0, HEAD_BYTES), source.size)
    if kind is None:
        raise ExploreError("not a result list (rows of name,Status), a layer profile, a stream of text protos or JSON")
    table = load_table(kind, source.read, source.size)
    if table.kind == "results":
        counts = Counter(table.column("status").values)
        if len(counts) > 1:
            table.metadata = {status: counts[status] for status in TEST_STATUSES if status in counts}
        table.facts = Parameters.of_table(table, range(len(table))).facts()
    return table


def only_file(workspace: Workspace) -> LogFile:
    """Return the one file of a loaded workspace, or the one data file among its files."""
    files = workspace.files()
    tables = [file for file in files if file.kind in TABLE_KINDS]
    if len(files) == 1 or len(tables) == 1:
        return (tables or files)[0]
    raise ExploreError(f"{workspace.paths[0]} holds {counted(len(tables), 'data file')}; name one file")
