"""Draws a table's lines, with a cursor over its rows and another over its columns."""

from typing import Any, ClassVar

from rich.cells import cell_len
from rich.text import Text
from textual import events
from textual.binding import Binding, BindingType
from textual.message import Message

from explorer.analysis.grouping import RowGroup
from explorer.analysis.selection import natural_key
from explorer.tables.table import Column, cell_text, is_finite, short_text
from explorer.ui import styles
from explorer.ui.tables.layout import GAP, GUTTER, INDENT, Slot, fitted, group_label, row_label, shown_value
from explorer.ui.tables.view import View
from explorer.ui.widgets.rows import Rows

_TYPE_STYLES = {"fused": "special", "reformat": "warn", "layer": "muted"}


def _shortened(text: str, width: int) -> str:
    """Cut the start of a path or the middle of another name, since names differ most at their ends."""
    if cell_len(text) <= width or width < 16 or not text.isascii():
        return styles.fit(text, width)
    head = 0 if text.count("/") > 1 else width // 3
    return text[:head] + styles.glyph("ellipsis") + text[head + 1 - width :]


class Grid(Rows):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("l,right", "right", "Unfold, or go to the next column"),
        Binding("h,left", "left", "Fold, or go to the previous column"),
    ]

    class HeaderClicked(Message):
        pass

    def __init__(self) -> None:
        super().__init__()
        self.view: View | None = None
        self.marks: set[int] = set()
        self.empty = ""
        self._slots: list[Slot] = []
        self._place = 0
        self._first_scrolled = 1

    @property
    def column(self) -> Column | None:
        """The column under the cursor."""
        return self._slots[self._place].column if self._slots else None

    @property
    def on_first_column(self) -> bool:
        return self._place == 0

    def show(self, view: View | None, slots: list[Slot], cursor: int = 0) -> None:
        wanted = self.column if view and self._place else None
        if self.view is None and view and view.choice.order:
            wanted = view.choice.order.column
        self.view, self._slots = view, slots
        names = [slot.column and slot.column.name for slot in slots]
        self._place = names.index(wanted.name) if wanted and wanted.name in names else 0
        self._first_scrolled = max(1, min(self._first_scrolled, self._place))
        self.header_lines = 1 + any(slot.title[0] for slot in slots) if view else 0
        self.set_count(len(view.lines) if view else 0, cursor)
        self._go_to_column(self._place)

    def _placed(self) -> list[tuple[int, int]]:
        # The last cell holds the arrow that says there are more columns.
        return fitted(self._slots, self._first_scrolled, self.scrollable_content_region.width - 1)

    def _go_to_column(self, place: int) -> None:
        if not self._slots:
            return
        self._place = max(0, min(place, len(self._slots) - 1))
        self._first_scrolled = max(1, min(self._first_scrolled, self._place))
        while self.size.width and self._first_scrolled < self._place:
            slot = self._slots[self._place]
            if dict(self._placed()).get(self._place, 0) >= slot.text_width(slot.width):
                break
            self._first_scrolled += 1
        self.refresh()

    def _toggle(self, line: int) -> None:
        if self.view:
            self.view.toggle(line)
            opened = len(self.view.lines) - self.count
            self.set_count(len(self.view.lines), line)
            if line + opened >= self.scroll_offset.y + self.page_height:
                self.scroll_top(min(line, line + opened + 1 - self.page_height))

    def _group_here(self) -> RowGroup | None:
        item = self.view.lines[self.cursor] if self.view and self.count else None
        return item if isinstance(item, RowGroup) else None

    def activate(self) -> None:
        if self._group_here():
            self._toggle(self.cursor)
        else:
            super().activate()

    def action_right(self) -> None:
        if self.view and (group := self._group_here()) and not self.view.is_open(group):
            self._toggle(self.cursor)
        else:
            self._go_to_column(self._place + 1)

    def action_left(self) -> None:
        if self.view is None or not self.count:
            return
        group, parent = self._group_here(), self.view.parents[self.cursor]
        if group and self.view.is_open(group):
            self._toggle(self.cursor)
        elif self._place or parent is None:
            self._go_to_column(self._place - 1)
        else:
            self.move_to(self.view.lines.index(parent))

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset is None or offset.y >= self.header_lines:
            return
        edge = GUTTER
        for place, width in self._placed():
            edge += width + GAP
            if offset.x < edge:
                self._go_to_column(place)
                self.post_message(self.HeaderClicked())
                return

    def render_empty(self) -> Text:
        return Text(" " * GUTTER + styles.plain(self.empty), styles.style("muted"))

    def render_header(self, line: int, width: int) -> Text:
        last = line == self.header_lines - 1
        order = self.view.choice.order if self.view else None
        placed = self._placed()
        text = Text()
        text.append(styles.glyph("left") if last and self._first_scrolled > 1 else " ", styles.style("accent"))
        text.append(" " * (GUTTER - 1))
        for number, (place, room) in enumerate(placed):
            slot = self._slots[place]
            title = slot.title[last]
            if last and order and order.column is slot.column:
                title += styles.glyph("descending" if order.descending else "ascending")
            cell = styles.fit(title, slot.text_width(room), right=slot.right)
            style = styles.style("key" if place == self._place else "header")
            text.append(" " * (GAP if number else 0) + styles.fit(cell, room), style)
        if last and placed[-1][0] < len(self._slots) - 1:
            text.pad_right(max(0, width - 1 - text.cell_len))
            text.append(styles.glyph("right"), styles.style("accent"))
        return text

    def render_row(self, index: int, width: int) -> Text:
        view = self.view
        if view is None:
            return Text()
        item, rows = view.lines[index], view.rows_at(index)
        marked = len(self.marks) >= len(rows) and self.marks.issuperset(rows)
        text = Text.assemble((styles.glyph("mark") if marked else " ", styles.style("accent")), " " * (GUTTER - 1))
        for place, room in self._placed():
            slot = self._slots[place]
            if place == 0 and view.choice.group:
                text.append(self._label(view, index, slot, room))
                continue
            text.append(" " * (GAP if place else 0))
            if isinstance(item, RowGroup):
                text.append(self._group_cell(view, item, slot, room))
            elif view.table.kind == "records" and slot.column and isinstance(slot.column.values[item], list):
                # A node's inputs lie under its own path, and would show nothing else.
                text.append(styles.fit(row_label(slot.column, item, view.parents[index], view), room))
            else:
                text.append(self._cell(view, slot, slot.column and shown_value(slot.column, item), room))
        return text

    def _label(self, view: View, index: int, slot: Slot, room: int) -> Text:
        item, parent = view.lines[index], view.parents[index]
        margin = " " * min(INDENT * (parent.depth + 1 if parent else 0), room // 2)
        room -= len(margin) + INDENT
        if isinstance(item, RowGroup):
            arrow = styles.glyph("unfolded" if view.is_open(item) else "folded")
            label = _shortened(group_label(item, view), room)
            return Text.assemble(margin, (arrow, styles.style("accent")), " ", (label, styles.style("title")))
        name = row_label(slot.column, item, parent, view) if slot.column else ""
        style = styles.style("muted" if slot.column is view.choice.group else "text")
        return Text.assemble(margin, " " * INDENT, (_shortened(name, room), style))

    def _cell(self, view: View, slot: Slot, value: Any, room: int) -> Text:
        column = slot.column
        if column is None:
            return Text(" " * room)
        if column.role == "status":
            return Text(styles.fit(f"{styles.glyph(value)} {value}", room), styles.status_style(value))
        text = "null" if value is None and view.table.kind == "tree" else cell_text(column, value, 2000)
        if slot.bar:
            share = value / view.scales[column] if is_finite(value) else 0
            return self._barred(text, share, slot, room)
        style = "muted" if column.role == "running" else "text"
        if view.table.kind == "profile" and column.name == "type":
            style = _TYPE_STYLES[value]
        elif view.table.kind == "tree" and not isinstance(value, str):
            style = "code"
        cut = (
            _shortened(text, room)
            if column.name == "name" and not slot.right
            else styles.fit(text, room, right=slot.right)
        )
        return Text(cut, styles.style(style))

    @staticmethod
    def _barred(text: str, share: float, slot: Slot, room: int) -> Text:
        if slot.text_width(room) == room:
            return Text(styles.fit(text, room, right=True))
        return Text.assemble(
            styles.fit(text, room - slot.bar - 1, right=True),
            " ",
            (styles.bar(share, slot.bar), styles.style("accent")),
        )

    def _group_cell(self, view: View, group: RowGroup, slot: Slot, room: int) -> Text:
        column = slot.column
        if column is None:
            return self._barred(f"{len(group.rows):,}", len(group.rows) / view.largest_group, slot, room)
        if view.table.kind == "tree":
            return Text(styles.fit(f"{len(group.rows):,} values", room), styles.style("muted"))
        digest = group.digest(column)
        if digest.value is not None:
            return self._cell(view, slot, digest.value, room)
        if column.role == "status" and (failed := group.failed(column)):
            return Text(styles.fit(f"{styles.glyph('failed')} {failed:,} failed", room), styles.style("bad"))
        room_for_text = slot.text_width(room)
        options = []
        if digest.distinct and not column.adds_up:
            values = sorted((value for value, _ in digest.commonest), key=natural_key)
            listed = [" ".join(map(short_text, values))] if digest.distinct <= 4 else []
            options = [*listed, f"{digest.distinct:,} values", styles.glyph("ellipsis")]
        text = next((option for option in options if cell_len(option) <= room_for_text), "")
        return Text(styles.fit(styles.fit(text, room_for_text, right=slot.right), room), styles.style("muted"))
