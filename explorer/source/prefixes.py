"""Drops what CI services and launchers put before each line, and notes whose line it was.

Every pattern starts at a line feed, which `re` finds quickly.
"""

import re
from functools import cache
from typing import NamedTuple

from explorer.source.dialect import COLUMNS, ISO_STAMP, PACKAGE, SERVICE, Dialect, compiled
from explorer.source.edits import Draft, Margins

MAX_STACKED = 6
ECHO_LINES = 12  # BuildKit repeats ten

_GAP = rb"(?: |(?=\n))"
_UNNAMED = (
    rb"\xef\xbb\xbf",  # GitHub starts each page of a log with a byte-order mark
    ISO_STAMP + _GAP,
    rb"\[" + ISO_STAMP + rb"\]" + _GAP,  # Jenkins
    rb"##\[(?:error|warning)\]",  # GitHub Actions and Azure
    rb"       >" + _GAP,  # nix, quoting the end of a failed build
)
# In each of these, `(?P<>` opens the name of the stream.
_NAMED = (
    rb"\[(?P<>(?:rank|default)\d{1,6})\]: ?",  # torch.distributed and torchrun
    rb"\[(?P<>\d{1,6},\d{1,6})\]<std(?:out|err)>: ?",  # mpirun --tag-output
    rb"\[(?P<>pid {1,6}\d{1,8}|pod/[\w./-]{1,200})\] ",  # strace -f and kubectl logs --prefix
    rb"\((?P<>(?:[\w.:<>-]{1,80} )?pid=\d{1,8})(?:, ip=[\w.:]{1,45})?\)" + _GAP,  # vLLM and Ray
    rb"(?P<>#\d{1,4}) \d{1,6}\.\d{1,3}" + _GAP,  # BuildKit
)
_NUMBER = rb"(?P<>\d{1,5}):" + _GAP  # ctest -V and srun --label
_NAMES = {
    "columns": rb"(?=(?P<>[^\t\n]{1,200})\t)" + COLUMNS,
    "service": rb"(?=(?P<>[\w.-]{1,81}) )" + SERVICE,
    "package": rb"(?=(?P<>[\w.+-]{1,81})>)" + PACKAGE,
}
# The first two bytes of every prefix that needs no dialect. Testing them first spares most lines the rest.
_OPENING = rb"[\[(#\d \xef-][^ ]|       >"
_ECHO = (
    rb"(\n#\d{1,4} (?:ERROR|CANCELED|DONE)[^\n]{0,2000}\n{1,2}------\n > [^\n]{1,2000}:"
    rb"(?:\n(?:#\d{1,4} )?\d{1,6}\.\d{1,3}(?: [^\n]{0,2000})?){1,%d}(?=\n------\n))" % ECHO_LINES
)
# A lone `>` before indented code is pytest's mark on the failing line.
_QUOTE = rb"(\n>(?:(?=[\n>])| (?!   )| (?=[^\n]{0,2000}\n>)))"

Streams = list[tuple[int, str]]


class _Rules(NamedTuple):
    hint: re.Pattern[bytes]
    """Matches wherever `stack` or an echo would."""
    stack: re.Pattern[bytes]
    one: re.Pattern[bytes]


@cache
def _rules(names: str) -> _Rules:
    own = [_NAMES[names]] if names else []
    either = b"|".join((*own, *_UNNAMED, *_NAMED))
    plain, number = (pattern.replace(b"(?P<>", b"(?:") for pattern in (either, _NUMBER))
    opening = b"" if names else rb"(?=%b)" % _OPENING
    first = rb"\n%b(?=%b|%b" % (opening, plain, number)
    stack = rb"(?:%b){0,%d}" % (plain, MAX_STACKED)
    return _Rules(
        re.compile(first + rb"|------\n)"),
        re.compile(rb"(%b)%b(?:%b%b)?)" % (first, stack, number, stack)),
        re.compile((either + b"|" + _NUMBER).replace(b"(?P<>", b"(")),
    )


def may_have_prefixes(text: bytes) -> bool:
    """Return whether any line has a prefix that is dropped in every dialect."""
    return _rules("").hint.search(text) is not None


def drop_prefixes(draft: Draft, dialect: Dialect) -> Streams:
    """Drop every prefix. Return the offsets where the tag of the lines changes, and the new tag.

    Nested tags are joined by spaces, outermost first.
    """
    if dialect.inline_stamps:
        draft.cut(compiled(rb"( %b(?: %b)*(?= |\Z))" % (ISO_STAMP, ISO_STAMP)))
    if b"\n" not in draft.text:
        return []
    if not dialect.names and not dialect.quotes and _drop_even_stamps(draft):
        return []
    unstamped = _drop_stamps(draft, dialect)
    for _ in range(dialect.quotes):
        draft.cut(compiled(_QUOTE), b"\n")
    if dialect.quotes and not unstamped:
        _drop_stamps(draft, dialect)
    rules = _rules(dialect.names)
    if not rules.hint.search(draft.text):
        return []
    if b"------\n" in draft.text:
        draft.cut(compiled(rb"(\n%b )" % ISO_STAMP), b"\n")
        draft.rewrite(compiled(_ECHO), lambda echo: echo[: echo.index(b":\n", echo.index(b"\n > ")) + 1])
    return _streams(draft.cut(rules.stack, b"\n"), rules.one)


def _drop_stamps(draft: Draft, dialect: Dialect) -> bool:
    if not dialect.stamp:
        return False
    return len(draft.cut(compiled(rb"(\n%b)" % dialect.stamp.encode()), b"\n")) > 1


def _drop_even_stamps(draft: Draft) -> bool:
    """Take the short way when each line has a UTC stamp of one width and no other prefix, as most CI logs do."""
    text = draft.text
    first = text.find(b"\n")
    stamp = compiled(rb"\n\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{1,9})?Z ").match(text, first)
    if not stamp:
        return False
    width = stamp.end() - first - 1
    fraction = rb"\." + rb"\d" * (len(stamp[1]) - 1) if stamp[1] else b""
    lines = compiled(rb"\n\d\d\d\d-\d\d-\d\dT\d\d:\d\d:\d\d%bZ (?!%b)" % (fraction, _EVEN_STOP)).split(text)
    # The block may end within a stamp, which then stays.
    if text.count(b"\n", 0, len(text) - min(width, len(lines[-1]))) != len(lines) - 1:
        return False
    draft.apply(b"\n".join(lines), Margins(lines, width))
    return True


_EVEN_STOP = rb"\[(?:rank|default|pid |pod/|\d)|\([^\n)]{0,81}pid=|#[#\d]|\d{1,5}:|\d{4}-|\xef\xbb|       >|------\n"


def _streams(parts: list[bytes], one: re.Pattern[bytes]) -> Streams:
    streams: Streams = []
    known: dict[bytes, str] = {}
    current, at = "", len(parts[0])
    for prefix, rest in zip(parts[1::2], parts[2::2], strict=True):
        tag = known.get(prefix)
        if tag is None:
            tag = known[prefix] = _tag(prefix, rest, one)
        at += 1
        if tag != current:
            streams.append((at, tag))
            current = tag
        if current and (end := rest.find(b"\n")) >= 0:
            streams.append((at + end + 1, ""))
            current = ""
        at += len(rest)
    return streams


def _tag(prefix: bytes, rest: bytes, one: re.Pattern[bytes]) -> str:
    # The patterns may look ahead of the prefix, for the end of the line.
    line, at, names = prefix + rest[:1] + b"\n", 1, []
    while at < len(prefix) and (found := one.match(line, at)):
        if found.lastindex:
            names.append(b"_".join(found[found.lastindex].split()))
        at = found.end()
    return b" ".join(names).decode("utf-8", "replace")
