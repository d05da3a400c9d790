"""Styles the rows of a log and its status line."""

import re
from collections.abc import Sequence
from functools import lru_cache

from rich.cells import cell_len
from rich.text import Text

from explorer.model.runs import Span
from explorer.text import byte_size, counted, one_line
from explorer.ui import styles
from explorer.workspace.logsearch import LogSearch
from explorer.workspace.logview import INDENT, LogView, Row

GUTTER = 2

# Each group is named after its style. Lines are bounded in length, and so is each repeat.
_NOTABLE = re.compile(
    r"(?P<title>^={20} Test output for .*|^={3,} \S.* ={3,}$|^_{3,} \S.* _{3,}$|Traceback \(most recent call last\):)"
    r"|(?P<bad>\[ +FAILED +\]|\b(?:FAILED(?: TO BUILD)?|FAIL|ERROR|TIMEOUT|SIG(?:SEGV|ABRT|BUS|FPE|ILL))\b|\berror:"
    r"|\b[A-Z]\w{0,60}(?:Error|Exception)(?=:|$)|Fatal Python error|Segmentation fault|(?<=\d: )Failure\b"
    r"|\*\*\*(?:Failed|Timeout|Exception)|^E(?= |$)|Check failed)"
    r"|(?P<good>\[ +(?:OK|PASSED) +\]|\b(?:PASSED|PASS|Passed)\b|(?<=\.\.\. )ok$)"
    r"|(?P<warn>\[ +SKIPPED +\]|\b(?:SKIPPED|FLAKY|XFAIL|XPASS|WARNING)\b|\bwarning:"
    r"|^not close \w+|Mismatched elements|Mismatch count)"
    r"|(?P<accent>\[ RUN +\])"
    r"|(?P<muted>^[=_-]{20,} ?$|\[[=-]{10}\]|\b[IWEF]\d{4} \d\d:[\d:.]{5,15} +\d+ \S{1,200}\]"
    r"|^\d{4}-\d\d-\d\d \d\d:\d\d:[\d.,]{2,12}(?:: [IWEF] \S{1,200}\])?)"
)


def painted_row(view: LogView, row: Row, spans: Sequence[Span], hits: Sequence[Span], current: Span | None) -> Text:
    """Return a row behind its gutter, which marks the lines that `spans` touch."""
    line = row.line
    start = row.start + view.left
    stop = min(row.stop, start + 4 * view.width)
    body = Text(line.text[start:stop].rstrip(" ") if view.wrap else line.text[start:stop])

    def mark(first: int, last: int, name: str) -> None:
        if first < stop and last > start:
            body.stylize(styles.style(name), max(first - start, 0), last - start)

    for first, last, name in _notable(line.text[line.margin :]):
        mark(first + line.margin, last + line.margin, name)
    for hit in hits:
        if hit[0] < line.end and hit[1] > line.offset:
            mark(line.column(hit[0]), line.column(hit[1]), "current_hit" if hit == current else "hit")
    selected = any(_touches(row, span) for span in spans)
    gutter = (styles.glyph("gutter") if selected else " ").ljust(GUTTER + INDENT * row.continues)
    return Text.assemble((gutter, styles.style("accent")), body)


def _touches(row: Row, span: Span) -> bool:
    line = row.line
    if span[0] >= line.end or span[1] <= line.offset:
        return False
    # A span that ends at the first letter of a line takes in its prefix, but none of its text.
    return line.column(span[0]) <= row.stop and (span[1] >= line.end or line.column(span[1]) > row.start)


@lru_cache(512)
def _notable(text: str) -> list[tuple[int, int, str]]:
    return [(*found.span(), found.lastgroup or "text") for found in _NOTABLE.finditer(text)]


def status_line(path: str, view: LogView, offset: int, search: LogSearch | None, note: str, width: int) -> Text:
    """Return the search on the left and the place on the right, with as much of the path as fits."""
    share = "end" if view.at_end() else f"{offset * 100 // max(view.size, 1)}%"
    modes = ["raw"] * view.raw + [f"column {view.left + 1}"] * (not view.wrap)
    news = Text(f" {note}", styles.style("warn")) if note else _search_news(search)
    room = width - news.cell_len - 3
    facts = [*modes, f"byte {offset:,} of {byte_size(view.size)}", share]
    if len(" · ".join(facts)) + 12 > room:
        del facts[-2]
    place, name = " · ".join(facts), one_line(path)
    spare = room - len(place) - 3
    if cell_len(name) > spare:
        name = styles.glyph("ellipsis") + name[-(spare - 1) :] if spare > 8 else ""
    right = styles.plain(f"{name} · {place} " if name else f"{place} ")
    return Text.assemble(news, (" " * max(1, width - news.cell_len - cell_len(right)) + right, styles.style("muted")))


def _search_news(search: LogSearch | None) -> Text:
    if search is None:
        return Text()
    number, total, share = search.tally()
    if search.error:
        words = one_line(search.error)
    elif search.stepping:
        words = f"searching {share:.0%}, Esc cancels"
    elif share < 1:
        words = (f"hit {number:,} of {total:,}+" if number else f"{total:,}+ hits") + f", counting {share:.0%}"
    elif number:
        words = f"hit {number:,} of {total:,}"
    else:
        words = counted(total, "hit") if total else "no hits"
    if search.wrapped and not search.stepping:
        words += ", wrapped"
    style = "bad" if search.error or (share == 1 and not total) else "accent"
    return Text.assemble(
        (f" {words}", styles.style(style)), f"  {styles.plain(one_line(search.query.name or search.query.text, 24))}"
    )
