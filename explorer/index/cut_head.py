"""Works out what a Bazel console lost with its head, from the failed attempts that its summary counts."""

from collections import Counter
from dataclasses import dataclass

from explorer.index.ledger import IndexedAttempt

NEAR_START = 200
"""A first banner within so many bytes of the start may have followed an earlier attempt."""


@dataclass(slots=True)
class CutHead:
    orphan: IndexedAttempt | None
    """What is left of the attempt in which the log begins."""
    retried: bool
    """The first banner may be that of a later attempt of the same shard."""


def unprinted(attempts: list[IndexedAttempt], counted: int) -> int:
    """Return how many of the failed attempts that Bazel counts for a target are not among those it printed."""
    last = {(attempt.shard, attempt.run): attempt for attempt in attempts}
    return counted - sum(
        bool(attempt.failures) or attempt.ending != "finished" or last[attempt.shard, attempt.run] is not attempt
        for attempt in attempts
    )


def lost_before(first: IndexedAttempt, attempts: list[IndexedAttempt], missing: int) -> int:
    """Return how many of a target's missing attempts were of the same shard as the first one that has a banner."""
    if missing <= 0 or (first.shard is None and first.run is None):
        return max(0, missing)
    # Whole shards may be lost too. Every shard that keeps failing is tried equally often.
    tries = Counter((attempt.shard, attempt.run) for attempt in attempts)
    return min(missing, max(tries.values()) - tries[first.shard, first.run])
