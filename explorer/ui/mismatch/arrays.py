"""The two arrays in their own shape, as one aligned grid."""

from rich.text import Text

from explorer.analysis.heatmap import Axes, Heat
from explorer.text import one_line
from explorer.ui import styles
from explorer.ui.mismatch.cells import Column, heat_mark
from explorer.ui.mismatch.state import Study
from explorer.ui.mismatch.view import View, follow, padded
from explorer.ui.styles import muted, styled

SIDE_BY_SIDE = 100
"""From this width the sides stay beside each other even when their columns must scroll."""
_MEASURED_CELLS = 500
_DIVIDER = 3
_AROUND_VALUE = 3
"""A space and a mark before the value, and a space after it. ASCII adds one, since its mark is a letter."""


class Arrays(View):
    name = "Arrays"
    least = 9

    def __init__(self, study: Study) -> None:
        self._study = study
        self._column = Column()
        self._top = self._left = 0
        self._rows = self._columns = 1
        self._origins: list[tuple[int, int]] = []
        cells = study.mismatch.cells
        for position in range(0, len(cells), len(cells) // _MEASURED_CELLS + 1):
            self._widen(position)

    def _widen(self, position: int) -> None:
        for text in self._study.texts(position):
            self._column.widen(text)

    @property
    def _axes(self) -> Axes:
        down, across = self._study.axes
        return (across, None) if down is None else (down, across)

    @property
    def _sizes(self) -> tuple[int, int]:
        down, across = (1 if axis is None else self._study.extent[axis] for axis in self._axes)
        return down, across

    @property
    def _gutter(self) -> int:
        return len(str(self._sizes[0] - 1)) + 1

    @property
    def _pitch(self) -> int:
        return max(self._column.width, len(str(self._sizes[1] - 1))) + _AROUND_VALUE + styles.is_ascii()

    def _beside(self, width: int) -> bool:
        room = (width - _DIVIDER) // 2 - self._gutter
        return room >= self._pitch * (self._sizes[1] if width < SIDE_BY_SIDE else 1)

    def wanted(self, width: int) -> int:
        return self._frame + (self._sizes[0] if self._study.is_alone or self._beside(width) else 2 * self._sizes[0] + 1)

    @property
    def _frame(self) -> int:
        """The lines for a title, the legend and, with an axis across, the ruler."""
        return 2 + (self._axes[1] is not None)

    def draw(self, width: int, height: int) -> list[Text]:
        pitch = 0
        while pitch != self._pitch:  # a longer value that scrolls into view leaves room for fewer columns
            pitch, beside = self._pitch, self._beside(width)
            room = height - self._frame
            size = ((width - _DIVIDER) // 2, room) if beside else (width, (room - 1) // 2)
            grid = self._window(*((width, room) if self._study.is_alone else size))
            for position in (position for row in grid for position in row if position is not None):
                self._widen(position)
        heats = [[self._study.scale.heat(position) for position in row] for row in grid]
        (left_title, *left), (right_title, *right) = (self._side(side, grid, heats) for side in (0, 1))
        ruler, legend = self._ruler(), self._legend({heat for row in heats for heat in row})
        top = self._frame - 1
        if self._study.is_alone:
            self._origins = [(0, top)]
            return [left_title, *ruler, *left, legend]
        if not beside:
            self._origins = [(0, top), (0, top + len(grid) + 1)]
            return [left_title, *ruler, *left, right_title, *right, legend]
        half = min(max(self._gutter + self._columns * pitch, left_title.cell_len), (width - _DIVIDER) // 2)
        divider = styled(f" {styles.glyph('divider')} ", "border")
        self._origins = [(0, top), (half + _DIVIDER, top)]
        pairs = zip([left_title, *ruler, *left], [right_title, *ruler, *right], strict=True)
        return [*(padded(one, half) + divider + other for one, other in pairs), legend]

    def _window(self, width: int, height: int) -> list[list[int | None]]:
        """Scroll to the cursor, and return the position of each visible cell."""
        study, (down, across), (rows, columns) = self._study, self._axes, self._sizes
        self._rows = max(1, min(height, rows))
        self._columns = max(1, min((width - self._gutter) // self._pitch, columns))
        row, column = self._cursor()
        self._top = follow(self._top, row, self._rows, rows)
        self._left = follow(self._left, column, self._columns, columns)
        index = list(study.index)
        grid: list[list[int | None]] = []
        for row in range(self._top, self._top + self._rows):
            grid.append([])
            for column in range(self._left, self._left + self._columns):
                for axis, at in ((down, row), (across, column)):
                    if axis is not None:
                        index[axis] = at
                grid[-1].append(study.layout.find(tuple(index)))
        return grid

    def _cursor(self) -> tuple[int, int]:
        row, column = (0 if axis is None else self._study.index[axis] for axis in self._axes)
        return row, column

    def _side(self, side: int, grid: list[list[int | None]], heats: list[list[Heat]]) -> list[Text]:
        study = self._study
        label = (study.mismatch.lhs_label, study.mismatch.rhs_label)[side]
        lines = [styled(one_line(label, 40), "title") + slice_label(study)]
        cursor = self._cursor() if study.located else (-1, -1)
        gutter, pitch = self._gutter, self._pitch
        spare = " " * (pitch - _AROUND_VALUE - self._column.width)
        for row, (positions, row_heats) in enumerate(zip(grid, heats, strict=True), self._top):
            number = "" if self._axes[0] is None else str(row)
            line = styled(number.rjust(gutter - 1) + " ", "key" if row == cursor[0] else "muted")
            for column, (position, heat) in enumerate(zip(positions, row_heats, strict=True), self._left):
                start = len(line)
                texts = (None, None) if position is None else study.texts(position)
                if (text := texts[side]) is None:
                    glyph, style = heat_mark(_array_heat(heat, printed=False))
                    line.append(f"  {spare}{glyph.center(self._column.width)} ", style)
                elif heat == Heat.WITHIN:
                    line.append("  " + spare)
                    self._column.append(line, text, style=styles.style("text" if study.is_alone else "muted"))
                    line.append(" ")
                else:
                    colour = styles.style("muted") if study.tested == 1 - side else heat_mark(heat)[1]
                    line.append(f" {heat_mark(_array_heat(heat))[0]}{spare}", colour)
                    self._column.append(
                        line, text, texts[1 - side] if heat >= Heat.WRONG else None, mark=study.mark(side)
                    )
                    line.append(" ")
                if (row, column) == cursor:
                    line.stylize(styles.style("cursor"), start)
            lines.append(line)
        return lines

    def _ruler(self) -> list[Text]:
        if self._axes[1] is None:
            return []
        line = Text(" " * self._gutter)
        for column in range(self._left, self._left + self._columns):
            style = styles.style("key" if column == self._cursor()[1] else "muted")
            line.append(" " + str(column).center(self._pitch - 1), style)
        return [line]

    def _legend(self, heats: set[Heat]) -> Text:
        spans = zip(self._axes, (self._top, self._left), (self._rows, self._columns), self._sizes, strict=True)
        parts = [
            f"axis {axis} {styles.glyph(arrow)}" + (f" {first}–{first + seen - 1} of {size:,}" if seen < size else "")
            for arrow, (axis, first, seen, size) in zip(("down", "right"), spans, strict=True)
            if axis is not None
        ]
        line = muted("  ".join(parts) + ("" if self._study.layout.whole else " (the shape is not printed)"))
        if self._study.is_alone:
            return line
        words = {Heat.WRONG: "wrong", Heat.UNKNOWN: "unknown", Heat.UNPRINTED: "passed, not printed"}
        present = set(map(_array_heat, heats))
        for heat, word in words.items():
            if heat in present:
                line += Text.assemble("   " * bool(line), heat_mark(heat), muted(f" {word}"))
        return line + muted("   unmarked: within tolerance") if Heat.WITHIN in present else line

    def move(self, down: int, across: int) -> None:
        (row, column), (row_axis, column_axis) = self._cursor(), self._axes
        if column_axis is None:
            down += across
        self._study.select_index(self._study.with_axes({row_axis: row + down, column_axis: column + across}))

    def page(self, step: int) -> None:
        self.move(*((step * self._rows, 0) if self._sizes[0] > self._rows else (0, step * self._columns)))

    def click(self, x: int, y: int) -> None:
        for left, top in self._origins:
            row, column = y - top, (x - left - self._gutter) // self._pitch
            if 0 <= row < self._rows and 0 <= column < self._columns:
                places = dict(zip(self._axes, (self._top + row, self._left + column), strict=True))
                self._study.select_index(self._study.with_axes(places))


def _array_heat(heat: Heat, *, printed: bool = True) -> Heat:
    """Beside its numbers a wrong cell needs no level of error."""
    return Heat.UNPRINTED if heat == Heat.WITHIN and not printed else min(heat, Heat.WRONG)


def slice_label(study: Study) -> Text:
    """Return "[0, :, :, 3]" with the axis that steps picked out, or nothing when no axis is hidden."""
    if len(study.extent) <= 2:
        return Text()
    stepped = study.stepped
    places = (
        muted(":") if axis in study.axes else styled(str(at), "key" if axis == stepped else "muted")
        for axis, at in enumerate(study.index)
    )
    return muted("[") + muted(", ").join(places) + muted("]")
