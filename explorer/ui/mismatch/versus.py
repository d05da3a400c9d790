"""The lines that set two failures side by side."""

from collections.abc import Callable, Iterator
from itertools import zip_longest

from rich.text import Text

from explorer.analysis.contrast import Contrast, Printed, contrast
from explorer.analysis.digits import format_index
from explorer.analysis.word_diff import differing_words
from explorer.export.wording import attempt_name, dotted, frame_place, maxima, short_trace
from explorer.model.mismatch import PASSED, WRONG, Mismatch
from explorer.text import counted, one_line
from explorer.ui import styles
from explorer.ui.mismatch import facts
from explorer.ui.mismatch.cells import Column
from explorer.ui.mismatch.sides import beside, text_lines
from explorer.ui.styles import muted, ruled, styled
from explorer.workspace.views import Detail

_SHORT_TRACE = 12
_STATES = {PASSED: "passed", WRONG: "wrong"}


def contrasts(left: Detail, right: Detail) -> list[Contrast | None]:
    """Contrast the mismatches of two failures in printed order. None stands for a pair of unlike shapes."""
    pairs = zip(left.mismatches, right.mismatches, strict=False)
    return [contrast(one, other) if one.shape == other.shape else None for one, other in pairs]


def versus_lines(left: Detail, right: Detail, found: list[Contrast | None], width: int) -> list[Text]:
    lines = styles.wrap(_verdict(left, right, found), width)

    def section(title: str, describe: Callable[[Detail], str]) -> None:
        texts = describe(left), describe(right)
        if any(texts):
            lines.extend([ruled(styled(title, "header"), width), *text_lines(*texts, width, steady=True)])

    section("Where", _where)
    # A mismatch's message only repeats its numbers, so they come first.
    numeric = left.mismatches and right.mismatches
    if not numeric:
        section("Message", lambda detail: detail.message)
    section("Compared values", _values)
    for number, (one, other) in enumerate(zip_longest(left.mismatches, right.mismatches)):
        title = f"Mismatch {number + 1}" if max(len(left.mismatches), len(right.mismatches)) > 1 else "Mismatch"
        lines.append(ruled(styled(title, "header"), width))
        lines += text_lines(_statistics(one), _statistics(other), width)
        if one is not None and other is not None:
            lines += _element_lines(found[number], one, other, width)
    if numeric:
        section("Message", lambda detail: detail.message)
    alike = not any(differing_words(_traces(left), _traces(right), steady=True))
    section("Traces", _short_traces if alike else _traces)
    return lines


def _verdict(left: Detail, right: Detail, found: list[Contrast | None]) -> Text:
    texts: dict[str, Callable[[Detail], str]] = {
        "status": lambda detail: detail.failure.status,
        "message": lambda detail: detail.message,
        "compared values": _values,
        "statistics": lambda detail: "\n".join(map(_statistics, detail.mismatches)),
        "traces": _traces,
    }
    parts = [name for name, text in texts.items() if any(differing_words(text(left), text(right), steady=True))]
    if differing := sum(one.differing for one in found if one):
        parts.append(counted(differing, "element"))
    if parts:
        return styled(f"They differ in: {', '.join(parts)}.", "warn")
    if any(one and one.unmatched for one in found):
        return styled("They agree in all that both logs print. Some elements cannot be compared.", "text")
    return styled("They failed in the same way. Timestamps, addresses and temporary names are not compared.", "good")


def _where(detail: Detail) -> str:
    failure, attempt = detail.failure, detail.failure.attempt
    outcome = dotted(styles.status_word(failure.status), attempt_name(attempt), f"id {failure.id}")
    rows = (failure.test, attempt.target, styles.plain(outcome), attempt.file.path)
    return "\n".join(one_line(row) for row in rows if row)


def _values(detail: Detail) -> str:
    return "\n".join(f"{one.lhs_label}: {one.lhs}\n{one.rhs_label}: {one.rhs}" for one in detail.comparisons)


def _statistics(mismatch: Mismatch | None) -> str:
    if mismatch is None:
        return ""
    rows = (facts.array_type(mismatch), facts.wrong_count(mismatch), facts.bounds(mismatch), maxima(mismatch))
    return styles.plain("\n".join(filter(None, rows)))


def _traces(detail: Detail) -> str:
    def rows() -> Iterator[str]:
        for trace in detail.traces:
            yield one_line(trace.error or f"{trace.kind} stack")
            yield from (f"  {frame_place(frame)}" for frame in trace.frames)

    return "\n".join(rows())


def _short_traces(detail: Detail) -> str:
    return "\n".join(line for trace in detail.traces for line in short_trace(trace, _SHORT_TRACE))


def _element_lines(found: Contrast | None, left: Mismatch, right: Mismatch, width: int) -> list[Text]:
    if found is None:
        return styles.wrap(muted("The shapes differ, so no elements are compared."), width)
    if found.differing:
        lhs, rhs = (one_line(label, 24) for label in (left.lhs_label, left.rhs_label))
        words = f"{found.differing:,} of {counted(found.compared, 'element')} changed between the two: "
        words += f"{lhs} in {found.lhs_differing:,}, {rhs} in {found.rhs_differing:,}."
    elif found.compared:
        words = f"No difference in the {counted(found.compared, 'element')} that both logs give."
    else:
        words = "The logs place no element in common."
    if found.unmatched:
        words += f" {found.unmatched:,} more cannot be compared."
    lines = styles.wrap(styled(words, "warn" if found.differing else "muted"), width)

    column = Column()
    for _, one, other in found.listed:
        for text in (one.lhs, one.rhs, other.lhs, other.rhs):
            column.widen(text)
    index_width = max((len(format_index(index)) for index, _, _ in found.listed), default=0)

    def row(place: str, mismatch: Mismatch, ours: Printed, theirs: Printed) -> Text:
        line = muted(place.ljust(index_width))
        for label, text, other in (
            (mismatch.lhs_label, ours.lhs, theirs.lhs),
            (mismatch.rhs_label, ours.rhs, theirs.rhs),
        ):
            if text is not None:
                line += muted(f"  {one_line(label, 24)} ")
                column.append(line, text, other)
        if ours.state != theirs.state:
            line += styled(f"  {_STATES.get(ours.state, 'unknown')}", "warn")
        line.rstrip()
        return line

    for index, one, other in found.listed:
        place = format_index(index)
        lines += beside(row(place, left, one, other), row(place, right, other, one), width, differ=True)
    if found.differing > len(found.listed):
        lines.append(muted(f"… and {found.differing - len(found.listed):,} more. A CSV export lists the wrong ones."))
    return lines
