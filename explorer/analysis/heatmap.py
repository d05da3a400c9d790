"""A map of error over tolerance on two axes, reduced to a given size by the worst cell of each block."""

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum

from explorer.analysis.digits import format_times
from explorer.analysis.elements import MISSING, Elements
from explorer.analysis.layout import default_axes
from explorer.model.mismatch import PASSED, UNDECIDED, Index
from explorer.pacing import paced

Axes = tuple[int | None, int | None]
"""The axis that runs down and the one that runs across. None stands for no axis."""


class Heat(IntEnum):
    """What a cell shows, from the least to the most alarming."""

    UNPRINTED = 0
    WITHIN = 1
    UNKNOWN = 2
    WRONG = 3
    """Wrong by an amount that the log does not give."""
    LOW = 4
    MEDIUM = 5
    HIGH = 6
    HIGHEST = 7
    INF = 8
    NAN = 9


LEVELS = (Heat.LOW, Heat.MEDIUM, Heat.HIGH, Heat.HIGHEST)
_WORDS = {
    Heat.UNPRINTED: "passed, not printed",
    Heat.WITHIN: "within tolerance",
    Heat.UNKNOWN: "unknown",
    Heat.WRONG: "wrong",
    Heat.INF: "inf",
    Heat.NAN: "NaN",
}
_SCALE_SAMPLE = 20011


class Scale:
    """Gives each cell its heat. The four levels are cut at the quartiles of the errors at `positions`, or of all."""

    def __init__(self, elements: Elements, positions: Sequence[int] = ()) -> None:
        self.elements = elements
        positions = positions or elements.wrong_positions
        sample = positions[:: len(positions) // _SCALE_SAMPLE + 1]
        errors = sorted(error for position in sample if 0 < (error := elements.errors[position]) < math.inf)
        self._unsized = any(elements.errors[position] <= 0 for position in sample)
        quartiles = [errors[len(errors) * part // 4] for part in (1, 2, 3)] if errors else []
        self.cuts = sorted({cut for value in quartiles if errors[0] < (cut := float(f"{value:.2g}")) <= errors[-1]})
        self.levels = LEVELS[-len(self.cuts) - 1 :]
        self.absent = Heat.UNPRINTED if elements.mismatch.complete else Heat.UNKNOWN
        """The heat of an index that has no cell."""

    def heat(self, position: int | None) -> Heat:
        if position is None:
            return self.absent
        elements = self.elements
        state = elements.states[position]
        if state == UNDECIDED:
            return Heat.UNKNOWN
        if state == PASSED:
            return Heat.WITHIN
        if elements.difs[position] == math.inf:
            dif = elements.at(position).dif
            return Heat.NAN if dif != dif else Heat.INF
        error = elements.errors[position]
        return Heat.WRONG if error in (MISSING, 0) else self.levels[bisect_right(self.cuts, error)]

    def possible(self) -> set[Heat]:
        """Return every heat that some map of this mismatch may hold."""
        elements = self.elements
        heats = set(self.levels) if elements.wrong_positions else set()
        present = (
            ({self.absent}, not elements.layout.dense),
            ({Heat.WITHIN}, PASSED in elements.states),
            ({Heat.UNKNOWN}, UNDECIDED in elements.states),
            ({Heat.WRONG}, self._unsized),
            ({Heat.INF, Heat.NAN}, math.inf in map(elements.difs.__getitem__, paced(elements.wrong_positions))),
        )
        return heats.union(*(some for some, found in present if found))

    def legend(self, heats: Iterable[int]) -> list[tuple[Heat, str]]:
        """Return the meaning of some heats: the levels of error first."""
        words = dict(_WORDS)
        unit = "×" if self.elements.relative else ""
        cuts = [format_times(cut) + unit for cut in self.cuts]
        labels = [f"<{cuts[0]}", *(f"≥{cut}" for cut in cuts)] if cuts else ["wrong"]
        words.update(zip(self.levels, labels, strict=True))
        return [(Heat(heat), words[Heat(heat)]) for heat in sorted(set(heats), key=lambda h: (h < Heat.LOW, h))]

    @property
    def measure(self) -> str:
        return "error over tolerance" if self.elements.relative else "absolute error"


@dataclass(frozen=True, slots=True)
class HeatMap:
    axes: Axes
    steps: tuple[int, int]
    """How many indices one row and one column stand for."""
    rows: list[bytes]
    """A `Heat` for each block."""
    worst: dict[tuple[int, int], int]
    """The position of the worst wrong cell in each block that has one."""
    legend: list[tuple[Heat, str]]
    measure: str

    def block(self, index: Index) -> tuple[int, int]:
        """Return the row and column that hold an index."""
        row, column = (0 if axis is None else index[axis] for axis in self.axes)
        return row // self.steps[0], column // self.steps[1]


def heat_map(
    elements: Elements, height: int, width: int, axes: Axes | None = None, through: Index | None = None
) -> HeatMap | None:
    """Return a map of at most `height` by `width` blocks, or None when the log places no cell.

    It shows the slice `through` an index, or else the worst along the hidden axes.
    """
    extent = elements.layout.extent
    if extent is None or not elements.layout.placed:
        return None
    axes = axes or default_axes(extent)
    down, across = (1 if axis is None else extent[axis] for axis in axes)
    steps = (-(-down // max(height, 1)), -(-across // max(width, 1)))
    columns = -(-across // steps[1])
    count = -(-down // steps[0]) * columns
    scale, states, errors, difs = Scale(elements), elements.states, elements.errors, elements.difs

    heats = bytearray([Heat.WITHIN if elements.layout.dense else scale.absent]) * count
    worst: dict[int, int] = {}
    peaks = [-math.inf] * count
    passed: Counter[int] = Counter()
    for position, row, column in _cells(elements, axes, through):
        block = row // steps[0] * columns + column // steps[1]
        state = states[position]
        if state == PASSED:
            passed[block] += 1
        elif state == UNDECIDED:
            heats[block] = Heat.UNKNOWN
        elif (error := errors[position]) > peaks[block] or (
            difs[position] == math.inf and scale.heat(position) > scale.heat(worst[block])
        ):
            peaks[block], worst[block] = error, position

    hidden = math.prod(size for axis, size in enumerate(extent) if axis not in axes) if through is None else 1
    for block, seen in passed.items():
        row, column = divmod(block, columns)
        size = min(steps[0], down - row * steps[0]) * min(steps[1], across - column * steps[1]) * hidden
        # One unknown element makes the whole block unknown.
        if seen == size or scale.absent == Heat.UNPRINTED:
            heats[block] = Heat.WITHIN
    if steps != (1, 1) or hidden > 1:
        # The worst of many errors is nearly always in the top quartile of all, which would paint every block alike.
        scale = Scale(elements, list(worst.values()))
    for block, position in worst.items():
        heats[block] = scale.heat(position)
    rows = [bytes(heats[at : at + columns]) for at in range(0, count, columns)]
    by_block = {divmod(block, columns): position for block, position in worst.items()}
    return HeatMap(axes, steps, rows, by_block, scale.legend(heats), scale.measure)


def _cells(elements: Elements, axes: Axes, through: Index | None) -> Iterator[tuple[int, int, int]]:
    """Yield position, row and column. A dense array leaves out its passing cells, which are the background."""
    layout, states = elements.layout, elements.states
    extent = layout.extent or ()
    fixed = [(axis, at) for axis, at in enumerate(through or ()) if axis not in axes and extent[axis] > 1]
    down, across = axes
    if not layout.dense:
        for index, position in zip(layout.indices, layout.placed, strict=True):
            if not fixed or all(index[axis] == at for axis, at in fixed):
                yield position, 0 if down is None else index[down], 0 if across is None else index[across]
        return
    (rows, row_stride), (columns, column_stride) = (
        (1, 1) if axis is None else (extent[axis], layout.strides[axis]) for axis in axes
    )
    positions = paced(range(len(states)) if UNDECIDED in states else elements.wrong_positions)
    if fixed:
        base = sum(at * layout.strides[axis] for axis, at in fixed)
        positions = (base + row * row_stride + at * column_stride for row in range(rows) for at in range(columns))
    for position in positions:
        if states[position] != PASSED:
            yield position, position // row_stride % rows, position // column_stride % columns
