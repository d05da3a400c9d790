"""The sortable table of wrong elements."""

from collections import defaultdict

from rich.cells import cell_len
from rich.text import Text

from explorer.analysis.digits import format_index, format_number, format_times
from explorer.analysis.elements import SORT_KEYS, Element
from explorer.analysis.ulps import ulps
from explorer.model.mismatch import WRONG
from explorer.model.numbers import SHORT_DIGITS
from explorer.text import one_line
from explorer.ui import styles
from explorer.ui.mismatch.cells import Column, heat_mark
from explorer.ui.mismatch.state import Study
from explorer.ui.mismatch.view import View, follow, padded
from explorer.ui.styles import muted

_GAP = 2
_MARK = 2
_LABEL_LENGTH = 16
_MEASURED_ROWS = 64
_DROP_ORDER = ("ulps", "tol", "dif")
"""The columns that give way on a narrow screen. The line under the views still has them."""


class Table(View):
    name = "Table"
    least = 5

    def __init__(self, study: Study) -> None:
        self._study = study
        self._columns: defaultdict[str, Column] = defaultdict(Column)
        self._top = self._last_row = 0
        self._height = 1
        self._edges: list[tuple[int, str]] = []
        self._filled = {"index", "lhs", "rhs"}
        for row in range(min(len(study.ranking), _MEASURED_ROWS)):
            self._measure(study.ranking[row])

    def wanted(self, width: int) -> int:
        return len(self._study.ranking) + 1

    def natural_width(self) -> int:
        return _MARK + sum(width + _GAP for _, width in self._headings().values())

    def draw(self, width: int, height: int) -> list[Text]:
        study = self._study
        count, self._height = len(study.ranking), max(height - 1, 1)
        self._last_row = self._last_row if study.row is None else study.row
        self._top = follow(self._top, self._last_row, self._height, count)
        rows = range(self._top, min(self._top + self._height, count))
        elements = [study.elements.at(study.ranking[row]) for row in rows]
        texts = [self._measure(study.ranking[row]) for row in rows]
        headings = self._headings()
        for key in _DROP_ORDER:
            if _MARK + sum(size + 1 for _, size in headings.values()) - 1 > width and key != study.order[0]:
                headings.pop(key, None)
        gap = " " * (_GAP if _MARK + sum(size + _GAP for _, size in headings.values()) - _GAP <= width else 1)

        header, self._edges = Text(" " * _MARK), []
        for key, (title, size) in headings.items():
            style = styles.style("key" if key == study.order[0] else "header")
            header.append(styles.fit(title, size, right=key != "index") + gap, style)
            self._edges.append((header.cell_len, key))
        lines = [header]
        for row, element, cells in zip(rows, elements, texts, strict=True):
            line = Text.assemble(heat_mark(study.scale.heat(study.ranking[row])), " ")
            for key, (_, size) in headings.items():
                self._append(line, key, cells, size, element)
                line.append(gap)
            line.rstrip()
            if row == study.row:
                line = padded(line, min(max(header.cell_len, line.cell_len), width))
                line.stylize(styles.style("cursor"), _MARK - 1)
            lines.append(line)
        header.rstrip()
        return lines

    def _append(self, line: Text, key: str, cells: dict[str, str], size: int, element: Element) -> None:
        column, text = self._columns[key], cells[key]
        if key == "index":
            line.append(styles.fit(text, size))
        elif key == "ulps":
            line.append(styles.fit(text, size, right=True), styles.style("muted"))
        else:
            line.append(" " * (size - column.width))
            comparable = element.state == WRONG and None not in (element.lhs_text, element.rhs_text)
            others = {"lhs": cells["rhs"], "rhs": cells["lhs"]} if comparable else {}
            if key in ("lhs", "rhs") and getattr(element, f"{key}_text") is None:
                line.append_text(muted(styles.fit(text, column.width, right=True)))
            else:
                style = styles.style("muted") if key == "tol" else None
                column.append(line, text, others.get(key), style, self._study.mark(key == "rhs"))

    def _measure(self, position: int) -> dict[str, str]:
        """Return a row's texts, and make room for them."""
        study, unknown = self._study, styles.glyph("unknown")
        element, (lhs, rhs) = study.elements.at(position), study.texts(position)
        measured = element.dif is not None and not study.is_beyond_rounding
        texts = {
            "index": format_index(element.index),
            "lhs": unknown if lhs is None else lhs,
            "rhs": unknown if rhs is None else rhs,
            "dif": unknown if element.is_lost else format_number(element.dif, 9 if study.all_digits else SHORT_DIGITS),
            "tol": format_number(element.tol, 3),
            "ratio": format_times(element.ratio) if study.scale.relative else "",
            "ulps": format_times(ulps(self._study.mismatch.dtype, element.lhs, element.rhs)) if measured else "",
        }
        for key, text in texts.items():
            self._columns[key].widen(text.replace(".", " ").replace("e", " ") if key == "ulps" else text)
        self._filled.update(key for key, text in texts.items() if text)
        return texts

    def _headings(self) -> dict[str, tuple[str, int]]:
        mismatch, (sorted_by, descending) = self._study.mismatch, self._study.order
        titles = {
            "index": "index",
            "lhs": one_line(mismatch.lhs_label, _LABEL_LENGTH),
            "rhs": one_line(mismatch.rhs_label, _LABEL_LENGTH),
            "dif": "dif",
            "tol": "tol",
            "ratio": f"{styles.glyph('times')} tol",
            "ulps": "ULPs",
        }
        # With no tolerance to divide by, worst first means by difference.
        sorted_by = "dif" if sorted_by == "ratio" and "ratio" not in self._filled else sorted_by
        headings = {}
        for key, title in titles.items():
            if key in (("index", "lhs") if self._study.is_alone else self._filled):
                size = max(cell_len(title) + 2 * (key in SORT_KEYS), self._columns[key].width)
                arrow = " " + styles.glyph("descending" if descending else "ascending") if key == sorted_by else ""
                headings[key] = title + arrow, size
        return headings

    def move(self, down: int, across: int) -> None:
        if down:
            row = self._study.row
            self._study.select_row(self._last_row + down * (abs(down) > 1) if row is None else row + down)

    def page(self, step: int) -> None:
        self.move(step * self._height, 0)

    def click(self, x: int, y: int) -> None:
        if y == 0:
            key = next((key for edge, key in self._edges if x < edge), None)
            if key in SORT_KEYS:
                self._study.sort(key)
        elif self._top + y - 1 < len(self._study.ranking):
            self._study.select_row(self._top + y - 1)
