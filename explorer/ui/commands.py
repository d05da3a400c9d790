"""The main screen's commands that open another screen or leave the app."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from functools import partial
from typing import TYPE_CHECKING, cast

from explorer.analysis.frames import local_path, short_path
from explorer.errors import ExploreError
from explorer.model.runs import Failure, Group
from explorer.text import counted, one_line
from explorer.ui import styles, terminal
from explorer.ui.background import in_thread
from explorer.ui.command_list import ANYWHERE, MOVING, NAVIGATOR, Command, catalogue, write_help
from explorer.ui.keys import HoldKeys
from explorer.ui.navigator.labels import label
from explorer.ui.navigator.nodes import attempts_of
from explorer.ui.navigator.views import VIEWS
from explorer.ui.screens.dialog import Reading
from explorer.ui.screens.finder import Finder
from explorer.ui.screens.palette import Entry, palette
from explorer.ui.widgets.page import Sheet

if TYPE_CHECKING:
    from explorer.ui.app import ExploreApp
    from explorer.ui.screens.main import MainScreen
    from explorer.workspace.views import Hit

MAX_WARNINGS = 1000


def _start(screen: MainScreen, work: Callable[[], Awaitable[None]]) -> None:
    """Prepare another screen without blocking this one. Keys typed meanwhile are meant for the new screen."""
    screen.app.post_message(HoldKeys(screen.run_worker(work, group="open", exclusive=True)))


async def find(screen: MainScreen) -> None:
    def chosen(hit: Hit | None) -> None:
        if hit is not None:
            screen.navigator.reveal_hit(hit)
            screen.go_inside(False)

    await screen.app.push_screen(Finder(screen.workspace), chosen)


def _counterpart(screen: MainScreen, failure: Failure) -> Failure:
    marks = [mark for mark in screen.navigator.marks.values() if mark.id != failure.id]
    others = [each for each in failure.case.failures if each.id != failure.id]
    if not marks and not others:
        raise ExploreError("It has no other attempt. Mark a failure with m, select another, then press c.")
    return marks[-1] if marks else next((each for each in others if each.digest != failure.digest), others[0])


async def compare(screen: MainScreen) -> None:
    from explorer.ui.screens.compare import CompareScreen

    failure = screen.selected_failure()
    pair = [_counterpart(screen, failure), failure]
    if pair[0].case is failure.case:
        pair.sort(key=lambda each: (each.attempt.run or 0, each.attempt.number or 0, each.spans))

    async def show() -> None:
        left, right = await in_thread(lambda _: [screen.workspace.detail(each) for each in pair])
        await screen.app.push_screen(CompareScreen(left, right))

    _start(screen, show)


async def parameters(screen: MainScreen) -> None:
    from explorer.ui.tables.parameters import ParametersScreen

    workspace, node = screen.workspace, screen.details.node
    if node is None:
        raise ExploreError("Select a group, a target or a test first.")
    subject = node.group if isinstance(node, Failure) and screen.navigator.view == "Groups" else node

    def gather() -> tuple[list[str], list[str]]:
        failing, passing = workspace.names(attempts_of(workspace, subject))
        if isinstance(subject, Group):
            failing = list(dict.fromkeys(row.test for row in subject.rows if row.test))
        return failing, passing

    async def show() -> None:
        failing, passing = await in_thread(lambda _: gather())
        if not failing:
            raise ExploreError("No named test failed here, so there are no parameters to compare.")
        title = label(workspace, getattr(subject, "attempt", subject))
        test = screen.details.failure.test if screen.details.failure else None
        await screen.app.push_screen(ParametersScreen(one_line(title.name), failing, passing, test=test))

    _start(screen, show)


async def edit(screen: MainScreen) -> None:
    frame = screen.details.frame
    if frame is None or frame.file is None:
        raise ExploreError("The log names no source file here.")
    path = local_path(frame.file, screen.details.source_roots)
    if path is None:
        raise ExploreError(f"{short_path(frame.file)} is not on this machine; name its checkout with --source-root.")
    terminal.open_editor(screen.app, path, frame.line)


async def warnings(screen: MainScreen) -> None:
    if not (sentences := screen.warnings):
        screen.notify("There are no warnings.")
        return

    def write(sheet: Sheet) -> None:
        for sentence in sentences[:MAX_WARNINGS]:
            sheet.add(one_line(sentence), lead=f"{styles.glyph('warning')} ")
        if len(sentences) > MAX_WARNINGS:
            sheet.add(f"… and {len(sentences) - MAX_WARNINGS:,} more, which `explore summary` prints.", "muted")

    await screen.app.push_screen(Reading(counted(len(sentences), "warning"), write))


def _catalogue(screen: MainScreen) -> list[Command]:
    return catalogue(type(screen), type(screen.app))


async def show_help(screen: MainScreen) -> None:
    first = NAVIGATOR if screen.navigator.has_focus else screen.details.active
    await screen.app.push_screen(Reading("Keys", partial(write_help, commands=_catalogue(screen), first=first), "tall"))


async def _press(screen: MainScreen, command: Command) -> None:
    if command.section == NAVIGATOR:
        screen.go_inside(False)
    elif command.section not in (ANYWHERE, MOVING):
        await screen.action_pane("Summary" if command.section == "Table" else command.section)
        if screen.details.active != command.section:
            screen.notify(f"The selection has no {command.section} pane.", severity="warning")
            return
    screen.app.simulate_key(command.key)


def _theme_entries(screen: MainScreen, prefix: str = "") -> list[Entry]:
    app = cast("ExploreApp", screen.app)
    return [
        Entry(
            f"{prefix}{one_line(name)}: {theme.description}",
            "in use" if name == app.theme else "",
            partial(app.use_theme, name, keep=True),
        )
        for name, theme in app.palettes.items()
    ]


async def _choose(screen: MainScreen, title: str, entries: list[Entry]) -> None:
    def chosen(entry: Entry | None) -> None:
        if entry is not None:
            screen.call_later(entry.run)

    await screen.app.push_screen(palette(title, entries), chosen)


async def list_commands(screen: MainScreen) -> None:
    entries = [
        Entry(
            each.description if each.section in (ANYWHERE, MOVING) else f"{each.section}: {each.description}",
            each.shown,
            partial(_press, screen, each),
        )
        for each in _catalogue(screen)
    ]
    entries += [Entry(f"Show {view}", "", partial(screen.show_view, view)) for view in VIEWS]
    await _choose(screen, "Commands", entries + _theme_entries(screen, "Theme "))


async def themes(screen: MainScreen) -> None:
    await _choose(screen, "Theme", _theme_entries(screen))


async def copy(screen: MainScreen) -> None:
    from explorer.ui import sharing

    await sharing.copy(screen)


async def export(screen: MainScreen) -> None:
    from explorer.ui import sharing

    await sharing.export(screen)


COMMANDS: dict[str, Callable[[MainScreen], Awaitable[None]]] = {
    "find": find,
    "compare": compare,
    "parameters": parameters,
    "copy": copy,
    "export": export,
    "edit": edit,
    "warnings": warnings,
    "themes": themes,
    "palette": list_commands,
    "help": show_help,
}
