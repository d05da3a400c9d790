"""numpy.testing, from 1.x on. JAX prints the same text, and TensorFlow adds its lists to it."""

import math
import re
from dataclasses import replace

from explorer.evidence.mismatches import tensorflow_lists
from explorer.evidence.mismatches.assemble import Listed, Table, common_sizes, judge_table, pair_up, settle
from explorer.evidence.mismatches.printed import SAMPLED_VALUES, Extent, Printed, measure, read_array, rounding_of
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
    real,
    shape_note,
    symptom,
)
from explorer.evidence.mismatches.tensorflow_lists import Lists, find_lists, read_lists
from explorer.model.arrays import EXACT_INTEGERS, Check
from explorer.model.evidence import Symptom
from explorer.model.mismatch import WRONG, Index, Mismatch, Rounding
from explorer.model.numbers import epsilon, parse_number
from explorer.patterns import lazy

MAX_MESSAGE = 1 << 16
"""Characters of the caller's own message between the header and the figures."""
MAX_OBJECT = 2000
"""Characters of a compared object that is not an array."""
MAX_TRACEBACK = 4000
"""Characters before the header in which the frames that called numpy are looked for."""
DECIMALS = 6
"""The precision of the printed arrays, unless the assertion has a number of decimals."""

_HEADER = lazy(
    rf"Not equal to tolerance rtol=(?P<rtol>{REAL}), atol=(?P<atol>{REAL})"
    r"|Arrays are not (?:almost equal to (?P<decimals>-?\d{1,2}) decimals|(?P<equal>equal)"
    r"|(?P<less>less-ordered|strictly ordered(?: `x ?(?:< y)?`)?))"
    r"|Items are not equal(?: to (?P<digits>\d{1,2}) significant digits)?:"
)
_ULPS = lazy(
    rf"Arrays are not (?:equal to|almost equal up to) {REAL} ULP(?: \(max (?:difference )?is {REAL}(?: ULP)?\))?"
)
_DOCTEST = lazy(r"\.\.\.\s+AssertionError:\s+\Z")
_LANDMARK = lazy(
    r"not (?:close|equal) (?:where|lhs) =|Mismatch(?:ed elements)?: \d|\((?:mismatch \d|shapes \(|dtypes )"
    r"|(?:nan|inf|NaT) (?:location|values) mismatch:| (?:x|ACTUAL): "
    r"|Not equal to tolerance r|(?:Array|Item|Tensor-like|Scalar)s are not |comparison failed|Traceback \("
)
_OTHER_REPORTS = ("Not", "Array", "Item", "Tensor", "Scalar", "comparison", "Traceback", "(dtypes")
_ROW = rf"{GAP}\[({DIMENSIONS})\]: (.{{0,400}}?) \((?:ACTUAL|x)\), (.{{0,400}}?) \((?:DESIRED|y)\)"
_ROWS = lazy(_ROW)
_FIGURES = lazy(
    rf"(?:Mismatched elements: (?P<count>{COUNT}) / (?P<total>{COUNT}) \({REAL}%\)"
    rf"|Mismatch: (?P<short_share>{REAL})%|\(mismatch (?P<share>{REAL})%\))"
    rf"(?:{GAP}(?:Mismatch at ind(?:ex|ices)|First \d mismatches are at indices):(?P<rows>(?:{_ROW}){{1,9}}))?"
    rf"(?:{GAP}Max absolute difference(?: among violations)?: (?P<max_abs>\S{{1,400}}))?"
    rf"(?:{GAP}Max relative difference(?: among violations)?: (?P<max_rel>\S{{1,400}}))?"
    rf"|\(shapes \((?P<lhs_shape>{DIMENSIONS})\), \((?P<rhs_shape>{DIMENSIONS})\) mismatch\)"
    r"|(?P<special>nan|inf|NaT) (?P<special_kind>location|values) mismatch:"
)
_LHS_LABEL = lazy(rf"{GAP}(x|ACTUAL): ")
_RHS_LABEL = lazy(r"\s(y|DESIRED): ")
_NEAR_RHS_LABEL = lazy(rf"(?:\.\.\.)?{GAP}(y|DESIRED): ")
# The message of JAX's gradient checks, and the line of jax.test_util.check_close that scales the bounds.
_JAX_CHECK = lazy(r"\b(?:JVP|VJP)\b.{0,80}?\b(?:primal|tangent|cotangent projection)\b")
_JAX_SCALING = lazy(r"_assert_numpy_close\b|atol=atol \* a\.size")
_LEFT_OUT = "numpy shortens long arrays and hides masked values, so the log does not hold every wrong element."


class NumpyReport(Report):
    def __init__(self, text: str, header: re.Match[str], body: int, lists: Lists | None) -> None:
        super().__init__(text, header.start(), body)
        self.header, self.body, self.lists = header, body, lists
        self.figures = _FIGURES().match(text, body)
        self.labels = ("ACTUAL", "DESIRED")
        self.arrays: tuple[Extent, Extent] | None = None
        if self.figures:
            self.end = self.figures.end()
        self._find_arrays()

    def _find_arrays(self) -> None:
        text = self.text
        first = _LHS_LABEL().match(text, self.end)
        lhs = self._measure(first.end()) if first else None
        if first is None or lhs is None:
            return
        second = _NEAR_RHS_LABEL().match(text, lhs.end)
        if second is None:
            second = _RHS_LABEL().search(text, lhs.end, lhs.end + MAX_OBJECT)
            if second and _LANDMARK().search(text, lhs.end, second.start()):
                second = None
        rhs = self._measure(second.end()) if second else None
        if second and rhs:
            self.arrays, self.labels, self.end = (lhs, rhs), (first[1], second[1]), rhs.end
        elif self.figures:
            # The log ends inside the first array.
            self.arrays, self.end = (lhs, Extent(lhs.end, lhs.end, lhs.end, lhs.rank, False, True, False)), lhs.end
            self.labels = ("x", "y") if first[1] == "x" else self.labels

    def _measure(self, at: int) -> Extent | None:
        extent = measure(self.text, at)
        # Figures come only with arrays, so a bare word after them is the start of `array(` in a cut log.
        return None if extent and self.figures and not extent.called and not extent.rank else extent

    def _figure(self, name: str) -> str | None:
        return self.figures[name] if self.figures else None

    @property
    def word(self) -> str | None:
        """The word in the lists that TensorFlow prints with this header."""
        return "close" if self.header["rtol"] else "equal" if self.header["equal"] else None

    def _assertion(self) -> str:
        header = self.header
        if header["rtol"]:
            return "assert_allclose"
        if header["decimals"]:
            return "assert_almost_equal"
        if header["equal"] or header["less"]:
            return "assert_array_equal" if header["equal"] else "assert_array_less"
        return "assert_approx_equal" if header["digits"] else "assert_equal"

    def _shapes(self) -> str:
        lhs, rhs = self.labels
        return f"{lhs} has shape ({self._figure('lhs_shape')}), {rhs} has shape ({self._figure('rhs_shape')})"

    def sketch(self) -> Symptom:
        text, lists = self.text, self.lists or self._later_lists()
        compared = self.header[0] + text[self.body : self.end] + (text[lists.start : lists.end] if lists else "")
        title = lists.title if lists else f"{self._assertion()} mismatch"
        if self._figure("lhs_shape") is not None:
            return symptom("numpy shape mismatch", f"shapes differ: {self._shapes()}", compared)
        if special := self._figure("special"):
            title = title if lists else f"{self._assertion()} NaN or inf mismatch"
            return symptom(title, f"{special} {self._figure('special_kind')} mismatch", compared)
        if self.arrays and not self.figures:
            lhs, rhs = (" ".join(text[side.start : side.stop].split())[:60] for side in self.arrays)
            return symptom(title, f"{self.labels[0]} {lhs}, {self.labels[1]} {rhs}", compared)
        message = headline(self._figure("count"), self._figure("total"), lists and lists.array, self._figure("max_abs"))
        if share := self._figure("share") or self._figure("short_share"):
            message = message.replace("values differ", f"{real(share):.3g}% wrong")
        return symptom(title, message, compared)

    def _later_lists(self) -> Lists | None:
        """Return the lists that TensorFlow 1.x printed to standard output, which is flushed last."""
        at = self.text.find(f"not {self.word} ", self.end) if self.word else -1
        return find_lists(self.text, at) if at >= 0 else None

    def _check(self) -> Check:
        header = self.header
        if header["rtol"]:
            return Check("sum", real(header["rtol"]), real(header["atol"]))
        if header["decimals"]:
            return Check("below", None, float(f"1.5e{-int(header['decimals'])}"))
        return Check("less" if header["less"] else "unknown" if header["digits"] else "exact")

    def read(self) -> Mismatch:
        check, lists = self._check(), self.lists
        count, total = self._figure("count"), self._figure("total")
        mismatch = Mismatch(
            "tensorflow" if lists else "numpy",
            check.rule,
            *(("lhs", "rhs") if lists else self.labels),
            mismatched=int(count) if count else None,
            total=int(total) if total else None,
            rtol=check.rtol,
            atol=check.atol,
            max_abs=parse_number(self._figure("max_abs") or ""),
            max_rel=parse_number(self._figure("max_rel") or ""),
            offset=self.start,
            nonfinite=self._figure("special") in ("nan", "inf"),
        )
        if self._figure("lhs_shape") is not None:
            return replace(mismatch, notes=(shape_note(self._shapes()),))
        mismatch, table = self._read_arrays(replace(mismatch, held_in=NARROW_FLOATS), check)
        if self._figure("special_kind") == "values":
            # Its arrays hold only the infinities, so their places are not those in the compared arrays.
            table.index, table.whole = [(-1,)] * len(table.state), False
            return settle(replace(mismatch, shape=None, total=None), table)
        listed = []
        if lists:
            mismatch, own = with_lists(mismatch, self.text, lists)
            listed += own
        if rows := _ROWS().findall(self._figure("rows") or ""):
            index = [integers(row[0]) for row in rows]
            listed.append(Listed(index, [row[1] for row in rows], [row[2] for row in rows], exact=True))
            mismatch = replace(mismatch, first_wrong=index[0])
        if mismatch.mismatched is None:
            mismatch = replace(mismatch, mismatched=self._count_from_share(mismatch.total))
        if isinstance(mismatch.max_abs, int) and epsilon(mismatch.dtype) is None:
            mismatch = replace(mismatch, unbounded=WRAPS)
        mismatch = self._with_jax_scale(mismatch)
        return settle(mismatch, table, listed, _LEFT_OUT if self.arrays else "The log does not print the arrays.")

    def _with_jax_scale(self, mismatch: Mismatch) -> Mismatch:
        text, size = self.text, mismatch.total or 1
        if size == 1 or not self.header["rtol"]:
            return mismatch
        frames = max(0, self.start - MAX_TRACEBACK)
        frames = max(frames, text.rfind("Not equal to tolerance", frames, self.start))
        if not (_JAX_CHECK().search(text, self.start, self.body) or _JAX_SCALING().search(text, frames, self.start)):
            return mismatch
        note = f"JAX multiplied the test's rtol and atol by the {size:,} elements. The advice is for the test's own."
        return replace(mismatch, bound_scale=size, notes=(*mismatch.notes, note))

    def _read_arrays(self, mismatch: Mismatch, check: Check) -> tuple[Mismatch, Table]:
        if self.arrays is None:
            return mismatch, Table()
        lhs, rhs = (read_array(self.text, extent) for extent in self.arrays)
        sizes = common_sizes(lhs, rhs, mismatch.total)
        if sizes is None:
            return mismatch, Table()
        if self.lists and self.lists.shape is not None and len(self.lists.shape) == len(sizes):
            sizes = self.lists.shape
            lhs.dtype = self.lists.dtype or lhs.dtype
        shape: Index | None = None if None in sizes else tuple(size or 0 for size in sizes)
        roundings = [self._rounding(side, extent) for side, extent in zip((lhs, rhs), self.arrays, strict=True)]
        table = pair_up(lhs, rhs, sizes)
        if "askedArray(" in self.text[max(0, self.arrays[0].start - 20) : self.arrays[0].start]:
            table.whole = False  # numpy counts masked elements as mismatched, so its count decides nothing
        judge_table(table, check, (lhs.dtype, rhs.dtype), roundings, mismatch.mismatched)
        if shape == () and table.state:
            table.state[0] = WRONG  # however its two prints look
        total = mismatch.total or (None if shape is None else math.prod(shape))
        rounding = roundings[0].widened(roundings[1])
        if rhs.dtype != lhs.dtype:  # the mismatch names only one type
            rounding = Rounding(rounding.absolute, rounding.relative + (epsilon(rhs.dtype) or 0.0))
        if not rhs.dtype and _is_of_ml_dtypes(rhs.values):
            mismatch = replace(mismatch, held_in=(*NARROW_FLOATS, "float8_e4m3fn", "float8_e5m2"))
        elif lhs.dtype and rhs.dtype:
            mismatch = replace(mismatch, held_in=(rhs.dtype,) if rhs.dtype != lhs.dtype else ())
        return replace(mismatch, dtype=lhs.dtype or rhs.dtype, shape=shape, total=total, rounding=rounding), table

    def _rounding(self, side: Printed, extent: Extent) -> Rounding:
        if not extent.called:
            return Rounding()
        return rounding_of(side.values, side.dtype, int(self.header["decimals"] or DECIMALS))

    def _count_from_share(self, total: int | None) -> int | None:
        """Return the count behind an old release's percentage, if only one count gives it."""
        printed = self._figure("share") or self._figure("short_share")
        share = real(printed)
        if not total or total > EXACT_INTEGERS or share is None or not 0 < share <= 100:
            return None
        if any(self.text.find(word, self.body, self.end) >= 0 for word in ("nan", "inf")):
            return None  # those releases leave such elements out of the total
        count = round(share * total / 100)
        if self._figure("share"):
            return count if math.isclose(100 * count / total, share, rel_tol=1e-6) else None
        fitting = [near for near in (count - 1, count, count + 1) if f"{100 * near / total:.3g}" == printed]
        return count if fitting == [count] else None


def _is_of_ml_dtypes(values: list[str]) -> bool:
    """numpy's own floats all have a point, and its integers have neither that nor a negative zero."""
    whole = [value.lstrip("-").isdecimal() for value in values[:SAMPLED_VALUES] if value[-1:].isdigit()]
    return any(whole) and (not all(whole) or "-0" in values[:SAMPLED_VALUES])


def with_lists(mismatch: Mismatch, text: str, lists: Lists) -> tuple[Mismatch, list[Listed]]:
    """Return the mismatch with what TensorFlow's lists add to it, and their elements."""
    shape = mismatch.shape if lists.shape is None else lists.shape
    total = mismatch.total or (None if shape is None else math.prod(shape))
    mismatch = replace(mismatch, dtype=lists.dtype or mismatch.dtype, shape=shape, total=total)
    listed, elided = read_lists(text, lists)
    if listed is None or not listed.places:
        return mismatch, []
    rounding = mismatch.rounding
    for column in (listed.lhs, listed.rhs):
        rounding = rounding.widened(rounding_of(column, mismatch.dtype, tensorflow_lists.DECIMALS))
    # TensorFlow's own test misses a finite value against an infinite one, so then its lists may be short.
    all_listed = not elided and not (mismatch.nonfinite and "inf" in text[lists.end : lists.end + MAX_OBJECT])
    count = len(listed.places) if mismatch.mismatched is None and all_listed else mismatch.mismatched
    ends = listed.places[0], listed.places[-1]
    return replace(mismatch, mismatched=count, rounding=rounding, first_wrong=ends[0], last_wrong=ends[1]), [listed]


def find(text: str, at: int) -> Report | None:
    header = _HEADER().match(text, at)
    if header is None or not header["rtol"]:
        if ulps := _ULPS().match(text, at):
            notes = (f"numpy prints no values for this assertion: {ulps[0]}.",)
            mismatch = Mismatch("numpy", "unknown", "x", "y", notes=notes, offset=at)
            return Brief(text, ulps.end(), "numpy ULP mismatch", ulps[0], mismatch)
        if header is None:
            return None
    # Source lines quote headers, and numpy's own docstrings hold whole reports.
    if at and not text[at - 1].isspace():
        return None
    if text.find("...", max(0, at - 60), at) >= 0 and ending_at(_DOCTEST(), text, at, 60):
        return None
    after, lists = header.end(), None
    limit = after + MAX_MESSAGE
    while (landmark := _LANDMARK().search(text, after, limit)) and not landmark[0].startswith(_OTHER_REPORTS):
        after = landmark.end()
        if landmark[0].startswith("not "):
            if lists is None and (lists := find_lists(text, landmark.start())):
                after, limit = lists.end, lists.end + MAX_OBJECT
            continue
        report = NumpyReport(text, header, landmark.start(), lists)
        if report.figures or report.arrays:
            return report
    if lists is None:
        return None
    return NumpyReport(text, header, lists.end, lists)


FORMS = (
    Form("Not equal to tolerance rtol=", find),
    Form("Arrays are not ", find, "s are not "),
    Form("Items are not equal", find, "s are not "),
)
