"""`explore table`, and `explore diff` of two layer profiles."""

import argparse
import sys

from explorer.analysis.grouping import rolled_up
from explorer.analysis.profile_diff import profile_changes
from explorer.analysis.selection import filtered_rows, sorted_rows
from explorer.cli.opening import loaded
from explorer.errors import ExploreError
from explorer.export.tables import render_table
from explorer.tables.table import Table
from explorer.workspace.datafiles import only_file, open_table
from explorer.workspace.workspace import Workspace


def _only_table(workspace: Workspace) -> Table:
    file = only_file(workspace)
    try:
        return open_table(workspace, file)
    except ExploreError as error:
        raise ExploreError(f"{file.path}: {error}") from None


def print_table(args: argparse.Namespace) -> int:
    if args.depth < 1:
        raise ExploreError("--depth must be at least 1")
    with loaded(args) as workspace:
        _print_rows(args, _only_table(workspace))
    return 0


def _print_rows(args: argparse.Namespace, table: Table) -> None:
    rows = filtered_rows(table, args.match)
    if args.by:
        table = rolled_up(table, table.column(args.by), rows, args.depth)
        rows = list(range(len(table)))
    if args.sort:
        column = table.column(args.sort)
        rows = sorted_rows(rows, column.values, column.is_quantity != args.reverse)
    format = "json" if args.json else "csv" if args.csv else "md" if args.md else "text"
    sys.stdout.writelines(render_table(table, rows, format, args.paths[0]))


def diff_profiles(old: Workspace, new: Workspace, as_json: bool) -> bool:
    """Print the change in each layer. Return False, having printed nothing, unless both files open as profiles."""
    before, after = _only_table(old), _only_table(new)
    if before.kind != "profile" or after.kind != "profile":
        return False
    changes = profile_changes(before, after)
    kinds = changes.column("change").values
    rows = [row for row in range(len(changes)) if as_json or kinds[row] != "same"]
    sys.stdout.writelines(render_table(changes, rows, "json" if as_json else "text"))
    return True
