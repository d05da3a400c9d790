"""Turns any stretch of a raw log into the text that its programs printed, and maps offsets between the two.

Each rule looks at one line or at the file's dialect, never at the block, so a place reads the same in every window
that holds it. Only the outer edge of a window's context can hold half an escape code or half a prefix.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from operator import add

from explorer.model.runs import Span
from explorer.pacing import give_way
from explorer.source.dialect import Dialect
from explorer.source.envelopes import drop_record_heads, unescape_json
from explorer.source.escapes import drop_escapes, has_escapes
from explorer.source.loggers import drop_loggers, may_have_loggers
from explorer.source.offset_map import Draft, Shift, Transcoded
from explorer.source.prefixes import Streams, drop_prefixes, may_have_prefixes
from explorer.source.reader import Source
from explorer.source.wrapper_patterns import BOM, compiled
from explorer.text import decode

BEFORE = 32 << 10
AFTER = 64 << 10
EXCERPT_LIMIT = 64 << 20
_NEAR = 256  # context that shows whether an excerpt starts within a prefix
_AROUND = 4 << 10  # context for an excerpt of lines of ordinary length
_SLICE = 1 << 20

_PLAIN = Dialect()


class Window:
    """Clean text around a raw stretch, which lies between `begin` and `end` of it."""

    def __init__(self, draft: Draft, streams: Streams, start: int, end: int) -> None:
        self.text = draft.text
        self.streams = streams
        self.to_raw: Callable[[int], int] = draft.to_raw if draft.edits else partial(add, draft.origin)
        self.to_clean = draft.to_clean
        self.begin = draft.to_clean(start)
        self.end = draft.to_clean(end)


def window(source: Source, dialect: Dialect, start: int, end: int) -> Window:
    """Return the clean text of [start, end) with context on both sides. The offsets may fall anywhere."""
    draft = verbatim(source, dialect, start - BEFORE, end + AFTER)
    streams, has_returns = _clean(draft, dialect)
    if has_returns:
        draft.text = draft.text.replace(b"\r", b"\n")
    return Window(draft, streams, start, end)


def readable(source: Source, dialect: Dialect, start: int, end: int) -> Draft:
    """Return [start, end) as a person reads it: decoded and without colour, but with its prefixes and lone returns."""
    draft = verbatim(source, dialect, start, end)
    if dialect.json:
        with _first_line_fed(draft):
            drop_record_heads(draft, dialect.records)
            unescape_json(draft, dialect.json, dialect.field, gather=False)
    _drop_controls(draft)
    return draft


def verbatim(source: Source, dialect: Dialect, start: int, end: int) -> Draft:
    """Return [start, end) as UTF-8, and otherwise unchanged."""
    unit = dialect.unit
    start = max(0, start - start % unit)
    draft = Draft(data := source.read(start, max(0, end + end % unit - start)), start)
    if dialect.encoding != "utf-8" and (unit > 1 or not data.isascii()):
        text = decode(data[: len(data) - len(data) % unit], dialect.encoding)
        draft.apply(text.encode(), Transcoded(text, dialect.encoding))
    if start == 0 and draft.text.startswith(BOM):
        draft.apply(draft.text[len(BOM) :], Shift(len(BOM)))
    return draft


def excerpt(source: Source, dialect: Dialect, span: Span, stream: str = "", limit: int = EXCERPT_LIMIT) -> str:
    """Return the clean text of a raw span, with the lines of each tag together and untagged lines first.

    With a `stream`, only the lines that carry that tag, alone or with others inside it.
    """
    start, end = span
    if end - start > limit:
        head = excerpt(source, dialect, (start, start + limit // 2), stream, limit)
        tail = excerpt(source, dialect, (end - limit // 2, end), stream, limit)
        return f"{head}\n[... {end - start - limit // 2 * 2:,} bytes left out ...]\n{tail}"
    if end <= start:
        return ""
    if not stream and dialect == _PLAIN:
        lead = min(start, _NEAR)
        data = source.read(start - lead, end - start + lead)
        if _is_clean(data) and (lead < start or _is_clean(b"\n" + data[:_AROUND])):
            return decode(memoryview(data)[lead:])
    before = after = BEFORE
    if not dialect.records and not dialect.json:
        after = _AROUND
        if b"\n" in source.read(max(0, start - _AROUND), min(start, _AROUND // 2)):
            before = _AROUND
    draft = verbatim(source, dialect, start - before, end + after)
    streams, _ = _clean(draft, dialect)
    groups = _regrouped(draft.text, streams, draft.to_clean(start), draft.to_clean(end), stream)
    texts = [drop_loggers(group).replace(b"\r", b"\n") for group in groups]
    return decode(b"".join([text if text.endswith(b"\n") else text + b"\n" for text in texts[:-1]] + texts[-1:]))


def _is_clean(data: bytes) -> bool:
    if len(data) > _SLICE:  # one search of a huge failure's text would keep the screen waiting
        for at in range(0, len(data), _SLICE - _AROUND):
            give_way()
            if not _is_clean(data[at : at + _SLICE]):
                return False
        return True
    if has_escapes(data) or 13 in data or 0 in data:
        return False
    return 10 not in data or not (may_have_prefixes(data) or may_have_loggers(data))


def _drop_controls(draft: Draft) -> bool:
    """Drop escape codes, NUL bytes and the returns that end lines. Return whether other returns may be left."""
    if 0 in draft.text:
        draft.cut(compiled(rb"(\0\0*)"))
    drop_escapes(draft)
    if 13 not in draft.text:
        return False
    draft.cut(compiled(rb"(\r\r{0,3}(?=\n))"))
    return True


@contextmanager
def _first_line_fed(draft: Draft, *, after_hole: bool = False) -> Iterator[None]:
    """Lend a line feed to the first line of a file, since the rules find each line by the one before it."""
    if draft.origin and not after_hole:
        yield
        return
    text, lent = draft.text, Shift(-1)
    draft.apply(b"\n" + text, lent)
    yield
    if draft.edits[-1] is lent:  # no rule applied, so offsets need no map
        draft.text = text
        draft.edits.pop()
    elif draft.text.startswith(b"\n"):
        draft.apply(draft.text[1:], Shift(1))


def _clean(draft: Draft, dialect: Dialect) -> tuple[Streams, bool]:
    """Apply every rule. Return the streams, and whether carriage returns may be left."""
    after_hole = draft.text.startswith(bytes(_NEAR))
    has_returns = _drop_controls(draft)
    if dialect.spaced_returns:
        draft.cut(compiled(rb"(\r\r{0,3} )"), b"\n")
    with _first_line_fed(draft, after_hole=after_hole):
        if dialect.records or dialect.json:
            drop_record_heads(draft, dialect.records)
            unescape_json(draft, dialect.json, dialect.field)
            has_returns = _drop_controls(draft)
        streams = drop_prefixes(draft, dialect)
        length = len(draft.text)
    if lent := length - len(draft.text):
        streams.starts[1:] = [at - lent for at in streams.starts[1:]]
    return streams, has_returns


def _regrouped(text: bytes, streams: Streams, begin: int, end: int, wanted: str) -> list[bytes]:
    groups: dict[str, list[bytes]] = {"": []}
    starts, tags = streams
    for line in range(bisect_right(starts, begin) - 1, bisect_left(starts, end)):
        at, tag = starts[line], tags[line]
        piece = text[max(at, begin) : min(starts[line + 1], end)]
        if not piece or (wanted and not f"{tag} ".startswith(f"{wanted} ")):
            continue
        inner = tag[len(wanted) :].lstrip()
        outer, _, last = inner.rpartition(" ")
        if last.isdigit():
            # Nobody asked for this number as a tag, so it is more likely part of what was printed.
            number, inner = last.encode() + b": ", outer
            piece = (number if at >= begin else b"") + piece[:-1].replace(b"\n", b"\n" + number) + piece[-1:]
        groups.setdefault(inner, []).append(piece)
    return [b"".join(pieces) for pieces in groups.values() if pieces]
