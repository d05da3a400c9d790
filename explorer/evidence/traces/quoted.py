"""The stack that an exception quotes in its message, as those of workers, TorchScript and TensorFlow's graphs do."""

from explorer.evidence.traces.python import FRAME, HEADER, exception_name, frames
from explorer.evidence.wording import squeeze
from explorer.model.evidence import Trace
from explorer.patterns import lazy

TITLE = "Where it was first raised"
AUTOGRAPH, GRAPH_NODE = "in user code:", " defined at (most recent call last):"
_HEADERS = (HEADER, "Traceback of TorchScript (most recent call last):", AUTOGRAPH, GRAPH_NODE)
_NODE_NAME = lazy(r" Node: '[^']*' ")
_AUTOGRAPH_MARK = lazy(r"(, in \S+) \*\*?(?= )")
_LONGEST = 64 << 10


def quoted_trace(message: str | None) -> Trace | None:
    """Return the last exception that a message quotes with its frames. That of a graph's node has no class."""
    if not message or not ("Traceback " in message or AUTOGRAPH in message or " defined at (" in message):
        return None
    flat = _AUTOGRAPH_MARK().sub(r"\1", squeeze(message[:_LONGEST]))
    start = max(map(flat.rfind, _HEADERS))
    if not (heads := list(FRAME().finditer(flat, start)) if start >= 0 else []):
        return None
    if flat.startswith(GRAPH_NODE, start):
        # Up to TensorFlow 2.13 these frames have source lines, and the node's name ends them.
        named = _NODE_NAME().search(flat, heads[-1].end())
        end, reason = named.span() if named else (heads[-1].end(), heads[-1].end())
        return Trace("python", None, flat[reason:].strip() or None, frames(flat, heads, end))
    name = exception_name(flat, heads[-1].end(), len(flat), sure=True)
    return name and Trace("python", name[2], flat[name.end() :].strip() or None, frames(flat, heads, name.start()))
