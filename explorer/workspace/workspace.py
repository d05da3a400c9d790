"""The one headless API that the app, the commands and the exports call. Any thread may query it while it loads."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from explorer.errors import ExploreError
from explorer.model.runs import FAILING, FAILING_TARGETS, Attempt, Failure, Group, LogFile, Target, Test
from explorer.pacing import never
from explorer.resolve.ids import FAILURE_DIGITS, GROUP_DIGITS
from explorer.resolve.retries import ENTRIES
from explorer.store.passes import unpacked
from explorer.store.problems import place_in_job
from explorer.store.rows import FILE_BITS, STAND_IN, TargetRow, ids_of_file
from explorer.workspace import lists, overview
from explorer.workspace.compared import Compared
from explorer.workspace.known import Known, find_known
from explorer.workspace.problems import Problems
from explorer.workspace.records import DISTINCT, EXECUTIONS, GROUP_COUNTS, file_record
from explorer.workspace.views import Contents, Detail, Difference, Hit, Overview

if TYPE_CHECKING:
    from explorer.workspace.finder import Finder
    from explorer.workspace.known_file import KnownFile

T = TypeVar("T")
CACHED_DETAILS = 8
MOST_PASSING_NAMES = 200_000
"""Parameters are compared with this many passing tests at most."""
_SIBLINGS = """SELECT other.id FROM attempts own JOIN attempts other USING (build, target) WHERE own.id = ?1
    AND other.shard IS own.shard UNION SELECT ?1"""


def _only(found: Sequence[T], prefix: str, noun: str) -> T:
    if len(found) != 1:
        raise ExploreError(
            f"{len(found)} {noun}s have ids that begin with {prefix}" if found else f"no {noun} has the id {prefix}"
        )
    return found[0]


def _beginning(prefix: str, digits: int) -> tuple[int, int]:
    """Return the least and the greatest number whose id begins with a prefix."""
    if not 0 < len(prefix) <= digits or prefix.lower().strip("0123456789abcdef"):
        return 1, 0
    return int(prefix.ljust(digits, "0"), 16), int(prefix.ljust(digits, "f"), 16)


class Workspace(Compared):
    baseline: "Workspace | None" = None
    known_file: "KnownFile | None" = None
    known = Known()
    """What that file excuses, once the logs are read."""

    def __init__(self, paths: Sequence[str], **options: Any) -> None:
        self._finder: Finder | None = None
        self._detail = lru_cache(CACHED_DETAILS)(self._read_detail)
        super().__init__(paths, **options)

    def __enter__(self) -> "Workspace":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def load(self) -> None:
        """Read the logs and the baseline; when following, go on until closed."""
        self.read_once()
        if self.baseline:
            self.baseline.load()
            self._compare()
        self.keep_up()

    def refresh(self) -> None:
        before = self.version
        super().refresh()
        if self.is_compared and self.version != before:
            self._compare()
        if self.known_file and self.version != before:
            self.use_known(self.known_file)

    def use_known(self, listing: "KnownFile") -> None:
        self.known_file = listing
        if listing.entries and not self._stopped.is_set():
            self.known = find_known(listing, self._records, self.detail)
            self.indexer.version += 1

    # Counts and files

    def overview(self) -> Overview:
        warnings = (self.cache.warning, self.problem, *self.known.warnings)
        return self._memo("overview", lambda: overview.overview(self.indexer, self.files(), warnings))

    def retry_counts(self) -> dict[str, int]:
        """Count the cases by their retry verdict."""
        query = "SELECT retries, sum(n) FROM failures_counts WHERE is_first AND n GROUP BY 1 ORDER BY 2 DESC"
        return dict(self._store.query(query))

    def has_lasting_failure(self) -> bool:
        """Say whether some failure was not made good by a retry, and is not known. Under a baseline, it must be new."""
        if self.baseline or self.known.reasons:
            lasting = (failure for failure in self._records.failures("NOT made_good") if not self.known.reason(failure))
            return any(not self.baseline or self.change(failure) == "new" for failure in lasting)
        return bool(self._store.value("SELECT 1 FROM failures_counts WHERE n AND NOT made_good LIMIT 1"))

    def files(self) -> list[LogFile]:
        return self._memo("files", lambda: overview.file_records(self.indexer))

    def input_paths(self, *, skipped: bool) -> Iterator[str]:
        for side in filter(None, (self, self.baseline)):
            yield from side.paths
            for file in side.files():
                if skipped or not file.skipped:
                    yield file.path
                    yield from map(str, Path(file.path).parents)  # One of them is the archive, if it is in one.

    def _ids_of(self, file: LogFile) -> tuple[int, int]:
        indexed = self._indexed(file)
        return ids_of_file(indexed.row.id if indexed and indexed.row else 0)

    def contents(self, file: LogFile, *, loose: bool = False) -> Contents:
        """With `loose`, leave out the attempts of targets."""
        where, values = "n AND file = ? AND loose >= ?", (self._ids_of(file)[0] >> FILE_BITS, loose)
        found = dict(self._store.query(f"SELECT status, sum(n) FROM attempts_counts WHERE {where} GROUP BY 1", *values))
        status = next((each for each in (*FAILING, "running", "passed") if each in found), "no_status")
        return Contents(status, sum(found.values()), overview.count_tests(self._store, "counts", where, *values))

    def files_with(self, *, loose: bool) -> dict[LogFile, bool]:
        """Return the files that hold attempts, or attempts outside any target, each with whether one failed."""

        def found() -> dict[LogFile, bool]:
            query = f"SELECT file, max(status IN {FAILING}) FROM attempts_counts WHERE n AND loose >= ? GROUP BY 1"
            failed = dict(self._store.query(query, loose))
            return {file_record(file): bool(failed[n]) for n, file in self.indexer.numbered.items() if n in failed}

        return self._memo(("files with", loose), found)

    # Problems, failures and groups

    @property
    def problems(self) -> Problems:
        self.indexer.problems.watched = True
        return self._memo("problems", lambda: Problems(self._records, self._changes, self.known))

    def failures(self, attempt: Attempt | None = None) -> Sequence[Failure]:
        if attempt is None:
            return self._memo("failures", lambda: self._records.failures("1"))
        return self._records.failures("attempt = ?", attempt.row) if attempt.failures else ()

    def failures_outside_tests(self, attempt: Attempt) -> Sequence[Failure]:
        return self._records.failures("attempt = ? AND test ISNULL", attempt.row)

    def first_loose_failure(self, file: LogFile) -> Failure | None:
        """Return the first failure of a file outside any target."""
        where = f"id BETWEEN ? AND ? AND failures AND +target ISNULL AND origin != {STAND_IN} LIMIT 1"
        for attempt in self._records.attempts(where, *self._ids_of(file)):
            # Its failures follow it in the table, so the first is found without listing them all.
            after = "id BETWEEN ?1 AND ?2 AND +attempt = ?1 ORDER BY id LIMIT 1"
            for failure in self._records.failures(after, attempt.row, ids_of_file(attempt.row)[1]) or self.failures(
                attempt
            ):
                return failure
        return None

    def failure(self, prefix: str) -> Failure:
        return _only(
            self._records.failures("key BETWEEN ? AND ?", *_beginning(prefix, FAILURE_DIGITS)), prefix, "failure"
        )

    def matching(self, words: Sequence[str]) -> Sequence[Failure]:
        """Return the failures that hold every word. Under a baseline, new ones are first."""
        ids = self._holding(words) if words else self._store.ids("failures", "counted")
        if self.is_compared:
            is_old = {
                at: self.change(each) != "new" for at, each in zip(ids, self._records.failures_at(ids), strict=False)
            }
            ids.sort(key=is_old.__getitem__)
        return self._records.failures_at(self.known.last(ids))

    def _holding(self, words: Sequence[str]) -> list[int]:
        from explorer.workspace.failure_filter import matching

        return matching(self._records, words, self.opened)

    def tries(self, failure: Failure) -> Sequence[Failure]:
        """Return every try of a failure's case, in order."""
        if failure.tries == 1:
            return [failure]
        where = f"attempt IN ({_SIBLINGS}) AND test IS ?2 AND coalesce(case_id, id) = ?3"
        found = self._memo(
            ("tries", failure.case),
            lambda: self._records.failures(where, failure.attempt.row, failure.test, failure.case),
        )
        return found or [failure]

    def row_of(self, failure: Failure) -> tuple[Failure, int]:
        """Return the first try of its case to show its symptom, and where that is among the rows of its group."""
        row = next((each for each in self.tries(failure) if each.group == failure.group), failure)
        with suppress(ValueError):
            return row, self.rows(failure.group).place_of(row.row)
        return row, 0

    def groups(self) -> lists.Paged[Group]:
        """Return the largest first, and under a baseline the new ones before those. The known are last."""

        def ordered() -> lists.Paged[Group]:
            # The entries only repeat the other groups, so they come after them.
            order = f"id = {ENTRIES}, {place_in_job('groups.id')}, {DISTINCT} DESC, {EXECUTIONS} DESC, title"
            ids = self._store.numbers(f"SELECT id FROM {GROUP_COUNTS} GROUP BY id ORDER BY {order}")
            if self.is_compared:
                ids.sort(key=lambda key: (key in self._old_groups(), key == ENTRIES, not self._new_by_group()[key]))
            known = {int(g.id, 16) for g in self._records.groups([*self.known.by_group]) if self.known.covers(g)}
            return self._records.groups(sorted(ids, key=known.__contains__) if known else ids)

        return self._memo("groups", ordered)

    def place_of(self, group: Group) -> int:
        with suppress(ValueError):
            return self.groups().place_of(int(group.id, 16))
        return 0

    def group(self, prefix: str) -> Group:
        query = f"SELECT id FROM {GROUP_COUNTS} AND id BETWEEN ? AND ? GROUP BY id"
        return _only(
            self._records.groups(self._store.numbers(query, *_beginning(prefix, GROUP_DIGITS))), prefix, "group"
        )

    def rows(self, group: Group) -> lists.Paged[Failure]:
        """Return, for each case with a group's symptom, the first failure that shows it."""
        where = "is_row AND group_id = ?"
        return self._memo(("rows", group.id), lambda: self._records.failures(where, int(group.id, 16)))

    def members(self, group: Group) -> Sequence[Failure]:
        """Return a group's failures, with the tries of each case together."""
        with self._store:
            query = "SELECT id, coalesce(case_id, id) FROM failures WHERE counted AND group_id = ?"
            found = sorted(self._store.query(query, int(group.id, 16)), key=lambda row: self._store.order(row[0]))
            first = {case: place for place, (_, case) in reversed(list(enumerate(found)))}
            return self._records.failures_at([at for at, _ in sorted(found, key=lambda row: first[row[1]])])

    # Targets, attempts and tests

    def targets(self, failing_only: bool = False) -> Sequence[Target]:
        if failing_only:
            return self._memo("failing targets", lambda: self._records.targets((*FAILING_TARGETS, "no_status")))
        parts = (self._records.named_targets, self._records.passed_targets[0])
        return lists.Joined(map(len, parts), parts)

    def attempts(self, target: Target) -> list[Attempt]:
        """Return a target's attempts. One that failed with no output has a single one with no number."""
        return self._memo(target, lambda: self._records.attempts_of(target))

    def attempts_in(self, file: LogFile, *, loose: bool = False, failing_only: bool = False) -> Sequence[Attempt]:
        """With `loose`, leave out those of targets."""
        where = (
            f"id BETWEEN ? AND ? AND origin != {STAND_IN}"
            + " AND +target ISNULL" * loose
            + " AND failures" * failing_only
        )
        return self._memo((file, where), lambda: self._records.attempts(where, *self._ids_of(file)))

    def tests(self, attempt: Attempt | None = None, failing_only: bool = False) -> Sequence[Test]:
        if attempt is None:
            return (
                self._memo("failed", lambda: self._records.failed_tests("1"))
                if failing_only
                else self._records.tests[0]
            )
        if failing_only:
            return self._records.failed_tests("attempt = ?", attempt.row)
        return self._records.tests_of([attempt.row]).get(attempt.row, ())

    def slowest(self, cancelled: Callable[[], bool] = never) -> Sequence[Test]:
        return lists.slowest(self.tests(), cancelled)

    def names(self, attempts: Iterable[Attempt], cancelled: Callable[[], bool] = never) -> tuple[list[str], list[str]]:
        """Return the distinct names that failed in some attempts, and those that only passed."""
        failing: dict[str, None] = {}
        passing: dict[str, None] = {}
        for row in dict.fromkeys(attempt.row for attempt in attempts):
            if cancelled():
                break
            query = "SELECT test, id FROM failures WHERE attempt = ? AND counted AND test NOTNULL ORDER BY id"
            failing.update((test, None) for test, _ in self._store.query(query, row))
            for tests in self._records.tests_of([row]).values() if len(passing) < MOST_PASSING_NAMES else ():
                for rows in (
                    unpacked(self._store, block) for block in tests.blocks if len(passing) < MOST_PASSING_NAMES
                ):
                    passing.update((name, None) for at, name in enumerate(rows.names) if rows.status(at) == "passed")
        return list(failing), [name for name in passing if name not in failing]

    # Answers that read the logs, or much of the index

    def locate(self, test: Test) -> int:
        """Return where a test is in its file. A passing one has no stored offset, so its name is looked for."""
        from explorer.workspace.locating import find_name

        if test.failure:
            return test.failure.spans[0][0]
        return find_name(self.opened(test.attempt.file), test.name, test.attempt.span)

    def locate_target(self, target: Target) -> tuple[LogFile, int] | None:
        from explorer.workspace.locating import find_name

        if attempts := self.attempts(target):
            return attempts[0].file, attempts[0].span[0]
        where = "build IN (SELECT id FROM builds WHERE number = ?) AND printed ORDER BY start LIMIT 1"
        for summary in self._store.rows(TargetRow, where, target.build):
            file = file_record(self.indexer.numbered[summary.id >> FILE_BITS])
            return file, find_name(self.opened(file), target.name, (summary.start, file.size))
        return None

    def detail(self, failure: Failure) -> Detail:
        return self._detail(failure)

    def _read_detail(self, failure: Failure) -> Detail:
        from explorer.workspace.attachments import Attachments
        from explorer.workspace.details import read_detail

        def attachments() -> Attachments:
            return self._memo("attachments", lambda: Attachments(file.entry for file in self.indexer.files))

        return read_detail(failure, lambda: self.opened(failure.attempt.file), failure.retries, attachments)

    def got_worse(self, difference: Difference) -> bool:
        """Say whether a failure's error grew tenfold, or turned non-finite."""
        _, _, old, new = difference
        if not (
            self.baseline
            and old
            and new
            and old.digest != new.digest
            and old.group.kind == new.group.kind == "mismatch"
        ):
            return False
        from explorer.analysis.worsening import got_worse

        return got_worse(self.baseline.detail(old).mismatches, self.detail(new).mismatches)

    def excerpt(self, failure: Failure) -> Iterator[str]:
        from explorer.workspace.details import whole_text

        return whole_text(failure, self.opened(failure.attempt.file))

    def shared(self, group: Group, cancelled: Callable[[], bool] = never) -> list[str]:
        """Return sentences on what a group's members have in common."""
        from explorer.analysis.group_facts import Member, common_facts

        members, attempts = [], dict[int, Attempt]()
        for row in self.rows(group):
            if cancelled():
                return []
            members.append(Member(row.test, row.attempt.target, row.attempt.file.path))
            attempts.setdefault(row.attempt.row, row.attempt)
        passing = self.names(attempts.values(), cancelled)[1]
        return [] if cancelled() else common_facts(members, passing)

    def search(self, query: str, limit: int = 200, cancelled: Callable[[], bool] = never) -> list[Hit]:
        """Return the best matches. The first call takes in all names, so make it early, with an empty query."""
        from explorer.workspace.finder import Finder

        with self._store:
            if (finder := self._finder) is None or finder.removals != self._store.removals:
                finder = self._finder = Finder(self._records)
        return finder.search(query, limit, cancelled, self._records) if finder.catch_up(self.version, cancelled) else []
