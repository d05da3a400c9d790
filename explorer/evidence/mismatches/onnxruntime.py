"""ONNX Runtime's operator tests: one GoogleTest failure for each wrong element, ending in its flat index."""

from explorer.evidence.mismatches.gtest import NEAR_OPENING, read_near
from explorer.evidence.mismatches.report import COUNT, GAP, REAL, Brief, Form, Report, one_cell, real
from explorer.model.mismatch import Mismatch
from explorer.model.numbers import parse_number
from explorer.patterns import lazy

_INDEX = rf"{GAP}(?:Expected (?:NaN|infinity)\. )?i:(?P<index>{COUNT})"
_AFTER_NEAR = lazy(_INDEX)
_WHICH = rf"{GAP}Which is: (?:'[^']{{1,6}}' \()?"
_EQUALITY = lazy(
    rf"cur_expected\[i\]{_WHICH}(?P<rhs>{REAL}|true|false)(?:, 0x\w\w)?\)?{GAP}"
    rf"cur_actual\[i\]{_WHICH}(?P<lhs>{REAL}|true|false)(?:, 0x\w\w)?\)?{_INDEX}"
)
_NOT_NAN = lazy(rf"Expected NaN\. i:(?P<index>{COUNT})")
_EACH = "ONNX Runtime reports each wrong element by itself, at its flat index."
_BOUND = "The atol shown is its absolute error plus its relative error times |expected|: it prints only that sum."


def _report(
    text: str, span: tuple[int, int], index: str, lhs: str | None, rhs: str, bound: str | None, gap: str = ""
) -> Report:
    mismatch = Mismatch(
        "onnxruntime",
        "absolute" if bound else "exact",
        "actual",
        "expected",
        atol=real(bound),
        max_abs=parse_number(gap),
        cells=one_cell((int(index),), lhs, rhs),
        notes=(_EACH, _BOUND) if bound else (_EACH,),
        offset=span[0],
        nonfinite=lhs is None,
    )
    message = f"wrong at [{index}]: " + (f"actual {lhs}, expected {rhs}" if lhs else f"expected {rhs}")
    return Brief(text, span[1], "ONNX Runtime output mismatch", message, mismatch)


def _find_near(text: str, at: int) -> Report | None:
    near = read_near(text, at)
    after = _AFTER_NEAR().match(text, near.end) if near else None
    if near is None or after is None or not any("expected" in label for label in near.labels):
        return None
    lhs, rhs = near.values[::-1] if "expected" in near.labels[0] else near.values
    return _report(text, (at, after.end()), after["index"], lhs, rhs, near.bound, near.difference)


def _find_equality(text: str, at: int) -> Report | None:
    found = _EQUALITY().match(text, at)
    return _report(text, found.span(), found["index"], found["lhs"], found["rhs"], None) if found else None


def _find_not_nan(text: str, at: int) -> Report | None:
    found = _NOT_NAN().match(text, at)
    return _report(text, found.span(), found["index"], None, "nan", None) if found else None


FORMS = (
    Form(NEAR_OPENING, _find_near),
    Form("cur_expected[i]", _find_equality),
    Form("Expected NaN. i:", _find_not_nan),
)
