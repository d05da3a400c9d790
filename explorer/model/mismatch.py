"""One failed numeric comparison, as far as the log shows it."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Protocol, overload

from explorer.model.arrays import Array, Check, Pairs
from explorer.model.numbers import Number as Number
from explorer.model.numbers import magnitude, parse_number

Index = tuple[int, ...]

PASSED, WRONG, UNDECIDED = 0, 1, 2
"""A cell's state. It is undecided when one side is missing, or when rounding in print hides the answer."""


def bracketed(index: Index) -> str:
    return f"[{','.join(map(str, index))}]"


def flat_position(index: Index, shape: Index) -> int:
    """Return an element's position in row-major order."""
    position = 0
    for coordinate, size in zip(index, shape, strict=True):
        position = position * size + coordinate
    return position


def index_at(position: int, shape: Index) -> Index:
    """Return the index of a row-major position."""
    index = []
    for size in reversed(shape):
        position, coordinate = divmod(position, size)
        index.append(coordinate)
    return tuple(reversed(index))


@dataclass(frozen=True, slots=True)
class Places(Sequence[Index]):
    """A column of indices that are worked out when asked for, so that a million cells need no million tuples."""

    shape: Index
    positions: Sequence[int]
    """Row-major and ascending: a `range` when the log prints the array from its start without gaps."""

    def __len__(self) -> int:
        return len(self.positions)

    def __iter__(self) -> Iterator[Index]:
        return (index_at(position, self.shape) for position in self.positions)

    @overload
    def __getitem__(self, at: int) -> Index: ...
    @overload
    def __getitem__(self, at: slice) -> "Places": ...
    def __getitem__(self, at: int | slice) -> "Index | Places":
        if isinstance(at, slice):
            return Places(self.shape, self.positions[at])
        return index_at(self.positions[at], self.shape)


class Rounding(NamedTuple):
    """A printed value v is within `absolute + relative*|v|` of a number that identifies the compared one."""

    absolute: float = 0.0
    relative: float = 0.0

    def blur(self, size: float) -> float:
        """Return how far it may move the difference of two values of this size."""
        return 2 * (self.absolute + self.relative * size)

    def widened(self, other: "Rounding") -> "Rounding":
        return Rounding(max(self.absolute, other.absolute), max(self.relative, other.relative))


class Stored(Protocol):
    """Two whole arrays that stay in their files. A position is a flat index."""

    wrong_count: int
    sample: Pairs
    """The wrong cells in index order, or an even sample where there are very many."""

    def values(self, position: int) -> tuple[Number, Number]: ...
    def state(self, position: int) -> int: ...
    def take(self, positions: Array) -> Pairs: ...
    def next_wrong(self, position: int, step: int) -> int: ...
    def wrong_pairs(self, wanted: Callable[[range], bool]) -> Iterator[Pairs]: ...
    def all_pairs(self) -> Iterator[tuple[Pairs, Array]]: ...


@dataclass(frozen=True, slots=True)
class Cells:
    """The positions about which the log says something, in columns and in index order.

    Values are the text that was printed, with the most digits where a value was printed twice.
    """

    index: Sequence[Index | None] = ()
    """None where the log gives a value but not its place. A scalar's index is ()."""
    lhs: Sequence[str | None] = ()
    rhs: Sequence[str | None] = ()
    state: bytes = b""
    tol: Sequence[str | None] | None = None
    """Each cell's tolerance, when the producer prints it."""
    exact: frozenset[int] = frozenset()
    """The cells that are also listed with all their digits, so that `Mismatch.rounding` does not apply to them."""
    stored: Stored | None = None
    """The arrays themselves, where they were saved. The texts are then read when asked for, and `state` is empty."""

    def __len__(self) -> int:
        return len(self.index)

    def values(self, position: int) -> tuple[Number | None, Number | None]:
        if self.stored:
            return self.stored.values(position)
        return parse_number(self.lhs[position] or ""), parse_number(self.rhs[position] or "")


@dataclass(frozen=True, slots=True)
class Bar:
    label: str
    count: int


@dataclass(frozen=True, slots=True)
class Histogram:
    title: str
    bars: tuple[Bar, ...]
    """Disjoint, even where the producer prints running totals."""


@dataclass(frozen=True, slots=True)
class Mismatch:
    producer: str
    """`numpy`, `tensorflow`, `xla`, `torch`, `pytest`, `gtest`, `onnxruntime`, `tflite`, `pandas` or `benchdnn`.
    It is `explore` for arrays in files."""
    rule: str
    """When an element passes, with d = |lhs - rhs|:

    `sum`: d <= atol + rtol*|rhs|. `sum_lhs`: d <= atol + rtol*|lhs|. `either`: d <= atol or d <= rtol*|rhs|.
    `absolute`: d <= atol. `below`: d < atol. `exact`: d == 0. `less`: lhs < rhs. `unknown`: the log does not say.
    `finite`: there is one array, shown on both sides, and its element is neither NaN nor infinite.
    """
    lhs_label: str
    rhs_label: str
    dtype: str | None = None
    shape: Index | None = None
    mismatched: int | None = None
    total: int | None = None
    rtol: float | None = None
    atol: float | None = None
    max_abs: Number | None = None
    """As printed, else computed when `complete`."""
    max_rel: Number | None = None
    complete: bool = False
    """The wrong cells are all the failing elements, so a position with no cell passed."""
    cells: Cells = field(default_factory=Cells)
    histograms: tuple[Histogram, ...] = ()
    notes: tuple[str, ...] = ()
    """Sentences on what the log left out and why, or on a difference in shape."""
    offset: int = 0
    """Where it begins in the failure's text."""
    rounding: Rounding = field(default_factory=Rounding)
    """What printing did to the values. Producers drop trailing zeros, so a value's own digits do not tell."""
    nonfinite: bool = False
    """The producer says that a NaN or an infinity failed, whether or not it prints that element."""
    first_wrong: Index | None = None
    last_wrong: Index | None = None
    """The ends of the failing elements in index order, where a shortened list still gives them."""
    by_parts: bool = False
    """The real and the imaginary part of a complex number are each held to the rule alone."""
    held_in: tuple[str, ...] = ()
    """Floating-point types besides `dtype` that a side may have had, and so the producer's arithmetic."""
    unbounded: str | None = None
    """A sentence on why the producer's own arithmetic keeps its figures from showing which tolerance is enough."""
    bound_scale: int = 1
    """What the test's own rtol and atol were multiplied by to give those above."""

    @property
    def check(self) -> Check:
        return Check(self.rule, self.rtol, self.atol, self.by_parts)

    @property
    def largest_error(self) -> float | None:
        """`max_abs`, where it is finite and no element can differ by more."""
        size = magnitude(self.max_abs or 0)
        return size if 0 < size < math.inf and not self.unbounded else None

    def repeats(self, other: "Mismatch") -> bool:
        """Say whether two reports tell the same, wherever they lie. A NaN figure equals a NaN figure here."""
        mine, theirs = (
            (replace(one, offset=0, max_abs=None, max_rel=None), repr(one.max_abs), repr(one.max_rel))
            for one in (self, other)
        )
        return mine == theirs


@dataclass(frozen=True, slots=True)
class Finding:
    kind: str
    text: str
