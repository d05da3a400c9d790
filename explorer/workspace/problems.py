"""The problems of a run, as one version of the index has them."""

import pickle
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, NamedTuple

from explorer.errors import ExploreError
from explorer.model.problems import PROBLEM_DIGITS, Case, Problem, Rule, Value
from explorer.model.runs import Failure
from explorer.pacing import give_way
from explorer.resolve.ids import GROUP_DIGITS
from explorer.resolve.retries import LOST
from explorer.resolve.unreported import BORROWERS, CRASHES
from explorer.store.problems import PROBLEMS, ROWS_OF_STRAND, STRANDS_OF, problem_of
from explorer.text import counted
from explorer.workspace.changes import Change, Key
from explorer.workspace.known import Known
from explorer.workspace.lists import Paged
from explorer.workspace.records import Records

if TYPE_CHECKING:
    from explorer.analysis.cases import Naming

_PROBLEM_OF_ROW = problem_of("coalesce(failures.strand, failures.group_id)")
_STRANDS_FOR_FIRST = 50
"""A problem may have a strand for each of its tests, so only its largest are looked at."""
_OF_PROBLEM = f"n AND counts.strand IN ({STRANDS_OF})"
_COUNTS = f"""SELECT group_id, min(strand), sum(n), sum(cases), sum(cases * (strand > 0)) FROM strand_counts counts
WHERE {_OF_PROBLEM} GROUP BY 1"""
_LARGEST = f"""SELECT strand, cases FROM strand_counts counts WHERE {_OF_PROBLEM} AND {{}}
ORDER BY cases DESC, strand LIMIT ?2"""
_ROWS = f"""SELECT id FROM strand_counts counts CROSS JOIN failures ON counted AND is_row
AND failures.group_id = counts.group_id AND failures.strand IS nullif(counts.strand, counts.group_id)
WHERE {_OF_PROBLEM} AND (counts.group_id IN {BORROWERS}) = ?2"""


class _Count(NamedTuple):
    """The failures of one group in a problem."""

    group: int
    first_strand: int
    executions: int
    cases: int
    explained: int
    """Its cases but for those that have no report, and no other failure to stand for one."""


class Problems:
    """Only `cases` can take long, so keep that off the UI thread."""

    def __init__(self, records: Records, changes: Mapping[Key, Change] | None, known: Known) -> None:
        """`changes` are those since the baseline, if there is one."""
        self._records, self._store, self._known = records, records.store, known
        self._changes = None if changes is None else changes.values()
        self._naming = lru_cache(256)(self._read_naming)
        self._last_crash = lru_cache(64)(self._read_last_crash)
        self._rows = lru_cache(64)(self._read_rows)

    @property
    def headline(self) -> str:
        """One or two sentences on the whole run. It is empty when nothing failed, and at first while a log is read."""
        return self._store.value("SELECT headline FROM run") or ""

    @cached_property
    def all(self) -> Paged[Problem]:
        """The largest first, and under a baseline those with new failures before them. The known are last."""
        with self._store:
            ids = self._store.numbers("SELECT id FROM ranking ORDER BY place") or self._store.numbers(PROBLEMS)
            if self._changes is not None:
                ids.sort(key=lambda key: (key in self._old, not self._new[key]))
            if known := self._known.by_problem:
                ids.sort(key=lambda key: key in known and known[key] >= sum(each.cases for each in self._counts(key)))
            return Paged(ids, lambda keys: {key: found for key in keys if (found := self._problem(key))})

    def _counts(self, problem: int) -> list[_Count]:
        return list(map(_Count._make, self._store.query(_COUNTS, problem)))

    def _problem(self, key: int) -> Problem | None:
        with self._store:
            if not (counts := self._counts(key)):
                return None
            counts.sort(key=lambda each: (each.group in BORROWERS, -each.cases, each.group))
            groups = [each.group for each in counts]
            main = self._records.groups(groups[:1])[0]
            if stored := self._store.value("SELECT account FROM accounts WHERE problem = ?", key):
                subject, detail, rule, facts = pickle.loads(stored)
            else:
                strand = min(each.first_strand for each in counts)
                subject = self._store.value("SELECT subject FROM strands WHERE id = ?", strand) or ""
                detail, rule, facts = main.title, None, ()
        if lost := sum(each.explained for each in counts if each.group == LOST):
            facts = (f"The crash lost the reports of {counted(lost, 'earlier failure')}, counted here.", *facts)
        return Problem(
            f"{key:0{PROBLEM_DIGITS}x}",
            subject,
            detail,
            main.kind,
            main.status,
            sum(each.executions for each in counts),
            sum(each.cases for each in counts),
            tuple(f"{group:0{GROUP_DIGITS}x}" for group in groups),
            rule and Rule(*rule),
            facts,
            lost,
        )

    def get(self, prefix: str) -> Problem:
        """Return the one problem whose id begins with a prefix."""
        keys = [key for key in self.all.ids if prefix and f"{key:0{PROBLEM_DIGITS}x}".startswith(prefix.lower())]
        if len(keys) > 1:
            raise ExploreError(f"{len(keys)} problems have ids that begin with {prefix}")
        if not keys or not (found := self._problem(keys[0])):
            raise ExploreError(f"no problem has the id {prefix}")
        return found

    def place_of(self, problem: Problem) -> int:
        with suppress(ValueError):
            return self.all.place_of(int(problem.id, 16))
        return 0

    # A problem's failures, and a failure's problem

    def _key_of(self, row: int) -> int:
        return self._store.value(f"SELECT {_PROBLEM_OF_ROW} FROM failures WHERE id = ?", row) or 0

    def id_of(self, failure: Failure) -> str:
        return f"{self._key_of(failure.row):0{PROBLEM_DIGITS}x}"

    def of(self, failure: Failure) -> Problem | None:
        """Return None only for a failure that has been taken back."""
        return self._problem(self._key_of(failure.row))

    def rows(self, problem: Problem) -> Paged[Failure]:
        """Return a failure for each of its cases, in log order. Those with no report of their own are last."""
        return self._rows(int(problem.id, 16))

    def first(self, problem: Problem) -> Failure:
        """Return an early failure of its main group that has its rule's parameters, without listing all the others."""
        key, main = int(problem.id, 16), int(problem.groups[0], 16)
        wanted = set(problem.rule.parameters if problem.rule else ())
        with self._store:
            query = f"SELECT id FROM failures WHERE {ROWS_OF_STRAND} ORDER BY id LIMIT 1"
            largest = self._store.query(_LARGEST.format("group_id = ?3 AND cases"), key, _STRANDS_FOR_FIRST, main)
            ids = [row for strand, _ in largest for row in self._store.numbers(query, strand, main)]
            found = self._records.failures_at(sorted(ids, key=self._store.order)) or self.rows(problem)
            return next((each for each in found if not wanted or wanted <= self.parameters(each).keys()), found[0])

    def _read_rows(self, key: int) -> Paged[Failure]:
        with self._store:
            own, borrowed = (self._store.numbers(_ROWS, key, borrows) for borrows in (False, True))
            order = self._store.order if self._store.ranks else None
            ids = sorted(own, key=order) + sorted(borrowed, key=order) or self._members(key)
            return self._records.failures_at(self._known.last(ids))

    def members(self, problem: Problem) -> Sequence[Failure]:
        """Return all its failures, with the tries of each case together."""
        with self._store:
            return self._records.failures_at(self._members(int(problem.id, 16)))

    def _members(self, key: int) -> list[int]:
        where = f"counted AND coalesce(strand, group_id) IN ({STRANDS_OF})"
        found = self._store.query(f"SELECT id, coalesce(case_id, id) FROM failures WHERE {where}", key)
        return [row for row, _ in sorted(found, key=lambda row: (self._store.order(row[1]), self._store.order(row[0])))]

    def crash_of(self, failure: Failure) -> Failure | None:
        """Return the crash in which a failure's report was lost."""
        if int(failure.group.id, 16) != LOST:
            return None
        return self._last_crash(failure.attempt.row)

    def _read_last_crash(self, attempt: int) -> Failure | None:
        with self._store:
            found = self._store.numbers(f"SELECT id FROM failures WHERE {CRASHES}", attempt)
            return self._records.failures_at([max(found)])[0] if found else None

    def lost_in(self, crash: Failure) -> Sequence[Failure]:
        """Return the failures whose reports were lost in a crash."""
        if crash.status not in ("crashed", "timeout"):
            return ()
        lost = self._records.failures("attempt = ? AND +group_id = ?", crash.attempt.row, LOST)
        return lost if lost and self.crash_of(lost[0]) == crash else ()

    # Parameters

    def _read_naming(self, function: str) -> "Naming | None":
        from explorer.analysis.cases import Naming

        stored = self._store.value("SELECT naming FROM namings WHERE function = ?", function)
        return Naming(*pickle.loads(stored)) if stored else None

    def parameters(self, failure: Failure) -> dict[str, Value]:
        from explorer.analysis.cases import naming_of
        from explorer.analysis.subjects import function_of

        if not failure.test:
            return {}
        arguments = self._store.value("SELECT arguments FROM failures WHERE id = ?", failure.row) or ""
        naming = self._naming(function_of(failure.test)) or naming_of({failure.test: arguments}, ())
        return naming.parameters(failure.test, arguments)

    def cases(self, problem: Problem) -> list[Case]:
        """Return its failing tests, and then those of the same functions that passed. Very many are sampled."""
        from explorer.analysis.problems import Part
        from explorer.index.cases import RunEvidence, strand_with
        from explorer.index.problems import MOST_STRANDS

        query = _LARGEST.format(f"(group_id NOT IN {BORROWERS} OR strand < 0)")
        largest = sorted(self._store.query(query, int(problem.id, 16), MOST_STRANDS))
        sizes = {strand_with(self._store, strand): cases for strand, cases in largest}
        return Part(list(sizes), RunEvidence(self._store, sizes, give_way)).cases if sizes else []

    # Under a baseline

    def _changed(self, *, new: bool) -> Counter[int]:
        """Count by problem the failing tests that did not fail in the baseline, or those that did."""
        strands = Counter(each.strand for each in self._changes or () if each.new and (each.change == "new") == new)
        found: Counter[int] = Counter()
        for strand, count in strands.items():
            found[self._store.value(f"SELECT {problem_of('?1')}", strand)] += count
        return found

    @cached_property
    def _new(self) -> Counter[int]:
        return self._changed(new=True)

    @cached_property
    def _old(self) -> Counter[int]:
        return self._changed(new=False)

    def is_new(self, problem: Problem) -> bool:
        """Say whether none of its tests failed in the baseline."""
        return self._changes is not None and int(problem.id, 16) not in self._old

    def new_failures(self, problem: Problem) -> int:
        return self._new[int(problem.id, 16)]
