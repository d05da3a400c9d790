"""The tables that always hold the counts of some rows, so that opening an index counts nothing anew.

Triggers keep them through every change and deletion. New rows are counted by whoever writes them, in bulk, since a
trigger on inserting doubles the cost of a row.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from explorer.store.rows import FILE_BITS, STAND_IN, TABLES, AttemptRow, FailureRow, Row, TargetRow

Key = tuple[Any, ...]


class Counts(NamedTuple):
    """For each value of the expressions `by`, the sums of some others. In both, `row` is the row that is counted."""

    table: str
    kind: type[Row]
    by: Mapping[str, str]
    sums: Mapping[str, str]
    key_of: Callable[[Any], Key]
    """Gives the values of all those expressions for a row that is not written yet."""

    def adding(self, values: str) -> str:
        sums = ", ".join(f"{name} = {name} + excluded.{name}" for name in self.sums)
        return f"INSERT INTO {self.table} VALUES ({values}) ON CONFLICT ({', '.join(self.by)}) DO UPDATE SET {sums};"

    def addition(self, keys: list[Key]) -> tuple[str, list[Key]]:
        """Return the statement that counts some new rows, and its values."""
        by = len(self.by)
        totals = [(*key[:by], *[times * each for each in key[by:]]) for key, times in Counter(keys).items()]
        return self.adding(", ".join("?" * (by + len(self.sums)))), totals

    def schema(self) -> Iterator[str]:
        def values(row: str, sign: str = "") -> str:
            sums = (f"{sign}({each})" for each in self.sums.values())
            return ", ".join([*self.by.values(), *sums]).replace("row.", row)

        # A join uses an index only where both sides are declared as numbers.
        columns = [f"{name} INTEGER" if name in ("strand", "group_id") else name for name in (*self.by, *self.sums)]
        yield f"CREATE TABLE {self.table} ({', '.join(columns)}, PRIMARY KEY ({', '.join(self.by)})) WITHOUT ROWID;"
        counted = TABLES[self.kind]
        comes, goes = self.adding(values("new.")), self.adding(values("old.", "-"))
        yield f"CREATE TRIGGER {self.table}_delete AFTER DELETE ON {counted} BEGIN {goes} END;"
        yield f"""CREATE TRIGGER {self.table}_update AFTER UPDATE ON {counted}
        WHEN ({values("old.")}) IS NOT ({values("new.")}) BEGIN {goes} {comes} END;"""


COUNTS = (
    Counts(
        "targets_counts",
        TargetRow,
        {"status": "row.status", "named": "coalesce(row.name, row.blocks) NOTNULL"},
        {"n": "row.weight"},
        lambda row: (row.status, row.name is not None or row.blocks is not None, row.weight),
    ),
    Counts(
        "attempts_counts",
        AttemptRow,
        {
            "file": f"row.id >> {FILE_BITS}",
            "loose": "row.target ISNULL",
            **{name: f"row.{name}" for name in ("status", "counts", "unlisted")},
        },
        {"n": f"row.origin != {STAND_IN}"},
        lambda row: (
            row.id >> FILE_BITS,
            row.target is None,
            row.status,
            row.counts,
            row.unlisted,
            row.origin != STAND_IN,
        ),
    ),
    Counts(
        "failures_counts",
        FailureRow,
        {
            **{name: f"row.{name}" for name in ("group_id", "status", "is_row", "retries", "made_good")},
            "is_first": "row.case_id ISNULL",
        },
        {"n": "row.counted"},
        lambda row: (
            row.group_id,
            row.status,
            row.is_row,
            row.retries,
            row.made_good,
            row.case_id is None,
            row.counted,
        ),
    ),
    Counts(
        "strand_counts",
        FailureRow,
        {"strand": "coalesce(row.strand, row.group_id)", "group_id": "row.group_id"},
        {"n": "row.counted", "cases": "row.counted AND row.is_row"},
        lambda row: (row.strand or row.group_id, row.group_id, row.counted, row.counted and row.is_row),
    ),
)
