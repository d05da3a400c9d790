"""What ran, and what failed: files, targets, attempts, tests, failures and groups.

These records are frozen copies of what the index held when they were asked for. Counts that grow while a log is read
take no part in their equality.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

Span = tuple[int, int]
"""Half-open byte offsets in a file, after decompression and before any other change."""

FAILING = ("failed", "error", "crashed", "timeout")
STATUS_CODES = {"passed": b"p", "skipped": b"s", "xfailed": b"x", "xpassed": b"X", "running": b"r"}
"""The statuses of tests that are not failures, one byte each."""
TEST_STATUSES = (*FAILING, *STATUS_CODES)
FAILING_TARGETS = ("failed", "timeout", "build_failed", "flaky")
TARGET_STATUSES = (*FAILING_TARGETS, "no_status", "skipped", "passed")
TABLE_KINDS = ("results", "profile", "records", "json")
"""The kinds of file that open as a table."""


@dataclass(frozen=True, slots=True)
class LogFile:
    path: str
    """As the user would write it. An archive's member follows the archive's path."""
    size: int = field(compare=False)
    kind: str | None = field(default=None, compare=False)
    """The outermost runner, one of `TABLE_KINDS`, or `text`. None until it is read, and when it is skipped."""
    skipped: str | None = field(default=None, compare=False)
    warnings: tuple[str, ...] = field(default=(), compare=False)


@dataclass(frozen=True, slots=True)
class Attempt:
    """One execution of a Bazel shard or, with no target, one invocation of another runner."""

    file: LogFile
    build: int
    runner: str
    span: Span
    target: str | None = None
    shard: int | None = None
    shards: int | None = None
    run: int | None = None
    number: int | None = None
    status: str = "passed"
    """`passed`, `failed`, `timeout`, `running` or `no_status`."""
    verdict: str | None = None
    """Its target's status."""
    counts: Mapping[str, int] = field(default_factory=dict, compare=False)
    """Its tests, by status."""
    totals: Mapping[str, int] | None = field(default=None, compare=False)
    """What the runner itself counted, which includes tests shown only as dots."""
    failures: int = field(default=0, compare=False)
    row: int = 0
    """Its place in the index, by which the workspace is asked about it."""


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


@dataclass(frozen=True, slots=True)
class Group:
    """Failures with one symptom."""

    id: str
    title: str
    kind: str
    """The `Symptom.kind` of its members."""
    reason: str
    """Why its members were joined."""
    count: int = field(default=0, compare=False)
    """Executions, retries included."""
    distinct: int = field(default=0, compare=False)
    """Cases, in which the tries of one failure count once."""
    status: str = field(default="failed", compare=False)
    """That of one of its members."""


@dataclass(frozen=True, slots=True)
class Failure:
    id: str
    test: str | None
    status: str
    """One of `FAILING`, or `build_failed`."""
    attempt: Attempt
    """Where it happened. A target that left no output has one with no `number`."""
    runner: str
    """The innermost runner, such as `gtest` inside Bazel."""
    group: Group
    spans: tuple[Span, ...]
    message: str
    stream: str = ""
    """The line tag that its text carries in an interleaved log, or ""."""
    seconds: float | None = None
    digest: int = 0
    """Equal for two failures that compared the same values."""
    location: tuple[str, int] | None = None
    """The source file and line of a build error."""
    case: int = 0
    """Equal for the tries of one failure within one build, which screens fold into a row marked ×N."""
    tries: int = 1
    alike: int = 1
    """How many of the tries show its symptom."""
    last_number: int = 0
    """The number of the last attempt among the tries, where there are several."""
    is_row: bool = True
    """It is the first of its case to show its symptom, so it stands for the case in its group."""
    retries: str = "single"
    """What the tries say together: `single`, `identical`, `values_differ`, `error_differs` or `flaky`."""
    made_good: bool = False
    """A retry passed. A pass in another run, or in another GoogleTest iteration, is no retry."""
    row: int = 0
    """Its place in the index."""

    @property
    def label(self) -> str:
        """What to call it: its test, else its target, else its place in the source, else its file."""
        place = self.location and f"{self.location[0]}:{self.location[1]}"
        return self.test or self.attempt.target or place or self.attempt.file.path
