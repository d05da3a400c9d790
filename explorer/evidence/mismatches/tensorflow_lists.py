"""The `not close where/lhs/rhs/dif/tol` lines of TensorFlow's assertAllClose and assertAllEqual."""

import math
from array import array
from collections.abc import Sequence
from itertools import repeat
from operator import add, mul
from typing import NamedTuple

from explorer.evidence.mismatches.assemble import MAX_MERGED, Listed
from explorer.evidence.mismatches.judge import BATCH
from explorer.evidence.mismatches.printed import QUOTED, split_values
from explorer.evidence.mismatches.report import DIMENSIONS, GAP, MAX_RANK, integers
from explorer.model.mismatch import Index, Places, bracketed
from explorer.patterns import lazy

DECIMALS = 8
"""numpy's default precision, with which the lists are printed."""

_LABEL = lazy(rf"{GAP}not (close|equal) (where|lhs|rhs|dif|tol) =\s+")
_LIST_OPENING = lazy(rf"(?:\(|,{GAP})?(?:array\()?\[")
_LIST_CLOSING = lazy(
    rf"\](?:(?:,{GAP}(?:shape=\({DIMENSIONS}\)"
    r"|dtype=(?P<wrapped>dtype\()?(?P<dtype>[^\s,()]{1,40})(?(wrapped)\)))){0,2}\)(?:,?\))?)?"
)
_STRINGS = lazy(rf"(?:{QUOTED}(?:,?{GAP}\.\.\.)?,?{GAP}){{1,2000}}")
_SCALAR = lazy(rf"(?:array\(|np\.\w{{1,20}}\()?({QUOTED}|\(?[^\s,()]{{1,400}})(?:, dtype=\w{{1,20}})?\)?")
_TYPE = lazy(rf"{GAP}dtype = (\w{{1,40}}), shape = \(({DIMENSIONS})\)")
_ELLIPSIS = "..."
_CLOSE_LABELS = len(("where", "lhs", "rhs", "dif", "tol", "dtype"))

Spans = dict[str, list[tuple[int, int]]]
"""Where the values lie, by label. `where` has one list per axis."""


class Lists(NamedTuple):
    """Where the lists lie."""

    word: str
    """`close` or `equal`."""
    start: int
    end: int
    dtype: str | None
    shape: Index | None

    @property
    def title(self) -> str:
        return f"assertAll{self.word.title()} mismatch"

    @property
    def array(self) -> str | None:
        return None if self.shape is None else f"{self.dtype}{bracketed(self.shape)}"


def find_lists(text: str, start: int) -> Lists | None:
    """Return the lists whose first label is at `start`."""
    if text.startswith("not close ", start):
        # Indexing comes here for every failure, so it hops from label to label instead of matching the lists.
        at = start
        for _ in range(_CLOSE_LABELS):
            at = text.find("=", at) + 1
            if not at:
                break
            if text.endswith("dtype =", start, at) and (typed := _TYPE().match(text, at - len("dtype ="))):
                return Lists("close", start, typed.end(), typed[1], integers(typed[2]))
    return _match_lists(text, start)[0]


def _match_lists(text: str, start: int) -> tuple[Lists | None, Spans]:
    spans: Spans = {}
    at, word, dtype = start, "", None
    while (label := _LABEL().match(text, at)) and label[2] not in spans:
        word, name, after = label[1], label[2], label.end()
        found: list[tuple[int, int]] = []
        while len(found) < (MAX_RANK if name == "where" else 1) and (opening := _LIST_OPENING().match(text, after)):
            closing = _LIST_CLOSING().match(text, _end_of_list(text, opening.end()))
            if closing is None:
                break
            found.append((opening.end(), closing.start()))
            after = closing.end()
            dtype = closing["dtype"] if name == "lhs" else dtype
        if not found:
            scalar = None if text.startswith(("[", "array(["), after) else _SCALAR().match(text, after)
            if scalar is None or name == "where":
                break
            found, after = [scalar.span(1)], scalar.end()
        spans[name], at = found, after
    if "lhs" not in spans or "rhs" not in spans:
        return None, {}
    if typed := _TYPE().match(text, at):
        return Lists(word, start, typed.end(), typed[1], integers(typed[2])), spans
    return Lists(word, start, at, dtype and dtype.strip("'"), None if "where" in spans else ()), spans


def _end_of_list(text: str, at: int) -> int:
    if text.startswith(("'", '"', "b'", 'b"'), at):
        strings = _STRINGS().match(text, at)
        return strings.end() if strings else at
    # The next label bounds the search in a list that never closes.
    label = text.find("=", at)
    return max(at, text.find("]", at, label if label >= 0 else len(text)))


def read_lists(text: str, lists: Lists) -> tuple[Listed | None, bool]:
    """Return the listed elements, or None if the lists do not line up, and whether some are elided."""
    spans = _match_lists(text, lists.start)[1]
    if not spans:
        return None, False
    columns = {name: split_values(text, *spans[name][0]) for name in ("lhs", "rhs", "tol") if name in spans}
    count = len(columns["lhs"])
    elided = text.find(_ELLIPSIS, *spans["lhs"][0]) >= 0 and _ELLIPSIS in columns["lhs"]
    if len(columns["rhs"]) != count:
        return None, elided
    if len(columns.get("tol", ())) != count:
        columns.pop("tol", None)
    if elided:
        columns = {name: [value for value in column if value != _ELLIPSIS] for name, column in columns.items()}
    index = _read_index(text, spans.get("where", []), lists.shape, len(columns["lhs"]))
    if index is None or any(len(column) != len(index) for column in columns.values()):
        return None, elided
    return Listed(index, columns["lhs"], columns["rhs"], columns.get("tol")), elided


def _read_index(text: str, spans: list[tuple[int, int]], shape: Index | None, count: int) -> Sequence[Index] | None:
    if shape is not None and count == math.prod(shape):
        return Places(shape, range(count))
    if not spans or (shape is not None and len(shape) != len(spans)):
        return None
    try:
        axes = [_read_axis(split_values(text, *span)) for span in spans]
        if any(len(axis) != count for axis in axes):
            return None
        if count <= MAX_MERGED:
            index = list(zip(*axes, strict=True))
            fits = shape is None or all(max(axis, default=-1) < size for axis, size in zip(axes, shape, strict=True))
            return index if fits else None
        return _places(axes, shape or tuple(max(axis) + 1 for axis in axes))
    except (ValueError, OverflowError):
        return None


def _read_axis(words: list[str]) -> "array[int]":
    axis = array("Q")
    for start in range(0, len(words), BATCH):
        axis.extend(map(int, filter(_ELLIPSIS.__ne__, words[start : start + BATCH])))
    return axis


def _places(axes: "list[array[int]]", shape: Index) -> Places:
    positions = array("Q")
    for start in range(0, len(axes[0]), BATCH):
        part: Sequence[int] = axes[0][start : start + BATCH]
        for axis, size in zip(axes[1:], shape[1:], strict=True):
            part = list(map(add, map(mul, part, repeat(size)), axis[start : start + BATCH]))
        positions.extend(part)
    return Places(shape, positions)
