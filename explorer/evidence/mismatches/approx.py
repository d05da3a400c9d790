"""pytest.approx: scalars, and the table that it prints for lists, arrays and mappings."""

import re
from dataclasses import replace

from explorer.evidence.mismatches.report import (
    COUNT,
    DIMENSIONS,
    GAP,
    REAL,
    Brief,
    Form,
    Report,
    ending_at,
    headline,
    integers,
    one_cell,
    real,
    shapes_differ,
    symptom,
)
from explorer.model.evidence import Symptom
from explorer.model.mismatch import WRONG, Cells, Index, Mismatch
from explorer.model.numbers import difference, parse_number
from explorer.patterns import lazy

MAX_ASSERT_LINE = 400
"""Characters looked at before a report for the `assert` line that shows what was compared."""
MAX_NAMED_KEYS = 20

_SURELY_WITHIN = 0.95
"""The share of a tolerance that is left however its two printed digits were rounded."""
_TITLE = "pytest.approx mismatch"
_LABELS = ("obtained", "expected")
_VALUE = r"\([-+\w.]{1,80}j\)|[-+\w.]{1,80}"
# The sign does not survive every console's encoding.
_TOLERANCE = rf"(?: (?:Â?±|\+-|\\xb1|\ufffd|\?) (?P<tol>{REAL})(?: \S{{1,6}} \S{{1,5}}180\S{{1,4}})?)"
_SCALAR = lazy(rf"comparison failed{GAP}Obtained: (?P<lhs>\S{{1,200}}){GAP}Expected: (?P<rhs>{_VALUE}){_TOLERANCE}?")
_TABLE = lazy(
    rf"comparison failed\. Mismatched elements: (?P<count>{COUNT}) / (?P<total>{COUNT}):"
    rf"(?:{GAP}Max absolute difference: (?P<max_abs>\S{{1,80}}))?"
    rf"(?:{GAP}Max relative difference: (?P<max_rel>\S{{1,80}}))?"
    rf"(?P<head>{GAP}Index\s+\| Obtained\s+\| Expected)?"
)
_ROW = lazy(
    rf"{GAP}(?P<key>[^\s|]{{1,80}}(?: (?!E )[^\s|]{{1,80}}){{0,7}})\s+\| (?P<lhs>[^\s|]{{1,80}})\s+\| "
    rf"(?P<rhs>{_VALUE})(?:{_TOLERANCE}|(?<!\.\.\.)(?=\s|\Z))"
)
_PLACE = rf"{COUNT}|\({DIMENSIONS}\)"
_INDEX = lazy(_PLACE)
_WHOLE_TOLERANCE = lazy(r"e[-+]\d\d\Z")
_ASSERT = lazy(rf"assert (?:(?:np\.\w{{1,12}}\()?(?P<lhs>{REAL})\)? == )?(?P<rhs>{REAL})\Z")
_ASSERT_END = lazy(rf"{_TOLERANCE}(?: == (?P<lhs>{REAL}))?(?P<explained>{GAP}comparison failed)?")
_SIZES = lazy(
    rf"Impossible to compare \w{{1,10}} with different \w{{1,6}}\.{GAP}(Lengths|Shapes): "
    rf"({_PLACE}) and ({_PLACE})"
)


def _scalar(text: str, span: tuple[int, int], lhs: str, rhs: str, tol: str | None) -> Report | None:
    left, right = parse_number(lhs), parse_number(rhs)
    apart = None if left is None or right is None else difference(left, right)
    if apart is not None and apart < _SURELY_WITHIN * (real(tol) or 0):
        return None  # pytest explains every comparison in an assertion, also one that held
    mismatch = Mismatch(
        "pytest",
        "either",
        *_LABELS,
        shape=(),
        max_abs=apart,
        complete=True,
        cells=one_cell((), lhs, rhs, tol),
        offset=span[0],
    )
    return Brief(text, span[1], _TITLE, f"obtained {lhs}, expected {rhs}" + (f" ± {tol}" if tol else ""), mismatch)


class TableReport(Report):
    __slots__ = ("_header", "_rows")

    def __init__(self, header: re.Match[str]) -> None:
        super().__init__(header.string, header.start(), header.end())
        self._header = header
        self._rows: list[re.Match[str]] = []
        count = int(header["count"]) if header["head"] else 0
        while len(self._rows) < count and (row := _ROW().match(self.text, self.end)):
            self._rows.append(row)
            self.end = row.end()

    def sketch(self) -> Symptom:
        header = self._header
        message = headline(header["count"], header["total"], None, header["max_abs"])
        return symptom(_TITLE, message, self.text[self.start : self.end])

    def read(self) -> Mismatch:
        header, rows = self._header, self._rows
        count, total = int(header["count"]), int(header["total"])
        tol = [row["tol"] for row in rows]
        if tol and self.text.startswith("...", self.end) and not _WHOLE_TOLERANCE().search(tol[-1] or ""):
            tol[-1] = None  # pytest may have cut the line inside it
        maxima = [parse_number(header[name] or "") for name in ("max_abs", "max_rel")]
        mismatch = Mismatch(
            "pytest",
            "either",
            *_LABELS,
            mismatched=count,
            total=total,
            # It prints -inf when no difference is a number. Its relative figure divides by either side.
            max_abs=None if header["max_abs"] == "-inf" else maxima[0],
            max_rel=None if header["max_rel"] == "-inf" else maxima[1],
            complete=len(rows) == count,
            notes=() if len(rows) == count else ("pytest shortened its table; -vv prints all of it.",),
            offset=self.start,
        )
        index: list[Index | None] = [None] * len(rows)
        is_mapping = self.text.find("approx({", max(0, self.start - MAX_ASSERT_LINE), self.start) >= 0
        if not is_mapping and all(_INDEX().fullmatch(row["key"]) for row in rows):
            index = [integers(row["key"]) for row in rows]
            if rows and len(index[0] or ()) == 1:
                mismatch = replace(mismatch, shape=(total,))
        elif rows:
            keys = ", ".join(row["key"] for row in rows[:MAX_NAMED_KEYS]) + (", …" if rows[MAX_NAMED_KEYS:] else "")
            mismatch = replace(mismatch, notes=(*mismatch.notes, f"The keys of the wrong values, as printed: {keys}."))
        lhs, rhs = ([row[side] for row in rows] for side in ("lhs", "rhs"))
        return replace(mismatch, cells=Cells(index, lhs, rhs, bytes([WRONG]) * len(rows), tol))


def _find_explained(text: str, at: int) -> Report | None:
    if header := _TABLE().match(text, at):
        return TableReport(header)
    found = _SCALAR().match(text, at)
    return _scalar(text, found.span(), found["lhs"], found["rhs"], found["tol"]) if found else None


def _find_assert_line(text: str, at: int) -> Report | None:
    """Read `assert 1.5 == 2.0 ± 2.0e-06`, which is all that old releases and one-line tracebacks print."""
    after = _ASSERT_END().match(text, at)
    before = ending_at(_ASSERT(), text, at, 120) if after and not after["explained"] else None
    if after is None or before is None or not (lhs := before["lhs"] or after["lhs"]):
        return None
    if text.startswith("...", after.end()):
        return None
    return _scalar(text, (before.start(), after.end()), lhs, before["rhs"], after["tol"])


def _find_sizes(text: str, at: int) -> Report | None:
    found = _SIZES().match(text, at)
    if found is None:
        return None
    word = "length" if found[1] == "Lengths" else "shape"
    lhs, rhs = f"{word} {found[3]}", f"{word} {found[2]}"
    return shapes_differ(text, found.span(), "pytest", "pytest.approx", _LABELS, lhs, rhs)


FORMS = (
    Form("comparison failed", _find_explained),
    Form(" ± ", _find_assert_line),
    Form("Impossible to compare ", _find_sizes),
)
