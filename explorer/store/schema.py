"""The index's tables and indexes, and the triggers that keep its undo log."""

from collections.abc import Iterator

from explorer.store import problems
from explorer.store.counts import COUNTS
from explorer.store.rows import FILE_BITS, REFERENCES, TABLES, columns_of

REWOUND = ("builds", "attempts", "failures", "targets")
"""The tables whose rows may change after they are written."""

_INDEXES = f"""
CREATE INDEX builds_by_number ON builds (number);
CREATE INDEX attempts_by_target ON attempts (build, target);
CREATE INDEX attempts_with_tests ON attempts (id, tests) WHERE tests;
CREATE INDEX attempts_failed ON attempts (id >> {FILE_BITS}, start) WHERE failures;
CREATE INDEX failures_by_attempt ON failures (attempt, test);
CREATE INDEX failures_in_doubt ON failures (attempt) WHERE role;
CREATE INDEX failures_by_group ON failures (group_id, strand) WHERE counted AND is_row;
CREATE INDEX failures_by_key ON failures (key);
CREATE INDEX targets_by_name ON targets (build, name);
CREATE INDEX targets_by_status ON targets (status) WHERE name NOTNULL;
CREATE INDEX targets_packed ON targets (id, weight) WHERE blocks NOTNULL;
CREATE INDEX hints_by_target ON hints (build, target);
"""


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
    yield _INDEXES + problems.SCHEMA
    yield "CREATE TABLE clashes (key INTEGER PRIMARY KEY);"  # the public ids that several failures have
    for counts in COUNTS:
        yield from counts.schema()
