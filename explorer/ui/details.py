"""The right-hand side: it keeps the chosen pane showing the selection."""

import asyncio
import time
from collections.abc import Hashable, Iterator, Sequence
from functools import partial
from typing import Any

from textual import work
from textual.app import ComposeResult
from textual.widget import AwaitMount, Widget
from textual.worker import Worker

from explorer.model.runs import Failure
from explorer.ui.background import explain, in_steps
from explorer.ui.navigator.nodes import Node
from explorer.ui.pane import Pane
from explorer.ui.selection import Selection, selection_of, with_detail
from explorer.ui.widgets.bars import Tab, Tabs
from explorer.ui.widgets.drawn import Clear
from explorer.workspace.workspace import Workspace

REST_SECONDS = 0.15
"""How long the cursor must rest, while a key is held, before the details follow it."""
HELD_SECONDS = 0.35
"""Moves closer together than this count as a held key."""
PATIENCE_SECONDS = 0.1
"""How long the last selection may stay up while the next one's text is read, and again while its pane loads."""
REFRESH_SECONDS = 1.0
PREPARE_SECONDS = 0.2
"""This long after the first frame the other panes are mounted, so that the first key to ask for one need not wait."""


class Details(Clear):
    DEFAULT_CSS = "Details { height: 1fr; } Details > .pane { height: 1fr; }"

    def __init__(self, workspace: Workspace, panes: Sequence[Pane[Any]]) -> None:
        super().__init__()
        self.workspace, self.panes, self.pane = workspace, panes, panes[0]
        self.chosen = self.pane.DIGIT
        self.tabs = Tabs()
        self.wanted = self.selection = Selection()
        """What the cursor is on, and what the panes were last given."""
        self.reading: Worker[None] | None = None
        self._mounts: dict[Pane[Any], AwaitMount] = {}
        self._keys: dict[Pane[Any], Hashable] = {}
        self._loads: dict[Pane[Any], asyncio.Task[None]] = {}
        self._shown: dict[Pane[Any], tuple[Hashable, bool]] = {}
        """The identity of the selection that each pane shows, and whether its text had been read."""
        self._outdated = self._resting = False
        self._moved_at = 0.0

    def compose(self) -> ComposeResult:
        yield from (self.tabs, self.pane.add_class("pane"))

    def on_mount(self) -> None:
        self.set_timer(PREPARE_SECONDS, self._prepare_panes)

    def on_unmount(self) -> None:
        for task in self._loads.values():
            task.cancel()

    def _prepare_panes(self) -> None:
        for pane in self._applying():
            self.call_later(self._add_pane, pane)

    async def _add_pane(self, pane: Pane[Any]) -> None:
        if pane.parent is None and self.is_attached:  # It is not once the app has been told to exit.
            pane.display = False
            self._mounts[pane] = self.mount(pane.add_class("pane"))
        if not pane.is_mounted and pane in self._mounts:  # A key may ask for a pane that is still being mounted.
            await self._mounts[pane]

    def _applying(self) -> list[Pane[Any]]:
        return [pane for pane in self.panes if pane.applies(self.selection)]

    @property
    def behind(self) -> bool:
        """The pane does not show the selection yet."""
        loading = self.pane in self._loads and not self._loads[self.pane].done()
        unread = self.selection.identity != self.wanted.identity or not self.selection.is_read
        return unread or (loading and self._shown.get(self.pane) != (self.wanted.identity, True))

    def select(self, node: Node | None, failure: Failure | None, *, moved: bool = False) -> None:
        before, self.wanted = self.wanted, selection_of(self.workspace, node, failure)
        if self.reading is None or before.identity != self.wanted.identity:
            now = time.monotonic()
            held = moved and now - self._moved_at < HELD_SECONDS
            self._moved_at = now if moved else self._moved_at
            self.reading = self._read(REST_SECONDS if held else 0)
        elif before.stamp != self.wanted.stamp:
            # More records came for the same selection. Reading again each time would pile up threads.
            self._outdated = True
            if self.reading.is_finished or (self._resting and self.workspace.progress.finished):
                self._read_again()

    def _read_again(self) -> None:
        if self._outdated:
            self.reading = self._read(0 if self.workspace.progress.finished else REFRESH_SECONDS)

    @work(exclusive=True, group="selection")
    async def _read(self, delay: float) -> None:
        self._resting = True
        await asyncio.sleep(delay)
        wanted, self._outdated, self._resting = self.wanted, False, False

        def read(_cancelled: object) -> Iterator[Selection]:
            if wanted.identity != self.selection.identity:
                yield wanted  # so that a slow failure never leaves another one's details on screen
            yield with_detail(self.workspace, wanted)

        def take(selection: Selection) -> None:
            self.selection = selection
            if not selection.is_read:
                self.call_later(self._update)

        await in_steps(read, take, PATIENCE_SECONDS)
        await self._update()
        if self._loads:  # Keys that wait for this worker are meant for the filled pane.
            await asyncio.wait(self._loads.values())
        self.call_later(self._read_again)

    async def choose(self, digit: str) -> None:
        self.chosen = digit
        await self._update()

    async def on_pane_changed(self) -> None:
        if not self.pane.applies(self.selection):
            await self._update()

    def _chosen_pane(self) -> Pane[Any]:
        applying = self._applying()
        return next((pane for pane in applying if self.chosen == pane.DIGIT), applying[0])

    async def _update(self) -> None:
        await self._add_pane(self._chosen_pane())
        if not (pane := self._chosen_pane()).is_mounted:
            return
        if pane is not self.pane:
            before, self.pane, pane.display = self.pane, pane, True
            if self.has_focus_within:
                self.focus_pane()
            before.display = False
        for each in (pane, self.panes[0]):
            self._fill(each)
        self.post_message(Pane.Changed())

    def _fill(self, pane: Pane[Any]) -> None:
        key = pane.key(self.selection)
        if pane in self._keys and self._keys[pane] == key:
            return
        self._keys[pane] = key
        if stale := self._loads.pop(pane, None):
            stale.cancel()
        if pane.LOADS_ON_THREAD:
            self._loads[pane] = asyncio.create_task(self._load(pane, self.selection))
        else:
            for data in pane.load(self.workspace, self.selection, lambda: False):
                pane.show(data)

    async def _load(self, pane: Pane[Any], selection: Selection) -> None:
        subject = selection.identity, selection.is_read

        def show(data: object) -> None:
            self._shown[pane] = subject
            pane.show(data)

        # Half an answer is better than another selection's, but not than the last whole one for this selection.
        patience = None if self._shown.get(pane) == subject else PATIENCE_SECONDS
        try:
            await in_steps(partial(pane.load, self.workspace, selection), show, patience)
        except Exception as error:
            self.notify(explain(error), severity="error")

    def focus_pane(self) -> None:
        shown = (each for each in self.pane.walk_children(Widget, with_self=True) if each.display and each.can_focus)
        self.screen.set_focus(next(shown, None), scroll_visible=False)

    def draw_tabs(self, *, lit: bool) -> None:
        tabs = [
            Tab(each.DIGIT, f"{each.DIGIT} {each.TITLE}", each.is_dimmed(self.selection)) for each in self._applying()
        ]
        self.tabs.show(tabs, self.pane.DIGIT, lit=lit)
