"""Turns the rows of the index into frozen records and lists of them."""

from collections.abc import Sequence
from functools import cached_property, partial
from itertools import starmap
from typing import Any

import orjson

from explorer.index.files import IndexedFile
from explorer.index.indexer import Indexer
from explorer.model.lazy import Lazy
from explorer.model.runs import TARGET_STATUSES, Attempt, Failure, Group, LogFile, Target, Test
from explorer.resolve.ids import FAILURE_DIGITS, GROUP_DIGITS
from explorer.store.database import ANY_OF, padded
from explorer.store.passes import blocks_of
from explorer.store.rows import FILE_BITS, AttemptRow, FailureRow, FileRow, TargetRow, unpack_spans
from explorer.workspace.lists import AttemptTests, Joined, Paged, PassedTargets, failed_test

GROUP_COUNTS = "groups JOIN failures_counts ON group_id = id WHERE n"
DISTINCT, EXECUTIONS = "sum(n * is_row)", "sum(n)"


def file_record(file: IndexedFile, more_warnings: Sequence[str] = ()) -> LogFile:
    entry, row = file.entry, file.row or FileRow(0, b"")
    warnings = [entry.warning, row.error and file.skipped, *orjson.loads(row.warnings), *more_warnings]
    return LogFile(entry.path, entry.size, row.kind, file.skipped, tuple(filter(None, warnings)))


def _failure(row: FailureRow, attempt: Attempt, group: Group) -> Failure:
    return Failure(
        f"{row.key:0{FAILURE_DIGITS}x}",
        row.test,
        row.status,
        attempt,
        row.runner,
        group,
        unpack_spans(row.spans),
        row.message,
        row.stream,
        row.seconds,
        row.digest,
        (row.source_file, row.source_line or 0) if row.source_file else None,
        row.case_id or row.id,
        row.tries,
        row.alike,
        row.last_number,
        bool(row.is_row),
        row.retries,
        bool(row.made_good),
        row.id,
    )


class Records:
    """Reads one version of the index. The readers of a page take up to `AT_ONCE` ids, and skip those that are gone."""

    def __init__(self, indexer: Indexer) -> None:
        self.store, self._indexer = indexer.store, indexer

    def _rows(self, columns: str, table: str, ids: Sequence[int]) -> list[tuple[Any, ...]]:
        return self.store.query(f"SELECT {columns} FROM {table} WHERE id {ANY_OF}", *padded(ids)) if ids else []

    def _with_builds(self, table: str, ids: Sequence[int]) -> list[tuple[Any, ...]]:
        return self._rows(f"coalesce((SELECT number FROM builds WHERE id = build), 0), {table}.*", table, ids)

    def _attempt(self, build: int, row: AttemptRow) -> Attempt:
        return Attempt(
            file_record(self._indexer.numbered[row.id >> FILE_BITS]),
            build,
            row.runner,
            (row.start, row.stop),
            row.target,
            row.shard,
            row.shards,
            row.run,
            row.number,
            row.status,
            row.verdict,
            orjson.loads(row.counts),
            orjson.loads(row.totals),
            row.failures,
            row.id,
        )

    def _attempts(self, ids: Sequence[int]) -> dict[int, Attempt]:
        with self.store:
            return {
                row[0]: self._attempt(build, AttemptRow(*row)) for build, *row in self._with_builds("attempts", ids)
            }

    def _read_groups(self, ids: Sequence[int]) -> dict[int, Group]:
        columns = f"id, title, kind, reason, {EXECUTIONS}, {DISTINCT}, min(status)"
        query = f"SELECT {columns} FROM {GROUP_COUNTS} AND id {ANY_OF} GROUP BY id"
        return {key: Group(f"{key:0{GROUP_DIGITS}x}", *rest) for key, *rest in self.store.query(query, *padded(ids))}

    def _failures(self, ids: Sequence[int]) -> dict[int, Failure]:
        with self.store:
            rows = [row for row in starmap(FailureRow, self._rows("*", "failures", ids)) if row.counted]
            attempts = self._attempts(list({row.attempt for row in rows}))
            groups = self._read_groups(list({row.group_id for row in rows}))
        return {row.id: _failure(row, attempts[row.attempt], groups[row.group_id]) for row in rows}

    def attempts(self, where: str, *values: object) -> Paged[Attempt]:
        with self.store:
            return Paged(self.store.ids("attempts", where, *values), self._attempts)

    def groups(self, ids: Sequence[int]) -> Paged[Group]:
        return Paged(ids, self._read_groups)

    def failures(self, where: str, *values: object) -> Paged[Failure]:
        with self.store:
            return self.failures_at(self.store.ids("failures", f"counted AND {where}", *values))

    def failures_at(self, ids: Sequence[int]) -> Paged[Failure]:
        return Paged(ids, self._failures)

    def failed_tests(self, where: str, *values: object) -> Sequence[Test]:
        failures = self.failures(f"test NOTNULL AND {where}", *values)
        return Lazy(len(failures), lambda at: failed_test(failures[at]))

    def _in_test_order(self, attempt: int) -> tuple[Sequence[int], Sequence[Failure]]:
        query = "SELECT ordinal, id FROM failures WHERE attempt = ? AND counted AND test NOTNULL ORDER BY ordinal, id"
        with self.store:
            ordinals, ids = self.store.columns(("ordinal", "id"), query, attempt)
            return ordinals, self.failures_at(ids)

    def tests_of(self, ids: Sequence[int]) -> dict[int, AttemptTests]:
        with self.store:
            rows = [(build, AttemptRow(*row)) for build, *row in self._with_builds("attempts", ids)]
            return {
                row.id: AttemptTests(
                    self.store,
                    self._attempt(build, row),
                    blocks_of(row.id, row.blocks),
                    partial(self._in_test_order, row.id),
                )
                for build, row in rows
            }

    def _sized(self, table: str, size: str, where: str) -> tuple[list[int], list[int]]:
        """Return the ids of some rows in log order, and a number for each."""
        ids, sizes = self.store.columns(("id", size), f"SELECT id, {size} FROM {table} WHERE {where} ORDER BY id")
        if self.store.ranks:
            order = sorted(range(len(ids)), key=lambda at: self.store.order(ids[at]))
            return [ids[at] for at in order], [sizes[at] for at in order]
        return ids, sizes

    @cached_property
    def tests(self) -> tuple[Joined[Test], Paged[AttemptTests]]:
        """Every test in log order, and the same by attempt."""
        with self.store:
            ids, sizes = self._sized("attempts", "tests", "tests")
            by_attempt = Paged(ids, self.tests_of)
        return Joined(sizes, by_attempt), by_attempt

    def _targets(self, ids: Sequence[int]) -> dict[int, Target]:
        rows = ((build, TargetRow(*row)) for build, *row in self._with_builds("targets", ids))
        return {row.id: Target(row.name, row.status, build, row.seconds) for build, row in rows if row.name}

    def _passed_targets(self, ids: Sequence[int]) -> dict[int, PassedTargets]:
        rows = ((build, TargetRow(*row)) for build, *row in self._with_builds("targets", ids))
        return {
            row.id: PassedTargets(self.store, block, build)
            for build, row in rows
            for block in blocks_of(row.id, row.blocks)
        }

    def targets(self, statuses: Sequence[str]) -> Paged[Target]:
        with self.store:
            ids = (at for status in statuses for at in self.store.ids("targets", "name NOTNULL AND status = ?", status))
            return Paged(ids, self._targets)

    @cached_property
    def named_targets(self) -> Paged[Target]:
        """The targets that have a row each, which is all but the passes in a summary."""
        return self.targets(TARGET_STATUSES)

    def attempts_of(self, target: Target) -> list[Attempt]:
        own = self.attempts(
            "build IN (SELECT id FROM builds WHERE number = ?) AND target = ?", target.build, target.name
        )
        return sorted(own, key=lambda attempt: (attempt.shard or 0, attempt.run or 0, attempt.number or 0))

    @cached_property
    def passed_targets(self) -> tuple[Joined[Target], Paged[PassedTargets]]:
        with self.store:
            ids, sizes = self._sized("targets", "weight", "blocks NOTNULL")
            by_block = Paged(ids, self._passed_targets)
        return Joined(sizes, by_block), by_block
