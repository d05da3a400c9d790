"""The stacks that pytest-timeout prints before it ends the process."""

from explorer.evidence.traces import python
from explorer.evidence.traces.native import Part
from explorer.model.evidence import Stack, Trace
from explorer.patterns import lazy

MARKERS = ("+ Timeout +",)
_THREAD = lazy(r"(?<!~)~{1,200} Stack of ([^~]{1,200}?) ~{1,200}")
_RULE = lazy(r"(?<!\+)\+{1,200} Timeout \+")


def read(text: str, at: int, marker: str, depth: int) -> Part | None:
    closing = _RULE().search(text, at + len(marker))
    end = closing.start() if closing else len(text)
    threads = list(_THREAD().finditer(text, at, end))
    stacks = []
    for thread, stop in zip(threads, [*(thread.start() for thread in threads[1:]), end], strict=False):
        heads = list(python.FRAME().finditer(text, thread.end(), stop))[-depth:]
        stacks.append(Stack(thread[1], python.frames(text, heads, stop)))
    # The signal method leaves out the main thread, and fails the test with an exception instead.
    own = next((stack for stack in stacks if stack.title.startswith("MainThread")), None)
    if not own:
        return None
    others = tuple(stack for stack in stacks if stack is not own)
    return Part(
        "stack", Trace("python", None, "Timeout", own.frames, None, others, at), closing.end() if closing else end
    )
