"""Gathers, off the UI thread, what the Summary pane says about the selection."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from explorer.analysis.elements import Element, elements
from explorer.analysis.tolerance import advice
from explorer.model.runs import Failure, Group, Test
from explorer.ui.background import Cancelled, explain
from explorer.ui.navigator.nodes import count_tests
from explorer.ui.selection import Selection
from explorer.workspace.views import Detail
from explorer.workspace.workspace import Workspace

MAX_MISMATCHES = 3
MAX_WORST = 10


class Numbers(NamedTuple):
    worst: Sequence[Element]
    advice: Sequence[str] = ()
    patterns: Sequence[str] = ()


@dataclass(frozen=True)
class Facts:
    selection: Selection
    shared: list[str] = field(default_factory=list)
    numbers: list[Numbers] = field(default_factory=list)
    """For the first few of the detail's mismatches."""
    counts: Counter[str] = field(default_factory=Counter)
    """The tests of a file, target, shard or attempt, by status."""


def _numbers(detail: Detail, cancelled: Cancelled) -> Iterator[Numbers]:
    for number, mismatch in enumerate(detail.mismatches[:MAX_MISMATCHES]):
        if not cancelled():
            found = elements(mismatch)
            yield Numbers(found.wrong[:MAX_WORST], advice(found), [each.text for each in detail.findings[number]])


def gather(workspace: Workspace, selection: Selection, cancelled: Cancelled) -> Iterator[Facts]:
    """Yield ever more facts, the quickest first."""
    node, detail, facts = selection.node, selection.detail, Facts(selection)
    yield facts
    try:
        if detail and detail.mismatches:
            # The worst elements of a large mismatch are ready well before the rest.
            yield (facts := replace(facts, numbers=[Numbers(elements(detail.mismatches[0]).wrong[:MAX_WORST])]))
            yield (facts := replace(facts, numbers=list(_numbers(detail, cancelled))))
        if isinstance(node, Group) and workspace.progress.finished:  # It reads every member, so it waits for them all.
            yield replace(facts, shared=workspace.shared(node, cancelled))
        elif node is not None and not isinstance(node, Group | Failure | Test):
            yield replace(facts, counts=count_tests(workspace, node))
    except Exception as error:  # What was gathered so far can still be shown.
        yield replace(facts, selection=selection._replace(problem=explain(error)))
