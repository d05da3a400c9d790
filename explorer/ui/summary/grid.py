"""A small grid of a problem's cases, passed and failed, by two of their parameters."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from rich.cells import cell_len
from rich.text import Text

from explorer.analysis.parameters import Tally
from explorer.analysis.selection import natural_key
from explorer.model.problems import Case, Rule, Value
from explorer.tables.names import POSITIONAL
from explorer.ui import styles
from explorer.ui.names import shorten
from explorer.ui.navigator.cases import value_cell
from explorer.ui.phrases import verdict_cell
from explorer.ui.widgets.page import Sheet

MOST_LINES = 12
"""A larger grid is left to the Parameters screen."""
MOST_BANDS, MOST_COLUMNS = 2, 120


class Grid(NamedTuple):
    across: str
    down: str
    """It is empty where only one parameter varies."""
    columns: list[Value]
    rows: list[Value]
    cells: dict[tuple[Value, Value], Tally]
    """By row and column."""
    only: str
    """The one test that it shows, where the problem has several."""


def grid_of(cases: Sequence[Case], rule: Rule | None) -> Grid | None:
    """Choose the rule's parameters, else those with the most values. Without passes a grid would show nothing."""
    ruled = rule.parameters if rule else ()
    cases = [case for case in cases if case.parameters and case.parameters.keys() >= set(ruled)]
    failures = Counter(case.function for case in cases if case.failed)
    if not failures:
        return None
    only = ""
    # Without a rule on named parameters, nothing shows that those of two tests mean the same.
    if len(failures) > 1 and (not ruled or any(key.startswith(POSITIONAL) for key in ruled)):
        only = failures.most_common(1)[0][0]
    cases = [case for case in cases if (case.function == only if only else case.function in failures)]
    values: dict[str, set[Value]] = {}
    for case in cases:
        for key, value in case.parameters.items():
            values.setdefault(key, set()).add(value)
    keys = [
        key
        for key, own in values.items()
        if len(own) > 1
        and (key in ruled or (len(own) <= MOST_COLUMNS and all(key in case.parameters for case in cases)))
    ]
    keys.sort(key=lambda key: (key not in ruled, -len(values[key])))
    if not keys or all(case.failed for case in cases):
        return None
    across, down = keys[0], next((key for key in keys[1:] if key in ruled or len(values[key]) < MOST_LINES), "")
    counts = Counter((case.parameters.get(down, ""), case.parameters[across], case.failed) for case in cases)
    cells = {(row, column): Tally(counts[row, column, True], counts[row, column, False]) for row, column, _ in counts}
    columns, rows = (sorted(values.get(key, [""]), key=natural_key) for key in (across, down))
    return Grid(across, down, columns, rows, cells, only)


def _key_name(key: str) -> str:
    return value_cell(key.replace(POSITIONAL, "value "))


def write_grid(sheet: Sheet, grid: Grid) -> None:
    """Columns that do not fit go on below. What is left out even so is counted."""
    rows = grid.rows[: MOST_LINES - 1]
    titles = [_key_name(grid.across), *(f"{_key_name(grid.down)}={value_cell(row)}" * bool(grid.down) for row in rows)]
    indent = max(map(cell_len, titles))
    bands: list[list[Text]] = []
    shown = 0
    for column in grid.columns[:MOST_COLUMNS]:
        cells = [
            styles.styled(value_cell(column), "header"),
            *(verdict_cell(grid.cells.get((row, column))) for row in rows),
        ]
        width = max(cell.cell_len for cell in cells) + 2
        if not bands or bands[-1][0].cell_len + width > sheet.width:
            if len(bands) == MOST_BANDS or (len(bands) + 1) * len(titles) > MOST_LINES:
                break
            bands.append([styles.muted(styles.fit(title, indent)) for title in titles])
        for line, cell in zip(bands[-1], cells, strict=True):
            line.append(" " * (width - cell.cell_len)).append_text(cell)
        shown += 1
    for band in bands:
        sheet.gap()
        sheet.lines += band
    if grid.only:
        sheet.add(f"These are the cases of {shorten(grid.only, sheet.width - 24)}.", "muted")
    left_out = ((grid.across, len(grid.columns) - shown), (grid.down, len(grid.rows) - len(rows)))
    if more := " and ".join(f"{count:,} more of {_key_name(key)}" for key, count in left_out if count):
        sheet.add(f"… p shows {more}", "muted")
    if any(tally.failed and tally.passed for tally in grid.cells.values()):
        sheet.add("A fraction is how many of a cell's cases fail.", "muted")
    sheet.gap()
