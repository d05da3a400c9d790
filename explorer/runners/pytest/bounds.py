"""Where a pytest session begins and ends."""

import re

from explorer.patterns import lazy
from explorer.runners.pytest.joining import STATUSES
from explorer.runners.pytest.progress import PROGRESS_INSIDE, PROGRESS_MARKERS
from explorer.runners.pytest.reports import REPORT_INSIDE, REPORT_MARKERS, rule_start
from explorer.runners.pytest.session import SUMMARY, Session, current
from explorer.scan.scopes import Markers, Scan

HEADER = b" test session starts "
_ROOT = lazy(rb"rootdir: ([^\s,]{1,1000})")
_WORKERS = lazy(rb"scheduling tests via |created: \d{1,4}/\d{1,4} workers?|\d{1,4} workers? \[\d|gw0 \[\d")
_COUNT = rb"\d{1,9} (?:subtests? )?[a-z][a-z-]{3,24}"
_COUNTS_BEFORE = lazy(rb"(?<!\S)(?:" + _COUNT + rb"(?:, " + _COUNT + rb"){0,15}|no tests ran)\Z")
_DURATION = rb" in \d{1,9}\.\d{1,3}(?:s| seconds)(?!\w)"
_FINAL = lazy(rb"(?: (?:passed|skipped|deselected)(?:, " + _COUNT + rb"){0,15})?(" + _DURATION + rb")")
_TOTALS = {b"errors": "error", b"error": "error", b"rerun": "failed"} | {s.encode(): s for s in STATUSES.values()}


def _session(scan: Scan, at: int) -> int:
    text, scope = scan.text, scan.find(Session)
    if not text.endswith(b"=", 0, at):
        return 0
    if scope and scope.quoting and scope.section != SUMMARY:
        scope.depth += 1
    elif not scan.quoted() or (scope and scope.quoting):
        begin = rule_start(text, at)
        scope = scan.open(Session(scan.raw(begin), 0, headed=True))
        scope.run.last, scope.unprefixed = scope.start, text[begin - 1 : begin] in b"\n"
        reach = text.find(HEADER, at + 1, at + 3000)
        reach = at + 3000 if reach < 0 else reach
        if root := _ROOT().search(text, at, reach):
            scope.root = root[1]
        head = text[at:reach]
        if (b" worker" in head or b"gw0 [" in head or b"scheduling " in head) and _WORKERS().search(head):
            scope.distributed = True
    return at + len(HEADER)


def _final(scan: Scan, at: int) -> int:
    text = scan.text
    match = _FINAL().match(text, at)
    counts = match and _COUNTS_BEFORE().search(text, max(0, match.start(1) - 300), match.start(1))
    if not match or not counts:
        return 0
    begin, scope = counts.start(), scan.find(Session)
    lead = text[max(0, begin - 2) : begin]
    if lead != b"= ":
        # Only -q leaves the rule out, and it prints no header; so elsewhere a test printed these words.
        if scope and scope.headed and not scope.ended and (scope.section != SUMMARY or scan.is_flat(at)):
            return 0
        if begin and not lead.endswith(b"\n") and not scan.is_flat(at):
            return 0
    if scope and scope.depth:
        scope.depth -= 1
        return match.end()
    if not (scope := current(scan, begin)):
        return 0
    scope.move_on(scan, scan.raw(rule_start(text, begin - 1) if lead == b"= " else begin))
    scope.run.last = scan.raw(match.end())
    totals = dict.fromkeys(_TOTALS.values(), 0)
    for count, _, word in (part.partition(b" ") for part in counts[0].split(b", ")):
        if word in _TOTALS:
            totals[_TOTALS[word]] += int(count)
    reruns = sum(map(int, re.findall(rb"(\d+) rerun", counts[0])))
    scope.emit(scan, "finished", None if reruns else totals["failed"] + totals["error"])
    if not scope.run.repeats:  # they were only letters
        totals["failed"] -= reruns
    scan.check_totals(scope, totals, scope.run.last, uncounted=scope.folded, all_passes=not scope.recovered)
    if scope.uncovered:
        scan.failed_anyway(scope, "its coverage is below the required share", scope.run.last)
    scope.ended, scope.quoting = True, False
    return match.end()


def _no_tests(scan: Scan, at: int) -> int:
    return _final(scan, scan.text.find(b" in ", at))


def _stopped(scan: Scan, at: int) -> int:
    """The totals of a session that was stopped look like any others, though tests were left out."""
    if (scope := scan.live(Session)) and not scope.depth and not scope.stopped:
        scope.stopped = True
        scan.note("cut", "pytest was stopped before it had run every test", scan.raw(at))
    return 0


def _uncovered(scan: Scan, at: int) -> int:
    scope = scan.find(Session)
    if scope and not scope.depth:
        scope.uncovered = True
    return 0


# The handlers need the class, so it is given its markers here.
Session.INSIDE = (
    *PROGRESS_INSIDE,
    *REPORT_INSIDE,
    (b" in ", _final),
    (b"FAIL Required test coverage ", _uncovered),
    *((words, _stopped) for words in (b"! KeyboardInterrupt !", b"! _pytest.outcomes.Exit: ", b"INTERNALERROR> ")),
)
MARKERS: Markers = (
    (HEADER, _session),
    *PROGRESS_MARKERS,
    *REPORT_MARKERS,
    *((word, _final) for word in (b" passed", b" skipped", b" deselected")),
    (b" ran in ", _no_tests),
)
