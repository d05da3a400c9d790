"""Traces and mismatches in a log with no runner."""

from functools import cache, partial

from explorer.patterns import lazy
from explorer.runners.bazel.attempts import Attempt
from explorer.runners.fatal_lines import crash_start
from explorer.scan import fallbacks
from explorer.scan.cursor import FLAT_LINE, LOOK_AHEAD
from explorer.scan.events import Keep
from explorer.scan.runner import Runner
from explorer.scan.scopes import Markers, Scan, Scope

_TRACEBACK = b"Traceback (most recent call last)"
_CHAINED = (b"following exception:", b"another exception occurred:", b"|", b"the following error:", b"Original")
"""What comes before a traceback that is part of another: in a chain, a group, or the message of a worker's error."""
_ERROR, _LONGEST_COMPLAINT = b": error: ", 160
_DIRECTIVE = lazy(rb"\d: error: [\w-]{1,80}: (?:\w{1,20} string|is not on|is on the)")
_TVM_FRAME = lazy(rb":?\s+(?:E\s+)?(?:\d{1,4}: |\[bt\] )")
_MARGIN = b"E   "
_RAISED = rb"E +(?:assert |[\w.]{0,200}(?:Error|Exception|Failed)(?::|$))"
# What `grep` leaves is one exception after another.
_REPORT = lazy(rb"(?m)%b.*(?:\n(?=%b)|(?:\nE(?: .*)?$)*(?:\n{1,2}\S{1,500}:\d+: \w+$)?)" % (_RAISED, _RAISED))
_ENTRY = lazy(rb"(?m)^(?:> |\S{1,500}:\d+: in )(?:.*\n)(?: .*\n){0,8}\Z")
_LONGEST_FATAL = 6000
LONGEST_TRACE = 64 << 10
LONGEST_MISMATCH = 64 << 20
"""Nothing marks the end of a report, so its text runs to the next report or to these limits."""


class Loose(Scope):
    NAME = "text"
    STAND_IN = True

    def __init__(self, start: int) -> None:
        super().__init__(start)
        self.report = start
        self.seen: set[bytes] = set()
        self.mismatch = False
        self.stop = 0
        """Where the report ends, if its form shows that."""

    def close(self, scan: Scan, end: int, why: str) -> None:
        end = min(self.stop or end, end, self.report + (LONGEST_MISMATCH if self.mismatch else LONGEST_TRACE))
        draft = scan.draft(self, None, "failed" if self.mismatch else "error", self.report, end, fallbacks.NO_MESSAGE)
        draft.keep = Keep.LOOSE
        scan.records.add_failure(draft)

    def continues(self, marker: bytes, mismatch: bool, lead: bytes, offset: int) -> bool:
        """Say whether a marker is a further part of the report at hand."""
        if self.stop:
            return offset < self.stop
        if marker == _MARGIN:
            return False
        if marker.startswith(_TRACEBACK):
            return lead.rstrip().endswith(_CHAINED) or lead.endswith(b"Exception Group ")
        if marker == _ERROR and self.mismatch:
            return False
        if marker in self.seen or offset - self.report > (LONGEST_MISMATCH if self.mismatch else LONGEST_TRACE):
            return False
        return mismatch or not (self.mismatch or any(seen.startswith(_TRACEBACK) for seen in self.seen))


def _evidence(marker: bytes, mismatch: bool, scan: Scan, at: int) -> int:
    after = at + len(marker)
    if scan.state.runner_seen or scan.text[after : after + len(marker) + 2].lstrip().startswith(marker.strip()):
        return 0  # a marker that only another follows reports nothing
    if marker.startswith(_TRACEBACK) and _TVM_FRAME().match(scan.text, after):
        return 0
    start = scan.raw(at if marker == _MARGIN else scan.line_start(at))
    scope = scan.find(Loose)
    in_fatal_line = marker.startswith(b"] ") and not scan.is_flat(at)
    if not (mismatch or marker in (_TRACEBACK, _MARGIN) or in_fatal_line):
        start = crash_start(scan, start, max(scope.report + 1 if scope else 0, start - _LONGEST_FATAL))
    if not scope or scope.stream != scan.stream:
        scope = scan.open(Loose(start))
    elif not scope.continues(marker, mismatch, scan.text[max(0, at - 100) : at], start) and start > scope.report:
        scope.close(scan, start, "died")
        scope.report, scope.seen, scope.mismatch, scope.stop = start, set(), False, 0
    scope.seen.add(marker)
    scope.mismatch |= mismatch
    return at + 1


def _filecheck(scan: Scan, at: int) -> int:
    """FileCheck run by hand. Its report begins at the place of the directive, well before its complaint."""
    error = scan.text.rfind(_ERROR, max(0, at - _LONGEST_COMPLAINT), at)
    return _evidence(_ERROR, True, scan, error) if error > 0 and _DIRECTIVE().match(scan.text, error - 1) else 0


def _pasted(scan: Scan, at: int) -> int:
    """The `E` lines of a pytest report, copied without its title. The lines around them give the place."""
    text, scope = scan.text, scan.find(Loose)
    if (at and text[at - 1] != ord("\n")) or (scope and scan.raw(at) < scope.stop):
        return 0
    if not (report := _REPORT().match(text, at, at + LOOK_AHEAD)):
        return 0
    entry = _ENTRY().search(text, max(0, at - FLAT_LINE), at)
    if _evidence(_MARGIN, False, scan, entry.start() if entry else at) and (scope := scan.find(Loose)):
        scope.stop = scan.raw(report.end()) if report.end() < at + LOOK_AHEAD else 0
    return at + 1


def _outside(scan: Scan, at: int) -> int:
    """Count the tracebacks that no run holds, so that they are not passed over in silence."""
    if scan.state.runner_seen and not scan.state.streamed and all(scope.ended for scope in scan.scopes):
        scan.note("outside", "", scan.raw(at))
    return 0


def _raced(scan: Scan, at: int) -> int:
    """ThreadSanitizer lets the tests go on and pass, and fails the program after its totals."""
    if scan.text[max(0, at - 40) : at].rstrip(b"0123456789").endswith(b"ThreadSanitizer: reported "):
        if attempt := scan.find(Attempt):
            attempt.raced = True
        for scope in scan.scopes:
            if scope.ended:
                scan.failed_anyway(scope, "ThreadSanitizer reported warnings", scan.raw(at))
    return 0


@cache
def _markers() -> Markers:
    """Return the markers of evidence, which matter only until a runner is seen."""
    from explorer.evidence.accuracy import MARKERS as ACCURACY
    from explorer.evidence.filecheck import COMPLAINTS
    from explorer.evidence.mismatches import MARKERS as MISMATCHES
    from explorer.evidence.symptom import OPENERS

    found = {text.encode(): text not in OPENERS for text in (*OPENERS, *MISMATCHES, *ACCURACY)}
    return (
        *((marker, partial(_evidence, marker, mismatch)) for marker, mismatch in found.items()),
        *((text.encode(), _filecheck) for text in COMPLAINTS),
        (_MARGIN, _pasted),
    )


RUNNER = Runner(
    "text",
    markers=((_TRACEBACK, _outside), (b" warnings", _raced)),
    until_seen=_markers,
    signs=(rb"Traceback \(most recent call last\)|Mismatched elements: |Fatal Python error: |ERROR: \w+Sanitizer",),
    stand_in=True,
)
