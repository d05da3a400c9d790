"""The text around a table: its heading, the row or group under the cursor, and all that is known of the file."""

from collections.abc import Iterable
from itertools import islice

from rich.text import Text

from explorer.analysis.grouping import Digest, RowGroup
from explorer.tables.table import Table, cell_text, short_text
from explorer.text import counted, one_line, printable
from explorer.ui import styles
from explorer.ui.tables.layout import relative
from explorer.ui.widgets.page import Sheet

MAX_DETAIL_LINES = 300
MAX_DETAIL_CHARS = 1500
MAX_LABEL_WIDTH = 22
MAX_LISTED_CHARS = 60
MAX_LISTED_NAMES = 50

_SHOWN_OTHERWISE = {"results": ("comment", "suite", "case"), "tree": ("parent",)}


def _pairs(pairs: Iterable[tuple[str, str]]) -> Text:
    return Text("  ").join(
        Text.assemble((f"{one_line(key, 60)}=", styles.style("muted")), value) for key, value in pairs
    )


def _constants(table: Table, limit: int) -> list[tuple[str, str]]:
    return [(key, short_text(value, limit)) for key, value in table.constants()[:MAX_DETAIL_LINES]]


def heading(table: Table, width: int, height: int) -> list[Text]:
    """Return at most `height` lines. The last says so when there is more."""
    first = Text.assemble((table.size_text(), styles.style("title")), "  ", _pairs(_constants(table, 80)[:40]))
    paragraphs = [first]
    if table.facts:
        facts = "; ".join(table.facts) if table.kind == "results" else ". ".join(table.facts)
        paragraphs.append(styles.styled(one_line(facts.replace("; No ", ". No ")), "accent"))
    if table.notes:
        label = "Text in the file: " if len(table.notes) == 1 else f"Text in the file, last of {len(table.notes):,}: "
        paragraphs.append(Text.assemble((label, styles.style("muted")), one_line(table.notes[-1], 300)))
    wrapped = [styles.wrap(paragraph, width) for paragraph in paragraphs]
    kept = [len(lines) for lines in wrapped]
    while sum(kept) > height and max(kept) > 1:
        kept[kept.index(max(kept))] -= 1
    more = Text.assemble(" ", (styles.glyph("ellipsis"), styles.style("muted")), " ", ("i", styles.style("key")))
    for lines, count in zip(wrapped, kept, strict=True):
        if count < len(lines):
            lines[count - 1].truncate(width - more.cell_len)
            lines[count - 1].append(more)
    return [line for lines, count in zip(wrapped, kept, strict=True) for line in lines[:count]][:height]


def _fields(sheet: Sheet, fields: list[tuple[str, Text | str]]) -> None:
    width = min(max((len(label) for label, _ in fields), default=0), MAX_LABEL_WIDTH, sheet.width // 3)
    for label, value in fields:
        sheet.add(value, lead=Text(styles.fit(one_line(label), width) + "  ", styles.style("muted")))


def _lines(sheet: Sheet, lines: Iterable[str]) -> None:
    first = list(islice(lines, MAX_DETAIL_LINES + 1))
    for line in first[:MAX_DETAIL_LINES]:
        body = printable(line[:MAX_DETAIL_CHARS]).replace("\n", " ").lstrip() + "…" * (len(line) > MAX_DETAIL_CHARS)
        text = Text(body)
        text.highlight_regex(r'^(?:\w{1,80}|"[^"]{0,200}")(?=:| \{)', styles.style("muted"))
        sheet.add(text, lead=" " * min(len(line) - len(line.lstrip(" ")), sheet.width // 2))
    if len(first) > MAX_DETAIL_LINES:
        sheet.add(f"Only the first {MAX_DETAIL_LINES} lines are shown here.", "muted")


def write_row(sheet: Sheet, table: Table, row: int) -> None:
    if table.source:
        _lines(sheet, table.source(row))
        return
    first, *others = (column for column in table.columns if column.values[row] is not None)
    sheet.add(cell_text(first, first.values[row], MAX_DETAIL_CHARS), "title")
    own = [column for column in others if column.name not in _SHOWN_OTHERWISE.get(table.kind, ())]
    if table.kind == "results" and (comment := table.find("comment")) and comment.values[row]:
        sheet.add(f"# {comment.values[row]}", "warn")
    sheet.add(_pairs((column.name, cell_text(column, column.values[row], MAX_DETAIL_CHARS)) for column in own))


def write_group(sheet: Sheet, table: Table, group: RowGroup) -> None:
    """Show the sums of a group, and the values that its rows have, commonest first."""
    title = "(none)" if group.value is None else short_text(group.value)
    sheet.add(
        Text.assemble(
            (title, styles.style("title")), "  ", (counted(len(group.rows), table.noun), styles.style("muted"))
        )
    )
    digests = [(column, group.digest(column)) for column in table.shown[:40]]
    agreed = [(column.name, cell_text(column, d.value)) for column, d in digests if d.value not in (None, group.value)]
    if agreed:
        sheet.add(_pairs(agreed))
    # What varies most says most about a group, unless it is a name, which the rows themselves list.
    varied = [
        (column, d)
        for column, d in digests
        if d.value is None and d.commonest and column.name not in ("name", "suffix")
    ]
    varied.sort(key=lambda pair: -pair[1].distinct)
    _fields(sheet, [(column.name, _commonest(digest)) for column, digest in varied])
    if table.kind == "records":
        names = [relative(short_text(table.columns[0].values[row]), group) for row in group.rows[:MAX_LISTED_NAMES]]
        _lines(sheet, names + [f"and {len(group.rows) - len(names):,} more"] * (len(group.rows) > len(names)))


def _commonest(digest: Digest) -> Text:
    # A list without spaces is never broken across lines.
    texts = [
        (short_text(value, 100).replace(", ", "," if isinstance(value, list) else ", "), count)
        for value, count in digest.commonest
    ]
    shown = [(text, count) for text, count in texts if len(text) <= MAX_LISTED_CHARS]
    items = [Text.assemble(text, (f"({count:,})" * (count > 1), styles.style("muted"))) for text, count in shown]
    if others := digest.distinct - len(shown):
        items.append(
            Text(f"and {others:,} more" if shown else counted(others, "different value"), styles.style("muted"))
        )
    return Text("  ").join(items)


def write_about(sheet: Sheet, table: Table) -> None:
    for fact in table.facts:
        sheet.add(fact, lead=f"{styles.glyph('bullet')} ")
    if table.constants():
        sheet.heading("The same for every row")
        _fields(sheet, list(_constants(table, MAX_DETAIL_CHARS)))
    if table.notes:
        sheet.heading("Text in the file")
        _lines(sheet, table.notes)
    if not sheet.lines:
        sheet.add("The file holds nothing but its rows.", "muted")
