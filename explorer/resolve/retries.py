"""Folds the tries of one failure into a case, and stores what they say together."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import groupby, starmap
from operator import itemgetter
from typing import NamedTuple

from explorer.resolve.ids import group_of
from explorer.resolve.tables import Tables
from explorer.runners.registry import runner_named
from explorer.scan import fallbacks
from explorer.store.database import ANY_OF, padded
from explorer.store.passes import passes_of
from explorer.store.rows import STAND_IN, AttemptRow, FailureRow, unpack_spans

UNREPORTED = {group_of(each).id for each in (fallbacks.RERUN, fallbacks.REPORT_LOST, fallbacks.REPORT_AWAITED)}
"""The groups of tries with no report, which say nothing about how they failed."""
ENTRIES = group_of(fallbacks.INNER_FAILED).id
"""The group of the CTest and lit entries whose failed cases are listed on their own."""
MOST_CASES = 10
"""How many cases one test may have in one attempt, as when it fails and then its teardown does."""
_RERUN = group_of(fallbacks.RERUN).id
_CHANGES_IN_STEP = 300


class _Try(NamedTuple):
    id: int
    attempt: int
    test: str | None
    status: str
    runner: str
    group_id: int
    digest: int
    ordinal: int
    repeats: bool
    # What is worked out here
    case_id: int | None
    tries: int
    alike: int
    last_number: int
    is_row: bool
    retries: str
    made_good: bool


_COLUMNS = ", ".join(f"failures.{name}" for name in _Try._fields)
_DERIVED = _Try._fields.index("case_id")
_UPDATE = f"UPDATE failures SET {', '.join(f'{name} = ?' for name in _Try._fields[_DERIVED:])} WHERE id = ?"
_Tests = Iterable[tuple["_Shard", list[_Try]]]


def fold_targets(tables: Tables, build: int, attempts: dict[str, list[AttemptRow]]) -> None:
    """Fold the failures of up to `AT_ONCE` targets of a build, given all their attempts."""
    siblings: dict[tuple[str, int | None], list[AttemptRow]] = {}
    for target, own in attempts.items():
        for attempt in own:
            siblings.setdefault((target, attempt.shard), []).append(attempt)
    shards = {key: _Shard(tables, own) for key, own in siblings.items()}
    found = tables.store.execute(
        f"""SELECT target, shard, {_COLUMNS} FROM attempts CROSS JOIN failures ON attempt = attempts.id
        WHERE build = ? AND target {ANY_OF} AND origin != {STAND_IN} AND counted ORDER BY target, shard, test""",
        build,
        *padded(list(attempts)),
    )
    by_test = groupby(found, itemgetter(0, 1, 4))
    _fold(tables, ((shards[key[:2]], [_Try._make(row[2:]) for row in rows]) for key, rows in by_test))


def fold_run(tables: Tables, attempt: AttemptRow) -> None:
    """Fold the failures of an attempt that has no target, and so no other attempts."""
    if runner_named(attempt.runner).rows_only:
        return
    twice = "AND test IN (SELECT test FROM failures WHERE attempt = ?1 GROUP BY test HAVING count(*) > 1)"
    query = f"SELECT {_COLUMNS} FROM failures WHERE attempt = ?1 AND counted {'' if attempt.repeats else twice}"
    found, shard = starmap(_Try, tables.store.execute(f"{query} ORDER BY test", attempt.id)), _Shard(tables, [attempt])
    _fold(tables, ((shard, list(tries)) for _, tries in groupby(found, lambda each: each.test)))


def _fold(tables: Tables, tests: _Tests) -> None:
    changes: list[tuple[object, ...]] = []
    for shard, failures in tests:
        failures.sort(key=(lambda each: tables.store.order(each.id)) if tables.store.ranks else None)
        for case in shard.cases(failures):
            changes += shard.changes(case)
        if len(changes) >= _CHANGES_IN_STEP:
            tables.store.execute_many(_UPDATE, changes)
            changes = []
            tables.pause()
    tables.store.execute_many(_UPDATE, changes)


def _how_tries_differ(case: Sequence[_Try]) -> str:
    reported = [each for each in case if each.group_id not in UNREPORTED] or case
    if len(reported) == 1:
        return "single"
    if len({each.group_id for each in reported}) > 1:
        return "error_differs"
    return "values_differ" if len({each.digest for each in reported}) > 1 else "identical"


def _is_retry(failure: _Try, last: _Try) -> bool:
    """Say whether a test's next failure in one attempt is another try."""
    same_symptom = last.group_id in (failure.group_id, _RERUN)
    return runner_named(failure.runner).is_retry(last.status == failure.status, same_symptom, failure.repeats)


class _Shard:
    """Every attempt of one shard in one build, or one run that has no target."""

    def __init__(self, tables: Tables, attempts: list[AttemptRow]) -> None:
        self._store, self._attempts = tables.store, {attempt.id: attempt for attempt in attempts}
        self._repeats = any(attempt.repeats for attempt in attempts)
        self._passed = _latest(attempt for attempt in attempts if attempt.status == "passed")

    def cases(self, failures: list[_Try]) -> list[list[_Try]]:
        """Divide one test's failures. Each joins the first case that its attempt is not in yet, or is retrying."""
        if failures[0].test is None and self._attempts[failures[0].attempt].target is None:
            return [[failure] for failure in failures]
        cases: list[list[_Try]] = []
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

    def changes(self, case: list[_Try]) -> Iterator[tuple[object, ...]]:
        """Yield what is to be stored for each try of a case, unless it is stored already."""
        failed_in, groups, verdict = {each.attempt for each in case}, set[int](), _how_tries_differ(case)
        passed_in: dict[int, int] = {}
        if case[0].test and (self._repeats or len(failed_in) < len(self._attempts)):
            passes = self._passes.get(case[0].test, {}).items()
            passed_in = {at: row for at, row in passes if at not in failed_in or self._attempts[at].repeats}
        latest = _latest((self._attempts[at] for at in passed_in), self._passed) if passed_in else self._passed
        alike: dict[int, int] = {}
        for failure in case:
            alike[failure.group_id] = alike.get(failure.group_id, 0) + 1
        last = max(self._attempts[at].number or 0 for at in failed_in) if len(case) > 1 else 0
        for failure in case:
            flaky, made_good = self._recovery(failure, passed_in, latest)
            first = None if failure is case[0] else case[0].id
            counts = (len(case), alike[failure.group_id], last)
            derived = (first, *counts, failure.group_id not in groups, "flaky" if flaky else verdict, made_good)
            groups.add(failure.group_id)
            if derived != failure[_DERIVED:]:
                yield (*derived, failure.id)

    def _recovery(self, failure: _Try, passed_in: dict[int, int], latest: dict[int | None, int]) -> tuple[bool, bool]:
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

    def _entry_passed(self, failure: _Try, own: AttemptRow) -> bool:
        """Say whether its CTest entry, else its target, passed on a retry. The output of that is seldom printed."""
        if runner_named(own.runner).retries_entries and (entry := self._entries.get(failure.id)):
            return self._passes.get(entry.test or "", {}).get(own.id, -1) >= entry.ordinal
        return own.verdict == "flaky"

    @cached_property
    def _passes(self) -> dict[str, dict[int, int]]:
        """By test that failed, the attempts in which it also passed, each with the row of its last pass."""
        query = "SELECT DISTINCT test FROM failures WHERE attempt = ?"
        failed = {test for at in self._attempts for (test,) in self._store.query(query, at)}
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
