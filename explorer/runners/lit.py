"""LLVM's lit. A test's details follow its result line."""

import re

from explorer.model.runs import FAILING, STATUS_CODES
from explorer.patterns import TOKEN, lazy
from explorer.runners.harness import Entry, Harness, current
from explorer.runners.rerun import exactly
from explorer.scan import fallbacks
from explorer.scan.cursor import LOOK_AHEAD, series_of
from explorer.scan.runner import Runner
from explorer.scan.scopes import Level, Scan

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
_CODES = {word: STATUS_CODES[status] for word, status in _STATUSES.items() if status not in FAILING}
_UNEVENTFUL = series_of(
    rb"\s(" + b"|".join(_CODES) + rb"): ([ -9;-\xff]{1,200} :: " + TOKEN + rb"{1,2000})(?<!:) \(\d{1,9} of \d{1,9}\)"
    rb"(?=\s(?:" + b"|".join(_STATUSES) + rb"): [ -9;-\xff]{1,200} :: )"
)
"""Results that did not fail, and that the next result follows at once."""
_BEGIN = lazy(rb"-- Testing: \d")
_LIST = lazy(rb" Tests \((\d{1,9})\):")
_FAILED_LISTS = {b"Failed": "failed", b"Failing": "failed", b"Unresolved": "error", b"Timed Out": "timeout"}
_LISTED = lazy(rb"\n {1,9}([^\n:]{1,200} :: [^\n]{1,2000})| ([^\s:]{1,200} :: \S{1,2000})")
_TOTAL = lazy(rb"\s{1,9}([A-Z][A-Za-z ]{3,24}?) {0,24}: {1,12}(\d{1,9})(?: \([\d.]{1,7}%\))?")
_DISCOVERED = lazy(rb"(?:Testing Time: [\d.]{1,20}s|(?=Total))(?:\s{0,9}Total Discovered Tests: \d{1,9})?")
_MARGIN = lazy(r"(?m)(?:^|(?<= ))# \|(?: |$)")


def _unwrap(text: str) -> str:
    """Remove the margin that lit's shell puts before a tool's output."""
    return _MARGIN().sub("", text)


def _begin(scan: Scan, at: int) -> int:
    scope = scan.find(Lit)
    quoted = scope and scope.entry and scope.entry.status != "passed"
    if _BEGIN().match(scan.text, at) and not quoted and (scope := current(scan, Lit, at, fresh=True)):
        scope.headed = True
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
    if not scope.headed and status in _FAILED_LISTS.values():
        scope.failed.setdefault(status, set()).add(scope.entry.name)
    scope.run.last = line[1]
    columns, end = scan.series(_UNEVENTFUL, rest.end()) if status not in FAILING else ([], 0)
    if not columns:
        return rest.end()
    scope.add_entries(scan, columns[1], b"".join(map(_CODES.__getitem__, columns[0])), (), end)
    return end


def _lists(scan: Scan, at: int) -> int:
    """The closing lists, such as `Failed Tests (2):`, are echoes, apart from failures whose lines were cut away."""
    text, scope = scan.text, scan.find(Lit)
    if not (title := _LIST().match(text, at)):
        return 0
    status = next((status for word, status in _FAILED_LISTS.items() if text.endswith(word, 0, at)), None)
    if status and not scope and _LISTED().match(text, title.end()):
        scope = current(scan, Lit, scan.line_start(at))
    if not scope:
        return 0
    scope.finish(scan, scan.raw(scan.line_start(at)))
    if not status or scope.headed or scope.ended:
        return 0
    missing, end = int(title[1]) - len(scope.failed.get(status, ())), title.end()
    if missing > 0:
        scan.no_beginning(scope)
    while missing > 0 and (row := _LISTED().match(text, end, at + LOOK_AHEAD)):
        name, end = (row[1] or row[2]).rstrip(), row.end()
        if name not in scope.failed.get(status, ()):
            scope.listed(scan, name, status, end - len(row[1] or row[2]), end)
            missing -= 1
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
        totals["passed"] = min(totals["passed"], scope.tallies.counts.get("passed") or totals["passed"])
        scan.check_totals(scope, totals, scope.run.last)
    if totals["xpassed"]:
        scan.failed_anyway(scope, "a test passed unexpectedly", scope.run.last)
    return end


class Lit(Harness):
    NAME = "lit"
    INSIDE = ((b"Testing Time: ", _totals), (b"Total Discovered Tests: ", _totals))

    def __init__(self, start: int) -> None:
        super().__init__(start)
        self.failed: dict[str, set[bytes]] = {}
        """By status, the failures of a run whose header is missing."""


RUNNER = Runner(
    "lit",
    Level.ENTRY,
    markers=((b"-- Testing: ", _begin), (b" :: ", _result), (b" Tests (", _lists)),
    entry_signs=(b" :: ",),
    signs=(rb"-- Testing: ",),
    whole_lines=(rb"\*{20}(?! TEST)",),
    line_starts=(rb"(?:PASS|XFAIL|UNSUPPORTED): ",),
    unwrap=_unwrap,
    rerun=lambda subject: ["lit", "-v", f"--filter={exactly(subject.test)}", "."] if subject.test else None,
)
