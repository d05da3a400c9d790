"""The public tables of `explore sql` and the SQLite export. Their columns are the JSON's scalar fields."""

import sqlite3
import tempfile
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from explorer.errors import ExploreError
from explorer.export.records import failure_fields, mismatch_record, test_record
from explorer.model.marks import SQLITE_APPLICATION
from explorer.model.runs import Failure, Test
from explorer.workspace.workspace import Workspace

FORMAT_VERSION = 1
_PLACE = "file TEXT, build INT, target TEXT, shard INT, shards INT, run INT, attempt INT"
TABLES = {
    "tests": f"name TEXT, status TEXT, {_PLACE}, seconds REAL, id TEXT",
    "failures": f'id TEXT, test TEXT, status TEXT, {_PLACE}, message TEXT, "group" TEXT, retries TEXT, rerun TEXT, '
    "runner TEXT, seconds REAL, change TEXT, problem TEXT, known TEXT",
    "mismatches": "failure TEXT, producer TEXT, lhs_label TEXT, rhs_label TEXT, dtype TEXT, mismatched INT, total INT, "
    "rtol, atol, max_abs, complete INT, rule TEXT, max_rel, nonfinite INT, ulps, beyond_rounding INT",
    "targets": "name TEXT, status TEXT, build INT",
    "files": "path TEXT, kind TEXT, skipped TEXT",
}
FROM_TEXT = {"message", "rerun"}
"""The columns of `failures` for which each failure's text has to be read."""


def columns_of(table: str) -> list[str]:
    return [column.split()[0].strip('"') for column in TABLES[table].split(", ")]


def create_tables(database: sqlite3.Connection) -> None:
    for table, columns in TABLES.items():
        database.execute(f"CREATE TABLE {table} ({columns})")


def _storable(value: object) -> object:
    """SQLite takes no file name that is not UTF-8, and no integer past 64 bits."""
    if isinstance(value, str):
        return value if value.isascii() else value.encode(errors="replace").decode()
    return str(value) if isinstance(value, int) and value.bit_length() > 63 else value


def _insert(database: sqlite3.Connection, table: str, records: Iterable[dict[str, Any]]) -> None:
    columns = columns_of(table)
    rows = ([_storable(record.get(column)) for column in columns] for record in records)
    database.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(columns))})", rows)


def fill_tables(
    database: sqlite3.Connection,
    workspace: Workspace,
    failures: Iterable[Failure],
    tests: Iterable[Test],
    wanted: Collection[str] = (*TABLES, *FROM_TEXT),
) -> None:
    """Fill only the `wanted` tables, and of `FROM_TEXT` only the wanted columns."""
    reads_text = not FROM_TEXT.isdisjoint(wanted)
    for failure in failures if "failures" in wanted or "mismatches" in wanted else ():
        _insert(database, "failures", [failure_fields(workspace, failure, read_text=reads_text)])
        if "mismatches" in wanted:
            found = workspace.detail(failure).every_mismatch()
            _insert(database, "mismatches", ({"failure": failure.id, **mismatch_record(each)} for each in found))
    if "tests" in wanted:
        _insert(database, "tests", map(test_record, tests))
    if "targets" in wanted:
        _insert(database, "targets", (target._asdict() for target in workspace.targets()))
    _insert(database, "files", ({"path": f.path, "kind": f.kind, "skipped": f.skipped} for f in workspace.files()))
    database.commit()


def database_file(workspace: Workspace, failures: Sequence[Failure], whole_run: bool) -> Iterator[bytes]:
    failed = (Test(each.test, each.status, each.seconds, each.attempt, each) for each in failures if each.test)
    with tempfile.TemporaryDirectory(prefix="explore-") as folder:
        path = Path(folder, "run.sqlite")
        try:
            with closing(sqlite3.connect(path)) as database:
                database.execute(f"PRAGMA application_id = {int.from_bytes(SQLITE_APPLICATION, 'big')}")
                database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
                create_tables(database)
                fill_tables(database, workspace, failures, workspace.tests() if whole_run else failed)
        except sqlite3.Error as error:
            raise ExploreError(f"cannot make the database in {folder}: {error}") from None
        with path.open("rb") as file:
            while data := file.read(1 << 20):
                yield data
