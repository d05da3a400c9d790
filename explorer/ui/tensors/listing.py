"""The list of tensors. Its bars, read downwards, are the plot of error by layer."""

import math

from rich.cells import cell_len
from rich.text import Text

from explorer.export import tensor_wording
from explorer.ui import styles
from explorer.ui.names import shorten
from explorer.ui.widgets.rows import Rows
from explorer.workspace.tensors import Tensors

_GAP = 2
_MARKS = 3
_LEAST_NAME, _LEAST_BAR, _MOST_BAR = 24, 10, 40
_DROP_ORDER = ("type", "std", "mean", "max abs", "min", "max")
"""The columns that give way where it is narrow."""


class TensorList(Rows):
    header_lines = 1

    def __init__(self, tensors: Tensors) -> None:
        super().__init__()
        self._tensors, self._titles = tensors, tensor_wording.titles(tensors)
        self._widths = [len(title) for title in self._titles]
        self._cells: dict[int, list[str]] = {}
        """Of the entries that have been read."""
        self._bars: list[float] = []
        self._first: int | None = None
        for entry in tensors.entries:
            self._widen(tensor_wording.cells(entry, None))

    def _widen(self, cells: list[str]) -> None:
        for at, cell in enumerate(cells):
            self._widths[at] = max(self._widths[at], cell_len(cell))

    def update(self) -> None:
        """Take up the outcomes that have arrived."""
        tensors = self._tensors
        for at, outcome in enumerate(tensors.outcomes):
            if outcome and at not in self._cells:
                self._cells[at] = tensor_wording.cells(tensors.entries[at], outcome)
                self._widen(self._cells[at])
        self._bars, self._first = tensor_wording.plot(tensors.outcomes), tensors.first_bad
        self.set_count(len(tensors.entries))

    def _layout(self, width: int) -> tuple[dict[int, int], int]:
        """Return the width of each column that is shown, and that of the bars."""
        columns = dict(enumerate(self._widths))
        least_bar = _LEAST_BAR if self._tensors.old else 0

        def spare() -> int:
            return width - _MARKS - sum(size + _GAP for size in columns.values()) - least_bar

        for title in _DROP_ORDER:
            if title in self._titles and spare() + max(columns[0] - _LEAST_NAME, 0) < 0:
                del columns[self._titles.index(title)]
        columns[0] = max(columns[0] + min(spare(), 0), len(self._titles[0]))
        return columns, least_bar and min(least_bar + spare(), _MOST_BAR)

    def _line(self, cells: list[str], columns: dict[int, int]) -> list[str]:
        cells = [shorten(cells[0], columns[0]), *cells[1:], *[""] * len(self._titles)]
        return [styles.fit(cells[at], size, right=at > 1) + " " * _GAP for at, size in columns.items()]

    def render_header(self, line: int, width: int) -> Text:
        columns, bar = self._layout(width)
        scale = tensor_wording.PLOT_TITLE if bar else ""
        return styles.styled(" " * _MARKS + "".join(self._line(self._titles, columns)) + scale, "header")

    def render_row(self, index: int, width: int) -> Text:
        outcome = self._tensors.outcomes[index] if index in self._cells else None
        columns, bar = self._layout(width)
        cells = self._cells.get(index) or tensor_wording.cells(self._tensors.entries[index], None)
        name, *figures = self._line(cells, columns)
        is_bad, is_first = bool(outcome and outcome.is_bad), index == self._first
        status = "running" if outcome is None else "passed" if not is_bad else "failed"
        status = "skipped" if outcome and outcome.change in ("new", "gone") else status
        return Text.assemble(
            styles.styled(styles.glyph("right") if is_first else " ", "key"),
            styles.status_mark(status),
            " ",
            (name, styles.style("title" if is_first else "text")),
            ("".join(figures), styles.style("text" if is_bad else "muted")),
            ("━" * math.ceil(self._bars[index] * bar), styles.style("bad" if is_bad else "muted")),
        )
