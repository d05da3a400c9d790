"""The lines that a table shows under one filter, order and grouping. Building one is slow; using one is not."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from explorer.analysis.grouping import Order, RowGroup, group_rows
from explorer.analysis.selection import filtered_rows, sorted_rows
from explorer.tables.table import Column, Table, is_finite

OPENING_LINES = 25
"""A tree opens level by level while it stays this short."""
MAX_ROWS_TO_UNFOLD = 500
"""A filter that leaves no more than this shows them all."""
_LARGE_GROUP = 1000

Item = RowGroup | int


class Choice(NamedTuple):
    query: str = ""
    order: Order | None = None
    group: Column | None = None

    @classmethod
    def opening(cls, table: Table) -> "Choice":
        order = Order(table.sorted_by, True) if table.sorted_by else None
        return cls("", order, table.groupings[0] if table.starts_grouped else None)

    def for_table(self, table: Table) -> "Choice":
        """Return the same choice for a later reading of the file."""
        column = table.find(self.order.column.name) if self.order else None
        order = Order(column, self.order.descending) if column and self.order else None
        return Choice(self.query, order, table.find(self.group.name) if self.group else None)


class View:
    def __init__(self, table: Table, choice: Choice, unfolded: frozenset[str] | None = None) -> None:
        """`unfolded` is that of an earlier view of the same groups."""
        self.table, self.choice = table, choice
        self.is_tree = choice.group is not None and choice.group.parts is not None
        self.rows = filtered_rows(table, choice.query)
        if choice.order:
            self.rows = sorted_rows(self.rows, choice.order.column.values, choice.order.descending)
        self.top: Sequence[Item] = group_rows(choice.group, self.rows, choice.order) if choice.group else self.rows
        self._open: set[RowGroup] = set()
        if choice.group:
            self._prepare(unfolded)
        self.lines: list[Item] = list(self.top)
        self.parents: list[RowGroup | None] = [None] * len(self.lines)
        if self._open:
            self.lines, self.parents = self._spread(self.top, None)
        self.largest_group = max((len(item.rows) for item in self.top if isinstance(item, RowGroup)), default=1)
        self.scales = {column: self._scale(column) for column in table.shown if column.is_quantity}
        """The value that fills each column's bar."""

    def line_of(self, earlier: "View", line: int) -> int:
        """Return where an earlier view's row or group now is. Its rows must have kept their numbers."""
        item = earlier.lines[line] if line < len(earlier.lines) else None
        if isinstance(item, RowGroup):
            item = next((group for group in self.groups() if group.value == item.value), None)
        with suppress(ValueError):
            return line if item is None else self.lines.index(item)
        return line

    def groups(self) -> Iterator[RowGroup]:
        waiting = list(self.top)
        while waiting:
            if isinstance(item := waiting.pop(), RowGroup):
                yield item
                waiting += (child for child in item.children if isinstance(child, RowGroup))

    def _prepare(self, unfolded: frozenset[str] | None) -> None:
        everything = bool(self.choice.query) and len(self.rows) <= MAX_ROWS_TO_UNFOLD
        for group in self.groups():
            if everything or (unfolded and repr(group.value) in unfolded):
                self._open.add(group)
            if len(group.rows) > _LARGE_GROUP:
                for column in self.table.shown:
                    group.digest(column)
        if unfolded is None and self.is_tree:
            level, lines = list(self.top), len(self.top)
            while groups := [item for item in level if isinstance(item, RowGroup)]:
                level = [child for group in groups for child in group.children]
                if (lines := lines + len(level)) > OPENING_LINES:
                    break
                self._open.update(groups)

    def _scale(self, column: Column) -> float:
        sums = [item.digest(column).value for item in self.top if isinstance(item, RowGroup)] * column.adds_up
        values = (*sums, *(column.values[row] for row in self.rows))
        return float(max((value for value in values if is_finite(value)), default=0))

    def _spread(self, items: Sequence[Item], parent: RowGroup | None) -> tuple[list[Item], list[RowGroup | None]]:
        if self._open.isdisjoint(items):
            return list(items), [parent] * len(items)
        lines: list[Item] = []
        parents: list[RowGroup | None] = []
        for item in items:
            lines.append(item)
            parents.append(parent)
            if isinstance(item, RowGroup) and item in self._open:
                inner, owners = self._spread(item.children, item)
                lines += inner
                parents += owners
        return lines, parents

    def unfolded(self) -> frozenset[str]:
        return frozenset(repr(group.value) for group in self._open)

    def is_open(self, group: RowGroup) -> bool:
        return group in self._open

    def toggle(self, line: int) -> None:
        group = self.lines[line]
        if not isinstance(group, RowGroup):
            return
        lines, parents = self._spread(group.children, group)
        if group in self._open:
            self._open.remove(group)
            del self.lines[line + 1 : line + 1 + len(lines)], self.parents[line + 1 : line + 1 + len(lines)]
        else:
            self._open.add(group)
            self.lines[line + 1 : line + 1], self.parents[line + 1 : line + 1] = lines, parents

    def rows_at(self, line: int) -> Sequence[int]:
        item = self.lines[line]
        return item.rows if isinstance(item, RowGroup) else [item]
