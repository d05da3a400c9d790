"""Splits any block of a log into lines of bounded length, without reading what lies far before it."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise

from explorer.source.clean import readable, verbatim
from explorer.source.dialect import Dialect
from explorer.source.offset_map import Draft
from explorer.source.prefixes import stamp_pattern
from explorer.source.reader import Source
from explorer.source.wrapper_patterns import compiled
from explorer.text import decode, printable
from explorer.workspace.breaks import restored_breaks

BLOCK = 16 << 10
CONTEXT = 12 << 10
KEPT_BLOCKS = 16
LONG_LINE = 2048
"""A longer line counts as flattened, and one with no marker is cut at each multiple of this offset."""
WORD_REACH = 200  # how far such a cut moves on to reach a space

_CARETS = {code: "^" + chr(code ^ 64) for code in (*range(9), *range(10, 32), 127)} | {0xFEFF: ""}
_PROGRESS = rb"\d ?%|\d ?/ ?[\d?]|\d ?[kMG]i?B\b|\A\s*[|/\\-]?\s*\Z"
_PROGRESS_LENGTH = 400


@dataclass(eq=False)
class Line:
    offset: int
    """Where it starts in the file. No two lines of a file share one."""
    end: int
    data: bytes
    hidden: int
    """How many of its first bytes are a timestamp or a progress bar that was drawn over."""
    draft: Draft
    at: int
    """Where `data` is in the draft."""

    @cached_property
    def text(self) -> str:
        return _visible(self.data)

    @cached_property
    def margin(self) -> int:
        """How many characters of `text` are hidden."""
        return len(_visible(self.data[: self.hidden]))

    def column(self, raw: int) -> int:
        """Return the index in `text` of a file offset."""
        at = max(0, self.draft.to_clean(raw) - self.at)
        return len(self.text) if at >= len(self.data) else len(_visible(self.data[:at]))


class Lines:
    """The lines of a file as far as `size`. A line belongs to the block that it starts in."""

    def __init__(self, source: Source, dialect: Dialect, *, raw: bool) -> None:
        self.size = source.size
        self._source, self._dialect, self._raw = source, dialect, raw
        self._block = lru_cache(KEPT_BLOCKS)(self._split)

    def holding(self, offset: int) -> Line:
        """Return the line that holds a file offset, or the nearest one."""
        offset = max(0, min(offset, self.size))
        for block in range(offset // BLOCK, -1, -1):
            lines = self._block(block)
            if index := bisect_right(lines, offset, key=lambda line: line.offset):
                return lines[index - 1]
        raise AssertionError("the first block has a line at offset 0")

    def after(self, line: Line) -> Line | None:
        following = self.holding(line.end)
        return following if following.offset > line.offset else None

    def before(self, line: Line) -> Line | None:
        return self.holding(line.offset - 1) if line.offset else None

    def _split(self, block: int) -> list[Line]:
        start, end = block * BLOCK, (block + 1) * BLOCK
        read = verbatim if self._raw else readable
        draft = read(self._source, self._dialect, start - CONTEXT, min(end + CONTEXT, self.size))
        text = draft.text
        # Each start is (file offset, offset in the text).
        starts = dict(self._known_starts(draft))
        if end + CONTEXT >= self.size:
            starts = {offset: at for offset, at in starts.items() if at < len(text)}
        if not draft.origin:
            starts[0] = 0
        starts |= _forced_starts(draft, sorted(starts), start, min(end + 3 * LONG_LINE, self.size))
        ordered = sorted(item for item in starts.items() if item[0] < self.size or not item[0])
        stamp = stamp_pattern(self._dialect)
        lines = []
        for (offset, at), (stop, until) in pairwise([*ordered, (self.size, len(text))]):
            if start <= offset < end:
                data, hidden = text[at:until].removesuffix(b"\n"), 0
                if not self._raw:
                    data = data.rstrip(b"\r")
                    stamped = stamp.match(data + b"\n")
                    hidden = max(data.rfind(b"\r") + 1, stamped.end() if stamped else 0)
                lines.append(Line(offset, stop, data, hidden, draft, at))
        return lines

    def _known_starts(self, draft: Draft) -> Iterator[tuple[int, int]]:
        text, at, unit = draft.text, 0, self._dialect.unit
        for line in text.split(b"\n"):
            end = at + len(line)
            if at:
                yield draft.to_raw(at - 1) + unit, at
            if not self._raw:
                if len(line) > LONG_LINE or len(line) >= len(text) - 1:
                    for begin in restored_breaks(text, at, end, stamp=self._dialect.inline_stamps):
                        if begin < end:
                            yield draft.to_raw(begin - 1) + unit, begin
                if b"\r" in line:
                    yield from ((draft.to_raw(at + stop) + unit, at + stop + 1) for stop in _ending_returns(line))
            at = end + 1


def _ending_returns(line: bytes) -> Iterator[int]:
    """Yield each carriage return that ends something worth keeping, rather than one state of a progress bar."""
    at = 0
    for state in line.split(b"\r")[:-1]:
        at += len(state) + 1
        if len(state) > _PROGRESS_LENGTH or not compiled(_PROGRESS).search(state):
            yield at - 1


def _forced_starts(draft: Draft, known: list[int], start: int, end: int) -> dict[int, int]:
    """Cut long lines at fixed offsets, so that they fall in the same place whichever way the reader came."""
    text, forced = draft.text, {}
    for offset in range(max(start, LONG_LINE), end, LONG_LINE):
        index = bisect_right(known, offset + WORD_REACH)
        if index and known[index - 1] > offset - LONG_LINE:
            continue
        at = draft.to_clean(offset)
        space = text.find(b" ", at, draft.to_clean(offset + WORD_REACH - 2))
        if space >= 0:
            forced[draft.to_raw(space) + 1] = space + 1
        else:
            tail = text[at : at + 3]
            forced[offset] = at + len(tail) - len(tail.lstrip(bytes(range(0x80, 0xC0))))
    return forced


def _visible(data: bytes) -> str:
    text = decode(data)
    return text if text.isprintable() else printable(text.translate(_CARETS))
