"""Changes to a block of text that remember where each byte came from."""

import re
from bisect import bisect_right
from collections.abc import Callable
from functools import cached_property
from itertools import accumulate, repeat
from operator import add
from typing import Protocol

_BLOCK = 512  # characters between two checkpoints of a transcoded text


class Edit(Protocol):
    """The map between the offsets of a text before and after one change. Both directions are monotonic."""

    def back(self, at: int) -> int:
        """Return where byte `at` of the result was."""

    def forth(self, at: int) -> int:
        """Return where byte `at` went or, if it was dropped, where the next kept byte did."""


class Shift:
    """`count` bytes were dropped from the start, or added there if it is negative."""

    def __init__(self, count: int) -> None:
        self._count = count

    def back(self, at: int) -> int:
        return max(0, at + self._count)

    def forth(self, at: int) -> int:
        return max(0, at - self._count)


class Pieces:
    """The result is a row of pieces, each no longer than the stretch of the original that it stands for.

    `layout` gives the offsets of the pieces before and after, each list closed by the total. Most blocks are never
    asked for an offset, so it is called late.
    """

    def __init__(self, layout: Callable[[], tuple[list[int], list[int]]]) -> None:
        self._layout = layout

    @cached_property
    def offsets(self) -> tuple[list[int], list[int]]:
        return self._layout()

    def back(self, at: int) -> int:
        before, after = self.offsets
        piece = bisect_right(after, at) - 1
        return before[piece] + at - after[piece]

    def forth(self, at: int) -> int:
        before, after = self.offsets
        piece = bisect_right(before, at) - 1
        if piece == len(after) - 1:
            return after[piece]
        return min(after[piece] + at - before[piece], after[piece + 1])


class Margins:
    """`width` bytes were dropped after each line feed. `lines` are what is left, without their line feeds."""

    def __init__(self, lines: list[bytes], width: int) -> None:
        self._lines, self._width = lines, width

    @cached_property
    def _sums(self) -> list[int]:
        return list(accumulate(map(len, self._lines), initial=0))

    def _line(self, at: int, gap: int) -> int:
        sums = self._sums
        return bisect_right(range(len(self._lines)), at, key=lambda line: sums[line] + line * gap) - 1

    def back(self, at: int) -> int:
        return at + self._line(at, 1) * self._width

    def forth(self, at: int) -> int:
        line = self._line(at, 1 + self._width)
        return min(at - line * self._width, self._sums[line + 1] + min(line + 1, len(self._lines) - 1))


class Transcoded:
    """Text that was not UTF-8. Offsets are exact at the start of each character."""

    def __init__(self, text: str, encoding: str) -> None:
        self._text, self._encoding = text, encoding

    @cached_property
    def _blocks(self) -> list[str]:
        return [self._text[at : at + _BLOCK] for at in range(0, len(self._text) + 1, _BLOCK)]

    @cached_property
    def _starts(self) -> dict[str, list[int]]:
        return {
            codec: list(accumulate((len(block.encode(codec, "replace")) for block in self._blocks[:-1]), initial=0))
            for codec in ("utf-8", self._encoding)
        }

    def _convert(self, at: int, old: str, new: str) -> int:
        block = bisect_right(self._starts[old], at) - 1
        head = self._blocks[block].encode(old, "replace")[: at - self._starts[old][block]]
        return self._starts[new][block] + len(head.decode(old, "ignore").encode(new, "replace"))

    def back(self, at: int) -> int:
        return self._convert(at, "utf-8", self._encoding)

    def forth(self, at: int) -> int:
        return self._convert(at, self._encoding, "utf-8")


class Draft:
    """A block of text on its way from raw to clean, with the edits made so far."""

    __slots__ = ("edits", "origin", "text")

    def __init__(self, text: bytes, origin: int) -> None:
        self.text = text
        self.origin = origin
        self.edits: list[Edit] = []

    def to_raw(self, at: int) -> int:
        """Return the file offset of byte `at` of the text."""
        for edit in reversed(self.edits):
            at = edit.back(at)
        return self.origin + at

    def to_clean(self, raw: int) -> int:
        """Return the offset in the text of the first kept byte at or after a file offset."""
        at = max(0, raw - self.origin)
        for edit in self.edits:
            at = edit.forth(at)
        return min(at, len(self.text))

    def apply(self, text: bytes, edit: Edit) -> None:
        self.text = text
        self.edits.append(edit)

    def cut(self, pattern: re.Pattern[bytes], keep: bytes = b"") -> list[bytes]:
        """Drop each match but for `keep`, which it must start with. Return the kept and dropped parts in turn.

        The pattern has one group, around all of it.
        """
        parts = pattern.split(self.text)
        if len(parts) > 1:
            kept = parts[::2]

            def layout() -> tuple[list[int], list[int]]:
                lengths = list(map(len, kept))
                before = list(accumulate(map(add, lengths, map(len, (*parts[1::2], b""))), initial=0))
                after = list(accumulate(map(add, lengths, repeat(len(keep))), initial=0))
                after[-1] -= len(keep)
                return before, after

            self.apply(keep.join(kept), Pieces(layout))
        return parts

    def rewrite(self, pattern: re.Pattern[bytes], change: Callable[[bytes], bytes]) -> None:
        """Replace each match by something no longer. The pattern has one group, around all of it."""
        old = pattern.split(self.text)
        if len(old) > 1:
            new = old.copy()
            new[1::2] = map(change, old[1::2])

            def layout() -> tuple[list[int], list[int]]:
                return list(accumulate(map(len, old), initial=0)), list(accumulate(map(len, new), initial=0))

            self.apply(b"".join(new), Pieces(layout))
