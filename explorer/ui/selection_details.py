"""Gathers, off the UI thread, all that the panes say about the selection."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice, takewhile
from typing import TYPE_CHECKING, NamedTuple

from explorer.analysis.elements import Element, Elements, elements
from explorer.analysis.tolerance import advice
from explorer.model.runs import Failure, Group, LogFile, Span, Target, Test
from explorer.ui.background import Cancelled, explain
from explorer.ui.navigator.nodes import Node, attempts_of, count_tests

if TYPE_CHECKING:
    from explorer.workspace.views import Detail
    from explorer.workspace.workspace import Workspace

MAX_MISMATCHES = 3
MAX_WORST = 10


class Numbers(NamedTuple):
    worst: Sequence[Element]
    advice: Sequence[str] = ()
    patterns: Sequence[str] = ()


@dataclass(frozen=True)
class Story:
    node: Node | None
    failure: Failure | None
    detail: Detail | None = None
    shared: list[str] = field(default_factory=list)
    numbers: list[Numbers] = field(default_factory=list)
    """For the first few of the detail's mismatches."""
    problem: str | None = None
    counts: Counter[str] = field(default_factory=Counter)
    """The tests of a file, target, shard or attempt, by status."""


class Spot(NamedTuple):
    """Where the Log pane opens."""

    file: LogFile | None
    offset: int = 0
    spans: tuple[Span, ...] = ()


def _detail(workspace: Workspace, story: Story, cancelled: Cancelled) -> Story:
    return story if story.failure is None else replace(story, detail=workspace.detail(story.failure))


def _elements(story: Story, cancelled: Cancelled) -> Iterator[Elements]:
    for mismatch in story.detail.mismatches[:MAX_MISMATCHES] if story.detail else ():
        if not cancelled():
            yield elements(mismatch)


def _worst(workspace: Workspace, story: Story, cancelled: Cancelled) -> Story:
    """The first mismatch's worst elements, which are ready well before the rest when it is large."""
    first = islice(_elements(story, cancelled), 1)
    return replace(story, numbers=[Numbers(found.wrong[:MAX_WORST]) for found in first])


def _numbers(workspace: Workspace, story: Story, cancelled: Cancelled) -> Story:
    if story.detail is None or not story.detail.mismatches:
        return story
    numbers = [
        Numbers(found.wrong[:MAX_WORST], advice(found), [finding.text for finding in findings])
        for found, findings in zip(_elements(story, cancelled), story.detail.findings, strict=False)
    ]
    return replace(story, numbers=numbers)


def _shared(workspace: Workspace, story: Story, cancelled: Cancelled) -> Story:
    """What a group's members have in common. That means reading them all, so it waits until all are known."""
    if not isinstance(story.node, Group) or not workspace.progress.finished:
        return story
    return replace(story, shared=workspace.shared(story.node, cancelled))


def _counts(workspace: Workspace, story: Story, cancelled: Cancelled) -> Story:
    if story.node is None or isinstance(story.node, Group | Failure | Test):
        return story
    attempts = takewhile(lambda _: not cancelled(), attempts_of(workspace, story.node))
    return replace(story, counts=count_tests(attempts))


Step = Callable[["Workspace", Story, Cancelled], Story]
STEPS: tuple[Step, ...] = (_detail, _worst, _numbers, _shared, _counts)


def advance(step: Step, workspace: Workspace, story: Story, cancelled: Cancelled) -> Story:
    try:
        return step(workspace, story, cancelled)
    except Exception as error:  # What the other steps and the index know can still be shown.
        return replace(story, problem=explain(error))


def locate(workspace: Workspace, node: Node | None, failure: Failure | None) -> Spot:
    if failure is not None:
        start = failure.spans[0][0] if failure.spans else failure.attempt.span[0]
        return Spot(failure.attempt.file, start, failure.spans)
    if node is None or isinstance(node, LogFile):
        return Spot(next((file for file in ([node] if node else workspace.files()) if not file.skipped), None))
    if isinstance(node, Test):
        return Spot(node.attempt.file, workspace.locate(node))
    if attempts := attempts_of(workspace, node):
        return Spot(attempts[0].file, attempts[0].span[0])
    found = workspace.locate_target(node) if isinstance(node, Target) else None
    return Spot(*found) if found else Spot(None)
