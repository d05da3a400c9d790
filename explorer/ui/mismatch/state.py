"""One mismatch as the user explores it: the cursor, the shown axes and the order of the table."""

import math
from collections.abc import Callable
from itertools import combinations
from typing import TypeVar

from rich.style import Style

from explorer.analysis.digits import wrong_side
from explorer.analysis.elements import SORT_KEYS, Ranking, elements
from explorer.analysis.heatmap import Axes, Scale
from explorer.analysis.layout import default_axes
from explorer.analysis.rounding import is_beyond_rounding
from explorer.errors import ExploreError
from explorer.model.mismatch import PASSED, Index, Mismatch, index_at
from explorer.model.numbers import shortened
from explorer.ui import styles
from explorer.ui.widgets.canvas import Canvas

QUICK_CELLS = 1000
"""Up to this many cells, work takes a few milliseconds and is done without a thread."""
_UNDERLINE, _PLAIN = Style(underline=True), Style(underline=False)

T = TypeVar("T")


class Study:
    def __init__(self, mismatch: Mismatch, canvas: Canvas) -> None:
        self.mismatch = mismatch
        self.elements = elements(mismatch)
        self.is_alone = mismatch.rule == "finite"
        """There is one array, not two."""
        self.layout = self.elements.layout
        self.extent: Index = self.layout.extent or ()
        self.scale = Scale(self.elements)
        self.is_beyond_rounding = is_beyond_rounding(self.elements)
        self.all_digits = False
        self.tested = wrong_side(mismatch)
        """The side that is under test, where that is known."""
        self._canvas = canvas
        self.axes: Axes = default_axes(self.extent)
        self.folded = True
        """The map shows the worst along the hidden axes, not one slice."""
        self._stepped: int | None = None
        self.order = self._wanted_order = ("ratio", True)
        self.ranking = self._rank(self.order)
        self.index: Index = (0,) * len(self.extent)
        """Where the arrays and the map are. It stays behind when the cursor is on a value with no index."""
        self.position: int | None = None
        self.row: int | None = None
        self.select_row(0)

    def fetch(self, slot: str, key: object, work: Callable[[], T]) -> T | None:
        return self._canvas.fetch(slot, (self, key), work, quick=len(self.elements) <= QUICK_CELLS)

    def texts(self, position: int) -> tuple[str | None, str | None]:
        """Return a cell's two values, with as many digits as it takes to compare them by eye."""
        lhs, rhs = self.mismatch.cells.lhs[position], self.mismatch.cells.rhs[position]
        if self.all_digits:
            return lhs, rhs
        passed = self.elements.state(position) == PASSED
        return lhs and shortened(lhs, None if passed else rhs), rhs and shortened(rhs, None if passed else lhs)

    def mark(self, side: int) -> Style:
        """Return the style of a side's differing digits. Only a side that is known to be under test is red."""
        return styles.style("changed") if side == self.tested else _UNDERLINE if self.tested is None else _PLAIN

    @property
    def located(self) -> bool:
        """The cursor is at `index`."""
        return self.layout.extent is not None and self.layout.find(self.index) == self.position

    @property
    def hidden(self) -> list[int]:
        return [axis for axis, size in enumerate(self.extent) if axis not in self.axes and size > 1]

    @property
    def stepped(self) -> int | None:
        """The hidden axis that `step_slice` moves along."""
        return self._stepped if self._stepped in self.hidden else max(self.hidden, default=None)

    def select_row(self, row: int) -> None:
        if len(self.ranking):
            row = max(0, min(row, len(self.ranking) - 1))
            self._point(self.ranking[row])
            self.row = row

    def select_position(self, position: int) -> None:
        self._point(position)
        self.row = self.ranking.row_of(position)

    def select_index(self, index: Index) -> None:
        self.index, self.position = index, self.layout.find(index)
        self.row = None if self.position is None else self.ranking.row_of(self.position)

    def _point(self, position: int) -> None:
        self.position = position
        index = self.mismatch.cells.index[position]
        if index is not None and self.layout.holds(index):
            self.index = index

    def with_axes(self, places: dict[int | None, int]) -> Index:
        """Return the cursor's index moved to other places along some axes, as far as the array reaches."""
        return tuple(
            max(0, min(places.get(axis, at), size - 1))
            for axis, (at, size) in enumerate(zip(self.index, self.extent, strict=True))
        )

    def next_wrong(self, step: int) -> None:
        """Go to the next or previous wrong element in index order, round and round."""
        if not self.elements.wrong_count:
            raise ExploreError(
                "No element is wrong" if self.mismatch.cells.stored else "The log prints no wrong element"
            )
        here = self.layout.before(self.index) + (step < 0) if self.position is None else self.position
        self.select_position(self.elements.next_wrong(here, step))

    def step_slice(self, step: int) -> None:
        """Move along the stepped axis. Past its end the other hidden axes move on, so every slice is reached."""
        if self.stepped is None:
            raise ExploreError("No axis is hidden")
        index = list(self.index)
        for axis in sorted(self.hidden, key=lambda axis: (axis != self.stepped, -axis)):
            step, index[axis] = divmod(index[axis] + step, self.extent[axis])
        self.folded = False
        self.select_index(tuple(index))

    def choose_stepped(self, step: int) -> None:
        if self.stepped is None:
            raise ExploreError("No axis is hidden")
        self._stepped = self.hidden[(self.hidden.index(self.stepped) + step) % len(self.hidden)]

    def toggle_fold(self) -> None:
        if not self.hidden:
            raise ExploreError("No axis is hidden")
        self.folded = not self.folded

    def next_axes(self) -> None:
        if len(self.extent) < 2:
            raise ExploreError("There are no other axes to show")
        long = [axis for axis, size in enumerate(self.extent) if size > 1]
        pairs: list[Axes] = list(combinations(long, 2)) or [default_axes(self.extent)]
        pairs += [(across, down) for down, across in pairs]
        self.axes = pairs[(pairs.index(self.axes) + 1) % len(pairs)] if self.axes in pairs else pairs[0]

    def type_axes(self, text: str) -> None:
        axes = _integers(text)
        if len(axes) != 2 or axes[0] == axes[1] or not all(0 <= axis < len(self.extent) for axis in axes):
            raise ExploreError(f"Type two different axes from 0 to {len(self.extent) - 1}")
        self.axes = axes[0], axes[1]

    def type_index(self, text: str) -> None:
        """Go to an index such as "0,2,-1", or to a single flat one."""
        places = _integers(text)
        if len(places) == 1 and self.layout.whole and 0 <= places[0] < math.prod(self.extent):
            places = list(index_at(places[0], self.extent))
        if len(places) == len(self.extent):
            ends = self.extent if self.layout.whole else (0,) * len(places)
            index = tuple(at + end if at < 0 else at for at, end in zip(places, ends, strict=True))
            if self.layout.holds(index):
                self.select_index(index)
                return
        raise ExploreError(f"Type an index up to {','.join(str(size - 1) for size in self.extent)}")

    def sort(self, key: str | None = None, *, reverse: bool = False) -> None:
        """Sort by a key, by the next key, or the other way round."""
        current, descending = self._wanted_order
        if reverse or key == current:
            self._wanted_order = current, not descending
        else:
            key = key or SORT_KEYS[(SORT_KEYS.index(current) + 1) % len(SORT_KEYS)]
            self._wanted_order = key, key != "index"
        self.settle()

    def settle(self) -> None:
        """Take up the wanted order once it is ready, with the cursor on its first row."""
        wanted = self._wanted_order
        if wanted != self.order and (ranking := self.fetch("order", wanted, lambda: self._rank(wanted))) is not None:
            self.order, self.ranking = wanted, ranking
            self.select_row(0)

    def _rank(self, order: tuple[str, bool]) -> Ranking:
        return self.elements.ranking(order[0], descending=order[1])


def _integers(text: str) -> list[int]:
    try:
        return [int(word) for word in text.strip("[](){} ").replace(",", " ").split()]
    except ValueError:
        return []
