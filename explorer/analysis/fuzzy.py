"""Fuzzy search over a great many names.

A query is a few terms, and a name's cost is the sum of how badly each term fits it. Terms are matched against the
distinct identifiers, not the names; each block of names has one bit mask for each identifier in it, so the costs of a
whole block come from a few operations on integers. A block is skipped only when it cannot beat the page so far.
"""

import threading
from bisect import bisect_right
from collections.abc import Callable, Iterable
from functools import reduce
from itertools import islice
from operator import or_
from typing import NamedTuple

from ahocorasick_rs import BytesAhoCorasick

from explorer.analysis.name_block import BLOCK, NUMBER, NameBlock, Needle, hashes, needle_of, rows_of
from explorer.analysis.spelling import IDENTIFIER, NO_DIGITS, Fit, Vocabulary, spelled_places, words

MAX_QUERY = 1000
MAX_TERM = 64
MAX_TERMS = 24
"""Further terms still count through the word that holds them."""

EXACT_NAME, EXACT_END = -2, -1
LOOSE = 8 * MAX_TERMS
"""The cost of not holding a word as it was typed. It is more than all the fits of a query can cost."""


class Match(NamedTuple):
    number: int
    """The name's place in the order of adding, from 0."""
    name: str
    positions: tuple[int, ...]
    """The characters that matched."""


_Demand = list[tuple[int, set[str] | list[Needle]]]
"""Choices, cheapest first, of which a name must meet one: any of some identifiers, or all of some needles.

Needles stand for what identifiers leave out: digits, punctuation and order. An empty list suits every name.
"""


def _literal(word: str, numbers: list[str], *, has_terms: bool) -> _Demand:
    """Prefer the word as typed and with whole numbers, then as typed, then its numbers anywhere."""
    whole, plain = needle_of(word, whole_numbers=True), needle_of(word, whole_numbers=False)
    demand: _Demand = [(0, [whole]), (1, [plain])] if whole.edged else [(0, [whole])]
    if has_terms or numbers not in ([], [word]):
        demand.append((LOOSE, [needle_of(number, whole_numbers=False) for number in numbers]))
    return demand


class _Query:
    def __init__(self, query: str, vocabulary: Vocabulary, cancelled: Callable[[], bool]) -> None:
        self.terms: list[list[Fit]] = []
        self.literals: list[Needle] = []
        self._runs: dict[int, str] = {}
        """By their place in `terms`, the words that some name may hold as typed."""
        on_words: list[_Demand] = []
        on_text: list[_Demand] = []
        for word in dict.fromkeys(query.split()):
            lower, numbers = word.lower(), NUMBER.findall(word)
            parts = [part.lower()[:MAX_TERM] for part in words(word.translate(NO_DIGITS))]
            if parts and (whole := vocabulary.whole(word)):
                # A known identifier is one term, which far fewer names fit than each of its words.
                parts = ["".join(parts)[:MAX_TERM]]
                on_words.append([(0, whole), (1, [])])
            for part in parts[: MAX_TERMS - len(self.terms)]:
                self.terms.append(vocabulary.fits(part, cancelled))
                on_words.append([(fit.cost, fit.identifiers) for fit in self.terms[-1]])
            if parts != [lower]:
                self.literals += [needle_of(text, whole_numbers=True) for text in dict.fromkeys([lower, *numbers])]
                on_text.append(_literal(lower, numbers, has_terms=bool(parts)))
            elif vocabulary.holds(lower):  # else no name can, and a typo need not be looked for in their text
                self._runs[len(self.terms) - 1] = lower
                on_text.append([(0, [needle_of(lower, whole_numbers=False)]), (LOOSE, [])])
        self._stages = (on_words, on_text)  # Masks are cheap, and leave fewer names whose text must be read.
        self.possible = all(on_words)
        self.floor = sum(demand[0][0] for demand in on_words) if self.possible else 0
        """No name costs less."""

    def costs(self, block: NameBlock, below: float) -> dict[int, int]:
        """Return, for each cost under `below`, the mask of the block's names that have it."""
        levels = {self.floor: (1 << block.size) - 1}
        for stage in self._stages:
            for at, demand in enumerate(stage):
                levels = _meet(demand, block, levels, below)
                if not levels:
                    stage.insert(0, stage.pop(at))  # What ruled out this block will likely rule out the next.
                    return levels
        return levels

    def positions(self, name: str) -> tuple[int, ...]:
        marked: set[int] = set()
        lower = "".join(letter.lower()[0] for letter in name) if not name.isascii() else name.lower()
        for literal in self.literals:
            if literal.text in lower and not any(lower.startswith(literal.text, at) for at in marked):
                found = literal.pattern.search(lower)
                at = found.start() if found else lower.index(literal.text)
                marked.update(range(at, at + len(literal.text)))
        identifiers = [(found.start(), *spelled_places(found[0])) for found in IDENTIFIER.finditer(name)]
        for number, fits in enumerate(self.terms):
            place, run = _best_place(fits, identifiers, marked), self._runs.get(number, "")
            if run and run in lower and not (place and lower.startswith(run, place[0])):
                place = list(range(at := lower.rindex(run), at + len(run)))
            marked.update(place)
        return tuple(sorted(marked))


def _meet(demand: _Demand, block: NameBlock, levels: dict[int, int], below: float) -> dict[int, int]:
    """Add to each name's cost what its best choice costs over the demand's cheapest."""
    raised: dict[int, int] = {}
    met = 0
    for cost, wanted in demand:
        step = cost - demand[0][0]
        mask = reduce(or_, (names for level, names in levels.items() if level + step < below), 0) & ~met
        if not mask:
            break
        if isinstance(wanted, set):
            mask &= block.using(wanted)
        else:
            for needle in wanted:
                mask = block.matching(needle, mask)
        met |= mask
        for level, names in levels.items():
            if names & mask:
                raised[level + step] = raised.get(level + step, 0) | names & mask
    return raised


def _best_place(fits: list[Fit], identifiers: list[tuple[int, str, list[int]]], marked: set[int]) -> list[int]:
    """Return where a term fits best: inside what is marked already, else in the last identifier that suits it."""
    for fit in fits:
        places = [
            [start + letters[min(at, len(letters) - 1)] for at, _ in found.regs[1:]]
            for start, kept, letters in identifiers
            if kept in fit.identifiers
            for found in fit.pattern.finditer(kept)
        ]
        if places:
            return next(filter(marked.issuperset, places), places[-1])
    return []


class Names:
    """Names to search. Any thread may search while another adds."""

    def __init__(self) -> None:
        self._vocabulary = Vocabulary()
        self._blocks: list[NameBlock] = []
        self._pending: list[str] = []
        self._sealed = 0
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return self._sealed + len(self._pending)

    def add(self, names: Iterable[str]) -> None:
        """Add names, which are numbered on from those before."""
        source = iter(names)
        while batch := list(islice(source, BLOCK)):
            with self._lock:
                self._pending += [name.replace("\0", "\ufffd") for name in batch]
                if len(self._pending) >= BLOCK:
                    self._seal()

    def _seal(self) -> None:
        if names := self._pending[:BLOCK]:
            self._blocks.append(NameBlock(self._sealed, names, self._vocabulary))
            self._sealed += len(names)
            del self._pending[:BLOCK]

    def search(self, query: str, limit: int = 200, cancelled: Callable[[], bool] = lambda: False) -> list[Match]:
        """Return the best `limit` matches, best first. Earlier names win ties. A cancelled search returns nothing."""
        query = query.strip()[:MAX_QUERY]
        if not query or limit <= 0:
            return []
        with self._lock:
            self._seal()
            blocks = list(self._blocks)
        asked = _Query(query, self._vocabulary, cancelled)
        exact = _exact(blocks, query.lower(), limit)
        best: list[tuple[int, int]] = []
        below = float("inf")
        for block in blocks if asked.possible else ():
            if below <= asked.floor or cancelled():
                break
            if levels := asked.costs(block, below):
                for cost, mask in levels.items():
                    best += [(cost, block.first + row) for row in islice(rows_of(mask), limit)]
                best = sorted(best)[:limit]
                if len(best) == limit:
                    below = best[-1][0]
        if cancelled():
            return []
        firsts = [block.first for block in blocks]
        matches = []
        for number in islice(dict.fromkeys(number for _, number in sorted(exact) + best), limit):
            block = blocks[bisect_right(firsts, number) - 1]
            name = block.name(number - block.first)
            matches.append(Match(number, name, asked.positions(name)))
        return matches


def _exact(blocks: list[NameBlock], query: str, limit: int) -> list[tuple[int, int]]:
    """Return the names that are the query, and those whose last component is."""
    key = hashes([query])
    finder = BytesAhoCorasick([key])
    found: list[tuple[int, int]] = []
    for cost in (EXACT_NAME, EXACT_END):
        for block in blocks:
            if len(found) >= 2 * limit:
                return found
            for _, at, _ in finder.find_matches_as_indexes(block.wholes if cost == EXACT_NAME else block.ends):
                if block.lines[row := at // len(key)].endswith(query):
                    found.append((cost, block.first + row))
    return found
