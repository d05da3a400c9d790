"""TensorFlow's signal handler, which prints one stack twice: mangled with its libraries, then as bare names."""

from functools import lru_cache

from explorer.evidence.traces.native import Part, signal_name, symbols
from explorer.evidence.wording import RECALLED, message_end
from explorer.model.evidence import Frame, Trace
from explorer.patterns import lazy

_MANGLED = "*** BEGIN MANGLED STACK TRACE ***"
_NAMES = "*** Begin stack trace ***"
MARKERS = ("*** Received signal ", _MANGLED, _NAMES)
_LONGEST_STACK = 256 << 10

_SIGNAL = lazy(r"\*\*\* Received signal (\d{1,3}) \*\*\*\s*")
_ADDRESS = lazy(r"\[0x[0-9a-f]{1,16}\](?!\S)")
_CLOSING = lazy(r"\*\*\* END MANGLED STACK TRACE \*\*\*\s*")


def read(text: str, at: int, marker: str, depth: int) -> Part | None:
    signal = _SIGNAL().match(text, at)
    if marker == MARKERS[0] and not signal:
        return None
    end = signal.end() if signal else at
    frames: tuple[Frame, ...] = ()
    if text.startswith(_MANGLED, end):
        lines, end = _section(text, end + len(_MANGLED))
        frames = _mangled_frames(_ADDRESS().sub("[0x]", lines))
        end = closing.end() if (closing := _CLOSING().match(text, end)) else end
    if text.startswith(_NAMES, end):
        lines, end = _section(text, end + len(_NAMES))
        frames = frames or tuple(Frame(None, None, name) for name in symbols(lines))
    error = signal_name(int(signal[1])) if signal else None
    # XLA also appends such a stack to an error status, in a process that goes on.
    return Part(
        "stack" if signal or marker == _MANGLED else "warning",
        Trace("native", error, None, frames, offset=at),
        end,
    )


def _section(text: str, start: int) -> tuple[str, int]:
    end = text.find("*** ", start, start + _LONGEST_STACK)
    end = message_end(text, start, min(len(text), start + _LONGEST_STACK)) if end < 0 else end
    return text[start:end], end


@lru_cache(RECALLED)
def _mangled_frames(lines: str) -> tuple[Frame, ...]:
    return tuple(_frame(word) for word in lines.split() if word.endswith("]") and "[0x" in word)


def _frame(word: str) -> Frame:
    """Read `PATH(SYMBOL+0x1c)[0xffff]`, where the symbol or all but the address may be missing."""
    module, _, symbol = word.rpartition("[0x")[0].partition("(")
    return Frame(None, None, symbol.rstrip(")").partition("+")[0] or None, None, module or None)
