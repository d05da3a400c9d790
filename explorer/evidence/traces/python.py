"""The tracebacks of Python's `traceback` module, with chains and exception groups."""

import keyword
import re
from collections.abc import Iterator
from typing import NamedTuple

from explorer.evidence.markers import Finder
from explorer.evidence.wording import after, before, message_end, squeeze
from explorer.model.evidence import Frame, Trace
from explorer.patterns import lazy

HEADER = "Traceback (most recent call last):"
CAUSE = "The above exception was the direct cause of the following exception:"
CONTEXT = "During handling of the above exception, another exception occurred:"
LINKS = {CAUSE: "cause", CONTEXT: "context"}
SUFFIX = r"(?:Error|Exception|Warning|Exit|Interrupt|Failure|Failed|Iteration|Group|Timeout|Expired|Skipped)"
"""How the names of most exception classes end."""
CLASS = r"(?:[A-Za-z_]\w{0,80}\.(?:<locals>\.)?){0,12}[A-Za-z_]\w{0,80}"
LONGEST_SOURCE = 4000
"""The most text between one frame and the next, or the exception."""
_LONGEST_LEAD = 120

FRAME = lazy(r'File "([^"]{0,1000})", line (\d{1,9})(?:, in(?: (?!File ")(<[\w ]{1,40}>|[\w.]{1,200})(?!\S))?)?')
_DIVIDER = "+" + "-" * 16
_FINDER = Finder({HEADER: "opener", _DIVIDER: "opener", 'File "': "frame"})
_OPENER = lazy(r"Traceback \(most recent call last\):|\+-{16} \d{1,4} -{16}")
_MEMBER_LEAD = lazy(r"-{16} \d+ -{16}(?: \|)?(?: Exception Group)?$")
_CANDIDATE = lazy(
    rf""""[^"]{{0,300}}"|'(?:(?<!\w')|(?<=\b[bfr]'))[^']{{0,300}}'|(?:\s|^)(?:(#)|(?=[^\sA-Z:]{{0,300}}[A-Z:])({CLASS})(:?)(?!\S))"""
)
_TYPICAL = lazy(rf"{SUFFIX}$|\.(?:\w*error|timeout)$")
_NOT_BEFORE_CLASS = frozenset(("except", "class", "is", "in", "not", "as", "if", "and", "or", "==", "!=", "->", "="))
_NOT_BEFORE_BARE = _NOT_BEFORE_CLASS | {"raise", "from", "import", "return"}
_CODE_END = lazy(r"(?<!\S)(?:[~^]*\^[~^]*(?!\S)(?![ ][\w(])|[~^]{2,}(?!\S)|\[Previous line|\.\.\.<\d+ lines>)")
_CARET = lazy(r"\s[~^]+[\s|]*$")
_MARGIN = lazy(r"(?m)^ *\| ?")
_FLAT_MARGIN = lazy(r"(?<!\S)\|(?: |$)")


class Raised(NamedTuple):
    """Where the parts of one traceback are."""

    start: int
    heads: list[re.Match[str]]
    code_end: int
    error: str | None
    message_start: int
    end: int
    link: str | None
    margin: bool
    """Whether its lines begin with the bar of an exception group."""


def scan(text: str, start: int = 0, end: int | None = None) -> Iterator[Raised]:
    """Yield the tracebacks in printed order, without those that a message quotes."""
    end = len(text) if end is None else end
    hits = _FINDER.find(text, start, end)
    openers = [opener for at, _ in hits.get("opener", ()) if (opener := _OPENER().match(text, at, end))]
    frame, first = hits["frame"][0][0] if "frame" in hits else end, openers[0].start() if openers else end
    if frame < first and (headless := _headless(text, frame, first)):
        yield headless
        start = headless.end
    for opener in openers:
        if opener.start() < start:
            continue
        lead = before(text, opener.start(), _LONGEST_LEAD)
        if opener[0] != HEADER:
            raised = _member(text, opener, end)
        elif _in_pytest_margin(lead):
            raised = None
        else:
            raised = _walk(text, opener.start(), opener.end(), end, _link(lead), lead.endswith(("|", " Group")))
            if raised.link in LINKS.values() and (cause := _never_raised(text, start, opener.start())):
                yield cause
        start = max(opener.end(), raised.end if raised else 0)
        if raised and (raised.heads or raised.error):
            yield raised


def _in_pytest_margin(lead: str) -> bool:
    return lead.endswith((" E", " E Original")) or (lead.endswith(":") and " E " in lead and not _link(lead))


def _link(lead: str) -> str | None:
    if "--" in lead and _MEMBER_LEAD().search(lead):
        return "member"
    lead = lead.removesuffix(" Exception Group").rstrip(" |+")
    return next((link for sentence, link in LINKS.items() if lead.endswith(sentence)), None)


def _headless(text: str, start: int, end: int) -> Raised | None:
    """A script's own SyntaxError has no header, and neither has a traceback whose head was cut."""
    first = FRAME().search(text, start, end)
    if not first or text.startswith(" in", first.end()):
        return None
    lead = before(text, first.start(), 20)
    if lead.endswith((" E", "last):", "~~~", "':", "code:", "at:")) or lead == "E":
        return None
    raised = _walk(text, first.start(), first.start(), end, None, False)
    return raised if raised.error and _TYPICAL().search(raised.error) else None


def _member(text: str, divider: re.Match[str], end: int) -> Raised | None:
    """A member of a group that was never raised has no frames."""
    if "Traceback (most" in after(text, divider.end(), 40, end):
        return None
    return _walk(text, divider.end(), divider.end(), end, "member", True)


def _never_raised(text: str, start: int, header: int) -> Raised | None:
    """Nor has a cause that was only constructed."""
    stop = max(text.rfind(sentence, start, header) for sentence in LINKS)
    found = exception_name(text, max(start, stop - LONGEST_SOURCE), stop, sure=True) if stop > start else None
    if not found or message_end(text, found.end(), header) != stop:
        return None
    return Raised(found.start(), [], found.start(), found[2], found.end(), stop, None, False)


def _walk(text: str, start: int, at: int, end: int, link: str | None, margin: bool) -> Raised:
    heads: list[re.Match[str]] = []
    search = FRAME().search
    while True:
        reach = at + LONGEST_SOURCE if at + LONGEST_SOURCE < end else end
        head = search(text, at, reach)
        stop = head.start() if head else reach
        # Whatever leads from an exception to another frame holds a colon, and most source lines hold none.
        if not head or text.find(":", at, stop) >= 0:
            closed = message_end(text, at, stop)
            last = not head or closed < stop
            if name := exception_name(text, at, closed, sure=not last):
                if closed == stop < end:
                    closed = message_end(text, name.end(), end)
                # Without a colon there is no message, and what follows is other output.
                begin = name.end() if name[3] else closed
                return Raised(start, heads, name.start(), name[2], begin, closed, link, margin)
            if last or not head:
                return Raised(start, heads, closed, None, closed, closed, link, margin)
        heads.append(head)
        at = head.end()


def is_ignored(text: str, raised: Raised) -> bool:
    """Python prints what destructors raise while it shuts down, after the exception that ended it."""
    return "Exception ignored " in before(text, raised.start, _LONGEST_LEAD)


def exception_name(text: str, start: int, end: int, *, sure: bool = False) -> re.Match[str] | None:
    """Tell the class of an exception (group 2) from the source code before it. `sure` takes only typical names."""
    for found in _CANDIDATE().finditer(text, start, end):
        sure = sure or bool(found[1])
        if not (name := found[2]):
            continue
        last = name.rpartition(".")[2].lstrip("_")
        if not last[:1].isupper() and not (found[3] and last.endswith(("error", "timeout"))):
            continue
        previous = before(text, found.start(2), 8, start).rpartition(" ")[2]
        if _TYPICAL().search(name):
            if previous != "except" if found[3] else previous not in _NOT_BEFORE_BARE and previous[-1:] != ",":
                return found
        elif last.isupper() or keyword.iskeyword(last) or previous in _NOT_BEFORE_CLASS:
            continue
        elif found[3]:
            if not sure or "." in name:
                return found
        elif not sure and previous not in _NOT_BEFORE_BARE and not after(text, found.end(), 20, end).strip("| "):
            return found
    return None


def source_line(code: str) -> str | None:
    """Return a frame's source on one line, without the marks under it."""
    code = squeeze(code)
    if not any(mark in code for mark in "^~[<"):
        return code or None
    code = _CARET().sub("", code)
    return _CODE_END().split(code, 1)[0].strip() or None


def frames(text: str, heads: list[re.Match[str]], code_end: int, margin: bool = False) -> tuple[Frame, ...]:
    """Return the frames of a traceback, innermost first."""
    found = []
    for head in reversed(heads):
        function, code = head[3], text[head.end() : code_end]
        # Some copies of a log lose `<module>` as if it were a tag, which leaves the source in the function's place.
        if function is not None and (keyword.iskeyword(function) or code.lstrip().startswith("= ")):
            code, function = function + code, None
        if margin:
            code = _FLAT_MARGIN().sub("", squeeze(code))
        found.append(Frame(head[1] or None, int(head[2]), function, source_line(code)))
        code_end = head.start()
    return tuple(found)


def trace(text: str, raised: Raised, depth: int | None = None) -> Trace:
    """Return a traceback as a record, with its `depth` innermost frames or all."""
    message = text[raised.message_start : raised.end]
    if raised.margin:
        message = (_MARGIN if "\n" in message.strip() else _FLAT_MARGIN)().sub("", message)
    heads = raised.heads[-depth:] if depth else raised.heads
    stack = frames(text, heads, raised.code_end, raised.margin)
    return Trace("python", raised.error, tidy(message), stack, raised.link, offset=raised.start)


def tidy(message: str) -> str | None:
    first, _, rest = message.partition("\n")
    if not rest:
        return first.strip() or None
    from textwrap import dedent

    return f"{first}\n{dedent(rest)}".strip() or None
