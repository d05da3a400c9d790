"""A map of error over tolerance on two axes, reduced to a given size by the worst cell of each block."""

import math
from bisect import bisect_right
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import IntEnum

from explorer.analysis.digits import format_times
from explorer.analysis.elements import Elements, Measured
from explorer.analysis.layout import default_axes
from explorer.model.arrays import Array, np
from explorer.model.mismatch import PASSED, UNDECIDED, Index

Axes = tuple[int | None, int | None]
"""The axis that runs down and the one that runs across. None stands for no axis."""
Window = tuple[range, range]
"""The indices that a map covers, down and across."""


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
# What a block's worst cell is chosen by: its error, and above any error an infinity, and above that a NaN.
_LARGEST_RANK, _INF_RANK, _NAN_RANK = 1e300, 2e300, 3e300


class Scale:
    """Gives each cell its heat. The four levels are cut at the quartiles of some `errors`, or of all."""

    def __init__(self, elements: Elements, errors: "Array | None" = None) -> None:
        self.elements, self.relative = elements, elements.relative
        errors = self.errors(elements.sample()) if errors is None else errors
        self._unsized = bool((errors <= 0).any())
        errors = np.sort(errors[(errors > 0) & (errors < _LARGEST_RANK)])
        quartiles = [errors[len(errors) * part // 4] for part in (1, 2, 3)] if len(errors) else []
        self.cuts = sorted({cut for value in quartiles if errors[0] < (cut := float(f"{value:.2g}")) <= errors[-1]})
        self.levels = LEVELS[-len(self.cuts) - 1 :]
        self.absent = Heat.UNPRINTED if elements.mismatch.complete else Heat.UNKNOWN
        """The heat of an index that has no cell."""

    def errors(self, cells: Measured) -> Array:
        """Return what wrong cells rank by: times over tolerance where there is one, else their difference."""
        errors: Array = np.minimum((cells.ratios if self.relative else cells.difs).astype(float), _LARGEST_RANK)
        if (odd := cells.difs == math.inf).any():
            errors[odd] = np.where(np.isnan(cells.lhs[odd]) | np.isnan(cells.rhs[odd]), _NAN_RANK, _INF_RANK)
        return errors

    def heat(self, position: int | None) -> Heat:
        if position is None:
            return self.absent
        state = self.elements.state(position)
        if state in (PASSED, UNDECIDED):
            return Heat.WITHIN if state == PASSED else Heat.UNKNOWN
        element = self.elements.at(position)
        dif = element.dif or 0
        if not dif < math.inf:
            return Heat.INF if dif == math.inf else Heat.NAN
        return self.level(min((element.ratio or 0) if self.relative else dif, _LARGEST_RANK))

    def level(self, error: float) -> Heat:
        """Return the heat of a wrong cell, given one of its `errors`."""
        if error > _LARGEST_RANK:
            return Heat.INF if error == _INF_RANK else Heat.NAN
        return self.levels[bisect_right(self.cuts, error)] if error > 0 else Heat.WRONG

    def possible(self) -> set[Heat]:
        """Return every heat that some map of this mismatch may hold."""
        elements = self.elements
        heats = set(self.levels) if elements.wrong_count else set()
        present = (
            ({self.absent}, not elements.layout.dense),
            ({Heat.WITHIN}, PASSED in elements.states or elements.mismatch.cells.stored is not None),
            ({Heat.UNKNOWN}, UNDECIDED in elements.states),
            ({Heat.WRONG}, self._unsized),
            ({Heat.INF, Heat.NAN}, math.inf in elements.listed().difs),
        )
        return heats.union(*(some for some, found in present if found))

    def legend(self, heats: Iterable[int]) -> list[tuple[Heat, str]]:
        """Return the meaning of some heats: the levels of error first."""
        words = _WORDS | ({Heat.WITHIN: "finite"} if self.elements.mismatch.rule == "finite" else {})
        unit = "×" if self.relative else ""
        cuts = [format_times(cut) + unit for cut in self.cuts]
        labels = [f"<{cuts[0]}", *(f"≥{cut}" for cut in cuts)] if cuts else ["wrong"]
        words.update(zip(self.levels, labels, strict=True))
        return [(Heat(heat), words[Heat(heat)]) for heat in sorted(set(heats), key=lambda h: (h < Heat.LOW, h))]

    @property
    def measure(self) -> str:
        return "error over tolerance" if self.relative else "absolute error"


@dataclass(frozen=True, slots=True)
class HeatMap:
    axes: Axes
    window: Window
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
        return (row - self.window[0].start) // self.steps[0], (column - self.window[1].start) // self.steps[1]


class _Grid:
    """Tells which block of a map a cell falls in."""

    def __init__(self, elements: Elements, axes: Axes, window: Window, size: tuple[int, int], through: Index | None):
        self._layout, self._axes, self._window = elements.layout, axes, window
        down, across = (-(-len(part) // max(most, 1)) for part, most in zip(window, size, strict=True))
        self.steps = down, across
        self.rows, self.columns = -(-len(window[0]) // down), -(-len(window[1]) // across)
        extent = elements.layout.extent or ()
        self.box = [range(length) for length in extent] if through is None else [range(at, at + 1) for at in through]
        """The indices along each axis that count."""
        for axis, part in zip(axes, window, strict=True):
            if axis is not None:
                self.box[axis] = part
        self._cropped = [axis for axis, part in enumerate(self.box) if len(part) < extent[axis]]

    def touches(self, stretch: range) -> bool:
        """Tell whether some flat indices may reach into the box, so that a zoomed map reads little of a file."""
        for axis in self._cropped:
            part, size = self.box[axis], (self._layout.extent or ())[axis]
            first, last = (end // self._layout.strides[axis] for end in (stretch[0], stretch[-1]))
            if first % size not in part and (part.start - first) % size > last - first:
                return False
        return True

    def blocks(self, positions: Array) -> Array:
        """Return each cell's block, counted row by row, or -1 for one that is not on the map."""
        down, across = (self._layout.along(axis, positions) for axis in self._axes)
        blocks: Array = (down - self._window[0].start) // self.steps[0] * self.columns
        blocks += (across - self._window[1].start) // self.steps[1]
        if not self._layout.dense:
            blocks[across < 0] = -1
        for axis in self._cropped:
            places = self._layout.along(axis, positions)
            blocks[(places < self.box[axis].start) | (places >= self.box[axis].stop)] = -1
        return blocks

    def size(self, block: int) -> int:
        """Return how many elements a block stands for."""
        hidden = math.prod(len(part) for axis, part in enumerate(self.box) if axis not in self._axes)
        spans = zip(self._window, self.steps, divmod(block, self.columns), strict=True)
        return hidden * math.prod(min(step, len(part) - at * step) for part, step, at in spans)


def heat_map(
    elements: Elements,
    height: int,
    width: int,
    axes: Axes | None = None,
    through: Index | None = None,
    window: Window | None = None,
    cancelled: Callable[[], bool] = lambda: False,
) -> HeatMap | None:
    """Return a map of at most `height` by `width` blocks, or None when the log places no cell.

    It shows the slice `through` an index, or else the worst along the hidden axes; and all of it, or a `window`.
    Once it is `cancelled`, it returns early with a map that is not whole.
    """
    extent = elements.layout.extent
    if extent is None or not elements.layout.placed:
        return None
    axes = axes or default_axes(extent)
    down, across = (range(1 if axis is None else extent[axis]) for axis in axes)
    window = window or (down, across)
    grid, scale = _Grid(elements, axes, window, (height, width), through), Scale(elements)
    heats = _background(elements, grid, scale.absent)
    worst, peaks = _worst_cells(elements.batches(lambda part: grid.touches(part) and not cancelled()), grid, scale)
    if grid.size(0) > 1 and worst:
        # The worst of many errors is nearly always in the top quartile of all, which would paint every block alike.
        scale = Scale(elements, peaks[list(worst)])
    for block in worst:
        heats[block] = scale.level(peaks[block])
    rows = [bytes(heats[at : at + grid.columns]) for at in range(0, len(heats), grid.columns)]
    by_block = {divmod(block, grid.columns): position for block, position in worst.items()}
    return HeatMap(axes, window, grid.steps, rows, by_block, scale.legend(heats), scale.measure)


def _background(elements: Elements, grid: _Grid, absent: Heat) -> bytearray:
    """Return each block's heat if it held no wrong cell. One unknown element makes the whole block unknown."""
    heats = bytearray([Heat.WITHIN if elements.layout.dense else absent]) * (grid.rows * grid.columns)
    states = np.frombuffer(elements.states, np.uint8)
    for state in (UNDECIDED,) if elements.layout.dense else (PASSED, UNDECIDED):
        blocks, counts = np.unique(grid.blocks(np.flatnonzero(states == state)), return_counts=True)
        for block, count in zip(blocks[blocks >= 0].tolist(), counts[blocks >= 0].tolist(), strict=True):
            if state == UNDECIDED:
                heats[block] = Heat.UNKNOWN
            elif absent == Heat.UNPRINTED or count == grid.size(block):
                heats[block] = Heat.WITHIN
    return heats


def _worst_cells(wrong: Iterable[Measured], grid: _Grid, scale: Scale) -> tuple[dict[int, int], Array]:
    """Return the position of the worst wrong cell in each block that has one, and every block's largest error."""
    # The extra last block takes the cells that are not on the map.
    peaks = np.full(grid.rows * grid.columns + 1, -math.inf)
    worst = np.full(len(peaks), -1)
    for cells in wrong:
        blocks, errors = grid.blocks(cells.positions), scale.errors(cells)
        higher = np.flatnonzero(errors > peaks[blocks])
        np.maximum.at(peaks, blocks[higher], errors[higher])
        highest = higher[errors[higher] == peaks[blocks[higher]]]
        changed, first = np.unique(blocks[highest], return_index=True)
        worst[changed] = cells.positions[highest[first]]
    return {block: position for block, position in enumerate(worst[:-1].tolist()) if position >= 0}, peaks
