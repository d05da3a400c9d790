"""Lays out traces as the rows of the Trace pane."""

from collections.abc import Iterator, Sequence
from itertools import groupby, islice
from textwrap import dedent
from typing import NamedTuple

from rich.text import Text

from explorer.analysis.frames import folded, short_path
from explorer.evidence.messages import shortened, without_arrays
from explorer.evidence.traces.native import handler_depth, plain_name
from explorer.model.evidence import Frame, Trace
from explorer.text import counted, one_line, printable
from explorer.ui import styles

Key = tuple[int, ...]
"""Names a fold or a frame: its trace, its stack, and its depth."""

MESSAGE_LINES = 4
"""A longer message is folded."""
MOST_ROWS = 3000
"""Rows are laid out on the UI thread."""
_MESSAGE, _OTHERS, _WHOLE_STACK = -1, -2, -3
_SHORTEST_PLACE = 24
_LINKS = {
    "cause": "which caused",
    "context": "and while that was handled",
    "member": "in the group",
    "crash": "the same crash",
    "origin": "thrown in C++",
}


class Row(NamedTuple):
    text: Text
    frame: Frame | None = None
    key: Key | None = None
    """Set on a frame's own row and on a fold's."""
    fold: Key | None = None
    """The innermost fold that this row opens or lies in."""


class Layout:
    def __init__(
        self, width: int, opened: set[Key], own: Frame | None, sources: dict[Key, list[tuple[int, str]]]
    ) -> None:
        self.width, self.opened, self.own, self.sources = width, opened, own, sources

    def rows(self, traces: Sequence[Trace]) -> list[Row]:
        rows = list(islice(self._traces(traces), MOST_ROWS + 1))
        if len(rows) > MOST_ROWS:
            rows[-1] = Row(Text(" The rest is in the Log pane.", styles.style("warn")))
        return rows

    def _traces(self, traces: Sequence[Trace]) -> Iterator[Row]:
        for number, trace in enumerate(traces):
            if number:
                yield Row(Text())
                if trace.link in _LINKS:
                    yield Row(Text(f" {styles.glyph('down')} {_LINKS[trace.link]}", styles.style("accent")))
            yield from self._heading(number, trace)
            yield from self._stack((number, 0), trace.frames, 1, None)
            if not trace.frames:
                yield Row(Text("   The log gives no frames for it.", styles.style("muted")))
            yield from self._others(number, trace)

    def _heading(self, number: int, trace: Trace) -> Iterator[Row]:
        language = "Python" if trace.kind == "python" else "native"
        note = f"  {language}, innermost first" if len(trace.frames) > 1 else ""
        note += "  (only logged)" * trace.logged
        name = (trace.error or "Stack").rpartition(".")[2]
        yield Row(Text.assemble(" ", (one_line(name), styles.style("bad")), (note, styles.style("muted"))))
        message = printable(shortened(without_arrays(trace.message or "")))
        lines = [
            part for line in message.splitlines() if line.strip() for part in styles.wrap(Text(line), self.width - 2)
        ]
        key = (number, _MESSAGE)
        fold = key if len(lines) > MESSAGE_LINES + 1 else None
        for line in lines[:MESSAGE_LINES] if fold else lines:
            yield Row(Text(" ") + line)
        if fold:
            yield self._fold(key, counted(len(lines) - MESSAGE_LINES, "more line"), 1)
            if key in self.opened:
                yield from (Row(Text(" ") + line, fold=key) for line in lines[MESSAGE_LINES:])

    def _others(self, number: int, trace: Trace) -> Iterator[Row]:
        """A few stacks are listed by their titles. Many get one fold around them all."""
        outer = (number, _OTHERS) if len(trace.others) > MESSAGE_LINES else None
        if outer:
            yield self._fold(outer, counted(len(trace.others), "other stack"), 1)
            if outer not in self.opened:
                return
        indent = 3 if outer else 1
        for place, stack in enumerate(trace.others, 1):
            key = (number, place, _WHOLE_STACK)
            yield self._fold(key, f"{one_line(stack.title)} ({counted(len(stack.frames), 'frame')})", indent)
            if key in self.opened:
                yield from self._stack((number, place), stack.frames, indent + 2, key)

    def _stack(self, stack: Key, frames: tuple[Frame, ...], indent: int, outer: Key | None) -> Iterator[Row]:
        hidden, handlers = folded(frames), handler_depth(frames)
        if all(hidden):
            hidden = [depth < handlers for depth in range(len(frames))]
        for (hide, handler), run in groupby(range(len(frames)), lambda depth: (hidden[depth], depth < handlers)):
            depths = list(run)
            fold = (*stack, depths[0], 0) if hide and len(depths) > 1 else None
            if fold:
                yield self._fold(fold, _describe([frames[depth] for depth in depths], handler), indent)
                if fold not in self.opened:
                    continue
            for depth in depths:
                yield from self._frame((*stack, depth), frames[depth], indent + 2 * bool(fold), hide, fold or outer)

    def _fold(self, key: Key, label: str, indent: int) -> Row:
        glyph = styles.glyph("unfolded" if key in self.opened else "folded")
        return Row(Text(f"{' ' * indent}{glyph} {label}", styles.style("muted")), key=key, fold=key)

    def _frame(self, key: Key, frame: Frame, indent: int, library: bool, fold: Key | None) -> Iterator[Row]:
        own = frame is self.own
        room = self.width - indent - 2
        place, function = _place(frame), one_line(frame.function or ("" if frame.file else "(no name)"))
        # Arguments go first, then folders, so that the name and the line stay on a narrow screen.
        if len(function) + len(place) + 2 > room and "(" in function:
            function = plain_name(function)
        if "/" in place and len(place) > (spare := max(room - len(function) - 2, _SHORTEST_PLACE)):
            place = (
                styles.glyph("ellipsis") + place[max(place.find("/", 1 - spare), place.rfind("/", 0, 1 - spare), 0) :]
            )
        if frame.line and len(function) > (spare := max(room - len(place) - 2, _SHORTEST_PLACE)):
            function = styles.fit(function, spare)
        text = Text.assemble(
            " " * indent,
            (styles.glyph("mark") + " " if own else "  ", styles.style("accent")),
            (function + "  " if function else "", styles.style("muted" if library else "title" if own else "text")),
            (place, styles.style("muted" if library else "accent")),
        )
        yield Row(text, frame, key, fold)
        margin = " " * (indent + 4)
        source = self.sources.get(key, [])
        stale = bool(source) and _differs(frame, source)
        if frame.code and (stale or not source):
            yield Row(
                Text(margin + one_line(frame.code), styles.style("muted" if library else "code")), frame, None, fold
            )
        if stale:
            yield Row(Text(margin + "The file here differs from the log's:", styles.style("warn")), frame, None, fold)
        lines = dedent("\n".join(printable(line) for _, line in source)).split("\n")
        for (number, _), line in zip(source, lines, strict=False):
            current = number == frame.line
            gutter = f"{styles.glyph('prompt') if current else ' '}{number:>{len(str(source[-1][0])) + 1}} "
            text = Text.assemble(
                margin[2:],
                (gutter + styles.glyph("divider") + " ", styles.style("accent" if current else "muted")),
                (line, styles.style("code" if current else "muted")),
            )
            yield Row(text, frame, None, fold)


def _differs(frame: Frame, source: list[tuple[int, str]]) -> bool:
    line = "".join(dict(source).get(frame.line or 0, "").split())
    code = "".join((frame.code or "").split())
    return bool(code) and not (line and (line in code or code in line))


def _place(frame: Frame) -> str:
    if frame.file:
        return one_line(short_path(frame.file)) + (f":{frame.line}" if frame.line else "")
    if frame.module:
        return one_line(frame.module.rpartition("/")[2])
    return f"line {frame.line}" if frame.line else ""


def _describe(frames: list[Frame], handler: bool) -> str:
    if handler:
        return counted(len(frames), "signal handler frame")
    homes = dict.fromkeys(filter(None, map(_home, frames)))
    kind = "library frame" if any(frame.function for frame in frames) else "unnamed frame"
    return counted(len(frames), kind) + (": " + one_line(", ".join(homes)) if homes else "")


def _home(frame: Frame) -> str:
    """Name the package or library that a frame is in."""
    if not frame.file:
        return (frame.module or "").rpartition("/")[2].partition(".so")[0]
    path = short_path(frame.file)
    return path.partition("/")[0] if path[:1].isalpha() or path[:1] == "_" else path.rpartition("/")[2]
