"""The failure signal handlers of glog and Abseil, and the stack of a failed CHECK."""

from explorer.evidence.traces.native import LONGEST_FRAME, Part, bodies, symbols
from explorer.evidence.wording import message_end
from explorer.model.evidence import Frame, Trace
from explorer.patterns import lazy

_CHECK = "*** Check failure stack trace: ***"
FAIL = "google::LogMessage::Fail()"
"""The first frame of a fatal message's stack, which glog 0.7 prints with no heading."""
MARKERS = ("*** SIG", _CHECK, FAIL)
_LONGEST_HEAD = 40

_SIGNAL = lazy(r"\*\*\* (SIG[A-Z]{2,8})[^*]{0,40} received (?:by PID|at time)[^*]{0,200}\*\*\*")
_HEAD = lazy(r"(?:(PC:)\s+|(?<!\S))@\s+(?:0x[0-9a-f]+|\.\.\. and at least)")
_SIZE = lazy(r"(?:\(unknown\)|\d+)(?: |$)")
_MODULE = lazy(r"\((\S{1,1000})\+0x[0-9a-f]+\)")
_PLACE = lazy(r" (?:at )?(\S+\.\w{1,4}):(\d{1,9})$")


def read(text: str, at: int, marker: str, depth: int) -> Part | None:
    signal = _SIGNAL().match(text, at)
    if marker == FAIL:
        start = at = text.rfind("@", max(0, at - _LONGEST_HEAD), at)
        if at < 0 or not _HEAD().match(text, at):
            return None
    elif signal or marker == _CHECK:
        start = signal.end() if signal else at + len(marker)
    else:
        return None
    end = start
    following = text.find("*** ", start)
    frames: list[Frame] = []
    counter = None
    for head, body, last in bodies(text, _HEAD(), start, len(text) if following < 0 else following):
        end = head.end()
        if head[0].endswith("least"):
            break
        size = _SIZE().match(body)
        name = body[size.end() if size else 0 :]
        name = name[: message_end(name, 0)].strip()
        name = next(symbols(name[:LONGEST_FRAME]), "") if last else name
        place = _PLACE().search(name)
        name = name[: place.start()] if place else name
        frame = Frame(place and place[1], int(place[2]) if place else None, None if name in ("", "(unknown)") else name)
        if module := _MODULE().fullmatch(name):
            frame = Frame(None, None, None, module=module[1])
        if head[1]:
            counter = frame
        else:
            frames.append(frame)
    # Abseil prints the interrupted function on its PC line alone when it cannot unwind through the handler.
    if counter and counter.function and counter not in frames:
        frames.insert(0, counter)
    return Part("stack", Trace("native", signal[1] if signal else "SIGABRT", None, tuple(frames), offset=at), end)
