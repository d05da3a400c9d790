"""Finds many literals in one pass over a text."""

from collections.abc import Callable, Mapping
from functools import cache, cached_property

from ahocorasick_rs import BytesAhoCorasick, Implementation, MatchKind

Hits = list[tuple[int, str]]
"""Markers with their offsets, in order."""


class Finder:
    def __init__(self, roles: Mapping[str, str]) -> None:
        self._markers = sorted(roles.items(), key=lambda item: (-len(item[0]), item[0]))

    @cached_property
    def _automaton(self) -> BytesAhoCorasick:
        literals = [marker.encode("ascii", "replace") for marker, _ in self._markers]
        return BytesAhoCorasick(literals, MatchKind.LeftmostFirst, Implementation.DFA)

    def find(self, text: str, start: int = 0, end: int | None = None) -> dict[str, Hits]:
        """Return the hits of each role that has any."""
        hits: dict[str, Hits] = {}
        # One byte a character keeps the offsets, and spares the table that the automaton for str builds.
        for number, at, _ in self._automaton.find_matches_as_indexes(text[start:end].encode("ascii", "replace")):
            marker, role = self._markers[number]
            at += start
            if role in hits:
                hits[role].append((at, marker))
            else:
                hits[role] = [(at, marker)]
        return hits


def any_of(*literals: str) -> Callable[[str], bool]:
    """Return a test for whether a text holds one of a few literals. It is several times as fast as `in`."""
    automaton = cache(lambda: BytesAhoCorasick([each.encode() for each in literals], MatchKind.LeftmostFirst))
    return lambda text: bool(automaton().find_matches_as_indexes(text.encode("ascii", "replace")))
