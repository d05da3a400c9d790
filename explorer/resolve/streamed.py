"""Finds the targets of runs that Bazel streamed with no banner."""

from bisect import bisect_left
from collections.abc import Iterable
from itertools import starmap, takewhile

from explorer.resolve.ids import group_of
from explorer.resolve.tables import Tables
from explorer.scan import fallbacks
from explorer.store.rows import STAND_IN, AttemptRow, HintRow, ids_of_file

GAP = 4 << 10
"""How soon after a run Bazel's progress line has to name its target, unless the build is known to be streamed."""
_UNEXPLAINED = group_of(fallbacks.NO_TEST_FAILED).id


def adopt_streamed(tables: Tables, build: int, failures: int, *, known: bool) -> tuple[list[str], int]:
    """Give the last runs, which hold so many failures, to the targets that Bazel next says have failed.

    Return those targets, and how many failures are left with none.
    """
    where = f"id BETWEEN ? AND ? AND failures AND origin != {STAND_IN} ORDER BY id DESC LIMIT ?"
    failed = tables.store.rows(AttemptRow, where, *ids_of_file(build), failures)
    since = min((run.start for run in failed), default=0)
    query = "SELECT * FROM hints WHERE id BETWEEN ?1 AND ?2 AND +build = ?1 ORDER BY id DESC"
    last_first = starmap(HintRow, tables.store.execute(query, build, tables.last_id))
    owners = _owners(failed, failures, [*takewhile(lambda hint: hint.start >= since, last_first)][::-1], known=known)
    for (*others, last), hint in owners:
        failures -= sum(run.failures for run in (*others, last))
        last.target, last.run, last.build = hint.target, hint.run, build
        # The failures of a script's earlier programs explain its end, if that shows none itself.
        if others:
            tables.store.delete("failures", "attempt = ? AND group_id = ?", last.id, _UNEXPLAINED)
        for run in others:
            tables.store.execute("UPDATE failures SET attempt = ?, ordinal = 0 WHERE attempt = ?", last.id, run.id)
            tables.recount(run)
        tables.recount(last)
    return [hint.target for _, hint in owners], failures


def _owners(
    last_first: Iterable[AttemptRow], failures: int, hints: list[HintRow], *, known: bool
) -> list[tuple[list[AttemptRow], HintRow]]:
    """Pair runs with the lines that name them. Each list is one attempt, since a script may start several programs."""
    starts = [hint.start for hint in hints]
    found: list[tuple[list[AttemptRow], HintRow]] = []
    for run in last_first:
        if failures <= 0:
            break
        failures, at = failures - run.failures, bisect_left(starts, run.start)
        if at == len(hints) or not (known or starts[at] <= run.stop + GAP):
            continue
        # An attempt that timed out gets no line of its own.
        if not found or found[-1][1] is not hints[at] or run.timeouts:
            found.append(([run], hints[at]))
        elif known:
            found[-1][0].insert(0, run)
    return found[::-1]
