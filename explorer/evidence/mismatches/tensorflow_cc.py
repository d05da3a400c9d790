"""TensorFlow's C++ ExpectClose and ExpectEqual: one GoogleTest failure for each wrong element."""

from explorer.evidence.mismatches.gtest import STREAMED
from explorer.evidence.mismatches.report import COUNT, GAP, REAL, Brief, Form, Report, ending_at, one_cell, real
from explorer.evidence.mismatches.xla_literals import complex_text
from explorer.model.mismatch import Mismatch
from explorer.patterns import lazy

MAX_DISTANCE = 8000
"""Characters to the line with the tolerances, which follows the last of at most ten failures."""

_VALUE = rf"{REAL}|\({REAL},{REAL}\)"
_BEFORE = lazy(rf"Actual: false \(({_VALUE}) \Z")
_AFTER = lazy(
    rf"not (?P<word>close|equal) to (?P<rhs>{_VALUE})\){GAP}Expected: true{GAP}i = (?P<index>{COUNT})"
    rf"(?: Tx\[i\] = (?P<x>{_VALUE}) Ty\[i\] = (?P<y>{_VALUE}))?"
)
_TOLERANCES = lazy(rf"\(atol = ({REAL}) rtol = ({REAL})\)")


def _number(text: str) -> str:
    """Return a value with C++'s `(1,-2)` written as a complex number."""
    first, comma, second = text.strip("()").partition(",")
    return complex_text(first, second) if comma else text


def _find(text: str, at: int) -> Report | None:
    after = _AFTER().match(text, at)
    before = ending_at(_BEFORE(), text, at, 120) if after else None
    if after is None or before is None:
        return None
    lhs, rhs = _number(after["x"] or before[1]), _number(after["y"] or after["rhs"])
    is_close = after["word"] == "close"
    printed = _TOLERANCES().search(text, after.end(), after.end() + MAX_DISTANCE) if is_close else None
    # A negative tolerance stands for the default, which depends on a type that is not printed.
    atol, rtol = (real(bound) if bound[0] != "-" else None for bound in printed.groups()) if printed else (None, None)
    mismatch = Mismatch(
        "tensorflow",
        ("unknown" if (atol is None) != (rtol is None) else "sum_lhs") if is_close else "exact",
        "x",
        "y",
        rtol=rtol,
        atol=atol,
        cells=one_cell((int(after["index"]),), lhs, rhs),
        notes=("TensorFlow reports each wrong element by itself, at its flat index, and stops at ten.",),
        offset=before.start(),
        rounding=STREAMED,
        by_parts=True,
    )
    title = "ExpectClose mismatch" if is_close else "ExpectEqual mismatch"
    return Brief(text, after.end(), title, f"wrong at [{after['index']}]: x {lhs}, y {rhs}", mismatch)


FORMS = (Form("not close to ", _find, "not close "), Form("not equal to ", _find, "not equal "))
