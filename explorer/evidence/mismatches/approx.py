"""pytest.approx: scalars, and the table that it prints for lists, arrays and mappings."""

import math
import re
from dataclasses import replace

from explorer.evidence.mismatches.assemble import judge_table, pair_up, settle
from explorer.evidence.mismatches.printed import Printed, measure, read_array, rounding_of
from explorer.evidence.mismatches.report import (
    COUNT,
    DIMENSIONS,
    GAP,
    NARROW_FLOATS,
    REAL,
    WRAPS,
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
from explorer.model.arrays import Check, nearest, parse_values
from explorer.model.evidence import Symptom
from explorer.model.mismatch import UNDECIDED, WRONG, Cells, Index, Mismatch, Rounding
from explorer.model.numbers import difference, epsilon, parse_number, resolution
from explorer.patterns import lazy

MAX_ASSERT_LINE = 400
"""Characters looked at before a report for the `assert` line that shows what was compared."""
MAX_NAMED_KEYS = 20
MAX_PRINTED = 100_000
"""Characters of an `assert` line or of an array that `-vv` prints in full."""
DECIMALS = 8
"""The precision at which numpy prints an array by default."""

_SURELY_WITHIN = 0.95
"""The share of a tolerance that is left however its two printed digits were rounded."""
_FEW_STEPS = 4
_TITLE = "pytest.approx mismatch"
_LABELS = ("obtained", "expected")
_VALUE = r"\([-+\w.]{1,80}j\)|[-+\w.]{1,80}"
# The sign does not survive every console's encoding.
_TOLERANCE = rf"(?: (?:Â?±|\+-|\\xb1|\ufffd|\?) (?P<tol>{REAL})(?: \S{{1,6}} \S{{1,5}}180\S{{1,4}})?)"
_SCALAR = lazy(rf"comparison failed{GAP}Obtained: (?P<lhs>\S{{1,200}}){GAP}Expected: (?P<rhs>{_VALUE}){_TOLERANCE}?")
# An array against one number is printed by `str`, with its line breaks escaped.
_ARRAY = lazy(rf"comparison failed{GAP}Obtained: (?P<lhs>\[[-+0-9.\s\[\]\\einfaj]{{1,{MAX_PRINTED}}})")
_EXPECTED = lazy(rf"{GAP}Expected: (?P<rhs>{_VALUE}){_TOLERANCE}?")
_ARRAY_ASSERT = lazy(rf"(?:assert|==) (?P<rhs>{_VALUE}){_TOLERANCE}")
_ITEM_END = lazy(r"(?<=[\d.\]nfj])\s+(?=[-\d.\[ni])")
_PART_GAP = lazy(r"\s+(?=[-+][\w.+-]{1,40}j)")
_OF_NUMPY = lazy(r"array\(|np\.|[Tt]ensor\(|dtype=")
_DTYPE = lazy(r"dtype=(\w{1,20})\)")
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


def _assert_line(text: str, at: int) -> str:
    """Return what lies between a report and the `assert` before it."""
    start = text.rfind("assert ", max(0, at - MAX_PRINTED), at)
    return text[start:at] if start >= 0 else ""


def _compares_arrays(text: str, at: int) -> bool:
    """Tell whether the values may be numpy's, whose types are narrower than Python's and are not printed."""
    line = _assert_line(text, at)
    return not line or _OF_NUMPY().search(line) is not None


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
    if _OF_NUMPY().search(text[span[0] : span[1]]) or _OF_NUMPY().search(_assert_line(text, span[0])[:MAX_ASSERT_LINE]):
        mismatch = replace(mismatch, held_in=NARROW_FLOATS)
    return Brief(text, span[1], _TITLE, f"obtained {lhs}, expected {rhs}" + (f" ± {tol}" if tol else ""), mismatch)


class TableReport(Report):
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
        if _compares_arrays(self.text, self.start):
            mismatch = replace(mismatch, held_in=NARROW_FLOATS, unbounded=self._why_unbounded(mismatch))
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

    def _why_unbounded(self, mismatch: Mismatch) -> str | None:
        line = _assert_line(self.text, self.start)
        if isinstance(mismatch.max_abs, int):
            return WRAPS if "uint" in line or not mismatch.complete else None
        # pytest judges two arrays as Python floats, but fills its table in the narrower type, and so can miss some.
        named = _DTYPE().search(line)
        step = epsilon(named[1]) if named else None
        if named and step and len(self._rows) != mismatch.total and any(row["key"][0] == "(" for row in self._rows):
            rhs, tol = (parse_values([row[name] for row in self._rows])[0] for name in ("rhs", "tol"))
            if (nearest(rhs, named[1]) != rhs).any() and (tol < _FEW_STEPS * step * abs(rhs)).any():
                return f"The tolerance is finer than {named[1]}, so pytest's table may leave wrong elements out."
        return None


class ArrayReport(Report):
    """An array against one number. pytest prints the array and leaves it to the reader to find the wrong elements."""

    def __init__(self, obtained: re.Match[str], expected: re.Match[str]) -> None:
        super().__init__(obtained.string, obtained.start(), max(obtained.end(), expected.end()))
        self._obtained, self._expected = obtained["lhs"].strip(), expected

    def sketch(self) -> Symptom:
        rhs, tol = self._expected.group("rhs", "tol")
        message = f"an array is not all {rhs}" + (f" ± {tol}" if tol else "")
        return symptom(_TITLE, message, self.text[self.start : self.end])

    def read(self) -> Mismatch:
        rhs, tol = self._expected.group("rhs", "tol")
        # With commas it reads as the repr that numpy.testing prints.
        printed = _ITEM_END().sub(", ", _PART_GAP().sub("", self._obtained.replace("\\n", " ")))
        if not printed.endswith("]"):  # pytest cut it, perhaps inside a number
            printed = printed[: printed.rfind(",") + 1] + "..."
        extent = measure(printed, 0)
        lhs = read_array(printed, extent) if extent else Printed(sizes=(None,))
        named = _DTYPE().search(_assert_line(self.text, self.start))
        dtype = named[1] if named else None
        rounding = rounding_of(lhs.values, dtype or "float64", DECIMALS)
        table = pair_up(lhs, Printed([rhs], whole=True), lhs.sizes)
        # The tolerance is rounded in print as well, so a value is judged by both ends of what it may have been.
        verdicts = []
        for sign in (-1, 1):
            bound = (real(tol) or 0.0) + sign * _tolerance_blur(tol)
            judge_table(table, Check("absolute", None, bound), (dtype, None), (rounding, Rounding()), None)
            verdicts.append(table.state)
        table.state = bytearray(tight if tight == loose else UNDECIDED for tight, loose in zip(*verdicts, strict=True))
        table.tol = [tol] * len(table.state)
        shape = None if None in lhs.sizes else tuple(size or 0 for size in lhs.sizes)
        mismatch = Mismatch(
            "pytest",
            "either",
            *_LABELS,
            dtype=dtype,
            shape=shape,
            total=None if shape is None else math.prod(shape),
            offset=self.start,
            rounding=rounding,
            held_in=() if dtype else NARROW_FLOATS,
        )
        mismatch = settle(mismatch, table, why="The array is shortened, so the log may not hold every wrong element.")
        count = mismatch.cells.state.count(WRONG) if mismatch.complete else None
        return replace(mismatch, mismatched=count, unbounded=WRAPS if "uint" in (dtype or "") else None)


def _tolerance_blur(tol: str | None) -> float:
    """pytest prints two digits with an exponent, and otherwise six without their trailing zeros."""
    return 0.0 if tol is None else resolution(tol) if "e" in tol else 5e-6 * (real(tol) or 0.0)


def _find_explained(text: str, at: int) -> Report | None:
    if header := _TABLE().match(text, at):
        return TableReport(header)
    if array := _ARRAY().match(text, at):
        # Where pytest cut the explanation short, the number is still on the assert line.
        expected = _EXPECTED().match(text, array.start("lhs") + len(array["lhs"].rstrip()))
        expected = expected or _ARRAY_ASSERT().search(text, at - len(_assert_line(text, at)), at)
        # A list never equals one number, whatever it holds.
        return ArrayReport(array, expected) if expected and _compares_arrays(text, at) else None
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
