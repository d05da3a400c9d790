"""Writes the chosen lines of a step as a short message."""

from collections.abc import Sequence
from itertools import accumulate

from explorer.patterns import lazy

WIDTH, MOST_CHARACTERS, MOST_OF_ENDING = 240, 1200, 700
"""The limits of one line, of the passages together, and of the step's last words."""
_ENDING = 80
"""A line that is cut keeps its end, where the reason often is."""
_GAP = lazy(r"(?<=\S) {12,}")


def excerpt(lines: Sequence[str], passages: Sequence[Sequence[int]]) -> str:
    """Join passages, each without its common indent. No passage but the last may use up the room of the others."""
    parts: list[str] = []
    room = MOST_CHARACTERS
    for number, shown in enumerate(passages, 1):
        texts = [lines[at].expandtabs(4).rstrip() for at in shown]
        indent = min((len(text) - len(text.lstrip()) for text in texts), default=0)
        share = room if number == len(passages) else room * 3 // 5
        kept: list[str] = []
        for text in (_shortened(text[indent:]) for text in texts):
            if len(text) >= share:
                break
            kept.append(text)
            share, room = share - len(text) - 1, room - len(text) - 1
        if kept:
            parts.append("\n".join(kept))
    return "\n…\n".join(parts)


def fitting_end(lines: Sequence[str], last: Sequence[int]) -> list[int]:
    """Return as many of a step's last words as have room, the latest first to be kept."""
    sizes = accumulate(min(len(lines[at]), WIDTH) + 1 for at in reversed(last))
    return list(last[sum(size > MOST_OF_ENDING for size in sizes) :])


def _shortened(line: str) -> str:
    if "^" not in line:
        line = _GAP().sub("   ", line)
    return line if len(line) <= WIDTH else f"{line[: WIDTH - _ENDING - 1]}…{line[-_ENDING:]}"
