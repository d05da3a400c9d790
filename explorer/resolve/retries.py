"""Folds the tries of one failure into a case, and stores what they say together."""

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from itertools import chain, groupby, starmap
from operator import attrgetter
from typing import Any, NamedTuple

from explorer.model.grouped import grouped
from explorer.resolve.ids import group_of
from explorer.resolve.tables import Tables
from explorer.resolve.unwritten import Held
from explorer.runners.registry import runner_named
from explorer.scan import fallbacks
from explorer.store.database import ANY_OF, choices_of, padded
from explorer.store.passes import passes_of
from explorer.store.rows import STAND_IN, AttemptRow, FailureRow, unpack_spans

RERUN, LOST = group_of(fallbacks.RERUN).id, group_of(fallbacks.REPORT_LOST).id
UNREPORTED = {RERUN, LOST, group_of(fallbacks.REPORT_AWAITED).id}
"""The groups of tries with no report, which say nothing about how they failed."""
ENTRIES = group_of(fallbacks.INNER_FAILED).id
"""The group of the CTest and lit entries whose failed cases are listed on their own."""
MOST_CASES = 10
"""How many cases one test may have in one attempt, as when it fails and then its teardown does."""
_CHANGES_IN_STEP = 300

_COLUMNS = ("case_id", "tries", "alike", "last_number", "is_row", "retries", "made_good")
"""Those of a failure's row that are worked out here."""
_FOLDED = attrgetter(*_COLUMNS, "id")
_UPDATE = f"UPDATE failures SET {', '.join(f'{name} = ?' for name in _COLUMNS)} WHERE id = ?"
_FAILED_AMONG = f"SELECT DISTINCT test FROM failures WHERE attempt = ? AND test {ANY_OF}"


class Folded(NamedTuple):
    """How far a run that goes on has been folded."""

    last_id: int
    blocks: int
    """The length that its `blocks` had."""
    repeats: bool


def _shards(tables: Tables, attempts: Iterable[AttemptRow], tests: Collection[str | None] = ()) -> dict[int, "_Shard"]:
    """Return each attempt's shard."""
    siblings = grouped(attempts, lambda attempt: (attempt.target, attempt.shard))
    shards = {key: _Shard(tables, own, tests) for key, own in siblings.items()}
    return {attempt.id: shards[key] for key, own in siblings.items() for attempt in own}


def fold_held(tables: Tables, held: Held) -> None:
    failures = [failure for failure in held.in_order() if failure.counted]
    shards = _shards(tables, held.attempts, {failure.test for failure in failures})
    for (shard, _), own in grouped(failures, lambda failure: (shards[failure.attempt], failure.test)).items():
        shard.fold(own)


def fold_targets(tables: Tables, build: int, attempts: dict[str, list[AttemptRow]]) -> None:
    """Fold the failures of up to `AT_ONCE` targets of a build, given all their attempts."""
    query = f"""SELECT failures.* FROM attempts CROSS JOIN failures ON attempt = attempts.id
        WHERE build = ? AND target {ANY_OF} AND origin != {STAND_IN} AND counted ORDER BY target, shard, test"""
    together = {}
    for target, own in attempts.items():
        if len(own) == 1 and own[0].ending == "running":  # a followed log is folded at every change
            fold_run(tables, own[0])
        else:
            together[target] = own
    if together:
        shards = _shards(tables, chain.from_iterable(together.values()))
        _fold_stored(tables, shards, tables.store.execute(query, build, *padded(list(together))))


def fold_run(tables: Tables, attempt: AttemptRow, since: Folded | None = None) -> None:
    """Fold the failures of an attempt that has no other attempts: all, or those of the tests seen `since`."""
    runner, query = runner_named(attempt.runner), "SELECT * FROM failures WHERE attempt = ?1 AND counted"
    if runner.rows_only:
        return
    if since and since.repeats == attempt.repeats and not (attempt.repeats and runner.retries_entries):
        tests, query = _seen_since(tables, attempt, since), f"{query} AND test {ANY_OF} ORDER BY test"
        by_test = (row for some in choices_of(tests) for row in tables.store.execute(query, attempt.id, *some))
        _fold_stored(tables, _shards(tables, [attempt], tests), by_test)
        return
    if not (attempt.repeats or attempt.verdict == "flaky"):  # then a test that failed once is right as it was entered
        twice = "SELECT test FROM failures WHERE attempt = ?1 GROUP BY test HAVING count(*) > 1"
        query += f" AND (tries > 1 OR retries != 'single' OR test IN ({twice}))"
    query += " ORDER BY test"
    _fold_stored(tables, _shards(tables, [attempt]), tables.store.execute(query, attempt.id))


def _seen_since(tables: Tables, attempt: AttemptRow, since: Folded) -> list[str]:
    """Return the tests that have failed since, and where a run repeats tests, those that have passed after failing."""
    store, query = tables.store, "SELECT test FROM failures WHERE id BETWEEN ? AND ? AND +attempt = ? AND test NOTNULL"
    tests = {test for (test,) in store.query(query, since.last_id + 1, tables.last_id, attempt.id)}
    for rows in passes_of(store, attempt.id, attempt.blocks[since.blocks :]) if attempt.repeats else ():
        for some in choices_of(rows.names):
            tests.update(test for (test,) in store.query(_FAILED_AMONG, attempt.id, *some))
    return sorted(tests)


def _fold_stored(tables: Tables, shards: dict[int, "_Shard"], by_test: Iterable[Iterable[Any]]) -> None:
    store, changes = tables.store, list[tuple[object, ...]]()
    for (shard, _), own in groupby(starmap(FailureRow, by_test), lambda each: (shards[each.attempt], each.test)):
        failures = sorted(own, key=lambda each: store.order(each.id))
        before = list(map(_FOLDED, failures))
        shard.fold(failures)
        changes += [now for was, now in zip(before, map(_FOLDED, failures), strict=True) if now != was]
        if len(changes) >= _CHANGES_IN_STEP:
            store.execute_many(_UPDATE, changes)
            changes = []
            tables.pause()
    store.execute_many(_UPDATE, changes)


def _how_tries_differ(case: Sequence[FailureRow]) -> str:
    reported = [each for each in case if each.group_id not in UNREPORTED] or case
    first, verdict = reported[0], "identical"
    for each in reported:
        if each.group_id != first.group_id:
            return "error_differs"
        if each.digest != first.digest:
            verdict = "values_differ"
    return verdict if len(reported) > 1 else "single"


def _is_retry(failure: FailureRow, last: FailureRow) -> bool:
    """Say whether a test's next failure in one attempt is another try."""
    same_symptom = last.group_id in (failure.group_id, RERUN)
    return runner_named(failure.runner).is_retry(last.status == failure.status, same_symptom, failure.repeats)


class _Shard:
    """Every attempt of one shard in one build, or one run that has no target."""

    def __init__(self, tables: Tables, attempts: list[AttemptRow], tests: Collection[str | None]) -> None:
        """`tests` names those that failed, unless the tables do."""
        self._tests = tests
        self._store, self._attempts = tables.store, {attempt.id: attempt for attempt in attempts}
        self._repeats = any(attempt.repeats for attempt in attempts)
        self._passed = _latest(attempt for attempt in attempts if attempt.status == "passed")

    def fold(self, failures: list[FailureRow]) -> None:
        """Fill in what follows from all the failures of one test."""
        for case in self._cases(failures):
            self._fold_case(case)

    def _cases(self, failures: list[FailureRow]) -> list[list[FailureRow]]:
        """Divide one test's failures. Each joins the first case that its attempt is not in yet, or is retrying."""
        if failures[0].test is None and self._attempts[failures[0].attempt].target is None:
            return [[failure] for failure in failures]
        cases: list[list[FailureRow]] = []
        for failure in failures:
            for case in cases:
                if case[-1].attempt != failure.attempt or (failure.test and _is_retry(failure, case[-1])):
                    break
            else:
                if len(cases) < MOST_CASES:
                    cases.append([])
                case = cases[-1]
            case.append(failure)
        return cases

    def _fold_case(self, case: list[FailureRow]) -> None:
        first, failed_in, verdict = case[0], {each.attempt for each in case}, _how_tries_differ(case)
        passed_in: dict[int, int] = {}
        if first.test and (self._repeats or len(failed_in) < len(self._attempts)):
            passes = self._passes.get(first.test, {}).items()
            passed_in = {at: row for at, row in passes if at not in failed_in or self._attempts[at].repeats}
        latest = _latest((self._attempts[at] for at in passed_in), self._passed) if passed_in else self._passed
        alike: dict[int, int] = {}
        for failure in case:
            failure.is_row = failure.group_id not in alike
            alike[failure.group_id] = alike.get(failure.group_id, 0) + 1
        last = max([self._attempts[at].number or 0 for at in failed_in]) if len(case) > 1 else 0
        for failure in case:
            flaky, failure.made_good = self._recovery(failure, passed_in, latest)
            failure.case_id, failure.retries = None if failure is first else first.id, "flaky" if flaky else verdict
            failure.tries, failure.alike, failure.last_number = len(case), alike[failure.group_id], last

    def _recovery(
        self, failure: FailureRow, passed_in: dict[int, int], latest: dict[int | None, int]
    ) -> tuple[bool, bool]:
        """Say whether what failed also passed in its build, and whether that was on a retry."""
        own = self._attempts[failure.attempt]
        flaky = made_good = self._entry_passed(failure, own) if own.repeats else own.verdict == "flaky"
        if latest and not flaky:
            runner = runner_named(failure.runner)
            # A run that repeats until a failure passes first.
            later = passed_in.get(own.id, -1) >= failure.ordinal
            later = later and (not runner.iterates or runner_named(own.runner).retries_entries)
            in_teardown = runner.errs_after_pass and failure.status == "error" and not later
            flaky = bool(self._passed) or len(passed_in) > (in_teardown and own.id in passed_in)
            made_good = later or latest.get(own.run, 0) > (own.number or 0)
        # Had a retry of its only shard passed, Bazel would have said FLAKY. A cached replay leaves out shard numbers.
        return flaky, made_good and not (own.shard is None and own.verdict in ("failed", "timeout"))

    def _entry_passed(self, failure: FailureRow, own: AttemptRow) -> bool:
        """Say whether its CTest entry, else its target, passed on a retry. The output of that is seldom printed."""
        if runner_named(own.runner).retries_entries and (entry := self._entries.get(failure.id)):
            return self._passes.get(entry.test or "", {}).get(own.id, -1) >= entry.ordinal
        return own.verdict == "flaky"

    @cached_property
    def _passes(self) -> dict[str, dict[int, int]]:
        """By test that failed, the attempts in which it also passed, each with the row of its last pass."""
        query = "SELECT DISTINCT test FROM failures WHERE attempt = ?"
        failed = set(self._tests) or {test for at in self._attempts for (test,) in self._store.query(query, at)}
        found: dict[str, dict[int, int]] = {}
        for attempt in self._attempts.values():
            before = 0
            for rows in passes_of(self._store, attempt.id, attempt.blocks):
                for row, name in enumerate(rows.names if not failed.isdisjoint(rows.names) else ()):
                    if name in failed and rows.status(row) == "passed":
                        found.setdefault(name, {})[attempt.id] = before + row
                before += len(rows.names)
        return found

    @cached_property
    def _entries(self) -> dict[int, FailureRow]:
        """By failed case, its CTest entry. An entry's result is printed before its cases, and entered after."""
        found: dict[int, FailureRow] = {}
        for attempt in self._attempts.values():
            entry = None
            for failure in self._store.rows(FailureRow, "attempt = ? AND counted ORDER BY id DESC", attempt.id):
                if failure.runner == attempt.runner:
                    entry = failure if failure.group_id == ENTRIES else None
                elif (
                    entry and entry.stream == failure.stream and unpack_spans(entry.spans) < unpack_spans(failure.spans)
                ):
                    found[failure.id] = entry
        return found


def _latest(attempts: Iterable[AttemptRow], known: dict[int | None, int] | None = None) -> dict[int | None, int]:
    """Return, by run, the highest number among some attempts."""
    latest = dict(known or {})
    for attempt in attempts:
        latest[attempt.run] = max(latest.get(attempt.run, 0), attempt.number or 0)
    return latest
