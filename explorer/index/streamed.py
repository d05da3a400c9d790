"""Finds the targets of runs that Bazel streamed with no banner."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence

from explorer.index.ids import group_id
from explorer.index.ledger import IndexedAttempt, Ledger
from explorer.model.runs import Attempt, packed
from explorer.scan import fallbacks
from explorer.scan.events import Hint

GAP = 4 << 10
"""How soon after a run Bazel's progress line has to name its target, unless the build is known to be streamed."""
_UNEXPLAINED = group_id(fallbacks.NO_TEST_FAILED)


def owners(
    attempts: Sequence[Attempt], failures: int, hints: Iterable[Hint], *, known: bool
) -> list[tuple[list[IndexedAttempt], Hint]]:
    """Pair the last runs, which hold so many failures, with the next line that says a target has failed.

    Each list of runs is one attempt, since a script may start several programs.
    """
    lines = sorted(hints, key=lambda hint: hint.span)
    starts = [line.span[0] for line in lines]
    found: list[tuple[list[IndexedAttempt], Hint]] = []
    for attempt in reversed(attempts):
        if failures <= 0:
            break
        failures, at = failures - len(attempt.failures), bisect_left(starts, attempt.span[0])
        if not attempt.failures or at == len(lines) or not (known or starts[at] <= attempt.span[1] + GAP):
            continue
        assert isinstance(attempt, IndexedAttempt)
        # An attempt that timed out gets no line of its own.
        if not found or found[-1][1] is not lines[at] or any(each.status == "timeout" for each in attempt.failures):
            found.append(([attempt], lines[at]))
        elif known:
            found[-1][0].insert(0, attempt)
    return found[::-1]


def gather(ledger: Ledger, runs: list[IndexedAttempt]) -> None:
    """Give the last run the failures of all. Those of the others explain it, if it shows none itself."""
    *others, last = runs
    ledger.retract([failure for failure in last.failures if failure.group.id == _UNEXPLAINED])
    moved = [failure for run in others for failure in run.failures]
    for failure in moved:
        failure.attempt, failure.numbers = last, packed(failure.spans, failure.digest)  # before all its rows
    last.failures = [*moved, *last.failures]
    for run in others:
        run.failures = ()
    ledger.retractions += 1
