"""Bazel attempts: the console's `Test output for` blocks, and test.log files."""

import re

from explorer.model.evidence import Symptom
from explorer.patterns import TOKEN, lazy
from explorer.scan import fallbacks
from explorer.scan.events import Keep, Run
from explorer.scan.scopes import TAIL, Level, Markers, Scan, Scope

BANNER = b" Test output for "
RULE = b"=" * 70
TIMED_OUT = b" Test timed out at "
LABEL = rb"(?:@{1,2}[\w.+~-]{0,200}|)//" + TOKEN + rb"{1,1000}"
SLICE = rb"(?: \((?=shard|run)(?:shard (\d{1,9}) of (\d{1,9}))?(?:, )?(?:run (\d{1,9}) of \d{1,9})?\))?"

_BANNER = re.compile(rb" Test output for (" + LABEL + rb")" + SLICE + rb":(?!\S)")
_HEAD = re.compile(rb"Executing tests from (" + LABEL + rb")")
_FOOTER = b"=" * 80
_TITLED = lazy(rb"=| [A-Za-z0-9][^\n=]{0,200} ={70}")
"""What follows 80 signs that are only the start of a longer rule, or of one with a title in it."""
_BUILDING = lazy(
    rb"Streamed test output|INFO: (?:Analy[sz]ed |Found \d)|\] Testing [/@]|(?:PASS|FAIL|TIMEOUT|FLAKY): [/@]"
)
_SIGNAL = re.compile(rb"(?!Exit )([A-Z][A-Za-z -]{4,40})\)")
_NEAR = 1000
_LONGEST_HEAD = 1000
_SHORTEST_CRASH = 24
"""Less text than this after the last test, such as ` 1 FAILED TEST`, is not searched for a crash."""


class Attempt(Scope):
    NAME = "bazel"
    LEVEL = Level.ATTEMPT

    def __init__(self, start: int) -> None:
        super().__init__(start)
        self.footer = -1
        """The last rule of 80 signs. Tests print such rules too, so the attempt stays open until Bazel speaks again."""
        self.timed_out = self.withheld = self.headed = False
        self.signal: Symptom | None = None
        """How its process died, by the `FAIL:` line before its banner."""
        self.raced = False
        """ThreadSanitizer failed it at exit, for a report that may lie in any test's output."""
        self.streamed = False
        """--test_output=streamed printed it, with test.log's head and with no footer."""

    @property
    def complete(self) -> bool:
        return self.footer >= self.run.last

    def close(self, scan: Scan, end: int, why: str) -> None:
        known = len(scan.records.events)
        complete = self.complete
        self._report(scan, end, why)
        if complete:
            self.run.last = self.footer + len(_FOOTER)
        if self.signal:
            scan.explain_deaths(known, self.signal)

    def _report(self, scan: Scan, end: int, why: str) -> None:
        run = self.run
        if self.complete:
            end, why = self.footer, "died"
        elif why == "cut" and run.on_disk:
            why = "died"
        elif why == "cut":
            scan.note("cut", f"the log ends inside the output of {run.target}", end)
        why = "timeout" if self.timed_out else why
        finished = scan.close_inside(self, end, why)
        run.end = end
        run.ending = why if why in ("timeout", "running") else "finished" if finished else "unfinished"
        if why == "running" or run.died_in_test:
            return
        if why == "timeout":
            scan.died_outside(self, end, Keep.ALWAYS, "timeout")
        elif self.withheld and not run.rows and not run.failures:
            draft = scan.draft(self, None, "failed", run.start, end, fallbacks.NO_OUTPUT)
            draft.keep = Keep.SUSPECT
            scan.records.events.append(draft)
        elif not run.failures:
            if self.raced:
                run.last = run.start
            scan.died_outside(self, end, Keep.SUSPECT)
        elif end - run.last > _SHORTEST_CRASH:
            scan.died_outside(self, min(end, run.last + TAIL), Keep.CRASH)


def bazel_speaks(scan: Scan, at: int, *, surely: bool) -> bool:
    """End the open attempt before a line of Bazel's own. Return False when a test may only have printed that line."""
    attempt = scan.find(Attempt)
    # A test.log that begins far into a file was printed by a CI step, and Bazel may run again after it.
    if attempt and attempt.run.on_disk and attempt.start < _LONGEST_HEAD:
        return False
    if not (attempt and attempt.complete) and (scan.quoted() or (attempt and not (surely or attempt.streamed))):
        return False
    if attempt:
        scan.close(attempt, scan.raw(at), "died")
    if surely:
        for scope in scan.scopes[:]:
            scan.close(scope, scan.raw(at), "died")
    return True


def seen(scan: Scan, at: int) -> None:
    """Note that a line of Bazel's own shows the log to have a runner."""
    if not scan.state.runner_seen:
        scan.close_all(scan.raw(at), "died")
        scan.state.runner_seen = scan.changed = True


def signal_named(text: bytes, at: int) -> Symptom | None:
    """Read the words in `FAIL: //a:b (Segmentation fault) (see …)`, which may be all that names the signal."""
    if not (words := _SIGNAL.match(text, at)):
        return None
    from explorer.evidence.deaths import bazel_evidence

    found = bazel_evidence(words[1].decode())
    return found.symptom if found else None


def number(digits: bytes | None) -> int | None:
    return int(digits) if digits else None


def open_test_log(scan: Scan, target: str, start: int) -> None:
    scan.open(Attempt(start), Run("bazel", start, scan.stream, target, on_disk=True, last=start))


def _banner(scan: Scan, at: int) -> int:
    match = _BANNER.match(scan.text, at)
    if not match or not scan.text.endswith(b"====", 0, at):
        return 0
    begin = at - 20 if at > 20 else 0
    if not bazel_speaks(scan, begin, surely=True):
        return 0
    label, shard, shards, repeat = match.groups()
    start, end = scan.raw(begin), match.end()
    target = label.decode("utf-8", "replace")
    run = Run("bazel", start, scan.stream, target, number(shard), number(shards), number(repeat), last=start)
    attempt, text = scan.open(Attempt(start), run), scan.text
    if text[begin - 2 : begin - 1] != b"=":  # else the attempt before ends just there
        said = b"FAIL: %b (" % text[match.start(1) : end - 1]
        if (line := text.rfind(said, max(0, at - _NEAR), at)) >= 0:
            attempt.signal = signal_named(text, line + len(said))
    scan.state.floor = scan.raw(end)
    return end


def _is_building(scan: Scan, at: int) -> bool:
    lead = scan.before(scan.raw(at), 0)
    return bool(_BUILDING().search(lead, lead.rfind(b"Executed ") + 1))


def _head(scan: Scan, at: int) -> int:
    """test-setup.sh names the target at the top of each test.log."""
    match = _HEAD.match(scan.text, at)
    if not match or scan.quoted():
        return 0
    target, attempt, start = match[1].decode(errors="replace"), scan.find(Attempt), scan.raw(at)
    if (
        attempt
        and attempt.run.on_disk
        and len(scan.scopes) == 1
        and start - attempt.start < _LONGEST_HEAD
        and not attempt.headed
    ):
        attempt.run.target, attempt.headed = target, True
    elif not attempt or attempt.run.on_disk or attempt.streamed:
        streamed = attempt.streamed if attempt else _is_building(scan, at)
        for scope in scan.scopes[:]:
            scan.close(scope, start, "died")
        attempt = scan.open(Attempt(start), Run("bazel", start, scan.stream, target, on_disk=not streamed, last=start))
        attempt.streamed, attempt.headed = streamed, True
    scan.state.floor = scan.raw(match.end())
    return match.end()


def _footer(scan: Scan, at: int) -> int:
    text = scan.text
    if not text.startswith(_FOOTER, at):
        return 0
    sign = text.find(61, at + 80, at + 284)
    if sign >= 0 and (sign == at + 80 or text.startswith(RULE, sign)) and _TITLED().match(text, at + 80):
        return 0
    if not (attempt := scan.find(Attempt)):
        return 0
    if not (attempt.run.on_disk or attempt.streamed):
        attempt.footer = scan.raw(at)
    return at + 80


def _timed_out(scan: Scan, at: int) -> int:
    attempt = scan.find(Attempt)
    if attempt and scan.text.endswith(b"--", 0, at):
        attempt.timed_out = True
    return 0


def _withheld(scan: Scan, at: int) -> int:
    if attempt := scan.find(Attempt):
        attempt.withheld = True
    return 0


MARKERS: Markers = (
    (BANNER, _banner),
    (b"Executing tests from ", _head),
    (RULE, _footer),
    (TIMED_OUT, _timed_out),
    (b"log too large (", _withheld),
)
