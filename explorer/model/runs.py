"""What ran, and what failed: files, targets, attempts, tests, failures and groups.

These records refer to each other in cycles, so none has a repr that shows its fields.
"""

from __future__ import annotations

import struct
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import starmap
from typing import NamedTuple

Span = tuple[int, int]
"""Half-open byte offsets in a file, after decompression and before any other change."""
_SPAN, _NUMBERS, _WITH_SPAN = struct.Struct("=qq"), struct.Struct("=Iq"), struct.Struct("=Iqqq")
_OFFSET_BITS = 46

FAILING = ("failed", "error", "crashed", "timeout")
TEST_STATUSES = (*FAILING, "passed", "skipped", "xfailed", "xpassed", "running")
FAILING_TARGETS = ("failed", "timeout", "build_failed", "flaky")
TARGET_STATUSES = (*FAILING_TARGETS, "no_status", "skipped", "passed")
TABLE_KINDS = ("results", "profile", "records", "json")
"""The kinds of file that open as a table."""


@dataclass(slots=True, eq=False, repr=False)
class LogFile:
    path: str
    """As the user would write it. An archive's member follows the archive's path."""
    size: int
    kind: str | None = None
    """The outermost runner, one of `TABLE_KINDS`, or `text`. None until it is read, and when it is skipped."""
    skipped: str | None = None
    warnings: list[str] = field(default_factory=list)
    attempts: list[Attempt] = field(default_factory=list)


class Attempt:
    """One execution of a Bazel shard or, with no target, one invocation of another runner."""

    __slots__ = (
        *("_span", "build", "counts", "failures", "file", "number", "run", "runner", "shard", "shards", "status"),
        *("target", "totals"),
    )

    def __init__(
        self,
        file: LogFile,
        build: int,
        runner: str,
        span: Span,
        target: str | None = None,
        shard: int | None = None,
        shards: int | None = None,
        run: int | None = None,
        number: int | None = None,
        status: str = "passed",
    ) -> None:
        self.file, self.build, self.runner = file, build, runner
        self.target, self.shard, self.shards = target, shard, shards
        self.run, self.number, self.span = run, number, span
        self.status = status
        """`passed`, `failed`, `timeout`, `running` or `no_status`."""
        self.counts: dict[str, int] = {}
        """Its tests that did not fail, by status."""
        self.totals: dict[str, int] | None = None
        """What the runner itself counted, which includes tests shown only as dots."""
        self.failures: Sequence[Failure] = ()

    @property
    def span(self) -> Span:
        length, start = divmod(self._span, 1 << _OFFSET_BITS)
        return start, start + length

    @span.setter
    def span(self, span: Span) -> None:
        self._span = (span[1] - span[0]) << _OFFSET_BITS | span[0]


class Target(NamedTuple):
    name: str
    status: str
    build: int
    seconds: float | None = None


class Test(NamedTuple):
    name: str
    status: str
    seconds: float | None
    attempt: Attempt
    failure: Failure | None = None


def packed(spans: Sequence[Span], digest: int = 0, ordinal: int = 0) -> bytes:
    """Return a failure's numbers. A few gigabytes of logs hold a million spans, so none is kept as an object."""
    if len(spans) == 1:
        return _WITH_SPAN.pack(digest, ordinal, *spans[0])
    return _NUMBERS.pack(digest, ordinal) + b"".join(starmap(_SPAN.pack, spans))


def spelled(key: int) -> str:
    return f"{key:012x}"


def with_added(failures: Sequence[Failure], failure: Failure) -> Sequence[Failure]:
    """Most attempts and cases have a few failures, which a tuple holds in half the room of a list."""
    if isinstance(failures, list):
        failures.append(failure)
        return failures
    return (*failures, failure) if len(failures) < 8 else [*failures, failure]


class Failure:
    __slots__ = (
        "attempt",
        "case",
        "group",
        "key",
        "message",
        "numbers",
        "runner",
        "seconds",
        "status",
        "stream",
        "test",
    )

    def __init__(
        self,
        key: int,
        test: str | None,
        status: str,
        attempt: Attempt,
        runner: str,
        stream: str,
        message: str,
        seconds: float | None,
        numbers: bytes,
        group: Group,
        case: Case,
    ) -> None:
        self.key = key
        """Its id as a number, which takes half the room."""
        self.test, self.message = test, message
        self.seconds, self.group, self.case = seconds, group, case
        self.status = status
        """One of `FAILING`, or `build_failed`."""
        self.attempt = attempt
        """Where it happened. A target that left no output has one with no `number`."""
        self.runner = runner
        """The innermost runner, such as `gtest` inside Bazel."""
        self.stream = stream
        """The line tag that its text carries in an interleaved log, or ""."""
        self.numbers = numbers
        """Its spans, digest and ordinal, as `packed` gives them."""

    @property
    def id(self) -> str:
        return spelled(self.key)

    @property
    def spans(self) -> tuple[Span, ...]:
        return tuple(_SPAN.iter_unpack(self.numbers[_NUMBERS.size :]))

    @property
    def digest(self) -> int:
        """Equal for two failures that compared the same values."""
        return int(_NUMBERS.unpack_from(self.numbers)[0])

    @property
    def ordinal(self) -> int:
        """How many of its attempt's other tests come before it."""
        return int(_NUMBERS.unpack_from(self.numbers)[1])

    @property
    def label(self) -> str:
        """What to call it: its test, else its target, else its file."""
        return self.test or self.attempt.target or self.attempt.file.path


@dataclass(slots=True, eq=False, repr=False)
class Case:
    """The attempts of one failure within one build, which screens fold into a row marked ×N."""

    failures: Sequence[Failure] = ()


@dataclass(slots=True, eq=False, repr=False)
class Group:
    """Failures with one symptom."""

    id: str
    title: str
    kind: str
    """The `Symptom.kind` of its members."""
    reason: str
    """Why its members were joined."""
    rows: list[Failure] = field(default_factory=list)
    """For each case with this symptom, the first failure that shows it."""
    count: int = 0
    """Executions, retries included."""

    @property
    def distinct(self) -> int:
        return len(self.rows)
