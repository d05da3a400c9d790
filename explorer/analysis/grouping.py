"""Groups the rows of a table by a column, or into a tree by a column of paths, and sums each group up."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from explorer.analysis.selection import sorted_rows
from explorer.model.runs import FAILING
from explorer.tables.table import Column, Table, free_name, is_finite, total, value_text

MAX_COMMONEST = 40
MAX_TREE_DEPTH = 40
"""Deeper steps of a path stay in the names of its rows."""


class Order(NamedTuple):
    column: Column
    descending: bool


class Digest(NamedTuple):
    """One column over the rows of a group."""

    value: Any
    """The sum of an amount, else the value that all the rows have, else None."""
    distinct: int
    commonest: list[tuple[Any, int]]


@dataclass(slots=True, eq=False)
class RowGroup:
    value: Any
    """The value that its rows share. In a tree, the whole path."""
    rows: list[int]
    parent: "RowGroup | None" = None
    children: "list[RowGroup | int]" = field(default_factory=list)
    _digests: dict[Column, Digest] = field(default_factory=dict)

    @property
    def depth(self) -> int:
        return self.parent.depth + 1 if self.parent else 0

    def digest(self, column: Column) -> Digest:
        if column not in self._digests:
            self._digests[column] = _digest(column, self.rows)
        return self._digests[column]

    def failed(self, status: Column) -> int:
        return sum(count for value, count in self.digest(status).commonest if value in FAILING)


def _hashable(value: Any) -> Any:
    """Return a key under which lists and NaN can be counted, and true differs from 1."""
    return (value_text(value),) if isinstance(value, (list, dict, bool)) or value != value else value


def _digest(column: Column, rows: Sequence[int]) -> Digest:
    values = [column.values[row] for row in rows]
    if column.adds_up:
        return Digest(total(values), 1, [])
    if column.role == "running":
        return Digest(None, 0, [])
    keys = values if set(map(type, values)) <= {str, int, type(None)} else [_hashable(value) for value in values]
    counts = Counter(key for key in keys if key is not None)
    commonest = [(values[keys.index(key)], count) for key, count in counts.most_common(MAX_COMMONEST)]
    return Digest(commonest[0][0] if commonest and commonest[0][1] == len(rows) else None, len(counts), commonest)


def group_rows(column: Column, rows: Sequence[int], order: Order | None) -> "list[RowGroup | int]":
    """Return the top level. Rows stay in the order given; so do groups, unless `order` is by a sum or by `column`."""
    if column.parts is not None:
        return _branch(column, rows, None, 0, order)
    groups = _by_value([column.values[row] for row in rows], rows)
    for group in groups:
        group.children = list(group.rows)
    return _ordered(list(groups), order)


def _by_value(values: Sequence[Any], rows: Sequence[int]) -> list[RowGroup]:
    groups: dict[Any, RowGroup] = {}
    for value, row in zip(values, rows, strict=True):
        key = _hashable(value)
        if key not in groups:
            groups[key] = RowGroup(value, [])
        groups[key].rows.append(row)
    return list(groups.values())


def _branch(
    column: Column, rows: Sequence[int], parent: RowGroup | None, depth: int, order: Order | None
) -> "list[RowGroup | int]":
    paths = column.parts or {}
    items: list[RowGroup | int] = []
    groups: dict[str, RowGroup] = {}
    for row in rows:
        steps = paths.get(column.values[row], ())
        if len(steps) <= depth or depth >= MAX_TREE_DEPTH:
            items.append(row)
            continue
        if steps[depth] not in groups:
            groups[steps[depth]] = RowGroup("".join(steps[: depth + 1]), [], parent)
            items.append(groups[steps[depth]])
        groups[steps[depth]].rows.append(row)
    for group in groups.values():
        if len(group.rows) > 1:
            group.children = _branch(column, group.rows, group, depth + 1, order)
            # A step with nothing but one further step in it is not worth a line of its own.
            if len(group.children) == 1 and isinstance(only := group.children[0], RowGroup):
                group.value, group.children = only.value, only.children
                for child in only.children:
                    if isinstance(child, RowGroup):
                        child.parent = group
    return _ordered(
        [item.rows[0] if isinstance(item, RowGroup) and len(item.rows) == 1 else item for item in items], order
    )


def _ordered(items: "list[RowGroup | int]", order: Order | None) -> "list[RowGroup | int]":
    if order is None or not order.column.adds_up:
        return items
    column = order.column
    sums = [item.digest(column).value if isinstance(item, RowGroup) else column.values[item] for item in items]
    return [items[place] for place in sorted_rows(range(len(items)), sums, order.descending)]


def _sum_and_mean(column: Column, groups: list[RowGroup], taken: list[str]) -> list[Column]:
    """A file does not say whether its numbers add up, so a group gets both."""
    numbers = [[column.values[row] for row in group.rows if is_finite(column.values[row])] for group in groups]
    sums = [total(own) for own in numbers]
    means = [None if whole is None else whole / len(own) for whole, own in zip(sums, numbers, strict=True)]
    return [
        Column(free_name(f"{column.name}_{word}", taken), values, "measure", column.unit)
        for word, values in (("sum", sums), ("mean", means))
    ]


def rolled_up(table: Table, column: Column, rows: Sequence[int], depth: int) -> Table:
    """Return a row for each group, largest first. Paths are cut to `depth` steps, so that each row counts once."""
    values = [column.values[row] for row in rows]
    if column.parts is not None:
        values = ["".join(column.parts.get(value, ())[:depth]) or None for value in values]
    groups = _by_value(values, rows)
    weight = table.sorted_by
    groups.sort(key=lambda group: -(group.digest(weight).value or 0) if weight else -len(group.rows))
    columns = [Column(column.name, [group.value for group in groups])]
    names = [other.name for other in table.columns]
    columns.append(Column(free_name("count", names), [len(group.rows) for group in groups], "amount"))
    for other in table.columns:
        if other.role == "status":
            columns.append(Column(free_name("failed", names), [group.failed(other) for group in groups], "amount"))
    for other in table.shown:
        cells = [group.digest(other).value for group in groups]
        if other is not column and (other.adds_up or None not in cells):
            columns.append(Column(other.name, cells, other.role, other.unit))
        elif other is not column and other.role == "measure":
            columns += _sum_and_mean(other, groups, names)
    result = Table(
        "summary", "group", columns, list(columns), facts=table.facts * (len(rows) == len(table)), notes=table.notes
    )
    result.metadata = dict(table.constants(rows))
    return result
