"""The reports of AddressSanitizer, LeakSanitizer, ThreadSanitizer, MemorySanitizer and UBSan."""

from explorer.evidence.traces.native import LONGEST_PREAMBLE, Part, numbered_stacks
from explorer.evidence.wording import after, before, message_end
from explorer.model.evidence import Frame, Stack, Trace
from explorer.patterns import lazy

REPORT = "Sanitizer: "
UNDEFINED = ": runtime error: "
MARKERS = (REPORT, UNDEFINED)
_LONGEST_MESSAGE = 400
_SIGNALS = ("SEGV", "ABRT", "BUS", "FPE", "ILL", "TRAP")

_LEAD = lazy(r"(?:ERROR|WARNING): \w+$")
_WORD = lazy(r"(?:attempting |detected )?(data race|memory leaks|thread leak|free on address|[\w-]+)")
_RENAMED = {"memory leaks": "memory-leak", "free on address": "bad-free"}
_PLACE = lazy(r"(?<!\S)(\S+?):(\d{1,9})(?::\d+)?$")
_UNDEFINED_END = lazy(r"\s(?:#0\s|SUMMARY: |0x\w+: note: |\S{1,500}: (?:runtime error|Failure))")
_PID = lazy(r" ?(?:==\d+==|\(pid=\d+\))")


def read(text: str, at: int, marker: str, depth: int) -> Part | None:
    start = at + len(marker)
    if marker == UNDEFINED:
        return _undefined(text, at, start)
    word = _WORD().match(after(text, start, 60))
    if not word or not _LEAD().search(before(text, at, 40)):
        return None
    end = text.find(REPORT, start)
    end = len(text) if end < 0 else end
    stacks, _ = numbered_stacks(text, start, end)
    first = text.find("#0 ", start, end)
    message = _PID().sub(" ", after(text, start, _LONGEST_MESSAGE, end if first < 0 else first))
    error = f"SIG{word[1]}" if word[1] in _SIGNALS else _RENAMED.get(word[1], word[1])
    frames = stacks[0].frames if stacks else ()
    trace = Trace(
        "native", error, " ".join(message.split()).rstrip(":"), frames, None, tuple(map(_retitled, stacks[1:])), at
    )
    return Part("report", trace, end)


def _retitled(stack: Stack) -> Stack:
    """Put what the stack is before the line that describes the address."""
    described, bracket, title = stack.title.rpartition(") ")
    return Stack(f"{title}; {described})", stack.frames) if bracket and " is located " in described else stack


def _undefined(text: str, at: int, start: int) -> Part | None:
    place = _PLACE().search(before(text, at, 500))
    if not place:
        return None
    reach = min(len(text), start + 4 * _LONGEST_MESSAGE)
    mark = _UNDEFINED_END().search(text, start, reach)
    end = message_end(text, start, mark.start() if mark else reach)
    message = after(text, start, _LONGEST_MESSAGE, end)
    frames: tuple[Frame, ...] = (Frame(place[1], int(place[2]), None),)
    if mark and mark.start() == end and "#0" in mark[0]:
        following = text.find(UNDEFINED, end, end + LONGEST_PREAMBLE)
        stacks, end = numbered_stacks(text, end, end + LONGEST_PREAMBLE if following < 0 else following)
        frames = stacks[0].frames if stacks else frames
    return Part("warning", Trace("native", "undefined-behavior", message, frames, offset=at), end)
