"""Reads result lists: deqp-runner's `name,Status[,seconds]`, also as people and spreadsheets save it again."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, pairwise, product
from typing import NamedTuple

from explorer.errors import ExploreError
from explorer.model.runs import Span
from explorer.patterns import lazy
from explorer.tables.datafile import DataFile
from explorer.text import ESCAPE, SPELLED_ESCAPE, one_line

MAX_ROW_CHARS = 64 << 10
MAX_COMMENT_CHARS = 2000
MAX_TITLE_LINES = 8
MAX_NAMES_CHECKED = 500_000
"""How many names are remembered to find one that is listed twice. More would cost an indexer too much memory."""

_LOOKAHEAD_CHARS = 64
_WORDS = {
    "passed": "pass passed ok success warn flake flaky knownflake qualitywarning compatibilitywarning",
    "skipped": "skip skipped notsupported notrun",
    "xfailed": "expectedfail xfail xfailed",
    "xpassed": "xpass xpassed",
    # deqp-runner fails the run on an unexpected improvement, as pytest does on a strict xpass.
    "failed": "fail failed failure unexpectedpass unexpectedimprovement",
    "error": "error missing",
    "crashed": "crash crashed",
    "timeout": "timeout",
}
_STATUS = {word: status for status, words in _WORDS.items() for word in words.split()}
_ANY_WORD = rf"(?:{'|'.join(_STATUS)})(?:\(\w{{1,20}}\))?"
_ROW_END = lazy(rf'(?<=\S) ?[,;\t] ?"?{_ANY_WORD}"?(?:[,;\t] ?"?\d[\d.,e-]{{0,24}}"?)?[,;]{{0,9}}(?=\s)', re.I)
# Flattening turns a tab into a space.
_SPACED_ROW_END = lazy(rf"(?<=\S) {_ANY_WORD}(?: \d[\d.,e-]{{0,24}})?(?=\s)", re.I)
_NOT_TEXT = lazy(rf"{ESCAPE}|{SPELLED_ESCAPE}|\0")  # fixed-width exports leave NULs
_STRAY_BYTE = lazy("[\udc80-\udcff]")
_TOTAL = lazy(r"(?:totals?|sum|summary)(?![\w./-])", re.I)
_BAD_NEWS = lazy(r"fail|crash|time[d ]{0,2}out|error|missing|unexpected|abort", re.I)
_CLOCK = lazy(r"[\[\d]\d[-\d:/.,+TZ ]*\]?$")
_LINE_END = lazy(r"\r\n?|\n")
_SECONDS = lazy(r"(\d{1,12}(?:[.,]\d{0,20})?(?:e[-+]?\d{1,2})?|\.\d{1,20}) ?(s|ms)?", re.I)
_NAME_TITLE = lazy(r"(?:test|case|name|full|[ _-])+", re.I)
_STATUS_TITLE = lazy(r"(?:test[ _-]?)?(?:status|result|outcome|verdict|state|expect\w*)", re.I)
_TIME_TITLE = lazy(r"duration|time(?!stamp)|elapsed|^sec", re.I)
_MILLISECONDS = lazy(r"(?<![a-z])ms\b|Ms\b|[mM]illi")


class Result(NamedTuple):
    name: str
    status: str
    """One of `TEST_STATUSES`."""
    word: str
    """The status as printed."""
    seconds: float | None
    span: Span
    comment: str | None


class Layout(NamedTuple):
    separator: str
    flat: bool
    name: int = 0
    status: int = 1
    seconds: int | None = 2
    scale: float = 1.0
    titles: tuple[str, ...] = ()


def status_of(word: str) -> str | None:
    word = word.lower()
    return _STATUS.get(word) or (_STATUS.get(word.partition("(")[0]) if word.endswith(")") else None)


def find_layout(head: str) -> Layout | None:
    """Return how a result list that starts with this text is laid out, or None when it is not one."""
    head = head.strip()
    if "\n" not in head and "\r" not in head:
        for separator, pattern in (("", _ROW_END()), (" ", _SPACED_ROW_END())):
            ends = list(pattern.finditer(head + " "))
            if len(ends) > 1 and _mostly_rows(head, ends):
                return Layout(separator or ends[-1][0].lstrip(" ")[0], flat=True)
    lines = [line for line in _LINE_END().split(head, 400)[:400] if line.strip(' \t,;"') and not _is_comment(line)]
    # The last line of a short list may be cut, and must not decide against the rows above it.
    for sample, separator in product((lines[:50], lines[:-1] if len(lines) == 2 else []), ",;\t"):
        if (layout := _layout_with(separator, sample)) and (len(sample) > 1 or _is_start_of_row(lines, separator)):
            return layout
    return None


def _is_start_of_row(lines: list[str], separator: str) -> bool:
    return len(lines) == 1 or " " not in lines[-1].partition(separator)[0]


def _mostly_rows(head: str, ends: list[re.Match[str]]) -> bool:
    names = [head[before.end() : end.start()].split() for before, end in pairwise(ends)]
    most_words = 1 if ends[0].re is _SPACED_ROW_END() else 6
    good = sum(0 < len(words) <= most_words or "".join(words[:1]).startswith("#") for words in names)
    lead = head[: ends[0].start()]
    return good >= 0.9 * len(names) and (len(lead) < 1000 or "#" in lead[:200]) and len(head) - ends[-1].end() < 1000


def _layout_with(separator: str, lines: list[str]) -> Layout | None:
    layout = Layout(separator, flat=False)
    for number, line in enumerate(lines[: MAX_TITLE_LINES + 1]):
        cells = _cells(line, separator)
        if header := _header(cells, separator):
            layout = header
        elif _status_place(cells, layout) is not None:
            rest = lines[number:]
            rows = sum(_status_place(_cells(row, separator), layout) is not None for row in rest)
            narrow = layout.titles or len([cell for cell in _rejoined(cells, layout) if cell]) <= 4
            # A log of `time,ERROR,message` has the same form.
            if not layout.titles and _CLOCK().match(cells[0]):
                return None
            return layout if narrow and rows > number / 3 and rows >= 0.6 * len(rest) else None
    return None


def _header(cells: list[str], separator: str) -> Layout | None:
    def place(test: Callable[[str], object]) -> int | None:
        return next((number for number, cell in enumerate(cells) if test(cell)), None)

    name, status, seconds = (
        place(_NAME_TITLE().fullmatch),
        place(_STATUS_TITLE().fullmatch),
        place(_TIME_TITLE().search),
    )
    if name is None or status is None:
        return None
    scale = 0.001 if seconds is not None and _MILLISECONDS().search(cells[seconds]) else 1.0
    return Layout(separator, False, name, status, seconds, scale, tuple(cells))


def _is_comment(line: str) -> bool:
    return line.lstrip(' \t",;').startswith("#")


def _cells(line: str, separator: str) -> list[str]:
    if "[" in line or not line.isprintable():
        line = _NOT_TEXT().sub("", line)
    if '"' in line:
        try:
            return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]
        except csv.Error:
            pass
    return [cell.strip() for cell in line.split(separator)]


def _status_place(cells: list[str], layout: Layout) -> int | None:
    """Return which cell is the status. It lies further right when the name holds separators, as in `f32[2,3]`."""
    last = len(cells) if layout.status == layout.name + 1 else min(layout.status + 1, len(cells))
    for place in range(layout.status, last):
        if status_of(cells[place]) and any(cells[layout.name : max(place, layout.name + 1)]):
            name = "".join(cells[layout.name : place])
            if name in cells[:place] or place == layout.status or any(bracket in name for bracket in "[(<{"):
                return place
    return None


def _rejoined(cells: list[str], layout: Layout) -> list[str]:
    """Return a row's cells with its name in one piece."""
    place = _status_place(cells, layout)
    if place is None or place == layout.status:
        return cells
    name = layout.separator.join(cells[layout.name : place]).strip(layout.separator)
    return [*cells[: layout.name], name, *cells[place:]]


def _split(texts: Iterable[str], end: re.Pattern[str]) -> Iterator[str]:
    """Yield pieces that add up to the whole text, each ending with a match."""
    rest = ""
    for text in chain(texts, [None]):
        rest += text or ""
        # A match near the end of a chunk might grow with the next one.
        start, settled = 0, len(rest) - (0 if text is None else _LOOKAHEAD_CHARS)
        for match in end.finditer(rest):
            if match.end() < settled:
                yield rest[start : match.end()]
                start = match.end()
        rest = _bounded(rest[start:])
    yield rest


def _split_lines(texts: Iterable[str]) -> Iterator[str]:
    rest = ""
    for text in texts:
        *lines, rest = io.StringIO(rest + text, newline="").readlines() or [""]
        yield from lines
        if hole := len(rest) - len(rest.lstrip("\0")):
            yield rest[:hole]
        rest = _bounded(rest[hole:])
    yield rest


def _bounded(row: str) -> str:
    if len(row) > MAX_ROW_CHARS:
        raise ExploreError(f"a row of this result list is longer than {MAX_ROW_CHARS:,} characters")
    return row


def _unflattened(pieces: Iterable[str], layout: Layout) -> Iterator[str]:
    """Part each row of a flattened list from the comment or title before it."""
    end = _row_end(layout)
    spaced = None
    for number, piece in enumerate(pieces):
        match = end.search(piece + " ")
        name = piece[: match.start()] if match else ""
        if " " not in name.strip():
            yield piece
        elif number and not _is_comment(name):
            spaced = name
            yield piece
        elif spaced:
            raise ExploreError(
                f"this list has no line breaks and names such as '{one_line(spaced, 40)}' hold spaces, "
                f"so the end of the comment '{one_line(name, 40)}' cannot be told"
            )
        else:
            cut = name.rindex(" ")
            comment = name.find("#", 0, cut)
            yield from filter(None, (piece[: max(comment, 0)], piece[max(comment, 0) : cut], piece[cut:]))


def _row(line: str, layout: Layout) -> tuple[str, str, float | None, str] | None:
    """Return a line's name, status word, seconds and further cells, or None when it is no row."""
    cells = _cells(line, layout.separator)
    if layout.separator == " ":
        cells = [cell for cell in cells if cell]
    if len(cells) <= max(layout.name, layout.status) or _status_place(cells, layout) is None:
        return None
    cells = _rejoined(cells, layout)
    seconds, used = None, [layout.name, layout.status]
    if layout.seconds is not None and layout.seconds < len(cells):
        if match := _SECONDS().fullmatch(cells[layout.seconds]):
            unit = (match[2] or "").lower()
            seconds = float(match[1].replace(",", ".")) * (0.001 if unit == "ms" else 1.0 if unit else layout.scale)
            used.append(layout.seconds)
        if not layout.titles and layout.separator == "," and all(cell.isdigit() for cell in cells[2:4]) and cells[3:]:
            raise ExploreError(f"'{cells[2]},{cells[3]}' may be one time or two columns; write it with a decimal point")
    titles = dict(enumerate(layout.titles))
    others = [
        f"{titles[place]}: {cell}" if titles.get(place) else cell
        for place, cell in enumerate(cells)
        if cell and place not in used
    ]
    return cells[layout.name], cells[layout.status], seconds, "; ".join(others)


def _refuse_broken_row(line: str, layout: Layout, *, first: bool) -> None:
    """Raise when a line that is no row was meant as one. Above the first row, most such lines are titles."""
    for separator in ",;\t":
        if separator != layout.separator and _row(line, Layout(separator, layout.flat)):
            raise ExploreError(f"this row is separated by {separator!r} and the others by {layout.separator!r}")
    cells = [*_cells(line, layout.separator), *[""] * max(layout.name, layout.status)]
    name, word = cells[layout.name], cells[layout.status]
    if _TOTAL().match(name):
        return
    like_a_test = " " not in name and any(mark in name.rstrip(":") for mark in "./@:" + "_" * (not first))
    if (like_a_test and word) or (word.replace("_", "").isalpha() and not first):
        raise ExploreError(f"'{one_line(word, 40)}' is not a status such as Pass, Fail, Crash, Timeout or Skip")
    if like_a_test and not first:
        raise ExploreError(f"'{one_line(name, 60)}' has no status")


def near_miss(head: str) -> str | None:
    """Return why the first line that looks like a row is none, in text that `find_layout` turned down."""
    for number, line in enumerate(_LINE_END().split(head, MAX_TITLE_LINES)[:MAX_TITLE_LINES], 1):
        layout = Layout(max(",;\t", key=line.count), flat=False)
        try:
            if not _is_comment(line) and _row(line, layout) is None:
                _refuse_broken_row(line, layout, first=layout.separator not in line or number == 1)
        except ExploreError as error:
            return f"line {number}: {error}"
    return None


def _plain_row(layout: Layout) -> re.Pattern[str] | None:
    """Return a pattern for the rows of nearly every list, which is several times faster than `_row`."""
    if (layout.name, layout.status) != (0, 1):
        return None
    mark = layout.separator
    seconds = rf"(?:{mark}([0-9]{{1,9}}(?:\.[0-9]{{1,12}})?))?" if layout.seconds == 2 and layout.scale == 1 else "()"
    return re.compile(rf'( ?)([A-Za-z][^{mark}"\x00-\x20\x7f-\U0010ffff]*){mark}([A-Za-z]+){seconds}(\r?\n?)')


def _loss(text: str, layout: Layout, above: str, *, unended: bool) -> str | None:
    """Return a warning if a line that is no row may stand for a failure. `above` is the name in the row above it."""
    if _TOTAL().match(text):
        return None
    separated = layout.separator in text
    if unended and above and (separated or " " not in text or " " in above):
        return f"the list ends inside a row, which may have been a failure: '{one_line(text, 200)}'"
    if _BAD_NEWS().search(text.partition(layout.separator)[2] if separated or not above else text.split()[-1]):
        return f"a line that may be a failure is not understood: '{one_line(text, 200)}'"
    return None


def read_results(
    file: DataFile, note: Callable[[str], None] = lambda text: None, warn: Callable[[str], None] | None = None
) -> Iterator[Result]:
    """Yield a list's rows. `note` is given each line that is no row, header or comment on a row, such as a title.

    Where such a line may have been a failure, `warn` is told so instead, or else `note` is.
    A comment belongs to the rows below it, up to the next blank line or comment.
    """
    if (layout := find_layout(file.head)) is None:
        raise ExploreError("no rows of the form name,Status were found")
    lines = (
        _unflattened(_split(file.chunks(), _row_end(layout)), layout) if layout.flat else _split_lines(file.chunks())
    )
    plain, unit = _plain_row(layout), file.length("a")
    seen: dict[int, str] = {}
    comment, commented = "", False
    end, name = file.start, ""
    for number, piece in enumerate(lines, 1):
        start = end
        match = plain.fullmatch(piece) if plain else None
        if match and (status := _STATUS.get(match[3].lower())):
            lead, name, word, digits, line_break = match.groups()
            end += unit * len(piece)
            span = (start + unit * len(lead), end - unit * len(line_break))
            result = Result(name, status, word, float(digits) if digits else None, span, comment or None)
        else:
            end += file.length(piece)
            line = _STRAY_BYTE().sub("\ufffd", piece.strip("\r\n "))
            text = line.strip(' \t,;"\0')
            if not text or _is_comment(line):
                comment = f"{'' if commented else comment} {text.lstrip('# ')}".strip()[:MAX_COMMENT_CHARS]
                commented = False
                continue
            try:
                row = _row(line, layout)
                if row is None and not _header(_cells(line, layout.separator), layout.separator):
                    # A last line with no line break may have been cut short.
                    unended = end >= file.size and (layout.flat or not piece.endswith(("\n", "\r")))
                    if not unended:
                        _refuse_broken_row(line, layout, first=not seen)
                    if loss := _loss(text, layout, name, unended=unended):
                        (warn or note)(loss)
                    else:
                        note(text)
            except ExploreError as error:
                raise ExploreError(f"{_place(layout, number, start)}: {error}") from None
            if row is None:
                continue
            name, word, seconds, extra = row
            status = status_of(word) or "error"
            span = (end - file.length(piece.lstrip(" ")), start + file.length(piece.rstrip("\r\n")))
            result = Result(name, status, word, seconds, span, "; ".join(filter(None, (comment, extra))) or None)
        earlier = seen.setdefault(hash(name), status) if len(seen) < MAX_NAMES_CHECKED else seen.get(hash(name), status)
        if earlier != status:
            where = _place(layout, number, start)
            raise ExploreError(f"{where}: '{one_line(name, 60)}' is listed twice, as {earlier} and as {status}")
        commented = True
        yield result
    if comment and not commented:
        note(f"# {comment}")


def _row_end(layout: Layout) -> re.Pattern[str]:
    return _SPACED_ROW_END() if layout.separator == " " else _ROW_END()


def _place(layout: Layout, line: int, offset: int) -> str:
    return f"byte {offset:,}" if layout.flat else f"line {line:,}"
