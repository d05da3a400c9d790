"""Which rows each view of the navigator holds."""

from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from explorer.model.lazy import Lazy
from explorer.model.problems import Problem
from explorer.model.runs import Attempt, Failure, Group, Target, Test
from explorer.ui.navigator.nodes import (
    Fixed,
    Node,
    Shard,
    Suite,
    attempts_of,
    contents_of,
    key_of,
    own_failure,
    rows_of,
    shards_of,
)
from explorer.ui.navigator.outline import Branch, Path
from explorer.workspace.views import Difference
from explorer.workspace.workspace import Workspace

VIEWS = ("Problems", "Groups", "Targets", "Tests", "Files")
OF_FAILURES = VIEWS[:2]
"""The views that list each failure once, and nothing else."""
FIXED = "Fixed"
"""One more view, under a baseline."""
MAX_REORDERED_TESTS = 2000
"""An attempt with more tests lists them in log order, since putting failures first means decoding them all."""
MAX_REORDERED_FAILURES = 2000
"""A group with more rows does not put the new ones first."""
_CHANGE_ORDER = {"new": 0, "changed": 1}

Place = tuple[list[Hashable], Path]
"""A row's keys from the top down, and where it last was."""


def _fixed(difference: Difference) -> Fixed:
    return Fixed(difference.either, difference.change == "fixed", difference.note)


@dataclass
class Views:
    workspace: Workspace
    failing_only: bool = False
    slowest: Sequence[Test] | None = None
    """The Tests view's rows while it is sorted by duration."""

    @property
    def names(self) -> tuple[str, ...]:
        return (*VIEWS, FIXED) if self.workspace.baseline else VIEWS

    def root(self, view: str) -> Branch:
        workspace = self.workspace
        if view == "Problems":
            return Branch(workspace.problems.all)
        if view == "Groups":
            return Branch(workspace.groups())
        if view == FIXED:
            left = workspace.no_longer_failing()
            return Branch(Lazy(len(left), lambda at: _fixed(left[at])))
        if view == "Tests":
            return Branch(workspace.tests(failing_only=self.failing_only) if self.slowest is None else self.slowest)
        if view == "Files":
            failed = workspace.files_with(loose=False) if self.failing_only else {}
            return Branch([file for file in workspace.files() if not self.failing_only or failed.get(file)])
        failing, others = self.suites()
        return Branch(failing, workspace.targets(failing_only=self.failing_only), [] if self.failing_only else others)

    def by_duration(self, cancelled: Callable[[], bool]) -> Sequence[Test]:
        if self.failing_only:
            return sorted(self.workspace.tests(failing_only=True), key=lambda test: -(test.seconds or 0))
        return self.workspace.slowest(cancelled)

    def suites(self) -> tuple[list[Suite], list[Suite]]:
        """Return the files that hold tests outside any target: those with failures, then the others."""
        suites = [Suite(file, failed) for file, failed in self.workspace.files_with(loose=True).items()]
        return [suite for suite in suites if suite.failed], [suite for suite in suites if not suite.failed]

    def can_open(self, node: Node) -> bool:
        if isinstance(node, Suite):
            contents = contents_of(self.workspace, node)
            return node.failed or contents.attempts > 1 or bool(contents.tests)
        if isinstance(node, Target | Shard | Attempt):
            attempts = attempts_of(self.workspace, node)
            return len(attempts) > 1 or any(each.failures or any(each.counts.values()) for each in attempts)
        return isinstance(node, Problem | Group)

    def children(self, node: Node) -> Branch:
        if isinstance(node, Problem | Group):
            return Branch(self._rows(node))
        attempts = attempts_of(self.workspace, node)
        # A level with a single row says nothing, so it is left out.
        if len(attempts) == 1:
            return self._tests(attempts[0])
        if isinstance(node, Target) and len(shards := shards_of(attempts)) > 1:
            shards.sort(key=lambda shard: not self.holds_failure(shard))
            return Branch([shard for shard in shards if not self.failing_only or self.holds_failure(shard)])
        if isinstance(node, Suite):
            return Branch(self.workspace.attempts_in(node.file, loose=True, failing_only=self.failing_only))
        return Branch([attempt for attempt in attempts if not self.failing_only or attempt.failures])

    def _rows(self, node: Problem | Group) -> Sequence[Failure]:
        workspace, rows = self.workspace, rows_of(self.workspace, node)
        if workspace.baseline is None or len(rows) > MAX_REORDERED_FAILURES:
            return rows
        known = workspace.known
        return sorted(
            rows, key=lambda row: (bool(known.reason(row)), _CHANGE_ORDER.get(workspace.change(row) or "", 2))
        )

    def place_of(self, failure: Failure, view: str) -> Place:
        """Return where a failure's row is in one of the views `OF_FAILURES`."""
        workspace, problems = self.workspace, self.workspace.problems
        row, place = workspace.row_of(failure)
        if view == "Groups":
            return [failure.group.id, row.id], (workspace.place_of(failure.group), place)
        if (problem := problems.of(failure)) is None:
            return [], ()
        for each in (row, *workspace.tries(failure)):  # a try that left no report has no row of its own
            with suppress(ValueError):
                return [key_of(problem), each.id], (
                    problems.place_of(problem),
                    problems.rows(problem).place_of(each.row),
                )
        return [key_of(problem)], (problems.place_of(problem),)

    def _tests(self, attempt: Attempt) -> Branch:
        tests = self.workspace.tests(attempt, failing_only=self.failing_only)
        if len(tests) <= MAX_REORDERED_TESTS:
            tests = sorted(tests, key=lambda test: test.failure is None)
        return Branch(self.workspace.failures_outside_tests(attempt), tests)

    def holds_failure(self, node: Node) -> bool:
        if isinstance(node, Target) and node.status in ("passed", "skipped"):
            return False
        if isinstance(node, Suite):
            return node.failed
        if isinstance(node, Target | Shard | Attempt):
            return any(attempt.failures for attempt in attempts_of(self.workspace, node))
        return isinstance(node, Problem | Group)

    def next_failure(
        self, branch: Branch, start: Path, step: int, shown: Failure | None, cancelled: Callable[[], bool]
    ) -> Place | None:
        """Find the nearest failure after `start`, or before it, that is no retry and is not the one shown."""
        if not branch.size:
            return None
        first = start[0] if start else 0 if step > 0 else branch.size - 1
        for index in range(min(first, branch.size - 1), branch.size if step > 0 else -1, step):
            if cancelled():
                break
            node = branch.node(index)
            rest = start[1:] if index == first else ()
            at_start = index == first and len(start) == 1
            failure = own_failure(node)
            if failure is not None:
                if not at_start and failure.is_row and not (shown and failure.case == shown.case):
                    return [key_of(node)], (index,)
            elif isinstance(node, Target) and node.status == "passed" and step > 0:
                break  # Failing targets come first.
            elif self.holds_failure(node) and not (at_start and step < 0):
                found = self.next_failure(self.children(node), rest, step, shown, cancelled)
                if found is not None:
                    return [key_of(node), *found[0]], (index, *found[1])
        return None
