"""Reads arrays as numpy prints them: whole, with axes elided, or cut after three lines."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from explorer.evidence.mismatches.report import DIMENSIONS, GAP, MAX_RANK, integers
from explorer.model.arrays import nearest, np
from explorer.model.mismatch import Index, Rounding
from explorer.pacing import give_way
from explorer.patterns import lazy

SLICE = 1 << 18
"""Characters handled in one call into C, which holds the GIL for a few milliseconds."""
MAX_WALKED_VALUES = 200_000
"""The most values read from an array that is elided or not numeric. numpy prints at most 1,000 by default."""
LONG_RUN = 4096
"""Characters of numbers after which an array that never closes is taken for numeric."""
SAMPLED_VALUES = 64
"""Values looked at to tell an array's notation, which numpy chooses for the whole array."""
HALF_DIGITS = 5
"""The most digits that a float16 prints."""

QUOTED = r"""[bu]?(?:'(?:[^'\\]|\\.){0,2000}'|"(?:[^"\\]|\\.){0,2000}")"""
_OPENING = lazy(rf"(?P<call>[A-Za-z_][\w.]{{0,40}}\((?:data ?= ?)?)?(?P<brackets>\[{{0,{MAX_RANK}}})")
_NUMERIC_RUN = lazy(r"[-+0-9.,\s\[\]E|ejnaifTruFls]*")
_SCALAR = lazy(rf"{QUOTED}|\([^()]{{0,200}}\)|[^\s,()]{{1,400}}(?: {{1,20}}[-+][\d.e+-]{{1,40}}j)?")
_SUFFIX = lazy(
    rf"(?:,{GAP}shape=\((?P<shape>{DIMENSIONS})\))?(?:,{GAP}dtype=(?P<wrapped>dtype\()?'?"
    r"(?P<dtype>[\w<>|\[\].]{1,40})'?(?(wrapped)\)))?"
    rf"(?:, [^()]{{1,40}})?\)"
)
_TOKEN = lazy(
    rf"{GAP}(?:(?P<mark>[\[\],]|\.\.\.,?)|(?P<value>{QUOTED}|[\w.]{{0,40}}\([^()]{{0,200}}\)"
    r"|[^\s,\[\]()]{1,400}(?: {1,20}[-+][\w.+-]{1,40}j)?)(?=\s*[,\]]))"
)
_WORD = lazy(rf"{QUOTED}|[^\s,|]{{2,400}}|[^\s,|E]")
_COMPLEX_PADDING = lazy(r"(?<=[\d.nf])(?<!\.\.) +(?=[-+])")
_SEPARATORS = str.maketrans("[],E|", "     ")


@dataclass(slots=True)
class Printed:
    """What is printed of one array."""

    values: list[str] = field(default_factory=list)
    sizes: tuple[int | None, ...] = ()
    """One per axis; None where an ellipsis or the cut hides the size."""
    keys: list[Index] | None = None
    """Each value's index, negative when counted from the end of an axis. None for a row-major run from the start."""
    dtype: str | None = None
    whole: bool = False


class Extent(NamedTuple):
    """Where an array's text lies."""

    start: int
    stop: int
    """The end of the values."""
    end: int
    rank: int
    closed: bool
    plain: bool
    """Numbers only and no elided axis, so it can be split in bulk."""
    called: bool
    """Written as `array(...)`, and so followed by its dtype unless that is a default one."""


def measure(text: str, at: int) -> Extent | None:
    """Return the extent of the array or scalar at `at`. Numbers are skipped, not read."""
    opening = _OPENING().match(text, at)
    assert opening is not None  # every part is optional
    start, rank, called = opening.start("brackets"), len(opening["brackets"]), bool(opening["call"])
    if rank == 0:
        scalar = _SCALAR().match(text, start)
        if scalar is None:
            return None
        stop, closed, plain = scalar.end(), True, False
    else:
        stop, closed, plain = _end_of_values(text, start, rank)
    suffix = _SUFFIX().match(text, stop) if closed and called else None
    if rank == 0 and called and not suffix:
        return None  # the log ends inside the number
    return Extent(start, stop, suffix.end() if suffix else stop, rank, closed, plain, called)


def _end_of_values(text: str, start: int, rank: int) -> tuple[int, bool, bool]:
    """Return where the values end, whether the brackets close there, and whether the array is plain."""
    at, plain = start, True
    while True:
        give_way()
        run = _NUMERIC_RUN().match(text, at, at + SLICE)
        assert run is not None  # it may be empty
        back = max(start, at - rank - 2)
        closing = text.find("]" * rank, back, run.end())
        limit = run.end() if closing < 0 else closing
        dots = text.find("...", back, limit)
        while dots >= 0:
            if not text.startswith(",", dots + 3):
                return dots, False, plain
            plain = False
            dots = text.find("...", dots + 3, limit)
        if closing >= 0:
            return closing + rank, True, plain
        if run.end() < at + SLICE:
            break
        at = run.end()
    if run.end() - start > LONG_RUN:
        # The log ends inside the array, perhaps inside a number.
        return max(start, text.rfind(",", start, run.end())), False, plain
    printed, stop = _walk(text, start, len(text), rank)
    return stop, printed is not None and text.endswith("]" * rank, start, stop), False


def read_array(text: str, extent: Extent) -> Printed:
    """Return the values of a measured array. One that is ragged or malformed gives none."""
    if extent.rank == 0:
        printed = Printed([_joined(text[extent.start : extent.stop])], whole=True)
    elif extent.plain:
        printed = _split(text, extent)
    else:
        # The mark after the last value shows that it is whole.
        walked = _walk(text, extent.start, extent.stop + 1, extent.rank)[0]
        printed = walked or Printed(sizes=(None,) * extent.rank)
    suffix = _SUFFIX().match(text, extent.stop) if extent.end > extent.stop else None
    if suffix:
        if suffix["shape"] and len(shape := integers(suffix["shape"])) == extent.rank:
            printed.sizes = shape
        call = text[max(0, extent.start - 20) : extent.start].rpartition("np.")
        scalar_type = call[2].rstrip("_(") if call[1] and extent.rank == 0 else None
        printed.dtype = suffix["dtype"] or scalar_type or _default_dtype(printed.values)
    return printed


def pieces(text: str, start: int, stop: int, separator: str) -> Iterator[str]:
    """Yield the text in slices that end after a separator."""
    while start < stop:
        give_way()
        cut = text.find(separator, start + SLICE, stop) + 1 or stop
        yield text[start:cut]
        start = cut


def split_values(text: str, start: int, stop: int) -> list[str]:
    """Return the values between two offsets, whether commas or spaces part them. An ellipsis is one of them."""
    head = text[start : min(stop, start + 200)]
    if "'" in head or '"' in head:
        return [word[0] for word in _WORD().finditer(text, start, stop)]
    values: list[str] = []
    is_complex = "j" in head
    for piece in pieces(text, start, stop, "j" if is_complex else " "):
        values += (_COMPLEX_PADDING().sub("", piece) if is_complex else piece).translate(_SEPARATORS).split()
    return values


def _split(text: str, extent: Extent) -> Printed:
    values = split_values(text, extent.start, extent.stop)
    sizes: list[int | None] = []
    inner = 1
    for depth in range(1, extent.rank + 1):
        closing = text.find("]" * depth, extent.start, extent.stop)
        if closing < 0:
            sizes.append(None)
            continue
        count = len(values) if depth == extent.rank else text.count(",", extent.start, closing) + 1
        if count % inner or not values:
            return Printed(sizes=(None,) * extent.rank)
        sizes.append(count // inner)
        inner = count
    return Printed(values, tuple(reversed(sizes)), whole=extent.closed)


def _walk(text: str, start: int, stop: int, rank: int) -> tuple[Printed | None, int]:
    """Read an array token by token. Return it, or None if it is malformed, and where reading stopped."""
    values: list[str] = []
    keys: list[Index] = []
    sizes: list[int | None] = [None] * rank
    place: list[int] = []
    elided: list[bool] = []
    any_elided, at, after_item = False, start, False
    while len(values) < MAX_WALKED_VALUES and (token := _TOKEN().match(text, at, stop)):
        mark = token["mark"]
        if mark == "..." or after_item != (mark in (",", "]")):
            break
        at, after_item = token.end(), mark in (None, "]")
        if mark == "[":
            if len(place) == rank:
                return None, at
            place.append(0)
            elided.append(False)
        elif mark == "...,":
            # numpy keeps as many items after an ellipsis as before it.
            place[-1], elided[-1], any_elided = -place[-1], True, True
        elif mark == "]":
            count, gapped = place.pop(), elided.pop()
            if count != 0 if gapped else sizes[len(place)] not in (None, count):
                return None, at
            if not gapped:
                sizes[len(place)] = count
            if not place:
                return Printed(values, tuple(sizes), keys if any_elided else None, whole=not any_elided), at
            place[-1] += 1
        elif mark is None:
            if len(place) != rank:
                return None, at
            values.append(_joined(token["value"]))
            keys.append(tuple(place))
            place[-1] += 1
    return Printed(values, tuple(sizes), keys), at


def _joined(value: str) -> str:
    """Return a complex value without the padding between its parts."""
    return value.replace(" ", "") if value.endswith("j") else value


def _default_dtype(values: list[str]) -> str | None:
    """Return the type that numpy leaves unsaid. The width of its default integer depends on the platform."""
    sample = " ".join(values[:SAMPLED_VALUES])
    if not sample or any(mark in sample for mark in "'\"("):
        return None
    if sample.startswith(("True", "False")):
        return "bool"
    if "j" in sample:
        return "complex128"
    return "float64" if any(mark in sample for mark in ".n") else "int"


def rounding_of(values: Sequence[str], dtype: str | None, decimals: int) -> Rounding:
    """Return the rounding of values that numpy printed with at most `decimals` digits after the point."""
    sample = values[:SAMPLED_VALUES]
    joined = " ".join(sample)
    if dtype == "bfloat16":
        return Rounding(relative=5e-6)  # ml_dtypes prints six digits, whatever numpy's precision
    if "." not in joined and "n" not in joined:
        return Rounding()
    half = 0.5 * 10.0 ** -max(decimals, 0)
    is_scientific = "e+" in joined or "e-" in joined
    rounding = Rounding(relative=half) if is_scientific else Rounding(absolute=half)
    if "j" in joined:  # each part is rounded, in a notation of its own
        rounding = Rounding(math.sqrt(2) * half, half if is_scientific else 0.0)
    return rounding if dtype else rounding.widened(Rounding(relative=_unnamed_type_error(sample)))


def _unnamed_type_error(sample: Sequence[str]) -> float:
    """Return how far the shortest print may be from the value, when the cut took the dtype away."""
    single = 2.0**-24
    if any(len(value.partition("e")[0].replace(".", "").strip("-0")) > HALF_DIGITS for value in sample):
        return single
    try:
        numbers = [number for number in map(float, sample) if number and math.isfinite(number)]
    except ValueError:
        return single
    halves = nearest(np.array(numbers), "float16").tolist()
    return max([single, *(min(2.0**-11, abs(half / number - 1)) for half, number in zip(halves, numbers, strict=True))])
