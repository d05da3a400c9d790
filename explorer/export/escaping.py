"""Keeps log text from becoming markup or a formula in an export."""

import csv
import re
from collections.abc import Iterable, Iterator
from html import escape
from types import SimpleNamespace

from explorer.text import one_line, printable

_MARKUP = re.compile(r"[\\`*\[\]<>|&~$@]|(?<![^\W_])_|_(?![^\W_])")
_BACKTICKS = re.compile(r"`+")
_PLAIN_NUMBER = re.compile(r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")


def markdown_text(line: str) -> str:
    """Escape one printable line for use inside a paragraph or a table cell."""
    return _MARKUP.sub(r"\\\g<0>", line)


def markdown_prose(text: str, most: int = 1000) -> str:
    """Return any text as one escaped line of at most so many bytes."""
    line = markdown_text(one_line(text))
    if len(line.encode()) <= most:
        return line
    return line.encode()[: most - 3].decode(errors="ignore").rstrip("\\") + "…"


def _ticks(text: str, least: int) -> str:
    return "`" * max(least, max(map(len, _BACKTICKS.findall(text)), default=0) + 1)


def markdown_code(line: str) -> str:
    """Return a code span around one printable line."""
    ticks = _ticks(line, 1)
    pad = " " if "`" in line or not line else ""
    return f"{ticks}{pad}{line}{pad}{ticks}"


def markdown_cell_code(text: str, limit: int) -> str:
    """In a table, a bar ends the cell even inside a code span."""
    return markdown_code(one_line(text, limit)).replace("|", "\\|")


def markdown_row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |\n"


def markdown_block(text: str, language: str = "text") -> str:
    """Return a fenced block that nothing in the text can close."""
    text = printable(text)
    fence = _ticks(text, 3)
    return f"{fence}{language}\n{text}\n{fence}"


def tag_text(text: str) -> str:
    """Escape text for an element or a quoted attribute, in HTML or XML."""
    return escape(printable(text))


def csv_text(text: str) -> str:
    """A spreadsheet runs text that begins like a formula, unless an apostrophe comes first. Numbers need none."""
    text = printable(text)
    formula = text.lstrip().startswith(("=", "+", "-", "@")) and not _PLAIN_NUMBER.fullmatch(text)
    return "'" + text if formula else text


def csv_lines(rows: Iterable[Iterable[object]]) -> Iterator[str]:
    """The cells that hold log text must have been through `csv_text`."""
    return map(csv.writer(SimpleNamespace(write=str), lineterminator="\n").writerow, rows)
