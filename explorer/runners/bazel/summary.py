"""Bazel's own lines: target verdicts, totals, progress and build errors."""

import re

from explorer.patterns import lazy
from explorer.runners.bazel.attempts import LABEL, SLICE, Attempt, bazel_speaks, number, seen, signal_named
from explorer.runners.bazel.streamed import end_output
from explorer.scan import fallbacks
from explorer.scan.cursor import LOOK_AHEAD
from explorer.scan.events import BuildEnd, BuildError, BuildStopped, Draft, Hint, Verdict
from explorer.scan.scopes import Markers, Scan

_STATUSES = {
    b"PASSED": "passed",
    b"FLAKY": "flaky",
    b"TIMEOUT": "timeout",
    b"FAILED TO BUILD": "build_failed",
    b"FAILED": "failed",
    b"FAIL": "failed",
    b"REMOTE FAILURE": "failed",
    b"INCOMPLETE": "no_status",
    b"NO STATUS": "no_status",
    b"SKIPPED": "skipped",
}
_LEAD = rb"(" + LABEL + rb")(?: \([0-9a-f]{4,64}\))? {1,200}(?:\((?:\d{1,9}/\d{1,9} )?cached\) {1,200})?"
_SECONDS = rb"(\d{1,9}(?:\.\d{1,9})?)s"
_STATS = rb"(?:\s{1,9}Stats over \d{1,9} runs: (?:\w{3} = [\d.]{1,12}s, ){3}dev = [\d.]{1,12}s|)"
_PASS = rb"\s//[^ ]{1,1000} {1,200}%bPASSED in [0-9]{1,9}\.[0-9]s"
_PASSES = re.compile(
    rb"(?:%b){1,256}(?=\s(?! {0,8}Stats))|(?:%b){1,256}(?=\s)" % (_PASS % b"", _PASS % rb"(?:\(cached\) |)" + _STATS)
)
"""Plain lines are tried first, since optional parts double the time. `[^ ]` is thrice as fast as any class."""
_LEAD_BEFORE = re.compile(rb"(?<!\S)" + _LEAD + rb"\Z")
_COUNTS = rb"(?:,? (?:failed )?in (\d{1,9}) out of \d{1,9})?"
_VERDICT = re.compile(
    rb"(" + b"|".join(_STATUSES) + rb")" + _COUNTS + rb"(?: in " + _SECONDS + rb")?" + _STATS + rb"(?!\S)"
)
_TOTALS = lazy(rb"Executed \d{1,9} out of \d{1,9} tests?: ((?:[\w ,]|\s){1,300})\.")
_TOTAL = lazy(rb"(\d+) (tests? pass|fails? to build|fails? locally|fails? remotely|w\w+ skipped)")
_PROGRESS = lazy(rb"(FAIL|FAILED|TIMEOUT|FLAKY): (" + LABEL + rb")" + SLICE + rb" \((Summary\))?")
_BUILD_ERROR = lazy(
    rb"ERROR: (?:(\S{1,1000}?)[/\\](?:BUILD(?:\.bazel)?|[\w.-]{1,100}\.bzl):\d{1,9}:\d{1,9}: "
    rb"|(?:Analysis of target|Skipping|no such target|no such package) '([^'\s]{1,1000})')"
)
_NOT_COMPLETE = lazy(rb"(?:ERROR|FAILED): Build did NOT complete successfully")
_ABORTING = lazy(rb"Testing " + LABEL + SLICE + rb" failed: (?:\(\w{1,20} ?\d{0,9}\): )?Test failed, aborting")
"""Under --notest_keep_going, a failed test is also reported as an error of the build."""
_NAMED_TARGET = lazy(rb"(?:from target|rule|Executing genrule|referenced by) '?(" + LABEL + rb"?)[')]?:?\s")
_NEXT_LINE = lazy(
    rb"\s(?:\[[\d,]{1,12} / [\d,]{1,12}\] |(?:INFO|ERROR|FAIL|FAILED|PASS|TIMEOUT|FLAKY): |Target [/@]"
    rb"|={20} Test output|" + LABEL + rb" {1,200}(?:\(cached\) )?(?:PASSED|FAILED|NO STATUS))"
)


def _verdict(scan: Scan, at: int) -> int:
    text = scan.text
    slashes = text.rfind(b"//", max(0, at - 1200), at)
    if slashes < 0 or not (lead := _LEAD_BEFORE.match(text, scan.word_start(slashes), at)):
        return 0
    verdict = _VERDICT.match(text, at)
    if not verdict or not bazel_speaks(scan, lead.start(), surely=True):
        return 0
    seen(scan, lead.start())
    status = _STATUSES[verdict[1]]
    if status != "passed":
        span = (scan.raw(lead.start()), scan.raw(verdict.end()))
        seconds = float(verdict[3]) if verdict[3] else None
        target = lead[1].decode(errors="replace")
        scan.records.events.append(Verdict(target, status, seconds, span, number(verdict[2])))
        return verdict.end()
    passes, end = scan.records.passed_targets(), verdict.end()
    passes.add(b" %b PASSED in %bs" % (lead[1], verdict[3] or b""))
    while scan.bulk and (more := _PASSES.match(text, end, scan.limit)):
        lines = more[0]
        if 10 in lines and lines.count(b"\n") != lines.count(b"\n//") + lines.count(b"\n  Stats"):
            break  # a label ran over a line break
        passes.add(lines)
        end = more.end()
    if end > verdict.end():
        passes.spans.append((scan.raw(verdict.end()), scan.raw(end)))
    return end


def _totals(scan: Scan, at: int) -> int:
    match = _TOTALS().match(scan.text, at)
    if not match or not bazel_speaks(scan, at, surely=True):
        return 0
    seen(scan, at)
    totals = dict.fromkeys(("passed", "failed", "build_failed", "skipped"), 0)
    for count, words in _TOTAL().findall(match[1]):
        kinds = ((b"pass", "passed"), (b"build", "build_failed"), (b"skipped", "skipped"), (b"", "failed"))
        totals[next(status for word, status in kinds if words.endswith(word))] += int(count)
    scan.records.events.append(BuildEnd(totals))
    scan.state.floor, scan.state.streamed = scan.raw(match.end()), False
    return match.end()


def _invocation(scan: Scan, at: int) -> int:
    """A new build begins, so one that was cut short is over."""
    if bazel_speaks(scan, at, surely=False):
        scan.records.events.append(BuildEnd(None))
    return 0


def _progress(scan: Scan, at: int) -> int:
    match = _PROGRESS().match(scan.text, at)
    unnamed = scan.state.streamed and not scan.find(Attempt)
    if not match or not bazel_speaks(scan, at, surely=False):
        return 0
    seen(scan, at)
    word, label, shard, shards, run, whole = match.groups()
    end = match.end()
    target, span = label.decode("utf-8", "replace"), (scan.raw(at), scan.raw(end))
    if unnamed:
        if not whole and word in (b"FAIL", b"TIMEOUT"):
            end_output(scan, span[0], _STATUSES[word])
        scan.state.floor = span[1]
    hint = Hint(
        target,
        _STATUSES[word],
        number(shard),
        number(shards),
        number(run),
        span,
        bool(whole),
        signal_named(scan.text, end),
    )
    scan.records.events.append(hint)
    return end


def _stopped(scan: Scan, at: int) -> int:
    """Before version 6, Bazel says so again after its totals."""
    text = scan.text
    if _NOT_COMPLETE().match(text, at) and text.find(b"Executed ", max(0, at - 600), at) < 0 and not scan.quoted():
        attempt = scan.find(Attempt)
        if not attempt or attempt.complete:
            scan.records.events.append(BuildStopped())
    return 0


def _build_error(scan: Scan, at: int) -> int:
    text = scan.text
    match = _BUILD_ERROR().match(text, at)
    if not match or _ABORTING().match(text, match.end()) or not bazel_speaks(scan, at, surely=False):
        return 0
    seen(scan, at)
    reach = min(at + LOOK_AHEAD, len(text))
    following = _NEXT_LINE().search(text, match.end(), reach)
    end = following.start() if following else reach
    named = _NAMED_TARGET().search(text, match.end(), min(end + 1, match.end() + 2000))
    place = match[2] or (named[1] if named else match[1])
    draft = Draft(
        None, "bazel", None, "build_failed", [(scan.raw(at), scan.raw(end))], scan.stream, fallbacks.NOT_BUILT
    )
    scan.records.events.append(BuildError(draft, place.decode(errors="replace").replace("\\", "/")))
    return end


MARKERS: Markers = (
    *(
        (word, _verdict)
        for word in (
            b"PASSED in ",
            b"FAILED in ",
            b"FAILED\n",
            b"FAILED TO BUILD",
            b"TIMEOUT",
            b"FLAKY",
            b"NO STATUS",
            b"SKIPPED",
            b"INCOMPLETE",
            b"REMOTE FAILURE",
        )
    ),
    *((word, _progress) for word in (b"FAIL: ", b"FAILED: ", b"TIMEOUT", b"FLAKY")),
    (b"Executed ", _totals),
    (b"INFO: Invocation ID: ", _invocation),
    (b"Loading: 0 packages loaded", _invocation),
    (b"ERROR: ", _build_error),
    *((word, _stopped) for word in (b"ERROR: ", b"FAILED: ")),
)
