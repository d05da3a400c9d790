"""Shares a line's width among the verdict, the name, the strip of runs and the note."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from rich.cells import cell_len

GAP = 2
MARGINS = 2
LEAST_NAME = 20
MOST_VERDICT, MOST_NAME = 28, 80
MOST_ONE_LINE_LABEL = 5


class Columns(NamedTuple):
    verdict: int
    name: int
    tests: int
    note: int
    cell: int
    """These are widths. That of a cell includes the gap after it."""
    runs: int
    """How many runs show at once."""
    labels: Sequence[tuple[str, str]]
    """For each run, its name on two lines. Empty where the cells are too narrow."""


def _on_two_lines(name: str) -> tuple[str, str]:
    breaks = [found.end() for found in re.finditer(r"[-_./ ]", name[:-1])]
    if not breaks:
        return "", name
    at = min(breaks, key=lambda at: max(at - 1, len(name) - at))
    return name[: at - 1], name[at:]


def lay_out(width: int, names: Sequence[str], *, verdict: int, name: int, tests: int, note: int) -> Columns:
    """The keywords are the widths that those columns would like."""
    verdict, name = min(verdict, MOST_VERDICT, width // 3), min(name, MOST_NAME)
    note = note if width >= 70 else 0
    free = width - MARGINS - sum(each + GAP for each in (verdict, tests, note) if each) - GAP
    on_one_line = [("", each) for each in names] if max(map(cell_len, names)) <= MOST_ONE_LINE_LABEL else []
    for labels in filter(None, (on_one_line, [_on_two_lines(each) for each in names])):
        cell = max(2, 1 + max(cell_len(part) for label in labels for part in label))
        if (left := free - cell * len(names)) >= min(name, LEAST_NAME):
            return Columns(verdict, min(name, left), tests, note, cell, len(names), labels)
    for_strip = max(free - min(name, max(LEAST_NAME, free // 2)), 3)
    cell = 2 if 2 * len(names) <= for_strip else 1
    runs = min(len(names), for_strip // cell)
    return Columns(verdict, max(min(name, free - runs * cell), 4), tests, note, cell, runs, [])
