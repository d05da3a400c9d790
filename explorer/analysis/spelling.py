"""The identifiers that occur in names, and how well a typed term fits each of them.

An identifier is kept without digits or underscores, with a capital at the start of each word and nowhere else:
`test_conv2d_NCHW` is `TestConvdNchw`. Every kind of fit is then one small regular expression.
"""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

IDENTIFIER = re.compile(r"\w+")
NO_DIGITS = str.maketrans("", "", "0123456789")
_WORD = re.compile(r"[A-Z]+(?![^\W_A-Z])|[^\W_][^\W_A-Z]*")

MAX_ABBREVIATION = 12
"""Letters in a term that may be an abbreviation. Each doubles the ways to read it."""
MIN_TYPO = 4
"""Shorter terms are a typo away from too many words."""
TWO_TYPOS = 8
TYPO_COST = 2
MAX_REPAIRS = 4
SLICE = 4096
"""Identifiers or words handled between two looks at `cancelled`."""
CACHED_TERMS = 32


class Fit(NamedTuple):
    """One way to read a term, and the identifiers for which it is the best one."""

    cost: int
    pattern: re.Pattern[str]
    """Each group is one letter of the term."""
    identifiers: set[str]


def words(text: str) -> list[str]:
    """Split digit-free text at punctuation, underscores and changes of case."""
    return _WORD.findall(text)


def _capital(letter: str) -> str:
    return letter.upper() if len(letter.upper()) == 1 else letter


def spell(identifier: str) -> str:
    """Return a digit-free identifier in the form that is kept."""
    return "".join([_capital(word[0]) + word[1:].lower() for word in words(identifier)])


@lru_cache(maxsize=4096)
def spelled_places(identifier: str) -> tuple[str, list[int]]:
    """Return an identifier as it is kept, and where each of those letters lies in the original."""
    places = [at for at, letter in enumerate(identifier) if letter not in "_0123456789"]
    return spell(identifier.translate(NO_DIGITS)), places


def _readings(term: str) -> Iterator[tuple[int, str]]:
    """Yield the cost and the pattern of each way in which a term can fit, best first."""
    first, *rest = [(letter, _capital(letter)) for letter in term]
    start = f"({first[1]})"
    run = "".join(f"([{small}{capital}])" for small, capital in rest)
    yield 0, f"{start}{run}(?![a-z])"
    yield 1, start + run
    if 1 < len(term) <= MAX_ABBREVIATION:
        # Each letter is later in the same word or begins the next one: `dw` for Depthwise, `fg` for FilterGrad.
        yield 3, start + "".join(f"(?:[^A-Z{s}]*(?={s})|[^A-Z]*(?={c}))(.)" for s, c in rest)
    yield 4, f"([{first[0]}{first[1]}]){run}"
    if 1 < len(term) <= MAX_ABBREVIATION:
        yield 6, start + "".join(f"(?:[^A-Z{s}]*(?={s})|[^{c}]*(?={c}))(.)" for s, c in rest)


class Vocabulary:
    """Every distinct identifier. There are far fewer of them than names."""

    def __init__(self) -> None:
        self.spelled: dict[str, str] = {}
        """From each digit-free identifier as printed to the form that is kept."""
        self._by_lower: dict[str, list[str]] = {}
        self._lowers: list[str] = []
        self._known_words: set[str] = set()
        self._words: list[str] = []
        self._fits: dict[tuple[str, int], list[Fit]] = {}

    def learn(self, identifier: str) -> str:
        """Add a digit-free identifier and return it as it is kept."""
        kept = self.spelled[identifier] = spell(identifier)
        lower = kept.lower()
        if lower not in self._by_lower:
            self._by_lower[lower] = []
            self._lowers.append(lower)
        if kept not in self._by_lower[lower]:
            self._by_lower[lower].append(kept)
            parts = [word.lower() for word in words(identifier)]
            fresh = {*parts, *map("".join, pairwise(parts))} - self._known_words
            self._known_words |= fresh
            self._words += sorted(fresh)
        return kept

    def whole(self, text: str) -> set[str]:
        """Return the identifiers that are exactly the letters of `text`."""
        return set(self._by_lower.get(text.translate(NO_DIGITS).replace("_", "").lower(), ()))

    def holds(self, term: str) -> bool:
        """Say whether the letters of a lower-case term follow each other in some identifier."""
        return any(term in lower for lower in self._lowers)

    def fits(self, term: str, cancelled: Callable[[], bool]) -> list[Fit]:
        """Return the ways in which a lower-case term fits, best first, with typos mended if it occurs nowhere."""
        key = (term, len(self.spelled))
        fits = self._fits.get(key)
        if fits is None:
            fits = self._as_typed(term, cancelled)
            if len(term) >= MIN_TYPO and not any(fit.cost <= 1 for fit in fits):
                for word in self._repairs(term, cancelled):
                    mended = self._as_typed(word, cancelled)
                    fits += [fit._replace(cost=fit.cost + TYPO_COST) for fit in mended if fit.cost <= 1]
                fits.sort(key=lambda fit: fit.cost)
            if not cancelled():
                self._fits = {**dict(list(self._fits.items())[-CACHED_TERMS:]), key: fits}
        return fits

    def _as_typed(self, term: str, cancelled: Callable[[], bool]) -> list[Fit]:
        fits = [Fit(cost, re.compile(pattern), set()) for cost, pattern in _readings(term)]
        in_order = re.compile("".join(f"[^{letter}]*{letter}" for letter in term)).match
        for at in range(0, len(self._lowers), SLICE):
            if cancelled():
                return []
            left = {kept for lower in filter(in_order, self._lowers[at : at + SLICE]) for kept in self._by_lower[lower]}
            for fit in fits:
                found = set(filter(fit.pattern.search, left))
                fit.identifiers.update(found)
                left -= found
        return [fit for fit in fits if fit.identifiers]

    def _repairs(self, term: str, cancelled: Callable[[], bool]) -> list[str]:
        """Return the nearest words, or pairs of adjacent words."""
        from rapidfuzz import process
        from rapidfuzz.distance import OSA

        reach = 2 if len(term) >= TWO_TYPOS else 1
        near: list[tuple[float, str]] = []
        for at in range(0, len(self._words), SLICE):
            if cancelled():
                return []
            choices = self._words[at : at + SLICE]
            found = process.extract(term, choices, scorer=OSA.distance, score_cutoff=reach, limit=MAX_REPAIRS)
            near += [(distance, word) for word, distance, _ in found]
        near.sort(key=lambda pair: pair[0])
        return [word for distance, word in near[:MAX_REPAIRS] if distance == near[0][0]]
