"""The kinds of row in the navigator, and how each leads to attempts and failures."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

from explorer.model.runs import FAILING, TABLE_KINDS, Attempt, Failure, Group, LogFile, Target, Test
from explorer.workspace.workspace import Workspace


class Shard(NamedTuple):
    """The attempts of one shard, in one run."""

    attempts: list[Attempt]


class Suite(NamedTuple):
    """What a file holds outside any Bazel target."""

    file: LogFile
    attempts: list[Attempt]


Node = Group | Failure | Target | Shard | Suite | Attempt | Test | LogFile


def key_of(node: Node) -> Hashable:
    """Return what identifies a row among its siblings, even after its record is replaced."""
    match node:
        case Group() | Failure():
            return node.id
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


def attempts_of(workspace: Workspace, node: Node) -> list[Attempt]:
    match node:
        case Group():
            return list(dict.fromkeys(row.attempt for row in node.rows))
        case Failure() | Test():
            return [node.attempt]
        case Target():
            return workspace.attempts(node)
        case Attempt():
            return [node]
    return node.attempts


def failure_of(workspace: Workspace, node: Node) -> Failure | None:
    """Return the failure that the panes show for a row: its own, or the first one under it."""
    match node:
        case Group():
            return next(iter(node.rows), None)
        case Failure() | Test() | LogFile():
            return own_failure(node)
    return next((failure for attempt in attempts_of(workspace, node) for failure in attempt.failures), None)


def own_failure(node: Node) -> Failure | None:
    return node if isinstance(node, Failure) else node.failure if isinstance(node, Test) else None


def same_case(one: Failure, other: Failure) -> bool:
    return any(each.id == other.id for each in one.case.failures)


def row_of(failure: Failure) -> Failure:
    """Return the first of its attempts to show its symptom, which stands for them all."""
    return next((each for each in failure.case.failures if each.group.id == failure.group.id), failure)


def count_tests(attempts: Iterable[Attempt]) -> Counter[str]:
    """Count the attempts' test rows by status."""
    counts: Counter[str] = Counter()
    for attempt in attempts:
        for status, count in attempt.counts.items():
            if status not in FAILING:
                counts[status] += count
        for failure in attempt.failures:
            if failure.test is not None:
                counts[failure.status] += 1
    return counts


def shards_of(attempts: Sequence[Attempt]) -> list[Shard]:
    shards: dict[tuple[int | None, int | None], Shard] = {}
    for attempt in attempts:
        shards.setdefault((attempt.shard, attempt.run), Shard([])).attempts.append(attempt)
    return list(shards.values())


def status_of(node: Node) -> str:
    match node:
        case Group():
            return next((row.status for row in node.rows), "failed")
        case Shard():
            last = status_of(node.attempts[-1])
            return "flaky" if last == "passed" and any(each.status in FAILING for each in node.attempts) else last
        case Suite() | LogFile():
            statuses = {attempt.status for attempt in node.attempts}
            return next((each for each in (*FAILING, "running", "passed") if each in statuses), "no_status")
    return node.status


def is_data_file(node: Node | None) -> bool:
    return isinstance(node, LogFile) and node.kind in TABLE_KINDS and not node.skipped
