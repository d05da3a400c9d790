"""bazel-testlogs trees. Each is one build whose attempts lie in many files, any of which may change by itself."""

import os
from collections.abc import Callable
from typing import NamedTuple

from explorer.resolve.ids import short_hash
from explorer.resolve.tables import Tables
from explorer.resolve.targets import Judge
from explorer.resolve.testlogs_paths import Place
from explorer.store.database import Store
from explorer.store.rows import ON_DISK, TREES, AttemptRow, BuildRow, ids_of_file
from explorer.text import abridged

TARGETS_AT_ONCE = 50
"""So many targets wait to be judged together while a tree is read."""


class TreeLog(NamedTuple):
    """What resolving needs to know of a file, apart from its text."""

    path: str
    size: int
    live: bool
    place: Place | None
    base: str = ""
    """The folder from which `path` starts."""


class Trees:
    def __init__(self, store: Store, pause: Callable[[], None]) -> None:
        self._store, self._known = store, set[int]()
        last = (store.value(f"SELECT max(id) FROM {table}") or 0 for table in ("targets", "failures"))
        self.tables = Tables(store, max(TREES, *last), pause)
        self._touched: dict[tuple[int, str], None] = {}

    def place(self, attempt: AttemptRow, log: TreeLog, *, is_first: bool) -> None:
        """Give an attempt the build of its tree, and the shard and number that its path shows."""
        assert attempt.target
        root = log.place.root(attempt.target)[1:] if log.place else log.path
        attempt.build, attempt.origin = -1 - short_hash(os.fsencode(os.path.normpath(f"{log.base}/{root}"))), ON_DISK
        self._add(attempt.build)
        if (place := log.place) and is_first:
            attempt.shard, attempt.shards, attempt.run = place.shard, place.shards, place.run
            attempt.number, attempt.exit_failed = place.attempt, place.retried or None

    def touch(self, build: int, target: str) -> None:
        self._touched[build, target] = None

    def touch_file(self, some_id: int) -> None:
        """Note that a file's rows are about to be taken back."""
        query = "SELECT build, target FROM attempts WHERE id BETWEEN ? AND ? AND origin = ?"
        self._touched.update(dict.fromkeys(self._store.query(query, *ids_of_file(some_id), ON_DISK)))

    def catch_up(self, *, wholly: bool = False) -> None:
        """Judge the touched targets, once there are enough of them."""
        if wholly or len(self._touched) >= TARGETS_AT_ONCE:
            by_build: dict[int, list[str]] = {}
            for build, target in self._touched:
                by_build.setdefault(build, []).append(target)
            self._touched = {}
            for build, targets in by_build.items():
                Judge(self.tables, build).judge(targets)

    def settle(self, *, reorder: bool) -> None:
        """Judge what is left, and give each tree its row. `reorder` judges all again, in the files' order."""
        store = self._store
        self.catch_up(wholly=True)
        store.delete("builds", "id < 0 AND id NOT IN (SELECT build FROM attempts WHERE build < 0)")
        builds = store.numbers("SELECT DISTINCT build AS id FROM attempts WHERE build < 0")
        for build in sorted(builds, key=lambda build: first_attempt(store, build)):
            self._add(build)
            if reorder:
                judge = Judge(self.tables, build)
                judge.judge(judge.every_target(), changed={})
            # Bazel leaves the folders of an earlier division into shards or runs.
            query = """SELECT target FROM attempts WHERE build = ? GROUP BY target
                HAVING count(DISTINCT 2 * coalesce(shards, 0) + (run ISNULL)) > 1"""
            mixed = [target for (target,) in store.query(query, build)]
            store.execute("UPDATE builds SET mixed = ? WHERE id = ?", abridged(mixed, 1) or None, build)

    def _add(self, build: int) -> None:
        if build not in self._known and not self._store.rows(BuildRow, "id = ?", build):
            self.tables.new_build(build)
        self._known.add(build)


def first_attempt(store: Store, tree: int) -> tuple[int, int]:
    """Return where a tree begins, in log order."""
    return store.order(store.ids("attempts", "build = ?", tree)[0])
