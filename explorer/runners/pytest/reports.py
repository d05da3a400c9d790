"""What pytest prints after its tests: sections, the reports in them, and the short summary."""

import re

from explorer.patterns import lazy
from explorer.runners.pytest.ids import NAMED_CASE, SPACED, id_end
from explorer.runners.pytest.joining import STATUSES, Listed, Report
from explorer.runners.pytest.progress import WORD, WORDS
from explorer.runners.pytest.session import RERUN_SUMMARY, SUMMARY, Session, current
from explorer.scan.cursor import LOOK_AHEAD
from explorer.scan.scopes import Markers, Scan

_WIDEST = 200
"""A longer title has to look like a test's, since flattened text may hold two unrelated rules."""
_REPORTS = ("FAILURES", "ERRORS", "RERUNS")
_SUMMARY_WORD = lazy(
    WORD
    + rb"(?:(?<=SUBFAILED)[\[(][^\n]{0,500}?[\])]| \[[\d.]{1,20}s\])? (?:at \w{4,8} of )?(?=("
    + SPACED
    + rb"?)[^\s:]{1,1000}(?:::|\.py\b))"
)
_PASTED = lazy(rb"(?<!\S)(?<!\] )(?:FAILED|ERROR)(?: \[[\d.]{1,20}s\])? [^\s:]{1,900}\Z")
_REST_OF_NAME = lazy(rb"(?! - | \[| \(\S*=)(?: (?!FAILED |ERROR |=)\S+){1,40}?(?= - | *\n)")
"""An absltest name may hold spaces outside any brackets."""
_AFTER_PROGRESS = lazy(rb"(?:%\]|(?<!\S)[.FERsxX]{1,200})\Z")
_GOES_ON = lazy(rb"\s(?:FAILED|ERROR) \S{1,1000}\.py\b| in \d{1,9}\.\d{1,3}s")
_SECTION = lazy(rb" ([A-Za-z][\w ()]{3,60}) =")
_TITLE = lazy(rb"_ (?!_ )(\S[^\n]{0,4000}?) (_{1,300})(?!\S)")
_LONG_TITLE = lazy(
    rb"(?:ERROR (?:at \w{5,8} of|collecting) |\[doctest\] )?"
    rb"[\w./\\\x80-\xff-]{1,1000}(?:\[.{0,4000}\])?(?: [\[(].{0,999})?|" + NAMED_CASE
)
_FIRST_FILE = lazy(rb"(?<!\S)([^\s:\"]{1,1000}\.py):\d{1,9}:\s")
_CHAINED = (b"another exception occurred:", b"cause of the following exception:")
_SHARED_FIXTURE = lazy(rb"(?<![^/\\])conftest\.py$|-packages[/\\]")
_WORKER_CRASH = lazy(rb"worker '?gw\d{1,4}'? crashed while running (['\"])([^\n]{1,4000}?)\1(?!\S)")
_ONE_LINE = lazy(rb"\.py:\d{1,9}: ")
_CALL = lazy(rb"(\d{1,9}\.\d{1,9})s call {1,9}((?:[^\s:]{1,200} ){0,6}?)(?=[^\s:]{1,1000}::)")


def rule_start(text: bytes, at: int, sign: bytes = b"=") -> int:
    low = max(0, at - 400)
    return low + len(text[low:at].rstrip(sign))


def _section(scan: Scan, at: int) -> int:
    text = scan.text
    match = _SECTION().match(text, at)
    if not match or not text.endswith(b"=", 0, at):
        return 0
    begin, title, opening = rule_start(text, at), match[1].decode(), scan.find(Session)
    if opening and opening.section == SUMMARY and opening.quiet and _follows_progress(scan, begin):
        scan.close(opening, scan.raw(scan.line_start(begin - 1)), "died")  # one -qq session follows another
    if not (scope := current(scan, begin)) or scope.depth:
        return 0
    if scope is not opening and title not in _REPORTS:
        _begins_mid_report(scan, scope, begin)
    scope.move_on(scan, scan.raw(begin))
    scope.end_dumps(scan.raw(begin))
    scope.section, scope.quoting, scope.run.last = title, True, scan.raw(begin)
    return match.end()


def _side_section(scan: Scan, at: int) -> int:
    """Under -q this may be a session's first section, and it need not follow any report."""
    return _section(scan, at) if scan.live(Session) or _follows_progress(scan, rule_start(scan.text, at)) else 0


def _follows_progress(scan: Scan, at: int) -> bool:
    return bool(_AFTER_PROGRESS().search(scan.text[max(0, at - 250) : at].rstrip()))


def _begins_mid_report(scan: Scan, scope: Session, at: int) -> None:
    """With -q and --tb=no, the progress line comes straight before the summary and nothing is missing."""
    if not _follows_progress(scan, at):
        scope.mid_report = True
        scan.no_beginning(scope)


def _footnote(scan: Scan, at: int) -> int:
    """A plug-in's line, such as the path of the XML report, ends the last report."""
    scope = scan.find(Session)
    if scope and not scope.depth and scope.section in _REPORTS:
        scope.move_on(scan, scan.raw(rule_start(scan.text, at, b"-")))
    return 0


def _section_of(title: bytes) -> str:
    return "ERRORS" if title.startswith(b"ERROR ") else "FAILURES"


def _title(scan: Scan, at: int) -> int:
    text, live = scan.text, scan.live(Session)
    early = live and not live.section and not live.test
    if (live and (live.depth or not (early or live.section in _REPORTS))) or not (match := _TITLE().match(text, at)):
        return 0
    begin = rule_start(text, at + 1, b"_")
    left, right, title = at + 1 - begin, len(match[2]), match[1]
    if text[begin - 1 : begin].strip() or not 0 <= right - left <= 1 or match.end() - begin < 40:
        return 0
    if not scan.is_flat(at) and (
        text[begin - 1 : begin] not in b"\n" or text[match.end() : match.end() + 400].lstrip(b" ")[:1] not in b"\n"
    ):
        return 0
    if (left < 3 or not live or len(title) > _WIDEST) and not (
        _LONG_TITLE().fullmatch(title) and (live or b"test" in title.lower())
    ):
        return 0
    if not live:
        if scan.state.runner_seen or not (live := current(scan, begin)):
            return 0
        live.section, live.quoting = _section_of(title), True
        _begins_mid_report(scan, live, begin)
    live.move_on(scan, scan.raw(begin))
    following = text.find(b"___ ", match.end(), match.end() + LOOK_AHEAD)
    body = text[match.end() : match.end() + LOOK_AHEAD if following < 0 else following]
    frame = _test_file(title, body)
    crash = _WORKER_CRASH().search(body, 0, 5000) if b" crashed while running " in body else None
    path, crashed = (found and found[group].decode(errors="replace") for found, group in ((frame, 1), (crash, 2)))
    section = live.section or _section_of(title)
    live.reports.append(Report(section, title.decode(errors="replace"), path, crashed, scan.raw(begin), bool(early)))
    live.run.last = scan.raw(begin)
    return match.end()


def _test_file(title: bytes, body: bytes) -> re.Match[bytes] | None:
    """Find the first frame of a report's last exception, which is the test's. A fixture may be anywhere."""
    body = body.partition(b"- Captured ")[0]
    last = max(0, *(body.rfind(words) for words in _CHAINED))
    if (at := body.find(b".py:", last)) < 0:
        return None
    frame = _FIRST_FILE().search(body, max(last, at - 1000))
    return None if frame and title.startswith(b"ERROR at ") and _SHARED_FIXTURE().search(frame[1]) else frame


def _cut_title(scan: Scan, at: int) -> int:
    return _title(scan, at + 2)


def _one_line_report(scan: Scan, at: int) -> int:
    scope, text = scan.find(Session), scan.text
    titled = scope and scope.reports and (last := scope.reports.last).section == "FAILURES" and not last.early
    if not scope or scope.section != "FAILURES" or titled or not _ONE_LINE().match(text, at):
        return 0
    if scan.line_start(at) != scan.word_start(at):
        return 0
    # The `E` lines of the message may come before the line that gives the place.
    start = scope.lines.last[1] if scope.lines else scope.run.last
    ends = [end for stop in (b"\n", b" E ", b" ===") if (end := text.find(stop, at, at + 1000)) >= 0]
    end = min(ends, default=min(at + 1000, len(text)))
    scope.lines.append((start, max(start, scan.raw(end))))
    return at + 1


def _summary_line(scan: Scan, at: int) -> int:
    text, scope = scan.text, scan.find(Session)
    if not scope or scope.section not in (SUMMARY, RERUN_SUMMARY) or scope.ended:
        return 0
    if text[at - 1 : at] != b"\n" and not (text[at - 1 : at] == b" " and scan.is_flat(at)):
        return 0
    return _listed(scan, scope, at)


def _listed(scan: Scan, scope: Session, at: int) -> int:
    text = scan.text
    if not (match := _SUMMARY_WORD().match(text, at)):
        return 0
    # Only a node id or a whole line shows that the words before a file's name are part of its path.
    if match[2] and not text.startswith((b"::", b"\n"), text.find(b".py", match.end(2), at + 2000) + 3):
        return 0
    end, start = id_end(text, match.end(2)), scan.raw(at)
    name, status = text[match.end() : end], STATUSES.get(match[1])
    scope.move_on(scan, start)
    if scope.section == RERUN_SUMMARY:
        _rerun_line(scan, scope, match[1], name, start)
        return end
    if match[1] == b"RERUN" and scope.reruns_listed:
        status = None  # that list has already named this try
    if status in ("failed", "error"):
        node, rest = name.decode(errors="replace"), _REST_OF_NAME().match(text, end)
        scope.summary.append(Listed(match[1].decode(), node, start, rest[0].decode(errors="replace") if rest else ""))
        if scope.lines and text.startswith(b" - [X", end):
            scope.placeless.add(node)
    elif status and not scope.verbose and b"::" in name and name not in scope.recovered:
        scan.add(scope, name, status)
    if scope.quiet:  # under -qq nothing ends the session, and another runner may follow
        scope.quoting = bool(_GOES_ON().search(text, end, end + LOOK_AHEAD))
    return end


def _duration(scan: Scan, at: int) -> int:
    text, scope = scan.text, scan.live(Session)
    if not scope or scope.depth or not scope.section.startswith("slowest"):
        return 0
    if not (match := _CALL().match(text, scan.word_start(at))):
        return 0
    end = id_end(text, match.end())
    scope.durations.add(text[match.start(2) : end].decode(errors="replace"), float(match[1]))
    return end


def pasted_summary(scan: Scan, at: int) -> int:
    """The lines of the short summary, copied without its banner. The marker is in the first one's node id."""
    word = _PASTED().search(scan.text, max(0, at - 1000), at)
    if scan.state.runner_seen or not word or scan.line_start(word.start()) != word.start():
        return 0
    if not (scope := current(scan, word.start())):
        return 0
    scope.section = SUMMARY
    return _listed(scan, scope, word.start())


def _rerun_line(scan: Scan, scope: Session, word: bytes, name: bytes, start: int) -> None:
    """pytest-rerunfailures lists each try, which among dots is all that names a flaky test."""
    if word == b"RERUN":
        scope.reruns_listed = scope.run.repeats = True
        node = name.decode(errors="replace")
        scope.summary.append(Listed("RERUN", node, start))
        if not scope.verbose:
            scope.unlisted(scan, node, "failed", "RERUNS")
    elif word == b"PASSED" and not scope.verbose:
        scope.recovered.add(name)
        scan.add(scope, name, "passed")


REPORT_INSIDE: Markers = (
    *((title, _section) for title in (b" RERUNS =", b" XFAILURES =", b" XPASSES =", b" rerun test summary info =")),
    (b" tests coverage =", _section),
    (b" generated xml file: ", _footnote),
    (b" coverage: platform ", _footnote),
    (b"s call ", _duration),
    (b"_ ", _title),
    (b".py:", _one_line_report),
    *((word, _summary_line) for word in WORDS),
)
REPORT_MARKERS: Markers = (
    *((title, _section) for title in (b" FAILURES =", b" ERRORS =", b" short test summary info =")),
    *((title, _side_section) for title in (b" warnings summary ", b" PASSES =", b" slowest ")),
    (b"___ ", _cut_title),
)
