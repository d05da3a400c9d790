"""What a worker tells the resolver of one piece of a log."""

import pickle
from collections.abc import Iterable
from itertools import chain
from typing import Any, NamedTuple

from explorer.model.jobs import Mark
from explorer.model.problems import Strand
from explorer.scan.events import Keep, Statement
from explorer.store.passes import Extent
from explorer.store.rows import GroupRow

_UNPACKED_AT_ONCE = 2000


class AttemptSeen(NamedTuple):
    """An attempt as it stands at the end of the piece. One that goes on is seen again in the next."""

    start: int
    stream: str
    runner: str
    target: str | None
    shard: int | None
    shards: int | None
    run: int | None
    on_disk: bool
    end: int
    ending: str
    accounted: int
    repeats: bool
    totals: dict[str, int] | None
    unlisted: dict[str, int] | None
    counts: dict[str, int]
    """Its tests in this piece that are not failures, by status."""
    passes: Extent | None


class FailureFound(NamedTuple):
    attempt: int | None
    """Which of the batch's attempts it belongs to."""
    keep: Keep
    shown: bool
    """Its text holds evidence."""
    key: int
    test: str | None
    status: str
    runner: str
    stream: str
    message: str
    seconds: float | None
    spans: bytes
    digest: int
    group: GroupRow
    location: tuple[str, int] | None
    ordinal: int
    repeats: bool
    strand: Strand | None = None
    arguments: str = ""


class TargetsPassed(NamedTuple):
    passes: Extent


class BuildFailed(NamedTuple):
    """One of Bazel's errors, with the label that it names, else the folder of its BUILD file."""

    place: str
    error: FailureFound


class JobCause(NamedTuple):
    """A build error, a fault of the machine or a failed step. No test runner printed it."""

    start: int
    last_words: bool
    """It only ends the log, so it counts where nothing else has failed."""
    key: int
    status: str
    message: str
    spans: bytes
    digest: int
    group: GroupRow
    location: tuple[str, int] | None


Event = AttemptSeen | FailureFound | TargetsPassed | BuildFailed | JobCause | Mark | Statement


class Batch(NamedTuple):
    events: Iterable[Event]
    """Those from another process are unpacked as they are reached, and only once."""
    body: bytes
    """The packed passes that its events point into."""

    def __reduce__(self) -> tuple[Any, ...]:
        """Plain tuples pass between processes several times as fast as named ones."""
        events = list(self.events)
        parts = (events[at : at + _UNPACKED_AT_ONCE] for at in range(0, len(events), _UNPACKED_AT_ONCE))
        return _rebuilt, ([pickle.dumps((list(map(type, part)), list(map(tuple, part)))) for part in parts], self.body)


def _rebuilt(parts: list[bytes], body: bytes) -> Batch:
    return Batch(chain.from_iterable(map(tuple.__new__, *pickle.loads(part)) for part in parts), body)
