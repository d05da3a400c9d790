"""Puts each failure that has no report of its own in the strand of the failure that explains it."""

from bisect import bisect
from itertools import groupby
from operator import itemgetter

from explorer.resolve.retries import ENTRIES, LOST, RERUN
from explorer.store.database import Store
from explorer.store.undo import EVERY_ID

BORROWERS = (LOST, RERUN, ENTRIES)
"""The groups of a report lost in a crash, of a try that was rerun, and of an entry whose cases failed."""
CRASHES = "attempt = ? AND counted AND status IN ('crashed', 'timeout')"
"""Those of an attempt. It is the last that ended it."""
_STRAND = "SELECT coalesce(strand, group_id) FROM failures"
_REPORTED = f"counted AND group_id NOT IN {BORROWERS}"
_OWN = "strand < 0 AND counted AND attempt BETWEEN ? AND ?"
_LATER_TRY = f"{_STRAND} WHERE attempt = own.attempt AND test = own.test AND {_REPORTED} ORDER BY id"


def lend_to_reruns(store: Store, attempts: tuple[int, int]) -> None:
    """Later text changes nothing of this, so it may be done in a run that goes on."""
    reruns = f"{_OWN} AND +group_id = {RERUN} AND EXISTS ({_LATER_TRY})"
    store.execute(f"UPDATE failures AS own SET strand = ({_LATER_TRY}) WHERE {reruns}", *attempts)


def lend_strands(store: Store, attempts: tuple[int, int] = EVERY_ID) -> None:
    lend_to_reruns(store, attempts)
    query = f"SELECT attempt, group_id, id FROM failures WHERE {_OWN} AND group_id != {RERUN} ORDER BY 1, 2"
    for (attempt, group), own in groupby(store.query(query, *attempts), itemgetter(0, 1)):
        if group == LOST:
            crash = store.value(f"{_STRAND} WHERE {CRASHES} ORDER BY id DESC", attempt)
            lent = [(crash, row) for *_, row in own]
        else:  # an entry is entered just after its cases
            query = f"SELECT id, coalesce(strand, group_id) FROM failures WHERE attempt = ? AND {_REPORTED} ORDER BY 1"
            cases = store.query(query, attempt)
            lent = [(cases[at - 1][1], row) for *_, row in own if (at := bisect(cases, (row,)))]
        store.execute_many("UPDATE failures SET strand = ?1 WHERE id = ?2 AND ?1 NOTNULL", lent)
