"""The C++ stack that PyTorch appends to the message of a `c10::Error`."""

from explorer.evidence.traces.native import Part, bodies
from explorer.evidence.wording import after
from explorer.model.evidence import Frame, Trace
from explorer.patterns import lazy

MARKERS = ("Exception raised from ",)

_ORIGIN = lazy(r"Exception raised from (.{1,300}?) at (\S+):(\d{1,9}) \(most recent call first\):")
_HEAD = lazy(r"frame #\d+: ")
_FRAME = lazy(r"(.*?)(?: \+ (?:0x)?[0-9a-f]+)? \(0x[0-9a-f]+ in ([^)]*)\)")
_CAPTURED = "first): C++ CapturedTraceback:"
"""Begins the form that newer releases print."""
_NUMBER = lazy(r"(?<!\S)#\d{1,6} ")
_FROM = lazy(r"(.*?) from (\S{0,1000}):(\d{1,12})(?!\S)")
_BINARY = lazy(r"\.so(?:\.[\d.]+)?$|(?:^|/)[^./]+$|/python[\d.]+$")


def _frame(body: str) -> Frame | None:
    found = _FRAME().match(body)
    return found and Frame(None, None, None if found[1] in ("", "<unknown function>") else found[1], module=found[2])


def _captured_frame(body: str) -> Frame | None:
    """Without addr2line the place is a binary, and the number an offset in it."""
    if not (found := _FROM().match(body)):
        return None
    function, place, number = found.groups()
    name = None if function in ("", "??", "<unwind unsupported>") else function
    if place in ("", "??"):
        return Frame(None, None, name)
    return Frame(None, None, name, module=place) if _BINARY().search(place) else Frame(place, int(number) or None, name)


def read(text: str, at: int, marker: str, depth: int) -> Part | None:
    opening = after(text, at, 1100)
    origin = _ORIGIN().match(opening, 0, 1000)
    if not origin:
        return None
    frames, end = [Frame(origin[2], int(origin[3]), origin[1])], at + len(marker)
    following = text.find(marker, end)
    heads, read_frame = (_NUMBER, _captured_frame) if _CAPTURED in opening else (_HEAD, _frame)
    for head, body, _ in bodies(text, heads(), end, len(text) if following < 0 else following):
        if frame := read_frame(body):
            frames.append(frame)
        end = head.end()
    return Part("warning", Trace("native", None, None, tuple(frames), "origin", offset=at), end)
