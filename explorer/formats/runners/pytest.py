"""pytest's terminal output, with xdist, reruns, subtests and PyTorch's dialect."""

import re

from explorer.formats import fallbacks, openers
from explorer.formats.patterns import TOKEN, lazy
from explorer.formats.runners.pytest_ids import id_end, id_from_stack
from explorer.formats.runners.pytest_session import SECONDS, STATUSES, WORD, Report, Session
from explorer.formats.scan import LOOK_AHEAD, Markers, Scan, series_of

_SUMMARY = "short test summary info"
_REPORTS = ("FAILURES", "ERRORS", "RERUNS")
_FILES = (b".rst::", b".txt::", b".md::", b".yml::", b".yaml::", b".ipynb::", b".pyx::", b".feature::")

_AFTER_ID = rb"(?: <- \S{1,1000})? (?:\(')?" + WORD + rb"(?![\w:])(?:', \{[^{}]{0,40}\}\))?" + SECONDS
_DIRECT = lazy(
    rb"([^\s\[]{1,2000}(?:\[(?:(?!\.py::| \[gw\d)[^\n]){0,4000}?\])?)"
    + _AFTER_ID
    + rb"(?! \d\d-\d\d | {1,9}\w{1,99}:\w)"
)
_PROGRESS = lazy(rb" {1,500}\[[ \d%/]{3,20}\]")
_PASSED = series_of(rb"\s([!-9;-\xff]{1,1000}(?<=\.py)::" + TOKEN + rb"{1,2000}) PASSED {1,500}\[[ \d]{3}%\]")
_XDIST_LEAD = lazy(
    rb"\[gw\d{1,4}\](?: \[[ \d%/]{3,20}\])? (?:\(')?"
    + WORD
    + rb"(?:[\[('](?:(?!::)[^\n]){0,200}?)?"
    + SECONDS
    + rb" \Z"
)
_SUMMARY_WORD = lazy(
    WORD + rb"(?:(?<=SUBFAILED)[\[(][^\n]{0,500}?[\])]| \[[\d.]{1,20}s\])? (?=[^\s:]{1,1000}(?:::|\.py\b))"
)
_ROOT = lazy(rb"rootdir: ([^\s,]{1,1000})")
_WORKERS = lazy(rb"scheduling tests via |created: \d{1,4}/\d{1,4} workers?|\d{1,4} workers? \[\d|gw0 \[\d")
_SECTION = lazy(rb" ([A-Za-z][\w ()]{3,60}) =")
_TITLE = lazy(rb"_ (?!_ )(\S[^\n]{0,4000}?) (_{1,300})(?!\S)")
_LONG_TITLE = lazy(rb"(?:ERROR (?:at \w{5,8} of|collecting) )?[\w./\\-]{1,1000}(?:\[.{0,4000}\])?(?: [\[(].{0,999})?")
_FIRST_FILE = lazy(rb"(?<!\S)([^\s:\"]{1,1000}\.py):\d{1,9}:\s")
_WORKER_CRASH = lazy(rb"worker '?gw\d{1,4}'? crashed while running (['\"])([^\n]{1,4000}?)\1(?!\S)")
_ONE_LINE = lazy(rb"\.py:\d{1,9}: ")
_COUNT = rb"\d{1,9} (?:subtests? )?[a-z]{4,20}"
_COUNTS_BEFORE = lazy(rb"(?<!\S)(?:" + _COUNT + rb"(?:, " + _COUNT + rb"){0,15}|no tests ran)\Z")
_DURATION = rb" in \d{1,9}\.\d{1,3}(?:s| seconds)(?!\w)"
_FINAL = lazy(rb"(?: passed(?:, " + _COUNT + rb"){0,15})?(" + _DURATION + rb")")
_TOTALS = {b"errors": "error", b"error": "error", b"rerun": "failed"} | {s.encode(): s for s in STATUSES.values()}


def _current(scan: Scan, at: int) -> "Pytest | None":
    """Return the live session, opening one for -q or a log that was cut."""
    scope = scan.find(Pytest)
    if scope and not scope.ended:
        return scope
    return None if scan.quoted() else scan.open(Pytest(scan.raw(at), scan.floor, headed=False))


def _rule_start(text: bytes, at: int, sign: bytes = b"=") -> int:
    low = max(0, at - 400)
    return low + len(text[low:at].rstrip(sign))


def _session(scan: Scan, at: int) -> int:
    text, scope = scan.text, scan.find(Pytest)
    if not text.endswith(b"=", 0, at):
        return 0
    if scope and scope.quoting and scope.section != _SUMMARY:
        scope.depth += 1
    elif not scan.quoted() or (scope and scope.quoting):
        scope = scan.open(Pytest(scan.raw(_rule_start(text, at)), 0, headed=True))
        scope.run.last = scope.start
        reach = text.find(openers.PYTEST, at + 1, at + 3000)
        reach = at + 3000 if reach < 0 else reach
        if root := _ROOT().search(text, at, reach):
            scope.root = root[1]
        if _WORKERS().search(text, at, reach):
            scope.scheduled = {}
    return at + len(openers.PYTEST)


def _node(scan: Scan, at: int) -> int:
    text, scope = scan.text, scan.find(Pytest)
    if scope and scope.section and not scope.ended:
        return 0
    begin = scan.word_start(at)
    if text.find(b"::", begin, at) >= 0:
        return 0
    lead = text[max(0, begin - 300) : begin]
    if b"[gw" in lead and (xdist := _XDIST_LEAD().search(lead, lead.rfind(b"[gw"))):
        return _xdist_verdict(scan, begin, at, xdist)
    direct, at_line_start = _DIRECT().match(text, at), not lead.strip(b" ") or lead.endswith(b"\n")
    end = direct.end(1) if direct else id_end(text, at)
    if direct:
        scope = _current(scan, begin) if scope or at_line_start or _PROGRESS().match(text, direct.end()) else None
    elif (
        not scope
        or scope.ended
        or text[end - 1 : end] == b","
        or lead.endswith((b", ", b": "))
        or (
            not at_line_start
            and not (scan.is_flat(at) and (scope.scheduled is not None or scope.settle(scan, scan.raw(begin))))
        )
    ):
        return 0
    if not scope:
        return 0
    name, start = text[begin:end], scan.raw(begin)
    if scope.test and scope.test[0] == name and not scope.settle(scan, start):
        scope.test, scope.doubtful[name] = None, None
    scope.move_on(scan, start)
    scope.run.last = start
    if direct:
        progress = _PROGRESS().match(text, direct.end())
        end = (progress or direct).end()
        scope.verdict(scan, name, direct[2], direct[3], start, scan.raw(end))
        if not (direct[2].startswith(b"SUB") or scope.doubtful.get(name, b"") is None):
            columns, end = scan.series(_PASSED, end)
            if columns:
                scan.add_all(scope, columns[0], "passed", [b""] * len(columns[0]))
                scope.run.last = scan.raw(end)
    elif scope.scheduled is not None:
        scope.scheduled[name] = start
    else:
        scope.test = (name, start)
    return end


def _xdist_verdict(scan: Scan, begin: int, at: int, lead: re.Match[bytes]) -> int:
    text, line = scan.text, begin - len(lead[0])
    if not (scope := _current(scan, line)):
        return 0
    end = id_end(text, at)
    if scope.scheduled is None:
        scope.scheduled, scope.test = {}, None
    scope.scheduled.pop(text[begin:end], None)
    scope.verdict(scan, text[begin:end], lead[1], lead[2], scan.raw(line), scan.raw(end))
    return end


def _section(scan: Scan, at: int) -> int:
    text = scan.text
    match = _SECTION().match(text, at)
    if not match or not text.endswith(b"=", 0, at):
        return 0
    begin, title, opening = _rule_start(text, at), match[1].decode(), scan.find(Pytest)
    if not (scope := _current(scan, begin)) or scope.depth:
        return 0
    if scope is not opening and title not in _REPORTS:
        _begins_mid_report(scan, scope)
    scope.move_on(scan, scan.raw(begin))
    scope.section, scope.quoting, scope.run.last = title, True, scan.raw(begin)
    return match.end()


def _begins_mid_report(scan: Scan, scope: Session) -> None:
    """With -q and --tb=no, the progress line comes straight before the summary and nothing is missing."""
    if not scan.before(scope.start, scope.floor).rstrip().endswith(b"%]"):
        scope.mid_report = True
        scan.note("cut", "a pytest run has no beginning: the log was cut", scope.start)


def _footnote(scan: Scan, at: int) -> int:
    """A plug-in's line, such as the path of the XML report, ends the last report."""
    scope = scan.find(Pytest)
    if scope and not scope.depth and scope.section in _REPORTS:
        scope.move_on(scan, scan.raw(_rule_start(scan.text, at, b"-")))
    return 0


def _title(scan: Scan, at: int) -> int:
    text, scope = scan.text, scan.find(Pytest)
    live = scope if scope and not scope.ended else None
    if (live and (live.depth or live.section not in _REPORTS)) or not (match := _TITLE().match(text, at)):
        return 0
    begin = _rule_start(text, at + 1, b"_")
    left, right, title = at + 1 - begin, len(match[2]), match[1]
    if text[begin - 1 : begin].strip() or not 0 <= right - left <= 1 or match.end() - begin < 40:
        return 0
    if not scan.is_flat(at) and (
        text[begin - 1 : begin] not in b"\n" or text[match.end() : match.end() + 1] not in b"\n"
    ):
        return 0
    if (left < 3 or not live) and not (_LONG_TITLE().fullmatch(title) and (live or b"test" in title.lower())):
        return 0
    if not live:
        if scan.state.runner_seen or not (live := _current(scan, begin)):
            return 0
        live.section, live.quoting = "ERRORS" if title.startswith(b"ERROR ") else "FAILURES", True
        _begins_mid_report(scan, live)
    live.move_on(scan, scan.raw(begin))
    following = text.find(b"___ ", match.end(), match.end() + LOOK_AHEAD)
    body = text[match.end() : match.end() + LOOK_AHEAD if following < 0 else following]
    frame = _FIRST_FILE().search(body, max(0, body.find(b".py:") - 1000)) if b".py:" in body else None
    crash = _WORKER_CRASH().search(body, 0, 5000) if b" crashed while running " in body else None
    path, crashed = (found and found[group].decode(errors="replace") for found, group in ((frame, 1), (crash, 2)))
    live.reports.append(Report(live.section, title.decode(errors="replace"), path, crashed, scan.raw(begin)))
    live.run.last = scan.raw(begin)
    return match.end()


def _cut_title(scan: Scan, at: int) -> int:
    return _title(scan, at + 2)


def _one_line_report(scan: Scan, at: int) -> int:
    scope, text = scan.find(Pytest), scan.text
    titled = scope and scope.reports and scope.reports[-1].section == "FAILURES"
    if not scope or scope.section != "FAILURES" or titled or not _ONE_LINE().match(text, at):
        return 0
    if scan.line_start(at) != scan.word_start(at):
        return 0
    # The `E` lines of the message may come before the line that gives the place.
    start = scope.lines[-1][1] if scope.lines else scope.run.last
    ends = [end for stop in (b"\n", b" E ", b" ===") if (end := text.find(stop, at, at + 1000)) >= 0]
    end = min(ends, default=min(at + 1000, len(text)))
    scope.lines.append((start, max(start, scan.raw(end))))
    return at + 1


def _summary_line(scan: Scan, at: int) -> int:
    text, scope = scan.text, scan.find(Pytest)
    if not scope or scope.section != _SUMMARY or scope.ended:
        return 0
    if text[at - 1 : at] != b"\n" and not (text[at - 1 : at] == b" " and scan.is_flat(at)):
        return 0
    if not (match := _SUMMARY_WORD().match(text, at)):
        return 0
    end, start = id_end(text, match.end()), scan.raw(at)
    name, status = text[match.end() : end], STATUSES.get(match[1])
    scope.move_on(scan, start)
    if status in ("failed", "error"):
        scope.summary.append((match[1].decode(), name.decode(errors="replace"), [start]))
    elif status and not scope.verbose and b"::" in name:
        scan.add(scope, name, status)
    return end


def _final(scan: Scan, at: int) -> int:
    text = scan.text
    match = _FINAL().match(text, at)
    counts = match and _COUNTS_BEFORE().search(text, max(0, match.start(1) - 300), match.start(1))
    if not match or not counts:
        return 0
    begin, scope = counts.start(), scan.find(Pytest)
    lead = text[max(0, begin - 2) : begin]
    if lead != b"= " and not lead.endswith(b"\n") and begin and not (scan.is_flat(at) and not (scope and scope.headed)):
        return 0
    if scope and scope.depth:
        scope.depth -= 1
        return match.end()
    if not (scope := _current(scan, begin)):
        return 0
    scope.move_on(scan, scan.raw(_rule_start(text, begin - 1) if lead == b"= " else begin))
    scope.run.last = scan.raw(match.end())
    scope.emit(scan, fallbacks.NO_MESSAGE)
    totals = dict.fromkeys(_TOTALS.values(), 0)
    for count, _, word in (part.partition(b" ") for part in counts[0].split(b", ")):
        if word in _TOTALS:
            totals[_TOTALS[word]] += int(count)
    named_reruns = scope.run.repeats or b"rerun" not in counts[0]
    if not named_reruns:
        totals["failed"] -= int(re.findall(rb"(\d+) rerun", counts[0])[0])
    scan.check_totals(scope, totals, scope.run.last, uncounted=scope.folded)
    scope.ended, scope.quoting = True, False
    return match.end()


def _fatal(scan: Scan, at: int) -> int:
    """faulthandler's stack is all that names a test that crashes among dots."""
    scope = scan.find(Pytest)
    stack = scan.text[at : at + LOOK_AHEAD]
    if (
        (not scope or scope.ended)
        and b"_pytest" in stack
        and not any(s.LEVEL == Pytest.LEVEL and not s.ended for s in scan.scopes)
    ):
        scope = _current(scan, at)
    if not scope or scope.section or scope.ended:
        return 0
    if scope.scheduled is not None:
        scope.dumps.append([scan.raw(at)])
    elif not scope.test and not scope.verbose and (name := id_from_stack(stack, scope.root)):
        scope.test = (name, scan.raw(at))
    return at + 1


def _node_down(scan: Scan, at: int) -> int:
    scope = scan.find(Pytest)
    if scope and (unfinished := next((dump for dump in scope.dumps if len(dump) == 1), None)):
        unfinished.append(scan.raw(at))
    return 0


def _timeout(scan: Scan, at: int) -> int:
    """pytest-timeout's thread method prints this rule and then ends the process."""
    scope = scan.find(Pytest)
    if scope and scope.test and not scope.section:
        scope.timed_out = True
    return 0


class Pytest(Session):
    INSIDE = (
        *((suffix, _node) for suffix in _FILES),
        *(
            (title, _section)
            for title in (
                b" RERUNS =",
                b" PASSES =",
                b" XFAILURES =",
                b" XPASSES =",
                b" warnings summary ",
                b" slowest ",
            )
        ),
        (b" tests coverage =", _section),
        (b" generated xml file: ", _footnote),
        (b" coverage: platform ", _footnote),
        (b"_ ", _title),
        (b".py:", _one_line_report),
        *((word, _summary_line) for word in (b"FAILED", b"ERROR", b"PASSED", b"XFAIL", b"XPASS", b"RERUN", b"SUBFAIL")),
        (b" in ", _final),
        (b"] node down: ", _node_down),
        (b"+ Timeout +", _timeout),
    )


MARKERS: Markers = (
    (openers.PYTEST, _session),
    (b".py::", _node),
    (b" FAILURES =", _section),
    (b" ERRORS =", _section),
    (b" short test summary info =", _section),
    (b"___ ", _cut_title),
    (b" passed", _final),
    (b"Fatal Python error: ", _fatal),
)
