"""Finds literal markers in a text, each with the handlers that know it."""

from collections.abc import Callable, Iterator
from functools import cache
from operator import itemgetter

from ahocorasick_rs import BytesAhoCorasick, Implementation, MatchKind

from explorer.scan.scopes import Handler, Markers

Hit = tuple[int, int, int]
"""A marker's place among the handlers, its start and its end."""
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
        self.handlers = [
            _in_turn(*(each for other in ordered if marker.startswith(other) for each in handlers[other]))
            for marker in ordered
        ]
        self._finders = [
            BytesAhoCorasick(
                ordered[at : at + MOST_MARKERS], MatchKind.LeftmostFirst, Implementation.DFA
            ).find_matches_as_indexes
            for at in range(0, len(ordered), MOST_MARKERS)
        ]
        self.find: Callable[[memoryview], list[Hit]] = self._finders[0] if len(self._finders) == 1 else self._in_all

    def _in_all(self, text: memoryview) -> list[Hit]:
        hits = [
            (marker + number * MOST_MARKERS, start, end)
            for number, find in enumerate(self._finders)
            for marker, start, end in find(text)
        ]
        return sorted(hits, key=itemgetter(1))

    def overlapping(self, text: memoryview, hits: list[Hit]) -> Iterator[tuple[Handler, int]]:
        """Yield the handler and start of each hit, and of the markers that begin inside it."""
        for marker, start, end in hits:
            yield self.handlers[marker], start
            for other, at, _ in self.find(text[start + 1 : end + LONGEST_MARKER]):
                if start + 1 + at < end:
                    yield self.handlers[other], start + 1 + at


def _in_turn(first: Handler, *others: Handler) -> Handler:
    if not others:
        return first
    rest = _in_turn(*others)
    return lambda scan, at: first(scan, at) or rest(scan, at)


marker_set = cache(MarkerSet)
