"""Gathers, off the UI thread, all that the panes say about the selection."""

from __future__ import annotations

from dataclasses import dataclass, field
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from explorer.model.mismatch import Mismatch
from explorer.model.runs import Failure, Group, LogFile, Span, Target, Test
from explorer.ui.background import Cancelled, explain
from explorer.ui.navigator.nodes import Node, attempts_of

if TYPE_CHECKING:
    from explorer.analysis.elements import Element
    from explorer.workspace.views import Detail
    from explorer.workspace.workspace import Workspace

MAX_MISMATCHES = 3
MAX_WORST = 10


class Numbers(NamedTuple):
    advice: list[str]
    worst: list[Element]


@dataclass
class Story:
    node: Node | None
    failure: Failure | None
    detail: Detail | None = None
    shared: list[str] = field(default_factory=list)
    numbers: list[Numbers] = field(default_factory=list)
    """For the first few of the detail's mismatches."""
    problem: str | None = None


class Spot(NamedTuple):
    """Where the Log pane opens."""

    file: LogFile | None
    offset: int = 0
    spans: tuple[Span, ...] = ()


def gather(workspace: Workspace, node: Node | None, failure: Failure | None) -> Story:
    story = Story(node, failure)
    try:
        if failure is not None:
            story.detail = workspace.detail(failure)
        if isinstance(node, Group):
            story.shared = workspace.shared(node)
    except Exception as error:  # The index's own facts about the failure can still be shown.
        story.problem = explain(error)
    return story


def measure(mismatches: list[Mismatch], cancelled: Cancelled) -> list[Numbers]:
    from explorer.analysis.elements import elements
    from explorer.analysis.tolerance import advice

    numbers = []
    for mismatch in mismatches[:MAX_MISMATCHES]:
        if cancelled():
            break
        found = elements(mismatch)
        numbers.append(Numbers(advice(found), list(islice(found.wrong, MAX_WORST))))
    return numbers


def locate(workspace: Workspace, node: Node | None, failure: Failure | None) -> Spot:
    if failure is not None:
        start = failure.spans[0][0] if failure.spans else failure.attempt.span[0]
        return Spot(failure.attempt.file, start, failure.spans)
    if node is None or isinstance(node, LogFile):
        return Spot(None if node is None or node.skipped else node)
    if isinstance(node, Test):
        return Spot(node.attempt.file, workspace.locate(node))
    if attempts := attempts_of(workspace, node):
        return Spot(attempts[0].file, attempts[0].span[0])
    found = workspace.locate_target(node) if isinstance(node, Target) else None
    return Spot(*found) if found else Spot(None)
