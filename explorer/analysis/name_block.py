"""A block of names, laid out so that asking which of them hold a word or a literal gives a bit mask at once."""

import re
import zlib
from array import array
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from itertools import accumulate
from operator import or_
from typing import NamedTuple

from ahocorasick_rs import BytesAhoCorasick

from explorer.analysis.spelling import IDENTIFIER, NO_DIGITS, Vocabulary

BLOCK = 2048
"""Names in a block. It bounds how long one step holds the interpreter lock."""
PAGE = 128
"""Names compressed together in their own letter case, which only results need."""
FEW = 16
"""Up to this many names are looked at one by one, and more by a pass over their block."""

_SEPARATORS = str.maketrans(":/", "..")
_ONLY_DIGITS = bytes(byte if byte in b"0123456789\n" else ord(" ") for byte in range(256))
_BITS = [1 << row for row in range(BLOCK)]  # Shared by every identifier that only one name of a block holds.
NUMBER = re.compile(r"[0-9]+")


def rows_of(mask: int) -> Iterator[int]:
    while mask:
        lowest = mask & -mask
        yield lowest.bit_length() - 1
        mask ^= lowest


def hashes(texts: Iterable[str]) -> bytes:
    return array("q", map(hash, texts)).tobytes()


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


class Needle(NamedTuple):
    text: str
    pattern: re.Pattern[str]
    finder: BytesAhoCorasick
    numbers: list[BytesAhoCorasick]
    """They find the whole numbers that a name must hold, in `NameBlock.numbers`."""

    @property
    def edged(self) -> bool:
        """Holding the text is not enough."""
        return bool(self.numbers)


def needle_of(text: str, *, whole_numbers: bool) -> Needle:
    """With `whole_numbers`, a number at either end may not be part of a longer one."""
    plain, digits = re.escape(text), _encoded(text).translate(_ONLY_DIGITS)
    # The look behind comes after the literal, which keeps the engine's fast scan for a fixed start.
    edges = f"(?<![0-9]{plain})" * digits[:1].isdigit() + "(?![0-9])" * digits[-1:].isdigit() if whole_numbers else ""
    numbers = [BytesAhoCorasick([b" %b " % number]) for number in digits.split()] if edges else []
    return Needle(text, re.compile(plain + edges), BytesAhoCorasick([_encoded(text)]), numbers)


class _Found(NamedTuple):
    hits: list[tuple[int, int, int]]
    origin: int
    starts: Sequence[int]

    def mask(self) -> int:
        rows = {bisect_right(self.starts, self.origin + at) - 1 for _, at, _ in self.hits}
        return sum(map(_BITS.__getitem__, rows))


class _Lines:
    """One line for each name of a block."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._starts = array("I", accumulate([len(line) + 1 for line in data.split(b"\n")], initial=0))

    def __getitem__(self, row: int) -> str:
        return self._data[self._starts[row] : self._starts[row + 1] - 1].decode(errors="surrogatepass")

    def find(self, finder: BytesAhoCorasick, among: int) -> _Found:
        """Search from the first of some lines to the last. An automaton is several times faster than `bytes.find`."""
        start, end = self._starts[(among & -among).bit_length() - 1], self._starts[among.bit_length()]
        return _Found(finder.find_matches_as_indexes(memoryview(self._data)[start:end]), start, self._starts)


class NameBlock:
    def __init__(self, first: int, names: list[str], vocabulary: Vocabulary) -> None:
        text = "\n".join(names)
        if text.count("\n") >= len(names):
            text = "\n".join(name.replace("\n", " ") for name in names)
        self.first = first
        self.size = len(names)
        lower = text.lower()
        self.lines = _Lines(data := _encoded(lower))
        self.wholes = hashes(lower.split("\n"))
        self.ends = hashes([line.rpartition(".")[2] for line in lower.translate(_SEPARATORS).split("\n")])
        self._pages = [
            zlib.compress(_encoded("\0".join(names[at : at + PAGE])), 1) for at in range(0, len(names), PAGE)
        ]
        numbers = b" ".join(data.translate(_ONLY_DIGITS).replace(b"\n", b" | ").split())
        self.numbers = _Lines(b" %b " % numbers.replace(b"|", b"\n"))
        """The numbers in each name, between spaces: a fraction of the text, and so quicker to search."""
        stems: dict[str, int] = {}
        for stem, bit in zip(text.translate(NO_DIGITS).split("\n"), _BITS, strict=False):
            stems[stem] = stems[stem] | bit if stem in stems else bit
        masks: dict[str, int] = {}
        for stem, mask in stems.items():
            for identifier in IDENTIFIER.findall(stem):
                kept = vocabulary.spelled.get(identifier) or vocabulary.learn(identifier)
                masks[kept] = masks[kept] | mask if kept in masks else mask
        self.masks = masks

    def name(self, row: int) -> str:
        page = zlib.decompress(self._pages[row // PAGE]).split(b"\0")
        return page[row % PAGE].decode(errors="surrogatepass")

    def using(self, identifiers: set[str]) -> int:
        """Return the mask of the names that hold one of the identifiers."""
        if len(identifiers) < len(self.masks):
            present = filter(self.masks.__contains__, identifiers)
        else:
            present = filter(identifiers.__contains__, self.masks)
        return reduce(or_, map(self.masks.__getitem__, present), 0)

    def matching(self, needle: Needle, among: int) -> int:
        """Return the mask of the names, of those in `among`, that hold the needle."""
        if among.bit_count() > FEW:
            if NUMBER.fullmatch(needle.text):
                return among & self.numbers.find(needle.numbers[0] if needle.edged else needle.finder, among).mask()
            fewest = self.lines.find(needle.finder, among)
            if not needle.edged:
                return among & fewest.mask()
            for number in needle.numbers:
                if len(fewest.hits) > FEW and len((found := self.numbers.find(number, among)).hits) < len(fewest.hits):
                    fewest = found
            among &= fewest.mask()
        return sum(_BITS[row] for row in rows_of(among) if needle.pattern.search(self.lines[row]))
