"""A history as text, JSON, CSV and Markdown."""

from collections.abc import Iterable, Iterator
from typing import Any

from rich.cells import cell_len

from explorer.analysis.verdicts import PRESUMED, STATUS_OF
from explorer.export import escaping
from explorer.export import history_wording as words
from explorer.export.escaping import csv_text, markdown_cell_code, markdown_code, markdown_text
from explorer.export.statuses import STATUS_GLYPHS, status_word
from explorer.model.marks import COMMENT, HISTORY_COLUMNS
from explorer.model.numbers import json_number
from explorer.text import counted, one_line
from explorer.workspace.history import History
from explorer.workspace.stories import Fold, Story, Told

MOST_MEMBERS = 5
"""How many of a fold's tests the text names."""
MOST_MARKDOWN_ROWS, MOST_MARKDOWN_WARNINGS = 100, 20
MOST_HEADED_WIDTH = 100
"""A wider strip gives each run one column, and is not headed by their names."""
MOST_WIDTH_BESIDE = 50
"""A wider strip has its words below it."""
_GLYPHS = STATUS_GLYPHS | {"no result": "·.", "marked": "▲^"}


def _status(cell: int) -> str:
    return STATUS_OF.get(cell, "no result")


def _legend(told: Told, ascii_only: bool) -> str:
    used = {_status(cell) for fold in told.folds for story in fold.stories for cell in story.cells}
    return "  ".join(f"{pair[ascii_only]} {status_word(name)}" for name, pair in _GLYPHS.items() if name in used)


def _label(story: Story) -> str:
    return one_line(story.label, 400) + (f"  {one_line(story.target)}" if story.test and story.target else "")


def text_lines(history: History, quiet: Iterable[Story], *, ascii_only: bool) -> Iterator[str]:
    """`quiet` are the tests with no verdict that are to be listed too."""
    told, bars = history.told, words.ASCII_BARS if ascii_only else words.BARS
    start, names = words.short_names(told.runs)
    headed = sum(cell_len(name) + 1 for name in names) <= MOST_HEADED_WIDTH
    widths = [cell_len(name) + 1 if headed else 1 for name in names]
    margin = " " * (sum(widths) + 1 if sum(widths) <= MOST_WIDTH_BESIDE else 2)
    beside = " " if sum(widths) <= MOST_WIDTH_BESIDE else f"\n{margin}"

    def strip(glyphs: Iterable[str]) -> str:
        return "".join(glyph.center(width - headed) + " " * headed for glyph, width in zip(glyphs, widths, strict=True))

    def row(cells: bytes, text: str) -> str:
        return f"{strip(_GLYPHS[_status(cell)][ascii_only] for cell in cells)}{beside}{text}"

    title = one_line(history.paths[0]) + ": " if len(history.paths) == 1 else ""
    yield f"{title}{words.extent(told)}"
    yield from (words.tally(told), "")
    if headed:
        yield " ".join(names) + (f"  ({start}…)" if start else "")
    if marked := [run for run in told.runs if run.state in words.RUN_STATES]:
        marks = strip(_GLYPHS["marked"][ascii_only] if run in marked else " " for run in told.runs)
        yield f"{marks}{beside}{'; '.join(words.why_marked(run) for run in marked)}"
    for fold in told.folds:
        yield row(fold.cells, f"{words.sentence(fold, told)}  {words.story_plot(fold.first, bars)}".rstrip())
        indent, cause = margin + "  ", fold.first.cause
        if len(fold.stories) > 1:
            yield f"{indent}{one_line(fold.title, 200)} ({len(fold.stories):,} tests)"
            indent += "  "
        yield from (indent + _label(story) for story in fold.stories[:MOST_MEMBERS])
        if len(fold.stories) > MOST_MEMBERS:
            yield f"{indent}and {len(fold.stories) - MOST_MEMBERS:,} more; --json lists them all"
        elif len(fold.stories) == 1 and cause and cause.message:
            yield f"{indent}  {one_line(cause.message, 160)}"
    yield from (row(story.cells, _label(story)) for story in quiet)
    if told.folds:
        yield from ("", _legend(told, ascii_only))


def _since(story: Story, told: Told) -> str | None:
    return None if story.since is None else told.runs[story.since].name


def story_record(history: History, story: Story) -> dict[str, Any]:
    """The first three keys keep their order, which is how a folder scan knows the export."""
    told, cause = history.told, story.cause
    names = [run.name for run in told.runs]
    cells = list(zip(names, story.cells, strict=True))
    errors = zip(names, story.series, strict=True) if story.verdict == "worse" else ()
    return {
        "test": story.test,
        "target": story.target,
        "verdict": story.verdict,
        "since": _since(story, told),
        "statuses": {name: STATUS_OF[cell] for name, cell in cells if cell in STATUS_OF},
        "seconds": {name: took for name, took in zip(names, history.seconds(story), strict=True) if took is not None},
        "errors": {name: json_number(error) for name, error in errors if error is not None},
        "unnamed": [name for name, cell in cells if cell in PRESUMED],
        "failed": len(story.failed),
        "ran": len(story.ran),
        "text": words.sentence(story, told) if story.verdict else None,
        "failure": cause and {"run": names[cause.run], "id": cause.id, "message": cause.message},
        "problem": cause and {"id": cause.problem, "title": cause.title},
        "known": story.known,
        "marked": {run.name: run.state for run in told.runs if run.state in words.RUN_STATES},
    }


def csv_lines(told: Told, stories: Iterable[Story]) -> Iterator[str]:
    return escaping.csv_lines((csv_text(cell or "") for cell in row) for row in _rows(told, stories))


def _rows(told: Told, stories: Iterable[Story]) -> Iterator[list[str | None]]:
    runs = (f"{run.name} ({run.state})" if run.state in words.RUN_STATES else run.name for run in told.runs)
    yield [*HISTORY_COLUMNS, *runs]
    for story in stories:
        said = words.sentence(story, told) if story.verdict else None
        about = (story.test, story.target, story.verdict, _since(story, told), story.cause and story.cause.title)
        yield [*about, story.known, said, *map(STATUS_OF.get, story.cells)]


def _markdown_row(told: Told, item: Fold | Story) -> str:
    story = item.first
    what = markdown_cell_code(story.label, 200)
    if isinstance(item, Fold) and len(item.stories) > 1:
        what = f"{markdown_text(one_line(item.title, 200))}<br>{what} and {len(item.stories) - 1:,} more"
    elif story.test and story.target:
        what += f"<br>{markdown_cell_code(story.target, 200)}"
    strip = markdown_code("".join(_GLYPHS[_status(cell)][0] for cell in item.cells))
    plot = f" {markdown_code(words.story_plot(story))}" if story.series else ""
    return f"| {markdown_text(words.sentence(item, told))}{plot} | {what} | {strip} |\n"


def markdown(told: Told, quiet: Iterable[Story]) -> Iterator[str]:
    yield f"{COMMENT}## {markdown_text(words.extent(told))}\n\n{words.tally(told)}\n\n"
    rows = [_markdown_row(told, fold) for fold in told.folds[:MOST_MARKDOWN_ROWS]]
    rows += [_markdown_row(told, story) for story in quiet]
    if rows:
        order = ", ".join(map(words.run_name, told.runs)) if told.matrix else "Runs, oldest first"
        yield f"| Verdict | Tests | {markdown_text(order)} |\n|---|---|---|\n"
        yield from rows
        yield f"\n{markdown_text(_legend(told, ascii_only=False))}\n"
    if (more := len(told.folds) - MOST_MARKDOWN_ROWS) > 0:
        yield f"\nAnd {counted(more, 'more row')}, which `--json` and `--csv` list.\n"
    if warnings := words.all_warnings(told):
        yield "\n"
        yield from (f"- Warning: {markdown_text(one_line(each))}\n" for each in warnings[:MOST_MARKDOWN_WARNINGS])
        if (more := len(warnings) - MOST_MARKDOWN_WARNINGS) > 0:
            yield f"- And {counted(more, 'more warning')}.\n"
