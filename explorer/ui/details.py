"""The right-hand side: Summary, Mismatch, Trace and Log for the selection, or a data file's table."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Hashable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from textual import work
from textual.app import ComposeResult
from textual.message import Message
from textual.widget import AwaitMount, Widget
from textual.worker import Worker

from explorer.model.evidence import Frame
from explorer.model.runs import Failure, Group, LogFile
from explorer.ui.background import in_thread
from explorer.ui.log.pane import LogPane
from explorer.ui.mismatch.pane import MismatchPane
from explorer.ui.navigator.nodes import Node, attempts_of, is_data_file, key_of, status_of
from explorer.ui.selection_details import STEPS, Story, advance, locate
from explorer.ui.summary.page import write_story
from explorer.ui.widgets.bars import Hint, Tabs
from explorer.ui.widgets.drawn import Clear
from explorer.ui.widgets.page import Page
from explorer.ui.widgets.trace import TracePane

if TYPE_CHECKING:
    from explorer.ui.tables.pane import TablePane
    from explorer.workspace.workspace import Workspace

PANES = ("Summary", "Mismatch", "Trace", "Log")
REST_SECONDS = 0.15
"""How long the cursor must rest, while a key is held, before the details follow it."""
HELD_SECONDS = 0.35
"""Moves closer together than this count as a held key."""
PATIENCE_SECONDS = 0.2
"""How long the last selection's details may stay up while the next one's are read."""
REFRESH_SECONDS = 1.0
PREPARE_SECONDS = 0.2
"""This long after the first frame the other panes are made, so that the first key to ask for one need not wait."""
MAX_WATCHED_ATTEMPTS = 200
"""A row with more is taken to change with every new record, as finding out would delay keys."""
_FAILURE_HINTS = [("e", "next failure"), ("x", "export"), ("y", "copy"), ("a", "attempt"), ("c", "compare")]


class Details(Clear):
    DEFAULT_CSS = "Details { height: 1fr; } Details > .pane { height: 1fr; }"

    class Changed(Message):
        """Another pane is showing, or the panes have other things to show."""

    def __init__(self, workspace: Workspace, source_roots: list[Path]) -> None:
        super().__init__()
        self.workspace, self.source_roots = workspace, source_roots
        self.chosen = PANES[0]
        self.node: Node | None = None
        self.failure: Failure | None = None
        self.story = self._filled = Story(None, None)
        self.summary = Page(lambda sheet: write_story(sheet, workspace, self.story))
        self.tabs = Tabs(id="panes")
        self.reading: Worker[None] | None = None
        self._panes: dict[str, Any] = {"Summary": self.summary}
        self._mounting: dict[str, AwaitMount] = {}
        self._showing: dict[str, Hashable] = {}
        self._stamp: Hashable = None
        self._asked: Hashable = None
        self._outdated = self._resting = False
        self._moved_at = 0.0
        self._unreadable: set[str] = set()

    def compose(self) -> ComposeResult:
        yield self.tabs
        yield self.summary.add_class("pane")

    def on_mount(self) -> None:
        self.set_timer(PREPARE_SECONDS, self._prepare_panes)

    def _prepare_panes(self) -> None:
        for name in PANES[1:]:
            self.call_later(self._add_pane, name)

    def _new_pane(self, name: str) -> Widget:
        if name == "Table":
            from explorer.ui.tables.pane import TablePane  # Most logs come without data files.

            return TablePane(self.workspace)
        if name == "Log":
            return LogPane(self.workspace)
        return TracePane(self.source_roots) if name == "Trace" else MismatchPane()

    async def _add_pane(self, name: str) -> None:
        if name not in self._panes and self.is_attached:  # It is not once the app has been told to exit.
            pane = self._panes[name] = self._new_pane(name).add_class("pane")
            pane.display = False
            self._mounting[name] = self.mount(pane)
        if name in self._mounting:  # A key may ask for a pane that is still being made.
            await self._mounting[name]
            self._mounting.pop(name, None)

    @property
    def active(self) -> str:
        """The pane on screen. A data file has a table in place of the first three."""
        node = self.story.node
        if self.chosen != "Log" and isinstance(node, LogFile) and is_data_file(node):
            return "Log" if node.path in self._unreadable else "Table"
        return self.chosen

    @property
    def pane(self) -> Widget:
        pane: Widget = self._panes.get(self.active, self.summary)
        return pane

    @property
    def hints(self) -> list[Hint]:
        own = list(getattr(self.pane, "hints", getattr(self.pane, "HINTS", ())))
        return own if self.active == "Table" or self.failure is None else own + _FAILURE_HINTS

    @property
    def frame(self) -> Frame | None:
        """The frame under the Trace pane's cursor, else the calling line."""
        under_cursor: Frame | None = getattr(self.pane, "frame", None) if self.active == "Trace" else None
        return under_cursor or (self.story.detail.frame if self.story.detail else None)

    def select(self, node: Node | None, failure: Failure | None, *, moved: bool = False) -> None:
        stamp = self._stamp_of(node, failure)
        self.node, self.failure = node, failure
        if stamp == self._stamp:
            return
        now, self._stamp = time.monotonic(), stamp
        if not moved and _identity(Story(node, failure)) == self._asked:
            # More records came for the same selection. Reading again each time would pile up threads.
            self._outdated = True
            if self.reading is None or self.reading.is_finished or (self._resting and self.workspace.progress.finished):
                self._read_again()
            return
        held = moved and now - self._moved_at < HELD_SECONDS
        self._asked, self._moved_at = _identity(Story(node, failure)), now if moved else self._moved_at
        self.reading = self._read(REST_SECONDS if held else 0)

    def _read_again(self) -> None:
        if self._outdated:
            self.reading = self._read(0 if self.workspace.progress.finished else REFRESH_SECONDS)

    @property
    def behind(self) -> bool:
        """The panes do not show the selection yet."""
        unread = _identity(self.story) != self._asked or (self.failure is not None and self.story.detail is None)
        return unread or self._filled is not self.story

    def _stamp_of(self, node: Node | None, failure: Failure | None) -> Hashable:
        """Return what changes when the selection's details do."""
        facts: list[Hashable] = [self.workspace.progress.finished, self.workspace.follow]
        if node is None:
            facts.append(self.workspace.version)
        if failure is not None:
            facts += [failure.id, failure.spans, len(failure.case.failures), self.workspace.change(failure)]
        if isinstance(node, Group):
            facts += [node.id, node.count]
        elif node is not None:
            attempts = attempts_of(self.workspace, node)
            facts += [key_of(node), len(attempts)]
            if len(attempts) > MAX_WATCHED_ATTEMPTS:
                facts.append(self.workspace.version)
            else:
                facts += [status_of(node), sum(sum(each.counts.values()) + len(each.failures) for each in attempts)]
        if isinstance(node, LogFile):
            facts += [node.kind, node.size, is_data_file(node) and self.workspace.stamp(node)]
        return tuple(facts)

    @work(exclusive=True, group="story")
    async def _read(self, delay: float) -> None:
        self._resting = True
        await asyncio.sleep(delay)
        story, self._outdated, self._resting = Story(self.node, self.failure), False, False
        late = False

        def lose_patience() -> None:
            # Whatever is known goes up, so that a slow failure never leaves another one's details on screen.
            nonlocal late
            late = self.behind
            if late:
                self._present(story)

        timer = self.set_timer(PATIENCE_SECONDS, lose_patience)
        try:
            for step in STEPS:
                story = await in_thread(partial(advance, step, self.workspace, story))
                if late:
                    self._present(story)
        finally:
            timer.stop()
        if not late:
            self._present(story)
        # Keys that wait for this worker are meant for the pane, which may first have to be made.
        filled = asyncio.Event()
        if self.call_later(filled.set):
            await filled.wait()
        self.call_later(self._read_again)

    def _present(self, story: Story) -> None:
        same = _identity(story) == _identity(self.story)
        self.story = story
        self.summary.write(lambda sheet: write_story(sheet, self.workspace, story), keep_scroll=same)
        self.call_later(self._update_pane)

    async def choose(self, name: str) -> None:
        self.chosen = name
        await self._update_pane()

    async def _update_pane(self) -> None:
        await self._add_pane(self.active)
        name = self.active
        if name not in self._panes or not self._panes[name].is_mounted:
            return
        focused = self.has_focus_within
        if not self._panes[name].display:
            self._panes[name].display = True
            if focused:
                self.focus_pane()
        for other, pane in self._panes.items():
            pane.display = other == name
        self._fill(name)
        self._filled = self.story
        self.post_message(self.Changed())

    def _fill(self, name: str) -> None:
        story = self.story
        wanted = _identity(story)
        if name in ("Mismatch", "Trace"):
            wanted = story.detail and (story.detail.failure.id, story.detail.failure.spans)
        elif name == "Table" and isinstance(story.node, LogFile):
            wanted = wanted, self.workspace.stamp(story.node)
        elif story.node is None:
            wanted = len(self.workspace.files())
        if name == "Summary" or (name in self._showing and self._showing[name] == wanted):
            return
        self._showing[name] = wanted
        if name == "Log":
            self._open_log(story)
        else:
            self._panes[name].show(story.node if name == "Table" else story.detail)

    @work(exclusive=True, group="log", description="place in the log")
    async def _open_log(self, story: Story) -> None:
        self._panes["Log"].show(*await in_thread(lambda _: locate(self.workspace, story.node, story.failure)))

    def focus_pane(self) -> None:
        self.screen.set_focus(_focus_target(self.pane), scroll_visible=False)

    def draw_tabs(self, *, lit: bool) -> None:
        detail = self.story.detail
        if is_data_file(self.story.node):
            self.tabs.show(("1 Table", "", "", "4 Log"), 0 if self.active == "Table" else 3, lit=lit)
            return
        filled = (True, detail and (detail.mismatches or detail.comparisons), detail and detail.traces, True)
        names = [f"{number} {name}" for number, name in enumerate(PANES, 1)]
        self.tabs.show(names, PANES.index(self.chosen), lit=lit, empty=[at for at in range(4) if not filled[at]])

    async def on_table_pane_unreadable(self, event: TablePane.Unreadable) -> None:
        self._unreadable.add(event.file.path)
        self.notify(event.message, severity="warning", markup=False)
        await self._update_pane()


def _identity(story: Story) -> Hashable:
    return None if story.node is None else key_of(story.node), story.failure and story.failure.id


def _focus_target(widget: Widget) -> Widget | None:
    if not widget.display:
        return None
    if widget.can_focus:
        return widget
    return next(filter(None, map(_focus_target, widget.children)), None)
