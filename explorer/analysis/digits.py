"""Writes derived numbers briefly, and finds the digits in which two printed ones differ."""

import math
import re
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal

from explorer.model.mismatch import Index, Mismatch, Number

Marks = list[tuple[int, int]]
"""Half-open ranges of characters."""

_NUMBER = re.compile(r"([-+]?\d*)(\.\d*)?(?<=[\d.])(e[-+]?\d+)?", re.IGNORECASE)
_REFERENCE = re.compile(r"expect|want|desired|golden|\bref|_ref", re.IGNORECASE)
_LONGEST_INTEGER = 10**24


def format_number(value: Number | None, digits: int = 6) -> str:
    """Return "9.76493", "1e-4" or "" for None. Integers keep every digit."""
    if value is None:
        return ""
    if isinstance(value, int):
        return str(value) if abs(value) < _LONGEST_INTEGER else f"{Decimal(value):.{digits - 1}e}"
    if isinstance(value, complex) or not math.isfinite(value):
        return f"{value:.{digits}g}"
    if value == 0 or 1e-3 <= abs(value) < 1e6:
        return f"{float(f'{value:.{digits}g}'):.15g}"
    mantissa, exponent = f"{value:.{digits - 1}e}".split("e")
    return f"{mantissa.rstrip('0').rstrip('.')}e{int(exponent)}"


def format_times(value: float | None) -> str:
    """Return a ratio or a count of ULPs as "1.03", "1,867" or "2.5e9"."""
    if value is not None and 100 <= value < 1e7:
        return f"{value:,.0f}"
    return format_number(None if value is None else float(value), 3)


def format_bound(value: float, *, up: bool) -> str:
    """Return three digits, rounded in the direction that keeps a claim about the bound true."""
    rounded = Context(3, ROUND_CEILING if up else ROUND_FLOOR).create_decimal(repr(value))
    return format_number(float(rounded), 3)


def format_index(index: Index | None) -> str:
    """Return "0,0,37,0", "()" for a scalar, or "?" when the place is unknown."""
    return "?" if index is None else ",".join(map(str, index)) or "()"


def differing_digits(text: str, other: str) -> Marks:
    """Return the parts of a printed value that differ from another: in each number, from the first such digit on."""
    if text == other:
        return []
    ours, theirs = list(_NUMBER.finditer(text)), list(_NUMBER.finditer(other))
    if not ours or len(ours) != len(theirs) or _NUMBER.sub("", text) != _NUMBER.sub("", other):
        return [(0, len(text))]
    marks = []
    for one, two in zip(ours, theirs, strict=True):
        if len(one[1]) != len(two[1]) or one[3] != two[3]:
            marks.append(one.span())
            continue
        digits, others = (number[1] + (number[2] or ".") for number in (one, two))
        others = others.ljust(len(digits), "0")
        same = next((at for at, digit in enumerate(digits) if digit != others[at]), len(digits))
        start, end = one.start() + same, one.start(3) if one[3] else one.end()
        if start < end:
            marks.append((start, end))
    return marks


def wrong_side(mismatch: Mismatch) -> int | None:
    """Return which side is under test, 0 for lhs, or None where the producer leaves the order to the test."""
    if mismatch.producer not in ("tensorflow", "gtest", "pandas"):
        return 0
    references = [bool(_REFERENCE.search(label)) for label in (mismatch.lhs_label, mismatch.rhs_label)]
    return references.index(False) if references.count(True) == 1 else None
