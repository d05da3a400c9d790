"""Guesses where the lines of a flattened log ended. Only the Log pane uses this: parsers never rely on a guess."""

import re
from collections.abc import Iterator
from functools import cache

from explorer.runners.registry import all_runners
from explorer.source.wrapper_patterns import compiled

# Each of these was a whole line.
_LINES = (
    rb"Traceback \(most recent call last\):",
    rb"(?:Current thread|Thread) 0x[0-9a-f]{1,16} \(most recent call first\):",  # faulthandler
    rb"\*\*\* [^*]{1,200} \*\*\*",  # signal handlers
)
_FRAME = rb'File "[^"]{0,1000}", line \d{1,8},? in(?: (?!File )[\w.<>]{1,200})?'
# Each of these started a line.
_STARTS = (
    rb"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d|[IWEF]\d{4} \d\d:\d\d:\d\d|(?:INFO|WARNING|ERROR|DEBUG|FAIL|FAILED|TIMEOUT):",
    rb"\[rank\d{1,6}\]:|\(\w{1,60} pid=\d",
    rb"(?<!: )[A-Z][\w.]{0,80}(?:Error|Exception):|Fatal Python error|During handling of|The above exception",
    rb"#\d{1,3} 0x|@ 0x|frame #\d|(?<!PC: )/[^ (]{1,1000}\([^ )]{0,1000}\) ?\[0x|Extension modules:",  # native stacks
    rb"not close \w{3,5} =|dtype = |Not equal to tolerance|Arrays are not|Mismatched (?:value|elements)",
    rb"(?:Max|Greatest) (?:absolute|relative) difference|(?:x|y|ACTUAL|DESIRED): array",
    rb"Mismatch count|Top relative error|actual [^ ]{1,30}, expected|(?:Expected|Actual) literal:|\{ /\*i0=",  # XLA
    rb"[^ :]{0,500}:\d{1,6}:\d{1,6}: (?:error|note|warning):|Input was:|check:\d{1,6}'|<{6}|>{6}",  # FileCheck
    rb'(?<!, )message name: "',  # text protos
)


@cache
def _patterns() -> tuple[re.Pattern[bytes], re.Pattern[bytes]]:
    """Return the pattern of a whole line, and that of a space before any known line. The runners add their own."""
    lines = b"|".join([*(line for runner in all_runners() for line in runner.whole_lines), *_LINES])
    starts = b"|".join([*(start for runner in all_runners() for start in runner.line_starts), *_STARTS])
    return re.compile(lines), re.compile(rb" (?:(%b)(?= )|(%b)|(?=%b))" % (lines, _FRAME, starts))


def restored_breaks(text: bytes, start: int, end: int, *, stamp: str) -> Iterator[int]:
    """Yield the offsets in text[start:end] at which a line began. A log with a `stamp` still shows every one."""
    if stamp:
        yield from (found.end() for found in compiled(rb" (?=%b)" % stamp.encode()).finditer(text, start, end))
        return
    whole_line, marker = _patterns()
    first = whole_line.match(text, start, end)
    if first and text.startswith(b" ", first.end()):
        start = first.end()
        yield start + 1
    for found in marker.finditer(text, start, end):
        yield found.start() + 1
        if found.lastindex and text.startswith(b" ", found.end()):
            yield found.end() + 1
