"""Works out what a Bazel console lost with its head, from the failed attempts that its summary counts."""

from collections import Counter
from typing import NamedTuple

from explorer.resolve.tables import Tables
from explorer.resolve.targets import FAILED, number_attempts
from explorer.store.rows import DERIVED, STAND_IN, WEAK_SUSPECT, AttemptRow, TargetRow

NEAR_START = 200
"""A first banner within so many bytes of the start may have followed an earlier attempt."""


class CutHead(NamedTuple):
    orphan: int | None
    """What is left of the attempt in which the log begins."""
    retried: bool
    """The first banner may be that of a later attempt of the same shard."""


def mend_head(tables: Tables, build: int, first: int | None, cut: CutHead | None) -> bool:
    """Count in the attempts that were cut from the start of a log. Return whether its first target lost any."""
    opening = None if first is None else tables.attempt(first)
    retried = not cut or cut.retried
    orphan = tables.attempt(cut.orphan) if cut and cut.orphan else None
    orphan = orphan if orphan and orphan.failures else None
    if opening and retried:
        attempts = _printed(tables, build, opening.target)
        tries = tables.store.value(
            "SELECT failed_tries FROM targets WHERE build = ? AND name = ? AND printed", build, opening.target
        )
        missing = _unprinted(tables, attempts, tries or 0)
        if lost := _lost_before(opening, attempts, missing) or int(bool(cut) and missing > 0):
            number_attempts(attempts)
            for attempt in attempts:
                if (attempt.shard, attempt.run) == (opening.shard, opening.run):
                    attempt.number = (attempt.number or 1) + lost
                    tables.store.save(attempt)
            if orphan:
                orphan.shard, orphan.shards, orphan.run = opening.shard, opening.shards, opening.run
                _adopt(tables, orphan, opening.target, lost)
        if missing > 0:
            return True
    if orphan:
        failed = tables.store.rows(TargetRow, f"build = ? AND printed AND status IN {FAILED} GROUP BY name", build)
        short = [
            row for row in failed if _unprinted(tables, _printed(tables, build, row.name), row.failed_tries or 1) > 0
        ]
        # With more failed attempts, nothing tells retries from shards.
        if len(short) == 1 and (short[0].failed_tries or 1) == 1:
            _adopt(tables, orphan, short[0].name, 1)
    return False


def _printed(tables: Tables, build: int, target: str | None) -> list[AttemptRow]:
    return [attempt for attempt in tables.attempts_of(build, target) if attempt.origin != STAND_IN]


def _adopt(tables: Tables, orphan: AttemptRow, target: str | None, number: int) -> None:
    orphan.target, orphan.number = target, number
    tables.store.save(orphan)


def _unprinted(tables: Tables, attempts: list[AttemptRow], counted: int) -> int:
    """Return how many of the failed attempts that Bazel counts for a target are not among those it printed."""
    last = {(attempt.shard, attempt.run): attempt for attempt in attempts}
    shows_failure = "SELECT 1 FROM failures WHERE attempt = ? AND role NOT IN (?, ?) LIMIT 1"
    return counted - sum(
        attempt.ending != "finished"
        or last[attempt.shard, attempt.run] is not attempt
        or bool(tables.store.value(shows_failure, attempt.id, WEAK_SUSPECT, DERIVED))
        for attempt in attempts
    )


def _lost_before(first: AttemptRow, attempts: list[AttemptRow], missing: int) -> int:
    """Return how many of a target's missing attempts were of the same shard as the first one that has a banner."""
    if missing <= 0 or (first.shard is None and first.run is None):
        return max(0, missing)
    # Whole shards may be lost too. Every shard that keeps failing is tried equally often.
    tries = Counter((attempt.shard, attempt.run) for attempt in attempts)
    return min(missing, max(tries.values()) - tries[first.shard, first.run])
