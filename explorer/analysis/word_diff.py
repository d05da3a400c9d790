"""Finds the words in which two texts differ."""

import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

from explorer.analysis.digits import Marks
from explorer.evidence.wording import VOLATILE

MAX_ALIGNED = 10_000
"""Words or lines of each text, after their common start and end, that are aligned. More are compared in place."""

_WORD = re.compile(r"\d+\.\d*(?:[eE][-+]?\d+)?|[^\W_]+|\s+|.")


class _Word(NamedTuple):
    start: int
    end: int
    meaning: str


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
    for equal, *ranges in _align(*map(_meanings, words)):
        for side, part, found in zip(words, ranges, marks, strict=True):
            if part and not equal:
                found.append((side[part[0]].start, side[part[-1]].end))
    return marks


def aligned_lines(left: str, right: str, *, steady: bool = False) -> Iterator[LinePair]:
    """Pair the lines of two texts so that equal ones stay level."""
    lines = left.split("\n"), right.split("\n")
    keys = ([" ".join(_meanings(_words(line, steady))) for line in side] if steady else side for side in lines)
    for equal, ours, theirs in _align(*keys):
        for one, other in zip_longest((lines[0][at] for at in ours), (lines[1][at] for at in theirs), fillvalue=""):
            marks = ([], []) if equal else differing_words(one, other, steady=steady)
            yield LinePair(one, other, *marks, not equal)


def _words(text: str, steady: bool) -> list[_Word]:
    words: list[_Word] = []
    at = 0
    for volatile in (*(VOLATILE().finditer(text) if steady else ()), None):
        found = _WORD.finditer(text, at, volatile.start() if volatile else len(text))
        words += (_Word(one.start(), one.end(), one[0]) for one in found if not (steady and one[0].isspace()))
        if volatile:
            words.append(_Word(volatile.start(), volatile.end(), ""))
            at = volatile.end()
    return words


def _meanings(words: list[_Word]) -> list[str]:
    return [word.meaning for word in words]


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
