"""The attempts that a batch is still changing, and the failures that are held back with them.

Most of a console's attempts are judged and folded within the batch that brings them. Holding them until then saves
reading every row back and writing it again, which is half the cost of resolving.
"""

from itertools import chain
from operator import attrgetter
from typing import NamedTuple

from explorer.store.database import Store
from explorer.store.rows import AttemptRow, FailureRow

MOST_ATTEMPTS = 3000
MOST_FAILURES = 300
"""An attempt with more failures is written as it goes, so that no one write keeps the screen waiting."""


class Held(NamedTuple):
    """The attempts of one target, and by attempt their failures, which are in no table yet."""

    attempts: list[AttemptRow]
    failures: dict[int, list[FailureRow]]

    def in_order(self) -> list[FailureRow]:
        return sorted(chain.from_iterable(self.failures.values()), key=attrgetter("id"))

    def write(self, store: Store) -> None:
        store.save_all(AttemptRow, self.attempts)
        store.save_all(FailureRow, chain.from_iterable(self.failures.values()))


class Unwritten:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._changed: dict[int, AttemptRow] = {}
        self._held: dict[int, tuple[AttemptRow, list[FailureRow]]] = {}

    def add(self, attempt: AttemptRow, *, hold: bool) -> None:
        if hold and len(self._held) < MOST_ATTEMPTS:
            self._held[attempt.id] = attempt, []
        else:
            self._changed[attempt.id] = attempt

    def attempt(self, attempt: int) -> AttemptRow:
        """Return an attempt, which may be changed until the next `write`."""
        if held := self._held.get(attempt):
            return held[0]
        if attempt not in self._changed:
            (self._changed[attempt],) = self._store.rows(AttemptRow, "id = ?", attempt)
        return self._changed[attempt]

    def add_failure(self, failure: FailureRow) -> None:
        if (held := self._held.get(failure.attempt)) is None:
            self._store.save(failure)
            return
        held[1].append(failure)
        if len(held[1]) > MOST_FAILURES:
            self._release(failure.attempt)

    def _release(self, attempt: int) -> None:
        self._changed[attempt], failures = self._held.pop(attempt)
        self._store.save_all(FailureRow, failures)

    def write(self, *, held_too: bool) -> None:
        for attempt in list(self._held) if held_too else ():
            self._release(attempt)
        self._store.save_all(AttemptRow, self._changed.values())
        self._changed = {}

    def hand_over(self) -> dict[str, Held]:
        """Write what is not held, and return the rest by target. Whoever takes it writes it."""
        by_target: dict[str, Held] = {}
        for attempt, failures in self._held.values():
            assert attempt.target
            held = by_target.get(attempt.target) or by_target.setdefault(attempt.target, Held([], {}))
            held.attempts.append(attempt)
            held.failures[attempt.id] = failures
        self._held = {}
        self.write(held_too=False)
        return by_target
