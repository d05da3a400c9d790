"""The fuzzy finder over tests, targets and messages."""

from rich.text import Text

from explorer.ui import look
from explorer.ui.background import Cancelled
from explorer.ui.names import shorten
from explorer.ui.screens.picker import Picker, highlighted
from explorer.workspace.views import Hit
from explorer.workspace.workspace import Workspace

MAX_HITS = 200
MAX_ASIDE = 28


def _draw(hit: Hit, width: int) -> Text:
    room = min(MAX_ASIDE, width // 5)
    aside = shorten(hit.target.rpartition(":")[2], room) if hit.kind == "test" and hit.target else hit.kind
    name = highlighted(hit.name, hit.positions, width - room - 6)
    return Text.assemble(
        " ", look.status_mark(hit.status), " ", name, "  ", (look.fit(aside, room, right=True), look.style("muted"))
    )


def finder(workspace: Workspace) -> Picker[Hit]:
    def search(query: str, cancelled: Cancelled) -> list[Hit]:
        # The empty query of a newly opened finder takes in the names while the user starts to type.
        hits = workspace.search(query, MAX_HITS, cancelled)
        return hits if query.strip() else []

    return Picker(
        "Find" if workspace.progress.finished else "Find, in what is read so far",
        "a test, target or message; typos and abbreviations are fine",
        search,
        _draw,
    )
