"""Finds the targets of runs that Bazel streamed with no banner."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence

from explorer.formats.records import Hint
from explorer.index.ledger import IndexedAttempt
from explorer.model.runs import Attempt

GAP = 4 << 10
"""How soon after a run Bazel's progress line has to name its target, unless the build is known to be streamed."""


def owners(
    attempts: Sequence[Attempt], failures: int, hints: Iterable[Hint], *, known: bool
) -> list[tuple[IndexedAttempt, Hint]]:
    """Pair the last runs, which hold so many failures, each with the next line that says a target has failed."""
    lines = sorted(hints, key=lambda hint: hint.span)
    starts = [line.span[0] for line in lines]
    found: list[tuple[IndexedAttempt, Hint]] = []
    for attempt in reversed(attempts):
        if failures <= 0:
            break
        failures, at = failures - len(attempt.failures), bisect_left(starts, attempt.span[0])
        if not attempt.failures or at == len(lines) or not (known or starts[at] <= attempt.span[1] + GAP):
            continue
        # A line stands for one attempt, and one that timed out gets none of its own.
        if not found or found[-1][1] is not lines[at] or any(each.status == "timeout" for each in attempt.failures):
            assert isinstance(attempt, IndexedAttempt)
            found.append((attempt, lines[at]))
    return found[::-1]
