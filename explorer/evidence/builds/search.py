"""Finds build errors and the marks of steps in a stretch of clean text.

It keeps no state. A line belongs to the stretch in which it begins, so no answer depends on where a log is divided.
"""

from collections.abc import Iterator
from typing import NamedTuple

from explorer.evidence.builds import describe, diagnostics, marks
from explorer.evidence.builds.diagnostics import LONGEST_LINE, MOST_LINES
from explorer.evidence.builds.flattened import is_flat, with_lines
from explorer.evidence.wording import Evidence
from explorer.model.evidence import Symptom
from explorer.model.jobs import Mark, Says
from explorer.patterns import lazy

BEFORE, AFTER = 6 << 10, 10 << 10
"""How much text around its own line an error may have. Every window holds this much."""
_FLAT_BEFORE, _FLAT_AFTER = 1500, 2500

_MARKER_REACH = 1000
"""How far into its line a marker may lie."""

_IN_A_SENTENCE = lazy(rb"(?:(?<=[A-Za-z] )|(?<=[A-Za-z]))error: (?!could not c|failed to |no matching)")
"""Programs log these words all the time. Only rustc's, which begin a line, have no other marker."""
_TRAVIS_COMMAND = lazy(rb"travis_time:start:\w{1,20}\s{0,9}\$ (\S[^\n]{0,300})")
# A script may open groups and timers too. The service's own are followed by the step's settings.
_END_GROUP = b"##[endgroup]"
_SETTINGS = lazy(rb"\s(?:shell|with|env):\s")


class Error(NamedTuple):
    start: int
    end: int
    symptom: Symptom


def search(text: bytes, begin: int, end: int) -> Iterator[Error | Mark]:
    """Yield what the lines hold that begin in `text[begin:end]`."""
    stretch, done = memoryview(text)[begin : end + _MARKER_REACH], -1
    for at in sorted([begin + hit[1] for table in (diagnostics.TABLE, marks.TABLE) for hit in table.hits(stretch)]):
        if _IN_A_SENTENCE().match(text, at):
            continue
        view, origin = text, 0
        start = text.rfind(b"\n", max(0, at - _MARKER_REACH), at) + 1
        if not start and _is_flat_at(text, at):
            origin = max(0, at - _FLAT_BEFORE)
            view = with_lines(text[origin : at + _FLAT_AFTER])
            start = origin + view.rfind(b"\n", 0, at - origin) + 1
        if start > done and begin <= start < end and at - start <= _MARKER_REACH:
            done = start
            if found := _read_line(view, start - origin):
                yield found._replace(start=found.start + origin, end=found.end + origin)


def _is_flat_at(text: bytes, at: int) -> bool:
    if len(text) < LONGEST_LINE:
        return is_flat(text)
    return text.find(b"\n", max(0, at - LONGEST_LINE), min(at + LONGEST_LINE, len(text) - 1)) < 0


def first_error(text: str) -> Evidence | None:
    """Read the first error in the text of a failure to build."""
    data = text.encode(errors="replace")
    lines = (with_lines(data).decode() if is_flat(data) else text).split("\n")
    error = next(diagnostics.errors(lines), None) or next(diagnostics.errors(lines, failed=True), None)
    return describe.evidence(error) if error else None


def _read_line(text: bytes, start: int) -> Error | Mark | None:
    own = text[start : start + LONGEST_LINE].partition(b"\n")[0]
    line = own.decode(errors="replace")
    if diagnostics.may_be_error(line) and (error := _read_error(text, start)):
        return error
    mark = marks.mark_in(line, start, start + len(own))
    return _confirmed(mark, text) if mark and mark.says is Says.BEGAN else mark


def _read_error(text: bytes, start: int) -> Error | Mark | None:
    above = text[max(0, start - BEFORE) : start].rsplit(b"\n", MOST_LINES + 1)[start > BEFORE : -1][-MOST_LINES:]
    raw = above + text[start : start + AFTER].split(b"\n", MOST_LINES + 2)[: MOST_LINES + 2]
    error = diagnostics.error_at([line.decode(errors="replace") for line in raw], len(above))
    if not error:
        return None
    first = start - sum(len(line) + 1 for line in raw[error.first : error.head])
    stop = start + sum(len(line) + 1 for line in raw[error.head : error.stop])
    if error.relays:
        return Mark(Says.GAVE_UP, first, min(stop, len(text)), error.said)
    return Error(first, min(stop, len(text)), describe.evidence(error).symptom)


def _confirmed(mark: Mark, text: bytes) -> Mark | None:
    """Tell the service's own steps from those of a script. A step's output begins after its settings."""
    if "travis_time:" in mark.line:
        found = _TRAVIS_COMMAND().search(text, mark.start, mark.end + 400)
        return found and mark._replace(end=found.end(), command=found[1].decode(errors="replace").strip())
    if mark.line.startswith("##[group]") and (end := text.find(_END_GROUP, mark.end, mark.start + AFTER)) >= 0:
        return mark._replace(end=end + len(_END_GROUP)) if _SETTINGS().search(text, mark.end, end) else None
    return mark
