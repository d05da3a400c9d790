"""What a scope has counted or set aside. It is read only when the scope ends, so pieces can add it up apart."""

from collections.abc import Sequence
from itertools import filterfalse
from typing import TYPE_CHECKING

from explorer.scan.waiting import Waiting

if TYPE_CHECKING:
    from typing_extensions import Self


class Tallies:
    def __init__(self) -> None:
        self.counts: dict[str, int] = {}
        self.waiting = Waiting()
        """Failures whose reports come after the last test."""
        self.running: dict[bytes, tuple[bytes, int]] = {}
        """Where tests run side by side: the name and start of each that has no verdict yet."""
        self.begun_earlier: set[bytes] | None = None
        """In a piece that is read from a guess, the tests that ended in it and did not begin in it."""

    def end(self, key: bytes) -> tuple[bytes, int] | None:
        if key not in self.running and self.begun_earlier is not None:
            self.begun_earlier.add(key)
        return self.running.pop(key, None)

    def still_running(self, begun: Sequence[bytes], judged: Sequence[bytes]) -> list[bytes]:
        """End the tests that were judged in bulk. Return, in order, those that began there and were not."""
        ended = set(judged)
        for key in ended.difference(begun) | (ended & self.running.keys()):
            self.end(key)
        return list(filterfalse(ended.__contains__, begun))

    def count(self, status: str, more: int = 1) -> None:
        self.counts[status] = self.counts.get(status, 0) + more

    def merge(self, earlier: "Self") -> None:
        """Take in the tallies of the text before."""
        for status, count in earlier.counts.items():
            self.count(status, count)
        self.waiting.prepend(earlier.waiting)
        ended, self.begun_earlier = self.begun_earlier or (), None
        self.running = {key: test for key, test in earlier.running.items() if key not in ended} | self.running
