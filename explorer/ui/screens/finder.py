"""The fuzzy finder over tests, targets and messages."""

from rich.text import Text

from explorer.ui import styles
from explorer.ui.background import Cancelled
from explorer.ui.names import Siblings, shorten
from explorer.ui.screens.picker import Picker, highlighted
from explorer.workspace.views import Hit
from explorer.workspace.workspace import Workspace

MAX_HITS = 200
COMPARED = 50
"""A long name leaves out what it shares with so many of the best hits."""
MAX_ASIDE = 28
REFRESH_SECONDS = 1.0


def _draw(hit: Hit, others: Siblings, width: int) -> Text:
    room = min(MAX_ASIDE, width // 5)
    aside = shorten(hit.target.rpartition(":")[2], room) if hit.kind == "test" and hit.target else hit.kind
    name = highlighted(*others.around(hit.name, hit.positions, width - room - 10), width - room - 6)
    return Text.assemble(
        " ",
        styles.status_mark(hit.status),
        " ",
        name,
        "  ",
        (styles.fit(aside, room, right=True), styles.style("muted")),
    )


class Finder(Picker[Hit]):
    """It searches again as more is read."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._names = workspace, Siblings(())
        self._searched = workspace.version, self._heading()
        hint = "a test, target or message; typos and abbreviations are fine"
        super().__init__(self._heading(), hint, self._find, lambda hit, width: _draw(hit, self._names, width))

    def _heading(self) -> str:
        return "Find" if self._workspace.progress.finished else "Find, in what is read so far"

    def _find(self, query: str, cancelled: Cancelled) -> list[Hit]:
        # The empty query of a newly opened finder takes in the names while the user starts to type.
        hits = self._workspace.search(query, MAX_HITS, cancelled)
        self._names = Siblings(hit.name for hit in hits[:COMPARED])
        return hits if query.strip() else []

    def is_same(self, one: Hit, other: Hit) -> bool:
        return (one.kind, one.name, one.target) == (other.kind, other.name, other.target)

    def on_mount(self) -> None:
        self.set_interval(REFRESH_SECONDS, self._catch_up)

    def _catch_up(self) -> None:
        state = self._workspace.version, self._heading()
        if state != self._searched and self.search_again():
            self._searched = state
            self.query_one(".box").border_title = Text(state[1])
