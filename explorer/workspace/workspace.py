"""The one headless API that the app, the commands and the exports call. Any thread may query it while it loads."""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any, TypeVar

from explorer.errors import ExploreError
from explorer.index.ledger import IndexedAttempt
from explorer.model.runs import TEST_STATUSES, Attempt, Failure, Group, LogFile, Target, Test, spelled
from explorer.pacing import give_way, paced
from explorer.workspace import changes, retries
from explorer.workspace.attempts import AttemptIndex
from explorer.workspace.lists import Targets, Tests, columns, failed_tests
from explorer.workspace.loading import Loader
from explorer.workspace.targets import TargetIndex
from explorer.workspace.views import Detail, Hit, Overview

if TYPE_CHECKING:
    from explorer.workspace.finder import Finder

T = TypeVar("T")
LOCK_SECONDS = 0.003
CACHED_DETAILS = 8
ATTEMPTS_AT_ONCE = 2000
"""So many new attempts are listed in about three milliseconds."""
LISTS_REST = 10
MOST_PASSING_NAMES = 200_000
"""Parameters are compared with this many passing tests at most."""


def _by_prefix(items: Mapping[str, T], prefix: str, noun: str) -> T:
    prefix = prefix.lower()
    found = (
        [items[prefix]]
        if prefix in items
        else [item for key, item in items.items() if prefix and key.startswith(prefix)]
    )
    if len(found) != 1:
        raise ExploreError(
            f"{len(found)} {noun}s have ids that begin with {prefix}" if found else f"no {noun} has the id {prefix}"
        )
    return found[0]


def _keys_beginning(prefix: str, keys: Iterable[int]) -> list[int]:
    try:
        low, high = (int(prefix.ljust(len(spelled(0)), digit), 16) for digit in "0f")
    except ValueError:
        return []
    return [key for key in keys if low <= key <= high]


def _never() -> bool:
    return False


class Workspace(Loader):
    baseline: "Workspace | None" = None
    browsed = False
    """A screen may ask for any list at any moment, so the long ones are kept nearly up to date while reading."""

    def __init__(self, paths: Sequence[str], **options: Any) -> None:
        self._memos: dict[object, tuple[int, Any]] = {}
        self._attempt_index: AttemptIndex | None = None
        self._target_index: TargetIndex | None = None
        self._last_tests: tuple[object, Tests] | None = None
        self._listed_attempts, self._lists_rest_until = 0, 0.0
        self._finder: Finder | None = None
        self._finder_version = -1
        self._old_groups: set[str] | None = None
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
            self._old_groups = {group.id for group in self.baseline.groups()}
            self.version += 1
        if self.follow:
            self.keep_up()

    def connect(self) -> None:
        super().connect()
        if self.baseline:
            self.baseline.connect()

    def close(self) -> None:
        super().close()
        if self.baseline:
            self.baseline.close()

    def _records_grew(self) -> None:
        fresh = len(self.catalog.attempts) - self._listed_attempts
        if self.browsed and fresh >= ATTEMPTS_AT_ONCE and (began := time.monotonic()) >= self._lists_rest_until:
            self._listed_attempts += fresh
            for catch_up in (self._index_of_attempts, self._all_tests):
                catch_up()
                give_way()
            # A retraction makes the list of tests start over, which must not come to dominate the reading.
            self._lists_rest_until = began + LISTS_REST * (time.monotonic() - began)

    def _memo(self, key: object, make: Callable[[], T]) -> T:
        """Return an answer, working it out once for each version. While a batch is entered, the last one will do."""
        known = self._memos.get(key)
        if self.lock.acquire(timeout=LOCK_SECONDS if known and not self.progress.finished else -1):
            try:
                if known is None or known[0] != self.version:
                    known = self._memos[key] = (self.version, make())
            finally:
                self.lock.release()
        assert known
        answer: T = known[1]
        return answer

    def _index_of_attempts(self) -> AttemptIndex:
        def caught_up() -> AttemptIndex:
            if not (self._attempt_index and self._attempt_index.covers(self.catalog)):
                self._attempt_index = AttemptIndex(self.catalog)
            return self._attempt_index.caught_up()

        return self._memo("attempts", caught_up)

    def _index_of_targets(self) -> TargetIndex:
        if not (self._target_index and self._target_index.covers(self.catalog)):
            self._target_index = TargetIndex(self.catalog)
        return self._target_index.caught_up()

    # Quick answers

    def overview(self) -> Overview:
        return self._memo("overview", self._overview)

    def _overview(self) -> Overview:
        catalog = self.catalog
        warnings = [warning for warning in (self.cache.warning, self.problem) if warning]
        warnings += [f"{file.path}: {warning}" for file in catalog.files if file.warnings for warning in file.warnings]
        return Overview(
            targets=self._index_of_targets().counts(),
            tests={status: catalog.tests[status] for status in TEST_STATUSES if catalog.tests[status]},
            unlisted={status: catalog.unlisted[status] for status in TEST_STATUSES if catalog.unlisted[status]},
            attempts=catalog.target_attempts,
            builds=catalog.builds,
            failures=len(catalog.failures),
            distinct=sum(group.distinct for group in catalog.groups.values()),
            warnings=warnings,
            partial=not self.progress.finished,
            unlisted_targets=catalog.unnamed_passes,
        )

    def files(self) -> list[LogFile]:
        return self._memo("files", lambda: list(self.catalog.files))

    def failures(self) -> list[Failure]:
        return self._memo("failures", lambda: list(self.catalog.failures.values()))

    def groups(self) -> list[Group]:
        def ordered() -> list[Group]:
            groups = [group for group in self.catalog.groups.values() if group.count]
            groups.sort(key=lambda group: (-group.distinct, -group.count, group.title))
            # The entries only repeat the other groups, so they come after them.
            return sorted(groups, key=lambda g: (not self.is_new(g), g.id == retries.ENTRIES, not self.new_failures(g)))

        return self._memo("groups", ordered)

    def failure(self, prefix: str) -> Failure:
        with self.lock:
            failures = self.catalog.failures
            near = {spelled(key): failures[key] for key in _keys_beginning(prefix, failures)}
        return _by_prefix(near, prefix, "failure")

    def group(self, prefix: str) -> Group:
        return _by_prefix({group.id: group for group in self.groups()}, prefix, "group")

    def members(self, group: Group) -> list[Failure]:
        with self.lock:
            return [failure for row in group.rows for failure in row.case.failures if failure.group is group]

    def targets(self, failing_only: bool = False) -> Targets:
        return self._memo(("targets", failing_only), lambda: self._index_of_targets().listed(failing_only))

    def attempts(self, target: Target) -> list[Attempt]:
        """Return a target's attempts. One that failed with no output has a single one with no number."""
        return self._index_of_attempts().of(target)

    def loose_attempts(self) -> dict[LogFile, list[Attempt]]:
        """Return the attempts outside any target, by file."""
        return self._memo("loose attempts", lambda: self._index_of_attempts().loose())

    def target_status(self, failure: Failure) -> str | None:
        return failure.attempt.verdict if isinstance(failure.attempt, IndexedAttempt) else None

    def tests(self, attempt: Attempt | None = None, failing_only: bool = False) -> Sequence[Test]:
        if attempt is None:
            return (
                self._memo("failed tests", lambda: failed_tests(self.failures())) if failing_only else self._all_tests()
            )
        assert isinstance(attempt, IndexedAttempt)
        with self.lock:
            return failed_tests(attempt.failures) if failing_only else Tests([attempt])

    def _all_tests(self) -> Tests:
        def listed() -> Tests:
            basis, last = (self.catalog, self.catalog.retractions), self._last_tests
            self._last_tests = basis, Tests(self.catalog.attempts, last[1] if last and last[0] == basis else None)
            return self._last_tests[1]

        return self._memo("tests", listed)

    def change(self, failure: Failure) -> str | None:
        if self._old_groups is None:
            return None
        by_key = self._memo(
            "changes", lambda: {changes.key_of(c.failure): c.change for c in self.differences() if c.failure}
        )
        return by_key.get(changes.key_of(failure))

    def is_new(self, group: Group) -> bool:
        return self._old_groups is not None and group.id not in self._old_groups

    def new_failures(self, group: Group) -> int:
        """Count a group's tests that did not fail in the baseline."""
        if self._old_groups is None:
            return 0
        counts = self._memo("new", lambda: Counter(c.either.group for c in self.differences() if c.change == "new"))
        return counts[group]

    # Answers that read the index or the logs

    def differences(self) -> list[changes.Change]:
        baseline = self.baseline
        return (
            self._memo("differences", lambda: changes.differences(baseline.catalog, self.catalog)) if baseline else []
        )

    def slowest(self, cancelled: Callable[[], bool] = _never) -> Sequence[Test]:
        return self._all_tests().slowest(cancelled)

    def retries(self, failure: Failure) -> str:
        return retries.retries(failure)

    def made_good(self, failure: Failure) -> bool:
        return retries.made_good(failure)

    def retry_counts(self) -> dict[str, int]:
        """Count the cases by their retry verdict."""
        failures = paced(self.failures())
        return Counter(self.retries(failure) for failure in failures if failure in failure.case.failures[:1])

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
        found = self.catalog.summaries.get(target.build)
        return found and (found[0], find_name(self.opened(found[0]), target.name, (found[1], found[0].size)))

    def detail(self, failure: Failure) -> Detail:
        return self._detail(failure, self.retries(failure))

    def _read_detail(self, failure: Failure, verdict: str) -> Detail:
        from explorer.workspace.details import read_detail

        return read_detail(failure, lambda: self.opened(failure.attempt.file), verdict)

    def excerpt(self, failure: Failure) -> Iterator[str]:
        from explorer.workspace.details import whole_text

        return whole_text(failure, self.opened(failure.attempt.file))

    def names(self, attempts: Iterable[Attempt], cancelled: Callable[[], bool] = _never) -> tuple[list[str], list[str]]:
        """Return the distinct names that failed in some attempts, and those that only passed."""
        failing: dict[str, None] = {}
        passing: dict[str, None] = {}
        for attempt in dict.fromkeys(attempts):
            if cancelled():
                break
            assert isinstance(attempt, IndexedAttempt)
            failing.update((failure.test, None) for failure in attempt.failures if failure.test)
            for block in attempt.blocks:
                if len(passing) < MOST_PASSING_NAMES:
                    rows = columns(block)
                    passing.update((name, None) for row, name in enumerate(rows.names) if rows.status(row) == "passed")
        return list(failing), [name for name in passing if name not in failing]

    def shared(self, group: Group, cancelled: Callable[[], bool] = _never) -> list[str]:
        """Return sentences on what a group's members have in common."""
        from explorer.analysis.group_facts import common_facts

        rows = list(group.rows)
        passing = self.names((row.attempt for row in rows), cancelled)[1]
        return [] if cancelled() else common_facts(rows, passing)

    def search(self, query: str, limit: int = 200, cancelled: Callable[[], bool] = _never) -> list[Hit]:
        """Return the best matches. The first call takes in all names, so make it early, with an empty query."""
        from explorer.workspace.finder import Finder

        with self.lock:
            finder, version = self._finder, self.version
            if finder is None or finder.catalog is not self.catalog or finder.retractions != self.catalog.retractions:
                finder, self._finder_version = Finder(self.catalog, self.lock), -1
            self._finder = finder
        if not finder.catch_up(stale=version != self._finder_version, cancelled=cancelled):
            return []
        self._finder_version = version
        with self.lock:
            tests, targets = self._all_tests(), self.targets()
        return finder.search(query, limit, cancelled, tests, targets)
