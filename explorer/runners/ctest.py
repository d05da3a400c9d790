"""CTest. With --output-on-failure a test's output follows its result; with -V it comes first, tagged by number."""

import re
from collections.abc import Iterator
from operator import eq

from explorer.model.runs import FAILING, STATUS_CODES
from explorer.patterns import TOKEN, lazy
from explorer.runners.ctest_tags import untag_gtest
from explorer.runners.harness import Entry, Harness, current
from explorer.runners.rerun import exactly
from explorer.scan import fallbacks
from explorer.scan.cursor import LOOK_AHEAD, series_of
from explorer.scan.events import milliseconds
from explorer.scan.runner import Runner, Subject, Words
from explorer.scan.scopes import Level, Scan

_RESULT = lazy(
    rb" Test {1,9}#(\d{1,9}): ((?:(?! Test {1,9}#\d)[^\n]){1,2000}?)(?: \.{0,500}|\.{3,500})"
    rb"(?: {1,9}(Passed)|([\w ]{0,40})\*\*\*(Failed|Timeout|Skipped|Not Run \(Disabled\)|Not Run|Exception))"
    rb"((?s:.){0,2000}?)(\d{1,9}\.\d\d) sec"
)
_START = lazy(rb"Start {1,9}(\d{1,9}): (?=([^\n]{1,2000}))")
_CODES = {b" Passed": STATUS_CODES["passed"], b"***Skipped": STATUS_CODES["skipped"]}
_UNEVENTFUL = series_of(
    rb"\s{1,30}Start {1,9}(\d{1,9}): [^\n#:]{1,2000}(?:::[^\n#:]{1,2000}){0,20}\s{1,9}\d{1,9}/\d{1,9} Test {1,9}"
    rb"#(\d{1,9}): (" + TOKEN + rb"{1,2000}(?: [^\s.*#]\S{0,200}){0,40}) \.{1,500} {0,8}( Passed|\*\*\*Skipped)"
    rb" {1,9}(\d{1,9}\.\d\d) sec(?=\s{1,30}Start {1,9}\d{1,9}: .)"
)
_PROGRESS = lazy(rb"\s0/\d{1,9} Test {1,9}#\d")
"""On a terminal, --progress prints this in place of `Start`, and no result for an entry that passes."""
_TOTALS = lazy(rb"% tests passed(?:, (\d{1,9}) tests failed)? out of (\d{1,9})")
_LIST = b"The following tests FAILED:"
_LISTED = lazy(
    rb"\s{1,20}(\d{1,9}) - ([^\n]{1,2000}?) "
    rb"\((Failed|Timeout|Not Run|SEGFAULT|ILLEGAL|INTERRUPT|NUMERICAL|OTHER_FAULT|BAD_COMMAND"
    rb"|(?:Subprocess|Child) \w{1,20}|Exit code 0x\w{1,8}\s?|SIG[A-Z]{2,6}|Bus error)\)"
    rb"(?: {2,500}[^\n]{1,500})?"
)
_DISABLED = b"Not Run (Disabled)"
"""The totals leave these out."""
_STATUSES = {
    b"Passed": "passed",
    b"Failed": "failed",
    b"Timeout": "timeout",
    b"Skipped": "skipped",
    _DISABLED: "skipped",
    b"Not Run": "failed",
    b"Exception": "crashed",
}


def _entry_before(text: bytes, stream: str) -> bytes | None:
    """Return the name of the entry whose output follows some text. Under -V, `stream` is its number."""
    flat = b"\n" not in text
    named = [
        (found.start(), found[2].split()[0] if flat and pattern is _START else found[2].rstrip())
        for pattern in (_RESULT, _START)
        for found in pattern().finditer(text)
        if not stream.isdigit() or found[1] == stream.encode()
    ]
    return max(named)[1] if named else None


def _project(scan: Scan, at: int) -> int:
    """A test may run CTest itself, so a project begins only where none is live."""
    if scan.text[at - 1 : at].strip() or scan.live(CTest):
        return 0
    progress = _PROGRESS().search(scan.text, at, at + 2000)
    if (progress or scan.text.find(b"Start ", at, at + 2000) >= 0) and (opened := current(scan, CTest, at)):
        opened.headed, opened.hides_passes = True, bool(progress)
    return 0


def _project_in_line(scan: Scan, at: int) -> int:
    return _project(scan, at + 1) if scan.text.startswith(b"project ", at + 6) else 0


def _start(scan: Scan, at: int) -> int:
    match, scope = _START().match(scan.text, at), scan.live(CTest)
    if not match or not scope or scan.stream != scope.stream:
        return 0
    scope.finish(scan, scan.raw(at))
    scope.run.repeats |= match[1] == scope.last_judged
    scope.begin(scan, match)
    scope.run.last = scan.raw(at)
    return match.start(2)


def _command(scan: Scan, at: int) -> int:
    if scope := scan.find(CTest):
        scope.verbose = True
    return 0


def _result(scan: Scan, at: int) -> int:
    match = _RESULT().match(scan.text, at)
    begin = scan.line_start(at) if match else 0
    scope = current(scan, CTest, begin) if match else None
    if not match or not scope:
        return 0
    number, name, passed, cause, word, detail, seconds = match.groups()
    line, status = (scan.raw(begin), scan.raw(match.end())), _STATUSES[passed or word]
    scope.finish(scan, line[0])
    if scope.hides_passes and status in FAILING:
        scope.run.repeats |= number in scope.failing
        scope.failing[number] = name
    if scope.hides_passes or not scope.headed:
        scope.judged.add(number)
        scope.disabled += word == _DISABLED
    scope.last_judged = number
    _, start = scope.tallies.end(number) or (name, line[0])
    entry = scope.entry = Entry(name, status, float(seconds), line, line[0], scope.stream)
    said = b" ".join((cause or b"").split() + detail.strip(b": ").split()).decode(errors="replace")[:200]
    if status == "timeout":
        entry.fallback = fallbacks.TIMED_OUT
    elif status == "crashed" or word == b"Not Run":
        entry.fallback = fallbacks.ctest_result("crash" if status == "crashed" else "unknown", said or word.decode())
    if scope.verbose:
        entry.start, entry.stream = start, scope.stream if scan.is_flat(at) else number.decode()
        scope.finish(scan, line[0])
    scope.run.last = line[1]
    in_bulk = status not in FAILING and scope.headed and not (scope.verbose or scope.hides_passes)
    return _take_passes(scan, scope, match.end()) if in_bulk else match.end()


def _take_passes(scan: Scan, scope: "CTest", at: int) -> int:
    """Take in bulk the lines in which an entry starts and then one, in parallel runs another, ends without output."""
    columns, end = scan.series(_UNEVENTFUL, at)
    if not columns:
        return at
    begun, judged, names, words, seconds = columns
    times = {said: milliseconds(float(said)) for said in set(seconds)}
    scope.add_entries(scan, names, b"".join(map(_CODES.__getitem__, words)), list(map(times.__getitem__, seconds)), end)
    scope.run.repeats |= any(map(eq, begun, (scope.last_judged, *judged)))
    scope.last_judged = judged[-1]
    for number in scope.tallies.still_running(begun, judged):
        at = scan.text.index(b" %b: " % number, at)
        if line := _START().match(scan.text, scan.text.rindex(b"Start ", 0, at + 1)):
            scope.begin(scan, line)
    return end


def _closing_list(text: bytes, at: int) -> Iterator[re.Match[bytes]]:
    reach = at + LOOK_AHEAD
    found = text.find(_LIST, at, reach)
    if found < 0 or text.find(b"% tests passed", at, found) >= 0:
        return
    at = found + len(_LIST)
    while row := _LISTED().match(text, at, reach):
        at = row.end()
        yield row


def _only_listed(scan: Scan, scope: "CTest", at: int) -> None:
    """The closing list is an echo, apart from failures whose own lines were cut away."""
    for row in _closing_list(scan.text, at):
        if row[1] not in scope.judged:
            scope.listed(scan, row[2], _STATUSES.get(row[3], "crashed"), row.start(1), row.end())


def _hidden_retries(scan: Scan, scope: "CTest", at: int, failed: int) -> None:
    """Under --progress, only the closing list shows that an entry which failed passed on a retry."""
    listed = {row[1] for row in _closing_list(scan.text, at)}
    for number, name in scope.failing.items() if len(listed) == failed else ():
        if number not in listed:
            scan.add(scope, name, "passed")
            scope.run.repeats = True


def _totals(scan: Scan, at: int) -> int:
    match, scope, begin = _TOTALS().match(scan.text, at), scan.find(CTest), scan.word_start(at)
    if match and not scope:
        scope = current(scan, CTest, begin)
    if not match or not scope or scope.ended or scan.stream != scope.stream:
        return 0
    scope.finish(scan, scan.raw(begin))
    if not scope.headed and len(scope.judged) < int(match[2]):
        scan.no_beginning(scope)
        _only_listed(scan, scope, match.end())
    scope.run.last, scope.ended, scope.tallies.running = scan.raw(match.end()), True, {}
    failed, totals = int(match[1] or 0), {}
    if scope.hides_passes:
        _hidden_retries(scan, scope, match.end(), failed)
        totals["passed"] = scope.tallies.counts.get("passed", 0) + int(match[2]) + scope.disabled - len(scope.judged)
    if not scope.run.repeats:
        totals["failed"] = failed
    if totals:
        scan.check_totals(scope, totals, scope.run.last, all_passes=False)
    return match.end()


def _pasted_list(scan: Scan, at: int) -> int:
    """The closing list is often all that is copied of a run."""
    rows = [] if scan.state.runner_seen else list(_closing_list(scan.text, at))
    if not rows or not (scope := current(scan, CTest, at)):
        return 0
    scan.no_beginning(scope)
    _only_listed(scan, scope, at)
    scope.run.last, scope.ended = scan.raw(rows[-1].end()), True
    return rows[-1].end()


class CTest(Harness):
    NAME = "ctest"
    INSIDE = (
        (b"Start ", _start),
        (b"Test command: ", _command),
        (b" Test command: ", _command),
    )

    def __init__(self, start: int) -> None:
        super().__init__(start)
        self.last_judged = b""
        """CTest starts an entry again straight after its result."""
        self.judged: set[bytes] = set()
        """Kept only where the closing list may name entries that have no result line."""
        self.verbose = self.hides_passes = False
        self.failing: dict[bytes, bytes] = {}
        self.disabled = 0

    def can_fork(self) -> bool:
        return not self.verbose  # an entry's text then runs from its start, which may lie in an earlier piece

    def begin(self, scan: Scan, line: re.Match[bytes]) -> None:
        name = b"".join(line[2].split()[:1]) if scan.is_flat(line.start()) else line[2].rstrip()
        self.tallies.running[line[1]] = (name, scan.raw(line.start()))

    def close(self, scan: Scan, end: int, why: str) -> None:
        super().close(scan, end, why)
        for name, start in self.tallies.running.values():
            scan.interrupted(self, name, start, start + len(name), why)


def _command_for(entry: str | None) -> Words:
    return ["ctest", "--output-on-failure", *(["-R", exactly(entry)] if entry else [])]


def _rerun_inner(subject: Subject, inner: Runner) -> Words | None:
    if not subject.test or not inner.filter_variable:
        return None
    # An entry made by gtest_discover_tests has a filter of its own, which overrules the variable.
    chosen = ["env", f"{inner.filter_variable}={inner.test_filter(subject)}"]
    return (chosen if subject.entry != subject.test else []) + _command_for(subject.entry)


RUNNER = Runner(
    "ctest",
    Level.ENTRY,
    markers=(
        (b"Test project ", _project),
        (b" Test ", _project_in_line),
        (b" Test ", _result),
        (b"% tests passed", _totals),
    ),
    until_seen=lambda: ((_LIST, _pasted_list),),
    entry_signs=(b" Test #", b"  Passed  "),
    signs=(rb"Test +#\d+: ",),
    line_starts=(rb"\d{1,6}/\d{1,6} Test +#|Start +\d{1,6}: ",),
    unwrap=untag_gtest,
    retries_entries=True,
    rerun=lambda subject: _command_for(subject.test) if subject.test else None,
    rerun_inner=_rerun_inner,
    entry_before=_entry_before,
)
