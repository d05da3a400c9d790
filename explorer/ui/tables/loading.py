"""The slow steps between a table and its lines on screen."""

from explorer.tables.table import Table
from explorer.ui.background import in_thread
from explorer.ui.tables.layout import Slot, measure
from explorer.ui.tables.view import Choice, View


async def laid_out(table: Table, choice: Choice, unfolded: frozenset[str] | None) -> tuple[View, list[Slot]]:
    def build(_: object) -> tuple[View, list[Slot]]:
        view = View(table, choice, unfolded)
        return view, measure(view)

    return await in_thread(build)


def only_grew(old: Table, new: Table, _cancelled: object) -> bool:
    """Say whether each row kept its number, which is what a mark holds."""
    return new.columns[0].values[: len(old)] == old.columns[0].values
