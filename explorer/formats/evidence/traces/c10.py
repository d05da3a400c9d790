"""The C++ stack that PyTorch appends to the message of a `c10::Error`."""

from explorer.formats.evidence.traces.native import Part, bodies
from explorer.formats.evidence.wording import after
from explorer.formats.patterns import lazy
from explorer.model.evidence import Frame, Trace

MARKERS = ("Exception raised from ",)

_ORIGIN = lazy(r"Exception raised from (.{1,300}?) at (\S+):(\d{1,9}) \(most recent call first\):")
_HEAD = lazy(r"frame #\d+: ")
_FRAME = lazy(r"(.*?)(?: \+ (?:0x)?[0-9a-f]+)? \(0x[0-9a-f]+ in ([^)]*)\)")
_CAPTURED = "first): C++ CapturedTraceback:"
"""Begins the form that newer releases print."""
_NUMBER = lazy(r"(?<!\S)#\d{1,6} ")
_FROM = lazy(r"(.*?) from (\S{0,1000}):(\d{1,12})(?!\S)")
_BINARY = lazy(r"\.so(?:\.[\d.]+)?$|(?:^|/)[^./]+$|/python[\d.]+$")


def _captured_frame(function: str, place: str, number: str) -> Frame:
    """Without addr2line the place is a binary, and the number an offset in it."""
    name = None if function in ("", "??", "<unwind unsupported>") else function
    if place in ("", "??"):
        return Frame(None, None, name)
    return Frame(None, None, name, module=place) if _BINARY().search(place) else Frame(place, int(number) or None, name)


def read(text: str, at: int, marker: str, depth: int) -> Part | None:
    origin = _ORIGIN().match(after(text, at, 1000))
    if not origin:
        return None
    frames, end = [Frame(origin[2], int(origin[3]), origin[1])], at + len(marker)
    following = text.find(marker, end)
    captured = _CAPTURED in after(text, at, 1100)
    for head, body, _ in bodies(
        text, (_NUMBER if captured else _HEAD)(), end, len(text) if following < 0 else following
    ):
        if captured and (frame := _FROM().match(body)):
            frames.append(_captured_frame(*frame.groups()))
        elif not captured and (frame := _FRAME().match(body)):
            frames.append(
                Frame(None, None, None if frame[1] in ("", "<unknown function>") else frame[1], module=frame[2])
            )
        end = head.end()
    return Part("warning", Trace("native", None, None, tuple(frames), "origin", offset=at), end)
