"""torch.testing.assert_close, which prints figures and no tensor."""

import re

from explorer.evidence.mismatches.report import (
    COUNT,
    DIMENSIONS,
    GAP,
    NARROW_FLOATS,
    REAL,
    Brief,
    Form,
    Report,
    headline,
    integers,
    one_cell,
    real,
    shapes_differ,
    symptom,
)
from explorer.model.evidence import Symptom
from explorer.model.mismatch import WRONG, Cells, Mismatch
from explorer.model.numbers import parse_number
from explorer.patterns import lazy

_TITLE = "torch.testing mismatch"
_LABELS = ("actual", "expected")
_INDEX = rf"\({DIMENSIONS}\)|{COUNT}"
_NUMBER = r"[-+\w.()]{1,80}"
_TENSORS = lazy(
    rf"s are not (?P<word>close|equal)!{GAP}Mismatched elements: (?P<count>{COUNT}) / (?P<total>{COUNT}) \({REAL}%\)"
    rf"(?:{GAP}Greatest absolute difference: (?P<max_abs>{_NUMBER}) at index (?P<abs_at>{_INDEX})"
    rf"(?: \(up to (?P<atol>{REAL}) allowed\))?)?"
    rf"(?:{GAP}Greatest relative difference: (?P<max_rel>{_NUMBER}) at index (?P<rel_at>{_INDEX})"
    rf"(?: \(up to (?P<rtol>{REAL}) allowed\))?)?"
    rf"(?:{GAP}The first mismatched element is at index (?P<first_at>{_INDEX}))?"
)
_SCALARS = lazy(
    rf"Scalars are not (?P<word>close|equal)!(?:{GAP}Expected (?P<rhs>{_NUMBER}) but got (?P<lhs>{_NUMBER})\.)?"
    rf"{GAP}Absolute difference: (?P<max_abs>{REAL})(?: \(up to (?P<atol>{REAL}) allowed\))?"
    rf"(?:{GAP}Relative difference: (?P<max_rel>{REAL})(?: \(up to (?P<rtol>{REAL}) allowed\))?)?"
)
_SIZE = rf"(?:torch\.Size\()?[\[(]({DIMENSIONS})[\])]\)?"
_SHAPES = lazy(rf"The values for attribute 'shape' do not match: {_SIZE} != {_SIZE}")
_ITEM = lazy(rf"{GAP}The failure occurred for item ((?:\[[^\[\]]{{1,80}}\]){{1,16}})")


def _mismatch(found: re.Match[str], cells: Cells, *notes: str) -> Mismatch:
    figures = found.groupdict()
    if item := _ITEM().match(found.string, found.end()):
        notes = (*notes, f"This is item {item[1]} of the compared values.")
    count = int(figures["count"]) if "count" in figures else None
    indices = found.string.endswith("indice", 0, found.start())  # of a sparse tensor, which no tolerance applies to
    return Mismatch(
        "torch",
        "sum" if figures["word"] == "close" else "unknown" if indices else "exact",
        *_LABELS,
        shape=() if count is None else None,
        mismatched=count,
        total=None if count is None else int(figures["total"]),
        rtol=real(figures["rtol"]),
        atol=real(figures["atol"]),
        max_abs=parse_number(figures["max_abs"] or ""),
        max_rel=parse_number(figures["max_rel"] or ""),
        complete=count is None or len(cells) == count,
        cells=cells,
        notes=notes,
        offset=found.start(),
        nonfinite=figures["max_abs"] in ("nan", "inf"),
        held_in=NARROW_FLOATS,
    )


class TensorReport(Report):
    def __init__(self, found: re.Match[str]) -> None:
        super().__init__(found.string, found.start(), found.end())
        self._found = found

    def sketch(self) -> Symptom:
        found = self._found
        return symptom(_TITLE, headline(found["count"], found["total"], None, found["max_abs"]), found[0])

    def read(self) -> Mismatch:
        found = self._found
        places = dict.fromkeys(integers(found[name]) for name in ("abs_at", "rel_at", "first_at") if found[name])
        index = sorted(list(places)[: int(found["count"])])
        blank = [None] * len(index)
        note = "torch prints no values, only where the differences are greatest"
        if found["abs_at"] and found["rel_at"]:
            note += f": absolute at {found['abs_at']}, relative at {found['rel_at']}"
        return _mismatch(found, Cells(index, blank, blank, bytes([WRONG]) * len(index)), f"{note}.")


def _find_tensors(text: str, at: int) -> Report | None:
    found = _TENSORS().match(text, at)
    return TensorReport(found) if found else None


def _find_scalars(text: str, at: int) -> Report | None:
    found = _SCALARS().match(text, at)
    if found is None:
        return None
    lhs, rhs = found["lhs"], found["rhs"]
    message = f"actual {lhs}, expected {rhs}" if lhs else headline(None, None, None, found["max_abs"])
    notes = () if lhs else ("This release of torch does not print the two values.",)
    return Brief(text, found.end(), _TITLE, message, _mismatch(found, one_cell((), lhs, rhs), *notes))


def _find_shapes(text: str, at: int) -> Report | None:
    found = _SHAPES().match(text, at)
    if found is None:
        return None
    return shapes_differ(text, found.span(), "torch", "torch", _LABELS, f"shape [{found[1]}]", f"shape [{found[2]}]")


FORMS = (
    Form("Scalars are not ", _find_scalars, "s are not "),
    # The subject varies: `Tensor-likes`, `Sparse COO values`, `Quantized tensor-likes`.
    Form("s are not close!", _find_tensors, "s are not "),
    Form("s are not equal!", _find_tensors, "s are not "),
    Form("The values for attribute 'shape'", _find_shapes),
)
