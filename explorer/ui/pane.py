"""What the right-hand side asks of each of its panes."""

from collections.abc import Hashable, Iterator, Sequence
from typing import ClassVar, Generic, TypeVar

from textual.message import Message
from textual.widget import Widget

from explorer.model.evidence import Frame
from explorer.ui.background import Cancelled
from explorer.ui.navigator.nodes import is_data_file
from explorer.ui.selection import Selection
from explorer.ui.widgets.bars import Hint
from explorer.workspace.workspace import Workspace

Data = TypeVar("Data")


class Pane(Widget, Generic[Data]):
    """A pane that extends another widget names that one first, since Textual takes styles from the first base."""

    TITLE: ClassVar[str]
    DIGIT: ClassVar[str]
    """The key that chooses it. Panes that never apply together may share one."""
    HINTS: ClassVar[Sequence[Hint]] = ()
    OUTSIDE_KEYS: ClassVar[Sequence[str]] = ()
    """Those of its keys that also work while the navigator has the focus."""
    LOADS_ON_THREAD: ClassVar[bool] = True
    """False where `load` only picks from the selection, so that the pane is filled in the same frame."""

    class Changed(Message):
        """The tabs or the hints may now be different."""

    def key(self, selection: Selection) -> Hashable:
        """While this stays equal there is nothing to load."""
        return selection.identity, selection.stamp, selection.is_read

    def load(self, workspace: Workspace, selection: Selection, cancelled: Cancelled) -> Iterator[Data]:
        """Yield ever fuller answers. The last is shown, and earlier ones only if it is slow to come."""
        raise NotImplementedError

    def show(self, data: Data) -> None:
        """Take an answer, on the UI thread. Stale ones are dropped first."""
        raise NotImplementedError

    def applies(self, selection: Selection) -> bool:
        """Whether it has a tab."""
        return not is_data_file(selection.node)

    def is_dimmed(self, selection: Selection) -> bool:
        """Whether its tab says that it has nothing to show."""
        return False

    def hints(self) -> Sequence[Hint]:
        return self.HINTS

    def frame(self) -> Frame | None:
        """Return the stack frame under its cursor."""
        return None
