"""Turns bytes into text, makes that text safe to print, and numbers easy to read."""

import re
from collections.abc import Callable, Sequence

Read = Callable[[int, int], bytes]
"""Takes an offset and a length."""

HEAD = 64 << 10
"""A file's kind and wrappers are told from this much of its start."""
_SAMPLE = 256 << 10
_STRAYS = 3  # so few bytes in a sample say nothing of the rest of a file
_WIDE, _NARROW = ["utf_16_le", "utf_16_be"], ["cp1252", "latin_1"]
_MARKS = {b"\xff\xfe": "utf-16-le", b"\xfe\xff": "utf-16-be"}

ESCAPE = (
    r"\x1b(?:\[8mha:[^\x1b\n]{0,8000}\x1b\[0m"  # a Jenkins console note hides its data between two colour codes
    r"|\[[0-?]{0,64}[ -/]{0,4}[@-~]"
    r"|[\]_P][^\x07\x1b\n]{0,4000}(?:\x07|\x1b\\)"  # titles, links and Buildkite's timestamps
    r"|[()*+#][0-~]|[78=>DEMc])"
)
SPELLINGS = ("^[", "␛", "←", "\ufffd", "ESC", "<ESC>", "<0x1b>", "#033", "#x1B")
"""How `cat -v`, editors, consoles, `less`, syslog and XML reports write the escape character."""
SOURCE_SPELLINGS = ("\\033", "\\33", "\\e", "\\E", "\\x1b", "\\x1B", "\\u001b", "\\u001B")
"""How programs write it. In a quoted string or a test's parameters, that is what the test is about, and it stays."""
_CODE = r"(?:\[(?:[0-9;?]{1,32}[A-HJKhlm]|[mK])|\(B)"
SPELLED_ESCAPE = (
    rf"(?:{'|'.join(map(re.escape, SPELLINGS))}){_CODE}|\^M(?=\n|\^\[)"
    rf"|(?<!\\)(?:{'|'.join(map(re.escape, SOURCE_SPELLINGS))}){_CODE}"
)
# Controls, the marks that reorder text, and the surrogates that stand for undecodable bytes in file names.
_UNSAFE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def encoding_of(read: Read, size: int, hole: int = 0) -> str:
    """Name the encoding of a file from its two ends. `hole` NUL bytes precede its text."""
    head = read(hole - hole % 2, 4096)
    if head[:2] in _MARKS:
        return _MARKS[head[:2]]
    if head.replace(bytes(3), b"").count(0) * 3 > len(head):
        sample, candidates = head[: len(head) & ~1], _WIDE
    else:
        sample, candidates = read(hole, _SAMPLE) + read(max(hole + _SAMPLE, size - _SAMPLE), _SAMPLE), _NARROW
        # UTF-8 is kept through stray bytes, which the library does not do, and which spares most runs its import.
        text = sample.decode(errors="ignore")
        if not text.isascii() or len(sample) - len(text) <= (_STRAYS if hole + len(sample) < size else 0):
            return "utf-8"
    from charset_normalizer import from_bytes

    # Logs are full of symbols and escapes, so no share of them rules an encoding out.
    match = from_bytes(sample, cp_isolation=candidates, threshold=float("inf"), preemptive_behaviour=False).best()
    return match.encoding.replace("_", "-") if match else "utf-8"


def decode(data: bytes | memoryview, encoding: str = "utf-8") -> str:
    return str(data, encoding, "replace")


def without_escapes(text: str) -> str:
    return re.sub(ESCAPE, "", text) if "\x1b" in text else text


def printable(text: str) -> str:
    """Return text that a terminal only draws: line feeds stay, and other controls go or become U+FFFD."""
    if text.isprintable():
        return text
    return _UNSAFE.sub("\ufffd", without_escapes(text).replace("\r\n", "\n").expandtabs(4))


def one_line(text: str, limit: int = 1000) -> str:
    """Return printable text on one line of at most `limit` characters."""
    line = " ".join(printable(text[: limit * 8]).split())
    return line if len(line) <= limit and len(text) <= limit * 8 else line[: limit - 1] + "…"


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """Return "1 test" or "3,529 tests"."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(names: Sequence[str], most: int = 3) -> str:
    """Return "a", "a and b" or "a, b, c and 4 more"."""
    shown = [*names[:most], *[f"{len(names) - most:,} more"] * (len(names) > most)]
    return " and ".join(filter(None, (", ".join(shown[:-1]), *shown[-1:])))


def abridged(names: Sequence[str], most: int = 3) -> str:
    """Return "a, b" or "a, b, c and 4 more"."""
    return listed(names, most) if len(names) > most else ", ".join(names)


def byte_size(size: float) -> str:
    """Return "512 B" or "3.3 MB"."""
    if size < 1000:
        return f"{size:.0f} B"
    for unit in ("kB", "MB", "GB"):
        size /= 1000
        if size < 1000:
            return f"{size:.1f} {unit}"
    return f"{size / 1000:.1f} TB"
