"""Getting failures out of the app: the clipboard and files."""

from __future__ import annotations

import os
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from explorer.errors import ExploreError
from explorer.export.files import default_name, save
from explorer.export.render import FOLDING, render
from explorer.model.runs import Failure, Group
from explorer.text import byte_size, one_line
from explorer.ui import terminal
from explorer.ui.background import in_thread
from explorer.ui.keys import HoldKeys
from explorer.ui.screens.dialog import Confirm
from explorer.ui.screens.export import ExportDialog, Request, Scope

if TYPE_CHECKING:
    from explorer.ui.screens.main import MainScreen
    from explorer.workspace.workspace import Workspace

MAX_COPIED_FAILURES = 1000


def _stem(failures: list[Failure]) -> str:
    return Path(default_name(failures, "md")).stem


def _selected(screen: MainScreen, failure: Failure) -> list[Scope]:
    """Return the failure and its group, with the one that the cursor is on first."""
    group = failure.group
    one = Scope("This failure", _stem([failure]), lambda: [failure], of_rows=True)
    whole = Scope(f"The group ({group.distinct:,})", f"group-{group.id}", lambda: screen.workspace.members(group))
    on_group = isinstance(screen.details.node, Group) and group.distinct > 1 and screen.navigator.has_focus
    return [whole, one] if on_group else [one, whole]


def scopes(screen: MainScreen) -> list[Scope]:
    """Return what could be exported, the likeliest first: the marks, else the row under the cursor."""
    workspace, failure, marks = screen.workspace, screen.details.failure, list(screen.navigator.marks.values())
    stem = _stem(marks) if len(marks) == 1 else "marked-failures"
    found = [Scope(f"{len(marks):,} marked", stem, lambda: marks, of_rows=True)] if marks else []
    found += _selected(screen, failure) if failure else []
    return [*found, Scope("The whole run", "failures", workspace.failures, whole_run=True)]


def _written(screen: MainScreen, path: Path) -> str:
    return one_line(str(terminal.note_written(screen.app, path)))


async def export(screen: MainScreen, refused: Request | None = None) -> None:
    def chosen(request: Request | None) -> None:
        if request is not None:
            _start(screen, request, overwrite=False)

    await screen.app.push_screen(ExportDialog(scopes(screen), refused), chosen)


def _start(screen: MainScreen, request: Request, *, overwrite: bool) -> None:
    """The next key may be the answer to a question that the writing asks."""
    screen.app.post_message(HoldKeys(screen.run_worker(_write(screen, request, overwrite=overwrite), group="export")))


async def _write(screen: MainScreen, request: Request, *, overwrite: bool) -> None:
    workspace, (scope, format, path) = screen.workspace, request

    def write() -> Path:
        failures = scope.failures()
        if scope.of_rows and format not in FOLDING:
            failures = list(dict.fromkeys(each for row in failures for each in row.case.failures))
        chunks = render(workspace, failures, format, whole_run=scope.whole_run)
        # A folder that the user named is never swapped for another.
        return save(workspace, chunks, path, overwrite=overwrite, fall_back=path.parent == Path())

    def answered(agreed: bool | None) -> None:
        if agreed:
            _start(screen, request, overwrite=True)
        else:
            screen.notify("Nothing was written.")

    screen.notify(f"Writing {path}…")
    try:
        saved = await in_thread(lambda _: write())
    except FileExistsError:
        screen.notify("")
        await screen.app.push_screen(Confirm(f"{one_line(str(path))} exists."), answered)
        return
    except ExploreError as error:
        if screen.is_active:
            await export(screen, request)  # or the correction would run as commands
        screen.notify(str(error), severity="error")
        return
    moved = " (the current folder cannot be written to)" if saved.resolve() != path.resolve() else ""
    screen.notify(f"Wrote {_written(screen, saved)}{moved}")


def _save_beside(workspace: Workspace, text: str, stem: str) -> Path:
    """Write to the first free name, unless a file of an earlier copy already holds this text."""
    data = text.encode(errors="replace")
    for number in count(1):
        path = Path(f"{stem}.md" if number == 1 else f"{stem}-{number}.md")
        if os.path.isfile(path) and path.stat().st_size == len(data) and path.read_bytes() == data:
            break
        try:
            return save(workspace, iter([text]), path, overwrite=False, fall_back=True)
        except FileExistsError:
            continue
    return path


async def copy(screen: MainScreen) -> None:
    failure = screen.selected_failure()
    scope = _selected(screen, failure)[0]
    if not scope.of_rows and failure.group.distinct > MAX_COPIED_FAILURES:
        raise ExploreError(f"{failure.group.distinct:,} failures are too many to copy; x exports them.")
    screen.run_worker(_copy(screen, scope), group="copy")


async def _copy(screen: MainScreen, scope: Scope) -> None:
    workspace, app = screen.workspace, screen.app
    text = await in_thread(lambda _: "".join(render(workspace, scope.failures(), "md")))
    copied = await in_thread(lambda _: terminal.copy_text(app, text))
    if copied.certain:
        screen.notify(f"Copied as Markdown ({byte_size(len(text.encode(errors='replace')))}).")
        return
    outcome = "Sent to the clipboard, unconfirmed" if copied.sent else "Too large for the clipboard"
    try:
        saved = await in_thread(lambda _: _save_beside(workspace, text, scope.stem))
    except (ExploreError, OSError) as error:
        screen.notify(f"{outcome}. No file was written: {error}", severity="warning")
    else:
        screen.notify(f"{outcome}; saved as {_written(screen, saved)}")
