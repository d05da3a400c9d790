"""pytest's own traceback styles: long, short, auto and line. Its native style is Python's."""

import re
from collections.abc import Iterator

from explorer.evidence.markers import any_of
from explorer.evidence.traces.python import (
    CAUSE,
    CLASS,
    CONTEXT,
    FRAME,
    LINKS,
    SUFFIX,
    exception_name,
    source_line,
    tidy,
)
from explorer.evidence.wording import after, before, message_end, squeeze
from explorer.model.evidence import Frame, Trace
from explorer.patterns import lazy

CAPTURED = "- Captured "
LONGEST_SOURCE = 2000

_has_title_or_place = any_of("___ ", ".py:")
has_signs = any_of("___ ", ".py:", "FAILED ", "ERROR ")
"""Without one of these, `one_line`, `summary_line` and `bare_report` all find nothing."""

_PATH = r"(?<!\S)(<[\w. ]{1,60}>|[^\s:]{1,500}|[A-Za-z]:[^\s:]{1,500})"
_PLACE = lazy(rf"{_PATH}:(\d{{1,9}}):(?!\S)(?: in (<\w+>|[\w.]+)|(\s+_ _ _))?")
_MARGIN_START = lazy(
    rf"E(?<!\SE)(?<!\d: E)\s+(?:(?=assert\s|File \"|fixture '|recursive dependency)"
    rf"|({CLASS})(?::(?!\S)|(?<=[a-z])(?=\s+(?:E\s|\S{{1,500}}:\d+: |[-_=]{{3}}|The above|During h)|\s*$)))"
)
_ONE_LINE = lazy(rf"\.py:\d{{1,9}}: (?:(?=assert )|((?:\w+\.){{0,12}}\w{{0,80}}{SUFFIX})(?<!Warning)(?::|(?!\S)))")
_SUMMARY = lazy(
    rf"(?<!\S)(?:FAILED|ERROR)\s.{{1,2000}}?\s-\s+(?:(?=assert\s)|({CLASS})(?<=[a-z])(?::|\.\.\.|\s*$))", re.S
)
_SIGN = lazy(r"\.py:\d+(?::\s|:?\s*$)")
_TITLE = lazy(r"(?<!\S)_{3,200} \S.{0,1000}? _{3,200}(?!\S)(?:\s+\[gw\d+\] \w+ -- Python \S+ \S+)?")
_SENTENCE = lazy(f"{CAUSE}|{CONTEXT}")
_DEFINITION = lazy(r"(?<!\S)def (\w+)\(")
_ARROW = lazy(r"(?<!\S)>\s")
_STATEMENT = lazy(r"(?<!\S)> (?=(?:assert|raise|return|with|await|yield|for|if)\b|self\.assert)")
_MARGIN = lazy(r"(?m)^E(?: {1,3}|$)")
_FLAT_MARGIN = lazy(r"(?<!\S)E(?: |$)")
_AFTER_MESSAGE = lazy(r"\s>\s+available fixtures")


def report_end(text: str) -> int:
    """Return where the captured output begins."""
    at = text.find(CAPTURED)
    return len(text) if at < 0 else len(text[:at].rstrip("-"))


def report_start(text: str, end: int) -> int | None:
    """Return where the first line with an `E` margin is."""
    found = _MARGIN_START().search(text, 0, end) if _may_report(text) else None
    return found.start() if found else None


def _may_report(text: str) -> bool:
    """A lone `E` is also a logger's level, so a title or a place must go with it, unless the text is a pasted part."""
    if text.startswith(("E ", "> ")):
        return True
    return _has_title_or_place(text) and ("___ " in text or bool(_SIGN().search(text)))


def read(text: str) -> list[Trace]:
    """Return the exceptions of every report in the text."""
    if not _may_report(text):
        return []
    titles = list(_TITLE().finditer(text)) if "___ " in text else []
    starts = [title.end() for title in titles] or [0]
    ends = [title.start() for title in titles[1:]] + [len(text)]
    traces: list[Trace] = []
    for start, end in zip(starts, ends, strict=True):
        captured = text.find(CAPTURED, start, end)
        traces += _chain(text, start, end if captured < 0 else captured + 1)
    return traces


def _chain(text: str, start: int, end: int) -> Iterator[Trace]:
    if not _MARGIN_START().search(text, start, end):
        return
    link = None
    for sentence in _SENTENCE().finditer(text, start, end):
        if not before(text, sentence.start(), 2).endswith(" E"):
            if trace := _exception(text, start, sentence.start(), link) or _never_raised(text, start, sentence.start()):
                yield trace
            start, link = sentence.end(), LINKS[sentence[0]]
    if trace := _exception(text, start, end, link):
        yield trace


def _never_raised(text: str, start: int, end: int) -> Trace | None:
    name = None if "Traceback (most" in text[start:end] else exception_name(text, start, end, sure=True)
    return name and Trace("python", name[2], tidy(text[name.end() : end]), (), offset=name.start())


def _exception(text: str, start: int, end: int, link: str | None) -> Trace | None:
    margin = _MARGIN_START().search(text, start, end)
    if not margin:
        return None
    frames, entry = _outer_frames(text, start, margin.start())
    error, begin = margin[1], margin.end()
    if text.startswith("assert", begin) and not error:
        error = "AssertionError"
    # pytest puts the source of a SyntaxError into the margin, before the class.
    head = None if error else FRAME().match(text, begin)
    if head and (name := exception_name(text, head.end(), min(end, head.end() + LONGEST_SOURCE))):
        error, begin = name[2], name.end()
    closing = _closing_place(text, margin.end(), end, error)
    if closing and (entry is not None or not frames):
        frames.append(_long_frame(closing, text[start if entry is None else entry : margin.start()]))
    if head and error:
        frames.append(Frame(head[1], int(head[2]), None))
    stop = _message_end(text, begin, closing.start() if closing else end)
    return Trace("python", error, _unmargined(text[begin:stop]), tuple(reversed(frames)), link, offset=margin.start())


def _outer_frames(text: str, start: int, end: int) -> tuple[list[Frame], int | None]:
    """Return the frames before the message, and where an entry in the long style begins if one is left open."""
    frames: list[Frame] = []
    places = [place for place in _PLACE().finditer(text, start, end) if place[3] or place[4]]
    entry: int | None = start
    for place, following in zip(places, [*(place.start() for place in places[1:]), end], strict=False):
        if place[4]:
            frames.append(_long_frame(place, text[entry or start : place.start()]))
            entry = place.end()
            continue
        code, rule, _ = text[place.end() : following].partition("_ _ _")
        frames.append(Frame(place[1], int(place[2]), place[3], source_line(code.replace("???", ""))))
        entry = place.end() + len(code) if rule else None
    return frames, entry


def _closing_place(text: str, start: int, end: int, error: str | None) -> re.Match[str] | None:
    """The last entry ends with its place and the class. In the line style the message follows instead."""
    closing = None
    name = (error or "").rpartition(".")[2]
    for place in _PLACE().finditer(text, start, end) if error else ():
        word = after(text, place.end(), 200, end).partition(" ")[0].rstrip(":").rpartition(".")[2]
        if word in (name, "assert", "File") and not before(text, place.start(), 2).endswith(" E"):
            closing = place
    return closing


def _long_frame(place: re.Match[str], listing: str) -> Frame:
    """The long style lists the function up to the line that `>` marks."""
    flat = squeeze(listing)
    arrows = list(_STATEMENT().finditer(flat)) or list(_ARROW().finditer(flat))
    code = source_line(flat[arrows[-1].end() :][:LONGEST_SOURCE]) if arrows else None
    definition = _DEFINITION().search(flat)
    return Frame(place[1], int(place[2]), definition[1] if definition else None, code)


def _message_end(text: str, start: int, end: int) -> int:
    """End marks inside the margin are part of the message."""
    if fixtures := _AFTER_MESSAGE().search(text, start, end):
        end = fixtures.start()
    while (stop := message_end(text, start, end)) < end and before(text, stop, 2).endswith(" E"):
        start = stop + 1
    return stop


def _unmargined(message: str) -> str | None:
    return tidy((_MARGIN if "\n" in message.strip() else _FLAT_MARGIN)().sub("", message))


def doctest_end(text: str, end: int) -> int | None:
    """Return where the traceback of a doctest's example ends: before the place that only says it was unexpected."""
    at = text.rfind(": UnexpectedException", 0, end)
    return max(text.rfind(" ", 0, at), text.rfind("\n", 0, at)) if at >= 0 else None


def one_line(text: str) -> Trace | None:
    """Read `FILE:LINE: Error: message`, which is all that --tb=line printed before pytest 9."""
    found = _ONE_LINE().search(text)
    if not found:
        return None
    path = before(text, found.start(), 500).rpartition(" ")[2] + ".py"
    frame = Frame(path, int(found[0].split(":")[1]), None)
    message = tidy(text[found.end() : message_end(text, found.end())])
    return Trace("python", found[1] or "AssertionError", message, (frame,), offset=found.start())


def summary_line(text: str) -> Trace | None:
    """Read `FAILED id - Error: message`. It has no frames, so it gives a symptom and is no trace."""
    at = max(text.rfind("FAILED "), text.rfind("ERROR "))
    found = _SUMMARY().match(text, at) if at >= 0 else None
    # A line cut to the terminal's width may end in the middle of a module's name.
    if not found or ".py" not in found[0] or (found[1] or "").rpartition(".")[2].islower():
        return None
    return Trace("python", found[1] or "AssertionError", tidy(text[found.end() : message_end(text, found.end())]), ())


def bare_report(text: str, end: int) -> Trace | None:
    """Read a report that is only a message, as from `pytest.fail(..., pytrace=False)` or a strict xfail."""
    title = _TITLE().search(text, 0, end) if "___ " in text else None
    message = title and tidy(text[title.end() : message_end(text, title.end(), end)])
    return Trace("python", None, message, ()) if message else None
