"""unittest's verdicts, reports and totals. It also prints the reports of absltest."""

import re
from collections import deque

from explorer.patterns import lazy
from explorer.runners.ctest_tags import TAGS
from explorer.runners.gtest.scope import GTest
from explorer.runners.unittest.names import DASHES, RULE, VERDICT, name_before, name_in_header
from explorer.scan.cursor import LOOK_AHEAD, series_of
from explorer.scan.events import Draft, Keep, milliseconds
from explorer.scan.late_failures import fail_waiting
from explorer.scan.scopes import TAIL, Markers, Scan, Scope
from explorer.scan.waiting import ByName

_STATUSES = {
    b"ok": "passed",
    b"OK": "passed",
    b"FAIL": "failed",
    b"ERROR": "error",
    b"skipped": "skipped",
    b"skip": "skipped",
    b"SKIP": "skipped",
    b"expected failure": "xfailed",
    b"unexpected success": "xpassed",
    b"UNEXPECTED SUCCESS": "xpassed",
}
_TOTALS = {
    b"failures": "failed",
    b"errors": "error",
    b"skipped": "skipped",
    b"SKIP": "skipped",
    b"expected failures": "xfailed",
    b"unexpected successes": "xpassed",
}
_OVERRULING = (b"FAIL", b"expected failure", b"unexpected success")
"""Verdicts that always have a name, so an `ok` before them was the test's own output."""
_LONGEST_HEADER = 4000
_NAMELESS = 50
"""How many verdicts with no name may follow a test's own."""
_MOST_SEARCHED = 1000
"""Among so many waiting tests, an absltest report that names the class of none is given to one with its method."""
_FOLLOWING = lazy(rb"\s{1,9}(test\w{0,500} \([^\s()]{1,800}\))")
_PASSED = series_of(
    rb"\s(test\w{0,500} \([A-Za-z_]\w{0,200}\.[\w.]{1,600}\)) \.\.\. ok"
    rb"(?=\s(?!\1)test\w{0,500} \([A-Za-z_][\w.]{0,800}\))"
)
_REPORT = re.compile(rb"={70}" + TAGS + rb"\s{1,9}(FAIL|ERROR|UNEXPECTED SUCCESS)(?: \[[\d.]{1,20}s\])?: ")
_ELIDED = re.compile(rb"(?<=[\d.,]) \.\.\. {1,9}[-\d]|(?<=\],)")
_END = re.compile(
    rb"Ran (\d{1,9}) tests? in [\d.]{1,20}s(" + TAGS + rb"\s{1,9}(?:OK|FAILED|NO TESTS RAN)(?: \(([^()]{1,200})\))?)?"
)
_AFTER_DOT = lazy(r"\.(\w{1,500})")
_FUNCTION = lazy(rb", line \d{1,9}, in (\w{1,500})")
_LATE_TOTALS = lazy(rb"(?s:(?!Ran \d).){1,500}?\sFAILED \(([a-zA-Z ]{4,20}=\d[^()]{0,200})\)")
"""Other output may come between `Ran` and the totals."""
_LATE_LISTS = lazy(rb"(?s)not (?:close|equal) (?:where|lhs) =.{1,12000}?shape = \([^()]{0,200}\)")


class Unittest(Scope):
    NAME = "unittest"

    def __init__(self, start: int, floor: int) -> None:
        super().__init__(start)
        self.floor = floor
        self.test: tuple[bytes, int] | None = None
        """A test whose verdict has not come yet, and where it began."""
        self.said_ok = False
        """Its first word was `ok`, which it may have printed itself."""
        self.previous = b""
        self.names = ByName()
        """The waiting tests, which failed or got no verdict. The reports after the last test settle them."""
        self.report: tuple[int, int] | None = None
        """The number of the test whose report is being printed, and where that began."""
        self.reports = 0
        self.absl = False

    def wait(self, draft: Draft) -> int:
        self.file(number := self.tallies.waiting.add(draft), draft.test or "")
        return number

    def file(self, number: int, name: str) -> None:
        """An absltest report spells a name otherwise than its tag does, but has the same class and method."""
        self.names.add(".".join(name.partition(" ")[0].split(".")[-2:]) if self.absl else name, number)

    def failed_last(self, name: bytes) -> bool:
        last = self.tallies.waiting.last if self.tallies.waiting else None
        return bool(last and last.ordinal == self.run.rows and last.test == name.decode(errors="replace"))

    def settle(self, scan: Scan, end: int) -> bool:
        """Give the running test the last verdict before `end`, since its own output comes between."""
        if not self.test:
            return True
        name, start = self.test
        text = scan.before(end, start)
        last = deque(VERDICT().finditer(text, text.find(b" ... ") + 1), _NAMELESS)
        while len(last) > 1 and _is_nameless_skip(last[-1], last[-2]):
            last.pop()
        word = last[-1][1] if last else b""
        if last and (not self.said_ok or last[-1][2] or word in _OVERRULING):
            self.verdict(scan, name, last[-1], start, end)
        elif self.said_ok and word == b"ERROR":
            # Up to Python 3.10, a class whose set-up fails prints this with no name. So only a report fails the test.
            self.wait(scan.draft(self, name, "passed", start, end))
        elif self.said_ok:
            scan.add(self, name, "passed")
        else:
            return False
        self.test = None
        return True

    def verdict(self, scan: Scan, name: bytes, match: re.Match[bytes], start: int, end: int) -> None:
        status, seconds = _STATUSES[match[1]], float(match[2]) if match[2] else None
        self.test = None
        if status in ("failed", "error"):
            draft = scan.draft(self, name, status, start, end)
            draft.seconds = seconds
            self.wait(draft)
        else:
            scan.add(self, name, status, milliseconds(seconds))

    def move_on(self, scan: Scan, end: int) -> None:
        """Something else begins. Up to Python 3.10, a test that failed in subtests has no verdict."""
        if self.test and not self.settle(scan, end):
            self.wait(scan.draft(self, self.test[0], "failed", self.test[1], end))
        self.test = None
        if self.report:
            draft, start = self.tallies.waiting[self.report[0]], self.report[1]
            draft.spans.append((start, max(start, end)))
            draft.reports = [*(draft.reports or ()), draft.spans[-1]]
            self.report = None

    def close(self, scan: Scan, end: int, why: str) -> None:
        running = None if self.settle(scan, end) else self.test
        self.test = None
        self.move_on(scan, end)

        def stands(draft: Draft) -> bool:
            if draft.status == "passed":
                scan.add(self, (draft.test or "").encode(), "passed")
            return draft.status != "passed"

        fail_waiting(scan, self, why, stands)
        if running:
            scan.interrupted(self, *running, end, why)


def _is_nameless_skip(verdict: re.Match[bytes], before: re.Match[bytes]) -> bool:
    """Up to Python 3.10 a class that is skipped in its set-up has no name, nor has xmlrunner's skip on 3.12.1."""
    skip = verdict[1] == b"skipped" or (verdict[1] == b"skip" and before[2] is not None)
    return skip and verdict.start() - before.end() <= 1


def _method(name: str) -> str:
    return name.partition(" ")[0].rpartition(".")[2]


def _current(scan: Scan, at: int) -> Unittest | None:
    """Return the live scope, taking over from absltest's tags or opening a new one."""
    if (scope := scan.live(Unittest)) or scan.quoted():
        return scope
    start, tags = scan.raw(at), scan.live(GTest)
    scope = Unittest(start, scan.floor)
    if not tags or tags.headed:
        return scan.open(scope)
    if tags.test:
        tags.hold(scan, tags.running_name(), tags.test[2], start)
    scan.hand_over(tags, scope)
    scope.tallies.counts, scope.tallies.waiting = tags.tallies.counts, tags.tallies.waiting
    scope.absl = tags.tagged or bool(tags.tallies.waiting)
    for number, draft in tags.tallies.waiting.numbered():
        scope.file(number, draft.test or "")
    return scope


def _another_follows(text: bytes, at: int, name: bytes) -> bool:
    following = _FOLLOWING().match(text, at)
    return bool(following and following[1] != name)


def _started(scan: Scan, at: int) -> int:
    text = scan.text
    if _ELIDED.match(text, at) or scan.quoted():
        return 0
    if not (found := name_before(scan, at, live=bool(scan.live(Unittest)))):
        return 0
    begin, finish, subtest = found
    if not (scope := _current(scan, begin)):
        return 0
    name, start, verdict = text[begin:finish], scan.raw(begin), VERDICT().match(text, at + 5)
    end = verdict.end() if verdict else at + 5
    if subtest and name == scope.previous:
        if scope.test and verdict and _STATUSES[verdict[1]] in ("failed", "error"):
            scope.verdict(scan, name, verdict, scope.test[1], scan.raw(end))
        return end
    scope.move_on(scan, start)
    if name == scope.previous and verdict and verdict[1] in (b"FAIL", b"ERROR") and scope.failed_last(name):
        return end  # from Python 3.11, a tearDown that fails too repeats the name
    scope.test, scope.previous = (name, start), name
    scope.said_ok = bool(verdict and verdict[0] in (b"ok", b"OK")) and not _another_follows(text, end, name)
    if verdict and not scope.said_ok:
        scope.verdict(scan, name, verdict, start, scan.raw(end))
        columns, end = scan.series(_PASSED, end)
        if columns:
            scan.add_all(scope, columns[0])
            scope.previous = columns[0][-1]
    scope.run.last = scan.raw(end)
    return end


def _owner(scope: Unittest, head: str, name: str) -> int | None:
    """Find the test that a report is about. Subtests add further reports to the same test."""
    waiting, method = scope.tallies.waiting, _method(name)
    if not scope.absl:
        return waiting.in_turn(scope.names, name)
    # A test may replace the description line that repeats its name; its class is in the header too.
    classes = {*_AFTER_DOT().findall(head)} - {method}
    alike = sorted(number for each in classes for number in scope.names.all(f"{each}.{method}"))
    if not (in_class := bool(alike)) and len(waiting) <= _MOST_SEARCHED:
        alike = [number for number, draft in waiting.numbered() if _method(draft.test or "") == method]
    if len(alike) == 1 and not waiting[alike[0]].reported:
        return alike[0]
    tests, spaced = {number: waiting[number].test or "" for number in alike}, f" {' '.join(head.split())} "
    named = {number: len(test) for number, test in tests.items() if f" {' '.join(test.split())} " in spaced}
    longest = max(named.values(), default=0)
    candidates = [number for number, length in named.items() if length == longest] or [
        number for number, test in tests.items() if in_class or test == name or "Doctest: " in head
    ]
    return next((each for each in candidates if not waiting[each].reported), candidates[-1] if candidates else None)


def _is_namesake(name: bytes, head: bytes, text: bytes, body: int) -> bool:
    """Say whether a further report under one name is another test's, and not that of a subtest or a clean-up."""
    if head.startswith((b" (", b" ["), len(name)):
        return False
    if name.startswith(b"Failure: ") or b"(unittest.loader." in name:  # stand-ins for modules that were not loaded
        return True
    end = text.find(RULE, body, body + LOOK_AHEAD)
    frames = _FUNCTION().findall(text, body, body + LOOK_AHEAD if end < 0 else end)
    return name.partition(b" ")[0] in frames or b"setUp" in frames


def _report(scan: Scan, at: int) -> int:
    text = scan.text
    if not (match := _REPORT.match(text, at)):
        return 0
    # Only an unexpected success has no rule of dashes under its header.
    rule = (
        text.find(DASHES, match.end(), match.end() + _LONGEST_HEADER)
        if match[1] != b"UNEXPECTED SUCCESS"
        else match.end()
    )
    if rule < 0 or not (scope := _current(scan, at)):
        return 0
    start, status, head = scan.raw(at), _STATUSES[match[1]], text[match.end() : rule].rstrip()
    scope.move_on(scan, start)
    scope.quoting, scope.run.last = True, start
    if status == "xpassed":
        return match.end()
    name = name_in_header(head)
    waiting, number = scope.tallies.waiting, _owner(scope, head.decode(errors="replace"), name.decode(errors="replace"))
    # Errors are printed before failures, so only within one status does a test's report precede its clean-up's.
    again = number is not None and not scope.absl and waiting[number].reported and waiting[number].status == status
    if number is None or (again and _is_namesake(name, head, text, rule)):
        number = scope.wait(scan.draft(scope, name, status, start, start))
        waiting[number].spans.clear()
    draft = waiting[number]
    if status == "error" or not draft.reported:
        draft.status = status
    draft.reported, scope.report = True, (number, scan.raw(match.start(1)))
    scope.reports += 1
    return rule


def _join_late_lists(scan: Scan, scope: Unittest, at: int) -> None:
    """TensorFlow 1.x prints its lists to standard output, which is flushed after the verdict."""
    text = scan.text
    reach = text.find(RULE, at, at + LOOK_AHEAD)
    reach = at + LOOK_AHEAD if reach < 0 else reach
    if text.find(b"not close ", at, reach) < 0:
        return
    lists = list(_LATE_LISTS().finditer(text, at, reach))
    waiting = scope.tallies.waiting
    if len(lists) == sum(draft.status == "failed" for draft in waiting):
        for draft, match in zip((draft for draft in waiting if draft.status == "failed"), lists, strict=True):
            draft.spans.append((scan.raw(match.start()), scan.raw(match.end())))
            scope.run.last, draft.reports = draft.spans[-1][1], None


def _end(scan: Scan, at: int) -> int:
    text = scan.text
    match = _END.match(text, at)
    rule = text.rfind(DASHES, max(0, at - 80), at)
    if not match or rule < 0 or not (scope := _current(scan, rule)):
        return 0
    scope.move_on(scan, scan.raw(rule))
    scope.run.last = scan.raw(match.end())
    totals = dict.fromkeys(_TOTALS.values(), 0)
    late = None if match[2] else _LATE_TOTALS().match(text, match.end())
    for word, _, count in (part.strip().partition(b"=") for part in (late[1] if late else match[3] or b"").split(b",")):
        if word in _TOTALS and count.isdigit():
            totals[_TOTALS[word]] = int(count)
    _join_late_lists(scan, scope, match.end())
    lost, reported, fixtures = totals["failed"] + totals["error"] - scope.reports, 0, 0

    def stands(draft: Draft) -> bool:
        nonlocal fixtures, reported
        fixtures += (draft.test or "").startswith(("setUp", "tearDown"))
        reported += draft.reported
        if draft.reported or (lost > 0 and draft.status != "passed"):
            return True
        # Every failure has its report, so this test had none.
        surprising = draft.status != "passed" and totals["xpassed"] > scope.tallies.counts.get("xpassed", 0)
        scan.add(scope, (draft.test or "").encode(), "xpassed" if surprising else "passed", milliseconds(draft.seconds))
        return False

    fail_waiting(scan, scope, "finished", stands)
    if lost > 0 and not scope.tallies.counts.keys() - {"failed"}:
        cut = scan.draft(scope, None, "failed", max(scope.floor, scope.start - TAIL), scope.start)
        cut.keep = Keep.EVIDENCE
        scan.fail(scope, cut)
    failed = scope.tallies.counts.get("failed", 0) - fixtures
    # "Ran" leaves out skipped classes, and on some Pythons every skip, so the rows decide where there are any.
    rest = (
        int(match[1]) - failed - totals["xfailed"] - totals["xpassed"] - max(lost - (failed + fixtures - reported), 0)
    )
    read = scope.tallies.counts.get("passed", 0)
    if scope.absl:  # its OK tag covers expected failures
        rest, totals["xfailed"] = rest + totals["xfailed"], 0
    totals["passed"] = read if read and rest - totals["skipped"] <= read <= rest else max(0, rest - totals["skipped"])
    scan.check_totals(scope, totals, scope.run.last, uncounted=scope.reports - reported)
    if totals["xpassed"] and b"FAILED" in (late[0] if late else match[2] or b""):
        scan.failed_anyway(scope, "a test passed unexpectedly", scope.run.last)
    scope.names, scope.quoting, scope.ended = ByName(), False, True
    return match.end()


MARKERS: Markers = ((b" ... ", _started), (RULE, _report), (b"Ran ", _end))
