"""The traceback that an exception quotes in its message, as those of worker processes and TorchScript do."""

from explorer.formats.evidence.traces.python import FRAME, HEADER, exception_name, frames
from explorer.formats.evidence.wording import squeeze
from explorer.model.evidence import Trace

TITLE = "Where it was first raised"
_HEADERS = (HEADER, "Traceback of TorchScript (most recent call last):")
_LONGEST = 64 << 10


def quoted_trace(message: str | None) -> Trace | None:
    """Return the last exception that a message quotes with its frames."""
    if not message or "Traceback " not in message:
        return None
    flat = squeeze(message[:_LONGEST])
    start = max(map(flat.rfind, _HEADERS))
    heads = list(FRAME().finditer(flat, start)) if start >= 0 else []
    name = exception_name(flat, heads[-1].end(), len(flat), sure=True) if heads else None
    return name and Trace("python", name[2], flat[name.end() :].strip() or None, frames(flat, heads, name.start()))
