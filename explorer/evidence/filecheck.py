"""LLVM FileCheck's errors, and the line of its input that comes closest to the pattern."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from explorer.evidence.wording import (
    MASK,
    RECALLED,
    Evidence,
    after,
    digest,
    message_end,
    squeeze,
    symptom,
    without_numbers,
)
from explorer.model.evidence import Comparison, Symptom
from explorer.patterns import lazy

COMPLAINTS = (" found in input", ": is not on the ", ": is on the same line")
MARKERS = (*COMPLAINTS, "FileCheck error: ")
MOST_ERRORS = 20
MOST_LINES = 50_000
_LONGEST_LINE = 2000
_WHOLE_TITLE = 36
_TITLE_TAIL = 20

_ERROR = lazy(
    r"error: ([\w-]{1,80}): ((?:expected string not|excluded string|\w+ string) found in input(?: \(\d+ out of \d+\))?"
    r"|is not on the (?:line after|same line as) the previous match|is on the same line as previous match)"
)
_EMPTY = lazy(r"FileCheck error: '[^']{0,500}' is empty")
_CARET = lazy(r" \^~*(?: |$)")
_TAIL = lazy(rf"(?<=[\W_])[^\W_].{{0,{_TITLE_TAIL}}}$")
_NOTE = lazy(r": note: (?:scanning from here|possible intended match here|found here|'?next'? match was here)")
_NUMBERED = lazy(r"(?<!\S)(\d{1,9}):(?!\S)")
_ANNOTATION = lazy(r"(?<!\S)(?:(?:check|next|same|not|dag|label|empty|count):(?:\d+|imp\d+)(?:'\d+)?(?!\S)|\. \. \.)")
_WILDCARD = lazy(r"\{\{.*?\}\}|\[\[.*?\]\]")


class Error(NamedTuple):
    directive: str
    complaint: str
    pattern: str
    start: int


def errors(text: str, start: int = 0, end: int | None = None) -> Iterator[Error]:
    found = _ERROR().finditer(text, start, len(text) if end is None else end)
    for _, match in zip(range(MOST_ERRORS), found, strict=False):
        line = _CARET().split(after(text, match.end(), _LONGEST_LINE), 1)[0]
        # A prefix may be printed with another suffix than the source has, as for CHECK-COUNT-3.
        source = re.search(rf"{re.escape(match[1])}[\w{{}}-]*: ?", line)
        yield Error(match[1], match[2], line[source.end() :] if source else line, match.start())


def filecheck_evidence(text: str, start: int, end: int) -> Evidence | None:
    first = next(errors(text, start, end), None)
    if not first:
        empty = _EMPTY().search(text, start, end)
        title = "FileCheck: the input is empty"
        found = symptom("filecheck", title, "The tool before FileCheck printed nothing.", title, 0)
        return Evidence(found, lambda: title) if empty else None
    found = _symptom(first.directive, first.complaint, first.pattern)
    return Evidence(found, lambda: "\n\n".join(f"{e.directive}: {e.complaint}\n{e.pattern}" for e in errors(text)))


@lru_cache(RECALLED)
def _symptom(directive: str, complaint: str, printed: str) -> Symptom:
    pattern = without_numbers(printed)
    tail = _TAIL().search(pattern) if len(pattern) > _WHOLE_TITLE else None
    lead = "FileCheck" if "not found" in complaint else f"FileCheck {directive}"
    message = f"{directive}: {complaint}: {printed}"
    title = f"{lead}: {MASK + tail[0] if tail else pattern}"
    reason = "FileCheck failed on the same pattern, apart from its numbers."
    return symptom("filecheck", title, reason, message, digest(message), pattern)


def filecheck_comparisons(text: str) -> Iterator[Comparison]:
    """Set each pattern beside the closest printed line. FileCheck's own guess looks only a short way ahead."""
    found = list(errors(text))
    if not found:
        return
    from rapidfuzz import fuzz

    lines = list(dict.fromkeys(_input_lines(text, found[0].start)))
    for error in found:
        literal = squeeze(_WILDCARD().sub(" ", error.pattern))
        # partial_ratio slides the shorter text over the longer, so a line such as `}` would match anything.
        scores = [(fuzz.partial_ratio if len(line) >= len(literal) else fuzz.ratio)(literal, line) for line in lines]
        if scores and error.pattern:
            closest = lines[scores.index(max(scores))]
            yield Comparison("filecheck", error.directive, "closest input line", error.pattern, closest)


def _input_lines(text: str, start: int) -> Iterator[str]:
    for _, note in zip(range(MOST_ERRORS * 2), _NOTE().finditer(text, start), strict=False):
        line, *caret = _CARET().split(" " + after(text, note.end(), _LONGEST_LINE), 1)
        if caret and line:
            yield line[1:]
    opening = text.find("<<<<<<", start)
    if opening < 0:
        return
    closing = text.find(">>>>>>", opening)
    closing = message_end(text, opening) if closing < 0 else closing
    heads: list[re.Match[str]] = []
    for head in _NUMBERED().finditer(text, opening, closing):
        # LLVM's own labels look like line numbers, but only the dump's follow one another or an elision.
        if (
            not heads
            or int(head[1]) == int(heads[-1][1]) + 1
            or text[heads[-1].end() : head.start()].rstrip().endswith(".")
        ):
            heads.append(head)
        if len(heads) >= MOST_LINES:
            break
    for head, end in zip(heads, [*(head.start() for head in heads[1:]), closing], strict=False):
        if line := _ANNOTATION().split(after(text, head.end(), _LONGEST_LINE, end), 1)[0].strip():
            yield line
