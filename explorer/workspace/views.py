"""The answers that a workspace gives."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from explorer.index.indexer import Progress as Progress
from explorer.model.evidence import Comparison, Frame, Trace
from explorer.model.runs import Failure
from explorer.source.dialect import Dialect
from explorer.source.reader import Location, Source

if TYPE_CHECKING:
    from explorer.model.mismatch import Finding, Mismatch


@dataclass(frozen=True, slots=True)
class Overview:
    targets: dict[str, int]
    tests: dict[str, int]
    unlisted: dict[str, int]
    """Tests that the runners counted but did not name, by status."""
    attempts: int
    builds: int
    failures: int
    distinct: int
    warnings: list[str]
    partial: bool
    unnamed_targets: dict[str, int] = field(default_factory=dict)
    """Targets that Bazel counted but did not name, by status."""
    incomplete: bool = False
    """Some log was cut or unreadable, or its totals disagree."""

    @property
    def all_tests(self) -> Counter[str]:
        return Counter(self.tests) + Counter(self.unlisted)

    @property
    def all_targets(self) -> Counter[str]:
        return Counter(self.targets) + Counter(self.unnamed_targets)


@dataclass(frozen=True, slots=True)
class Detail:
    """All that a failure's text shows."""

    failure: Failure
    message: str
    mismatches: list[Mismatch]
    findings: Sequence[list[Finding]]
    """One list for each mismatch. It is worked out when first read, which can take a while."""
    traces: list[Trace]
    comparisons: list[Comparison]
    frame: Frame | None
    """The innermost frame in the user's own code."""
    rerun: str | None
    retries: str
    notes: list[str]
    """What could not be read, and why."""
    every_mismatch: Callable[[], list[Mismatch]] = list
    """As JSON and CSV list them: with the `unread` ones, and with the checks of a loop each by itself."""
    unread: int = 0
    subtests: Sequence[str] = ()
    """Those that failed, as their reports describe them."""


class Contents(NamedTuple):
    """What one file holds, or what it holds outside any Bazel target."""

    status: str
    """The worst of its attempts, or `no_status`."""
    attempts: int
    tests: dict[str, int]


class Difference(NamedTuple):
    change: str
    note: str | None
    old: Failure | None
    new: Failure | None

    @property
    def either(self) -> Failure:
        """The failure in the new logs if it fails there, else in the old."""
        failure = self.new or self.old
        assert failure
        return failure


class Hit(NamedTuple):
    name: str
    kind: str
    """`test`, `target` or `message`."""
    positions: tuple[int, ...]
    """The characters of the name that matched."""
    status: str
    failure: Failure | None
    target: str | None
    position: int | None
    """Its place among all tests or all targets, when it has no failure."""


class Opened(NamedTuple):
    source: Source
    location: Location
    dialect: Dialect
