"""The glyphs and named styles that every pane draws with.

Ask for them while drawing and keep none, since the theme can change. A widget that does cache styled lines drops them
in `notify_style_update`, which Textual calls after a change of theme. Without an app the dark theme applies.
"""

from bisect import bisect_left
from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise

from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.segment import Segment
from rich.style import Style
from rich.text import Span, Text
from textual.color import Color
from textual.filter import LineFilter
from textual.strip import Strip

from explorer.export.statuses import STATUS_GLYPHS
from explorer.export.statuses import status_word as status_word
from explorer.ui.theme import Palette, built_in

# Each glyph is one cell wide in both forms, so a layout holds in either.
_GLYPHS = {
    **STATUS_GLYPHS,
    "folded": "▸>",
    "unfolded": "▾v",
    "mark": "●*",
    "bullet": "•*",
    "dot": "·.",
    "ellipsis": "…~",
    "times": "×x",
    "warning": "▲!",
    "descending": "▼v",
    "ascending": "▲^",
    "left": "←<",
    "right": "→>",
    "up": "↑^",
    "down": "↓v",
    "prompt": "›>",
    "rule": "─-",
    "divider": "│|",
    "gutter": "▌|",
    "thumb": "┃#",
    "heat0": "·.",
    "heat1": "░:",
    "heat2": "▒+",
    "heat3": "▓*",
    "heat4": "█#",
    "nan": "NN",
    "inf": "∞I",
    "unknown": "??",
}
_STATUS_STYLES = {
    "passed": "good",
    "failed": "bad",
    "error": "warn",
    "crashed": "special",
    "timeout": "warn",
    "build_failed": "bad",
    "flaky": "warn",
    "xpassed": "warn",
    "running": "accent",
}
_EIGHTHS = " ▏▎▍▌▋▊▉"
_ONE_CELL = (
    dict.fromkeys(range(0x2500, 0x2580), "+")
    | dict.fromkeys(range(0x2580, 0x25A0), "#")
    | dict.fromkeys(map(ord, "━═╌┄—−"), "-")
    | dict.fromkeys(map(ord, "║╎┆"), "|")
    | {ord(pair[0]): pair[1] for pair in ("≥>", "≤<", "≠!", "±~", "µu", '“"', '”"', "‘'", "’'", "\xa0 ", "↵$")}
    | {ord(pair[0]): pair[1] for pair in _GLYPHS.values()}
)
_SPELLED = _ONE_CELL | str.maketrans({"≥": ">=", "≤": "<=", "≠": "!=", "±": "+/-", "…": "...", "→": "->", "∞": "inf"})

KEPT_LINES = 512
"""A strip remembers how it was cut and encoded, so a line that comes back costs little to send again."""
HEAT_LEVELS = 5
"""`heat0` (within tolerance) to `heat4` (worst) are both glyphs and styles."""

_console = Console(color_system=None, markup=False, emoji=False, highlight=False, legacy_windows=False)
_palette: Palette | None = None
_ascii = False


def use(palette: Palette, *, ascii_only: bool) -> None:
    global _palette, _ascii
    _palette, _ascii = palette, ascii_only


def is_ascii() -> bool:
    return _ascii


def style(name: str) -> Style:
    """Return a style of the current theme.

    Text: `text`, `title`, `muted`, `accent`, `good`, `bad`, `warn`, `special`, `code`, `key`, `header`, `border`.
    Marks: `match` (fuzzy), `hit` and `current_hit` (search), `changed` (differing digits or words), `span` (the
    selection's part of a log), `cursor`, `cursor_blurred`, `tab`, `tab_focused`, `heat0` to `heat4`.
    """
    global _palette
    if _palette is None:
        _palette = built_in()
    return _palette.styles[name]


def glyph(name: str) -> str:
    """Return a one-cell glyph: a status, or another name in `_GLYPHS`."""
    return _GLYPHS[name][_ascii]


def styled(text: str, name: str) -> Text:
    """Return our own words in a named style. It is a span, so it survives joining and takes part in comparisons."""
    return Text.assemble((plain(text), style(name)))


def muted(text: str) -> Text:
    return styled(text, "muted")


def with_changes(text: str, ranges: Iterable[tuple[int, int]]) -> Text:
    """Return text with the digits or words that differ from another marked."""
    return Text(text, spans=[Span(start, end, style("changed")) for start, end in ranges])


def status_style(status: str) -> Style:
    return style(_STATUS_STYLES.get(status, "muted"))


def status_mark(status: str) -> Text:
    """Return a status's glyph in its colour."""
    return Text.assemble((glyph(status if status in _GLYPHS else "no_status"), status_style(status)))


def heat(level: int) -> tuple[str, Style]:
    name = f"heat{max(0, min(level, HEAT_LEVELS - 1))}"
    return glyph(name), style(name)


def bar(share: float, width: int) -> str:
    """Return a bar padded to `width` cells. Any share above zero is visible."""
    if width <= 0 or not share > 0:
        return " " * width
    if _ascii:
        return ("#" * max(1, round(min(share, 1) * width))).ljust(width)
    whole, part = divmod(max(1, round(min(share, 1) * width * 8)), 8)
    return ("█" * whole + _EIGHTHS[part].strip()).ljust(width)


def plain(text: str) -> str:
    """Spell our own symbols in ASCII where the terminal needs it (`≥` as `>=`). Call it before measuring."""
    return text.translate(_SPELLED) if _ascii and not text.isascii() else text


@lru_cache(4096)
def ascii_cells(text: str) -> str:
    """Return ASCII of the same width."""
    return "".join(char if char.isascii() else "?" * cell_len(char) for char in text.translate(_ONE_CELL))


class AsciiOnly(LineFilter):
    """Covers borders, scrollbars and log text alike, so that no widget has to."""

    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [each if each.text.isascii() else Segment(ascii_cells(each.text), each.style) for each in segments]


def fit(text: str, width: int, *, right: bool = False) -> str:
    """Pad or cut printable text to exactly `width` cells."""
    if width <= 0:
        return ""
    text = text[: width * 4 + 1]
    spare = width - cell_len(text)
    if spare < 0:
        return set_cell_size(text, width - 1) + glyph("ellipsis")
    return " " * spare + text if right else text + " " * spare


def wrap(text: Text, width: int) -> list[Text]:
    """Break text into lines of at most `width` cells, between words where it can."""
    return list(text.wrap(_console, max(width, 2), overflow="fold"))


def ruled(title: Text, width: int, end: Text | None = None) -> Text:
    """Return a title set in a horizontal rule, with `end` at its right when there is room."""
    rule = glyph("rule")
    line = styled(rule, "border") + (Text.assemble(" ", title, " ") if title else "")
    tail = Text.assemble(" ", end) if end and line.cell_len + end.cell_len + 2 <= width else Text()
    return line + styled(rule * (width - line.cell_len - tail.cell_len), "border") + tail


def strip(text: Text, width: int, base: Style, over: Style | None = None) -> Strip:
    """Draw one line at exactly `width` cells. `base` is the widget's `rich_style`; `over` is a cursor's style."""
    return _strip(text.plain, tuple(text.spans), text.style, width, base, over)


@lru_cache(KEPT_LINES)
def _strip(
    chars: str, marks: tuple[Span, ...], whole: Style | str, width: int, base: Style, over: Style | None
) -> Strip:
    text = Text(chars, whole, spans=list(marks))
    if text.cell_len > width > 0:
        text.truncate(width, overflow="ellipsis")
    if width <= 0:
        return Strip([], 0)
    words, own = text.plain, base + _console.get_style(text.style)
    # Rich's own rendering allows for much that a line of ours never holds, and takes three times as long.
    spans = [span for span in text.spans if span.start < min(span.end, len(words))]
    edges = sorted({0, len(words), *(span.start for span in spans), *(min(span.end, len(words)) for span in spans)})
    styles = [own] * (len(edges) - 1)
    for start, end, added in spans:
        for at in range(bisect_left(edges, start), min(bisect_left(edges, end), len(styles))):
            styles[at] += _console.get_style(added)
    parts = [(words[start:end], part) for (start, end), part in zip(pairwise(edges), styles, strict=True)]
    parts.append((" " * (width - text.cell_len), base))
    return Strip(_joined((chars, part + over) for chars, part in parts if chars), width)


def _joined(parts: Iterable[tuple[str, Style]]) -> list[Segment]:
    """Join neighbours that look the same, as each segment sends some 40 bytes of colour codes."""
    segments: list[Segment] = []
    last = Style()
    for chars, part in parts:
        if segments and (part == last or (chars.isspace() and _on_blanks(part) == _on_blanks(last))):
            segments[-1] = Segment(segments[-1].text + chars, last)
        else:
            segments.append(Segment(chars, last := part))
    return segments


@lru_cache(1024)
def _on_blanks(part: Style) -> object:
    """Return as much of a style as shows on a blank."""
    return part if part.underline or part.reverse or part.strike else part.bgcolor
