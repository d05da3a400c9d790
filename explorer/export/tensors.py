"""Compared tensors in each export format. A tensor's elements are read once, and dropped before the next one's."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from explorer.analysis.elements import elements
from explorer.analysis.findings import findings
from explorer.analysis.tolerance import advice
from explorer.errors import ExploreError
from explorer.export import tensor_wording, wording
from explorer.export.escaping import csv_lines, csv_text, markdown_code, markdown_row, markdown_text, tag_text
from explorer.export.figures import bullets, mismatch_html
from explorer.export.page import page_start
from explorer.export.records import json_line, mismatch_record
from explorer.export.spreadsheet import element_fields
from explorer.model.marks import CSV_COLUMNS, EXPORT_MARKS
from explorer.model.numbers import json_number
from explorer.text import counted, one_line
from explorer.workspace.tensors import Result, Tensors

MAX_ELEMENTS = 1000
"""Of one tensor, in JSON."""
MAX_DETAILED = {"text": 1, "md": 3, "html": 20}
"""Tensors that differ and are shown in full. The others have their row in the list."""
MAX_MARKDOWN_ROWS = 200
WORST = 5
BAR_CELLS = 20


def tensor_record(tensors: Tensors, result: Result) -> dict[str, Any]:
    entry, outcome, mismatch = result
    first = tensors.first_bad
    return {
        "change": outcome.change,
        "test": entry.name,
        "target": None,
        "id": None,
        "note": " ".join(mismatch.notes) or None,
        "first": outcome.change == "changed" and first is not None and tensors.entries[first] is entry,
        "dtype": entry.either.dtype,
        "shape": entry.either.shape,
        "max_abs": json_number(outcome.largest),
        "relative": json_number(outcome.relative),
        "statistics": outcome.statistics and {key: json_number(n) for key, n in outcome.statistics._asdict().items()},
        "mismatch": mismatch_record(mismatch, MAX_ELEMENTS) if _differs(result) else None,
    }


def _differs(result: Result) -> bool:
    return result.outcome.is_bad and result.outcome.change not in ("new", "gone")


def _detailed(tensors: Tensors, format: str, write: Callable[[Result], Iterable[str]]) -> list[str]:
    """Read every tensor, and return the sections of the first that differ."""
    sections: list[str] = []
    for result in tensors.results():
        if len(sections) < MAX_DETAILED[format] and (_differs(result) or len(tensors.entries) == 1):
            sections.append("".join(write(result)))
    return sections


def _sentences(result: Result) -> list[str]:
    _, outcome, mismatch = result
    if outcome.statistics:
        return [tensor_wording.statistics_sentence(outcome.statistics), *mismatch.notes]
    return [*(finding.text for finding in findings(mismatch)), *mismatch.notes]


def _worst(result: Result) -> list[list[str]]:
    """Return the titles and the rows of the worst elements, or nothing."""
    columns = 2 if result.outcome.statistics else None
    rows = [wording.element_cells(element)[:columns] for element in elements(result.mismatch).wrong[:WORST]]
    return [wording.element_titles(result.mismatch)[:columns], *rows] if rows else []


def _rows(tensors: Tensors) -> Iterator[tuple[list[str], float, bool]]:
    """Yield each tensor's cells, its bar, and whether it is the first that diverges."""
    width, first = len(tensor_wording.titles(tensors)), tensors.first_bad
    columns = zip(tensors.entries, tensors.outcomes, tensor_wording.plot(tensors.outcomes), strict=True)
    for at, (entry, outcome, bar) in enumerate(columns):
        yield (tensor_wording.cells(entry, outcome) + [""] * width)[:width], bar, at == first


def _title(tensors: Tensors) -> str:
    return one_line(tensors.new if tensors.old is None else f"{tensors.new} against {tensors.old}")


def text_lines(tensors: Tensors) -> Iterator[str]:
    """The list for a terminal. The worst elements and the advice would take more passes over a file."""

    def section(result: Result) -> Iterator[str]:
        yield f"{one_line(result.entry.name)}: {wording.headline(result.mismatch)}"
        yield from (f"\n  {sentence}" for sentence in _sentences(result))

    sections = _detailed(tensors, "text", section)
    yield from (tensor_wording.headline(tensors), "")
    has_plot = tensors.old is not None and len(tensors.entries) > 1
    table = [(tensor_wording.titles(tensors), " ", tensor_wording.PLOT_TITLE)]
    table += [(cells, "→" if first else " ", "#" * round(bar * BAR_CELLS)) for cells, bar, first in _rows(tensors)]
    widths = [max(map(len, column)) for column in zip(*(row[0] for row in table), strict=True)]
    for cells, mark, bar in table:
        padded = (
            cell.ljust(size) if at < 2 else cell.rjust(size)
            for at, (cell, size) in enumerate(zip(cells, widths, strict=True))
        )
        yield f"{mark} {'  '.join(padded)}  {bar * has_plot}".rstrip()
    for lines in sections:
        yield from ("", *lines.split("\n"))


def _text(tensors: Tensors) -> Iterator[str]:
    yield f"{EXPORT_MARKS['text']}{_title(tensors)}\n"
    yield from (f"{line}\n" for line in text_lines(tensors))


def _json(tensors: Tensors) -> Iterator[str]:
    return (json_line(tensor_record(tensors, result)) for result in tensors.results())


def _csv(tensors: Tensors) -> Iterator[str]:
    yield ",".join(CSV_COLUMNS) + "\n"
    for result in filter(_differs, tensors.results()):
        owner = ["", csv_text(result.entry.name), "1"]
        yield from csv_lines(owner + element_fields(element) for element in elements(result.mismatch).wrong)


def _markdown_table(rows: list[list[str]]) -> str:
    lines = [[markdown_text(cell) for cell in row] for row in rows]
    lines.insert(1, ["---"] * len(rows[0]))
    return "".join(map(markdown_row, lines))


def _markdown(tensors: Tensors) -> Iterator[str]:
    def section(result: Result) -> Iterator[str]:
        yield f"\n## {markdown_code(one_line(result.entry.name))}\n\n"
        yield f"{markdown_text(wording.headline(result.mismatch))}\n\n"
        yield from (f"- {markdown_text(line)}\n" for line in [*_sentences(result), *advice(elements(result.mismatch))])
        if worst := _worst(result):
            yield f"\nThe worst {counted(len(worst) - 1, 'element')}:\n\n{_markdown_table(worst)}"

    sections = _detailed(tensors, "md", section)
    yield f"{EXPORT_MARKS['md']}# {markdown_code(_title(tensors))}\n\n"
    yield f"{markdown_text(tensor_wording.headline(tensors))}\n\n"
    rows = [["→" * first, *cells, "█" * round(bar * BAR_CELLS)] for cells, bar, first in _rows(tensors)]
    start = max(0, min((tensors.first_bad or 0) - WORST, len(rows) - MAX_MARKDOWN_ROWS))
    titles = ["", *tensor_wording.titles(tensors), tensor_wording.PLOT_TITLE * bool(tensors.old)]
    yield _markdown_table([titles, *rows[start : start + MAX_MARKDOWN_ROWS]])
    if len(rows) > MAX_MARKDOWN_ROWS:
        yield f"\nLeft out: {counted(len(rows) - MAX_MARKDOWN_ROWS, 'other tensor')}.\n"
    yield from sections


def _html(tensors: Tensors) -> Iterator[str]:
    def section(result: Result) -> Iterator[str]:
        yield f"<h2>{tag_text(one_line(result.entry.name))}</h2>\n"
        if result.outcome.statistics:
            yield bullets(_sentences(result)[:1])
        yield from mismatch_html(result.mismatch, [] if result.outcome.statistics else findings(result.mismatch))

    sections = _detailed(tensors, "html", section)
    yield f"{page_start(_title(tensors))}<h1>{tag_text(_title(tensors))}</h1>\n"
    yield bullets([tensor_wording.headline(tensors), *tensors.skipped])
    titles = ["", *tensor_wording.titles(tensors), tensor_wording.PLOT_TITLE * bool(tensors.old)]
    yield '<table class="numbers">\n<tr>' + "".join(f"<th>{title}</th>" for title in titles) + "</tr>\n"
    for cells, bar, first in _rows(tensors):
        yield '<tr class="wrong"><td>→</td>' if first else "<tr><td></td>"
        yield "".join(f"<td>{tag_text(cell)}</td>" for cell in cells)
        yield f'<td><div class="bar" style="width:{16 * bar:.2f}em"></div></td></tr>\n'
    yield "</table>\n"
    yield from sections
    yield "</body>\n</html>\n"


def _junit(tensors: Tensors) -> Iterator[str]:
    cases, failures = [], 0
    for result in tensors.results():
        body = ""
        if result.outcome.is_bad:
            message = (
                wording.headline(result.mismatch) if _differs(result) else f"this tensor is {result.outcome.change}"
            )
            body = f'<failure message="{tag_text(message)}">{tag_text(chr(10).join(_sentences(result)))}</failure>'
            failures += 1
        cases.append(
            f'<testcase classname="tensors" name="{tag_text(one_line(result.entry.name))}">{body}</testcase>\n'
        )
    yield f"{EXPORT_MARKS['junit']}<testsuites>\n"
    yield f'<testsuite name="tensors" tests="{len(cases)}" failures="{failures}">\n'
    yield from cases
    yield "</testsuite>\n</testsuites>\n"


def render_tensors(tensors: Tensors, format: str) -> Iterator[str]:
    writers = {"md": _markdown, "json": _json, "text": _text, "csv": _csv, "html": _html, "junit": _junit}
    if format not in writers:
        raise ExploreError(f"tensors cannot be exported as {format}; choose from {', '.join(writers)}")
    return writers[format](tensors)
