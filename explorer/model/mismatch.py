"""One failed numeric comparison, as far as the log shows it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

Number = int | float | complex
Index = tuple[int, ...]

PASSED, WRONG, UNDECIDED = 0, 1, 2
"""A cell's state. It is undecided when one side is missing, or when rounding in print hides the answer."""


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

    def __len__(self) -> int:
        return len(self.state)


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
    """`numpy`, `tensorflow`, `xla`, `torch`, `pytest`, `gtest`, `onnxruntime` or `tflite`."""
    rule: str
    """When an element passes, with d = |lhs - rhs|:

    `sum`: d <= atol + rtol*|rhs|. `sum_lhs`: d <= atol + rtol*|lhs|. `either`: d <= atol or d <= rtol*|rhs|.
    `absolute`: d <= atol. `below`: d < atol. `exact`: d == 0. `less`: lhs < rhs. `unknown`: the log does not say.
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


@dataclass(frozen=True, slots=True)
class Finding:
    kind: str
    text: str
