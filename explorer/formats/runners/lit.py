"""LLVM's lit. A test's details follow its result line."""

import re

from explorer.formats import fallbacks
from explorer.formats.patterns import lazy
from explorer.formats.runners.harness import Entry, Harness, current
from explorer.formats.scan import Markers, Scan

_STATUSES = {
    b"PASS": "passed",
    b"FLAKYPASS": "passed",
    b"FIXED": "passed",
    b"XFAIL": "xfailed",
    b"XPASS": "xpassed",
    b"FAIL": "failed",
    b"UNRESOLVED": "error",
    b"TIMEOUT": "timeout",
    b"UNSUPPORTED": "skipped",
    b"SKIPPED": "skipped",
    b"EXCLUDED": "skipped",
}
_TOTALS = {
    b"Passed": "passed",
    b"Passed With Retry": "passed",
    b"Expected Passes": "passed",
    b"Expectedly Failed": "xfailed",
    b"Expected Failures": "xfailed",
    b"Unexpectedly Passed": "xpassed",
    b"Failed": "failed",
    b"Unexpected Failures": "failed",
    b"Unresolved": "error",
    b"Timed Out": "failed",
    b"Unsupported": "skipped",
    b"Skipped": "skipped",
    b"Excluded": "skipped",
}
_CODE = lazy(rb"(?<![A-Z])(" + b"|".join(_STATUSES) + rb"): ([^\n:]{1,200})\Z")
_REST = lazy(rb" :: ((?:(?!: )[^\n]){1,2000}?) \(\d{1,9} of \d{1,9}(?:, \d{1,9} of \d{1,9} attempts)?\)")
_BEGIN = lazy(rb"-- Testing: \d")
_LIST = lazy(rb" Tests \(\d{1,9}\):")
_TOTAL = lazy(rb"\s{1,9}([A-Z][A-Za-z ]{3,24}?) {0,24}: {1,12}(\d{1,9})(?: \([\d.]{1,7}%\))?")
_DISCOVERED = lazy(rb"Testing Time: [\d.]{1,20}s(?:\s{1,9}Total Discovered Tests: \d{1,9})?")
_MARGIN = lazy(r"(?m)(?:^|(?<= ))# \|(?: |$)")


def unwrap(text: str) -> str:
    """Remove the margin that lit's shell puts before a tool's output."""
    return _MARGIN().sub("", text)


def _begin(scan: Scan, at: int) -> int:
    scope = scan.find(Lit)
    if _BEGIN().match(scan.text, at) and not (scope and scope.entry and scope.entry.status != "passed"):
        current(scan, Lit, at, fresh=True)
    return 0


def _result(scan: Scan, at: int) -> int:
    text = scan.text
    rest = _REST().match(text, at)
    code = rest and _CODE().search(text, max(0, at - 220), at)
    # lit's own tests print the results of another lit behind a margin.
    if not rest or not code or text.endswith(b"| ", 0, code.start()) or not (scope := current(scan, Lit, code.start())):
        return 0
    line, status = (scan.raw(code.start()), scan.raw(rest.end())), _STATUSES[code[1]]
    scope.finish(scan, line[0])
    fallback = fallbacks.TIMED_OUT if status == "timeout" else fallbacks.NO_MESSAGE
    scope.entry = Entry(text[code.start(2) : rest.end(1)], status, None, line, line[0], scope.stream, fallback)
    scope.run.last = line[1]
    return rest.end()


def _lists(scan: Scan, at: int) -> int:
    """The closing lists, such as `Failed Tests (2):`, are echoes."""
    if (scope := scan.find(Lit)) and _LIST().match(scan.text, at):
        scope.finish(scan, scan.raw(scan.line_start(at)))
    return 0


def _totals(scan: Scan, at: int) -> int:
    text, scope = scan.text, scan.find(Lit)
    match: re.Match[bytes] | None = _DISCOVERED().match(text, at)
    if not match or not scope or scope.ended or text.endswith(b"| ", 0, at):
        return 0
    scope.finish(scan, scan.raw(at))
    totals, end = dict.fromkeys(_TOTALS.values(), 0), match.end()
    while (match := _TOTAL().match(text, end)) and match[1] in _TOTALS and end < at + 2000:
        totals[_TOTALS[match[1]]] += int(match[2])
        end = match.end()
    scope.run.last, scope.ended = scan.raw(end), True
    if any(totals.values()):
        # One result line may stand for a whole shard of GoogleTest cases, which the totals count one by one.
        totals["passed"] = min(totals["passed"], scope.counts.get("passed") or totals["passed"])
        scan.check_totals(scope, totals, scope.run.last)
    return end


class Lit(Harness):
    NAME = "lit"
    INSIDE = ((b" Tests (", _lists), (b"Testing Time: ", _totals))


MARKERS: Markers = ((b"-- Testing: ", _begin), (b" :: ", _result))
