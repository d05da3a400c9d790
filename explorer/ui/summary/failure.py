"""Writes one failure on the Summary page, the most telling facts first."""

import re
from collections.abc import Mapping

from rich.text import Span, Text

from explorer.analysis.digits import Marks, differing_digits, wrong_side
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
from explorer.model.evidence import Comparison
from explorer.model.mismatch import Mismatch
from explorer.model.problems import Value
from explorer.model.runs import Failure
from explorer.tables.names import POSITIONAL
from explorer.text import counted, one_line, printable
from explorer.ui import styles
from explorer.ui.names import shorten
from explorer.ui.navigator.cases import caption_of, value_cell
from explorer.ui.phrases import duration, try_name
from explorer.ui.styles import with_changes
from explorer.ui.summary.build import KINDS, from_workspace, write_cause
from explorer.ui.summary.facts import Facts, Numbers
from explorer.ui.widgets.page import LABEL_WIDTH, Sheet
from explorer.workspace.views import Detail
from explorer.workspace.workspace import Workspace

MAX_MESSAGE = 8000
MAX_VALUE = 300
TALL = 40
"""From this many lines the page shows more of the message and of the elements."""
_CODE_PIECE = re.compile(r"[^,( ]*[,( ]+|.+")
_NAME_PIECE = re.compile(r"[^/_.:\[ -]*[/_.:\[ -]+|.+")
_LONG_PATH = re.compile(r"(?<![\w./:+-])/[\w./+-]{80,}")


def write_failure(
    sheet: Sheet, workspace: Workspace, facts: Facts, failure: Failure, *, said_above: bool = False
) -> None:
    """`said_above` is for the example on a problem's page, which has given `facts.rerun` already."""
    detail, tall = facts.selection.detail, sheet.height >= TALL
    _write_name(sheet, failure, facts.parameters)
    if crash := facts.crash:
        what = one_line(f"Its report was lost when {crash.label} crashed: {crash.group.title}.", 2 * MAX_VALUE)
        sheet.field("Lost", [what, styles.styled("C", "key") + styles.muted(" goes to that crash.")], "warn")
    message = (detail.message if detail else failure.message)[:MAX_MESSAGE].strip() or failure.group.title
    brief = _LONG_PATH.sub(lambda path: from_workspace(path[0]), message)
    # The message of a mismatch opens with its helper's set phrase, and its numbers say the rest better.
    is_whole = bool(facts.crash)
    if failure.group.kind in KINDS and not failure.test:
        write_cause(sheet, failure, message)
        is_whole = True
    elif not facts.crash and not (detail and detail.mismatches and failure.group.kind == "mismatch"):
        lines, cut = sheet.excerpt(brief, 18 if tall else 6)
        sheet.field("Message", lines)
        is_whole = not cut and brief == message
    if detail is not None:
        _write_detail(sheet, workspace, detail, facts.numbers, 10 if tall else 3)
        if facts.crash:
            write_rerun(sheet, facts.rerun, "Get it")
        elif not (said_above and facts.rerun == detail.rerun):
            write_rerun(sheet, detail.rerun)
        sheet.field("Note", detail.notes, "warn")
    elif facts.selection.error is None:
        sheet.field("", ["Reading its text…"], "muted")
    sheet.field("Unread", filter(None, [facts.selection.error]), "warn")
    sheet.field("Log", sheet.filled(_NAME_PIECE.findall(one_line(failure.attempt.file.path))), "muted")
    sheet.field("Id", [failure.id], "muted")
    if not is_whole:
        sheet.heading("Whole message")
        sheet.add(message)


def _write_name(sheet: Sheet, failure: Failure, parameters: Mapping[str, Value]) -> None:
    name = "\n".join(sheet.filled(_NAME_PIECE.findall(one_line(failure.label)), 2))
    sheet.add(name, "title", lead=styles.status_mark(failure.status) + " ")
    # A name such as `test_conv[3-1-0]` does not say what its values are, and `Conv.Fwd/3` does not give them at all.
    is_numbered = failure.label.rpartition("/")[2].isdigit()
    if unsaid := [key for key in parameters if is_numbered or not _is_spelled(key, failure.label)]:
        pairs = (styles.muted(caption_of(key)) + value_cell(parameters[key]) for key in unsaid)
        lead = styles.muted("with " * unsaid[0].startswith(POSITIONAL))
        sheet.add(lead + Text("  ").join(pairs), lead="  ")
    status = None if failure.status == "failed" else styles.status_word(failure.status)  # which its mark has said
    outcome = dotted(status, try_name(failure), duration(failure.seconds or None))
    place = one_line(failure.attempt.target or "") if failure.test else ""
    fits = len(dotted(place, outcome)) <= sheet.width - 2
    for line in filter(None, [dotted(place, outcome)] if fits else [shorten(place, sheet.width - 2), outcome]):
        sheet.add(line, "muted", lead="  ")
    sheet.gap()


def _is_spelled(key: str, name: str) -> bool:
    return key.startswith(POSITIONAL) or f"{key}=" in name or f"_{key}_" in name or f"/{key}_" in name


def write_rerun(sheet: Sheet, command: str | None, label: str = "Rerun") -> None:
    if command and not sheet.command(label, command):
        sheet.field("", [styles.styled("Y", "key") + styles.muted(" copies all of it.")])


def _write_detail(sheet: Sheet, workspace: Workspace, detail: Detail, numbers: list[Numbers], rows: int) -> None:
    sheet.field("Subtests", filter(None, [failed_subtests(detail)]))
    for comparison in detail.comparisons[:1]:
        sheet.gap()
        sheet.field("Compared", _comparison(comparison, sheet.width - LABEL_WIDTH))
    for number, mismatch in enumerate(detail.mismatches[: max(1, len(numbers))]):
        sheet.gap()
        worst = _worst(mismatch, numbers[number], rows, sheet.width - LABEL_WIDTH) if numbers else []
        if mismatch.shape == () and worst:  # two single numbers, which say more than their bounds
            sheet.field("Numbers", worst)
            sheet.field("", sheet.filled(_figures(mismatch)))
            worst = []
        else:
            sheet.field("Numbers", sheet.filled(_figures(mismatch)), "title")
        if numbers:
            sheet.field("Pattern", numbers[number].patterns, "warn")
            sheet.field("Worst", worst)
            sheet.field("Tolerance", numbers[number].advice)
        sheet.field("", mismatch.notes, "muted" if mismatch.mismatched else "text")
    if (more := len(detail.mismatches) - max(1, len(numbers))) > 0:
        sheet.field("", [f"… and {counted(more, 'more mismatch', 'more mismatches')} in pane 2"], "muted")
    sheet.gap()
    if detail.frame is not None:
        sheet.field("Where", [frame_place(detail.frame)])
        sheet.field("", sheet.filled(_CODE_PIECE.findall(one_line(detail.frame.code or "", MAX_VALUE))), "code")
    for label, verdict in verdicts(workspace, detail):
        if label == "Report lost in":  # which heads the page
            continue
        expected = detail.retries == "identical" if label == "Retries" else workspace.change(detail.failure) == "same"
        sheet.field(label, [verdict], "text" if expected else "warn")


def _figures(mismatch: Mismatch) -> list[str]:
    """Return the parts of a mismatch's headline but its producer, and the empty shape of a single number."""
    parts = [part for part in headline(mismatch).split(" · ") if part not in (mismatch.producer, "[]")]
    return [f"{part} · " for part in parts[:-1]] + parts[-1:]


def _comparison(comparison: Comparison, width: int) -> list[Text]:
    values = one_line(comparison.lhs, MAX_VALUE), one_line(comparison.rhs, MAX_VALUE)
    labels = one_line(comparison.lhs_label, 40), one_line(comparison.rhs_label, 40)
    indent = max(map(len, labels)) + 2
    beside = indent + max(map(len, values)) <= width
    marks = differing_words(*values)
    sides = [with_changes(value, ranges) for value, ranges in zip(values, marks, strict=True)]
    if comparison.producer == "filecheck":
        sides = [Text(values[0], spans=[Span(*each, "underline") for each in marks[0]]), _unmatched(values, marks)]
    return [
        styles.muted(label.ljust(indent) if beside else f"{label}\n") + side
        for label, side in zip(labels, sides, strict=True)
    ]


def _unmatched(lines: tuple[str, str], marks: tuple[Marks, Marks]) -> Text:
    """Mark FileCheck's input line. A pattern may match any part of a line, so what lies around that is not wrong."""
    (pattern, line), wrong = lines, []
    for start, end in marks[1]:
        if start == 0 and not any(other == 0 for other, _ in marks[0]):
            continue
        if end < len(line):
            wrong.append((start, end))
        elif unmet := next((stop - other for other, stop in marks[0] if stop == len(pattern)), 0):
            wrong.append((start, min(end, start + unmet)))
    return with_changes(line, wrong)


def _marked(lhs: str, rhs: str, tested: int | None, *, is_rounding: bool) -> list[Text]:
    """Only the side under test is red. Which digits differ matters only for an error as small as rounding."""
    sides = [Text(lhs), Text(rhs)]
    for side, (own, other) in enumerate(((lhs, rhs), (rhs, lhs))):
        if is_rounding and tested in (side, None):
            for start, end in differing_digits(own, other):
                sides[side].stylize("underline" if tested is None else styles.style("changed"), start, end)
        elif side == tested:
            sides[side].stylize(styles.style("bad"))
    return sides


def _worst(mismatch: Mismatch, numbers: Numbers, rows: int, width: int) -> list[Text]:
    if not any(element.lhs_text or element.rhs_text for element in numbers.worst):
        return []
    tested, has_places = wrong_side(mismatch), any(element.index for element in numbers.worst[:rows])
    table = [[Text.assemble((one_line(title, 16), styles.style("muted"))) for title in element_titles(mismatch)]]
    for element in numbers.worst[:rows]:
        index, lhs, rhs, *rest = map(printable, element_cells(element))
        sides = _marked(lhs, rhs, tested, is_rounding=numbers.is_rounding)
        table.append([Text(index), *sides, *map(Text, rest)])
    for row in table:
        del row[4]  # The tolerance, which the last column stands for.
        if not has_places:
            del row[0]
    widths = [max(cell.cell_len for cell in column) + 2 for column in zip(*table, strict=True)]
    while len(widths) > 2 + has_places and (
        sum(widths) - 2 > width or not any(row[len(widths) - 1] for row in table[1:])
    ):
        widths.pop()
    lines = [Text() for _ in table]
    for line, row in zip(lines, table, strict=True):
        for cell, cells in zip(row, widths, strict=False):
            line.append_text(cell).pad_right(cells - cell.cell_len)
        line.rstrip()
    return lines
