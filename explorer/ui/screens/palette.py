"""The command palette and the theme chooser."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from rich.text import Text

from explorer.ui import styles
from explorer.ui.background import Cancelled
from explorer.ui.screens.picker import Picker, highlighted

KEY_WIDTH = 12


class Entry(NamedTuple):
    name: str
    keys: str
    run: Callable[[], object]
    positions: Sequence[int] = ()


def palette(title: str, entries: Sequence[Entry]) -> Picker[Entry]:
    def search(query: str, cancelled: Cancelled) -> Sequence[Entry]:
        from explorer.analysis.fuzzy import Names

        if not query.strip():
            return entries
        names = Names()
        names.add(entry.name for entry in entries)
        matches = names.search(query, len(entries), cancelled)
        return [entries[match.number]._replace(positions=match.positions) for match in matches]

    def draw(entry: Entry, width: int) -> Text:
        keys = styles.fit(styles.plain(entry.keys), KEY_WIDTH, right=True)
        return Text.assemble(
            " ", highlighted(entry.name, entry.positions, width - KEY_WIDTH - 2), (keys, styles.style("key"))
        )

    return Picker(title, "type to narrow the list", search, draw)
