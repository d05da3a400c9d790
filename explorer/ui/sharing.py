"""Which failures `x` exports and `y` copies."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path

from explorer.errors import ExploreError
from explorer.export.files import default_name
from explorer.export.render import FOLDING, render
from explorer.model.runs import Failure, Group
from explorer.ui import saving
from explorer.ui.screens.export import ExportDialog, Request, Scope
from explorer.ui.sides import Sides
from explorer.workspace.workspace import Workspace

MAX_COPIED_FAILURES = 1000


def _stem(failure: Failure) -> str:
    return Path(default_name([failure], "md")).stem


def _selected(sides: Sides, failure: Failure) -> list[Scope]:
    """Return the failure and its group, with the one that the cursor is on first."""
    group = failure.group
    one = Scope("This failure", _stem(failure), lambda: [failure], of_rows=True)
    whole = Scope(f"The group ({group.distinct:,})", f"group-{group.id}", lambda: sides.workspace.members(group))
    on_group = isinstance(sides.details.wanted.node, Group) and group.distinct > 1 and not sides.inside
    return [whole, one] if on_group else [one, whole]


def _scopes(sides: Sides) -> list[Scope]:
    """Return what could be exported, the likeliest first: the marks, else the row under the cursor."""
    failure, marks = sides.details.wanted.failure, list(sides.navigator.marks.values())
    stem = _stem(marks[0]) if len(marks) == 1 else "marked-failures"
    found = [Scope(f"{len(marks):,} marked", stem, lambda: marks, of_rows=True)] if marks else []
    found += _selected(sides, failure) if failure else []
    return [*found, Scope("The whole run", "failures", sides.workspace.failures, whole_run=True)]


def _report(workspace: Workspace, scope: Scope, format: str) -> saving.Report:
    def chunks() -> Iterable[str]:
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
    if not scope.of_rows and failure.group.distinct > MAX_COPIED_FAILURES:
        raise ExploreError(f"{failure.group.distinct:,} failures are too many to copy; x exports them.")
    sides.run_worker(saving.copy(sides, _report(sides.workspace, scope, "md"), scope.stem), group="copy")
