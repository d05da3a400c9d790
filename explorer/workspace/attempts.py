"""Lookups over a catalog's attempts that take in only what is new, so that they stay quick while a large log loads."""

from functools import lru_cache

from explorer.index.catalog import Catalog
from explorer.model.runs import Attempt, LogFile, Target

KEPT_BUILDS = 64
"""Only the builds on screen are split by target, since a table of every target would be a tenth of the memory."""


class AttemptIndex:
    def __init__(self, catalog: Catalog) -> None:
        self._attempts, self._silent = catalog.attempts, catalog.silent
        self._last: Attempt | None = None
        self._taken = self._taken_silent = 0
        self._by_build: dict[int, list[Attempt]] = {}
        self._loose: list[Attempt] = []
        self._by_target = lru_cache(KEPT_BUILDS)(self._split)

    def covers(self, catalog: Catalog) -> bool:
        """Say whether the catalog's attempts have only grown since."""
        attempts, taken = catalog.attempts, self._taken
        return attempts is self._attempts and (not taken or attempts[taken - 1 : taken] == [self._last])

    def caught_up(self) -> "AttemptIndex":
        # A streamed run gets its target only when its build ends.
        unplaced, self._loose = self._loose + self._attempts[self._taken :], []
        for attempt in unplaced:
            (self._by_build.setdefault(attempt.build, []) if attempt.target else self._loose).append(attempt)
        for stand_in in self._silent[self._taken_silent :]:
            self._by_build.setdefault(stand_in.build, []).append(stand_in)
        self._taken, self._taken_silent = len(self._attempts), len(self._silent)
        self._last = self._attempts[-1] if self._attempts else None
        return self

    def _split(self, build: int, count: int) -> dict[str | None, list[Attempt]]:
        by_target: dict[str | None, list[Attempt]] = {}
        for attempt in self._by_build.get(build, [])[:count]:
            by_target.setdefault(attempt.target, []).append(attempt)
        return by_target

    def of(self, target: Target) -> list[Attempt]:
        attempts = self._by_target(target.build, len(self._by_build.get(target.build, ()))).get(target.name, [])
        # A stand-in has no number, and counts only while its failure does.
        real = (attempt for attempt in attempts if attempt.number is not None or attempt.failures)
        return sorted(real, key=lambda attempt: (attempt.shard or 0, attempt.run or 0, attempt.number or 0))

    def loose(self) -> dict[LogFile, list[Attempt]]:
        """Return the attempts outside any target, by file."""
        by_file: dict[LogFile, list[Attempt]] = {}
        for attempt in self._loose:
            by_file.setdefault(attempt.file, []).append(attempt)
        return by_file
