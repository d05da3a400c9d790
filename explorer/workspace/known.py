"""Which of a run's failures are known, and which entries of the list have gone stale."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from explorer.model.problems import Problem
from explorer.model.runs import Failure, Group
from explorer.pacing import give_way
from explorer.resolve.ids import group_of
from explorer.resolve.retries import ENTRIES, UNREPORTED
from explorer.scan import fallbacks
from explorer.store.database import Store
from explorer.store.passes import passed_targets, passes_of
from explorer.store.problems import problem_of
from explorer.text import counted, one_line
from explorer.workspace.records import Records
from explorer.workspace.views import Detail

if TYPE_CHECKING:
    from explorer.workspace.known_file import Entry, KnownFile

CUT_GROUP = group_of(fallbacks.CUT).id
_FAILURES = f"""SELECT failures.id, test, target, message, group_id, attempt, coalesce(case_id, failures.id), is_row,
    {problem_of("coalesce(failures.strand, failures.group_id)")}
    FROM failures JOIN attempts ON attempts.id = attempt WHERE counted"""


class _Failure(NamedTuple):
    row: int
    test: str | None
    target: str | None
    message: str
    group: int
    attempt: int
    case: int
    is_row: bool
    problem: int


@dataclass(frozen=True)
class Known:
    """The failures that a list excuses. Without a list it is empty."""

    path: str = ""
    reasons: dict[int, str] = field(default_factory=dict)
    """By a failure's row in the index."""
    by_group: Counter[int] = field(default_factory=Counter)
    by_problem: Counter[int] = field(default_factory=Counter)
    """In these two, the tries of one failure count once."""
    targets: frozenset[str] = frozenset()
    """Those that hold a known failure, which explains why they failed."""
    warnings: tuple[str, ...] = ()

    @property
    def distinct(self) -> int:
        return self.by_group.total()

    @property
    def sentence(self) -> str:
        """How many are known, or nothing."""
        return f"{counted(self.distinct, 'known failure')}, listed in {one_line(self.path)}" if self.reasons else ""

    def reason(self, failure: Failure) -> str | None:
        return self.reasons.get(failure.row)

    def count_in(self, some: Group | Problem) -> int:
        return (self.by_group if isinstance(some, Group) else self.by_problem)[int(some.id, 16)] if self.reasons else 0

    def covers(self, some: Group | Problem) -> bool:
        return 0 < some.distinct <= self.count_in(some)

    def last(self, ids: list[int]) -> list[int]:
        """Move the known ones among some failures to the end."""
        return sorted(ids, key=self.reasons.__contains__) if self.reasons else ids


def find_known(listing: KnownFile, records: Records, detail: Callable[[Failure], Detail]) -> Known:
    """Hold every failure against a list."""

    def fits_message(entry: Entry, failure: _Failure) -> bool:
        # The index holds only a message's gist, so the log may have to be read.
        return entry.fits_message(failure.message) or any(
            entry.fits_message(each.group.title) or entry.fits_message(detail(each).message)
            for each in records.failures_at([failure.row])
        )

    failures = list(map(_Failure._make, records.store.query(_FAILURES)))
    # The test in which a log ends may be known only where the cut itself still fails a check.
    never = None if records.store.value("SELECT 1 FROM files WHERE incomplete") else CUT_GROUP
    reasons: dict[int, str] = {}
    in_use: set[Entry] = set()
    for failure in failures:
        give_way()
        for entry in listing.entries_for(failure.test, failure.target):
            in_use.add(entry)
            if failure.row not in reasons and failure.group != never and fits_message(entry, failure):
                reasons[failure.row] = entry.reason
    _excuse_echoes(failures, reasons)
    known = [failure for failure in failures if failure.row in reasons]
    return Known(
        listing.path,
        reasons,
        Counter(failure.group for failure in known if failure.is_row),
        Counter(problem for problem, _ in {(failure.problem, failure.case) for failure in known}),
        frozenset(failure.target for failure in known if failure.target),
        tuple(_warnings(listing, records.store, in_use)),
    )


def _excuse_echoes(failures: list[_Failure], reasons: dict[int, str]) -> None:
    """A try with no report has no message to fit, and a CTest entry only repeats its cases."""
    by_case = {each.case: reasons[each.row] for each in failures if each.row in reasons}
    for each in failures:
        if each.group in UNREPORTED and each.case in by_case:
            reasons.setdefault(each.row, by_case[each.case])
    by_attempt = {each.attempt: reasons[each.row] for each in failures if each.row in reasons}
    with_others = {each.attempt for each in failures if each.row not in reasons and each.group != ENTRIES}
    for each in failures:
        if each.group == ENTRIES and each.attempt in by_attempt and each.attempt not in with_others:
            reasons.setdefault(each.row, by_attempt[each.attempt])


def _passes(store: Store) -> Iterator[tuple[str | None, str | None]]:
    """Yield the tests that passed, each with its target."""
    for attempt, target, blocks in store.query("SELECT id, target, blocks FROM attempts WHERE passes"):
        for block in passes_of(store, attempt, blocks):
            give_way()
            yield from ((name, target) for at, name in enumerate(block.names) if block.statuses[at] in b"pX")


def _warnings(listing: KnownFile, store: Store, in_use: set[Entry]) -> Iterator[str]:
    def about(entry: Entry) -> str:
        return f"{listing.path}: the entry for {one_line(entry.name, 400)}"

    for entry in listing.expired:
        yield f"{about(entry)} expired on {entry.expires}, and excuses nothing"
    idle = [entry for entry in listing.entries if entry not in in_use and not entry.has_expired()]
    if not idle:
        return
    unused = type(listing)(listing.path, idle)
    passing = {entry for test, target in _passes(store) for entry in unused.entries_for(test, target)}
    # The tests of a target that passed are seldom printed.
    if of_targets := [entry for entry in idle if entry.target and entry not in passing]:
        passed = set(passed_targets(store))
        passing.update(entry for entry in of_targets if entry.target in passed)
    yield from (f"{about(entry)} is stale: its tests pass" for entry in idle if entry in passing)
