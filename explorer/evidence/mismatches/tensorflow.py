"""TensorFlow's Python assertions, where they print apart from numpy's text."""

from collections import deque
from itertools import islice

from explorer.evidence.mismatches.assemble import Table, looks_like, settle
from explorer.evidence.mismatches.numpy_testing import NumpyReport, with_lists
from explorer.evidence.mismatches.printed import read_array
from explorer.evidence.mismatches.report import DIMENSIONS, Form, Report, headline, shapes_differ, symptom
from explorer.evidence.mismatches.tensorflow_lists import Lists, find_lists, read_lists
from explorer.model.evidence import Symptom
from explorer.model.mismatch import Mismatch, flat_position
from explorer.patterns import lazy

MAX_CANDIDATES = 8
"""Detached lists that are tried against one numpy report."""

_SHAPES = lazy(rf"Shape mismatch: expected (\({DIMENSIONS}\)), got (\({DIMENSIONS}\))")


class DetachedLists(Report):
    """TensorFlow 1.x prints its lists to standard output, so they come before or after the exception."""

    def __init__(self, text: str, lists: Lists) -> None:
        super().__init__(text, lists.start, lists.end)
        self.lists = lists

    def sketch(self) -> Symptom:
        return symptom(self.lists.title, headline(None, None, self.lists.array, None), self.text[self.start : self.end])

    def read(self) -> Mismatch:
        rule = "sum" if self.lists.word == "close" else "exact"
        bare = Mismatch("tensorflow", rule, "lhs", "rhs", offset=self.start)
        mismatch, listed = with_lists(bare, self.text, self.lists)
        return settle(mismatch, Table(), listed, "TensorFlow lists only the first and the last wrong elements.")


def join_detached(reports: list[Report]) -> list[Report]:
    """Return the reports with each set of detached lists moved into the numpy report of the same comparison."""
    waiting = deque(report for report in reports if isinstance(report, DetachedLists))
    joined: set[Report] = set()
    for report in reports:
        if waiting and isinstance(report, NumpyReport) and report.lists is None:
            for detached in islice(waiting, MAX_CANDIDATES):
                if _agree(report, detached.lists):
                    report.lists = detached.lists
                    waiting.remove(detached)
                    joined.add(detached)
                    break
    return [report for report in reports if report not in joined]


def _agree(report: NumpyReport, lists: Lists) -> bool:
    """Tell whether nothing in the printed array contradicts the shape or the first value of the lists."""
    if report.word != lists.word:
        return False
    if report.arrays is None or lists.shape is None:
        return True
    lhs, shape = read_array(report.text, report.arrays[0]), lists.shape
    if len(lhs.sizes) != len(shape) or any(size not in (None, own) for size, own in zip(lhs.sizes, shape, strict=True)):
        return False
    listed = read_lists(report.text, lists)[0]
    if listed is None or not listed.places or lhs.keys is not None:
        return True
    position = flat_position(listed.places[0], shape)
    return position >= len(lhs.values) or looks_like(lhs.values[position], listed.lhs[0])


def _find_detached(text: str, at: int) -> Report | None:
    lists = find_lists(text, at) if at == 0 or text[at - 1] not in "'\"" else None
    return DetachedLists(text, lists) if lists else None


def _find_shapes(text: str, at: int) -> Report | None:
    found = _SHAPES().match(text, at)
    if found is None:
        return None
    # What it calls expected is merely the first argument.
    lhs, rhs = f"shape {found[1]}", f"shape {found[2]}"
    return shapes_differ(text, found.span(), "tensorflow", "TensorFlow", ("lhs", "rhs"), lhs, rhs)


FORMS = (
    Form("not close where =", _find_detached, "not close "),
    Form("not close lhs =", _find_detached, "not close "),
    Form("not equal where =", _find_detached, "not equal "),
    Form("not equal lhs =", _find_detached, "not equal "),
    Form("Shape mismatch: expected (", _find_shapes, "mismatch"),
)
