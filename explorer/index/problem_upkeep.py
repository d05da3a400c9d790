"""Decides when problems are worked out anew, so that this takes a small share of the time while logs are read."""

import time
from collections.abc import Callable

from explorer.store.database import Store
from explorer.store.rows import FailureRow

REST = 10
"""Each turn is followed by a rest so many times as long."""
FIRST_SECONDS = 0.5


class Upkeep:
    """Between two of its turns a problem's counts are right all the same, and only its rule and title lag."""

    def __init__(self, store: Store, read: Callable[[FailureRow], str], pause: Callable[[], None]) -> None:
        self._store, self._read, self._pause = store, read, pause
        self.watched = False
        """Someone looks at the problems before the logs are read to their end."""
        self.polled = False
        """The logs are asked for changes again and again, so a turn may be put off."""
        self._stale, self._cost, self._ended = False, 0.0, time.monotonic()

    def begin_change(self) -> None:
        self._stale = True
        self._store.execute("DELETE FROM ranking")

    def while_reading(self) -> None:
        if self.watched and time.monotonic() - self._ended > max(FIRST_SECONDS, REST * self._cost):
            self._write(final=False)

    def catch_up(self, *, final: bool, at_once: bool) -> bool:
        """Say whether anything was written. What is put off is done by a later call."""
        is_resting = self.polled and time.monotonic() - self._ended < REST * self._cost
        if not self._stale or (is_resting and not at_once):
            return False
        self._write(final=final)
        self._stale = False
        return True

    def _write(self, *, final: bool) -> None:
        from explorer.index.problems import ProblemWriter

        began = time.thread_time()
        ProblemWriter(self._store, self._read, self._pause).write(final=final)
        self._cost, self._ended = time.thread_time() - began, time.monotonic()
