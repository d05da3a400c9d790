"""Writes one failure on the Summary page, the most telling facts first."""

import re

from rich.text import Text

from explorer.analysis.digits import differing_digits
from explorer.analysis.frames import short_path
from explorer.analysis.word_diff import differing_words
from explorer.export.wording import (
    dotted,
    element_cells,
    element_titles,
    failed_subtests,
    frame_place,
    headline,
    verdicts,
)
from explorer.model.evidence import Comparison, Frame
from explorer.model.mismatch import Mismatch
from explorer.model.runs import Failure
from explorer.text import counted, one_line, printable
from explorer.ui import styles
from explorer.ui.names import shorten
from explorer.ui.phrases import duration, try_name
from explorer.ui.styles import with_changes
from explorer.ui.summary.facts import Facts, Numbers
from explorer.ui.widgets.page import LABEL_WIDTH, Sheet
from explorer.workspace.views import Detail
from explorer.workspace.workspace import Workspace

MAX_MESSAGE = 8000
MAX_VALUE = 300
TALL = 40
"""From this many lines the page shows more of the message and of the elements."""
_LONG_PATH = re.compile(r"(?<![\w./:+-])/[\w./+-]{80,}")


def write_failure(sheet: Sheet, workspace: Workspace, facts: Facts, failure: Failure) -> None:
    detail, tall = facts.selection.detail, sheet.height >= TALL
    sheet.add(one_line(failure.label), "title", lead=styles.status_mark(failure.status) + " ")
    outcome = dotted(styles.status_word(failure.status), try_name(failure), duration(failure.seconds))
    place = one_line(failure.attempt.target or "") if failure.test else ""
    fits = len(dotted(place, outcome)) <= sheet.width - 2
    for line in [dotted(place, outcome)] if fits else filter(None, [shorten(place, sheet.width - 2), outcome]):
        sheet.add(line, "muted", lead="  ")
    sheet.gap()

    message = (detail.message if detail else failure.message)[:MAX_MESSAGE].strip() or failure.group.title
    brief = _LONG_PATH.sub(lambda path: _from_workspace(path[0]), message)
    # The numbers below say more than the rest of a mismatch's own message does.
    lines, cut = sheet.excerpt(brief, 2 if detail and detail.mismatches else 18 if tall else 6)
    sheet.field("Message", lines)
    if detail is not None:
        _write_detail(sheet, workspace, detail, facts.numbers, 10 if tall else 3)
    elif facts.selection.problem is None:
        sheet.field("", ["Reading its text…"], "muted")
    sheet.field("Problem", filter(None, [facts.selection.problem]), "warn")
    sheet.field("Log", [one_line(failure.attempt.file.path)], "muted")
    sheet.field("Id", [failure.id], "muted")
    if cut or brief != message:
        sheet.heading("Whole message")
        sheet.add(message)


def _from_workspace(path: str) -> str:
    short = short_path(path)
    return short if short == path else "…/" + short.removeprefix("…/")


def _write_detail(sheet: Sheet, workspace: Workspace, detail: Detail, numbers: list[Numbers], rows: int) -> None:
    sheet.field("Subtests", filter(None, [failed_subtests(detail)]))
    if detail.frame is not None:
        sheet.field("Where", _frame(detail.frame))
    for comparison in detail.comparisons[:1]:
        sheet.gap()
        sheet.field("Compared", _comparison(comparison, sheet.width - LABEL_WIDTH))
    for number, mismatch in enumerate(detail.mismatches[: max(1, len(numbers))]):
        sheet.gap()
        sheet.field("Numbers", [headline(mismatch).removesuffix(f" · {mismatch.producer}")], "title")
        if numbers:
            sheet.field("Pattern", numbers[number].patterns, "warn")
            sheet.field("Tolerance", numbers[number].advice)
            sheet.field("Worst", _worst(mismatch, numbers[number], rows, sheet.width - LABEL_WIDTH))
        sheet.field("", mismatch.notes, "muted")
    if (more := len(detail.mismatches) - max(1, len(numbers))) > 0:
        sheet.field("", [f"… and {counted(more, 'more mismatch', 'more mismatches')} in pane 2"], "muted")
    sheet.gap()
    for label, verdict in verdicts(workspace, detail):
        expected = detail.retries == "identical" if label == "Retries" else workspace.change(detail.failure) == "same"
        sheet.field(label, [verdict], "text" if expected else "warn")
    sheet.field("Rerun", filter(None, [detail.rerun]), "code")
    sheet.field("Note", detail.notes, "warn")


def _frame(frame: Frame) -> list[Text]:
    place = Text(frame_place(frame))
    return [place, Text(one_line(frame.code, MAX_VALUE), styles.style("code"))] if frame.code else [place]


def _comparison(comparison: Comparison, width: int) -> list[Text]:
    values = one_line(comparison.lhs, MAX_VALUE), one_line(comparison.rhs, MAX_VALUE)
    labels = one_line(comparison.lhs_label, 40), one_line(comparison.rhs_label, 40)
    indent = max(map(len, labels)) + 2
    beside = indent + max(map(len, values)) <= width
    return [
        Text.assemble(
            (label.ljust(indent) if beside else f"{label}\n", styles.style("muted")), with_changes(value, ranges)
        )
        for label, value, ranges in zip(labels, values, differing_words(*values), strict=True)
    ]


def _worst(mismatch: Mismatch, numbers: Numbers, rows: int, width: int) -> list[Text]:
    if not numbers.worst:
        return []
    table = [[Text.assemble((one_line(title, 16), styles.style("muted"))) for title in element_titles(mismatch)]]
    for element in numbers.worst[:rows]:
        index, lhs, rhs, *rest = map(printable, element_cells(element))
        sides = with_changes(lhs, differing_digits(lhs, rhs)), with_changes(rhs, differing_digits(rhs, lhs))
        table.append([Text(index), *sides, *map(Text, rest)])
    for row in table:
        del row[4]  # The tolerance, which the last column stands for.
    widths = [max(cell.cell_len for cell in column) + 2 for column in zip(*table, strict=True)]
    while len(widths) > 3 and (sum(widths) - 2 > width or not any(row[len(widths) - 1] for row in table[1:])):
        widths.pop()
    lines = [Text() for _ in table]
    for line, row in zip(lines, table, strict=True):
        for cell, cells in zip(row, widths, strict=False):
            line.append_text(cell).pad_right(cells - cell.cell_len)
        line.rstrip()
    return lines
