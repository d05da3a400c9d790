"""The rows of the index's tables. Each type's fields are its table's columns.

A row's id is its file's number, and then a count within that file. So ids are in log order, and the rows of a file, or
of its tail, are one range.
"""

import struct
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import lru_cache
from itertools import starmap
from typing import Any, NamedTuple

import orjson

from explorer.model.problems import Strand
from explorer.model.runs import Span

FILE_BITS = 32
TREES = (1 << 30) << FILE_BITS
"""The first id of the rows that follow from a whole bazel-testlogs tree, and so belong to no file."""
_SPAN = struct.Struct("=qq")

# An attempt's origin
PRINTED, ON_DISK, STAND_IN = range(3)
"""A stand-in is the attempt of a failure that left no output."""

JOB = "job"
"""The runner of the failures that no test runner printed. Their `ordinal` is their place among those of their file."""

# A failure's role. All but the first are looked at again whenever their target is judged.
CERTAIN, STACKLESS, SUSPECT, WEAK_SUSPECT, BUILD_ERROR, DERIVED = range(6)


def ids_of_file(some_id: int) -> tuple[int, int]:
    """Return the first and the last id that the rows of one file may have."""
    first = some_id >> FILE_BITS << FILE_BITS
    return first, first + (1 << FILE_BITS) - 1


def as_json(value: object) -> str:
    """Return the text of a column that holds a list or some counts. Equal counts give equal texts."""
    return orjson.dumps(value, option=orjson.OPT_SORT_KEYS).decode()


@lru_cache(1024)
def _with_more(stored: str, status: str, count: int) -> str:
    counts = orjson.loads(stored)
    return as_json(counts | {status: counts.get(status, 0) + count})


def pack_spans(spans: Sequence[Span]) -> bytes:
    return _SPAN.pack(*spans[0]) if len(spans) == 1 else b"".join(starmap(_SPAN.pack, spans))


def unpack_spans(packed: bytes) -> tuple[Span, ...]:
    return tuple(_SPAN.iter_unpack(packed))


@dataclass(slots=True)
class FileRow:
    id: int
    key: bytes
    """Its input, and its name there."""
    stamp: str = ""
    """Changes with its content. Empty until it has been read to its end."""
    size: int = 0
    fingerprint: int | None = None
    dialect: bytes | None = None
    kind: str | None = None
    error: str | None = None
    warnings: str = "[]"
    incomplete: bool = False
    """Results may be missing: it was cut, or its totals disagree."""
    unfinished: bool = False
    """A run or a build was still open at its end."""
    checkpoint: bytes | None = None


class BuildRow(NamedTuple):
    id: int
    """That of a bazel-testlogs tree is negative, and follows from its folder."""
    number: int
    console: bool = False
    streamed: bool = False
    twin: int | None = None
    """For a tree, the console build that it repeats."""
    mixed: str | None = None
    """For a tree, the targets whose logs come from more than one build."""


@dataclass(slots=True)
class AttemptRow:
    id: int
    build: int
    runner: str
    start: int
    stop: int
    target: str | None = None
    shard: int | None = None
    shards: int | None = None
    run: int | None = None
    number: int | None = None
    origin: int = PRINTED
    ending: str = "running"
    accounted: int = 0
    """The end of the last text that a runner accounted for."""
    repeats: bool = False
    exit_failed: bool | None = None
    """On disk: whether the files beside it say that it failed."""
    recorded: str | None = None
    """On disk: Bazel's own verdict on the last attempt of a shard."""
    status: str = "running"
    verdict: str | None = None
    failures: int = 0
    timeouts: int = 0
    passes: int = 0
    """Its tests that are not failures. They are packed in `blocks`."""
    tests: int = 0
    counts: str = "{}"
    totals: str = "null"
    unlisted: str = "{}"
    blocks: bytes = b""

    def count_tests(self, status: str, count: int) -> None:
        self.counts, self.tests = _with_more(self.counts, status, count), self.tests + count

    def count_failures(self, status: str, named: bool, count: int = 1) -> None:
        self.failures += count
        self.timeouts += count * (status == "timeout")
        if named:
            self.counts, self.tests = _with_more(self.counts, status, count), self.tests + count


@dataclass(slots=True)
class FailureRow:
    id: int
    attempt: int
    role: int
    counted: bool
    """Whether it is a failure at all. One that awaits its target's verdict, or was overruled by it, is not."""
    key: int
    """Its public id, as a number."""
    test: str | None
    status: str
    runner: str
    stream: str
    message: str
    seconds: float | None
    spans: bytes
    digest: int
    group_id: int
    source_file: str | None = None
    source_line: int | None = None
    ordinal: int = 0
    """How many of its attempt's passes come before it."""
    repeats: bool = False
    strand: int | None = None
    """None where its group is its strand."""
    arguments: str = ""
    """The values of its parameters that its report prints."""
    case_id: int | None = None
    """The first try of its case, unless it is that try."""
    tries: int = 1
    alike: int = 1
    last_number: int = 0
    is_row: bool = True
    retries: str = "single"
    made_good: bool = False


class TargetRow(NamedTuple):
    id: int
    build: int
    name: str | None
    """None for several targets: those packed in `blocks`, or those that Bazel counts and does not name."""
    status: str
    weight: int = 1
    printed: bool = False
    """The status is Bazel's own word, which lies between `start` and `stop`."""
    start: int = 0
    stop: int = 0
    seconds: float | None = None
    failed_tries: int | None = None
    blocks: bytes | None = None


class HintRow(NamedTuple):
    """A progress line that says an attempt, or a `whole` target, failed."""

    id: int
    build: int
    target: str
    status: str
    shard: int | None
    shards: int | None
    run: int | None
    start: int
    stop: int
    whole: bool
    group_id: int
    message: str
    """These two are the symptom of its target, if the log holds no output of that."""


class MarkRow(NamedTuple):
    """A line that says that a step began or failed, or that a job ended."""

    id: int
    says: str
    start: int
    stop: int
    line: str
    command: str
    status: int | None


class JobErrorRow(NamedTuple):
    """A failure outside any test run, which counts unless its step or its job turns out to have passed."""

    id: int
    start: int
    last_words: bool
    key: int
    status: str
    message: str
    spans: bytes
    digest: int
    group_id: int
    source_file: str | None
    source_line: int | None


class GroupRow(NamedTuple):
    id: int
    title: str
    kind: str
    reason: str


class BodyRow(NamedTuple):
    """The packed names of one batch's passing tests and targets."""

    id: int
    data: bytes


Row = (
    FileRow
    | BuildRow
    | AttemptRow
    | FailureRow
    | TargetRow
    | HintRow
    | MarkRow
    | JobErrorRow
    | GroupRow
    | Strand
    | BodyRow
)
TABLES: dict[type[Any], str] = {
    FileRow: "files",
    BuildRow: "builds",
    AttemptRow: "attempts",
    FailureRow: "failures",
    TargetRow: "targets",
    HintRow: "hints",
    MarkRow: "marks",
    JobErrorRow: "job_errors",
    GroupRow: "groups",
    Strand: "strands",
    BodyRow: "bodies",
}
REFERENCES = ("id", "build", "attempt", "case_id", "twin")
"""The columns that hold the id of a row."""


def columns_of(kind: type[Row]) -> tuple[str, ...]:
    return kind._fields if issubclass(kind, tuple) else tuple(field.name for field in fields(kind))
