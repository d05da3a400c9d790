"""Finds many literals in one pass over a text."""

from collections.abc import Iterable

from ahocorasick_rs import BytesAhoCorasick, Implementation, MatchKind


class Finder:
    def __init__(self, markers: Iterable[str]) -> None:
        self.markers = sorted(set(markers), key=lambda marker: (-len(marker), marker))
        literals = [marker.encode("ascii", "replace") for marker in self.markers]
        self._automaton = BytesAhoCorasick(literals, MatchKind.LeftmostFirst, Implementation.DFA)

    def find(self, text: str) -> list[tuple[int, str]]:
        """Return each marker with its offset, in order."""
        # One byte a character keeps the offsets, and spares the table that the automaton for str builds.
        found = self._automaton.find_matches_as_indexes(text.encode("ascii", "replace"))
        return [(at, self.markers[number]) for number, at, _ in found]
