"""The part of a log that fits on a screen. It is placed by byte offset, so the size of the file never matters."""

from bisect import bisect_right
from functools import lru_cache
from typing import NamedTuple

from rich.cells import cell_len, get_character_cell_size

from explorer.model.runs import Span
from explorer.source.dialect import Dialect
from explorer.source.reader import Source
from explorer.workspace.loglines import Line, Lines

INDENT = 2  # cells before the later rows of a wrapped line
MIN_WIDTH = 8
ROWS_ABOVE_HIT = 3


class Row(NamedTuple):
    """One row of the screen: `line.text[start:stop]`."""

    line: Line
    start: int
    stop: int
    continues: bool


class LogView:
    def __init__(self, source: Source, dialect: Dialect, *, raw: bool = False, wrap: bool = True) -> None:
        self._source, self._dialect = source, dialect
        self.raw, self.wrap = raw, wrap
        self.width, self.height = 80, 24
        self.left = 0
        """Characters scrolled off to the left."""
        self.pinned = False
        """Stay at the end as the file grows."""
        self._lines = Lines(source, dialect, raw=raw)
        self._top = (0, 0)  # a file offset, and an index in the text of the line that holds it
        self._hit: Span | None = None

    @property
    def size(self) -> int:
        return self._lines.size

    def rows(self) -> list[Row]:
        """Return the rows on screen. The screen is full whenever the file is long enough."""
        if self.pinned:
            rows = [self._rows_of(self._lines.holding(self.size))[-1]]
        else:
            rows = [self._row_at(self._lines.holding(self._top[0]), self._top[1])]
        while len(rows) < self.height and (row := self._next(rows[-1])):
            rows.append(row)
        while len(rows) < self.height and (row := self._previous(rows[0])):
            rows.insert(0, row)
        return rows

    def at_end(self) -> bool:
        return self._next(self.rows()[-1]) is None

    def go(self, offset: int) -> None:
        """Put the row that holds a file offset on top."""
        line = self._lines.holding(offset)
        self._top, self.left, self.pinned = (line.offset, line.column(offset)), 0, False

    def scroll(self, count: int) -> None:
        if count > 0 and self.at_end():
            return
        self._place(self.rows()[0], count)

    def scroll_sideways(self, count: int) -> None:
        """Scroll right, or left if negative. Wrapping gives way to it."""
        if self.wrap and count > 0:
            self.toggle_wrap()
        elif not self.wrap:
            longest = max(cell_len(row.line.text[row.start : row.stop]) for row in self.rows())
            self.left = max(0, min(self.left + count, longest - self.width))

    def toggle_wrap(self) -> None:
        self.wrap, self.left = not self.wrap, 0

    def toggle_raw(self) -> None:
        top, pinned = self.rows()[0].line.offset, self.pinned
        self.raw = not self.raw
        self._lines = Lines(self._source, self._dialect, raw=self.raw)
        self.go(top)
        self.pinned = pinned

    def reveal(self, hit: Span | None) -> None:
        """Bring a hit on screen, even one in a hidden timestamp. The screen stays as it is if it shows the hit."""
        self._hit = hit
        if hit is None:
            return
        line = self._lines.holding(hit[0])
        first, last = line.column(hit[0]), line.column(hit[1])
        row, shown = self._row_at(line, first), self.rows()
        if any((other.line.offset, other.start) == (line.offset, row.start) for other in shown):
            self._place(shown[0], 0)
        else:
            self._place(row, -min(ROWS_ABOVE_HIT, self.height // 2))
        if not self.wrap and not self.left <= first - row.start <= last - row.start <= self.left + self.width:
            self.left = 0 if last - row.start <= self.width else max(0, first - row.start - self.width // 4)

    def take_growth(self, source: Source) -> bool:
        """Go on with the file as it was last opened, if that has grown. Return whether it has."""
        if source.size == self.size:
            return False
        self._source = source
        self._lines = Lines(self._source, self._dialect, raw=self.raw)
        return True

    def _place(self, row: Row, count: int) -> None:
        for _ in range(abs(count)):
            row = (self._next(row) if count > 0 else self._previous(row)) or row
        self._top, self.pinned = (row.line.offset, row.start), False

    def _rows_of(self, line: Line) -> list[Row]:
        start = line.margin
        if start and self._hit and line.offset <= self._hit[0] < line.end and line.column(self._hit[0]) < start:
            start = 0
        if not self.wrap:
            return [Row(line, start, len(line.text), False)]
        folds = _folds(line.text, start, max(self.width, MIN_WIDTH))
        return [Row(line, at, stop, at > start) for at, stop in zip(folds, (*folds[1:], len(line.text)), strict=True)]

    def _row_at(self, line: Line, column: int) -> Row:
        rows = self._rows_of(line)
        return rows[max(0, bisect_right(rows, column, key=lambda row: row.start) - 1)]

    def _next(self, row: Row) -> Row | None:
        if row.stop < len(row.line.text):
            return self._row_at(row.line, row.stop)
        line = self._lines.after(row.line)
        return self._rows_of(line)[0] if line else None

    def _previous(self, row: Row) -> Row | None:
        if row.continues:
            return self._row_at(row.line, row.start - 1)
        line = self._lines.before(row.line)
        return self._rows_of(line)[-1] if line else None


@lru_cache(256)
def _folds(text: str, start: int, width: int) -> tuple[int, ...]:
    """Return where each row of a wrapped line starts: after a space or a slash, unless that wastes much of the row."""
    folds, end, narrow = [start], len(text.rstrip(" ")), text.isascii()
    room = width
    while (stop := start + room if narrow else _fitting(text, start, room)) < end:
        low = start + (stop - start) * 2 // 3
        start = text.rfind(" ", low, stop) + 1 or text.rfind("/", low, stop) + 1 or stop
        folds.append(start)
        room = width - INDENT
    return tuple(folds)


def _fitting(text: str, start: int, room: int) -> int:
    for at in range(start, len(text)):
        room -= get_character_cell_size(text[at])
        if room < 0:
            return at
    return len(text)
