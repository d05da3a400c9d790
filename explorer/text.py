"""Makes log text safe to print, and numbers easy to read."""

import re

_ESCAPE = re.compile(r"\x1b(?:\[[0-?]{0,64}[ -/]{0,4}[@-~]|[\]_][^\x07\x1b\n]{0,2048}(?:\x07|\x1b\\))")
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
