"""What the attempts of one failure say together."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from explorer.index.ids import group_id
from explorer.index.ledger import Block, IndexedAttempt
from explorer.model.runs import Failure
from explorer.scan import fallbacks
from explorer.workspace.lists import columns

_UNREPORTED = {group_id(s) for s in (fallbacks.RERUN, fallbacks.REPORT_LOST, fallbacks.REPORT_AWAITED)}
ENTRIES = group_id(fallbacks.INNER_FAILED)
"""The group of the CTest and lit entries whose failed cases are listed on their own."""


@lru_cache(maxsize=16)
def _passed_names(block: Block) -> frozenset[str]:
    rows = columns(block)
    return frozenset(name for row, name in enumerate(rows.names) if rows.status(row) == "passed")


def _passes(failure: Failure) -> Iterator[IndexedAttempt]:
    """Yield the attempts of the same build in which what failed here passed."""
    own = failure.attempt
    assert isinstance(own, IndexedAttempt)
    failed_in = {other.attempt for other in failure.case.failures}
    for attempt in own.siblings or (own,):
        if attempt.shard != own.shard or (attempt in failed_in and not (attempt.repeats and failure.test)):
            continue
        if attempt is own and (failure.runner, failure.status) == ("pytest", "error") and not _passed_later(failure):
            continue  # it passed, and then its teardown failed
        if (attempt.status == "passed" and attempt is not own) or (
            failure.test and any(failure.test in _passed_names(block) for block in attempt.blocks)
        ):
            yield attempt


@lru_cache(maxsize=16)
def _entries(attempt: IndexedAttempt, _failures: int) -> dict[Failure, Failure]:
    """Map failed cases to their CTest entries. An entry's result is printed before its cases, and entered after."""
    found: dict[Failure, Failure] = {}
    entry = None
    for failure in reversed(attempt.failures):
        if failure.runner == "ctest":
            entry = failure if failure.group.id == ENTRIES else None
        elif entry and entry.stream == failure.stream and entry.spans < failure.spans:
            found[failure] = entry
    return found


def _recovered(failure: Failure) -> bool:
    """Say whether its target, or its CTest entry, passed on a retry. The output of that is seldom printed."""
    own = failure.attempt
    if not isinstance(own, IndexedAttempt):
        return False
    if own.repeats and own.runner == "ctest" and (entry := _entries(own, len(own.failures)).get(failure)):
        return _passed_later(entry)
    return own.verdict == "flaky"


def _failed_in_every_attempt(failure: Failure) -> bool:
    """Say, more quickly than `_passes` can, that it has nothing to yield for a failure that was simply retried."""
    own, tries = failure.attempt, failure.case.failures
    assert isinstance(own, IndexedAttempt)
    if len(own.siblings) != len(tries):
        return False
    for attempt, other in zip(own.siblings, tries, strict=True):
        if attempt is not other.attempt or attempt.repeats:
            return False
    return True


def reported(tries: Sequence[Failure]) -> Sequence[Failure]:
    """A try with no report says nothing about how it failed, so it is compared only with others like it."""
    return [other for other in tries if other.group.id not in _UNREPORTED] or tries


def retries(failure: Failure) -> str:
    """Return `single`, `identical`, `values_differ`, `error_differs` or `flaky`."""
    tries = failure.case.failures
    if _recovered(failure) or (not _failed_in_every_attempt(failure) and any(_passes(failure))):
        return "flaky"
    tries = reported(tries)
    if len(tries) <= 1:
        return "single"
    verdict, group, digest = "identical", tries[0].group, tries[0].digest
    for other in tries[1:]:
        if other.group is not group:
            return "error_differs"
        if other.digest != digest:
            verdict = "values_differ"
    return verdict


def _passed_later(failure: Failure) -> bool:
    """Say whether its own run tried it again and it passed. A run that repeats until a failure passes first."""
    own = failure.attempt
    assert isinstance(own, IndexedAttempt)
    if failure.runner == "gtest" and own.runner != "ctest":
        return False
    before = 0
    for block in own.blocks:
        if failure.test in _passed_names(block):
            rows = columns(block)
            later = range(max(0, failure.ordinal - before), block.rows)
            if any(rows.names[row] == failure.test and rows.status(row) == "passed" for row in later):
                return True
        before += block.rows
    return False


def made_good(failure: Failure) -> bool:
    """Say whether a retry passed. A pass in another run, or in another GoogleTest iteration, is no retry."""
    own = failure.attempt
    # Had a retry of its only shard passed, Bazel would have said FLAKY. A cached replay leaves out shard numbers.
    if isinstance(own, IndexedAttempt) and own.shard is None and own.verdict in ("failed", "timeout"):
        return False
    return _recovered(failure) or any(
        _passed_later(failure)
        if attempt is own
        else attempt.run == own.run and (attempt.number or 0) > (own.number or 0)
        for attempt in _passes(failure)
    )
