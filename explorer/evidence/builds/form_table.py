"""Finds the few forms of line that are worth trying, by the literals that such lines hold."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Generic, Protocol, TypeVar

from ahocorasick_rs import AhoCorasick, BytesAhoCorasick, Implementation, MatchKind


class _Marked(Protocol):
    @property
    def markers(self) -> tuple[str, ...]: ...


FormT = TypeVar("FormT", bound=_Marked)


class FormTable(Generic[FormT]):
    """Keep to 64 markers. With more, a search is four times as slow."""

    def __init__(self, forms: Sequence[FormT]) -> None:
        self._forms = forms
        self.markers = sorted({marker for form in forms for marker in form.markers})
        self._having = lru_cache(256)(self._with_markers)

    @cached_property
    def _in_text(self) -> BytesAhoCorasick:
        literals = [marker.encode() for marker in self.markers]
        return BytesAhoCorasick(literals, MatchKind.LeftmostLongest, Implementation.DFA)

    @cached_property
    def _in_line(self) -> AhoCorasick:
        return AhoCorasick(self.markers, store_patterns=True)

    def hits(self, text: memoryview) -> list[tuple[int, int, int]]:
        """Return the number, start and end of each marker in a text."""
        return self._in_text.find_matches_as_indexes(text)

    def forms_for(self, line: str) -> list[FormT]:
        """Return, in their order, the forms of which a line holds a marker."""
        return self._having(frozenset(self._in_line.find_matches_as_strings(line, overlapping=True)))

    def _with_markers(self, found: frozenset[str]) -> list[FormT]:
        return [form for form in self._forms if found.intersection(form.markers)]
