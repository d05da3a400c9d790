"""The kinds of row in the navigator, and how each leads to attempts and failures."""

from collections import Counter
from collections.abc import Hashable, Sequence
from contextlib import suppress
from typing import NamedTuple

from explorer.model.grouped import grouped
from explorer.model.problems import Problem
from explorer.model.runs import FAILING, TABLE_KINDS, Attempt, Failure, Group, LogFile, Target, Test
from explorer.workspace.views import Contents
from explorer.workspace.workspace import Workspace


class Shard(NamedTuple):
    """The attempts of one shard, in one run."""

    attempts: list[Attempt]

    @property
    def status(self) -> str:
        last = self.attempts[-1].status
        return "flaky" if last == "passed" and any(each.status in FAILING for each in self.attempts) else last


class Suite(NamedTuple):
    """What a file holds outside any Bazel target."""

    file: LogFile
    failed: bool


class Fixed(NamedTuple):
    """A failure of the baseline that these logs do not have. Its record belongs to the baseline's workspace."""

    failure: Failure
    passes: bool
    """Otherwise it was skipped, or the logs do not name it."""
    note: str | None

    @property
    def status(self) -> str:
        return "passed" if self.passes else "skipped"


Node = Problem | Fixed | Group | Failure | Target | Shard | Suite | Attempt | Test | LogFile


def key_of(node: Node) -> Hashable:
    """Return what identifies a row among its siblings, even after its record is replaced."""
    match node:
        case Group() | Failure():
            return node.id
        case Problem():
            return "problem", node.id
        case Fixed():
            return "fixed", node.failure.id
        case Target():
            return node.name, node.build
        case Shard():
            return node.attempts[0].shard, node.attempts[0].run
        case Suite():
            return (node.file.path,)
        case Attempt():
            return node.file.path, node.span[0]
        case Test():
            return node.name, key_of(node.attempt)
    return node.path


def rows_of(workspace: Workspace, node: Problem | Group) -> Sequence[Failure]:
    return workspace.problems.rows(node) if isinstance(node, Problem) else workspace.rows(node)


def attempts_of(workspace: Workspace, node: Node) -> Sequence[Attempt]:
    match node:
        case Problem() | Group():
            return list(dict.fromkeys(row.attempt for row in rows_of(workspace, node)))
        case Failure() | Test():
            return [node.attempt]
        case Fixed():
            return ()
        case Target():
            return workspace.attempts(node)
        case Attempt():
            return [node]
        case Suite():
            return workspace.attempts_in(node.file, loose=True)
        case LogFile():
            return workspace.attempts_in(node)
    return node.attempts


def failure_of(workspace: Workspace, node: Node) -> Failure | None:
    """Return the failure that the panes show for a row: its own, a problem's example, or the first under it."""
    match node:
        case Problem():
            with suppress(LookupError):  # its failures have just been taken back
                return workspace.problems.first(node)
            return None
        case Group():
            return rows[0] if (rows := workspace.rows(node)) else None
        case Failure() | Test() | LogFile():
            return own_failure(node)
        case Suite():
            return workspace.first_loose_failure(node.file) if node.failed else None
    return next((own[0] for attempt in attempts_of(workspace, node) if (own := workspace.failures(attempt))), None)


def own_failure(node: Node) -> Failure | None:
    return node if isinstance(node, Failure) else node.failure if isinstance(node, Test) else None


def count_tests(workspace: Workspace, node: Node) -> Counter[str]:
    """Count the test rows under a row by status."""
    if isinstance(node, Suite | LogFile):
        return Counter(contents_of(workspace, node).tests)
    return sum((Counter(attempt.counts) for attempt in attempts_of(workspace, node)), Counter())


def contents_of(workspace: Workspace, node: Suite | LogFile) -> Contents:
    return workspace.contents(node.file, loose=True) if isinstance(node, Suite) else workspace.contents(node)


def shards_of(attempts: Sequence[Attempt]) -> list[Shard]:
    return [Shard(own) for own in grouped(attempts, lambda attempt: (attempt.shard, attempt.run)).values()]


def status_of(workspace: Workspace, node: Node) -> str:
    return contents_of(workspace, node).status if isinstance(node, Suite | LogFile) else node.status


def is_data_file(node: Node | None) -> bool:
    return isinstance(node, LogFile) and node.kind in TABLE_KINDS and not node.skipped
