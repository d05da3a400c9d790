"""Finds and reads the numeric mismatches in a failure's text.

A producer is one module with a tuple of `Form`s, and one entry in `_FORMS`.
"""

from collections.abc import Iterator
from itertools import islice

from explorer.evidence.mismatches import (
    approx,
    benchdnn,
    gtest,
    numpy_testing,
    onnxruntime,
    pandas_testing,
    tensorflow,
    tensorflow_cc,
    tflite,
    torch_testing,
    xla,
)
from explorer.evidence.mismatches.report import Form, Report
from explorer.model.evidence import Symptom
from explorer.model.mismatch import Mismatch

__all__ = ["MARKERS", "read_first", "read_mismatches", "sketch_mismatch"]

WINDOW = 1 << 16
"""Characters scanned for markers at a time, so that the inside of a long array is not scanned at all."""

# Of two forms that open alike, the earlier is tried first.
_FORMS = (
    *numpy_testing.FORMS,
    *tensorflow.FORMS,
    *xla.FORMS,
    *torch_testing.FORMS,
    *approx.FORMS,
    *onnxruntime.FORMS,
    *gtest.FORMS,
    *tensorflow_cc.FORMS,
    *tflite.FORMS,
    *pandas_testing.FORMS,
    *benchdnn.FORMS,
)
# What lies between a report and its echo: an exception raised again, a logged copy, pytest's short summary.
_ECHO_SIGNS = ("above exception", "- Captured ", "short test summary info")


def _by_marker() -> dict[str, list[tuple[int, Form]]]:
    """Return the forms of each marker, with the marker's offset in their opening."""
    forms: dict[str, list[tuple[int, Form]]] = {}
    for form in _FORMS:
        marker = form.marker or form.opening
        forms.setdefault(marker, []).append((form.opening.index(marker), form))
    return forms


_BY_MARKER = _by_marker()
MARKERS = tuple(_BY_MARKER)
"""Every report holds one of these at or near its start, flattened or not."""


def sketch_mismatch(text: str, at: int, marker: str) -> Symptom | None:
    """Return the symptom of the report whose `marker` is at `at`, or None if there is no report."""
    report = _report_at(text, at, marker)
    return report.sketch() if report else None


def read_mismatches(text: str) -> list[Mismatch]:
    """Return every mismatch in printed order, without echoes."""
    return read_first(text, None)[0]


def read_first(text: str, most: int | None) -> tuple[list[Mismatch], int]:
    """Return the mismatches of the first `most` reports, and about how many follow, going by their markers."""
    reports, previous_end = _reports(text), 0
    mismatches: list[Mismatch] = []
    for report in tensorflow.join_detached(list(islice(reports, most))):
        mismatch = report.read()
        is_echo = (
            bool(mismatches)
            and any(text.find(sign, previous_end, report.start) >= 0 for sign in _ECHO_SIGNS)
            and mismatch.repeats(mismatches[-1])
        )
        if not is_echo:
            mismatches.append(mismatch)
        previous_end = report.end
    if next(reports, None) is None:
        return mismatches, 0
    before = sum(text.count(marker, 0, previous_end) for marker in MARKERS)
    return mismatches, max(round(len(mismatches) * (sum(map(text.count, MARKERS)) / before - 1)), 1)


def _report_at(text: str, at: int, marker: str) -> Report | None:
    for offset, form in _BY_MARKER[marker]:
        if at >= offset and text.startswith(form.opening, at - offset) and (report := form.find(text, at - offset)):
            return report
    return None


def _reports(text: str) -> Iterator[Report]:
    start = done = 0
    while start < len(text):
        for at, marker in sorted(_hits(text, start, start + WINDOW)):
            if at >= done and (report := _report_at(text, at, marker)):
                yield report
                done = report.end
        start = max(start + WINDOW, done)


def _hits(text: str, start: int, stop: int) -> Iterator[tuple[int, str]]:
    for marker in MARKERS:
        limit = stop + len(marker) - 1
        at = text.find(marker, start, limit)
        while at >= 0:
            yield at, marker
            at = text.find(marker, at + 1, limit)
