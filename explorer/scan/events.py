"""What the runners report while they read a piece of a log. Every offset is a raw one."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from operator import attrgetter
from typing import NamedTuple

from explorer.model.evidence import Symptom
from explorer.model.runs import STATUS_CODES, Span
from explorer.scan.durations import Durations
from explorer.scan.pages import Pages

FORKED_ROWS = 1 << 48
"""Where a run's rows are counted from in a piece that does not know how many came before it."""


@dataclass(slots=True, eq=False)
class Run:
    """A Bazel attempt, or one invocation of an outermost runner."""

    runner: str
    start: int
    stream: str = ""
    target: str | None = None
    shard: int | None = None
    shards: int | None = None
    run: int | None = None
    on_disk: bool = False
    """It is a test.log, not the console's copy of one."""
    end: int = 0
    ending: str = "running"
    """`finished` when the runner printed its end, `timeout`, `unfinished`, or `running`."""
    repeats: bool = False
    """A test may be executed more than once in it."""
    totals: dict[str, int] | None = None
    unlisted: dict[str, int] | None = None
    rows: int = 0
    failures: int = 0
    died_in_test: bool = False
    last: int = 0
    """The end of the last text that a runner accounted for."""
    inner: dict[str, Inner] | None = None
    """By stream, what ran inside the current entry of a harness such as CTest."""


@dataclass(slots=True)
class Inner:
    tests: int = 0
    failures: int = 0
    name: bytes = b""


class Keep(IntEnum):
    """What a draft needs in order to become a failure."""

    ALWAYS = 0
    EVIDENCE = 1
    CRASH = 2
    SUSPECT = 3
    """It is an attempt with no failed test, so its target's verdict decides."""
    LOOSE = 4
    """Evidence, and a log in which no runner follows."""


@dataclass(slots=True, eq=False)
class Draft:
    """A failure whose text has been located but not yet read."""

    run: Run | None
    runner: str
    test: str | None
    status: str
    spans: list[Span]
    stream: str
    fallback: Symptom
    """Its symptom when its text holds no evidence."""
    ordinal: int = 0
    """How many of its run's other rows come before it."""
    seconds: float | None = None
    keep: Keep = Keep.ALWAYS
    reports: list[Span] | None = None
    """The part of its text that is the runner's own report, where that can be told from the test's output."""
    reported: bool = False
    """A late report has been joined to it."""
    section: str = ""
    """The part of its runner's output that will hold that report."""
    listed: tuple[Span, str] | None = None
    """Its line in a closing list, and what that line adds to its name."""
    final: bool = False
    """`fallback` is its symptom whatever its text holds."""
    repeats: bool = False
    """Its run had repeated a test by then. What the run does later must not count, since a piece may end before it."""

    def __reduce__(self) -> tuple[type[Draft], tuple[object, ...]]:
        """Those that await their reports are packed again and again, and by name that takes four times as long."""
        return Draft, _DRAFT_FIELDS(self)


_DRAFT_FIELDS = attrgetter(*Draft.__slots__)


class Failures(NamedTuple):
    """Those of a run that waited for their reports."""

    run: Run
    drafts: Pages[Draft]


class Rows:
    """Tests that need no record of their own, in columns."""

    __slots__ = ("names", "statuses", "times")

    def __init__(self) -> None:
        self.names: list[bytes] = []
        self.statuses = bytearray()
        self.times: list[bytes] = []
        """In milliseconds; empty where the log gives none."""

    def counts(self) -> dict[str, int]:
        codes = self.statuses
        if codes.count(STATUS_CODES["passed"]) == len(codes):
            return {"passed": len(codes)} if codes else {}
        return {status: count for status, code in STATUS_CODES.items() if (count := codes.count(code))}


@dataclass(slots=True)
class Passes:
    """Bazel's lines for targets that passed. They are counted, and taken apart only when they are listed."""

    lines: list[bytes] = field(default_factory=list)
    count: int = 0
    spans: list[Span] = field(default_factory=list)
    """Text that holds nothing but such lines."""

    def add(self, lines: bytes) -> None:
        self.lines.append(lines)
        self.count += lines.count(b" PASSED in ")


class Verdict(NamedTuple):
    """Bazel's word on a target that did not simply pass."""

    target: str
    status: str
    seconds: float | None
    span: Span
    failed_tries: int | None = None


class Hint(NamedTuple):
    """A progress line that says an attempt or a target failed. It stands in for a missing summary."""

    target: str
    status: str
    shard: int | None
    shards: int | None
    run: int | None
    span: Span
    whole: bool
    signal: Symptom | None = None
    """The crash that it names."""


class BuildError(NamedTuple):
    draft: Draft
    place: str
    """The label that it names, else the folder of its BUILD file."""


class BuildEnd(NamedTuple):
    totals: dict[str, int] | None


class BuildStopped(NamedTuple):
    """Bazel says that the build did not complete."""


class StreamingBegan(NamedTuple):
    """The coming Bazel build prints its tests' output with no banners."""


class LoneFooter(NamedTuple):
    """The end of a Bazel attempt that had no banner."""

    offset: int
    retried: bool
    """A banner follows at once, as in a retry."""


class Note(NamedTuple):
    """Something the user should know about a log."""

    kind: str
    """`cut`, `totals` and `unread` mean that results may be missing. `outside` counts a stray traceback."""
    text: str
    offset: int


class ExitStatus(NamedTuple):
    """What a test.xml or a test.cache_status says of the test.log beside it."""

    failed: bool
    verdict: str | None = None
    """Bazel's own, which only the latter has. A runner writes its XML before it knows its exit status."""


class EarlierTimes(NamedTuple):
    """The times of tests whose rows were reported in earlier pieces."""

    attempt: tuple[int, str, str]
    """Its start, stream and runner."""
    durations: Durations
    reach: int
    """How many of its rows before this piece they may belong to."""


class ShownEarly(NamedTuple):
    """The last so many failures still await their reports. They stand until their key is `Withdrawn`."""

    key: int
    failures: int


class Withdrawn(NamedTuple):
    key: int


_OfBazel = Verdict | Hint | BuildEnd | BuildStopped | StreamingBegan | LoneFooter | ExitStatus
Statement = _OfBazel | EarlierTimes | ShownEarly | Withdrawn | Note
"""The events that go to the resolver as they are."""
Event = Run | Draft | Failures | Passes | BuildError | Statement


class Records:
    """The events of one piece, in order."""

    def __init__(self) -> None:
        self.events: list[Event] = []
        self.tests: dict[Run, Rows] = {}

    def touch(self, run: Run) -> Rows:
        """Announce a run, once in each piece that it reaches, and return its rows."""
        rows = self.tests.get(run)
        if rows is None:
            rows = self.tests[run] = Rows()
            self.events.append(run)
        return rows

    def forget(self, run: Run) -> None:
        del self.tests[run]
        self.events.remove(run)

    def add_tests(self, run: Run, names: Sequence[bytes], status: str, times: Sequence[bytes]) -> None:
        rows, count = self.tests.get(run) or self.touch(run), len(names)
        rows.names += names
        rows.statuses += STATUS_CODES[status] * count
        rows.times += times
        run.rows += count

    def add_times(self, run: Run, durations: Durations, reach: int) -> None:
        """Give times to the last `reach` rows of a run, some of which may lie in earlier pieces."""
        rows = self.touch(run)
        fill_times(durations, rows.names, rows.times, reach)
        if durations and reach > len(rows.names):
            self.events.append(EarlierTimes((run.start, run.stream, run.runner), durations, reach - len(rows.names)))

    def add_failure(self, draft: Draft) -> None:
        if (run := draft.run) is not None:
            if run not in self.tests:
                self.touch(run)
            run.failures, draft.repeats = run.failures + 1, run.repeats
        self.events.append(draft)

    def add_failures(self, failures: Failures) -> None:
        if failures.drafts:
            self.touch(failures.run)
            self.events.append(failures)

    def drafts(self, since: int = 0) -> Iterator[Draft]:
        """Yield the failures among the events from some place on."""
        for event in self.events[since:]:
            if isinstance(event, Draft):
                yield event
            elif isinstance(event, Failures):
                yield from event.drafts

    def passed_targets(self) -> Passes:
        if not self.events or not isinstance(last := self.events[-1], Passes):
            self.events.append(last := Passes())
        return last


def milliseconds(seconds: float | None) -> bytes:
    return b"" if seconds is None else b"%.10g" % (seconds * 1000)


def fill_times(durations: Durations, names: Sequence[bytes], times: list[bytes], reach: int) -> None:
    """Use up durations on those of the last `reach` rows that have no time, latest first."""
    for row in reversed(range(max(0, len(names) - reach), len(names))):
        if not durations:
            return
        times[row] = times[row] or milliseconds(durations.take(names[row].decode(errors="replace")))
