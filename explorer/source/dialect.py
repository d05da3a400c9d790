"""Tells from the start of a file how all of it is encoded and wrapped.

A rule that could harm ordinary output, such as dropping `> ` or a bare clock time, is switched on here for a whole
file. That keeps the clean text of a place the same whichever block it is read in.
"""

import re
from collections import Counter
from itertools import islice, pairwise
from typing import NamedTuple

from explorer.source.envelopes import drop_record_heads, unescape_json
from explorer.source.escapes import drop_escapes
from explorer.source.offset_map import Draft
from explorer.source.wrapper_patterns import BOM, COLUMNS, ISO_STAMP, PACKAGE, SERVICE, compiled
from explorer.text import HEAD, decode, encoding_of

SAMPLE_LINES = 300
SAMPLE_BYTES = 24 << 10
MIN_LINES = 3  # fewer lines with one prefix show no habit
LONG_RUN = 25  # this many in a row do, whatever share of the file they are
MIN_INLINE_STAMPS = 5
MEAN_LINE = 200  # at most, between such stamps
RETURNS_SHARE = 0.6  # the rest redraw a line
MAX_MARKERS = 50
MAX_RECORD = 2000
MAX_QUOTE_DEPTH = 4
BINARY_SHARE = 0.1  # of control bytes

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
_TEXT_BYTES = bytes([7, 8, 9, 10, 11, 12, 13, 27, *range(32, 256)])


class Dialect(NamedTuple):
    encoding: str = "utf-8"
    """Or `utf-16-le`, `utf-16-be`, `cp1252` or `latin-1`."""
    records: str = ""
    """What heads each line of the file: `cri`, `gitlab`, `stamped` (a time before JSON), or none."""
    json: str = ""
    """The JSON whose strings hold the text: `docker`, `circleci`, `strings`, or none."""
    field: str = ""
    """The key that holds the text, in JSON with one line of the log in each record."""
    stamp: str = ""
    """A pattern for the timestamp that starts most lines, learned from their shape."""
    names: str = ""
    """What names the writer of each line: `columns` (gh run view), `service` (compose), `package` (nix), or none."""
    quotes: int = 0
    """How many `> ` quote the log."""
    inline_stamps: str = ""
    """A pattern for the timestamps of a log that was flattened after its lines were stamped."""
    spaced_returns: bool = False
    """The log had CRLF line ends, and its line feeds became spaces."""

    @property
    def unit(self) -> int:
        """How many bytes an ASCII character takes."""
        return 2 if self.encoding.startswith("utf-16") else 1


def sniff(head: bytes, signs: bytes, encoding: str = "utf-8") -> Dialect:
    """Return the dialect of a file that starts with these bytes.

    `signs` is a pattern for what only a test runner or a failing program prints. It tells a wrapped log from data.
    """
    text = _utf8(head[:HEAD], encoding).removeprefix(BOM)
    draft = Draft(b"\n" + text, 0)
    records = _records(text)
    drop_record_heads(draft, records)
    json, field = _json(draft.text[1:], signs, whole=len(head) < HEAD)
    if records == "stamped" and not json:
        records = ""
    elif records or json:
        unescape_json(draft, json, field)
        text = draft.text[1:]
    outside = Dialect(encoding, records, json, field)
    draft = Draft(text, 0)
    drop_escapes(draft)
    text = draft.text
    if text.count(b"\n") < MIN_LINES:
        if text.count(b"\r ") < max(MIN_LINES, RETURNS_SHARE * text.count(b"\r")):
            return _inline_stamps(outside, text)
        outside, text = outside._replace(spaced_returns=True), text.replace(b"\r ", b"\n")
    if not _may_have_habit(text):
        return outside
    lines = [line.rstrip(b"\r") for line in text.split(b"\n", SAMPLE_LINES)[:SAMPLE_LINES] if line.strip()]
    names = ""
    if b"\t" in text and _habit(COLUMNS, lines):
        names, lines = "columns", _without(COLUMNS, lines)
    quotes, lines = _quotes(lines, signs)
    stamp, lines = _stamps(lines)
    if not quotes:
        quotes, lines = _quotes(lines, signs)
    return outside._replace(stamp=stamp.decode(), names=names or _names(text, lines, signs), quotes=quotes)


def _inline_stamps(dialect: Dialect, text: bytes) -> Dialect:
    """Other shapes than ISO 8601 are in ordinary output too, so they must start the log and recur like lines."""
    if b"Z " in text and len(compiled(rb" " + ISO_STAMP).findall(text)) >= MIN_INLINE_STAMPS:
        return dialect._replace(inline_stamps=ISO_STAMP.decode())
    if epoch := compiled(rb"(1\d\d)\d{7}\.(\d{1,9}) ").match(text):
        pattern = rb"%b\d{7}\.\d{%d}" % (epoch[1], len(epoch[2]))
    elif text.count(b":", 0, 40) > 1 and (first := compiled(_STAMP).match(text)) and first[0].count(b":") > 1:
        pattern = _pattern_of(_shape_of(first[0]))
    else:
        return dialect
    if len(re.findall(rb" %b(?= )" % pattern, text)) < max(MIN_INLINE_STAMPS, len(text) / MEAN_LINE):
        return dialect
    return dialect._replace(inline_stamps=pattern.decode(), stamp=f"{pattern.decode()} ")


def is_noise(head: bytes) -> bool:
    """Return whether these first bytes of a file hold no text."""
    encoding = encoding_of(lambda at, n: head[at : at + n], len(head)) if 0 in head else "utf-8"
    # A log that was truncated under its writer has a hole of NUL bytes in it.
    text = (_utf8(head, encoding) if "16" in encoding else head).strip(b"\0")
    if not text:
        return bool(head)
    controls = text.translate(None, _TEXT_BYTES)
    if len(controls) <= max(2, len(text) // 100):
        return False
    text = compiled(rb"\0{64,}").sub(b"", text)
    controls = text.translate(None, _TEXT_BYTES)
    # Compressed and random data has just under a tenth of control bytes, and is never UTF-8.
    strays = len(text) - len(text.decode("utf-8", "ignore").encode())
    return len(controls) + strays / 2 > len(text) * BINARY_SHARE and not _is_log_with_dump(text)


def _is_log_with_dump(text: bytes) -> bool:
    """A test may print any bytes, but its log has words before them or after."""
    return any(b" " in end and compiled(rb"[\t\n\r\x1b -~]+").fullmatch(end) for end in (text[:24], text[-24:]))


def _utf8(data: bytes, encoding: str) -> bytes:
    return data if encoding == "utf-8" else decode(data, encoding).encode()


def _records(text: bytes) -> str:
    if not compiled(rb"(?:[^\n]{0,20000}\n)?\d{4}-\d\d-\d\dT").match(text):
        return ""
    lines = text.split(b"\n", LONG_RUN)[:LONG_RUN]
    if _habit(ISO_STAMP + rb" std(?:out|err)(?:\s|$)", lines):
        return "cri"
    if _habit(ISO_STAMP + rb" [0-9a-f]{2}[OE](?:[\s+]|$)", lines):
        return "gitlab"
    return "stamped" if compiled(ISO_STAMP + rb" [\[{]").match(text) else ""


def _json(text: bytes, signs: bytes, *, whole: bool) -> tuple[str, str]:
    """Return the kind of JSON that wraps a log, and the key of its text if each record holds one line.

    JSON further down counts only in a `whole` file, where no plain test output can follow unseen.
    """
    if compiled(rb'(?:[^\n]{0,20000}\n)?\{"log": ?"[^\n]{0,40000}", ?"stream": ?"std(?:out|err)"').match(text):
        return "docker", ""
    opens = compiled(rb'\s{0,99}(?:(?:\[\s{0,99}){0,2}\{\s{0,99}|\[\s{0,99})?"').match(text)
    if not opens and not (whole and b"\\" in text and b"\\n" in text):
        return "", ""
    if opens and b"[" in opens[0] and b'"message"' in text and compiled(rb'"type": ?"(?:out|err)"').search(text):
        return "circleci", ""
    found = ""
    for marker in islice(compiled(signs).finditer(text), MAX_MARKERS):
        at = marker.start()
        line = text[text.rfind(b"\n", 0, at) + 1 : at]
        if not (compiled(rb'\s{0,99}\[?"').match(line) if opens else None) and not compiled(rb'": ?\[?"').search(line):
            return "", ""  # a plain log with some JSON in it
        rest = text[at : at + MAX_RECORD]
        if line.startswith(b"{") and len(line) < MAX_RECORD:
            key = compiled(rb'"([\w.@-]{1,40})": ?"(?:[^"\\]|\\[^n])*\Z').search(line)
            if key and compiled(rb'(?:[^"\\]|\\[^n])*(?:\\n)?"[^\n]*\}\r?\n').match(rest):
                return "strings", key[1].decode()
        if b"\\n" in line or b"\\n" in rest.partition(b"\n")[0]:
            found = "strings"
    return found, ""


def _may_have_habit(text: bytes) -> bool:
    """Rule out most plain logs in one pass, since a folder may hold many thousands."""
    opening = (
        rb"\n(?:>|[\[(]? {0,8}\+?\d[\d:./ -]|[\[(]?[A-Z][a-z]{2},? (?:[ \d]|[A-Z][a-z]{2} )|[\w.+-]{1,81}(?:>| +\|))"
    )
    sample = text[:SAMPLE_BYTES]
    return b"\t2" in sample or len(compiled(opening).findall(sample)) >= MIN_LINES - 1 or b"Attaching to " in text


def _habit(pattern: bytes, lines: list[bytes]) -> bool:
    """Return whether most lines start with the pattern."""
    count = sum(map(bool, map(compiled(pattern).match, lines)))
    return count >= MIN_LINES and count * 2 >= len(lines)


def _without(pattern: bytes, lines: list[bytes]) -> list[bytes]:
    match = compiled(pattern).match
    return [(line[found.end() :] if (found := match(line)) else line).removeprefix(BOM) for line in lines]


def _quotes(lines: list[bytes], signs: bytes) -> tuple[int, list[bytes]]:
    """Return how deep the log is quoted, and its lines unquoted. pytest and diff start lines with `>` too."""
    depth = 0
    while depth < MAX_QUOTE_DEPTH:
        quoted = [line for line in lines if line[:1] == b">" and not line.startswith(b">>>")]
        if len(quoted) < MIN_LINES:
            break
        if len(quoted) * 2 < len(lines) and not compiled(signs).search(b"\n".join(quoted)):
            break
        depth, lines = depth + 1, _without(rb"> ?", lines)
    return depth, lines


def _stamps(lines: list[bytes]) -> tuple[bytes, list[bytes]]:
    """Return a pattern for the timestamps that start the lines, and the lines without them."""
    iso = ISO_STAMP + rb"(?: |$)"
    outer = iso if _habit(iso, lines) else _stamp(lines)
    if not outer:
        return b"", lines
    lines = _without(outer, lines)
    if inner := _stamp(lines):
        return rb"%b(?:%b)?" % (outer, inner), _without(inner, lines)
    return b"" if outer == iso else outer, lines  # that one is dropped in every dialect


def _stamp(lines: list[bytes]) -> bytes:
    """Return a pattern for the timestamp that lines habitually start with, or nothing."""
    if b"------" in lines and any(line.startswith(b" > [") for line in lines):
        seconds = rb"\d{1,6}\.\d{1,3}(?: |(?=\n))"  # BuildKit's report of a failed step, when it drew on a terminal
        if _habit(seconds, lines):
            return seconds
    if sum(map(bool, map(compiled(rb"[^\n]{0,24}?\d[:.\d]\d").match, lines))) < min(LONG_RUN, len(lines) / 2):
        return b""
    found = list(map(compiled(_STAMP).match, lines))
    shapes = [_shape_of(stamp[0]) if stamp else b"" for stamp in found]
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
    return _pattern_of(shape) + gap


def _shape_of(stamp: bytes) -> bytes:
    return bytes(compiled(rb"[A-Z][a-z]{2}| *\d+|[AP]M").sub(_placeholder, stamp))


def _pattern_of(shape: bytes) -> bytes:
    pattern = re.escape(shape).replace(b"\1", rb" {0,8}\d{1,13}").replace(b"\2", rb"[A-Z][A-Za-z]{1,2}")
    return pattern.removeprefix(b" {0,8}")


def _placeholder(word: re.Match[bytes]) -> bytes:
    return b"\1" if word[0][-1:].isdigit() else b"\2"


def _names(text: bytes, lines: list[bytes], signs: bytes) -> str:
    if b"| " in text:
        numbered = rb"[A-Za-z][\w.-]{0,80}[-_]\d{1,3} {1,60}\| "
        if b"Attaching to " in text or _habit(numbered, lines):
            return "service"
        if _habit(SERVICE, lines) and compiled(signs).search(text):
            return "service"
    return "package" if b"> " in text and _habit(PACKAGE, lines) else ""
