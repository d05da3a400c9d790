"""Puts line breaks back in a build's output that has lost them, as far as its errors need."""

from explorer.evidence import service_lines
from explorer.patterns import lazy

_PLACE = r"[^\s:\[]{1,500}(?::\d{1,9}){1,3}(?:: | - error)|[^\s:]{1,500}:\(\.|\S{1,500}\(\d{1,9}(?:,\d+)?\) ?: "
_STARTS = (
    r"\S{1,500}: (?:In |At global|\*\*\* |line \d|\d{1,9}: |(?:fatal )?error(?::| while)|note: |warning: )",
    r"\S{0,500}(?:ld|make(?:\[\d+\])?|ninja|configure): |(?:ptxas|nvcc|nvlink) (?:error|fatal)|In file included ",
    r"error(?:\[E\d+\]|: (?:could not|aborting|command))|(?:ERROR|FAILED|INFO|WARNING|E): |CMake (?:Error|Warning)",
    r"npm (?:ERR!|error)|\[(?:ERROR|INFO|WARNING)\] |\[ ?[\d,]+ ?/ ?[\d,]+\] |\[ *\d+%\] |-- [A-Z]|>>> |--> |checking ",
    r"compilation terminated|\d+ (?:errors?|warnings?)\b|Found \d+ errors? |A full log |For more information ",
    r'Executing "\w+" stage|Job succeeded',
    r"Call Stack|Target //|Use --|\w+(?:Error|NotFound): |Current channels:",
    *service_lines.FORMS,
)
# A place that follows `-->`, `at` or `from` is part of that line, and so is a tool's name after its own folder.
_NOT_AFTER = r"(?<!🚨 )(?<!\*\*\* )(?<!--> )(?<! at )(?<!from )(?<!ld: )(?<![A-Z]: )(?<!\[ERROR\] )(?<!Error: )"
_BREAK = lazy(rf" (?:(?={_PLACE})|(?<!\d: )(?={'|'.join(_STARTS)})){_NOT_AFTER}".encode())
_CMAKE_TEXT = lazy(rb"(CMake Error (?:at|in) \S{1,500}(?: \(\w+\))?:)\n")


_VAGUE_BREAK = lazy(rb"(?<![:\]]) (?=(?:(?i:error|fatal|warning): |FAIL|\$ |\+ ))|(?<=[a-z]{2}[.!]) (?=[A-Z])")
_FLAT_LINE = 4000


def is_flat(text: bytes) -> bool:
    return text.count(b"\n", 0, -1) <= len(text) // _FLAT_LINE and not (len(text) < _FLAT_LINE and text.endswith(b"\n"))


def with_lines(text: bytes, *, vague: bool = False) -> bytes:
    """Return text of the same length, with a line feed in place of each space that likely was one.

    With `vague`, sentences and any program's complaints are parted too.
    """
    text = _VAGUE_BREAK().sub(b"\n", text) if vague else text
    return _CMAKE_TEXT().sub(rb"\1 ", _BREAK().sub(b"\n", text))
