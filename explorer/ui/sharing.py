"""Which failures `x` exports, `y` copies and `K` adds to the known ones."""

from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

from explorer.errors import ExploreError
from explorer.export.files import default_name
from explorer.export.problem_report import render_problem
from explorer.export.render import FOLDING, render
from explorer.model.marks import KNOWN_FILE
from explorer.model.problems import Problem
from explorer.model.runs import Failure, Group
from explorer.ui import saving
from explorer.ui.background import in_thread
from explorer.ui.clipboard import copy_text
from explorer.ui.known import ask_to_add
from explorer.ui.screens.export import ExportDialog, Request, Scope
from explorer.ui.sides import Sides
from explorer.ui.summary.facts import rerun_of
from explorer.workspace.known_file import Entry, KnownFile, entry_for
from explorer.workspace.workspace import Workspace

MAX_COPIED_FAILURES = 1000


def _stem(failure: Failure) -> str:
    return Path(default_name([failure], "md")).stem


def _selected(sides: Sides, failure: Failure) -> list[Scope]:
    """Return the failure and its problem or, in Groups, its group. The one that the cursor is on comes first."""
    workspace, node, group = sides.workspace, sides.details.wanted.node, failure.group
    one = Scope("This failure", _stem(failure), lambda: [failure], of_rows=True)
    problem = None if sides.navigator.view == "Groups" else workspace.problems.of(failure)
    if problem:
        whole = Scope(f"The problem ({problem.distinct:,})", f"problem-{problem.id}", list, problem=problem)
    else:
        whole = Scope(f"The group ({group.distinct:,})", f"group-{group.id}", lambda: workspace.members(group))
    # A problem's page is about all of it, while a group's, like the other panes, is mostly about one failure.
    is_shown = not sides.inside or (problem and sides.details.pane is sides.details.panes[0])
    return [whole, one] if isinstance(node, Problem | Group) and node.distinct > 1 and is_shown else [one, whole]


def _scopes(sides: Sides) -> list[Scope]:
    """Return what could be exported, the likeliest first: the marks, else the row under the cursor."""
    failure, marks = sides.details.wanted.failure, list(sides.navigator.marks.values())
    stem = _stem(marks[0]) if len(marks) == 1 else "marked-failures"
    found = [Scope(f"{len(marks):,} marked", stem, lambda: marks, of_rows=True)] if marks else []
    found += _selected(sides, failure) if failure else []
    return [*found, Scope("The whole run", "failures", sides.workspace.failures, whole_run=True)]


def _report(workspace: Workspace, scope: Scope, format: str) -> saving.Report:
    def chunks() -> Iterable[str]:
        if scope.problem:
            return render_problem(workspace, scope.problem, format)
        failures = scope.failures()
        if scope.of_rows and format not in FOLDING:
            failures = list({each.id: each for row in failures for each in workspace.tries(row)}.values())
        return render(workspace, failures, format, whole_run=scope.whole_run)

    return saving.Report(workspace, scope.title.lower(), chunks)


async def export(sides: Sides, refused: Request | None = None) -> None:
    def chosen(request: Request | None) -> None:
        if request is not None:
            report = _report(sides.workspace, request.scope, request.format)
            saving.export(sides, report, request.path, partial(export, sides, request))

    await sides.app.push_screen(ExportDialog(_scopes(sides), refused), chosen)


async def copy(sides: Sides) -> None:
    failure = sides.selected_failure()
    scope = _selected(sides, failure)[0]
    if not (scope.of_rows or scope.problem) and failure.group.distinct > MAX_COPIED_FAILURES:
        raise ExploreError(f"{failure.group.distinct:,} failures are too many to copy; x exports them.")
    sides.run_worker(saving.copy(sides, _report(sides.workspace, scope, "md"), scope.stem), group="copy")


async def add_known(sides: Sides) -> None:
    workspace = sides.workspace
    if not sides.navigator.marks:
        sides.selected_failure()  # or the scope would be the whole run
    scope = _scopes(sides)[0]

    def entries() -> Iterator[Entry]:
        for failure in workspace.problems.rows(scope.problem) if scope.problem else scope.failures():
            if not workspace.known.reason(failure):
                yield entry_for(failure.test, failure.attempt.target, failure.group.title)

    async def added(known: KnownFile) -> None:
        await in_thread(lambda _: workspace.use_known(known))

    await ask_to_add(sides, workspace.known_file or KnownFile(KNOWN_FILE), entries(), added)


async def copy_rerun(sides: Sides) -> None:
    node, failure, app = sides.details.wanted.node, sides.selected_failure(), sides.app

    async def work() -> None:
        if not (command := await in_thread(lambda _: rerun_of(sides.workspace, node, failure))):
            sides.notify("The log does not show how to run this again.", severity="warning")
            return
        copied = await in_thread(lambda _: copy_text(app, command))
        sides.notify(f"{'Copied' if copied.certain else 'Sent to the clipboard, unconfirmed'}: {command}")

    sides.run_worker(work(), group="copy")
