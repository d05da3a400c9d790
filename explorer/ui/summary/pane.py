"""The Summary pane: the selection in words."""

from collections.abc import Iterator

from explorer.ui.background import Cancelled
from explorer.ui.pane import Pane
from explorer.ui.selection import Selection
from explorer.ui.summary.facts import Facts, gather
from explorer.ui.summary.page import write_summary
from explorer.ui.widgets.page import Page
from explorer.workspace.workspace import Workspace


class SummaryPane(Page, Pane[Facts]):
    TITLE, DIGIT = "Summary", "1"

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(lambda sheet: write_summary(sheet, workspace, self._facts))
        self._facts = Facts(Selection())

    def load(self, workspace: Workspace, selection: Selection, cancelled: Cancelled) -> Iterator[Facts]:
        return gather(workspace, selection, cancelled)

    def show(self, facts: Facts) -> None:
        if facts.selection.identity != self._facts.selection.identity:
            self.scroll_top(0)
        self._facts = facts
        self.lay_out()
