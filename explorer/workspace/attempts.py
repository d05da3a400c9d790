"""Lookups over a catalog's attempts that take in only what is new, so that they stay quick while a large log loads."""

from explorer.index.catalog import Catalog
from explorer.model.runs import Attempt, Target
from explorer.workspace.lists import Tests


class AttemptIndex:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog, self._retractions = catalog, catalog.retractions
        self._by_target: dict[tuple[int, str | None], list[Attempt]] = {}
        self._taken = self._taken_silent = 0
        self._tests: Tests | None = None

    def covers(self, catalog: Catalog) -> bool:
        """Say whether the catalog has only grown since."""
        return catalog is self._catalog and catalog.retractions == self._retractions

    def caught_up(self) -> "AttemptIndex":
        attempts, silent = self._catalog.attempts, self._catalog.silent
        for attempt in attempts[self._taken :] + [
            stand_in for stand_in in silent[self._taken_silent :] if stand_in.failures
        ]:
            if attempt.target:
                self._by_target.setdefault((attempt.build, attempt.target), []).append(attempt)
        self._taken, self._taken_silent = len(attempts), len(silent)
        return self

    def of(self, target: Target) -> list[Attempt]:
        attempts = self._by_target.get((target.build, target.name), [])
        return sorted(attempts, key=lambda attempt: (attempt.shard or 0, attempt.run or 0, attempt.number or 0))

    def tests(self) -> Tests:
        self._tests = Tests(self._catalog.attempts, self._tests)
        return self._tests
