"""One mismatch as HTML: its worst elements, the two arrays side by side, a heat map and a histogram."""

from collections.abc import Iterable, Iterator

from explorer.analysis.digits import Marks, differing_digits, format_index, wrong_side
from explorer.analysis.elements import Elements, elements
from explorer.analysis.heatmap import Axes, Heat, heat_map
from explorer.analysis.histogram import histograms
from explorer.analysis.layout import default_axes
from explorer.analysis.tolerance import advice
from explorer.export import wording
from explorer.export.escaping import tag_text
from explorer.model.mismatch import PASSED, UNDECIDED, WRONG, Finding, Index, Mismatch
from explorer.model.numbers import REPORT_DIGITS, shortened
from explorer.text import one_line

MAX_ELEMENTS = 12
ARRAY_ROWS, ARRAY_COLUMNS, ARRAY_CHARS = 12, 12, 62
"""The window of each array that is shown, around the worst element. Two that wide fit next to each other."""
MAP_ROWS, MAP_COLUMNS = 32, 64
MAX_CELL_CHARS = 60
_GLYPHS = {Heat.UNPRINTED: "·", Heat.UNKNOWN: "?", Heat.WRONG: "×", Heat.INF: "∞", Heat.NAN: "N"}


def marked(text: str, marks: Marks) -> str:
    parts, done = [], 0
    for start, end in marks:
        parts += [tag_text(text[done:start]), f"<mark>{tag_text(text[start:end])}</mark>"]
        done = end
    return "".join(parts) + tag_text(text[done:])


def bullets(sentences: Iterable[str], kind: str = "") -> str:
    items = "".join(f"<li>{tag_text(sentence)}</li>" for sentence in sentences)
    return f'<ul class="{kind}">{items}</ul>\n' if items else ""


def _value(text: str, other: str | None) -> str:
    text = one_line(text, MAX_CELL_CHARS)
    return marked(text, differing_digits(text, one_line(other, MAX_CELL_CHARS)) if other else [])


def _figure(caption: str, body: str) -> str:
    return f"<figure><figcaption>{tag_text(caption)}</figcaption>{body}</figure>\n"


def _worst(found: Elements) -> str:
    worst = found.wrong[:MAX_ELEMENTS]
    if not worst or found.mismatch.rule == "finite":
        return ""
    rows = [
        "".join(
            f"<th>{tag_text(one_line(title, MAX_CELL_CHARS))}</th>" for title in wording.element_titles(found.mismatch)
        )
    ]
    tested = wrong_side(found.mismatch)
    for element in worst:
        index, lhs, rhs, *derived = wording.element_cells(element, REPORT_DIGITS)
        cells = [index, _value(lhs, rhs if tested != 1 else None), _value(rhs, lhs if tested != 0 else None), *derived]
        rows.append("".join(f"<td>{cell}</td>" for cell in cells))
    caption = wording.elements_caption(found.mismatch, len(worst), found.wrong_count)
    return _figure(caption, '<table class="numbers">' + "".join(f"<tr>{row}</tr>" for row in rows) + "</table>")


def _directions(axes: Axes) -> str:
    return ", ".join(
        f"axis {axis} {way}" for axis, way in zip(axes, ("down", "across"), strict=True) if axis is not None
    )


def _window(centre: Index, extent: Index, axis: int | None, most: int) -> range:
    if axis is None:
        return range(1)
    start = max(0, min(centre[axis] - most // 2, extent[axis] - most))
    return range(start, min(start + most, extent[axis]))


def _texts(found: Elements, position: int | None) -> tuple[str | None, str | None]:
    if position is None:
        return None, None
    lhs, rhs = found.mismatch.cells.lhs[position], found.mismatch.cells.rhs[position]
    is_wrong = found.state(position) == WRONG
    return lhs and shortened(lhs, rhs if is_wrong else None), rhs and shortened(rhs, lhs if is_wrong else None)


def _array_cell(found: Elements, position: int | None, side: int) -> str:
    texts = _texts(found, position)
    state = (PASSED if found.mismatch.complete else UNDECIDED) if position is None else found.state(position)
    if (text := texts[side]) is None:
        return f'<td class="absent">{_GLYPHS[Heat.UNPRINTED if state == PASSED else Heat.UNKNOWN]}</td>'
    if state == WRONG and wrong_side(found.mismatch) in (side, None):
        return f'<td class="wrong">{_value(text, texts[1 - side])}</td>'
    return f"<td>{_value(text, None)}</td>"


def _arrays(found: Elements) -> str:
    layout, extent, mismatch = found.layout, found.layout.extent, found.mismatch
    if not extent or not (layout.dense or layout.placed):
        return ""
    placed = (one.index for one in found.wrong[:MAX_ELEMENTS] if one.index and layout.holds(one.index))
    centre = next(placed, (0,) * len(extent))
    down, across = axes = default_axes(extent)
    rows = _window(centre, extent, down, ARRAY_ROWS)

    def find(row: int, column: int) -> int | None:
        return layout.find(tuple({down: row, across: column}.get(axis, at) for axis, at in enumerate(centre)))

    def width(column: int) -> int:
        return 2 + max(len(text or "?") for row in rows for text in _texts(found, find(row, column)))

    windows = [_window(centre, extent, across, most) for most in range(ARRAY_COLUMNS, 0, -1)]
    columns = next((window for window in windows if sum(map(width, window)) <= ARRAY_CHARS), windows[-1])
    tables = ""
    for side, label in enumerate((mismatch.lhs_label, mismatch.rhs_label)[: 1 if mismatch.rule == "finite" else 2]):
        tables += f'<table class="numbers"><caption>{tag_text(one_line(label, MAX_CELL_CHARS))}</caption>'
        tables += "<tr><th></th>" + "".join(f"<th>{column}</th>" for column in columns) + "</tr>"
        for row in rows:
            cells = "".join(_array_cell(found, find(row, column), side) for column in columns)
            tables += f"<tr><th>{'' if down is None else row}</th>{cells}</tr>"
        tables += "</table>"
    spans = {axis: f"{part.start}:{part.stop}" for axis, part in ((down, rows), (across, columns))}
    shown = ", ".join(spans.get(axis, str(at)) for axis, at in enumerate(centre))
    caption = f"Side by side: [{shown}], {_directions(axes)}. Wrong values are shaded."
    if 'class="absent"' in tables:
        caption += " A dot passed but was not printed, and ? is unknown."
    return _figure(caption, f'<div class="row">{tables}</div>')


def _swatch(heat: int) -> str:
    return f'<i class="h{heat}">{_GLYPHS.get(Heat(heat), "")}</i>'


def _heat(found: Elements) -> str:
    drawn = heat_map(found, MAP_ROWS, MAP_COLUMNS)
    if drawn is None or len(drawn.rows) * len(drawn.rows[0]) < 2:
        return ""
    swatches = [_swatch(heat) for heat in range(len(Heat))]
    cells = "".join(f"<div>{''.join(swatches[heat] for heat in row)}</div>" for row in drawn.rows)
    legend = "".join(f"<span>{swatches[heat]} {tag_text(words)}</span>" for heat, words in drawn.legend)
    caption = f"Heat map of {drawn.measure}: {_directions(drawn.axes)}."
    if drawn.steps != (1, 1):
        caption += f" Each cell is the worst of {drawn.steps[0]:,} × {drawn.steps[1]:,}."
    if any(size > 1 and axis not in drawn.axes for axis, size in enumerate(found.layout.extent or ())):
        caption += " The worst along the other axes is shown."
    if worst := next((one.index for one in found.wrong[:1] if one.index), None):
        caption += f" The worst is at {format_index(worst)}."
    size = "small" if len(drawn.rows[0]) > MAP_COLUMNS // 3 or len(drawn.rows) > MAP_ROWS // 2 else "large"
    body = f'<div class="map {size}" role="img" aria-label="{tag_text(caption)}">{cells}</div>'
    return _figure(caption, f'{body}<p class="legend">{legend}</p>')


def _histogram(found: Elements) -> str:
    for histogram in histograms(found)[:1]:
        tallest = max((bar.count for bar in histogram.bars), default=0) or 1
        rows = "".join(
            f"<tr><td>{tag_text(bar.label)}</td><td>{bar.count:,}</td>"
            f'<td><div class="bar" style="width:{9 * bar.count / tallest:.2f}em"></div></td></tr>'
            for bar in histogram.bars
        )
        return _figure(histogram.title, f'<table class="numbers">{rows}</table>')
    return ""


def mismatch_html(mismatch: Mismatch, findings: list[Finding]) -> Iterator[str]:
    found = elements(mismatch)
    yield f"<h3>{tag_text(one_line(wording.headline(mismatch)))}</h3>\n"
    yield bullets((finding.text for finding in findings), "findings")
    yield bullets([*advice(found), *mismatch.notes])
    yield f'<div class="row">{_worst(found)}{_histogram(found)}</div>\n'
    yield _heat(found)
    yield _arrays(found)
