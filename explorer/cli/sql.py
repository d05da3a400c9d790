"""`explore sql`: one read-only query over the public tables."""

import argparse
import csv
import math
import re
import sqlite3
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice

from explorer.cli.opening import loaded
from explorer.cli.output import json_lines, line
from explorer.errors import ExploreError
from explorer.export.escaping import csv_text
from explorer.export.sqlite import FROM_TEXT, TABLES, columns_of, create_tables, fill_tables
from explorer.text import one_line
from explorer.workspace.workspace import Workspace

MEASURED_ROWS = 500
"""The widths of a text table follow from its first rows, so that the rest can stream."""
WIDEST_COLUMN = 100
_READING = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE)
_STEPS_BETWEEN_SIGNALS = 10_000


def run(args: argparse.Namespace) -> int:
    query = Query(args.query)
    with loaded(args) as workspace:
        query.print_rows(args, workspace)
    return 0


class Query:
    """It is checked when it is made, so that a mistake is reported before any log is read."""

    def __init__(self, text: str) -> None:
        self._text, self._refused = text, False
        self._wanted = set(re.findall(r"\w+", text.lower()))
        if "natural" in self._wanted:  # such a join reads columns that nothing names
            self._wanted |= FROM_TEXT
        self._database = sqlite3.connect("")  # a temporary one, which goes to disk when it is large
        create_tables(self._database)
        self._database.execute("SELECT * FROM json_each('[]'), json_tree('[]')")  # their first use writes the schema
        with self._guarded():
            self._database.execute(text if re.match(r"(?i)\s*explain\b", text) else f"EXPLAIN {text}").close()

    def _authorize(self, action: int, _table: str | None, column: str | None, *_: object) -> int:
        if action == sqlite3.SQLITE_READ and column:
            self._wanted.add(column)
        self._refused |= action not in _READING
        return sqlite3.SQLITE_OK if action in _READING else sqlite3.SQLITE_DENY

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        self._database.set_authorizer(self._authorize)
        # Python handles Ctrl+C only while it runs, and the exception that ends this callback ends the query.
        self._database.set_progress_handler(lambda: 0, _STEPS_BETWEEN_SIGNALS)
        try:
            yield
        except (sqlite3.Error, sqlite3.Warning, ValueError) as error:
            if str(error) == "interrupted":
                raise KeyboardInterrupt from None
            raise ExploreError(self._explain(error)) from None
        finally:
            self._database.set_authorizer(lambda *_: sqlite3.SQLITE_OK)

    def _explain(self, error: Exception) -> str:
        if self._refused:
            return "a query may only read: give one SELECT, with no writing, ATTACH or PRAGMA"
        if "no such column" in str(error) and (named := [table for table in TABLES if table in self._wanted]):
            return f"bad query: {error}; " + "; ".join(f"{t} has {', '.join(columns_of(t))}" for t in named)
        if "no such table" in str(error):
            return f"bad query: {error}; the tables are {', '.join(TABLES)}"
        return f"bad query: {error}" + '; the column `group` is written "group"' * (
            'near "group"' in str(error).lower()
        )

    def print_rows(self, args: argparse.Namespace, workspace: Workspace) -> None:
        self._database.set_progress_handler(None, 0)
        try:
            fill_tables(self._database, workspace, workspace.failures(), workspace.tests(), self._wanted)
        except sqlite3.Error as error:
            raise ExploreError(f"cannot make the tables in the temporary folder: {error}") from None
        with self._guarded():
            found = self._database.execute(self._text)
            names = _distinct([column[0] for column in found.description or ()])
            rows = ([_plain(value) for value in row] for row in found)
            if args.json:
                json_lines(dict(zip(names, row, strict=True)) for row in rows)
            elif args.csv:
                lines: Iterable[Sequence[object]] = chain([names], rows)
                cells = ([csv_text(value) if isinstance(value, str) else value for value in row] for row in lines)
                csv.writer(sys.stdout, lineterminator="\n").writerows(cells)
            else:
                _print_table(names, rows)


def _distinct(names: list[str]) -> list[str]:
    """A JSON object cannot have two fields of one name, so a second `id` becomes `id:2`."""
    return [f"{name}:{names[: at + 1].count(name)}" if name in names[:at] else name for at, name in enumerate(names)]


def _plain(value: object) -> object:
    if isinstance(value, bytes):
        return value.hex()
    return str(value) if isinstance(value, float) and math.isinf(value) else value


def _print_table(names: Sequence[object], rows: Iterator[list[object]]) -> None:
    def texts(row: Iterable[object]) -> list[str]:
        return ["" if value is None else one_line(str(value), 4000) for value in row]

    first = [names, *islice(rows, MEASURED_ROWS)]
    widths = [min(WIDEST_COLUMN, max(map(len, texts(column)))) for column in zip(*first, strict=True)]
    numeric = [any(isinstance(value, int | float) for value in column) for column in zip(*first, strict=True)]
    for row in chain(first, rows):
        cells = zip(texts(row), widths, numeric, strict=True)
        line("  ".join(text.rjust(width) if right else text.ljust(width) for text, width, right in cells).rstrip())
