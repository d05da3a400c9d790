"""The one shape that every data file takes: named columns of equal length."""

import json
import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from explorer.errors import ExploreError
from explorer.text import counted, one_line

MAX_ROWS = 5_000_000
MAX_COLUMNS = 500
MAX_CELLS = 60_000_000


@dataclass(slots=True, eq=False)
class Column:
    name: str
    values: list[Any]
    """None where the file gives no value."""
    role: str = "plain"
    """`plain`, `status`, `parameter`, `measure` (has a bar), `amount` (also adds up), `share` or `running` (0 to 1)."""
    unit: str | None = None
    """Only where the file states one."""
    parts: dict[str, tuple[str, ...]] | None = None
    """For a column of paths, the steps that each value is made of. Grouping by it gives a tree."""
    derived: bool = False
    """It repeats part of another column, so a search for plain words need not read it."""
    labels: list[str] | None = None
    """Shorter text for the app's cells, where the values are too long to tell apart."""

    @property
    def adds_up(self) -> bool:
        return self.role in ("amount", "share")

    @property
    def is_quantity(self) -> bool:
        return self.adds_up or self.role == "measure"


@dataclass(slots=True, eq=False)
class Table:
    kind: str
    """One of `TABLE_KINDS`, `tree` for JSON with no like items, or `summary` for a table made from others."""
    noun: str
    columns: list[Column]
    shown: list[Column] = field(default_factory=list)
    """The columns that screens draw, in their order. Exports hold every column."""
    folded: list[Column] = field(default_factory=list)
    """Columns that never vary, which screens state once."""
    metadata: dict[str, Any] = field(default_factory=dict)
    facts: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """The file's own text that is no row."""
    groupings: list[Column] = field(default_factory=list)
    """The columns worth grouping by, best first."""
    starts_grouped: bool = False
    sorted_by: Column | None = None
    """The column by which the rows already descend."""
    source: Callable[[int], Iterable[str]] | None = None
    """Gives a row as the file has it, indented."""

    def __len__(self) -> int:
        return len(self.columns[0].values)

    def find(self, name: str) -> Column | None:
        exact = next((column for column in self.columns if column.name == name), None)
        return exact or next((column for column in self.columns if column.name.lower() == name.lower()), None)

    def column(self, name: str) -> Column:
        if column := self.find(name):
            return column
        names = one_line(", ".join(column.name for column in self.columns), 400)
        raise ExploreError(f"no column is named '{one_line(name, 60)}'; choose from {names}")

    def show(self, columns: Iterable[Column]) -> None:
        """Choose the columns for screens, and fold those that never vary."""
        candidates = list(columns)
        self.folded = [column for column in candidates if len(self) > 1 and is_constant(column.values)]
        if len(self.folded) == len(candidates):
            del self.folded[0]
        self.shown = [column for column in candidates if column not in self.folded]
        self.groupings = [column for column in self.groupings if column.parts or not is_constant(column.values)]

    def constants(self, rows: Sequence[int] | None = None) -> list[tuple[str, Any]]:
        """Return the file's metadata, then the value of each folded column. A result list counts only `rows`."""
        pairs = [(column.name, column.values[0]) for column in self.folded if column.values[0] is not None]
        metadata = self.metadata
        if self.kind == "results" and rows is not None and len(rows) < len(self):
            counts = Counter(map(self.column("status").values.__getitem__, rows))
            metadata = {status: counts[status] for status in metadata if status in counts}
        return [*metadata.items(), *pairs]

    def size_text(self) -> str:
        return counted(len(self), self.noun)


def is_number(value: object) -> bool:
    return isinstance(value, (int, float)) and not isinstance(value, bool)


def is_finite(value: Any) -> bool:
    # Integers beyond a float's range cannot be added to floats or scaled into bars.
    return is_number(value) and -1e300 < value < 1e300


def is_constant(values: Sequence[Any]) -> bool:
    return all(value == values[0] and isinstance(value, bool) == isinstance(values[0], bool) for value in values)


def total(values: Iterable[Any]) -> int | float | None:
    """Return the sum of the finite numbers, or None when there are none."""
    numbers = [value for value in values if is_finite(value)]
    if not numbers:
        return None
    return sum(numbers) if all(isinstance(number, int) for number in numbers) else math.fsum(numbers)


def free_name(name: str, taken: Iterable[str]) -> str:
    names = set(taken)
    while name in names:
        name += "_"
    return name


def check_extent(rows: int, columns: int) -> None:
    for count, limit, what in (
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise ExploreError(f"this file has more than {limit:,} {what}, which is the limit for a table")


def columns_of(records: Sequence[dict[str, Any]]) -> list[Column]:
    names = {name: None for record in records for name in record}
    check_extent(len(records), len(names))
    return [Column(name, [record.get(name) for record in records]) for name in names]


def repeating(columns: Iterable[Column]) -> list[Column]:
    """Return the columns whose values repeat enough to group by."""
    samples = [(column, column.values[:: len(column.values) // 2000 + 1]) for column in columns]
    return [column for column, sample in samples if len(set(map(repr, sample))) <= max(1, 0.6 * len(sample))]


def path_column(name: str, paths: list[str | None], separator: str = "/") -> Column:
    parts = {}
    for path in set(paths):
        if path:
            first, *steps = path.split(separator)
            parts[path] = tuple(filter(None, (first, *(separator + step for step in steps))))
    return Column(name, paths, parts=parts, derived=True)


def value_text(value: Any) -> str:
    """Return a value with all its digits."""
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    return str(value) if is_finite(value) else json.dumps(value, ensure_ascii=False)


def short_text(value: Any, limit: int = 300) -> str:
    """Return a value for a screen: printable, on one line, and without the noise in a float's last digits."""
    if isinstance(value, float) and math.isfinite(value):
        return f"{value:.12g}"
    if isinstance(value, (list, dict)):
        text = ""
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            if len(text) >= limit:
                text += ", …"
                break
            inner = "null" if item is None else short_text(item, limit - len(text) - 1 or 1)
            text += (", " if text else "") + (f"{one_line(key, limit)}: {inner}" if isinstance(key, str) else inner)
        return f"{{{text}}}" if isinstance(value, dict) else f"[{text}]"
    return one_line(value_text(value), limit)


def cell_text(column: Column, value: Any, limit: int = 300) -> str:
    if column.role in ("share", "running") and is_finite(value):
        return f"{value:.1%}"
    if column.adds_up and isinstance(value, float) and math.isfinite(value):
        return f"{value:.6g}" if abs(value) < 1e6 else f"{value:.0f}"
    return short_text(value, limit)
