"""The C stack that faulthandler prints after the Python ones, from Python 3.14 on."""

from explorer.evidence.traces.native import Part
from explorer.model.evidence import Frame, Trace
from explorer.patterns import lazy

MARKERS = ("Current thread's C stack trace (most recent call first):",)

_FRAME = lazy(
    r"""\s*Binary file (?:"([^"]{0,1000})"|'<unknown>')(?:, at (\S{0,4000}?)[-+](?:0x[0-9a-f]+|0))? \[[^\]\s]{1,20}\]"""
)


def read(text: str, at: int, marker: str, depth: int) -> Part | None:
    frames, end = [], at + len(marker)
    while found := _FRAME().match(text, end):
        frames.append(Frame(None, None, found[2] or None, module=found[1] or None))
        end = found.end()
    return Part("stack", Trace("native", None, None, tuple(frames), offset=at), end) if frames else None
