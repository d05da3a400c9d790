"""The heat map, with its ruler and legend."""

from functools import partial
from itertools import groupby

from rich.text import Text

from explorer.analysis.heatmap import LEVELS, Heat, HeatMap, Window, heat_map
from explorer.errors import ExploreError
from explorer.ui import styles
from explorer.ui.mismatch.arrays import slice_label
from explorer.ui.mismatch.cells import heat_mark
from explorer.ui.mismatch.state import Study
from explorer.ui.mismatch.view import FAR, View, follow, working
from explorer.ui.styles import muted, styled

_WIDEST_BLOCK = 3
_TICK_STEPS = (1, 2, 5, 10, 20, 50)
_PAGE = 10
_ZOOM_FACTOR = 4
_LEGEND_SLACK = 8
"""A reduced map has cuts of its own, which may take more digits."""


class Map(View):
    name = "Map"
    least = 7
    captioned = True

    def __init__(self, study: Study) -> None:
        self._study = study
        self._map: HeatMap | None = None
        self._block_width = 1
        self._wanted: tuple[object, object] = (None, None)
        self._zoom, self._is_finest = 0, False
        self._corner = (0, 0)
        self._fullest_legend = study.scale.legend(study.scale.possible())

    @property
    def _sizes(self) -> tuple[int, int]:
        down, across = (1 if axis is None else self._study.extent[axis] for axis in self._study.axes)
        return down, across

    @property
    def _gutter(self) -> int:
        return len(str(self._sizes[0] - 1)) + 1

    def wanted(self, width: int) -> int:
        return self._sizes[0] + self._frame(width)

    def _frame(self, width: int) -> int:
        """Return the lines that the caption, the ruler and the longest legend take."""
        return 2 + len(self._legend(self._fullest_legend, width - _LEGEND_SLACK))

    def draw(self, width: int, height: int) -> list[Text]:
        study = self._study
        axes, room = study.axes, (min(height - self._frame(width), self._sizes[0]), width - self._gutter)
        through = None if study.folded or not study.hidden else study.with_axes(dict.fromkeys(axes, 0))
        window = self._window(room)
        if (wanted := (*room, axes, through, window)) != self._wanted[0]:
            self._wanted = wanted, object()  # The token keeps a map that was given up from being shown.
        asked = self._wanted
        work = partial(heat_map, study.elements, *wanted, cancelled=lambda: self._wanted is not asked)
        found = study.fetch("map", asked, work)
        self._map = found
        if found is None:
            return [working()]
        self._block_width = size = max(1, min(room[1] // len(found.rows[0]), _WIDEST_BLOCK))
        cursor = found.block(study.index) if study.located else (-1, -1)
        lines = [self._caption(found, through is None), self._ruler(found)]
        for number, row in enumerate(found.rows):
            label = "" if axes[0] is None else str(found.window[0][number * found.steps[0]])
            line = styled(label.rjust(self._gutter - 1) + " ", "key" if number == cursor[0] else "muted")
            if number == cursor[0]:
                self._paint(line, row[: cursor[1]])
                # A reversed block glyph would pass for another level, so the cursor has a glyph of its own.
                line.append(
                    ("@" if styles.is_ascii() else "◆").center(size), styles.style("title") + styles.style("cursor")
                )
                row = row[cursor[1] + 1 :]
            self._paint(line, row)
            lines.append(line)
        return lines + self._legend(found.legend, width)

    def _window(self, room: tuple[int, int]) -> Window:
        """Return the part of the array that is mapped at this zoom. It follows the cursor."""
        study, parts = self._study, []
        for axis, size, cells, first in zip(study.axes, self._sizes, room, self._corner, strict=True):
            length = min(size, max(cells, 1, -(-size // _ZOOM_FACTOR**self._zoom)))
            start = follow(first, 0 if axis is None else study.index[axis], length, size)
            parts.append(range(start, start + length))
        self._corner = parts[0].start, parts[1].start
        self._is_finest = all(len(part) <= max(cells, 1) for part, cells in zip(parts, room, strict=True))
        return parts[0], parts[1]

    def zoom(self, step: int) -> None:
        if step > 0 and self._is_finest:
            raise ExploreError("Each cell is one element already")
        self._zoom = max(0, self._zoom + step)
        self._corner = (-FAR, -FAR)  # so that the cursor comes to the middle

    def _paint(self, line: Text, heats: bytes) -> None:
        for heat, run in groupby(heats):
            glyph, style = heat_mark(heat)
            size = self._block_width
            block = glyph * size if Heat.LOW <= heat <= Heat.HIGHEST else glyph.center(size)
            line.append(block * len(list(run)), style)

    def _caption(self, found: HeatMap, folded: bool) -> Text:
        study = self._study
        arrows = zip(found.axes, ("down", "right"), strict=True)
        parts = [muted("  ".join(f"axis {axis} {styles.glyph(arrow)}" for axis, arrow in arrows if axis is not None))]
        if study.hidden and folded:
            names = ", ".join(map(str, study.hidden))
            parts.append(muted(f"worst along {'axis' if len(study.hidden) == 1 else 'axes'} {names}"))
        elif study.hidden:
            parts.append(muted("slice ") + slice_label(study))
        if tuple(map(len, found.window)) != self._sizes:
            parts.append(styled("zoomed", "key"))
        if found.steps != (1, 1):
            parts.append(muted(f"a cell is the worst of {found.steps[0]:,}×{found.steps[1]:,}"))
        if not study.layout.whole:
            parts.append(muted("the shape is not printed"))
        return muted(" · ").join(parts)

    def _ruler(self, found: HeatMap) -> Text:
        size, columns = self._block_width, len(found.rows[0])
        places = found.window[1][:: found.steps[1]]
        longest = len(str(places[-1]))
        every = next((step for step in _TICK_STEPS if step * size > longest + 1), columns)
        ticks = "".join(str(place).ljust(every * size) for place in places[::every])
        if len(ticks.rstrip()) > max(columns * size, every * size):
            ticks = ticks[: -every * size]
        return muted(" " * (self._gutter + (size - 1) // 2) + ticks.rstrip())

    def _legend(self, entries: list[tuple[Heat, str]], width: int) -> list[Text]:
        sized = any(heat in LEVELS and words != "wrong" for heat, words in entries)
        lines = [muted(f"{self._study.scale.measure}:" if sized else "")]
        for heat, words in entries:
            entry = Text.assemble(heat_mark(heat), muted(f" {words}"))
            if lines[-1].cell_len + entry.cell_len + 2 > width:
                lines.append(Text())
            lines[-1] += Text("  " * bool(lines[-1])) + entry
        return lines

    def move(self, down: int, across: int) -> None:
        if self._map is not None and self._map.axes == self._study.axes:
            row, column = self._map.block(self._study.index)
            if len(self._map.rows) == 1:
                down, across = 0, across + down
            self._go(self._map, row + down, column + across)

    def page(self, step: int) -> None:
        self.move(step * _PAGE, 0)

    def click(self, x: int, y: int) -> None:
        row, column = y - 2, (x - self._gutter) // self._block_width
        if self._map is not None and 0 <= row < len(self._map.rows) and 0 <= column < len(self._map.rows[0]):
            self._go(self._map, row, column)

    def _go(self, found: HeatMap, row: int, column: int) -> None:
        """Put the cursor on the worst element of a block, or else on its first."""
        study = self._study
        spans = zip(found.window, (row, column), found.steps, self._sizes, strict=True)
        down, across = (max(0, min(part.start + at * step, size - 1)) for part, at, step, size in spans)
        index = study.with_axes({found.axes[0]: down, found.axes[1]: across})
        if (worst := found.worst.get(found.block(index))) is not None:
            study.select_position(worst)
        else:
            study.select_index(index)
