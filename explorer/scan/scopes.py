"""The state that runners share while a log is scanned: the open scopes of each stream.

This runs for every marker. Plain loops and comparisons stand where `any` and `max` would, and the usual case comes
first: with GoogleTest's trailer in bulk, that was measured to save a fifth of the scan of a Bazel log.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import ClassVar, Protocol, TypeVar, cast

from explorer.model.evidence import Symptom
from explorer.model.runs import STATUS_CODES
from explorer.scan import fallbacks
from explorer.scan.cursor import Cursor
from explorer.scan.events import Draft, Inner, Keep, Note, Records, Run
from explorer.scan.tallies import Tallies

TAIL = 64 << 10
"""How much text after a finished run, or before a run that was cut, is searched for a failure."""


class Level(IntEnum):
    """How scopes nest, outermost first: a CI job, a Bazel attempt, a CTest or lit run, a runner of test cases."""

    JOB, ATTEMPT, ENTRY, CASES = range(4)


_ATTEMPT, _CASES = Level.ATTEMPT, Level.CASES  # looking a member up costs more than the comparison that needs it

Handler = Callable[["Scan", int], int]
"""Takes a marker's offset. Returns the offset up to which it used the text, or 0 when the marker is not its own."""
Markers = tuple[tuple[bytes, Handler], ...]
ScopeT = TypeVar("ScopeT", bound="Scope")


class _ScopeLookup(Protocol):
    def __call__(self, kind: type[ScopeT], /) -> ScopeT | None: ...


class Scope:
    """A runner that has begun and not ended. It outlives windows and moves between processes, so it holds no text."""

    NAME: str
    LEVEL: Level = Level.CASES
    STAND_IN: ClassVar[bool] = False
    """It holds what no runner does, so it accounts for no text and does not show that the log has a runner."""
    INSIDE: Markers = ()
    """Markers too common to look for until the scope is open."""

    APART: ClassVar[bool] = False
    """Its markers were chosen with no regard to others, so like announcements they neither hide nor are hidden."""
    TALLIES: ClassVar[type[Tallies]] = Tallies
    run: Run

    def __init__(self, start: int) -> None:
        self.start = start
        self.tallies = self.TALLIES()
        self.owns_run = False
        self.stream = ""
        self.quoting = False
        """It is printing reports, in which other runners' markers are only quoted."""
        self.ended = False
        """It has printed its totals. It stays open for its trailer, until something else begins."""
        self.listens = False
        """It may have said all that it will, or is closed, so other runners' announcements count."""
        self.displaced = -1
        """Where another runner began beside it. If it says no more, that is where it died."""

    def can_fork(self) -> bool:
        """Say whether a later piece may be read from a copy of it with empty tallies."""
        return True

    def close(self, scan: Scan, end: int, why: str) -> None:
        """Report what is still held. `why` is `died`, `timeout`, `cut` or `running`."""

    def is_reporting(self) -> bool:
        """Say whether it is printing the reports of the failures that wait."""
        return self.quoting

    def fallback_of(self, draft: Draft, why: str) -> Symptom:
        """Return the symptom of a waiting failure that shows none. `why` is as for `close`, or `finished`."""
        if draft.reported or why == "finished":
            return draft.fallback
        return fallbacks.REPORT_AWAITED if why == "running" else fallbacks.REPORT_LOST


def running_cases(scopes: list[Scope]) -> Scope | None:
    """Return a runner of cases that is live. It stays so until it has `ended` or `listens`."""
    for scope in scopes:
        if scope.LEVEL is _CASES and not (scope.ended or scope.STAND_IN or scope.listens):
            return scope
    return None


@dataclass
class State:
    """All that a scan carries from one window to the next."""

    stacks: dict[str, list[Scope]] = field(default_factory=lambda: {"": []})
    resume: int = 0
    """Markers before this raw offset have been used."""
    floor: int = 0
    """Where a scope last began or ended, or a banner ended."""
    runner_seen: bool = False
    streamed: bool = False
    """Inside a Bazel build with --test_output=streamed."""

    def scopes(self) -> list[Scope]:
        """Return the open scopes of every stream."""
        return [scope for stack in self.stacks.values() for scope in stack]


class Scan(Cursor):
    """What a marker's handler sees."""

    def __init__(self, state: State, records: Records, *, bulk: bool = True) -> None:
        super().__init__(bulk=bulk)
        self.state, self.records = state, records
        self.stream = ""
        self.scopes = state.stacks[""]
        self.opened_at = -1
        """The raw offset of the marker that last opened a scope."""
        self.changed = True
        """Scopes were opened or closed since the markers were last chosen."""
        self._by_kind: dict[type[Scope], Scope] = {}
        self.find = cast(_ScopeLookup, self._by_kind.get)
        """Returns the open scope of a kind. An attempt also holds the lines of other streams."""
        self._list_kinds()

    def enter(self, stream: str) -> None:
        """Lines of a stream with no runner of its own belong to the main stream."""
        self.stream = stream
        self.scopes = self.state.stacks.get(stream) or self.state.stacks[""]
        self._list_kinds()

    # Scopes

    def _list_kinds(self) -> None:
        by_kind = self._by_kind
        by_kind.clear()
        for scope in self.scopes:
            by_kind.setdefault(type(scope), scope)
        if self.stream:
            for scope in self.state.stacks[""]:
                if scope.LEVEL == _ATTEMPT:
                    by_kind.setdefault(type(scope), scope)

    def live(self, kind: type[ScopeT]) -> ScopeT | None:
        """Return the open scope of a kind, unless it has printed its totals."""
        scope = self.find(kind)
        return None if not scope or scope.ended else scope

    @property
    def floor(self) -> int:
        """The raw offset before which all text is accounted for."""
        floor = self.state.floor
        for scope in self.scopes:
            if scope.ended and scope.run.last > floor:
                floor = scope.run.last
        return floor

    def quoted(self) -> bool:
        for scope in self.scopes:  # noqa: SIM110 (a generator takes four times as long, once for every run)
            if scope.quoting:
                return True
        return False

    def open(self, scope: ScopeT, run: Run | None = None) -> ScopeT:
        """Begin a scope in the current stream. It shares the run of a scope around it, unless given one."""
        state, stream, start = self.state, self.stream, scope.start
        if not scope.STAND_IN:
            if not state.runner_seen:
                state.runner_seen = self.changed = True
                self.close_all(start, "died")
            if start > state.floor:
                state.floor = start
        if own := state.stacks.get(stream):
            for old in own.copy():
                if old.ended or type(old) is type(scope):
                    self.close(old, start, "died")
                elif old.LEVEL == _CASES and old.owns_run and old.displaced < old.run.last:
                    old.displaced = start
        own = around = self.scopes
        if stream:
            own = self.scopes = state.stacks.setdefault(stream, [])
            around = state.stacks[""] + own
        host = None
        if run is None:
            for old in around:
                if scope.LEVEL > old.LEVEL and not old.ended:
                    host = old
        if host:
            scope.run = host.run
        else:
            scope.run, scope.owns_run = run or Run(scope.NAME, start, stream, last=start), True
            self.records.touch(scope.run)
        scope.stream, self.opened_at = stream, self.raw(self.at)
        own.append(scope)
        if stream:
            self._list_kinds()
        else:
            self._by_kind[type(scope)] = scope
        if scope.INSIDE:
            self.changed = True
        return scope

    def hand_over(self, old: Scope, new: ScopeT) -> ScopeT:
        """Let a scope continue the run of another, which ends without a report."""
        stack = self.state.stacks[old.stream]
        stack[stack.index(old)], old.listens = new, True
        new.run, new.owns_run, new.stream = old.run, old.owns_run, old.stream
        self.changed = bool(old.INSIDE or new.INSIDE)
        self._list_kinds()
        return new

    def close(self, scope: Scope, end: int, why: str) -> None:
        state = self.state
        if not (stack := state.stacks.get(scope.stream)) or scope not in stack:
            return
        if scope.displaced >= scope.run.last and why != "running":
            end, why = scope.displaced, "died"
        if end < scope.start:
            end = scope.start
        scope.close(self, end, why)
        stack.remove(scope)
        scope.listens = True
        if end > state.floor and not scope.STAND_IN:
            state.floor = end
        if scope.owns_run:
            self._end_run(scope, end, why)
        if scope.INSIDE:
            self.changed = True
        if scope.stream and not stack:
            del state.stacks[scope.stream]
            self.enter(self.stream)
        else:
            self._list_kinds()

    def close_inside(self, outer: Scope, end: int, why: str, stream: str | None = None) -> bool:
        """End the scopes that share the run of `outer`, or only those of its own stream and of one other.

        Return whether there were any, and all had printed their totals.
        """
        finished = None
        for tag, stack in self.state.stacks.copy().items():
            if stream is None or tag in (stream, outer.stream):
                for scope in stack[::-1]:
                    if scope is not outer and scope.run is outer.run and scope.LEVEL > outer.LEVEL:
                        finished = scope.ended and finished is not False
                        self.close(scope, end, why)
        return bool(finished)

    def close_all(self, end: int, why: str) -> None:
        """End every scope, outermost first, since that one knows why the others ended."""
        for scope in sorted(self.state.scopes(), key=lambda s: s.LEVEL):
            self.close(scope, end, why)

    def _end_run(self, scope: Scope, end: int, why: str) -> None:
        run = scope.run
        self.records.touch(run)
        if scope.LEVEL == _ATTEMPT:
            return
        run.end = end
        if scope.STAND_IN:
            run.ending = "finished"
            return
        run.ending = "finished" if scope.ended else "running" if why == "running" else "unfinished"
        if scope.ended:
            run.end = max(run.last, run.start)
        if why != "running" and not run.died_in_test:
            if end > run.last:
                self.died_outside(scope, min(end, run.last + TAIL) if scope.ended else end, Keep.CRASH)
            if not scope.ended:
                self.note("cut", f"a {scope.NAME} run stops before its end: the log was cut, or the process died", end)

    def died_outside(self, scope: Scope, end: int, keep: Keep, status: str = "error") -> None:
        """Offer the text after the last test as a failure with no test."""
        run, fallback = scope.run, fallbacks.TIMED_OUT if status == "timeout" else fallbacks.NO_TEST_FAILED
        span = (run.last if run.last < end else end, end)
        self.records.events.append(
            Draft(run, run.runner, None, status, [span], scope.stream, fallback, run.rows, keep=keep)
        )

    def explain_deaths(self, since: int, cause: Symptom) -> None:
        """Give what a harness says killed a process to the deaths among the latest events, which know no cause."""
        for draft in self.records.drafts(since):
            if draft.fallback in (fallbacks.CRASHED, fallbacks.NO_TEST_FAILED):
                draft.fallback = cause

    # Results

    def add(self, scope: Scope, name: bytes, status: str, time: bytes = b"") -> None:
        rows = self.records.tests.get(run := scope.run) or self.records.touch(run)
        rows.names.append(name)
        rows.statuses += STATUS_CODES[status]
        rows.times.append(time)
        run.rows += 1
        scope.tallies.count(status)
        if run.inner is not None:
            self._count_inner(scope, 1, name)

    def add_all(self, scope: Scope, names: Sequence[bytes], times: Sequence[bytes] = (), codes: bytes = b"") -> None:
        """Report tests that passed or, with `codes`, that have those of `STATUS_CODES`."""
        rows, codes = self.records.touch(scope.run), codes or STATUS_CODES["passed"] * len(names)
        rows.names += names
        rows.statuses += codes
        rows.times += times or [b""] * len(names)
        scope.run.rows += len(names)
        for status, code in STATUS_CODES.items():
            if code in codes:
                scope.tallies.count(status, codes.count(code))
        self._count_inner(scope, len(names), names[-1])

    def _count_inner(self, scope: Scope, count: int, name: bytes, failures: int = 0) -> None:
        if scope.run.inner is not None and scope.LEVEL == _CASES:
            inner = scope.run.inner.setdefault(scope.stream, Inner())
            inner.tests, inner.failures, inner.name = inner.tests + count, inner.failures + failures, name

    def draft(
        self,
        scope: Scope,
        name: bytes | None,
        status: str,
        start: int,
        end: int,
        fallback: Symptom = fallbacks.NO_MESSAGE,
    ) -> Draft:
        test = None if name is None else name.decode("utf-8", "replace")
        spans = [(start, end if end > start else start)]
        return Draft(scope.run, scope.NAME, test, status, spans, scope.stream, fallback, scope.run.rows)

    def fail(self, scope: Scope, draft: Draft) -> None:
        self.records.add_failure(draft)
        self.count_failure(scope, draft)

    def count_failure(self, scope: Scope, draft: Draft) -> None:
        if draft.test is not None:
            scope.tallies.count("failed")
        if scope.run.inner is not None and draft.keep is Keep.ALWAYS:
            self._count_inner(scope, 1, (draft.test or "").encode(), 1)

    def interrupted(self, scope: Scope, name: bytes, start: int, end: int, why: str) -> None:
        """Report the test that was running when its scope ended."""
        if why == "running":
            self.add(scope, name, "running")
            return
        fallback = {"timeout": fallbacks.TIMED_OUT, "cut": fallbacks.CUT}.get(why, fallbacks.CRASHED)
        self.fail(scope, self.draft(scope, name, "timeout" if why == "timeout" else "crashed", start, end, fallback))
        scope.run.died_in_test = True

    def note(self, kind: str, text: str, offset: int) -> None:
        self.records.events.append(Note(kind, text, offset))

    def no_beginning(self, scope: Scope) -> None:
        self.note("cut", f"a {scope.NAME} run has no beginning: the log was cut", scope.start)

    def failed_anyway(self, scope: Scope, why: str, offset: int) -> None:
        """Warn of a run that its runner failed for something that is not counted as a failure."""
        if scope.owns_run and not scope.run.failures:
            self.note("totals", f"{scope.NAME} failed a run in which no test failed: {why}", offset)

    def check_totals(
        self, scope: Scope, totals: dict[str, int], offset: int, *, uncounted: int = 0, all_passes: bool = True
    ) -> None:
        """Compare a runner's own totals with what was read.

        `uncounted` failures were folded into other rows. With `all_passes`, a log that names one pass names them all.
        """
        run = scope.run
        stated = {status: totals[status] for status in totals if totals[status]}
        if stated == scope.tallies.counts and run.totals is None and not uncounted:
            run.totals = stated
            return
        run.totals, run.unlisted = run.totals or {}, run.unlisted or {}
        for status, count in totals.items():
            if count:
                run.totals[status] = run.totals.get(status, 0) + count
            if status == "failed":
                count += totals.get("error", 0) - uncounted
            if status == "error" or count == (read := scope.tallies.counts.get(status, 0)):
                continue
            if count > read:
                run.unlisted[status] = run.unlisted.get(status, 0) + count - read
            # Passes are often only dots, and a skipped module has no row; but every failure is named.
            if read > count or status == "failed" or (status == "passed" and read and all_passes):
                self.note("totals", f"{scope.NAME} counts {count:,} {status}, but the log names {read:,}", offset)
