"""Drops what CI services and launchers put before each line, and notes whose line it was.

Every pattern starts at a line feed, which `re` finds quickly.
"""

import re
from functools import cache
from itertools import compress, count, repeat
from operator import contains
from typing import NamedTuple

from explorer.source.dialect import Dialect
from explorer.source.offset_map import Draft, Margins, Pieces
from explorer.source.wrapper_patterns import BOM, COLUMNS, ISO_STAMP, PACKAGE, SERVICE, compiled

MAX_STACKED = 6
ECHO_LINES = 12  # BuildKit repeats ten

_LONG_LINE = 64 << 10
_GAP = rb"(?: |(?=\n))"
_NIX = b"       >"  # nix quotes the end of a failed build
_UNNAMED = (
    rb"\xef\xbb\xbf",  # GitHub starts each page of a log with a byte-order mark
    ISO_STAMP + _GAP,
    rb"\[" + ISO_STAMP + rb"\]" + _GAP,  # Jenkins
    rb"##\[(?:error|warning)\]",  # GitHub Actions and Azure
    _NIX + _GAP,
)
# In each of these, `(?P<>` opens the name of the stream.
_NAMED = (
    rb"\[(?P<>rank\d{1,6})\]: ?",  # torch.distributed
    rb"\[(?P<>default\d{1,6})(?:\]:|\0)",  # torchrun --tee, and as `_own_lines` leaves it
    rb"\[(?P<>\d{1,6},\d{1,6})\]<std(?:out|err)>:",  # mpirun --tag-output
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
# The first two bytes of each prefix above, but for nix's and the names. Testing them first spares most lines the rest.
_OPENING = rb"[\[(#0-9\xef-][\w#:<>.\xbb-]"
_ECHO = (
    rb"(\n#\d{1,4} (?:ERROR|CANCELED|DONE)[^\n]{0,2000}\n{1,2}------\n > [^\n]{1,2000}:"
    rb"(?:\n(?:#\d{1,4} )?\d{1,6}\.\d{1,3}(?: [^\n]{0,2000})?){1,%d}(?=\n------\n))" % ECHO_LINES
)
# torchrun passes on half a line as it comes, so another rank may go on in the same line.
_SHARED_LINE = rb"(\n[^\n]{0,100}?\[default\d{1,6}\]:[^\n]{0,4000}\[default\d{1,6}\]:)(?=[^\n]{0,4000}\n)"
# A lone `>` before indented code is pytest's mark on the failing line.
_QUOTE = rb"(\n>(?:(?=[\n>])| (?!   )| (?=[^\n]{0,2000}\n>)))"


class Streams(NamedTuple):
    """Where each tagged line, and each stretch of untagged ones, starts. Nested tags are joined by spaces."""

    starts: list[int]
    """It ends with one more offset, which lies past the text."""
    tags: list[str]


def may_have_prefixes(text: bytes) -> bool:
    """Return whether any line has a prefix that is dropped in every dialect, or BuildKit's echo may start."""
    at = 0
    for _ in range(len(text) // _LONG_LINE):  # a line feed is found twenty times as fast as a pattern
        if (at := text.find(10, at)) < 0:
            return False
        if _hint().match(text, at) or text.startswith(_NIX, at := at + 1):
            return True
    return _has_nix(text) or _hint().search(text, at) is not None


def drop_prefixes(draft: Draft, dialect: Dialect) -> Streams:
    """Drop every prefix, and return the tags that they held."""
    if dialect.inline_stamps:
        stamp = dialect.inline_stamps.encode()
        draft.cut(compiled(rb"( %b(?: %b)*(?= |\Z))" % (stamp, stamp)))
    if dialect.quotes:
        _unquote(draft, dialect)
    elif dialect.stamp:
        draft.cut(compiled(rb"(\n%b)" % dialect.stamp.encode()), b"\n")
    if not dialect.names and (_drop_even_stamps(draft) or not may_have_prefixes(draft.text)):
        return _untagged(draft)
    draft.cut(compiled(rb"(\n%b%b)" % (ISO_STAMP, _GAP)), b"\n")  # first, so that the other prefixes repeat
    if b"------\n" in draft.text:
        draft.rewrite(compiled(_ECHO), lambda echo: echo[: echo.index(b":\n", echo.index(b"\n > ")) + 1])
    if b"[default" in draft.text:
        draft.rewrite(compiled(_SHARED_LINE), _own_lines)
    return _cut_tags(draft, *_rules(dialect.names))


def stamp_pattern(dialect: Dialect) -> re.Pattern[bytes]:
    """Return a pattern for the part of a line that only says when it was logged. It matches any line."""
    record = {"cri": rb"std(?:out|err) (?:[PF] ?)?", "gitlab": rb"[0-9a-f]{2}[OE][ +]?"}.get(dialect.records, b"")
    return compiled(rb"(?:%b)?(?:%b|%b ?%b)?" % (BOM, dialect.stamp.encode() or b"(?!)", ISO_STAMP, record))


def _any_prefix(names: str = "") -> bytes:
    return b"|".join((*([_NAMES[names]] if names else []), *_UNNAMED, *_NAMED))


def _uncaptured(pattern: bytes) -> bytes:
    return pattern.replace(b"(?P<>", b"(?:")


@cache
def _hint() -> re.Pattern[bytes]:
    # The look-behind only steps back over the two bytes of the opening.
    return re.compile(rb"\n%b(?<=(?=%b|------\n)..)" % (_OPENING, _uncaptured(_any_prefix() + b"|" + _NUMBER)))


@cache
def _rules(names: str) -> tuple[re.Pattern[bytes], re.Pattern[bytes]]:
    """Return patterns for all the prefixes of a line, and for one of them with the name in it."""
    other, number = _uncaptured(_any_prefix(names)), _uncaptured(_NUMBER)
    opening = b"" if names else rb"(?=%b|%b)" % (_OPENING, _NIX)
    # The commonest stack is tried first, which halves the time.
    lone_rank = b"" if names else rb"\[rank\d{1,6}\]:(?: |(?! ))(?!%b|%b)|" % (_OPENING, _NIX)
    stack = rb"(?:%b(?:%b)){0,%d}" % (opening, other, MAX_STACKED)
    return (
        re.compile(rb"(\n(?:%b%b%b(?:%b%b)?(?<!\n)))" % (lone_rank, opening, stack, number, stack)),
        re.compile((_any_prefix(names) + b"|" + _NUMBER).replace(b"(?P<>", b"(")),
    )


def _has_nix(text: bytes) -> bool:
    return b">" in text and _NIX in text


def _unquote(draft: Draft, dialect: Dialect) -> None:
    """Drop the quotes, and the stamp on whichever side of them it is."""
    stamp = dialect.stamp.encode() or ISO_STAMP + _GAP
    draft.cut(compiled(rb"(\n%b(?=>))" % stamp), b"\n")
    for _ in range(dialect.quotes):
        draft.cut(compiled(_QUOTE), b"\n")
    draft.cut(compiled(rb"(\n%b)" % stamp), b"\n")


def _drop_even_stamps(draft: Draft) -> bool:
    """Drop, more quickly than the general rule would, UTC stamps of one day and width that no other prefix follows.

    Return whether that left nothing to do, as it does in most of a CI log.
    """
    text = draft.text
    stamp = compiled(rb"\n(\d{4}-\d\d-\d\d)T(\d\d:\d\d:\d\d(?:\.\d{1,9})?)Z ").match(text, text.find(b"\n"))
    if not stamp:
        return False
    # Between this date, these separators and the Z there can only be a time, and testing each digit costs a third more.
    clock = compiled(rb"\d").sub(b".", stamp[2].replace(b".", rb"\."))
    lines = re.split(rb"\n%bT%bZ (?!%b)" % (stamp[1], clock, _OPENING), text)
    width = len(stamp[0]) - 1
    draft.apply(b"\n".join(lines), Margins(lines, width))
    # `replace` counts several times faster than `count`. The block may end within a stamp, which then stays.
    feeds = len(text) - len(text.replace(b"\n", b"")) - lines[-1][-width:].count(b"\n")
    return feeds == len(lines) - 1 and not _has_nix(draft.text) and not may_have_prefixes(lines[-1])


def _own_lines(line: bytes) -> bytes:
    """Break a line before each tag but its first. To keep the length, a NUL ends the tag; no other is left by now."""
    first = line.index(b"]:", line.index(b"[default"))
    return line[:first] + re.sub(rb"(\[default\d{1,6})\]:", b"\n\\1\0", line[first:])


def _cut_tags(draft: Draft, stack: re.Pattern[bytes], one: re.Pattern[bytes]) -> Streams:
    parts = draft.cut(stack, b"\n")
    prefixes, rests = parts[1::2], parts[2::2]
    known = {prefix: _tag(prefix, one) for prefix in set(prefixes)}
    if not any(known.values()):
        return _untagged(draft)
    cut = draft.edits[-1]
    assert isinstance(cut, Pieces)
    starts, tags = cut.offsets[1], ["", *map(known.__getitem__, prefixes)]
    streams, done = Streams([], []), 0
    # Lines with no prefix are in the rest of the line above them.
    for line in compress(count(1), map(contains, rests, repeat(10))):
        streams.starts.extend((*starts[done : line + 1], starts[line] + rests[line - 1].index(10) + 1))
        streams.tags.extend((*tags[done : line + 1], ""))
        done = line + 1
    return Streams([*streams.starts, *starts[done:-1], len(draft.text) + 1], streams.tags + tags[done:])


def _untagged(draft: Draft) -> Streams:
    return Streams([0, len(draft.text) + 1], [""])


def _tag(prefix: bytes, one: re.Pattern[bytes]) -> str:
    # The patterns may look ahead of the prefix, for the end of the line.
    line, at, names = prefix + b"\n", 1, []
    while at < len(prefix) and (found := one.match(line, at)):
        if found.lastindex:
            names.append(b"_".join(found[found.lastindex].split()))
        at = found.end()
    return b" ".join(names).decode("utf-8", "replace")
