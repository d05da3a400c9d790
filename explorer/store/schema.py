"""The index's tables and indexes, and the triggers that keep its counts and its undo log."""

from collections.abc import Iterator

from explorer.store import problems
from explorer.store.rows import FILE_BITS, REFERENCES, STAND_IN, TABLES, columns_of

REWOUND = ("builds", "attempts", "failures", "targets")
"""The tables whose rows may change after they are written."""

_INDEXES = """
CREATE INDEX builds_by_number ON builds (number);
CREATE INDEX attempts_by_target ON attempts (build, target);
CREATE INDEX failures_by_attempt ON failures (attempt, test);
CREATE INDEX failures_in_doubt ON failures (attempt) WHERE role;
CREATE INDEX failures_by_group ON failures (group_id, strand) WHERE counted AND is_row;
CREATE INDEX failures_by_key ON failures (key);
CREATE INDEX targets_by_name ON targets (build, name);
CREATE INDEX hints_by_target ON hints (build, target);
"""

_CLASHES = """
CREATE TABLE clashes (key INTEGER PRIMARY KEY);
CREATE TRIGGER note_clash AFTER INSERT ON failures
WHEN EXISTS (SELECT 1 FROM failures WHERE key = new.key AND id != new.id)
BEGIN INSERT INTO clashes VALUES (new.key) ON CONFLICT (key) DO NOTHING; END;
"""
"""The public ids that several failures have, as they do in two copies of one log."""


def _counts(table: str, weight: str, **by: str) -> Iterator[str]:
    """Make `TABLE_counts`, which always holds the sum `n` of a weight for each value of some expressions.

    In those, `row` stands for the row that comes or goes.
    """
    names = ", ".join(by)

    def count(row: str, sign: str) -> str:
        values = ", ".join([*by.values(), f"{sign}({weight})"]).replace("row.", f"{row}.")
        return f"INSERT INTO {table}_counts VALUES ({values}) ON CONFLICT ({names}) DO UPDATE SET n = n + excluded.n;"

    yield f"CREATE TABLE {table}_counts ({names}, n, PRIMARY KEY ({names})) WITHOUT ROWID;"
    comes, goes = count("new", "+"), count("old", "-")
    for event, body in (("INSERT", comes), ("DELETE", goes), ("UPDATE", goes + comes)):
        yield f"CREATE TRIGGER count_{table}_{event} AFTER {event} ON {table} BEGIN {body} END;"


def _undo_log(table: str, columns: tuple[str, ...]) -> Iterator[str]:
    """Make `undo_TABLE`, which keeps each row in the range of `recording` as it was before its first change."""
    yield f"CREATE TABLE undo_{table} (layer, {', '.join(columns)}, PRIMARY KEY (layer, id)) WITHOUT ROWID;"
    old = ", ".join(f"old.{column}" for column in columns)
    for event in ("DELETE", "UPDATE"):
        yield f"""
        CREATE TRIGGER undo_{table}_{event} AFTER {event} ON {table} WHEN EXISTS (SELECT 1 FROM recording) BEGIN
            INSERT INTO undo_{table} SELECT layer, {old} FROM recording WHERE old.id BETWEEN first AND last
            ON CONFLICT (layer, id) DO NOTHING;
        END;"""


def statements() -> Iterator[str]:
    yield "CREATE TABLE recording (layer, first, last);"
    for kind, table in TABLES.items():
        columns = columns_of(kind)
        # A join uses an index only where both sides are declared as numbers.
        rest = ", ".join(
            f"{name} INTEGER" if name in (*REFERENCES, "group_id", "strand", "home") else name for name in columns[1:]
        )
        yield f"CREATE TABLE {table} (id INTEGER PRIMARY KEY, {rest});"
        if table in REWOUND:
            yield from _undo_log(table, columns)
    yield _INDEXES + _CLASHES + problems.SCHEMA + problems.TRIGGERS
    yield from _counts("targets", "row.weight", status="row.status", named="coalesce(row.name, row.blocks) NOTNULL")
    yield from _counts(
        "attempts",
        f"row.origin != {STAND_IN}",
        file=f"row.id >> {FILE_BITS}",
        loose="row.target ISNULL",
        status="row.status",
        counts="row.counts",
        unlisted="row.unlisted",
    )
    yield from _counts(
        "failures",
        "row.counted",
        group_id="row.group_id",
        status="row.status",
        is_row="row.is_row",
        is_first="row.case_id ISNULL",
        retries="row.retries",
        made_good="row.made_good",
    )
