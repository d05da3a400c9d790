"""What is said about a mismatch in words: its header, its details and the line for the cursor."""

import math
from collections.abc import Sequence

from rich.text import Text

from explorer.analysis.digits import format_index, format_number, format_times
from explorer.analysis.frames import short_path
from explorer.analysis.heatmap import Heat
from explorer.analysis.ulps import ulps
from explorer.export.wording import maxima, tolerances, wrong_share
from explorer.model.evidence import Frame
from explorer.model.mismatch import Mismatch
from explorer.model.numbers import SHORT_DIGITS
from explorer.model.runs import Failure
from explorer.text import counted, one_line
from explorer.ui import styles
from explorer.ui.mismatch.cells import Column, heat_mark
from explorer.ui.mismatch.state import Study
from explorer.ui.phrases import failure_title
from explorer.ui.styles import muted, styled

_RULES = {
    "sum": "|{lhs} - {rhs}| ≤ atol + rtol × |{rhs}|",
    "sum_lhs": "|{lhs} - {rhs}| ≤ atol + rtol × |{lhs}|",
    "either": "|{lhs} - {rhs}| ≤ atol, or ≤ rtol × |{rhs}|",
    "absolute": "|{lhs} - {rhs}| ≤ atol",
    "below": "|{lhs} - {rhs}| < atol",
    "exact": "{lhs} equals {rhs}",
    "finite": "it is neither NaN nor infinite",
    "less": "{lhs} < {rhs}",
}
_STATES = {Heat.UNPRINTED: "passed, not printed", Heat.WITHIN: "within tolerance", Heat.UNKNOWN: "unknown"}
_LABEL_LENGTH = 24


def title(failure: Failure, item: int, items: int, width: int) -> Text:
    """Return the failure's title, with which of its comparisons this is."""
    which = Text.assemble(styled(f"  {item + 1} of {items}", "title"), styled("  .", "key"), muted(" next"))
    return failure_title(failure, width, which if items > 1 else None)


def array_type(mismatch: Mismatch) -> str:
    shape = "" if mismatch.shape is None else f"[{','.join(map(str, mismatch.shape))}]" if mismatch.shape else "scalar"
    return one_line(f"{mismatch.dtype or ''} {shape}")


def wrong_count(mismatch: Mismatch) -> str:
    if mismatch.mismatched is None:
        return "" if mismatch.total is None else counted(mismatch.total, "element")
    return wrong_share(mismatch)


def bounds(mismatch: Mismatch) -> str:
    return "must be equal" if mismatch.rule == "exact" else tolerances(mismatch)


def headline(mismatch: Mismatch, width: int) -> Text:
    """Return "float32 [1,3,84,1] · 252 of 252 wrong · rtol 1e-4 atol 1e-4 · tensorflow"."""
    parts = [
        styled(array_type(mismatch), "text"),
        styled(wrong_count(mismatch), "good" if mismatch.mismatched == 0 else "bad"),
        styled(bounds(mismatch), "text"),
        styled("" if mismatch.complete or mismatch.unbounded else maxima(mismatch), "text"),
    ]
    line = muted(" · ").join(part for part in parts if part)
    if mismatch.producer == "explore":
        return line
    named = line + muted(" · " * bool(line) + mismatch.producer)
    return line if line and line.cell_len <= width < named.cell_len else named


def calling_line(frame: Frame | None, width: int) -> Text:
    if frame is None:
        return Text()
    place = short_path(frame.file).rsplit("/", 1)[-1] + (f":{frame.line}" if frame.line else "") if frame.file else ""
    code = styled(one_line(frame.code or ""), "code")
    if code and code.cell_len + 2 + len(place) > width:
        return code  # Summary and Trace have the place whole.
    parts = (code, muted(one_line(place)))
    return Text("  ").join(part for part in parts if part)


def gaps(study: Study) -> list[str]:
    """Return sentences on what the log left out."""
    mismatch, printed = study.mismatch, study.elements.wrong_count
    if printed > len(study.ranking):
        return [*map(one_line, mismatch.notes), f"The table lists the worst {len(study.ranking):,}."]
    if mismatch.notes or mismatch.complete:
        return [one_line(note) for note in mismatch.notes]
    if not len(study.elements):
        return ["The log prints no elements of this comparison, so only its statistics are shown."]
    return [f"The log shows {counted(printed, 'wrong element')}, and leaves the others unknown."]


def detail_lines(study: Study, sentences: Sequence[Text], width: int) -> list[Text]:
    """Return every statistic, then the sentences that the header had no room for."""
    mismatch = study.mismatch
    lhs, rhs = (one_line(label, _LABEL_LENGTH) for label in (mismatch.lhs_label, mismatch.rhs_label))
    share = ""
    if mismatch.mismatched is not None and mismatch.total:
        share = f" ({format_number(100 * mismatch.mismatched / mismatch.total, 3)}%)"
    printed = study.elements.wrong_count
    some = counted(printed, "wrong element") if printed else "no wrong element"
    rows = {
        "compared": "" if study.is_alone else f"{lhs} with {rhs}, by {mismatch.producer}",
        "array": array_type(mismatch),
        "elements": wrong_count(mismatch) + share,
        "in the log": "" if mismatch.cells.stored else "every wrong element" if mismatch.complete else some,
        "passes when": _RULES.get(mismatch.rule, "the log does not say").format(lhs=lhs, rhs=rhs),
        "tolerance": "" if mismatch.rule == "exact" else bounds(mismatch),
        "max abs dif": format_number(mismatch.max_abs, 9),
        "max rel dif": format_number(mismatch.max_rel, 9),
    }
    indent = max(map(len, rows)) + 2
    lines = []
    for name, value in rows.items():
        for number, part in enumerate(styles.wrap(styled(value, "text"), width - indent) if value else ()):
            lines.append(muted(("" if number else name).ljust(indent)) + part)
    return (
        lines + [Text()] * bool(sentences) + [line for sentence in sentences for line in styles.wrap(sentence, width)]
    )


def cursor_line(study: Study, width: int) -> Text:
    """Return all that is known of the element under the cursor."""
    heat = study.scale.heat(study.position)
    if study.position is None:
        return Text.assemble(
            heat_mark(heat), " ", styled(format_index(study.index), "key"), muted(f"  {_STATES[heat]}")
        )
    mismatch, element = study.mismatch, study.elements.at(study.position)
    line = Text.assemble(heat_mark(heat), " ", styled(format_index(element.index), "key"))
    if study.is_alone:
        return Text.assemble(line, "  ", element.lhs_text or "")
    texts = study.texts(study.position)
    for side, label in enumerate((mismatch.lhs_label, mismatch.rhs_label)):
        text, other = texts[side], texts[1 - side]
        line += muted(f"  {one_line(label, _LABEL_LENGTH)} ")
        if text is None:
            line += muted("not printed")
        else:
            Column().append(line, text, other if heat >= Heat.WRONG else None, mark=study.mark(side))
    distance = None if study.is_beyond_rounding else ulps(mismatch.dtype, element.lhs, element.rhs)
    parts = [
        _STATES.get(heat),
        f"dif {format_number(element.dif, SHORT_DIGITS)}" if element.dif else None,
        f"{format_times(element.ratio)}× tol" if element.ratio and element.ratio < math.inf else None,
        f"{format_times(distance)} ULP{'s' * (distance != 1)}" if distance else None,
    ]
    for part in filter(None, parts):
        if line.cell_len + len(part) + 2 <= width:
            line += muted(f"  {part}")
    return line
