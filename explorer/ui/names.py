"""Shortens names and titles to the room that they have."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import accumulate, chain, groupby
from os.path import commonprefix

from rich.cells import cell_len, set_cell_size

from explorer.text import one_line
from explorer.ui import styles

MAX_NAME = 400
MIN_FILLED = 0.4
"""A shortened name fills at least this share of its room."""
# A dot before a file suffix or a number is no place to begin a name.
_SEPARATOR = re.compile(r"::|[/:](?=[A-Za-z_]|\d+[A-Za-z_.-])|\.(?=[A-Za-z_][\w-]{5})")
_PARAMETERS = re.compile(r"[\[( ]")
# A word with the punctuation before it. Numbers that follow each other, as in a shape or a layout, are one word.
_WORD = re.compile(
    r"[\W_]*(?:\d+(?:[x_,.]\d+)*|(?:[A-Z]{2,}(?![a-z])|[^\W\d_][a-z]*)(?:\d[dD](?![a-z])|\d+(?![\dx]))?)|[\W_]+"
)
_FOLDERS = re.compile(r".*(?:::|[/:.](?=[A-Za-z_])|[\[/])")
NEAR = 2
"""A sibling that lacks only this many of a name's words is told from it by those alone."""
MIN_GAP = 4
"""Leaving out fewer characters than this gains too little to pay for the mark."""


@lru_cache(1024)
def _bounded(name: str) -> str:
    return one_line(name if len(name) <= MAX_NAME else name[: MAX_NAME // 2] + "…" + name[-MAX_NAME // 2 :])


def _cut_middle(name: str, width: int, head_share: float) -> str:
    if cell_len(name) <= width or width < 4:
        return name
    head = set_cell_size(name, round((width - 1) * head_share))
    tail = name[len(name) - (width - 1 - cell_len(head)) :]
    while tail and cell_len(head + tail) >= width:
        tail = tail[1:]
    return head + styles.glyph("ellipsis") + tail


def shorten(name: str, width: int) -> str:
    """Drop a name's folders, module and class until it fits, since its end tells it from its neighbours."""
    name = _bounded(name)
    if cell_len(name) <= width:
        return name
    last = name
    for separator in _SEPARATOR.finditer(_PARAMETERS.split(name, 1)[0]):
        rest = name[separator.end() :]
        if cell_len(rest) < width * MIN_FILLED:
            break  # An end such as `1.Types` says nothing alone.
        if cell_len(last := rest) < width:
            return styles.glyph("ellipsis") + last
    return _cut_middle(last, width, 0.4)


@lru_cache(1024)
def _words(name: str) -> list[str]:
    return _WORD.findall(name)


def _bare(word: str) -> str:
    return word.lstrip("_./:-[( ")


class Siblings:
    """Names that are listed together. One that is too long loses first what most of the others have too."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names = list(dict.fromkeys(map(_bounded, names)))
        self._longest = max(map(cell_len, self._names), default=0)

    def __len__(self) -> int:
        return len(self._names)

    @cached_property
    def start(self) -> str:
        """The folders, file, class or function that all of them begin with."""
        found = _FOLDERS.match(commonprefix(self._names)) if len(self) > 1 else None  # noqa: RUF071
        return found[0] if found else ""

    @cached_property
    def _word_sets(self) -> list[set[str]]:
        return [set(map(_bare, _words(name))) for name in self._names]

    @cached_property
    def _holders(self) -> Counter[str]:
        """For each word, how many of the names have it."""
        return Counter(chain.from_iterable(self._word_sets))

    def _shared_stretches(self, words: list[str], wanted: Collection[int]) -> Iterator[list[int]]:
        """Yield the places of words that may go: by how widely they are shared, then the start, then the longest."""
        bare = list(map(_bare, words))
        own = set(bare)
        telling = {word for other in self._word_sets if len(lacking := own - other) <= NEAR for word in lacking}
        holders = [0 if word in telling or at in wanted else self._holders[word] for at, word in enumerate(bare)]
        # The word before one that stays is often its key, so it goes last.
        keys = {at - 1 for at, count in enumerate(holders) if count <= 1}
        levels = sorted({count for count in holders if count > 1}, reverse=True)
        for least, kept in [*((level, keys) for level in levels), (2, set())]:
            is_shared = [count >= least and at not in kept for at, count in enumerate(holders)]
            runs = [list(run) for shared, run in groupby(range(len(words)), is_shared.__getitem__) if shared]
            sizes = {run[0]: sum(len(words[at]) for at in run) for run in runs}
            worthwhile = (run for run in runs if sizes[run[0]] >= MIN_GAP and len(run) < len(words))
            yield from sorted(worthwhile, key=lambda run: (run[0] > 0, -sizes[run[0]]))

    def shorten(self, name: str, width: int) -> str:
        name = _bounded(name)
        rest = name.removeprefix(self.start)
        if self._longest > width > cell_len(rest) and rest != name:  # all lose it, so that they line up
            return styles.glyph("ellipsis") + rest
        if cell_len(name) <= width:
            return name
        words = _words(name)
        dropped = self._dropped(words, width, ())
        return _cut_middle(_without(words, dropped), width, 0.5) if dropped else shorten(name, width)

    def around(self, name: str, positions: Sequence[int], width: int) -> tuple[str, Sequence[int]]:
        """Leave out shared words, but none with one of some characters. Return where those then are, too."""
        if cell_len(name) <= width or "".join(words := _words(_bounded(name))) != name:
            return name, positions
        ends = list(accumulate(map(len, words)))
        dropped = self._dropped(words, width, {bisect_right(ends, at) for at in positions})
        places: list[int | None] = []
        for at, word in enumerate(words):
            if at not in dropped:
                places += range(ends[at] - len(word), ends[at])
            elif at - 1 not in dropped:
                places.append(None)
        short = "".join(styles.glyph("ellipsis") if at is None else name[at] for at in places)
        return short, [new for new, old in enumerate(places) if old in positions]

    def _dropped(self, words: list[str], width: int, wanted: Collection[int]) -> set[int]:
        """Return the places of as few words as have to go, or of all that may."""
        dropped: set[int] = set()
        for run in self._shared_stretches(words, wanted):
            if cell_len(_without(words, dropped.union(run))) <= width:
                tries = (dropped.union(run[:count]) for count in range(1, len(run) + 1))
                return next(each for each in tries if cell_len(_without(words, each)) <= width)
            dropped.update(run)
        return dropped


def _without(words: list[str], dropped: set[int]) -> str:
    parts: list[str] = []
    for is_gap, run in groupby(range(len(words)), dropped.__contains__):
        kept = "" if is_gap else "".join(words[at] for at in run)
        parts.append(styles.glyph("ellipsis") if is_gap else kept.lstrip("_./:- ") if parts else kept)
    return "".join(parts)


def shorten_title(title: str, width: int) -> str:
    """Cut a group's title. One with gaps of its own loses its end, as a cut in the middle would read as one more."""
    title = _bounded(title)
    return styles.fit(title, width).rstrip().replace("……", "…") if "…" in title else _cut_middle(title, width, 0.6)
