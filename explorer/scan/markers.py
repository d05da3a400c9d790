"""Finds literal markers in a text, each with the handlers that know it."""

from collections.abc import Iterator
from functools import cache
from operator import itemgetter

from ahocorasick_rs import BytesAhoCorasick, Implementation, MatchKind

from explorer.scan.scopes import Handler, Markers

Hit = tuple[Handler, int, int]
"""A marker's handler, start and end."""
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

    def find(self, text: memoryview, base: int, stop: int) -> list[Hit]:
        """Return in order the markers from `base` up to `stop`, and a few more."""
        hits: list[Hit] = []
        for automaton, handlers in self.automata:
            for marker, start, end in automaton.find_matches_as_indexes(text[base : stop + LONGEST_MARKER]):
                hits.append((handlers[marker], start + base, end + base))
        return sorted(hits, key=itemgetter(1)) if len(self.automata) > 1 else hits

    def find_apart(self, text: memoryview, base: int, stop: int) -> Iterator[Hit]:
        """Yield the markers before `stop`, also those that begin inside another. Each is given no length."""
        for handler, start, end in self.find(text, base, stop):
            if start >= stop:
                return
            yield handler, start, start
            yield from ((other, at, at) for other, at, _ in self.find(text, start + 1, end) if at < min(end, stop))


def _in_turn(first: Handler, *others: Handler) -> Handler:
    if not others:
        return first
    rest = _in_turn(*others)
    return lambda scan, at: first(scan, at) or rest(scan, at)


marker_set = cache(MarkerSet)
