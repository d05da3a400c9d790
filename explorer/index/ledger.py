"""The running lists and counts of a workspace: its attempts, failures, groups and targets."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from explorer.index.ids import group_id, short_hash
from explorer.index.store import Part
from explorer.model.evidence import Symptom
from explorer.model.runs import TEST_STATUSES, Attempt, Case, Failure, Group, LogFile, Span, Target, spelled, with_added
from explorer.scan import fallbacks

_BITS = 24
_PLACES = 1 << _BITS

Slot = tuple[int | None, int | None, int | None, int | None]
"""An attempt's shard, the number of shards, its run and its own number."""
NO_SLOT: Slot = (None, None, None, None)
NO_CASE = Case()
"""That of a failure until it is entered."""


class Block(NamedTuple):
    """Rows in the body of a batch."""

    part: Part
    rows: int
    start: int
    end: int


class IndexedAttempt(Attempt):
    __slots__ = ("_part", "_places", "ending", "repeats", "siblings", "unlisted", "verdict")

    def __init__(
        self, file: LogFile, build: int, runner: str, span: Span, target: str | None = None, slot: Slot = NO_SLOT
    ) -> None:
        shard, shards, run, number = slot
        Attempt.__init__(self, file, build, runner, span, target, shard, shards, run, number)
        self.ending, self.repeats = "running", False
        self.unlisted: dict[str, int] | None = None
        self.siblings: Sequence[IndexedAttempt] = ()
        """Every attempt of its shard in its build."""
        self.verdict: str | None = None
        """Its target's status."""
        self._part: Part | None = None
        self._places: int | list[Block] = 0

    def add_block(self, part: Part, place: tuple[int, int, int]) -> None:
        """Nearly every attempt has one block, which is kept as its part and one number."""
        rows, start, end = place
        if not self._places and end < _PLACES:
            self._part, self._places = part, (rows << _BITS | start) << _BITS | end
        else:
            self._places = [*self.blocks, Block(part, rows, start, end)]

    @property
    def blocks(self) -> list[Block]:
        at = self._places
        if isinstance(at, list):
            return at
        return [Block(self._part, at // _PLACES**2, at // _PLACES % _PLACES, at % _PLACES)] if self._part else []


Cases = dict[tuple[str | None, int | None, str | None, int], Case]
"""The cases of one build, by target, shard, test and how often that test had already failed in the same attempt."""


_FEW = 16
_UNREPORTED_TRY = group_id(fallbacks.RERUN)


def _replace_row(group: Group, row: Failure) -> None:
    """Let the next attempt with the same symptom stand for a row's case, if there is one."""
    with suppress(ValueError):
        at = len(group.rows) - 1 if group.rows[-1:] == [row] else group.rows.index(row)
        group.rows[at : at + 1] = [failure for failure in row.case.failures if failure.group is group][:1]


def _is_retry(failure: Failure, last: Failure, repeats: bool) -> bool:
    """Say whether a test's next failure in one attempt is another try. A failure in its teardown is none."""
    if last.status == failure.status:
        return True
    # pytest reruns only some tests, and calls every try but the last a failure, whatever its phase.
    rerun = failure.runner != "pytest" or last.group is failure.group or last.group.id == _UNREPORTED_TRY
    return repeats and rerun


class Ledger:
    def __init__(self) -> None:
        self.attempts: list[IndexedAttempt] = []
        self.failures: dict[int, Failure] = {}
        self.groups: dict[str, Group] = {}
        self.targets: list[Target] = []
        """Those that have a record of their own: all but the passes in a summary."""
        self.passed_targets: list[tuple[Block, int]] = []
        """Each block with its build."""
        self.tests = dict.fromkeys(TEST_STATUSES, 0)
        self.unlisted: Counter[str] = Counter()
        self.silent: list[IndexedAttempt] = []
        """Stand-ins for the attempts of targets that left no output."""
        self.summaries: dict[int, tuple[LogFile, int]] = {}
        """By build, the file of its summary and an offset at or before that."""
        self.unnamed_passes = 0
        """Targets that passed, which Bazel counted but did not list."""
        self.target_attempts = 0
        self.builds = 0
        self.retractions = 0

    def next_build(self) -> int:
        self.builds += 1
        return self.builds

    def group(self, identity: str, title: str, kind: str, reason: str) -> Group:
        """Return a group. It is listed once it has a member."""
        if identity not in self.groups:
            self.groups[identity] = Group(identity, title, kind, reason)
        return self.groups[identity]

    def group_of(self, symptom: Symptom) -> Group:
        return self.group(group_id(symptom), symptom.title, symptom.kind, symptom.reason)

    def add(self, failure: Failure, cases: Cases | None, repeats: bool = False) -> None:
        """Enter a failure, folding it with the earlier attempts of the same one."""
        attempt, test, group = failure.attempt, failure.test, failure.group
        if self.failures.setdefault(failure.key, failure) is not failure:
            self._rename(failure)
        case = failure.case
        if cases is not None and (test or attempt.target):
            key = (attempt.target, attempt.shard, test, 0)
            while (case := cases.get(key, NO_CASE)).failures and (last := case.failures[-1]).attempt is attempt:
                if (test and _is_retry(failure, last, repeats)) or key[3] > 8:
                    break
                key = (*key[:3], key[3] + 1)
            if case is NO_CASE:
                case = cases[key] = Case()
        elif case is NO_CASE:
            case = Case()
        failure.case = case
        for earlier in case.failures:
            if earlier.group is group:
                break
        else:
            group.rows.append(failure)
        case.failures = with_added(case.failures, failure) if case.failures else (failure,)
        attempt.failures = with_added(attempt.failures, failure) if attempt.failures else (failure,)
        group.count += 1
        if test is not None:
            self.tests[failure.status] += 1

    def _rename(self, failure: Failure) -> None:
        """Enter a failure whose id is taken, as it is in the second copy of a log."""
        first, copies = failure.key, 0
        while failure.key in self.failures:
            copies += 1 if copies < 8 else len(self.failures)
            failure.key = short_hash(f"{spelled(first)} {copies}".encode())
        self.failures[failure.key] = failure

    def retract(self, failures: list[Failure]) -> None:
        """Take back failures that later text showed to be echoes, or no failures."""
        gone = {failure for failure in failures if self.failures.get(failure.key) is failure}
        self.retractions += bool(gone)
        for failure in gone:
            del self.failures[failure.key]
            failure.case.failures = [other for other in failure.case.failures if other is not failure]
            failure.group.count -= 1
            if failure.test is not None:
                self.tests[failure.status] -= 1
        for attempt in {failure.attempt for failure in gone}:
            attempt.failures = [failure for failure in attempt.failures if failure not in gone]
        for group in {failure.group for failure in gone}:
            if len(gone) <= _FEW:  # thousands of small logs may each take one back, so the rows are not all revisited
                for row in (failure for failure in gone if failure.group is group):
                    _replace_row(group, row)
                continue
            firsts = (next((f for f in row.case.failures if f.group is group), None) for row in group.rows)
            group.rows = [failure for failure in firsts if failure]

    def drop(self, attempts: set[IndexedAttempt]) -> None:
        self.retract([failure for attempt in attempts for failure in attempt.failures])
        self.retractions += 1
        for attempt in attempts:
            self.target_attempts -= attempt.target is not None
            for status, count in attempt.counts.items():
                self.tests[status] -= count
            self.unlisted.subtract(attempt.unlisted or {})
        for file in {attempt.file for attempt in attempts}:
            file.attempts = [attempt for attempt in file.attempts if attempt not in attempts]
        if attempts.issuperset(self.attempts[-len(attempts) :]) and attempts:
            del self.attempts[-len(attempts) :]
        else:
            self.attempts = [attempt for attempt in self.attempts if attempt not in attempts]
