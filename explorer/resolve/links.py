"""Settles what depends on several files at once. It is taken back before any of them is read again."""

from explorer.resolve.bazel_duplicates import ReadEnd, merge_duplicates
from explorer.resolve.ids import varied
from explorer.resolve.trees import Trees, first_attempt
from explorer.resolve.unreported import lend_strands
from explorer.store import undo
from explorer.store.counts import COUNTS
from explorer.store.database import Store
from explorer.store.rows import ids_of_file


def link(store: Store, trees: Trees, read_end: ReadEnd, *, files: int, reorder: bool) -> None:
    trees.settle(reorder=reorder)
    undo.record(store, undo.LINKS)
    merge_duplicates(trees.tables, read_end)
    _tell_copies_apart(store)
    lend_strands(store)
    undo.stop_recording(store)
    # Each build is numbered as it is met, which is right where there is one console log.
    if files > 1 or store.value("SELECT min(id) < 0 FROM builds") or store.value("SELECT min(number) > 1 FROM builds"):
        _number_builds(store)
    for counts in COUNTS:
        store.execute(f"DELETE FROM {counts.table} WHERE n = 0")


def note_clashes(store: Store, since: int) -> None:
    """Note which failures of a file, from some id on, have a public id that another has too."""
    other = "SELECT 1 FROM failures WHERE key = own.key AND id != own.id"
    query = f"INSERT OR IGNORE INTO clashes SELECT key FROM failures own WHERE id BETWEEN ? AND ? AND EXISTS ({other})"
    store.execute(query, since, ids_of_file(since)[1])


def _tell_copies_apart(store: Store) -> None:
    """Give other ids to the failures whose own are taken, as they are in the second copy of a log."""
    for key in store.numbers("SELECT key AS id FROM clashes"):
        copies = store.ids("failures", "key = ? AND counted", key)[1:]
        new_keys = [(varied(key, str(number)), copy) for number, copy in enumerate(copies, 1)]
        store.execute_many("UPDATE failures SET key = ? WHERE id = ?", new_keys)


def _number_builds(store: Store) -> None:
    builds = store.query("SELECT id, number, twin FROM builds")
    own = [build for build, _, twin in builds if twin is None]
    own.sort(key=lambda build: store.order(build) if build > 0 else first_attempt(store, build))
    numbers = {build: number for number, build in enumerate(own, 1)}
    changes = [(numbers[twin or build], build) for build, old, twin in builds if numbers[twin or build] != old]
    store.execute_many("UPDATE builds SET number = ? WHERE id = ?", changes)
