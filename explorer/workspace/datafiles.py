"""Opens a workspace's data files as tables."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from explorer.analysis.parameters import Parameters
from explorer.errors import ExploreError
from explorer.model.runs import TABLE_KINDS, TEST_STATUSES, LogFile
from explorer.tables.datafile import DataFile
from explorer.tables.load import load_table
from explorer.tables.results import near_miss
from explorer.tables.sniff import table_kind
from explorer.tables.table import Table
from explorer.text import counted
from explorer.workspace.workspace import Workspace

PREVIEW_BYTES = 64 << 10
MIN_BYTES_FOR_PREVIEW = 4_000_000


def _data(workspace: Workspace, file: LogFile, progress: Callable[[int], None] = lambda _: None) -> DataFile:
    source, location, dialect = workspace.opened(file)

    def read(offset: int, n: int) -> bytes:
        progress(offset + n)
        return source.read(offset, n)

    return DataFile(read, source.size, dialect.encoding, location.hole)


def open_preview(workspace: Workspace, file: LogFile) -> Table | None:
    """Return the first rows of a result list that takes seconds to read, or None for any other file."""
    if file.kind != "results" or file.size < MIN_BYTES_FOR_PREVIEW:
        return None
    data = _data(workspace, file)
    head = data.read(data.start, PREVIEW_BYTES)
    last_row = head.rfind(b"\n") + 1 or head.rfind(b" ") + 1
    table = load_table(file.kind, replace(data, size=data.start + last_row))
    # Nothing can be said of the whole list yet, not even that a column never varies.
    table.shown, table.folded, table.notes = [*table.shown[:1], *table.folded, *table.shown[1:]], [], []
    return table


def open_table(
    workspace: Workspace,
    file: LogFile,
    cancelled: Callable[[], bool] = lambda: False,
    progress: Callable[[int], None] = lambda done: None,
) -> Table:
    """Read a file as a table. This is slow, and raises ExploreError with the reason when the file is none."""
    if file.skipped:
        raise ExploreError(file.skipped)

    def check(done: int) -> None:
        progress(done)
        if cancelled():
            raise ExploreError("the reading was cancelled")

    data = _data(workspace, file, check)
    kind = file.kind if file.kind in TABLE_KINDS else table_kind(data)
    if kind is None:
        cause = near_miss(data.head) if file.kind in (None, "text") else None
        kinds = "a result list (rows of name,Status), a layer profile, a stream of text protos or JSON"
        raise ExploreError(f"not {kinds}" + (f"; {cause}" if cause else ""))
    table = load_table(kind, data)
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
