"""gdb's `backtrace` and `thread apply all backtrace`."""

from explorer.evidence.traces.native import Part, numbered_stacks
from explorer.evidence.wording import after, before
from explorer.model.evidence import Frame, Trace
from explorer.patterns import lazy

MARKERS = (" received signal SIG", " terminated with signal SIG")

_SIGNAL = lazy(r" signal (SIG\w{2,8}), ([\w /-]{1,40})\.")
_STOPPED = lazy(r'Thread (\d+)(?:\.\d+)? "[^"]*"$')
_CURRENT = lazy(r"\[Current thread is (\d+) ")
_THREAD = lazy(r"Thread \d+ \(.*")
_CALL = lazy(r"(?:0x[0-9a-f]+ in )?(<signal handler called>|.{1,4000}?(?= \((?:\)|\w+=|\.\.\.)))")
_STRING = lazy(r'"(?:[^"\\]|\\.){0,400}"')
_SWITCHED = lazy(r"\[Switching to ([^\]]{1,100})\]")
_WHERE = lazy(r"\) (?:at (\S+):(\d{1,9})|from (\S+))")


def _frame(body: str) -> tuple[Frame, str]:
    call = _CALL().match(body)
    where = _WHERE().search(_STRING().sub(lambda string: " " * len(string[0]), body))
    function = call[1] if call and call[1] != "??" else None
    if not where:
        return Frame(None, None, function), body
    return Frame(where[1], int(where[2]) if where[2] else None, function, module=where[3]), body[where.end() :]


def read(text: str, at: int, marker: str, depth: int) -> Part | None:
    signal = _SIGNAL().search(text, at, at + 100)
    if not signal:
        return None
    following = text.find(marker, signal.end())
    stop = len(text) if following < 0 else following
    found, end = numbered_stacks(text, signal.end(), stop, _frame)
    stacks = [s._replace(title=thread[0] if (thread := _THREAD().search(s.title)) else "") for s in found]
    number = _STOPPED().search(before(text, at, 80)) or _CURRENT().search(text, at, stop)
    title = f"Thread {number[1] if number else 1} "
    if switched := not number and _SWITCHED().search(after(text, signal.end(), 200)):
        title = next((stack.title for stack in stacks if f"({switched[1]}" in stack.title), title)
    # A core file's innermost frame is printed once on loading and again in the backtrace.
    own = max(
        (s for s in stacks if not s.title or s.title.startswith(title)), key=lambda s: len(s.frames), default=None
    )
    others = tuple(stack for stack in stacks if stack.title and not stack.title.startswith(title))
    return Part("stack", Trace("native", signal[1], signal[2], own.frames if own else (), None, others, at), end)
