"""Decides which columns of a table are drawn, and how wide."""

from dataclasses import dataclass
from itertools import islice
from typing import Any

from rich.cells import cell_len

from explorer.analysis.grouping import RowGroup
from explorer.export.tables import title_of
from explorer.tables.table import Column, cell_text, is_number, short_text
from explorer.ui.tables.view import View

GAP = 2
GUTTER = 2
INDENT = 2
BAR_WIDTH = 10
COUNT_BAR_WIDTH = 6
MIN_WIDTH_FOR_COUNT_BAR = 70
MAX_WIDTH = 60
MIN_FIRST_WIDTH = 24
_SAMPLE_ROWS = 600


@dataclass(frozen=True, slots=True)
class Slot:
    column: Column | None
    """None for the number of rows in a group."""
    title: tuple[str, str]
    """Its two header lines. The first is empty unless the title is much wider than the values."""
    width: int
    """With its bar."""
    right: bool
    bar: int = 0

    def text_width(self, room: int) -> int:
        """Return how much of the room the value takes. The bar is drawn only where all of it fits."""
        return room - self.bar - 1 if self.bar and room >= self.width else room


def group_label(group: RowGroup, view: View) -> str:
    if not view.is_tree:
        return "(none)" if group.value is None else short_text(group.value)
    return relative(short_text(group.value, 2000), group.parent)


def relative(name: str, parent: RowGroup | None) -> str:
    """Return a name without the path that the tree already shows above it."""
    if parent is None:
        return name
    path = str(parent.value)
    if f"{path}/" in name:
        return name.replace(f"{path}/", "")
    return name.removeprefix(path).removeprefix(".") or name


def shown_value(column: Column, row: int) -> Any:
    return (column.labels or column.values)[row]


def _columns(view: View) -> list[Column]:
    """Groups put their labels in the first column: the names if there are any, else the grouped column."""
    group, shown = view.choice.group, view.table.shown
    if group is None:
        return shown
    others = [column for column in shown if column is not group]
    named = others and others[0].role == "plain" and any(isinstance(value, str) for value in others[0].values[:1])
    return others if named or (view.is_tree and others) else [group, *others]


def _title(text: str, width: int) -> tuple[str, str]:
    cuts = [at for at, char in enumerate(text) if char in "_. " and 0 < at < len(text) - 1]
    if len(text) <= max(width, 8) or not cuts:
        return "", text
    cut = min(cuts, key=lambda at: max(at, len(text) - at))
    return text[:cut], text[cut + 1 :]


def row_label(column: Column, row: int, parent: RowGroup | None, view: View) -> str:
    name = short_text(shown_value(column, row), 2000)
    return relative(name, parent) if view.is_tree else name


def _label_width(view: View, column: Column) -> int:
    widths = []
    for parent in (None, *islice(view.groups(), _SAMPLE_ROWS)):
        margin = INDENT * (parent.depth + 2 if parent else 1)
        for item in parent.children[:10] if parent else view.top[:_SAMPLE_ROWS]:
            label = group_label(item, view) if isinstance(item, RowGroup) else row_label(column, item, parent, view)
            widths.append(margin + cell_len(label))
    return max(widths, default=0)


def measure(view: View) -> list[Slot]:
    """Return every column at the width that a sample of its values needs."""
    table, grouped = view.table, view.choice.group is not None
    sample = [*view.rows[:100], *view.rows[:: len(view.rows) // _SAMPLE_ROWS + 1], *view.rows[-100:]]
    groups = [item for item in view.top[:_SAMPLE_ROWS] if isinstance(item, RowGroup)]
    has_share = any(column.role == "share" for column in table.shown)
    slots = []
    for place, column in enumerate(_columns(view)):
        values = [shown_value(column, row) for row in sample]
        if column.adds_up:
            values += (group.digest(column).value for group in groups)
        width = max((cell_len(cell_text(column, value)) for value in values), default=0)
        right = any(map(is_number, values)) and all(value is None or is_number(value) for value in values)
        if column.role == "status":
            width = max(width + 2, len(f"{view.largest_group:,} failed") + 2 if grouped else 0)
        if grouped and place == 0:
            width, right = _label_width(view, column), False
        barred = right and (column.role == "share" or (column.is_quantity and not has_share))
        bar = BAR_WIDTH if barred and view.scales.get(column) else 0
        title = _title(title_of(column)[:MAX_WIDTH], width)
        if place == 0 and view.choice.group and view.choice.group is not column and not view.is_tree:
            title = ("", f"{title_of(view.choice.group)} / {title_of(column)}"[:MAX_WIDTH])
        is_sorted = view.choice.order is not None and view.choice.order.column is column
        width = max(width, cell_len(title[0]), cell_len(title[1]) + is_sorted)
        slots.append(Slot(column, title, width + (bar and bar + 1), right, bar))
    if grouped and table.kind != "tree":
        bar = 0 if has_share else COUNT_BAR_WIDTH
        title = ("", f"{table.noun}s")
        width = max(len(f"{view.largest_group:,}"), len(title[1]))
        slots.insert(1, Slot(None, title, width + (bar and bar + 1), True, bar))
    return slots


def fitted(slots: list[Slot], first_scrolled: int, width: int) -> list[tuple[int, int]]:
    """Return the place and width of each slot on screen. The first stays while the others scroll."""
    room = width - GUTTER
    others = sum(min(slot.width, MAX_WIDTH) + GAP for slot in slots[1:])
    first = min(slots[0].width, max(room - others, room * 9 // 20, min(MIN_FIRST_WIDTH, room)))
    placed = [(0, first)]
    room -= first + GAP
    for place in range(first_scrolled, len(slots)):
        slot = slots[place]
        wanted = slot.width if place == len(slots) - 1 else min(slot.width, MAX_WIDTH)
        if slot.bar and (wanted > room or (slot.column is None and width < MIN_WIDTH_FOR_COUNT_BAR)):
            wanted -= slot.bar + 1
        # Text can be cut short, but half a number misleads.
        if wanted > room and len(placed) > 1 and (slot.right or room < 12):
            break
        placed.append((place, min(wanted, room)))
        room -= wanted + GAP
    return placed
