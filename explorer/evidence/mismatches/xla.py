"""XLA's literal comparisons: Near, Equal, tuples and shapes."""

import math
import re
from dataclasses import replace
from itertools import pairwise
from operator import ne

from explorer.evidence.mismatches.assemble import Listed, Table, judge_table, looks_like, row_of, settle
from explorer.evidence.mismatches.judge import BATCH
from explorer.evidence.mismatches.report import (
    COUNT,
    DIMENSIONS,
    GAP,
    REAL,
    Form,
    Report,
    ending_at,
    headline,
    integers,
    real,
    shapes_differ,
    symptom,
)
from explorer.evidence.mismatches.xla_literals import (
    COMPLEX_TYPES,
    SHAPE,
    Leaf,
    complex_text,
    end_of_literal,
    find_leaf,
    label_after,
    read_leaf,
)
from explorer.model.arrays import Check
from explorer.model.evidence import Symptom
from explorer.model.mismatch import Bar, Histogram, Index, Mismatch, Places, Rounding, bracketed
from explorer.model.numbers import parse_number
from explorer.patterns import lazy

MAX_FIGURES = 4096
"""Characters from a Near header to the literals; its rows and histograms take about half as many."""
MAX_LEAVES = 64
"""Failing leaves of one tuple between a leaf's figures and the literals."""

_TITLE = "XLA literal mismatch"
_LABELS = ("actual", "expected")
_NEAR = lazy(
    rf"Mismatch count (?P<count>{COUNT}) \([^()]{{1,20}}\) in shape {SHAPE} \((?P<total>{COUNT}) elements\), "
    rf"abs bound (?P<atol>{REAL}), rel bound (?P<rtol>{REAL})(?:{GAP}nan mismatches (?P<nans>{COUNT}))?"
)
_VALUE = rf"({REAL})(?:\s+\+\s+({REAL}))?"
_ROW = (
    rf"{GAP}actual\s+{_VALUE}, expected\s+{_VALUE}, index \{{({DIMENSIONS})\}}, rel error\s+({REAL}), "
    rf"abs error\s+{REAL}(?:, float distance\s+-?\d{{1,20}})?"
)
_BAR = (
    rf"{GAP}({REAL}\s+<= x <\s+{REAL}|(?:<|>=)\s+{REAL})\s*:\s+({COUNT}) \([^()]{{1,20}}\)(?:, mismatches ({COUNT}))?"
)
_HISTOGRAM = rf"{GAP}((?:Absolute|Relative) \w{{1,12}} breakdown of [a-z ]{{1,60}}):((?:{_BAR}){{1,12}})"
_EXCEEDING = rf"{GAP}Elements exceeding (?:abs|rel) error bound {REAL}: {COUNT} \([^()]{{1,20}}\)"
_ROWS, _BARS, _HISTOGRAMS = lazy(_ROW), lazy(_BAR), lazy(_HISTOGRAM)
_FIGURES = lazy(rf"(?:{GAP}Top relative error mismatches:(?:{_ROW}){{0,64}})?(?:{_HISTOGRAM}|{_EXCEEDING}){{0,6}}")
_LEAF_LABEL = rf"Array at shape index \{{({DIMENSIONS})\}},{GAP}"
_OWN_LEAF, _NEXT_LEAF = lazy(rf"{_LEAF_LABEL}\Z"), lazy(GAP + _LEAF_LABEL)
_EXPECTED = lazy(rf";?{GAP}Expected literal:")
_LOGGED = lazy(rf"(?:expected|actual):\s+{SHAPE}")
_HEX_FLOAT = r"[-+\w.]{1,40}"
_EQUAL = lazy(
    rf"first mismatch at array index \{{(?P<index>{DIMENSIONS})\}}:{GAP}expected value:\s+(?P<rhs>{REAL}|true|false)"
    rf"{GAP}actual value:\s+(?P<lhs>{REAL}|true|false)"
)
_BITWISE = lazy(
    r"floating values are not bitwise-equal; and equality testing was requested: "
    rf"\w{{1,20}}=(?P<rhs>{REAL})={_HEX_FLOAT} vs \w{{1,20}}=(?P<lhs>{REAL})={_HEX_FLOAT} "
    rf"at array index \{{(?P<index>{DIMENSIONS})\}}"
)
_RANKS = lazy(r"want rank of (\S{1,200}) got rank of (\w{1,16}(?:\[[^\]]{0,200}\])?)")
_DIMENSION = lazy(r"mismatch in dimension #\d{1,2} expected: (\S{1,200}) actual: (\w{1,16}(?:\[[^\]]{0,200}\])?)")
_ONE_PART = "XLA judges the real and the imaginary part alone. Each value here is the part that failed."
_NO_LITERALS = "The log does not hold the literals in full; XLA prints them only below 1,000 elements"


class LiteralReport(Report):
    """A report that may be followed by the two literals."""

    def __init__(self, text: str, header: re.Match[str], end: int) -> None:
        super().__init__(text, header.start(), end)
        self.header = header
        self.literals = _find_literals(text, end)
        if self.literals:
            closing = label_after(text, self.literals[0], "Expected:")
            # Within GoogleTest, the literal ends just before its `) Expected: true`.
            self.end = closing - len("Expected:") if closing else end_of_literal(text, self.literals[0])

    def _table(self, literals: tuple[int, int] | None, listed: Listed, path: Index = ()) -> tuple[Table, Leaf | None]:
        """Return the unjudged cells of the literals after the report, else of those logged before it."""
        for starts in (literals, None if path else _find_logged(self.text, self.start)):
            leaves = [find_leaf(self.text, start, path) for start in starts or ()]
            if not leaves or leaves[0] is None or leaves[1] is None or leaves[0].shape != leaves[1].shape:
                continue
            lhs, rhs = read_leaf(self.text, leaves[0]), read_leaf(self.text, leaves[1])
            if lhs is None or rhs is None:
                continue
            table = Table(Places(leaves[0].shape, range(len(lhs))), lhs, rhs, whole=True)
            if starts is literals or _holds(table, listed):
                return table, leaves[0]
        return Table(), None


def _holds(table: Table, listed: Listed) -> bool:
    rows = [row_of(table, index) for index in listed.places]
    return all(
        row is not None and _shows(table.lhs[row], lhs) and _shows(table.rhs[row], rhs)
        for row, lhs, rhs in zip(rows, listed.lhs, listed.rhs, strict=True)
    )


def _shows(value: str | None, row: str) -> bool:
    """Tell whether a row's number can be a literal's value, or one part of it."""
    number = parse_number(value or "")
    parts = (repr(number.real), repr(number.imag)) if isinstance(number, complex) else ()
    return any(looks_like(text, row) for text in (value, *parts))


def _find_literals(text: str, at: int) -> tuple[int, int] | None:
    """Return where the actual and the expected literal start, if they come next."""
    expected = _EXPECTED().match(text, at)
    actual = label_after(text, expected.end(), "Actual literal:") if expected else None
    return (actual, expected.end()) if expected and actual else None


def _find_logged(text: str, before: int) -> tuple[int, int] | None:
    """Return where the literals start that LiteralTestUtil logged just before this failure."""
    # No other report may lie between, which also keeps a log of many reports linear.
    near = max(0, before - MAX_FIGURES)
    floor = max(text.rfind("Mismatch count ", near, before), text.rfind("index {", near, before))
    floor = floor if floor >= 0 else max(0, text.rfind("index {", 0, before))
    actual = text.rfind("] actual: ", floor, before)
    expected = text.rfind("] expected: ", floor, max(actual, 0))
    labels = [_LOGGED().match(text, at + 2) if at >= 0 else None for at in (actual, expected)]
    return (labels[0].end(), labels[1].end()) if labels[0] and labels[1] else None


class NearReport(LiteralReport):
    def sketch(self) -> Symptom:
        header = self.header
        message = headline(header["count"], header["total"], f"{header['dtype']}[{header['sizes']}]", None)
        return symptom(_TITLE, message, self.text[self.start : self.end])

    def read(self) -> Mismatch:
        text, header = self.text, self.header
        stop = _end_of_figures(text, header.end())
        found = _ROWS().findall(text, header.end(), stop)
        # Both parts of a complex element can have a row. The worse one comes first.
        rows = sorted({integers(row[4]): _values(*row[:4]) for row in reversed(found)}.items())
        listed = Listed([row[0] for row in rows], [row[1][0] for row in rows], [row[1][1] for row in rows])
        is_complex = header["dtype"] in COMPLEX_TYPES
        check = Check("either", real(header["rtol"]), real(header["atol"]), is_complex)
        leaf = ending_at(_OWN_LEAF(), text, self.start, 200)
        path = integers(leaf[1]) if leaf else ()
        table, _ = self._table(self.literals or (_after_leaves(text, stop) if leaf else None), listed, path)
        shape = integers(header["sizes"])
        if isinstance(table.index, Places) and table.index.shape != shape:
            table = Table()
        judge_table(table, check, (header["dtype"],) * 2, (Rounding(),) * 2, int(header["count"]))
        mismatch = Mismatch(
            "xla",
            check.rule,
            *_LABELS,
            dtype=header["dtype"],
            shape=shape,
            mismatched=int(header["count"]),
            total=int(header["total"]),
            rtol=check.rtol,
            atol=check.atol,
            max_rel=parse_number(found[0][5]) if found else None,
            histograms=tuple(_histogram(*block[:2]) for block in _HISTOGRAMS().findall(text, header.end(), stop)),
            notes=(f"This is the array at shape index {{{leaf[1]}}} of a tuple.",) if leaf else (),
            offset=self.start,
            nonfinite=bool(header["nans"]),
            by_parts=is_complex,
        )
        if is_complex and table.whole:
            listed = _from_table(table, listed)
        mismatch = settle(mismatch, table, [listed], f"{_NO_LITERALS}. These have the largest relative errors.")
        if is_complex and not all(text.endswith("j") for text in listed.lhs):
            # The other part of each may be wrong too, by more.
            return replace(mismatch, complete=False, max_abs=None, notes=(_ONE_PART, *mismatch.notes))
        return mismatch


def _values(lhs: str, lhs_imaginary: str, rhs: str, rhs_imaginary: str) -> tuple[str, str]:
    """Return a row's two values. For a complex element, XLA prints the part that failed as `PART + 0`."""
    if lhs_imaginary in ("", "0") and rhs_imaginary in ("", "0"):
        return lhs, rhs
    return complex_text(lhs, lhs_imaginary or "0"), complex_text(rhs, rhs_imaginary or "0")


def _from_table(table: Table, listed: Listed) -> Listed:
    """Return the listed places with the whole values that the literals give them."""
    rows = {place: row for place in listed.places if (row := row_of(table, place)) is not None}
    lhs, rhs = ([side[row] or "" for row in rows.values()] for side in (table.lhs, table.rhs))
    return Listed(list(rows), lhs, rhs)


def _end_of_figures(text: str, at: int) -> int:
    figures = _FIGURES().match(text, at)
    return figures.end() if figures else at


def _after_leaves(text: str, at: int) -> tuple[int, int] | None:
    """Return the literals that follow the figures of a tuple's other failing leaves."""
    for _ in range(MAX_LEAVES):
        leaf = _NEXT_LEAF().match(text, at)
        header = _NEAR().match(text, leaf.end()) if leaf else None
        if header is None:
            break
        at = _end_of_figures(text, header.end())
    return _find_literals(text, at)


def _histogram(title: str, body: str) -> Histogram:
    rows = [(" ".join(label.split()), int(count)) for label, count, _ in _BARS().findall(body)]
    bars = [Bar(label, count) for label, count in rows if not label.startswith(">=")]
    # The `>=` rows are running totals.
    running = [(label[3:], count) for label, count in rows if label.startswith(">=")]
    for (low, count), (high, beyond) in pairwise(running):
        bars.append(Bar(f"{low} <= x < {high}", max(0, count - beyond)))
    bars += [Bar(f">= {low}", count) for low, count in running[-1:]]
    return Histogram(title, tuple(bars))


class EqualReport(LiteralReport):
    def sketch(self) -> Symptom:
        header = self.header
        message = (
            f"first wrong at {bracketed(integers(header['index']))}: actual {header['lhs']}, expected {header['rhs']}"
        )
        return symptom(_TITLE, message, self.text[self.start : self.end])

    def read(self) -> Mismatch:
        index = integers(self.header["index"])
        listed = Listed([index], [self.header["lhs"]], [self.header["rhs"]])
        table, leaf = self._table(self.literals, listed)
        # Literals print every bit that matters, the sign of a zero too. True is the state WRONG.
        for start in range(0, len(table.lhs), BATCH):
            table.state.extend(map(ne, table.lhs[start : start + BATCH], table.rhs[start : start + BATCH]))
        mismatch = Mismatch("xla", "exact", *_LABELS, offset=self.start, first_wrong=index)
        if leaf:
            mismatch = replace(mismatch, dtype=leaf.dtype, shape=leaf.shape, total=math.prod(leaf.shape))
        return settle(mismatch, table, [listed], f"{_NO_LITERALS}. This is the first difference.")


def _find_near(text: str, at: int) -> Report | None:
    header = _NEAR().match(text, at)
    if header is None:
        return None
    # Matching the rows and histograms costs ten times as much as jumping over them.
    after = header.end()
    end = text.find("Expected", after, after + MAX_FIGURES)
    if end < 0 or not text.startswith("Expected literal:", end) or text.find("ismatch ", after, end) >= 0:
        end = _end_of_figures(text, after)
    return NearReport(text, header, end)


def _find_equal(text: str, at: int) -> Report | None:
    header = _EQUAL().match(text, at) or _BITWISE().match(text, at)
    return EqualReport(text, header, header.end()) if header else None


def _find_shapes(text: str, at: int) -> Report | None:
    found = _RANKS().match(text, at) or _DIMENSION().match(text, at)
    return shapes_differ(text, found.span(), "xla", "XLA", _LABELS, found[2], found[1]) if found else None


FORMS = (
    Form("Mismatch count ", _find_near),
    Form("first mismatch at array index {", _find_equal, "mismatch"),
    Form("floating values are not bitwise-equal", _find_equal, "s are not "),
    Form("want rank of ", _find_shapes),
    Form("mismatch in dimension #", _find_shapes, "mismatch"),
)
