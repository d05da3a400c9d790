"""Where unittest's names and verdicts begin and end, among descriptions and the tests' own output."""

from explorer.patterns import lazy
from explorer.runners.ctest_tags import TAGS
from explorer.scan.scopes import Scan

RULE, DASHES = b"=" * 70, b"-" * 70
_CLASS = rb" \([A-Za-z_][^\s()=,]{0,800}\)"
_NAME = rb"[A-Za-z_][!-'*-\xff]{0,500}" + _CLASS
_HOLDER = lazy(_CLASS)
_BRACKETS_TRIED = 8
"""A subtest's parameters or a docstring may put other brackets between a name and its dots."""
_WORD = (
    rb"(ok|OK|FAIL|ERROR|expected failure|unexpected success|skip|skipped(?= ['\"])|SKIP)"
    rb"(?:(?<=skipped) [^\n]{0,1000}?['\"]|(?<=SKIP):[^\n]{0,1000}?)?(?: \((\d{1,9}\.\d{1,9})s\))?"
)
_NEXT = (
    rb"(?=[ \t]{0,9}(?:\n|\Z)|" + TAGS + rb" (?:" + _NAME + rb"|[-=]{70}|skipped ['\"]|skip \(\d|[\w.]{3,500} \.\.\. ))"
)
VERDICT = lazy(_WORD + _NEXT)
_NAMES = lazy(rb"(?<![\w.])" + _NAME)
_NOSE = lazy(rb"(?<!\S)[A-Za-z_]\w{0,200}(?:\.\w{1,200}){1,20}(?:\([^\n]{0,400}\))?\Z")
_REPEATED = lazy(rb" \(([\w.]{1,400})\)(?=\s\1\.(test\w{0,500}))")


def _described(text: bytes, low: int, end: int) -> tuple[int, int] | None:
    """Find a name of absl's, which may hold arguments or spaces. The line after it repeats its class and method."""
    repeated = _REPEATED().search(text, low, end)
    start = text.rfind(repeated[2], low, repeated.start()) if repeated else -1
    if not repeated or start < 0 or text[start - 1 : start].strip():
        return None
    # Where nothing else comes before the class, it is an ordinary name, perhaps of a subtest.
    return (start, repeated.end()) if start + len(repeated[2]) < repeated.start() else None


def name_in_header(head: bytes) -> bytes:
    """Return the name with which a report's header begins."""
    named = _NAMES().match(head)
    if (not named or head.startswith(b" (", named.end())) and (described := _described(head, 0, len(head))):
        return head[: described[1]]
    return named[0] if named else head.split(b"\n", 1)[0].rstrip()


def name_before(scan: Scan, at: int, *, live: bool) -> tuple[int, int, bool] | None:
    """Find the name that ` ... ` follows. Return its place, and whether a subtest's parameters come after it."""
    text, low, last = scan.text, max(0, at - 1500), None
    low = max(low, text.rfind(DASHES, low, at))  # A name before a rule is in the header of a report.
    if not live and scan.raw(low) < (floor := scan.floor) and scan.is_flat(at):
        low = min(at, scan.clean(floor))  # and one before this run began is another runner's
    dots = text.rfind(b" ... ", low, at)
    low = max(low, dots + 4) if live else low
    if described := _described(text, max(low, dots), at):
        return *described, False
    bracket = at
    for _ in range(_BRACKETS_TRIED):
        if (bracket := text.rfind(b" (", low, bracket)) < 0:
            break
        holder = _HOLDER().match(text, bracket, at)
        if holder and (last := _NAMES().search(text, max(low, scan.word_start(bracket)), holder.end())):
            break
    if last:
        between = text[last.end() : at]
        known = last[0].startswith((b"test", b"runTest")) or b"Doctest: " in between
        plausible = known or (b"." in last[0] and not between and bool(live or VERDICT().match(text, at + 5)))
        lines = between.replace(b"\n\n", b"\n").count(b"\n")
        if plausible and lines <= 1 and (lines or scan.is_flat(at) or between[:2] in (b"", b" [", b" (")):
            return last.start(), last.end(), between[:2] in (b" [", b" (")
    begin = scan.line_start(at)
    nose = _NOSE().match(text, begin, at)
    if nose and b"test" in nose[0].lower() and (live or VERDICT().match(text, at + 5) or not scan.is_flat(at)):
        return begin, at, False
    return None
