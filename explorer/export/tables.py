"""Rows of a table as CSV, JSON Lines, Markdown or aligned text."""

import json
import math
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any

from explorer.export.escaping import csv_lines, csv_text, markdown_row, markdown_text
from explorer.model.marks import COMMENT, TABLE_JSON
from explorer.tables.table import Column, Table, cell_text, is_number, short_text, value_text
from explorer.text import one_line

TABLE_FORMATS = {".md": "md", ".csv": "csv", ".json": "json", ".jsonl": "json"}
MAX_CELL_CHARS = 10_000
"""Markdown and text cut a longer cell and mark the cut. CSV and JSON hold everything."""
MAX_ALIGNED_WIDTH = 130
MAX_TEXT_NOTES = 20


def render_table(
    table: Table, rows: Sequence[int], format: str, title: str = "", *, marked: bool = False
) -> Iterator[str]:
    """`marked` JSON is for a file, and folder scans will skip it."""
    if format == "csv":
        return _csv(table, rows)
    if format == "json":
        lines = (_json_line(table.columns, row) for row in rows)
        return chain((TABLE_JSON + line[1:] for line in islice(lines, int(marked))), lines)
    return _markdown(table, rows, title) if format == "md" else _text(table, rows)


def _json_value(value: Any) -> Any:
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    if isinstance(value, list):
        return [_json_value(item) for item in value]
    return {key: _json_value(item) for key, item in value.items()} if isinstance(value, dict) else value


def _json_line(columns: list[Column], row: int) -> str:
    record = {column.name: _json_value(column.values[row]) for column in columns}
    return json.dumps(record, separators=(",", ":")) + "\n"


def _csv_cell(value: Any) -> str:
    return csv_text(str(value) if isinstance(value, float) else value_text(value))


def _csv(table: Table, rows: Sequence[int]) -> Iterator[str]:
    body = ([column.values[row] for column in table.columns] for row in rows)
    return csv_lines(map(_csv_cell, cells) for cells in chain([[column.name for column in table.columns]], body))


def title_of(column: Column) -> str:
    return one_line(f"{column.name} ({column.unit})" if column.unit else column.name)


def _preface(table: Table, rows: Sequence[int]) -> list[str]:
    size = table.size_text() if len(rows) == len(table) else f"{len(rows):,} of {table.size_text()}"
    constants = [f"{one_line(key)}={short_text(value)}" for key, value in table.constants(rows)]
    notes = [f"Text in the file: {one_line(note)}" for note in table.notes[:MAX_TEXT_NOTES]]
    if len(table.notes) > MAX_TEXT_NOTES:
        notes.append(f"Text in the file: {len(table.notes) - MAX_TEXT_NOTES:,} more lines")
    scope = "" if len(rows) == len(table) or table.kind == "summary" else "In all rows: "
    return ["; ".join((size, *constants)), *(scope + one_line(fact) for fact in table.facts), *notes]


def _is_numeric(column: Column, rows: Sequence[int]) -> bool:
    return all(column.values[row] is None or is_number(column.values[row]) for row in rows)


def _markdown(table: Table, rows: Sequence[int], title: str) -> Iterator[str]:
    yield f"{COMMENT}### {markdown_text(one_line(title))}\n\n"
    for line in _preface(table, rows):
        yield f"- {markdown_text(line)}\n"
    yield "\n" + markdown_row(markdown_text(title_of(column)) for column in table.shown)
    yield "|" + "".join("--:|" if _is_numeric(column, rows) else "---|" for column in table.shown) + "\n"
    for row in rows:
        cells = (markdown_text(cell_text(column, column.values[row], MAX_CELL_CHARS)) for column in table.shown)
        yield markdown_row(cells)


def _text(table: Table, rows: Sequence[int]) -> Iterator[str]:
    from rich.cells import cell_len

    def cells(row: int) -> list[str]:
        return [cell_text(column, column.values[row], MAX_CELL_CHARS) for column in columns]

    def line(texts: list[str]) -> str:
        pads = [" " * (width - cell_len(text)) for text, width in zip(texts, widths, strict=True)]
        parts = zip(texts, pads, right, strict=True)
        return "  ".join(pad + text if flush else text + pad for text, pad, flush in parts).rstrip() + "\n"

    yield "\n".join(_preface(table, rows)) + "\n\n"
    sample = rows[:: len(rows) // 5000 + 1]
    needed = {
        column: max(cell_len(cell_text(column, column.values[row])) for row in sample) if sample else 0
        for column in table.shown
    }
    # Long names go last, where they push no number off the screen.
    columns = sorted(table.shown, key=lambda column: needed[column] > 50)
    widths = [max(min(needed[column], MAX_ALIGNED_WIDTH), cell_len(title_of(column))) for column in columns]
    right = [_is_numeric(column, sample) for column in columns]
    yield line([title_of(column) for column in columns])
    for row in rows:
        yield line(cells(row))
