"""The text at hand in a scan, and the bounded ways in which a runner looks around its marker."""

import re
from collections.abc import Callable, Sequence
from typing import Protocol

from explorer.patterns import lazy

LOOK_BACK = 8 << 10
LOOK_AHEAD = 12 << 10
"""How far a runner may look from a marker. Every window holds this much, so no answer depends on where one ends."""
FLAT_LINE = 2000
"""Text with no line break this near is taken to be flattened."""


class CleanText(Protocol):
    @property
    def text(self) -> bytes: ...
    @property
    def begin(self) -> int: ...
    @property
    def end(self) -> int: ...
    @property
    def streams(self) -> tuple[Sequence[int], Sequence[str]]: ...
    def to_raw(self, at: int, /) -> int: ...
    def to_clean(self, raw: int, /) -> int: ...


class Cursor:
    def __init__(self, *, bulk: bool) -> None:
        self.bulk = bulk
        self.window: CleanText
        self.text = b""
        self.raw: Callable[[int], int] = int
        self.clean: Callable[[int], int] = int
        self.at = 0
        self.limit = 0
        """Where the window, or this stream's stretch of it, ends."""

    def before(self, end: int, floor: int) -> bytes:
        """Return the text that leads up to a raw offset near the current marker."""
        start = max(floor, end - LOOK_BACK)
        if start >= end or self.raw(self.at) - end > LOOK_BACK:
            return b""
        return self.text[self.clean(start) : self.clean(end)]

    def is_flat(self, at: int) -> bool:
        return self.text.find(b"\n", max(0, at - FLAT_LINE), min(at + FLAT_LINE, len(self.text) - 1)) < 0

    def word_start(self, at: int, reach: int = 1000) -> int:
        low = at - reach if at > reach else 0
        space = self.text.rfind(32, low, at) + 1 or low
        line = self.text.rfind(10, space, at) + 1 or space
        return self.text.rfind(9, line, at) + 1 or line

    def line_start(self, at: int) -> int:
        """Return where a marker's line begins, or its word in flattened text."""
        if self.is_flat(at):
            return self.word_start(at)
        low = max(0, at - FLAT_LINE)
        return max(self.text.rfind(b"\n", low, at) + 1, low)

    def series(self, pattern: Callable[[], re.Pattern[bytes]], at: int) -> tuple[list[list[bytes]], int]:
        """Take back-to-back matches of a `series_of` pattern in bulk. Return their groups in columns, and their end."""
        found: list[bytes] = []
        step, width = 2048, pattern().groups + 1
        while self.bulk and at < self.limit:
            stop = min(at + step, self.limit)
            parts = pattern().split(self.text[at:stop])  # unlike `findall`, this makes no object for each match
            rest = len(parts[-2] or b"")
            found += parts[: -1 - width] if rest else parts[:-1]
            at = stop - rest
            if rest > 512 or stop == self.limit:
                break
            step = min(step * 4, 1 << 18)
        return [found[column::width] for column in range(1, width - 1)] if found else [], at


def series_of(item: bytes) -> Callable[[], re.Pattern[bytes]]:
    """Return a lazy pattern whose first miss swallows the remaining text, so that a search skips nothing."""
    return lazy(item + rb"|((?s:.+))")
