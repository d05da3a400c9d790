"""What pytest prints while tests run: node ids, verdicts, and the stacks of tests that end the process."""

import re
from itertools import compress
from operator import not_

from explorer.model.runs import STATUS_CODES
from explorer.patterns import TOKEN, lazy
from explorer.runners.ctest_tags import TAGS
from explorer.runners.fatal_lines import crash_start
from explorer.runners.pytest.ids import NAMED_CASE, SPACED, id_end, id_from_stack
from explorer.runners.pytest.joining import STATUSES
from explorer.runners.pytest.session import Said, Session, current
from explorer.scan.cursor import LOOK_AHEAD, series_of
from explorer.scan.scopes import Markers, Scan

WORD = rb"(PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS|RERUN|SUB[A-Z]{4,7})"
WORDS = (b"PASSED", b"FAILED", b"ERROR", b"SKIPPED", b"XFAIL", b"XPASS", b"RERUN", b"SUBFAIL")
_SECONDS = rb"(?: \[(\d{1,9}\.\d{1,9})s\])?"
_FILES = (b".rst::", b".txt::", b".md::", b".yml::", b".yaml::", b".ipynb::", b".pyx::", b".feature::")

_VERDICT = WORD + rb"(?:', \{[^{}]{0,40}\}\))?" + _SECONDS
_DIRECT = lazy(
    rb"([^\s\[]{1,2000}(?:\[(?:(?! [^\s:]{1,300}\.py::| \[gw\d)[^\n]){0,4000}?\])?|"
    + NAMED_CASE
    + rb")(?: <- \S{1,1000})? (?:\(')?(?="
    + WORD.replace(b"(", b"(?:")
    + rb"(?![\w:]))"
    + _VERDICT
    + rb"(?! \d\d-\d\d | {1,9}\w{1,99}:\w)"
)
_PERCENT = rb" {1,500}\[[ \d%/]{3,20}\]"
_PROGRESS = lazy(_PERCENT)
_NEXT_TEST = lazy(TAGS + rb"\s[^\s:]{1,1000}\.py::")
_REASON = rb"(?: \((?s:(?!\.py::).){0,1000}?\))?"
_NEXT = (
    rb"(?= {1,500}\d[\d.]{1,9}[mu]?s(?!\S)|" + TAGS + rb" (?:[^\s:]{1,1000}\.py::|={3}|(?:SETUP|TEARDOWN) [SPMCF] ))"
)
_SHOWN_CALL = lazy(rb" \(fixtures used: | ?[.FERsxX]{1,200}(?!\S)")
_COLLECTED = (b" item ", b" items ", b" selected ")
_LATE = lazy(_VERDICT + rb"(?:" + _REASON + rb"(?:(" + _PERCENT + rb"|" + _NEXT + rb")|([ \t]{0,9}(?:\n|\Z))))?")
_FILE = rb"[!-9;-\xff]{1,1000}(?<=\.py)::"
_PASSED = series_of(rb"\s(" + _FILE + TOKEN + rb"{1,2000}) PASSED {1,500}\[[ \d]{3}%\]")
_CODES = {word: STATUS_CODES[status] for word, status in STATUSES.items() if status in STATUS_CODES}
_XDIST_LINES = series_of(
    rb"\s{1,3}(?:\[gw\d{1,4}\] \[[ \d]{3}%%\] (PASSED|SKIPPED|XFAIL|XPASS) |)"
    rb"(%b[!-Z\\-\xff]{1,2000}(?:\[[^\n\[\]]{0,4000}\]|(?<!,)))(?= ?\n| \[gw| %b)" % (_FILE, _FILE)
)
_XDIST_LEAD = lazy(
    rb"\[gw\d{1,4}\](?: \[[ \d%/]{3,20}\]| [\d.]{1,9}[mu]?s)? (?:\(')?"
    + WORD
    + rb"(?:[\[('](?:(?!::)[^\n]){0,200}?)?"
    + _SECONDS
    + rb" ("
    + SPACED
    + rb")\Z"
)
_LETTERS = lazy(rb"(?<!\S)([.FERsxX]{1,500})(?= {1,500}\[[ \d]{3}%\]|[\s+]{0,200}\Z)")
_SPACED_LEAD = lazy(rb"\n(" + SPACED + rb")\Z")


def _node(scan: Scan, at: int) -> int:
    text, scope = scan.text, scan.find(Session)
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
    progress = direct and _PROGRESS().match(text, direct.end())
    if direct:
        scope = current(scan, begin) if scope or at_line_start or progress else None
    elif (
        not scope
        or scope.ended
        or text[end - 1 : end] == b","
        or (lead.endswith((b"FAILED ", b"ERROR ")) and text.startswith(b" - ", end))  # another session's summary
        or lead.endswith((b", ", b": "))
        or (not at_line_start and _is_shown_call(scope, lead, text, end))
        or (not at_line_start and not (scan.is_flat(at) and (scope.said or not scope.test)))
    ):
        return 0
    if not scope:
        return 0
    if not at_line_start and scope.unprefixed and (spaced := _SPACED_LEAD().search(lead)):
        begin -= len(spaced[1])
    name, start = text[begin:end], scan.raw(begin)
    if scope.test and scope.test[0] == name and not (scope.said and scope.said.rank):
        scope.test, scope.doubtful[name] = None, None
    scope.move_on(scan, start)
    scope.run.last = start
    # Without the percentage, as under -s, the word after a name may be the test's own.
    if direct and (progress or direct[2].startswith(b"SUB") or _NEXT_TEST().match(text, direct.end())):
        return _judged(scan, scope, name, start, direct, (progress or direct).end())
    if scope.distributed and not direct:
        scope.tallies.running[name] = (name, start)
    else:
        scope.test = (name, start)
        scope.said = Said(0, direct[2], direct[3], whole=False) if direct else None
    return end


def _is_shown_call(scope: Session, lead: bytes, text: bytes, end: int) -> bool:
    """Without -v, --setup-show names each test that it calls, though its verdict is still only a letter."""
    return not (scope.verbose or scope.test or lead.endswith(_COLLECTED)) and bool(_SHOWN_CALL().match(text, end))


def _judged(scan: Scan, scope: Session, name: bytes, start: int, direct: re.Match[bytes], end: int) -> int:
    """Report a verdict, and in bulk the passes that follow it."""
    scope.verdict(scan, name, direct[2], direct[3], start, scan.raw(end))
    if not (direct[2].startswith(b"SUB") or scope.doubtful.get(name, b"") is None):
        columns, end = scan.series(_PASSED, end)
        if columns:
            scan.add_all(scope, columns[0])
            scope.run.last = scan.raw(end)
    return end


def _late_verdict(scan: Scan, at: int) -> int:
    """Weigh a word that may be the running test's verdict. With -s, output is glued to either side of it."""
    text, scope = scan.text, scan.find(Session)
    if not scope or not scope.test or text.endswith((b"SUB", b"_"), 0, at) or not (match := _LATE().match(text, at)):
        return 0
    word, seconds, before_next, ends_line = match.groups()
    whole = before_next is not None or ends_line is not None
    leads = text.endswith((b"\n", scope.test[0] + b" "), 0, at)
    glued = text[match.end(1) : match.end(1) + 1] not in b" :"
    if whole or (not word.startswith(b"SUB") and (word != b"ERROR" or (leads and glued))):
        rank = 2 if before_next is not None else int(whole or (leads and glued))
        if not scope.said or rank >= scope.said.rank:
            scope.said = Said(rank, word, seconds, whole)
    return match.end() if before_next else 0


def _xdist_verdict(scan: Scan, begin: int, at: int, lead: re.Match[bytes]) -> int:
    text, line = scan.text, begin - len(lead[0])
    if not (scope := current(scan, line)):
        return 0
    end = id_end(text, at)
    name = text[begin - len(lead[3]) : end]
    if not scope.distributed:
        scope.distributed, scope.test = True, None
    for known_as in {name, text[begin:end]}:
        scope.tallies.end(known_as)
    scope.verdict(scan, name, lead[1], lead[2], scan.raw(line), scan.raw(end))
    return (
        end if scope.test or scope.reports or scope.doubtful or scope.with_subtests else _take_xdist(scan, scope, end)
    )


def _take_xdist(scan: Scan, scope: Session, at: int) -> int:
    """Take in bulk the lines that hand a test to a worker, and those of the tests that did not fail."""
    text, (columns, end) = scan.text, scan.series(_XDIST_LINES, at)
    if not columns:
        return at
    words, names = columns
    if judged := list(compress(names, words)):
        scan.add_all(scope, judged, codes=b"".join(map(_CODES.__getitem__, filter(None, words))))
    for name in scope.tallies.still_running(list(compress(names, map(not_, words))), judged):
        while text[(at := text.index(name, at)) + len(name)] > 32:  # a longer name begins with it
            at += 1
        scope.tallies.running[name] = (name, scan.raw(at))
    scope.run.last = scan.raw(end if words[-1] else end - len(names[-1]))
    return end


def _fatal(scan: Scan, at: int) -> int:
    """faulthandler's stack is all that names a test that crashes among dots."""
    scope, stack = scan.live(Session), scan.text[at : at + LOOK_AHEAD]
    if not any(other.LEVEL == Session.LEVEL and not other.ended for other in scan.scopes) and b"_pytest" in stack:
        scope = current(scan, at)
    if not scope or scope.section:
        return 0
    scope.distributed |= not scope.test and b"xdist/remote.py" in stack
    if scope.distributed:
        scope.dumps.append([scan.raw(at)])
    else:
        _died_among_dots(scan, scope, at)
    return at + 1


def _died_among_dots(scan: Scan, scope: Session, at: int) -> None:
    if scope.test or scope.verbose:
        return
    start = scan.raw(at)
    if name := id_from_stack(scan.text[at : at + LOOK_AHEAD], scope.root):
        scope.test, scope.said = (name, crash_start(scan, start, scope.unread_letters)), None
    letters = b"".join(_LETTERS().findall(scan.before(start, scope.unread_letters)))
    scope.unread_letters = start
    if b"F" in letters or b"E" in letters:
        scan.note("cut", "pytest died before it named the failures that its progress line shows", start)


def _node_down(scan: Scan, at: int) -> int:
    scope = scan.find(Session)
    if scope and (unfinished := next((dump for dump in scope.dumps if len(dump) == 1), None)):
        unfinished.append(scan.raw(at))
    return 0


def _timeout(scan: Scan, at: int) -> int:
    """pytest-timeout's thread method prints this rule and the stacks, and then ends the process."""
    scope = scan.find(Session)
    if not scope or scope.section or scope.ended or scope.distributed:
        return 0
    _died_among_dots(scan, scope, at)
    scope.timed_out = bool(scope.test)
    return 0


PROGRESS_INSIDE: Markers = (
    *((suffix, _node) for suffix in _FILES),
    *((word, _late_verdict) for word in WORDS),
    (b"] node down: ", _node_down),
    (b"+ Timeout +", _timeout),
)
PROGRESS_MARKERS: Markers = ((b".py::", _node), (b"Fatal Python error: ", _fatal))
