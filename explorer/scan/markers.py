"""Finds literal markers in a text, each with the handlers that know it."""

from functools import cache
from operator import itemgetter

from ahocorasick_rs import BytesAhoCorasick, Implementation, MatchKind

from explorer.scan.scopes import Handler, Markers

LONGEST_MARKER = 128
MOST_MARKERS = 64
"""Past this an automaton loses its prefilter, and is up to three times slower."""


class MarkerSet:
    def __init__(self, *groups: Markers) -> None:
        handlers: dict[bytes, list[Handler]] = {}
        for markers in groups:
            for marker, handler in markers:
                handlers.setdefault(marker, []).append(handler)
        ordered = sorted(handlers, key=len, reverse=True)
        # Only the longest marker at a place is used, so it also stands for those that it begins with.
        tried = [
            _in_turn(*(each for other in ordered if marker.startswith(other) for each in handlers[other]))
            for marker in ordered
        ]
        self.automata = [
            (BytesAhoCorasick(ordered[at : at + MOST_MARKERS], MatchKind.LeftmostFirst, Implementation.DFA), tried[at:])
            for at in range(0, len(ordered), MOST_MARKERS)
        ]

    def find(self, text: memoryview, base: int, stop: int) -> list[tuple[Handler, int, int]]:
        """Return in order the handler, start and end of each marker from `base` up to `stop`, and of a few more."""
        hits = [
            (handlers[marker], start + base, end + base)
            for automaton, handlers in self.automata
            for marker, start, end in automaton.find_matches_as_indexes(text[base : stop + LONGEST_MARKER])
        ]
        return sorted(hits, key=itemgetter(1)) if len(self.automata) > 1 else hits


def _in_turn(first: Handler, *others: Handler) -> Handler:
    if not others:
        return first
    rest = _in_turn(*others)
    return lambda scan, at: first(scan, at) or rest(scan, at)


marker_set = cache(MarkerSet)
