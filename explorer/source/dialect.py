"""Tells from the start of a file how all of it is encoded and wrapped.

A rule that could harm ordinary output, such as dropping `> ` or a bare clock time, is switched on here for a whole
file. That keeps the clean text of a place the same whichever block it is read in.
"""

import re
from collections import Counter
from functools import cache
from itertools import pairwise
from typing import NamedTuple

HEAD = 64 << 10
SAMPLE_LINES = 300
MIN_LINES = 3  # fewer lines with one prefix show no habit
LONG_RUN = 25  # this many in a row do, whatever share of the file they are
MIN_INLINE_STAMPS = 5
MAX_QUOTE_DEPTH = 4
BINARY_SHARE = 0.1  # of control bytes

ISO_STAMP = rb"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:[.,]\d{1,9})?(?:Z|[+-]\d\d:?\d\d)"
ESCAPE = (
    rb"\x1b(?:\[8mha:[^\x1b\n]{0,8000}\x1b\[0m"  # a Jenkins console note hides its data between two colour codes
    rb"|\[[0-?]{0,64}[ -/]{0,4}[@-~]"
    rb"|[\]_P][^\x07\x1b\n]{0,4000}(?:\x07|\x1b\\)"  # titles, links and Buildkite's timestamps
    rb"|[()*+#][0-~]|[78=>DEMc])"
)
BOM = b"\xef\xbb\xbf"
COLUMNS = rb"[^\t\n]{1,200}\t[^\t\n]{0,200}\t(?=(?:\xef\xbb\xbf)?\d{4}-\d\d-\d\dT)"
SERVICE = rb"[A-Za-z][\w.-]{0,80} {1,60}\|(?: |(?=\n))"
PACKAGE = rb"[A-Za-z][\w.+-]{0,80}>(?: |(?=\n))"

_CLOCK = rb"\d{1,3}:\d\d:\d\d(?:[.,:]\d{1,9})?(?: ?[AP]M)?(?:Z| ?[+-]\d\d:?\d\d| UTC| GMT)?"
_DATE = (
    rb"(?:[A-Z][a-z]{2},? )?(?:\d{1,4}[-/.](?:\d\d?|[A-Z][a-z]{2})(?:[-/.]\d{1,4})?"
    rb"|[A-Z][a-z]{2} [ \d]?\d(?:,? \d{4})?|\d\d? [A-Z][a-z]{2} \d{4}|\d{8})"
)
_TIME = rb"(?:" + _DATE + rb"[T _-])?" + _CLOCK + rb"|\d{10}(?:\d{3}|\.\d{1,9})?"
_STAMP = rb"(?:[\[(] {0,8}(?:%b|\+?\d{1,7}\.\d{1,9}s?|\d\d:\d\d(?:\.\d{1,9})?)[\])]:?|%b)(?: \|)?(?=[ \t]|$)" % (
    _TIME,
    _TIME,
)
# What only a test runner or a failing program prints. It tells a wrapped log from data.
_RUNNER = (
    rb"Traceback \(most recent call last\)|\[ RUN +\]|\[=+\] Running|test session starts|short test summary info"
    rb"|Ran \d+ tests? in|\) \.\.\. (?:ok|FAIL|ERROR)|Test output for |Test +#\d+: |-- Testing: |Mismatched elements: "
    rb"|Fatal Python error: |\.py::[^\s\"]{1,200} (?:PASSED|FAILED)|ERROR: \w+Sanitizer"
)
_TEXT_BYTES = bytes([7, 8, 9, 10, 11, 12, 13, 27, *range(32, 256)])
_MAGIC = (b"\x7fELF", b"\x89PNG", b"\xff\xd8\xff", b"%PDF-", b"GIF8", b"SQLite format 3\0", b"\x93NUMPY", b"!<arch>\n")

compiled = cache(re.compile)
"""Compiles a pattern on first use: a worker pays only for the wrappers that its logs have."""


class Dialect(NamedTuple):
    encoding: str = "utf-8"
    """Or `utf-16-le` or `utf-16-be`."""
    envelope: str = ""
    """The records that hold the text: `docker`, `circleci`, `json`, `cri`, `gitlab`, or none."""
    field: str = ""
    """The key that holds the text, in JSON with one line of the log in each record."""
    stamp: str = ""
    """A pattern for the timestamp that starts most lines, learned from their shape."""
    names: str = ""
    """What names the writer of each line: `columns` (gh run view), `service` (compose), `package` (nix), or none."""
    quotes: int = 0
    """How many `> ` quote the log."""
    inline_stamps: bool = False
    """The log was flattened after its lines were stamped."""

    @property
    def escaped(self) -> bool:
        """Whether the log lies in JSON strings, so that the file is not data."""
        return self.envelope in ("docker", "circleci", "json")


def sniff(head: bytes) -> Dialect:
    """Return the dialect of a file that starts with these bytes."""
    encoding = _encoding(head)
    text = _utf8(head[:HEAD], encoding).removeprefix(BOM)
    envelope, field = _json_envelope(text)
    if envelope:
        text = _json_sample(text, field)
    if b"\x1b" in text:
        text = compiled(ESCAPE).sub(b"", text)
    if text.count(b"\n") < MIN_LINES:
        inline = b"Z " in text and len(compiled(rb" " + ISO_STAMP).findall(text)) >= MIN_INLINE_STAMPS
        return Dialect(encoding, envelope, field, inline_stamps=inline)
    lines = [line.rstrip(b"\r") for line in text.split(b"\n", SAMPLE_LINES)[:SAMPLE_LINES] if line.strip()]
    names = ""
    if b"\t" in text and _habit(COLUMNS, lines):
        names, lines = "columns", _without(COLUMNS, lines)
    envelope = envelope or _line_envelope(lines)
    quotes, lines = _quotes(lines)
    stamp = _stamp(lines)
    if stamp:
        lines = _without(stamp, lines)
    if envelope in ("cri", "gitlab"):
        stamp = b""
    if not quotes:
        quotes, lines = _quotes(lines)
    return Dialect(encoding, envelope, field, stamp.decode(), names or _names(text, lines), quotes)


def is_binary(head: bytes) -> bool:
    """Return whether a file that starts with these bytes holds no text."""
    if head.startswith(_MAGIC):
        return True
    # A log that was truncated under its writer has a hole of NUL bytes in it.
    text = _utf8(head[:HEAD], _encoding(head)).strip(b"\0")
    if not text:
        return bool(head)
    controls = text.translate(None, _TEXT_BYTES)
    if len(controls) <= max(2, len(text) // 100):
        return False
    text = compiled(rb"\0{64,}").sub(b"", text)
    controls = text.translate(None, _TEXT_BYTES)
    # Compressed and random data has just under a tenth of control bytes, and is never UTF-8.
    strays = len(text) - len(text.decode("utf-8", "ignore").encode())
    return len(controls) + strays / 2 > len(text) * BINARY_SHARE and not compiled(_RUNNER).search(text)


def _encoding(head: bytes) -> str:
    if head.startswith((b"\xff\xfe", b"\xfe\xff")):
        return "utf-16-le" if head[0] == 0xFF else "utf-16-be"
    sample = head[:4096]
    if b"\0" in sample:
        for codec, low, high in (("utf-16-le", sample[::2], sample[1::2]), ("utf-16-be", sample[1::2], sample[::2])):
            if high.count(0) > len(high) * 0.7 and len(low.translate(None, _TEXT_BYTES)) < len(low) * 0.05:
                return codec
    return "utf-8"


def _utf8(data: bytes, encoding: str) -> bytes:
    return data if encoding == "utf-8" else data.decode(encoding, "replace").encode()


def _json_envelope(text: bytes) -> tuple[str, str]:
    """Return the kind of JSON that wraps a log, and the key of its text if each record holds one line."""
    if b'"' not in text[:2000]:
        return "", ""
    if compiled(rb'(?:[^\n]{0,20000}\n)?\{"log":"[^\n]{0,40000}","stream":"std(?:out|err)"').match(text):
        return "docker", "log"
    if not compiled(rb'\s{0,99}(?:\[\s{0,99}){0,2}\{\s{0,99}"|\s{0,99}\[\s{0,99}"|"').match(text):
        return "", ""
    if text.lstrip().startswith(b"[") and compiled(rb'"type": ?"(?:out|err)"').search(text) and b'"message"' in text:
        return "circleci", ""
    found = ""
    for marker in compiled(_RUNNER).finditer(text):
        line = text[max(text.rfind(b"\n", 0, marker.start()) + 1, marker.start() - 2000) : marker.start()]
        if not line.lstrip().startswith((b"{", b"[{", b'["', b'"')) and b"\\n" not in line:
            return "", ""  # a plain log that only starts with JSON
        rest = text[marker.start() : marker.start() + 2000]
        key = compiled(rb'"([\w.@-]{1,40})": ?"(?:[^"\\]|\\[^n])*\Z').search(line)
        if key and line.startswith(b"{") and compiled(rb'(?:[^"\\]|\\[^n])*(?:\\n)?"[^\n]*\}\r?\n').match(rest):
            return "json", key[1].decode()
        if b"\\n" in line or b"\\n" in rest:
            found = "json"
    return found, ""


def _json_sample(text: bytes, field: str) -> bytes:
    """Return roughly the text in JSON strings: enough to learn how its lines start."""
    if field:
        values = compiled(rb'"%b": ?"((?:[^"\\\n]|\\.)*)' % re.escape(field).encode()).findall(text)
        text = b"\n".join(values)
    for escape, plain in ((b"\\n", b"\n"), (b"\\r", b""), (b"\\t", b"\t"), (b"\\u001b", b"\x1b"), (b"\\u003e", b">")):
        text = text.replace(escape, plain)
    return text


def _line_envelope(lines: list[bytes]) -> str:
    if any(line[10:11] == b"T" for line in lines[:MIN_LINES]):
        if _habit(ISO_STAMP + rb" std(?:out|err)(?: |$)", lines):
            return "cri"
        if _habit(ISO_STAMP + rb" [0-9a-f]{2}[OE](?:[ +]|$)", lines):
            return "gitlab"
    return ""


def _habit(pattern: bytes, lines: list[bytes]) -> bool:
    """Return whether most lines start with the pattern."""
    count = sum(map(bool, map(compiled(pattern).match, lines)))
    return count >= MIN_LINES and count * 2 >= len(lines)


def _without(pattern: bytes, lines: list[bytes]) -> list[bytes]:
    match = compiled(pattern).match
    return [(line[found.end() :] if (found := match(line)) else line).removeprefix(BOM) for line in lines]


def _quotes(lines: list[bytes]) -> tuple[int, list[bytes]]:
    """Return how deep the log is quoted, and its lines unquoted. pytest and diff start lines with `>` too."""
    depth = 0
    while depth < MAX_QUOTE_DEPTH:
        quoted = [line for line in lines if line[:1] == b">" and not line.startswith(b">>>")]
        if len(quoted) < MIN_LINES:
            break
        if len(quoted) * 2 < len(lines) and not compiled(_RUNNER).search(b"\n".join(quoted)):
            break
        depth, lines = depth + 1, _without(rb"> ?", lines)
    return depth, lines


def _stamp(lines: list[bytes]) -> bytes:
    """Return a pattern for the timestamp that lines habitually start with, or nothing."""
    if b"------" in lines and any(line.startswith(b" > [") for line in lines):
        seconds = rb"\d{1,6}\.\d{1,3}(?: |(?=\n))"  # BuildKit's report of a failed step, when it drew on a terminal
        if _habit(seconds, lines):
            return seconds
    if sum(map(bool, map(compiled(rb"[^\n]{0,24}?\d[:.\d]\d").match, lines))) < min(LONG_RUN, len(lines) / 2):
        return b""
    found = list(map(compiled(_STAMP).match, lines))
    shapes = [compiled(rb"[A-Z][a-z]{2}| *\d+|[AP]M").sub(_placeholder, stamp[0]) if stamp else b"" for stamp in found]
    counts = Counter(filter(None, shapes))
    if not counts:
        return b""
    shape, count = counts.most_common(1)[0]
    in_a_row = b"\1" * LONG_RUN in bytes(other == shape for other in shapes)
    if count < MIN_LINES or not (count * 2 >= len(lines) or in_a_row):
        return b""
    stamps = [stamp for stamp, other in zip(found, shapes, strict=True) if stamp and other == shape]
    if b":" not in shape and any(a[0] > b[0] and len(a[0]) >= len(b[0]) for a, b in pairwise(stamps)):
        return b""  # bare numbers that do not rise are data
    # Jenkins puts two spaces after the time, and the indentation behind them has meaning.
    rests = [rest for stamp in stamps if (rest := stamp.string[stamp.end() :]).strip()]
    gap = rb"(?:[ \t]{1,2}|(?=\n))" if all(rest.startswith(b"  ") for rest in rests) else rb"(?:[ \t]|(?=\n))"
    pattern = re.escape(shape).replace(b"\1", rb" {0,8}\d{1,13}").replace(b"\2", rb"[A-Z][A-Za-z]{1,2}")
    return (pattern.removeprefix(b" {0,8}")) + gap


def _placeholder(word: re.Match[bytes]) -> bytes:
    return b"\1" if word[0][-1:].isdigit() else b"\2"


def _names(text: bytes, lines: list[bytes]) -> str:
    if b"| " in text:
        numbered = rb"[A-Za-z][\w.-]{0,80}[-_]\d{1,3} {1,60}\| "
        if b"Attaching to " in text or _habit(numbered, lines):
            return "service"
        if _habit(SERVICE, lines) and compiled(_RUNNER).search(text):
            return "service"
    return "package" if b"> " in text and _habit(PACKAGE, lines) else ""
