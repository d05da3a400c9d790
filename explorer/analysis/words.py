"""Finds the words in which two texts differ."""

import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

from explorer.analysis.digits import Marks

MAX_ALIGNED = 10_000
"""Words or lines of each text, after their common start and end, that are aligned. More are compared in place."""

# What changes in every run: times, addresses and temporary names.
_VOLATILE = (
    r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d{1,9})?|\b[IWEF]\d{4} \d\d:\d\d:\d\d\.\d{1,9} {1,8}\d{1,20}"
    r"|\b\d\d:\d\d:\d\d(?:\.\d{1,9})?|\b0x[0-9a-fA-F]{9,16}\b|/tmp/[\w.-]{1,200}|\btmp\w{6,12}\b|==\d{1,9}=="
)
_WORD = re.compile(r"\d+\.\d*(?:[eE][-+]?\d+)?|\w+|\s+|.")
_STEADY_WORD = re.compile(rf"({_VOLATILE})|\d+\.\d*(?:[eE][-+]?\d+)?|\w+|\S")


class LinePair(NamedTuple):
    left: str
    right: str
    left_marks: Marks
    right_marks: Marks
    differ: bool


def differing_words(left: str, right: str, *, steady: bool = False) -> tuple[Marks, Marks]:
    """Return the parts of each text that the other lacks.

    When `steady`, timestamps, addresses, temporary names and white space are not differences.
    """
    words = _words(left, steady), _words(right, steady)
    marks: tuple[Marks, Marks] = [], []
    for equal, *ranges in _align(*([_meaning(word) for word in side] for side in words)):
        for side, part, found in zip(words, ranges, marks, strict=True):
            if part and not equal:
                found.append((side[part[0]].start(), side[part[-1]].end()))
    return marks


def aligned_lines(left: str, right: str, *, steady: bool = False) -> Iterator[LinePair]:
    """Pair the lines of two texts so that equal ones stay level."""
    lines = left.split("\n"), right.split("\n")
    keys = ([" ".join(map(_meaning, _words(line, steady))) for line in side] if steady else side for side in lines)
    for equal, ours, theirs in _align(*keys):
        for one, other in zip_longest((lines[0][at] for at in ours), (lines[1][at] for at in theirs), fillvalue=""):
            marks = ([], []) if equal else differing_words(one, other, steady=steady)
            yield LinePair(one, other, *marks, not equal)


def _words(text: str, steady: bool) -> list[re.Match[str]]:
    return list((_STEADY_WORD if steady else _WORD).finditer(text))


def _meaning(word: re.Match[str]) -> str:
    return "" if word.lastindex else word[0]


def _align(left: Sequence[str], right: Sequence[str]) -> Iterator[tuple[bool, range, range]]:
    """Yield runs of both sequences in order, and whether each pair of runs is equal."""
    from rapidfuzz.distance import Indel, Postfix, Prefix

    numbers: dict[str, int] = {}
    ours, theirs = ([numbers.setdefault(item, len(numbers)) for item in side] for side in (left, right))
    start = Prefix.similarity(ours, theirs)
    end = Postfix.similarity(ours[start:], theirs[start:])
    if max(len(ours), len(theirs)) - start - end <= MAX_ALIGNED:
        blocks = [(block.a, block.b, block.size) for block in Indel.editops(ours, theirs).as_matching_blocks()]
    else:
        last = min(len(ours), len(theirs)) - end
        blocks = [(at, at, 1) for at in range(last) if ours[at] == theirs[at]]
        blocks.append((len(ours) - end, len(theirs) - end, end))
    done = 0, 0
    for one, other, size in blocks:
        if (one, other) != done:
            yield False, range(done[0], one), range(done[1], other)
        if size:
            yield True, range(one, one + size), range(other, other + size)
        done = one + size, other + size
