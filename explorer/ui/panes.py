"""Every pane. This one tuple feeds the tabs, the help and the palette."""

from pathlib import Path
from typing import Any

from explorer.ui.log.pane import LogPane
from explorer.ui.mismatch.pane import MismatchPane
from explorer.ui.pane import Pane
from explorer.ui.summary.pane import SummaryPane
from explorer.ui.tables.pane import TablePane
from explorer.ui.trace.pane import TracePane
from explorer.workspace.workspace import Workspace


def make_panes(workspace: Workspace, source_roots: list[Path]) -> tuple[Pane[Any], ...]:
    """The app opens on the first, and keeps it filled while another shows."""
    return SummaryPane(workspace), MismatchPane(), TracePane(source_roots), TablePane(workspace), LogPane(workspace)
