"""`explore table`, and `explore diff` of two layer profiles."""

from __future__ import annotations

import argparse
import sys
from typing import TYPE_CHECKING

from explorer.errors import ExploreError

if TYPE_CHECKING:
    from explorer.tables.table import Table
    from explorer.workspace.workspace import Workspace


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs=1, metavar="FILE", help="a result list, profile, record stream or JSON file")
    parser.add_argument("--by", metavar="COLUMN", help="print one row for each value of this column")
    parser.add_argument("--depth", type=int, default=2, metavar="N", help="with --by, the steps of a path to keep (2)")
    parser.add_argument("--sort", metavar="COLUMN", help="sort by this column; quantities go largest first")
    parser.add_argument("--reverse", action="store_true", help="with --sort, go the other way")
    parser.add_argument("--match", metavar="QUERY", default="", help="keep rows with these words, or stride=2, time>50")
    formats = parser.add_mutually_exclusive_group()
    formats.add_argument("--json", action="store_true", help="print one JSON object a row")
    formats.add_argument("--csv", action="store_true", help="print CSV")
    formats.add_argument("--md", action="store_true", help="print Markdown")


def _only_table(workspace: Workspace) -> Table:
    from explorer.workspace.datafiles import only_file, open_table

    file = only_file(workspace)
    try:
        return open_table(workspace, file)
    except ExploreError as error:
        raise ExploreError(f"{file.path}: {error}") from None


def run(args: argparse.Namespace, workspace: Workspace) -> int:
    from explorer.analysis.grouping import rolled_up
    from explorer.analysis.selection import filtered_rows, sorted_rows
    from explorer.export.tables import render_table

    if args.depth < 1:
        raise ExploreError("--depth must be at least 1")
    table = _only_table(workspace)
    rows = filtered_rows(table, args.match)
    if args.by:
        table = rolled_up(table, table.column(args.by), rows, args.depth)
        rows = list(range(len(table)))
    if args.sort:
        column = table.column(args.sort)
        rows = sorted_rows(rows, column.values, column.is_quantity != args.reverse)
    format = "json" if args.json else "csv" if args.csv else "md" if args.md else "text"
    sys.stdout.writelines(render_table(table, rows, format, args.paths[0]))
    return 0


def diff_profiles(old: Workspace, new: Workspace, as_json: bool) -> int | None:
    """Print the change in each layer. Returns None, having printed nothing, unless each side is one profile."""
    if any([file.kind for file in side.files() if not file.skipped] != ["profile"] for side in (old, new)):
        return None
    from explorer.analysis.profile_diff import profile_changes
    from explorer.export.tables import render_table

    before, after = _only_table(old), _only_table(new)
    if before.kind != "profile" or after.kind != "profile":
        return None
    changes = profile_changes(before, after)
    kinds = changes.column("change").values
    rows = [row for row in range(len(changes)) if as_json or kinds[row] != "same"]
    sys.stdout.writelines(render_table(changes, rows, "json" if as_json else "text"))
    return 0
