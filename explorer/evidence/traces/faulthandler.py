"""Python's faulthandler: a fatal signal, `dump_traceback_later`, or the dump that a time-out's SIGTERM asks for."""

import re
from functools import lru_cache
from itertools import islice

from explorer.evidence.traces.native import Part
from explorer.evidence.wording import RECALLED, after, before, message_end
from explorer.model.evidence import Frame, Stack, Trace
from explorer.patterns import lazy

FATAL = "Fatal Python error: "
_FIRST = "(most recent call first):"
MARKERS = (FATAL, "Windows fatal exception: ", _FIRST)
SIGNALS = {
    "Segmentation fault": "SIGSEGV",
    "Aborted": "SIGABRT",
    "Bus error": "SIGBUS",
    "Illegal instruction": "SIGILL",
    "Floating point exception": "SIGFPE",
    "Floating-point exception": "SIGFPE",
    "access violation": "access violation",
    "stack overflow": "stack overflow",
}
_LONGEST_REASON = 300
_LONGEST_TITLE = 130
_MOST_FRAMES = 200
"""How many are matched at a time. faulthandler itself stops at 100."""
_LONGEST_GAP = 2000
"""Other threads go on printing while the stacks are dumped."""

_THREAD = lazy(r"((?:Current thread|Thread) 0x[0-9a-f]+(?: \[[^\]\n]{0,80}\])?|Stack) \(most recent call first\):")
_FRAME_PATTERN = (
    r'\s*(?:File "(%s[^"]{0,1000})", line (%s\d{1,9}|\?\?\?) in'
    r'(?: (?!File "|Thread 0x|Current thread|Extension modules|Fatal Python)(%s<[\w ]{1,40}>|[^\W\d]\w*)(?!\S))?'
    r"|Garbage-collecting|<no Python frame>|\.\.\.)"
)
_FRAME = lazy(_FRAME_PATTERN % (("",) * 3))
_FRAMES = lazy(f"(?:{_FRAME_PATTERN % (('?:',) * 3)}){{1,{_MOST_FRAMES}}}")
"""Groups would slow it."""
_TIMEOUT = lazy(r"Timeout \([\d:.]+\)!$")


def _next_thread(text: str, start: int) -> re.Match[str] | None:
    at = text.find(_FIRST, start, start + _LONGEST_GAP)
    return _THREAD().search(text, max(start, at - _LONGEST_TITLE), at + len(_FIRST)) if at >= 0 else None


@lru_cache(RECALLED)
def _frames(stack: str, depth: int) -> tuple[Frame, ...]:
    found = islice((frame for frame in _FRAME().finditer(stack) if frame[2]), depth)
    return tuple(Frame(frame[1] or None, int(frame[2]) if frame[2].isdigit() else None, frame[3]) for frame in found)


def read(text: str, at: int, marker: str, depth: int) -> Part | None:
    error = message = None
    if marker == _FIRST:
        thread = _next_thread(text, max(0, at - _LONGEST_TITLE))
        if not thread or thread.start() > at:
            return None
        at = end = thread.start()
        if timeout := _TIMEOUT().search(before(text, at, 40)):
            message = timeout[0]
    else:
        end = at + len(marker)
        message = next((words for words in SIGNALS if text.startswith(words, end)), None)
        error = SIGNALS[message] if message else "Fatal Python error"
        if not message:
            stop = message_end(text, end, min(len(text), end + _LONGEST_GAP))
            message = after(text, end, _LONGEST_REASON, stop).partition(" Python runtime state")[0]
    stacks: list[Stack] = []
    while thread := _next_thread(text, end):
        if text.find(FATAL, end, thread.start()) >= 0 or any(stack.title == thread[1] for stack in stacks[:1]):
            break
        end = thread.end()
        while more := _FRAMES().match(text, end):
            end = more.end()
        stacks.append(Stack(thread[1], _frames(text[thread.end() : end], depth)))
    # With no current thread the signal came to a native one. The main thread, printed last, is what waited for it.
    own = next((stack for stack in stacks if stack.title.startswith("Current")), stacks[-1] if stacks else None)
    others = tuple(stack for stack in stacks if stack is not own)
    return Part("stack", Trace("python", error, message, own.frames if own else (), None, others, at), end)
