"""The last words before `abort`: a fatal log line, a C assert, or a C++ exception that nothing caught."""

from explorer.evidence.markers import any_of
from explorer.evidence.traces.native import Part
from explorer.evidence.wording import after, before, message_end, squeeze
from explorer.evidence.wrappers import inner_reason
from explorer.model.evidence import Frame, Trace
from explorer.patterns import lazy

CHECK = "Check failed: "
TERMINATE = "terminate called "
UNREACHABLE = "UNREACHABLE executed"
_GLIBC = ": Assertion "
MARKERS = (
    CHECK,
    TERMINATE,
    _GLIBC,
    "Assertion failed: ",
    "uncaught exception of type ",
    UNREACHABLE,
    "LLVM ERROR: ",
)
_LONGEST_REASON = 1000
_LONGEST_UNREACHABLE = 200
_LONGEST_LOGGED = 6000

_FATAL = r"(?:\bF\d{4,8} [\d:.]+ (?:\w+ )?|: F |\[F )(\S+):(\d{1,9})\]"
_FATAL_LINE = lazy(_FATAL + r" |\[([^\s\[]{1,500}) : (\d{1,9})\] RAW: ")
_FATAL_PREFIX = lazy(_FATAL + r"(?: (?:\S+ ){0,2}\S+)?$")
_has_signs = any_of(*(f"F{digit}" for digit in "012"), ": F ", "[F ", "] RAW: ")
_GLIBC_LEAD = lazy(r"(?<!\S)(\S+):(\d{1,9}): (?!.*:\d+: )(.{1,1000})$")
_GLIBC_REST = lazy(r": Assertion [`'](.{1,1000}?)' failed\.")
_OTHER_LIBC = lazy(r"Assertion failed: (.{1,1000}?),(?: function (\S+),)? file (\S+), line (\d{1,9})")
_THROWN = lazy(
    r"terminate called after throwing an instance of '([^']{1,300})'(?: what\(\): ?)?"
    r"|uncaught exception of type (\S{1,300}?)(?::? |$)|terminate called (?:without an active exception|recursively)"
)
_UNREACHABLE_AT = lazy(r"UNREACHABLE executed at (\S+):(\d{1,9})!")
_AFTER_PATH = lazy(r".*(?:[/\\]\S*|[-=*|]{2}) ")
_SHELL_NOTE = lazy(r" (?:Aborted(?: \(core dumped\))?(?: |$)|PLEASE submit|\S+: line \d+: +\d+ Abort)")


def logged_reason(text: str, start: int, at: int) -> Part | None:
    """Read the fatal log line that ends just before the stack at `at`. It has no marker of its own."""
    printed = text[max(start, at - 2 * _LONGEST_LOGGED) : at]
    if not _has_signs(printed):
        return None
    lead = squeeze(printed)[-_LONGEST_LOGGED:]
    lines = list(_FATAL_LINE().finditer(lead))
    if not lines or message_end(lead, (line := lines[-1]).end()) < len(lead):
        return None
    frame = Frame(line[1] or line[3], int(line[2] or line[4]), None)
    return Part("reason", Trace("native", "SIGABRT", lead[line.end() :][:_LONGEST_REASON], (frame,), offset=at), at)


def unreachable_start(text: str, at: int) -> int:
    """`llvm_unreachable` prints its message on the line before. With no lines, it is what follows the last path."""
    low = max(0, at - _LONGEST_UNREACHABLE)
    lead = text[low:at].rstrip()
    if "\n" in text[low:at]:
        return low + lead.rfind("\n") + 1
    found = _AFTER_PATH().match(lead)
    return low + (found.end() if found else 0)


def read(text: str, at: int, marker: str, depth: int) -> Part | None:
    reach = min(len(text), at + 4 * _LONGEST_REASON)
    words = after(text, at, _LONGEST_REASON, message_end(text, at + len(marker), reach))
    words = _SHELL_NOTE().split(words, 1)[0]
    frame, message = None, words
    if marker == CHECK:
        # The same words are in exceptions and error statuses, which end no process.
        if not (prefix := _FATAL_PREFIX().search(before(text, at, 300))):
            return None
        frame = Frame(prefix[1], int(prefix[2]), None)
    elif marker == _GLIBC:
        rest = _GLIBC_REST().match(words)
        if not rest or not (lead := _GLIBC_LEAD().search(before(text, at, _LONGEST_REASON))):
            return None
        frame, message = Frame(lead[1], int(lead[2]), lead[3]), f"Assertion failed: {rest[1]}"
    elif marker.startswith("Assertion"):
        if not (found := _OTHER_LIBC().match(words)):
            return None
        frame, message = Frame(found[3], int(found[4]), found[2]), f"Assertion failed: {found[1]}"
    elif marker == UNREACHABLE and (said := text[unreachable_start(text, at) : at].strip()):
        frame = (place := _UNREACHABLE_AT().match(words)) and Frame(place[1], int(place[2]), None)
        message = f"UNREACHABLE: {squeeze(said)}"
    elif thrown := _THROWN().match(words):
        name, what = thrown[1] or thrown[2], words[thrown.end() :].strip()
        what = inner_reason(what) or what
        message = (f"Uncaught {name}: {what}" if what else f"Uncaught {name}") if name else thrown[0]
    elif marker == TERMINATE:
        return None
    # LLVM's fatal error may exit instead of aborting.
    error = None if marker.startswith("LLVM") else "SIGABRT"
    return Part("reason", Trace("native", error, message, (frame,) if frame else (), offset=at), at + len(marker))
