"""Makes log text safe to print, and numbers easy to read."""

import re
from collections.abc import Callable

Read = Callable[[int, int], bytes]
"""Takes an offset and a length."""

_ESCAPE = re.compile(r"\x1b(?:\[[0-?]{0,64}[ -/]{0,4}[@-~]|[\]_][^\x07\x1b\n]{0,2048}(?:\x07|\x1b\\))")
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


def printable(text: str) -> str:
    """Return text that a terminal only draws: line feeds stay, and other controls go or become U+FFFD."""
    if text.isprintable():
        return text
    return _UNSAFE.sub("\ufffd", _ESCAPE.sub("", text).replace("\r\n", "\n").expandtabs(4))


def one_line(text: str, limit: int = 1000) -> str:
    """Return printable text on one line of at most `limit` characters."""
    line = " ".join(printable(text[: limit * 8]).split())
    return line if len(line) <= limit and len(text) <= limit * 8 else line[: limit - 1] + "…"


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """Return "1 test" or "3,529 tests"."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def byte_size(size: float) -> str:
    """Return "512 B" or "3.3 MB"."""
    if size < 1000:
        return f"{size:.0f} B"
    for unit in ("kB", "MB", "GB"):
        size /= 1000
        if size < 1000:
            return f"{size:.1f} {unit}"
    return f"{size / 1000:.1f} TB"
