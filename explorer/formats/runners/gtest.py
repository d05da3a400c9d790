"""GoogleTest, and absltest's copy of its RUN and verdict tags."""

import re

from explorer.formats import fallbacks, openers
from explorer.formats.patterns import TOKEN, lazy
from explorer.formats.records import Draft
from explorer.formats.scan import LOOK_AHEAD, TAIL, Handler, Markers, Scan, Scope, series_of

_NAME = rb"(" + TOKEN + rb"{1,2000})"
_OK, _DISABLED, _FAILED = b" OK ] ", b" DISABLED ] ", (b" FAILED ] ", b" FAILED  ] ")
_WORD = re.compile(_NAME)
_RUN = re.compile(rb"\[ RUN {1,6}\] " + _NAME)
_PASSED = series_of(rb"\s{1,4}\[ RUN {1,6}\] " + _NAME + rb"\s{1,4}\[ {1,7}OK \] \1 \((\d{1,12}) ms\)")
_UNTIMED_PASSED = series_of(rb"[ \n]\[ RUN {1,6}\] " + _NAME + rb"[ \n]\[ {1,7}OK \] \1()(?=[ \n]\[ RUN )")
"""absltest prints no time, so only the next tag shows where a name ends."""
_PASSES_AT_ONCE = re.compile(rb"\[ RUN {1,6}\] (?=([^ ]{1,2000}))\1(?: \[|) {1,7}OK \] ")
"""Whether bulk reading is worth a try. The look-ahead keeps a miss from going back over the name."""
_TIMING = re.compile(rb" \((\d{1,12}) ms\)|(, where )|(?!" + TOKEN + rb")")
_TAG = re.compile(rb"\[(?: {1,7}[A-Z]|[-=]{4})")
_TIME = re.compile(rb" \((\d{1,12}) ms\)")
_RAN = re.compile(rb"\[==========\] (\d{1,9}) tests? from \d{1,9} test \w{4,6} ran\.")
_TRAILER = re.compile(
    rb"(?: \(\d{1,12} ms total\))?\s\[ {1,2}PASSED {1,2}\] (\d{1,9}) tests?\."
    rb"(?:\s\[ {1,2}FAILED {1,2}\] \d{1,9} tests?, listed below:"
    rb"(?:\s\[ {1,2}FAILED {1,2}\] (?=" + _NAME + rb")\2(?<!,)){0,99})?"
)
"""The usual closing lines, whose list of failures is only an echo."""
_COUNT = re.compile(rb" (PASSED|FAILED|SKIPPED) {1,2}\] (\d{1,9}) (?:tests?|TESTS?)\b(?:, listed below:|\.)?")
_WHERE = b", where "
_AFTER_PARAMETER = re.compile(rb"\s\[ {1,2}FAILED {1,2}\] |\s{1,3}\d{1,9} FAILED TEST")
_SHARD = re.compile(rb"Note: This is test shard (\d{1,9}) of (\d{1,9})\.")
# What may follow a name when line breaks are gone: the next tag, a rule, a log line or a crash.
_AFTER_NAME = lazy(
    rb"\n| (?:\[ {1,7}[A-Z]{2,8} {1,6}\]|\[?[-=*]{3}|\d{4}-\d\d-\d\d |[IWEF]\d{4} "
    rb"|(?:INFO|WARNING|ERROR|DEBUG):|Fatal Python|\d{1,5}:(?!\S))"
)
_ARGUMENTS = lazy(rb" \(.{0,400}?\)(?=\s|$)")
_AFTER_ABSL = (b"[ RUN ", b"=" * 70)
"""After a verdict with no time, in a log that was cut, these show that a report will follow."""
_NAME_TAIL = 400
_LONGEST_PARAMETER = 8000


class GTest(Scope):
    NAME = "gtest"

    def __init__(self, start: int, headed: bool = False) -> None:
        super().__init__(start)
        self.headed = headed
        self.test: tuple[bytes, bytes, int] | None = None
        """The running test: the first word of its name, the text after that word, and where it began."""
        self.report: int | None = None
        """Where the first failure since the last tag began. Brief mode and a suite's set-up print it with no RUN."""
        self.tagged = False
        self.failed: set[bytes] = set()
        self.ran = 0
        self.totals: dict[bytes, int] = {}
        self.disabled = 0
        self.waiting: list[Draft] = []
        """absltest's failures, whose reports come after the last test."""

    def close(self, scan: Scan, end: int, why: str) -> None:
        for draft in self.waiting:
            draft.fallback = fallbacks.REPORT_AWAITED if why == "running" else fallbacks.REPORT_LOST
            scan.fail(self, draft)
        if self.test:
            scan.interrupted(self, self.running_name(), self.test[2], end, why)
        elif self.report is not None and why != "running":
            self.end_stray(scan, end)
        if self.ended and b"PASSED" in self.totals:
            passed, skipped = self.totals[b"PASSED"], self.totals.get(b"SKIPPED", 0)
            totals = {"passed": passed, "failed": self.ran - passed - skipped, "skipped": skipped + self.disabled}
            scan.check_totals(self, totals, self.run.last)

    def running_name(self) -> bytes:
        """Name a test that has no verdict to compare its RUN line with."""
        assert self.test
        word, tail, _ = self.test
        if self.headed:
            return word
        end = _AFTER_NAME().search(tail)
        if end and end[0] == b"\n":
            return word + tail[: end.start()].rstrip()
        arguments = _ARGUMENTS().match(tail)
        return word + arguments[0] if arguments else word

    def end_stray(self, scan: Scan, end: int) -> None:
        if self.report is not None:
            scan.fail(self, scan.draft(self, None, "error", self.report, end))
            self.report = None

    def hold(self, scan: Scan, name: bytes, start: int, end: int) -> Draft:
        draft = scan.draft(self, name, "failed", start, end)
        draft.runner = "absltest"
        self.waiting.append(draft)
        return draft


def _current(scan: Scan, at: int) -> GTest | None:
    """Return the live scope, opening one for a run that printed no header."""
    scope = scan.find(GTest)
    if scope and not scope.ended:
        return scope
    return None if scan.quoted() else scan.open(GTest(scan.raw(at)))


def _verdict_follows(text: bytes, name: bytes, at: int) -> bool:
    """Say whether the next tag with this name is a verdict, so that the running test has not died."""
    reach, tagged = at + LOOK_AHEAD, b" ] " + name
    while (at := text.find(tagged, at, reach)) >= 0:
        if _TIMING.match(text, at + len(tagged)):
            return text[at - 12 : at].rstrip().endswith((b" OK", b" FAILED", b" SKIPPED"))
        at += 1
    return False


def _header(scan: Scan, at: int) -> int:
    if scan.quoted():
        return 0
    lead = scan.text[at - 600 if at > 600 else 0 : at]
    old, new = scan.find(GTest), GTest(scan.raw(at), True)
    if old and old.test and old.stream == scan.stream and _verdict_follows(scan.text, old.test[0], at):
        old.quoting = True  # the test started another test program, whose results are only its output
        return 0
    if old and old.ended and b"Repeating all tests (iteration " in lead and b"(iteration 1) " not in lead:
        old.close(scan, new.start, "died")
        scan.hand_over(old, new).run.repeats = True
    else:
        scan.open(new)
    if new.owns_run and (shard := _SHARD.search(lead)):
        new.run.shard, new.run.shards = int(shard[1]), int(shard[2])
    new.run.last = new.start
    return at + len(openers.GTEST)


def _python(scan: Scan, at: int) -> int:
    scope = scan.find(GTest)
    # A test may start another interpreter, which greets the same way.
    if scan.quoted() or (scope and scope.test and not scope.headed):
        return 0
    run = scan.open(GTest(scan.raw(at))).run
    if run.runner == "gtest":
        run.runner = "absltest"
    return at + len(openers.ABSLTEST)


def _run(scan: Scan, at: int) -> int:
    text, scope = scan.text, scan.find(GTest)
    match = _RUN.match(text, at)
    if not match or ((not scope or scope.ended) and not (scope := _current(scan, at))):
        return 0
    start, end = scan.raw(at), match.end()
    if scope.test:
        if scope.quoting or text.endswith((b" DEATH   ] ", b" DEATH ] "), 0, at):
            return end
        if scope.headed:
            scan.interrupted(scope, scope.test[0], scope.test[2], start, "died")
        else:  # absltest gives no verdict to a test that fails only in subtests
            scope.hold(scan, scope.running_name(), scope.test[2], start)
    elif scope.report is not None:
        scope.end_stray(scan, start)
    scope.test = (match[1], b"" if scope.headed else text[end : end + _NAME_TAIL], start)
    scope.report, scope.tagged, scope.run.last = None, True, start
    return end


def _common_words(first: bytes, second: bytes) -> bytes:
    """Return the rest of a name with spaces in it: what its RUN line and its verdict both say."""
    words = []
    for tail in (first, second):
        end = _AFTER_NAME().search(tail)
        words.append((tail[: end.start()] if end else tail).rstrip().split(b" "))
    same = 0
    while same < min(map(len, words)) and words[0][same] == words[1][same]:
        same += 1
    return b" ".join(words[0][:same])


def _verdict(tag: bytes) -> Handler:
    """Return a handler for the running test's verdict. Any other name there is only something that it printed."""
    size = len(tag)

    def handle(scan: Scan, at: int) -> int:
        text, scope = scan.text, scan.find(GTest)
        if not scope or not scope.test:
            return _lone_verdict(tag, scan, at, scope)
        name, tail, start = scope.test
        end = at + size + len(name)
        if text[at + size : end] != name or not (after := _TIMING.match(text, end)):
            return 0
        time, end = _where(text, after.end()) if after[2] else (after[1], after.end())
        if time is None and tail and text[end : end + 2] == tail[:2] and not _AFTER_NAME().match(tail):
            rest = _common_words(tail, text[end : end + _NAME_TAIL])
            name, end = name + rest, end + len(rest)
        scope.quoting = False
        return _judge(scan, scope, tag, name, time, start, at, end)

    return handle


def _where(text: bytes, at: int) -> tuple[bytes | None, int]:
    """Return the time that follows a parameter's value, which is free text, and where that ends."""
    following = _TAG.search(text, at, at + _LONGEST_PARAMETER)
    timed = _TIME.search(text, at, following.start() if following else at + _LONGEST_PARAMETER)
    return (timed[1], timed.end()) if timed else (None, at)


def _lone_verdict(tag: bytes, scan: Scan, at: int, scope: GTest | None) -> int:
    """A verdict with no RUN: a closing list, brief mode, a disabled test, or a log that was cut."""
    text = scan.text
    if not (word := _WORD.match(text, at + len(tag))):
        return 0
    name = word[1].removesuffix(b",")
    if not (after := _TIMING.match(text, word.start() + len(name))):
        return 0
    if scope and scope.ended and after[1] is None:
        return _trailer(scan, scope, at, name, after.end())
    time, end = _where(text, after.end()) if after[2] else (after[1], after.end())
    if time is None and scope and scope.waiting and scope.waiting[-1].test == name.decode(errors="replace"):
        return end  # absltest says FAILED again when tearDown fails too
    floor, here = scan.floor, scan.raw(at)
    if b"." not in name or not text[max(0, at - 8) : at].rstrip().endswith(b"[") or not (scope := _current(scan, at)):
        return 0
    start = max(floor, here - TAIL) if scope.start == here else scope.run.last
    return _judge(scan, scope, tag, name, time, start if scope.report is None else scope.report, at, end)


def _judge(scan: Scan, scope: GTest, tag: bytes, name: bytes, time: bytes | None, start: int, at: int, end: int) -> int:
    if tag is _OK:
        scan.add(scope, name, "passed", time or b"")
        if _PASSES_AT_ONCE.match(scan.text, end + 1):
            columns, end = scan.series(_UNTIMED_PASSED if time is None else _PASSED, end)
            if columns:
                scope.tagged = True
                scan.add_all(scope, columns[0], "passed", columns[1])
    elif tag not in _FAILED:
        scope.disabled += tag is _DISABLED
        scan.add(scope, name, "skipped", time or b"")
    elif time is None and not scope.headed and (scope.tagged or scan.text.startswith(_AFTER_ABSL, end + 1)):
        scope.hold(scan, name, start, scan.raw(end))
    else:
        draft = scan.draft(scope, name, "failed", start, scan.raw(end))
        draft.seconds = None if time is None else int(time) / 1000
        if scope.report is not None:
            draft.reports = [(scope.report, scan.raw(at))]
        if not scope.headed:
            scope.failed.add(name)
        scan.fail(scope, draft)
    scope.test = scope.report = None
    scope.run.last = scan.raw(end)
    return end


def _ran(scan: Scan, at: int) -> int:
    match = _RAN.match(scan.text, at)
    if not match or not (scope := _current(scan, at)) or scope.quoting:
        return 0
    start = scan.raw(at)
    if scope.test:
        scan.interrupted(scope, scope.test[0], scope.test[2], start, "died")
    elif scope.report is not None:
        scope.end_stray(scan, start)
    for draft in scope.waiting:
        draft.runner = "gtest"
        scope.failed.add((draft.test or "").encode())
        scan.fail(scope, draft)
    if scope.tagged and not scope.headed:
        scan.note("cut", "a gtest run has no beginning: the log was cut", scope.start)
    scope.test, scope.report, scope.waiting, scope.ended, scope.ran = None, None, [], True, int(match[1])
    end = match.end()
    if scope.headed and scan.bulk and (trailer := _TRAILER.match(scan.text, end, scan.limit)):
        scope.totals[b"PASSED"], end = int(trailer[1]), trailer.end()
    scope.run.last = scan.raw(end)
    return end


def _trailer(scan: Scan, scope: GTest, at: int, name: bytes, end: int) -> int:
    """The closing lists are echoes, apart from failures whose own lines were cut away."""
    if name.isdigit():
        return _count(scan, at)
    if not scope.headed and name not in scope.failed and b"." in name and scan.text.startswith(b" FAILED", at):
        scope.failed.add(name)
        scan.fail(scope, scan.draft(scope, name, "failed", scan.raw(at), scan.raw(end)))
    end = _past_parameter(scan.text, end) if scan.text[end - len(_WHERE) : end] == _WHERE else end
    scope.run.last = scan.raw(end)
    return end


def _past_parameter(text: bytes, at: int) -> int:
    """Skip a parameter's value, which may look like anything, if the closing list goes on right after it."""
    stop = text.find(b" FAILED ", at, at + _LONGEST_PARAMETER)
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


def _failure(scan: Scan, at: int) -> int:
    scope, text = scan.find(GTest), scan.text
    if scope and (scope.report is not None or scope.quoting):
        return at + 1
    located = text[at - 1 : at].isdigit() or text.endswith(b"unknown file", 0, at)
    if not located or not text[at + 9 : at + 10].isspace():
        return 0
    if scope and scope.test:
        scope.report = max(scope.test[2], scan.raw(scan.word_start(at)))
    elif not any(other.LEVEL == GTest.LEVEL and not other.ended for other in scan.scopes if other is not scope):
        begin = max(scan.line_start(at), min(at, scan.clean(scan.floor)))
        if scope := _current(scan, begin):
            scope.report = scan.raw(begin)
    return at + 1


MARKERS: Markers = (
    (openers.GTEST, _header),
    (openers.ABSLTEST, _python),
    (b"[ RUN ", _run),
    *((tag, _verdict(tag)) for tag in (_OK, *_FAILED, b" SKIPPED ] ", _DISABLED)),
    (b"[==========] ", _ran),
    (b" PASSED ] ", _count),
    (b" PASSED  ] ", _count),
    (b": Failure", _failure),
)
