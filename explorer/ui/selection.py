"""What the cursor is on, as the panes are told it."""

from collections.abc import Hashable
from typing import NamedTuple

from explorer.model.problems import Problem
from explorer.model.runs import Failure, Group, Test
from explorer.ui.background import explain
from explorer.ui.navigator.nodes import Node, key_of
from explorer.workspace.views import Detail
from explorer.workspace.workspace import Workspace


class Selection(NamedTuple):
    node: Node | None = None
    failure: Failure | None = None
    stamp: Hashable = None
    """Changes when more is known of the row or the failure."""
    detail: Detail | None = None
    """The failure's text, parsed once for all panes. It is None until it has been read."""
    error: str | None = None
    """Why that text could not be read."""

    @property
    def identity(self) -> Hashable:
        return None if self.node is None else key_of(self.node), self.failure and self.failure.id

    @property
    def is_read(self) -> bool:
        return self.failure is None or self.detail is not None or self.error is not None

    @property
    def detail_key(self) -> Hashable:
        return self.detail and (self.detail.failure.id, self.detail.failure.spans)


def selection_of(workspace: Workspace, node: Node | None, failure: Failure | None) -> Selection:
    facts: list[Hashable] = [workspace.progress.finished, workspace.follow]
    if failure is not None:
        facts += [failure.spans, failure.tries, workspace.change(failure), workspace.known.reason(failure)]
    if isinstance(node, Problem):
        facts += [node.count, node.title, node.rule, node.facts]
    elif isinstance(node, Group):
        facts.append(node.count)
    elif not isinstance(node, Failure | Test):
        facts.append(workspace.version)
    return Selection(node, failure, tuple(facts))


def with_detail(workspace: Workspace, selection: Selection) -> Selection:
    try:
        return selection._replace(detail=workspace.detail(selection.failure)) if selection.failure else selection
    except Exception as error:  # What the index knows can still be shown.
        return selection._replace(error=explain(error))
