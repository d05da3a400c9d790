"""One tensor, or one pair of them, in the views of a mismatch."""

from dataclasses import replace

from rich.text import Text

from explorer.analysis.findings import findings
from explorer.export.tensor_wording import statistics_sentence
from explorer.text import one_line
from explorer.ui import styles
from explorer.ui.mismatch.board import Board
from explorer.ui.mismatch.view import working
from explorer.ui.mismatch.viewer import TITLE_LINES, Viewer
from explorer.workspace.tensors import Entry, Result

_ONE_SIDED = {"new": "only in the new set", "gone": "only in the old set"}


class TensorPane(Viewer, can_focus=True):
    DEFAULT_CSS = "TensorPane { padding: 0 1; }"

    def __init__(self) -> None:
        super().__init__()
        self.entry: Entry | None = None
        self.result: Result | None = None

    def show(self, entry: Entry, result: Result | None) -> None:
        """Without a result, it is still being read."""
        self.entry, self.result = entry, result
        self._start_over()

    @property
    def board(self) -> Board | None:
        if self._board is None and self.result is not None:
            _, outcome, mismatch = self.result
            if outcome.statistics:
                mismatch = replace(mismatch, notes=(statistics_sentence(outcome.statistics), *mismatch.notes))
            self._board = self._board_of(mismatch, lambda: findings(mismatch), None)
        return self._board

    def _draw(self, width: int, height: int) -> list[Text]:
        if self.entry is None:
            return []
        outcome = self.result.outcome if self.result else None
        title = Text.assemble(
            styles.status_mark("running" if outcome is None else "failed" if outcome.is_bad else "passed"),
            (f" {one_line(self.entry.name)}", styles.style("title")),
            styles.styled(f"  {_ONE_SIDED.get(outcome.change or '', '')}" if outcome else "", "warn"),
        )
        if (board := self.board) is None:
            return [title, working()]
        return [title, *self._board_lines(board, width, height - TITLE_LINES)]
