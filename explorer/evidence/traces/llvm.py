"""The stack dump of a crashed LLVM or MLIR tool. It names no signal, so that comes from lit's exit status."""

from explorer.evidence.traces.native import (
    LONGEST_PREAMBLE,
    Part,
    bodies,
    numbered_stacks,
    signal_name,
    symbols,
)
from explorer.evidence.wording import after
from explorer.model.evidence import Frame, Trace
from explorer.patterns import lazy

MARKERS = ("Stack dump:",)
_LONGEST_MESSAGE = 1000

_STATUS = lazy(r"(?:exit status|Exit Code): (?:-(\d\d?)|(1[2-5]\d))\b")
_FIRST = lazy(r"#0 0x|Stack dump without symbol names")
_BARE_HEAD = lazy(r"(?<!\S)\d{1,3}\s+(\S{1,300})\s+0x[0-9a-f]{8,16}(?!\S)")
_OFFSET = lazy(r" \+ \d+(?!\S)")


def read(text: str, at: int, marker: str, depth: int) -> Part | None:
    start = at + len(marker)
    following = text.find(marker, start)
    stop = len(text) if following < 0 else following
    first = _FIRST().search(text, start, min(stop, start + LONGEST_PREAMBLE))
    if first and not first[0].startswith("#"):
        frames, end = _unsymbolized(text, first.end(), stop)
    else:
        # Before LLVM 11 the frames came first.
        earlier = -1 if first else text.rfind("#0 0x", max(0, at - LONGEST_PREAMBLE), at)
        stacks, end = numbered_stacks(text, earlier, at) if earlier >= 0 else numbered_stacks(text, start, stop)
        frames = stacks[0].frames if stacks else ()
    message = after(text, start, _LONGEST_MESSAGE, first.start()) if first else None
    if not frames and not after(text, start, 2).startswith("0."):
        return None
    status = _STATUS().search(text, start, stop) or _STATUS().search(text, max(0, at - LONGEST_PREAMBLE), at)
    error = signal_name(int(status[1] or int(status[2]) - 128)) if status else None
    return Part("stack", Trace("native", error, message or None, frames, offset=at), max(start, end))


def _unsymbolized(text: str, start: int, stop: int) -> tuple[tuple[Frame, ...], int]:
    frames = []
    for head, body, last in bodies(text, _BARE_HEAD(), start, stop):
        offset = _OFFSET().search(body)
        name = body[: offset.start()] if offset else "" if last else next(symbols(body), "")
        frames.append(Frame(None, None, name or None, module=head[1]))
        start = head.end()
    return tuple(frames), start
