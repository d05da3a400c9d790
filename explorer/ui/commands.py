"""The main screen's commands that open another screen or leave the app."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from functools import partial

from explorer.analysis.frames import local_path, short_path
from explorer.analysis.parameters import Parameters
from explorer.errors import ExploreError
from explorer.model.problems import Problem
from explorer.model.runs import Failure, Group, Test
from explorer.text import one_line
from explorer.ui import sharing
from explorer.ui.background import in_thread
from explorer.ui.command_list import ANYWHERE, MOVING, NAVIGATOR, Command, all_commands, write_help
from explorer.ui.editor import open_editor
from explorer.ui.keys import HoldKeys
from explorer.ui.navigator.labels import label
from explorer.ui.navigator.nodes import attempts_of
from explorer.ui.screens.compare import CompareScreen
from explorer.ui.screens.dialog import Reading, show_warnings
from explorer.ui.screens.finder import Finder
from explorer.ui.screens.palette import Entry, palette
from explorer.ui.sides import Sides
from explorer.ui.tables.parameters import ParametersScreen
from explorer.ui.theme import Palette, ThemeChosen
from explorer.workspace.views import Hit
from explorer.workspace.workspace import Workspace


def _parameters_of(workspace: Workspace, problem: Problem) -> Parameters:
    cases = workspace.problems.cases(problem)
    keys = dict.fromkeys(key for case in cases for key in case.parameters)
    columns = {key: [case.parameters.get(key) for case in cases] for key in keys}
    return Parameters([case.function for case in cases], columns, [case.failed for case in cases])


@dataclass
class Commands:
    sides: Sides
    themes: Mapping[str, Palette]
    warnings: list[str]

    async def run(self, name: str) -> None:
        commands: dict[str, Callable[[], Awaitable[None]]] = {
            "find": self.find,
            "compare": self.compare,
            "parameters": self.parameters,
            "copy": partial(sharing.copy, self.sides),
            "copy_rerun": partial(sharing.copy_rerun, self.sides),
            "export": partial(sharing.export, self.sides),
            "known": partial(sharing.add_known, self.sides),
            "edit": self.edit,
            "warnings": partial(show_warnings, self.sides, self.warnings, "explore summary"),
            "themes": lambda: self._choose("Theme", self._theme_entries("")),
            "palette": self.list_commands,
            "help": self.show_help,
        }
        try:
            await commands[name]()
        except ExploreError as error:
            self.sides.notify(str(error), severity="warning")

    def _prepare(self, work: Callable[[], Awaitable[None]]) -> None:
        """Prepare another screen without blocking this one. Keys typed meanwhile are meant for the new screen."""
        self.sides.app.post_message(HoldKeys(self.sides.run_worker(work, group="open", exclusive=True)))

    async def find(self) -> None:
        def chosen(hit: Hit | None) -> None:
            if hit is not None:
                self.sides.navigator.reveal_hit(hit)
                self.sides.go_inside(False)

        await self.sides.app.push_screen(Finder(self.sides.workspace), chosen)

    def _counterpart(self, failure: Failure) -> Failure:
        marks = [mark for mark in self.sides.navigator.marks.values() if mark.id != failure.id]
        others = [each for each in self.sides.workspace.tries(failure) if each.id != failure.id]
        if not marks and not others:
            raise ExploreError("It has no other attempt. Mark a failure with m, select another, then press c.")
        return marks[-1] if marks else next((each for each in others if each.digest != failure.digest), others[0])

    async def compare(self) -> None:
        failure = self.sides.selected_failure()
        pair = [self._counterpart(failure), failure]
        if pair[0].case == pair[1].case:
            pair.sort(key=lambda each: (each.attempt.run or 0, each.attempt.number or 0, each.spans))

        async def show() -> None:
            left, right = await in_thread(lambda _: [self.sides.workspace.detail(each) for each in pair])
            await self.sides.app.push_screen(CompareScreen(left, right))

        self._prepare(show)

    async def parameters(self) -> None:
        workspace, wanted = self.sides.workspace, self.sides.details.wanted
        node, test = wanted.node, wanted.failure.test if wanted.failure else None
        if node is None:
            raise ExploreError("Select a problem, a target or a test first.")
        if self.sides.navigator.view == "Problems" and (
            problem := workspace.problems.of(self.sides.selected_failure())
        ):
            read = partial(_parameters_of, workspace, problem)
            await self.sides.app.push_screen(
                ParametersScreen(one_line(problem.subject or problem.detail), read=read, rule=problem.rule)
            )
            return
        subject = node.group if isinstance(node, Failure) and self.sides.navigator.view == "Groups" else node

        def gather() -> tuple[list[str], list[str]]:
            failing, passing = workspace.names(attempts_of(workspace, subject))
            if isinstance(subject, Group):
                failing = list(dict.fromkeys(row.test for row in workspace.rows(subject) if row.test))
            return failing, passing

        async def show() -> None:
            failing, passing = await in_thread(lambda _: gather())
            if not failing:
                raise ExploreError("No named test failed here, so there are no parameters to compare.")
            title = label(workspace, subject.attempt if isinstance(subject, Failure | Test) else subject).name
            await self.sides.app.push_screen(ParametersScreen(one_line(title), failing, passing, test=test))

        self._prepare(show)

    async def edit(self) -> None:
        detail = self.sides.details.selection.detail
        frame = self.sides.details.pane.frame() or (detail.frame if detail else None)
        if frame is None or frame.file is None:
            raise ExploreError("The log names no source file here.")
        if (path := local_path(frame.file, self.sides.source_roots)) is None:
            raise ExploreError(
                f"{short_path(frame.file)} is not on this machine; name its checkout with --source-root."
            )
        open_editor(self.sides.app, path, frame.line)

    def _all(self) -> list[Command]:
        return all_commands([self.sides.screen, self.sides.app], self.sides.details.panes)

    async def show_help(self) -> None:
        first = self.sides.details.pane.TITLE if self.sides.inside else NAVIGATOR
        await self.sides.app.push_screen(
            Reading("Keys", partial(write_help, commands=self._all(), first=first), "tall")
        )

    async def _press(self, command: Command) -> None:
        if command.section == NAVIGATOR:
            self.sides.go_inside(False)
        elif command.pane is not None:
            await self.sides.show_pane(command.pane.DIGIT)
            if self.sides.details.pane is not command.pane:
                self.sides.notify(f"The selection has no {command.section} pane.", severity="warning")
                return
        self.sides.app.simulate_key(command.key)

    def _theme_entries(self, prefix: str) -> list[Entry]:
        return [
            Entry(
                f"{prefix}{one_line(name)}: {theme.description}",
                "in use" if name == self.sides.app.theme else "",
                partial(self.sides.app.post_message, ThemeChosen(name)),
            )
            for name, theme in self.themes.items()
        ]

    async def _choose(self, title: str, entries: list[Entry]) -> None:
        def chosen(entry: Entry | None) -> None:
            if entry is not None:
                self.sides.call_later(entry.run)

        await self.sides.app.push_screen(palette(title, entries), chosen)

    async def list_commands(self) -> None:
        entries = [
            Entry(
                each.description if each.section in (ANYWHERE, MOVING) else f"{each.section}: {each.description}",
                each.shown,
                partial(self._press, each),
            )
            for each in self._all()
        ]
        entries += [
            Entry(f"Show {view}", "", partial(self.sides.show_view, view)) for view in self.sides.navigator.views.names
        ]
        await self._choose("Commands", entries + self._theme_entries("Theme "))
