"""What GoogleTest prints after its last test: its totals, the lists that repeat them, and gMock's leaks."""

import re

from explorer.patterns import lazy
from explorer.runners.gtest.scope import LONGEST_PARAMETER, NAME, GTest, current
from explorer.scan.late_failures import fail_waiting
from explorer.scan.scopes import TAIL, Markers, Scan

_RAN = re.compile(rb"\[==========\] (\d{1,9}) tests? from \d{1,9} test \w{4,6} ran\.")
_TRAILER = re.compile(
    rb"(?: \(\d{1,12} ms total\))?\s\[ {1,2}PASSED {1,2}\] (\d{1,9}) tests?\."
    rb"(?:\s\[ {1,2}FAILED {1,2}\] \d{1,9} tests?, listed below:)?"
)
"""The usual closing lines, whose list of failures is only an echo."""
_ECHO = re.compile(rb"\s\[ {1,2}FAILED {1,2}\] (?!\d)" + NAME + rb"(?:(?<=,)( where )|(?<!,)(?=\s))")
_COUNT = re.compile(rb" (PASSED|FAILED|SKIPPED) {1,2}\] (\d{1,9}) (?:tests?|TESTS?)\b(?:, listed below:|\.)?")
_LEAKED = lazy(rb"ERROR: \d{1,9} leaked mock objects? found at program exit\.")
_WHERE = b", where "
_AFTER_PARAMETER = re.compile(rb"\s\[ {1,2}FAILED {1,2}\] |\s{1,3}\d{1,9} FAILED TEST")


def _ran(scan: Scan, at: int) -> int:
    match = _RAN.match(scan.text, at)
    if not match or not (scope := current(scan, at)) or scope.quoting:
        return 0
    start = scan.raw(at)
    if scope.test:
        scan.interrupted(scope, scope.test[0], scope.test[2], start, "died")
    elif scope.report is not None:
        scope.end_stray(scan, start)
    if scope.tallies.waiting:  # they were not absltest's after all
        for draft in scope.tallies.waiting:
            draft.runner = "gtest"
            scope.tallies.failed.add((draft.test or "").encode())
        fail_waiting(scan, scope, "finished")
    if scope.tagged and not scope.headed:
        scan.no_beginning(scope)
    scope.test, scope.report, scope.ended, scope.ran = None, None, True, int(match[1])
    end = match.end()
    if scope.headed and scan.bulk and (usual := _TRAILER.match(scan.text, end, scan.limit)):
        scope.totals[b"PASSED"], end = int(usual[1]), _past_echoes(scan, usual.end())
    scope.run.last = scan.raw(end)
    return end


def _past_echoes(scan: Scan, at: int) -> int:
    while echo := _ECHO.match(scan.text, at, scan.limit):
        at = _past_parameter(scan.text, echo.end()) if echo[2] else echo.end()
    return at


def trailer(scan: Scan, scope: GTest, at: int, name: bytes, end: int) -> int:
    """The closing lists are echoes, apart from failures whose own lines were cut away."""
    if name.isdigit():
        return _count(scan, at)
    cut = not (scope.headed or scope.sentences)
    if cut and name not in scope.tallies.failed and b"." in name and scan.text.startswith(b" FAILED", at):
        scope.tallies.failed.add(name)
        scan.fail(scope, scan.draft(scope, name, "failed", scan.raw(at), scan.raw(end)))
    end = _past_parameter(scan.text, end) if scan.text[end - len(_WHERE) : end] == _WHERE else end
    scope.run.last = scan.raw(end)
    return end


def _past_parameter(text: bytes, at: int) -> int:
    """Skip a parameter's value, which may look like anything, if the closing list goes on right after it."""
    stop = text.find(b" FAILED ", at, at + LONGEST_PARAMETER)
    rest = _AFTER_PARAMETER.search(text, max(at, stop - 12), stop + 13) if stop >= 0 else None
    if not rest or 10 in (value := text[at : rest.start()]) or b"====" in value:
        return at
    return rest.start()


def _count(scan: Scan, at: int) -> int:
    scope, count = scan.find(GTest), _COUNT.match(scan.text, at)
    if not scope or not scope.ended or not count:
        return 0
    scope.totals[count[1]], scope.run.last = int(count[2]), scan.raw(count.end())
    return count.end()


def _leaked(scan: Scan, at: int) -> int:
    """gMock fails the program after its totals. Under a harness, the harness's verdict reports that."""
    scope = scan.find(GTest)
    if not scope or not scope.ended or not scope.owns_run or not (line := _LEAKED().match(scan.text, at)):
        return 0
    end = scan.raw(line.end())
    scan.fail(scope, scan.draft(scope, None, "error", max(scope.run.last, end - TAIL), end))
    scope.run.last = end
    return line.end()


MARKERS: Markers = (
    (b"[==========] ", _ran),
    *((tag, _count) for tag in (b" PASSED ] ", b" PASSED  ] ", b" SKIPPED  ] ")),
    (b"ERROR: ", _leaked),
)
