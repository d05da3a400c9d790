"""Reads the exceptions and crashes in a failure's text.

A producer of crashes is a module with `MARKERS` and `read(text, at, marker, depth)`, listed in `_PRODUCERS`.
"""

from collections.abc import Iterable, Iterator

from explorer.evidence.markers import Finder, Hits
from explorer.evidence.messages import abridged
from explorer.evidence.traces import (
    aborts,
    c10,
    faulthandler,
    faulthandler_c,
    gdb,
    glog,
    llvm,
    pytest,
    pytest_timeout,
    python,
    quoted,
    sanitizer,
    tensorflow,
)
from explorer.evidence.traces.native import Part
from explorer.model.evidence import Stack, Trace

_PRODUCERS = (faulthandler, faulthandler_c, pytest_timeout, tensorflow, glog, aborts, sanitizer, gdb, c10, llvm)
READERS = {marker: producer.read for producer in _PRODUCERS for marker in producer.MARKERS}
MOST_PARTS = 500
"""How many crash markers of one failure are looked at."""
_FINDER = Finder(dict.fromkeys(READERS, "crash"))
_ALL_FRAMES = 1 << 30


def find_crashes(text: str) -> Hits:
    """Return the markers of crashes. So few are found twice as fast as the markers of all evidence."""
    return _FINDER.find(text).get("crash", [])


def read_traces(text: str) -> list[Trace]:
    """Return every exception and crash in printed order."""
    text = abridged(text)
    captured = pytest.report_end(text)
    traces = pytest.read(text)
    for raised in python.scan(text):
        logged = raised.start >= captured or python.is_ignored(text, raised)
        traces.append(python.trace(text, raised)._replace(logged=logged))
    if all(trace.logged for trace in traces) and (line := pytest.one_line(text)):
        traces.append(line)
    traces = list(map(_with_quoted, traces))
    traces += [part.trace for part in read_crashes(text, find_crashes(text))]
    return sorted(traces, key=lambda trace: trace.offset)


def _with_quoted(trace: Trace) -> Trace:
    inner = quoted.quoted_trace(trace.message)
    return trace._replace(others=(Stack(quoted.TITLE, inner.frames),)) if inner else trace


def _parts(text: str, hits: Iterable[tuple[int, str]], depth: int) -> Iterator[Part]:
    end = tried = 0
    role = None
    for at, marker in hits:
        if at < end:
            continue
        if (tried := tried + 1) > MOST_PARTS:
            break
        if not (part := READERS[marker](text, at, marker, depth)):
            continue
        unexplained = part.role == "stack" and role != "reason" and part.trace.error == "SIGABRT"
        if unexplained and (reason := aborts.logged_reason(text, end, part.trace.offset)):
            yield reason
        yield part
        end, role = part.end, part.role


def read_crashes(text: str, hits: Iterable[tuple[int, str]], depth: int = _ALL_FRAMES) -> list[Part]:
    """Return at most one Python and one native part for each crash. Python stacks keep `depth` frames."""
    parts: list[Part] = []
    crash: dict[str, int] = {}
    for part in _parts(text, hits, depth):
        kind = part.trace.kind
        if kind in crash and _continues(parts[crash[kind]], part):
            parts[crash[kind]] = _joined(parts[crash[kind]], part)
            continue
        if kind in crash or part.role == "warning" or (crash and parts[-1].role == "warning"):
            crash = {}
        if crash:
            error = part.trace.error or parts[-1].trace.error
            part = part._replace(trace=part.trace._replace(error=error, link="crash"))
        crash[kind] = len(parts)
        parts.append(part)
    return parts


def _continues(earlier: Part, part: Part) -> bool:
    """One death passes through several handlers, each of which prints the stack again."""
    if earlier.role == "warning":
        return False
    if part.trace.kind == "python":
        return earlier.trace.frames == part.trace.frames or not earlier.trace.frames
    if earlier.role == "reason":
        return part.role != "reason" or part.trace.message == earlier.trace.message or not part.trace.frames
    return part.role == "stack" and part.trace.error in (earlier.trace.error, "SIGABRT", None)


def _joined(earlier: Part, part: Part) -> Part:
    first, second = earlier.trace, part.trace
    frames = second.frames if len(first.frames) <= 1 < len(second.frames) else first.frames or second.frames
    # The line of a CHECK or an assert is often the only place that the log gives.
    if frames is not first.frames and not any(frame.file for frame in frames):
        frames = first.frames + frames
    trace = first._replace(
        error=first.error or second.error,
        message=first.message or second.message,
        frames=frames,
        others=first.others or second.others,
    )
    return Part(earlier.role, trace, part.end)
