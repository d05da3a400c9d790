"""Finds many literals in one pass over a text."""

from collections.abc import Mapping

from ahocorasick_rs import BytesAhoCorasick, Implementation, MatchKind

Hits = list[tuple[int, str]]
"""Markers with their offsets, in order."""


class Finder:
    def __init__(self, roles: Mapping[str, str]) -> None:
        self._markers = sorted(roles.items(), key=lambda item: (-len(item[0]), item[0]))
        literals = [marker.encode("ascii", "replace") for marker, _ in self._markers]
        self._automaton = BytesAhoCorasick(literals, MatchKind.LeftmostFirst, Implementation.DFA)

    def find(self, text: str) -> dict[str, Hits]:
        """Return the hits of each role that has any."""
        hits: dict[str, Hits] = {}
        # One byte a character keeps the offsets, and spares the table that the automaton for str builds.
        for number, at, _ in self._automaton.find_matches_as_indexes(text.encode("ascii", "replace")):
            marker, role = self._markers[number]
            if role in hits:
                hits[role].append((at, marker))
            else:
                hits[role] = [(at, marker)]
        return hits
