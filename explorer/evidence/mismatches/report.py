"""What the readers of all producers share: a located report, its sketch, and pieces of patterns."""

import math
import re
import zlib
from collections.abc import Callable
from typing import NamedTuple

from explorer.model.evidence import Symptom
from explorer.model.mismatch import WRONG, Cells, Index, Mismatch
from explorer.model.numbers import parse_number, shortened
from explorer.patterns import lazy

GAP = r"(?:\s+[E|](?=\s)){0,16}\s*"
"""A line break, with pytest's `E` and an exception group's `|`. In a flattened log those are stray words."""
REAL = r"[-+]?(?:\d{1,320}(?:\.(?!\.)\d{0,60})?(?:e[-+]?\d{1,4})?|nan(?:\(\w{0,20}\))?|inf)"
COUNT = r"\d{1,18}"
MAX_RANK = 64
DIMENSIONS = r"[\d, L<=]{0,800}"
"""The inside of a shape or an index, with Python 2's `3L` and XLA's dynamic `<=3`."""
NARROW_FLOATS = ("float32", "float16", "bfloat16")
"""What an array of floats may hold, besides float64, when the log does not name its type."""
WRAPS = "The integers were subtracted in their own type, which can wrap around, so no bound is sure to pass."

_UNHASHED = b" \t\n\r\f\vE|"
_INTEGER = lazy(r"\d{1,18}")


class Report:
    """A mismatch report that has been found in a text. Finding it parses no elements."""

    __slots__ = ("end", "start", "text")

    def __init__(self, text: str, start: int, end: int) -> None:
        self.text, self.start, self.end = text, start, end

    def sketch(self) -> Symptom:
        raise NotImplementedError

    def read(self) -> Mismatch:
        raise NotImplementedError


class Form(NamedTuple):
    """One way in which a report begins."""

    opening: str
    find: Callable[[str, int], Report | None]
    """Called with the offset of `opening`. Its time is bounded by a constant, or by the way to the next opening."""
    marker: str | None = None
    """The part of `opening` to scan for, where forms share one. Each marker costs every failure a scan."""


class Brief(Report):
    """A report so short that reading it costs no more than finding it."""

    __slots__ = ("_message", "_mismatch", "_title")

    def __init__(self, text: str, end: int, title: str, message: str, mismatch: Mismatch) -> None:
        super().__init__(text, mismatch.offset, end)
        self._title, self._message, self._mismatch = title, " ".join(message.split()), mismatch

    def sketch(self) -> Symptom:
        return symptom(self._title, self._message, self.text[self.start : self.end])

    def read(self) -> Mismatch:
        return self._mismatch


def symptom(title: str, message: str, compared: str) -> Symptom:
    """Return the sketch of a report whose numbers are all in `compared`."""
    digest = zlib.crc32(compared.encode(errors="replace").translate(None, _UNHASHED))
    reason = "The same kind of comparison failed, whatever the values, shapes and dtypes."
    return Symptom("mismatch", f"mismatch:{title}", title, reason, message, digest)


def headline(mismatched: str | None, total: str | None, array: str | None, max_abs: str | None) -> str:
    """Return "252 of 252 wrong in float32[1,3,84,1], max abs 9.765", or as much of it as is known."""
    text = f"{_grouped(mismatched)} of {_grouped(total)} wrong" if mismatched and total else "values differ"
    return text + (f" in {array}" if array else "") + (f", max abs {shortened(max_abs).rstrip('.')}" if max_abs else "")


def _grouped(digits: str) -> str:
    # Formatting with separators is slow, and most counts need none.
    return f"{int(digits):,}" if len(digits) > 3 else str(int(digits))


def integers(text: str) -> Index:
    return tuple(map(int, _INTEGER().findall(text)))


def real(text: str | None) -> float | None:
    """Return a printed tolerance or bound."""
    if text is None:
        return None
    try:
        return float(text)
    except ValueError:
        return None if parse_number(text) is None else math.nan


def one_cell(index: Index | None, lhs: str | None, rhs: str | None, tol: str | None = None) -> Cells:
    return Cells([index], [lhs], [rhs], bytes([WRONG]), None if tol is None else [tol])


def ending_at(pattern: re.Pattern[str], text: str, at: int, reach: int) -> re.Match[str] | None:
    """Return the match of a pattern that ends in `\\Z` within the `reach` characters before `at`."""
    return pattern.search(text, max(0, at - reach), at)


def shapes_differ(
    text: str, span: tuple[int, int], producer: str, name: str, labels: tuple[str, str], lhs: str, rhs: str
) -> Report:
    """Return the report of two arrays that were never compared, given what is printed of each side's shape."""
    both = f"{labels[0]} has {lhs}, {labels[1]} has {rhs}"
    mismatch = Mismatch(producer, "unknown", *labels, notes=(shape_note(both),), offset=span[0])
    return Brief(text, span[1], f"{name} shape mismatch", f"shapes differ: {both}", mismatch)


def shape_note(both: str) -> str:
    return f"The shapes differ, so no elements were compared: {both}."
