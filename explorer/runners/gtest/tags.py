"""GoogleTest's RUN and verdict tags, which absltest copies."""

import re

from explorer.patterns import TOKEN, lazy
from explorer.runners.gtest.interleaved import take_passes
from explorer.runners.gtest.scope import AFTER_NAME, LONGEST_PARAMETER, NAME, GTest, current
from explorer.runners.gtest.sentences import read_sentence
from explorer.runners.gtest.totals import trailer
from explorer.scan.cursor import LOOK_AHEAD, series_of
from explorer.scan.scopes import TAIL, Handler, Markers, Scan

HEADER = b"[==========] Running "
GREETING = b"Running tests under Python "
"""absltest's first line."""
_OK, _DISABLED, _FAILED = b" OK ] ", b" DISABLED ] ", (b" FAILED ] ", b" FAILED  ] ")
_WORD = re.compile(NAME)
_RUN = re.compile(rb"\[ RUN {1,6}\] (?!\[(?:\s|[-=]{4}))" + NAME)
"""In flattened text, a tag with no name is followed by the next tag."""
_PASSED = series_of(rb"\s{1,4}\[ RUN {1,6}\] " + NAME + rb"\s{1,4}\[ {1,7}OK \] \1 \((\d{1,12}) ms\)")
_UNTIMED_PASSED = series_of(rb"[ \n]\[ RUN {1,6}\] " + NAME + rb"[ \n]\[ {1,7}OK \] \1()(?=[ \n]\[ RUN )")
"""absltest prints no time, so only the next tag shows where a name ends."""
_PASSES_AT_ONCE = re.compile(rb"\[ RUN {1,6}\] (?=([^ ]{1,2000}))\1(?: \[|) {1,7}OK \] ")
"""Whether bulk reading is worth a try. The look-ahead keeps a miss from going back over the name."""
_TIMING = re.compile(rb" \((\d{1,12}) ms\)|(, where )|(?!" + TOKEN + rb")")
_TAG = re.compile(rb"\[(?: {1,7}[A-Z]|[-=]{4})")
_TIME = re.compile(rb" \((\d{1,12}) ms\)")
_NO_FILE = b"unknown file"
_SKIPPED = lazy(rb":\d{1,9}: Skipped\s")
_SHARD = re.compile(rb"Note: This is test shard (\d{1,9}) of (\d{1,9})\.")
_FIRST = b"(iteration 1) "
_AFTER_ABSL = (b"[ RUN ", b"=" * 70)
"""After a verdict with no time, in a log that was cut, these show that a report will follow."""
_NAME_TAIL = 400
_NEXT_STREAM = 512
"""When another stream's lines begin this near, the streams may be interleaved."""


def _verdict_follows(text: bytes, name: bytes, at: int) -> bool:
    """Say whether the next tag with this name is a verdict, so that the running test has not died."""
    reach, tagged = at + LOOK_AHEAD, b" ] " + name
    while (at := text.find(tagged, at, reach)) >= 0:
        if _TIMING.match(text, at + len(tagged)):
            return text[at - 12 : at].rstrip().endswith((b" OK", b" FAILED", b" SKIPPED"))
        at += 1
    return False


def _lead(scan: Scan, at: int) -> bytes:
    return scan.text[max(0, at - 600) : at]


def _header(scan: Scan, at: int) -> int:
    if scan.quoted():
        return 0
    old, new = scan.find(GTest), GTest(scan.raw(at), True)
    if old and old.test and old.stream == scan.stream and _verdict_follows(scan.text, old.test[0], at):
        old.quoting = True  # the test started another test program, whose results are only its output
        return 0
    if old and old.ended and b"Repeating all tests (iteration " in (lead := _lead(scan, at)) and _FIRST not in lead:
        old.close(scan, new.start, "died")
        scan.hand_over(old, new).run.repeats = True
    else:
        scan.open(new)
    if new.owns_run and (shard := _SHARD.search(_lead(scan, at))):
        new.run.shard, new.run.shards = int(shard[1]), int(shard[2])
    new.run.last = new.start
    return at + len(HEADER)


def _python(scan: Scan, at: int) -> int:
    scope = scan.find(GTest)
    # A test may start another interpreter, which greets the same way.
    if scan.quoted() or (scope and scope.test and not scope.headed):
        return 0
    run = scan.open(GTest(scan.raw(at))).run
    if run.runner == "gtest":
        run.runner = "absltest"
    return at + len(GREETING)


def _run(scan: Scan, at: int) -> int:
    text, scope = scan.text, scan.find(GTest)
    match = _RUN.match(text, at)
    if not match or ((not scope or scope.ended) and not (scope := current(scan, at))):
        return 0
    start, end = scan.raw(at), match.end()
    if not scope.judged and not scope.test and (used := read_sentence(scan, scope, at, match)):
        return used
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
        end = AFTER_NAME().search(tail)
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
        if time is None and tail and text[end : end + 2] == tail[:2] and not AFTER_NAME().match(tail):
            rest = _common_words(tail, text[end : end + _NAME_TAIL])
            name, end = name + rest, end + len(rest)
        scope.quoting = False
        return _judge(scan, scope, tag, name, time, start, at, end)

    return handle


def _where(text: bytes, at: int) -> tuple[bytes | None, int]:
    """Return the time that follows a parameter's value, which is free text, and where that ends."""
    following = _TAG.search(text, at, at + LONGEST_PARAMETER)
    timed = _TIME.search(text, at, following.start() if following else at + LONGEST_PARAMETER)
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
        return trailer(scan, scope, at, name, after.end())
    time, end = _where(text, after.end()) if after[2] else (after[1], after.end())
    if time is None and scope and scope.just_failed == name:
        return end  # absltest says FAILED again when tearDown fails too
    floor, here = scan.floor, scan.raw(at)
    if b"." not in name or not text[max(0, at - 8) : at].rstrip().endswith(b"[") or not (scope := current(scan, at)):
        return 0
    start = max(floor, here - TAIL) if scope.start == here else scope.run.last
    return _judge(scan, scope, tag, name, time, start if scope.report is None else scope.report, at, end)


def _judge(scan: Scan, scope: GTest, tag: bytes, name: bytes, time: bytes | None, start: int, at: int, end: int) -> int:
    scope.just_failed, scope.judged = b"", not scope.sentences
    if tag is _OK:
        scan.add(scope, name, "passed", time or b"")
        if _PASSES_AT_ONCE.match(scan.text, end + 1):
            columns, end = scan.series(_UNTIMED_PASSED if time is None else _PASSED, end)
            if columns:
                scope.tagged = True
                scan.add_all(scope, columns[0], columns[1])
    elif tag not in _FAILED:
        scope.tallies.disabled += tag is _DISABLED
        scan.add(scope, name, "skipped", time or b"")
    elif time is None and not scope.headed and (scope.tagged or scan.text.startswith(_AFTER_ABSL, end + 1)):
        scope.hold(scan, name, start, scan.raw(end))
        scope.just_failed = name
    else:
        draft = scan.draft(scope, name, "failed", start, scan.raw(end))
        draft.seconds = None if time is None else int(time) / 1000
        if scope.report is not None:
            draft.reports = [(scope.report, scan.raw(at))]
        if not scope.headed:
            scope.tallies.failed.add(name)
        scan.fail(scope, draft)
    scope.test = scope.report = None
    scope.run.last = scan.raw(end)
    if scan.limit < end + _NEXT_STREAM and scan.limit < scan.window.end and tag is _OK and scan.bulk:
        return take_passes(scan, end)
    return end


def _failure(scan: Scan, at: int) -> int:
    scope, text = scan.find(GTest), scan.text
    if scope and (scope.quoting or (scope.report is not None and (scope.test or not _end_suite(scan, scope, at)))):
        return at + 1
    nowhere = text.endswith(_NO_FILE, 0, at)
    if not (nowhere or text[at - 1 : at].isdigit()) or not text[at + 9 : at + 10].isspace():
        return 0
    place = at - len(_NO_FILE) if nowhere else scan.word_start(at)
    if scope and scope.test:
        scope.report = max(scope.test[2], scan.raw(place))
    elif not any(other.LEVEL == GTest.LEVEL and not other.ended for other in scan.scopes if other is not scope):
        begin = max(min(place, scan.line_start(at)), min(at, scan.clean(scan.floor)))
        if scope := current(scan, begin):
            scope.report = scan.raw(begin)
    return at + 1


def _end_suite(scan: Scan, scope: GTest, at: int) -> bool:
    """In brief mode, only the skipping of its tests shows that the failure before was in a suite's set-up."""
    lead = scan.before(scan.raw(at), scope.report or 0)
    if skipped := _SKIPPED().search(lead):
        scope.end_stray(scan, scan.raw(scan.word_start(at - len(lead) + skipped.start())))
    return bool(skipped)


MARKERS: Markers = (
    (HEADER, _header),
    (GREETING, _python),
    (b"[ RUN ", _run),
    *((tag, _verdict(tag)) for tag in (_OK, *_FAILED, b" SKIPPED ] ", _DISABLED)),
    (b": Failure", _failure),
)
