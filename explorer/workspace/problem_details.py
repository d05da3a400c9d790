"""What is said of a problem only once it is opened, since the logs have to be read for it."""

from collections.abc import Callable
from itertools import islice
from typing import NamedTuple

from explorer.model.mismatch import Number
from explorer.model.problems import Problem, Value
from explorer.model.runs import Failure
from explorer.pacing import never
from explorer.runners.registry import runner_named
from explorer.runners.rerun import rerun_rest
from explorer.workspace.workspace import Workspace

MOST_SIBLINGS = 200
_MOST_LOST = 5000


class Sibling(NamedTuple):
    """The figures of one failure's first mismatch. Each is None where the log does not give it."""

    failure: Failure
    parameters: dict[str, Value]
    wrong: int | None
    total: int | None
    max_abs: Number | None
    max_rel: Number | None


def siblings(
    workspace: Workspace, problem: Problem, cancelled: Callable[[], bool] = never, most: int = MOST_SIBLINGS
) -> list[Sibling]:
    """Return the figures of a problem's first failures. Side by side they tell much, even where no value is printed."""
    problems, found = workspace.problems, []
    for failure in islice(problems.rows(problem), most):
        if cancelled():
            break
        for first in workspace.detail(failure).mismatches[:1] if failure.group.kind == "mismatch" else ():
            figures = (first.mismatched, first.total, first.max_abs, first.max_rel)
            found.append(Sibling(failure, problems.parameters(failure), *figures))
    return found


def rerun_after(workspace: Workspace, crash: Failure) -> str | None:
    """Return a command that gets the reports that a crash lost, and leaves out the test that crashed."""
    if not (lost := workspace.problems.lost_in(crash)):
        return None
    tests = [failure.test for failure in islice(lost, _MOST_LOST) if failure.test]
    rest = rerun_rest(tests, crash.test, runner_named(crash.runner)) if crash.runner == crash.attempt.runner else None
    return rest or workspace.detail(lost[0]).rerun


def rerun(workspace: Workspace, problem: Problem) -> str | None:
    """Return the command that runs a problem's example or, for a crash that lost reports, the rest."""
    problems = workspace.problems
    for failure in reversed(problems.rows(problem)) if problem.lost else ():
        if crash := problems.crash_of(failure):
            return rerun_after(workspace, crash)
    return workspace.detail(problems.first(problem)).rerun
