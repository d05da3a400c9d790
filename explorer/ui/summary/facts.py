"""Gathers, off the UI thread, what the Summary pane says about the selection."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, islice
from typing import NamedTuple

from explorer.analysis.elements import Element, elements
from explorer.analysis.rounding import is_beyond_rounding
from explorer.analysis.tolerance import advice
from explorer.model.problems import Problem, Value
from explorer.model.runs import Failure, Group, Test
from explorer.ui.background import Cancelled, explain
from explorer.ui.navigator.nodes import Node, count_tests
from explorer.ui.selection import Selection
from explorer.ui.summary.grid import Grid, grid_of
from explorer.workspace import problem_details
from explorer.workspace.problem_details import Sibling
from explorer.workspace.views import Detail
from explorer.workspace.workspace import Workspace

MAX_MISMATCHES = 3
MAX_WORST = 10
MAX_SIBLINGS, MAX_SIBLING_BYTES = 48, 4 << 20
"""Of a problem's failures, only so many and so much text are read for their figures."""


class Numbers(NamedTuple):
    worst: Sequence[Element]
    advice: Sequence[str] = ()
    patterns: Sequence[str] = ()
    is_rounding: bool = False
    """Rounding could explain the error."""


@dataclass(frozen=True)
class Facts:
    selection: Selection
    shared: list[str] = field(default_factory=list)
    numbers: list[Numbers] = field(default_factory=list)
    """For the first few of the detail's mismatches."""
    counts: Counter[str] = field(default_factory=Counter)
    """The tests of a file, target, shard or attempt, by status."""
    rerun: str | None = None
    """A problem's command, or the one that gets a lost report."""
    crash: Failure | None = None
    """The one that lost the failure's report."""
    parameters: Mapping[str, Value] = field(default_factory=dict)
    grid: Grid | None = None
    siblings: Sequence[Sibling] = ()


def _numbers(detail: Detail, cancelled: Cancelled) -> Iterator[Numbers]:
    for number, mismatch in enumerate(detail.mismatches[:MAX_MISMATCHES]):
        if not cancelled():
            found = elements(mismatch)
            patterns = [each.text for each in detail.findings[number]]
            yield Numbers(found.wrong[:MAX_WORST], advice(found), patterns, not is_beyond_rounding(found))


def rerun_of(workspace: Workspace, node: Node | None, failure: Failure) -> str | None:
    """Return the selection's command. Where a crash lost reports, it runs the rest without the test that crashed."""
    if isinstance(node, Problem) and node.lost:
        return problem_details.rerun(workspace, node)
    crash = workspace.problems.crash_of(failure)
    return (crash and problem_details.rerun_after(workspace, crash)) or workspace.detail(failure).rerun


def _siblings(workspace: Workspace, problem: Problem, cancelled: Cancelled) -> list[Sibling]:
    rows = islice(workspace.problems.rows(problem), MAX_SIBLINGS)
    sizes = accumulate(sum(end - start for start, end in row.spans) for row in rows)
    most = sum(size <= MAX_SIBLING_BYTES for size in sizes)
    return problem_details.siblings(workspace, problem, cancelled, most) if most > 1 else []


def gather(workspace: Workspace, selection: Selection, cancelled: Cancelled) -> Iterator[Facts]:
    """Yield ever more facts, the quickest first."""
    node, failure, detail = selection.node, selection.failure, selection.detail
    yield (facts := Facts(selection, parameters=workspace.problems.parameters(failure) if failure else {}))
    try:
        if detail and failure:
            crash = workspace.problems.crash_of(failure)
            yield (facts := replace(facts, rerun=rerun_of(workspace, node, failure), crash=crash))
        # The cases of a problem, like all that a group shares, are worked out only once they are all there.
        whole = node if isinstance(node, Problem) and node.distinct > 1 and workspace.progress.finished else None
        if whole and not whole.lost and not cancelled():
            yield (facts := replace(facts, grid=grid_of(workspace.problems.cases(whole), whole.rule)))
        if whole and whole.kind == "mismatch":
            yield (facts := replace(facts, siblings=_siblings(workspace, whole, cancelled)))
        if detail and detail.mismatches:
            # The worst elements of a large mismatch are ready well before the rest.
            yield (facts := replace(facts, numbers=[Numbers(elements(detail.mismatches[0]).wrong[:MAX_WORST])]))
            yield (facts := replace(facts, numbers=list(_numbers(detail, cancelled))))
        if isinstance(node, Group) and workspace.progress.finished:
            yield replace(facts, shared=workspace.shared(node, cancelled))
        elif node is not None and not isinstance(node, Problem | Group | Failure | Test):
            yield replace(facts, counts=count_tests(workspace, node))
    except Exception as error:  # What was gathered so far can still be shown.
        yield replace(facts, selection=selection._replace(error=explain(error)))
