"""The C++ stack that PyTorch appends to the message of a `c10::Error`."""

from explorer.formats.evidence.traces.native import Part, bodies
from explorer.formats.evidence.wording import after
from explorer.formats.patterns import lazy
from explorer.model.evidence import Frame, Trace

MARKERS = ("Exception raised from ",)

_ORIGIN = lazy(r"Exception raised from (.{1,300}?) at (\S+):(\d{1,9}) \(most recent call first\):")
_HEAD = lazy(r"frame #\d+: ")
_FRAME = lazy(r"(.*?)(?: \+ (?:0x)?[0-9a-f]+)? \(0x[0-9a-f]+ in ([^)]*)\)")


def read(text: str, at: int, marker: str, depth: int) -> Part | None:
    origin = _ORIGIN().match(after(text, at, 1000))
    if not origin:
        return None
    frames, end = [Frame(origin[2], int(origin[3]), origin[1])], at + len(marker)
    following = text.find(marker, end)
    for head, body, _ in bodies(text, _HEAD(), end, len(text) if following < 0 else following):
        if frame := _FRAME().match(body):
            frames.append(
                Frame(None, None, None if frame[1] in ("", "<unknown function>") else frame[1], module=frame[2])
            )
        end = head.end()
    return Part("warning", Trace("native", None, None, tuple(frames), "origin", offset=at), end)
