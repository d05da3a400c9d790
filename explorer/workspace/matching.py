"""Finds a text or a regular expression in one stretch of a log."""

import codecs
import re
import warnings
from array import array
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from explorer.errors import ExploreError
from explorer.model.runs import Span
from explorer.source.clean import readable
from explorer.source.dialect import Dialect
from explorer.source.reader import Location, Source, open_source

LEAD = 12 << 10  # longer than any escape code
REACH = 64 << 10  # how far past its stretch a match may run


class Query(NamedTuple):
    text: str
    regex: bool = False
    smart_case: bool = False
    """Ignore case unless the text has a capital."""
    name: str = ""
    """What to call it on the screen, if not its text."""

    @property
    def ignores_case(self) -> bool:
        letters = re.sub(r"\\.", "", self.text) if self.regex else self.text
        return self.smart_case and letters == letters.lower()

    def pattern(self) -> re.Pattern[str]:
        """Return the query compiled, or raise ExploreError."""
        if not self.text:
            raise ExploreError("the search text is empty")
        flags = re.MULTILINE | (re.IGNORECASE if self.ignores_case else 0)
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                return re.compile(self.text if self.regex else re.escape(self.text), flags)
        except (re.error, OverflowError, ValueError) as error:
            raise ExploreError(f"bad regular expression: {error}") from None
        except RecursionError:
            raise ExploreError("bad regular expression: it is nested too deeply") from None


class Found(NamedTuple):
    """The raw spans of the hits that start in one stretch."""

    starts: "array[int]"
    ends: "array[int]"
    unfinished: bool
    """The last hit ran to the end of what was read, so it may go on."""


class Matcher:
    def __init__(self, source: Source, dialect: Dialect, query: Query) -> None:
        self._source, self._dialect, self._query = source, dialect, query
        self._pattern = query.pattern()

    def find(self, start: int, end: int, resume: int | None) -> Found:
        """Return the hits that start in [start, end). Hits do not overlap, and empty ones do not count.

        `resume` is where the hit before ended. When that is unknown, matching starts a little early to fall into step.
        """
        draft = readable(self._source, self._dialect, start - LEAD, end + REACH)
        text = draft.text
        begin = 0 if resume is None else draft.to_clean(max(start, resume))
        literal = not self._query.regex and self._query.text.isascii()
        starts, ends, last = array("q"), array("q"), 0
        for first, stop in self._literal(text, begin) if literal else self._matched(text, begin):
            raw = draft.to_raw(first)
            if raw >= end:
                break
            if raw >= start:
                starts.append(raw)
                ends.append(draft.to_raw(stop))
                last = stop
        return Found(starts, ends, self._query.regex and last == len(text) > 0)

    def _literal(self, text: bytes, at: int) -> Iterator[Span]:
        needle = self._query.text.encode()
        if self._query.ignores_case:
            text = text.lower()
        while (at := text.find(needle, at)) >= 0:
            yield at, at + len(needle)
            at += len(needle)

    def _matched(self, text: bytes, begin: int) -> Iterator[Span]:
        if text.isascii():
            yield from (hit.span() for hit in self._pattern.finditer(text.decode(), begin) if hit.end() > hit.start())
            return
        # This encodes back to the same bytes, stray ones included.
        exact = text.decode("utf-8", "surrogateescape")
        skipped, at = codecs.utf_8_decode(text[:begin], "surrogateescape", False)
        character = len(skipped)
        for hit in self._pattern.finditer(exact, character):
            if hit.end() > hit.start():
                first = at + len(exact[character : hit.start()].encode("utf-8", "surrogateescape"))
                at = first + len(exact[hit.start() : hit.end()].encode("utf-8", "surrogateescape"))
                character = hit.end()
                yield first, at


class Stretch(NamedTuple):
    location: Location
    dialect: Dialect
    query: Query
    start: int
    end: int


def find_in(stretch: Stretch) -> Found:
    """A child process runs this, since killing it is the only way to stop a regex that has run away."""
    return _matcher(stretch.location, stretch.dialect, stretch.query).find(stretch.start, stretch.end, None)


@lru_cache(1)
def _matcher(location: Location, dialect: Dialect, query: Query) -> Matcher:
    return Matcher(open_source(location), dialect, query)
