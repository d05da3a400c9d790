"""Where in which file the Log pane opens for a selection."""

from typing import NamedTuple

from explorer.model.runs import Failure, LogFile, Span, Target, Test
from explorer.ui.navigator.nodes import Node, attempts_of
from explorer.workspace.workspace import Workspace


class Spot(NamedTuple):
    file: LogFile | None
    offset: int = 0
    spans: tuple[Span, ...] = ()
    """The parts to mark."""


def locate(workspace: Workspace, node: Node | None, failure: Failure | None) -> Spot:
    if failure is not None:
        start = failure.spans[0][0] if failure.spans else failure.attempt.span[0]
        return Spot(failure.attempt.file, start, failure.spans)
    if node is None or isinstance(node, LogFile):
        return Spot(next((file for file in ([node] if node else workspace.files()) if not file.skipped), None))
    if isinstance(node, Test):
        return Spot(node.attempt.file, workspace.locate(node))
    if attempts := attempts_of(workspace, node):
        return Spot(attempts[0].file, attempts[0].span[0])
    found = workspace.locate_target(node) if isinstance(node, Target) else None
    return Spot(*found) if found else Spot(None)
