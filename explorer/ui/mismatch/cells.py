"""How one value and one state are drawn, in every view."""

from rich.cells import cell_len
from rich.style import Style
from rich.text import Text

from explorer.analysis.digits import differing_digits
from explorer.analysis.heatmap import LEVELS, Heat
from explorer.text import one_line
from explorer.ui import styles

LONGEST_VALUE = 48
"""Characters of one value. Only text is ever longer."""

_LOOKS = {
    Heat.UNPRINTED: ("skipped", "heat0"),
    Heat.WITHIN: ("heat0", "good"),
    Heat.UNKNOWN: ("unknown", "heat0"),
    Heat.WRONG: ("failed", "bad"),
    Heat.INF: ("inf", "special"),
    Heat.NAN: ("nan", "special"),
} | {heat: (f"heat{level}", f"heat{level}") for level, heat in enumerate(LEVELS, 1)}


def heat_mark(heat: int) -> tuple[str, Style]:
    glyph, style = _LOOKS[Heat(heat)]
    return styles.glyph(glyph), styles.style(style)


def shown(text: str) -> str:
    return text if len(text) <= LONGEST_VALUE and text.isprintable() else one_line(text, LONGEST_VALUE)


class Column:
    """Lines values up on their decimal points. It only ever grows, so scrolling does not make it jitter."""

    def __init__(self) -> None:
        self._whole = self._fraction = 0

    @property
    def width(self) -> int:
        return max(self._whole + self._fraction, 1)

    def widen(self, text: str | None) -> None:
        if text:
            whole, fraction = _halves(shown(text))
            self._whole, self._fraction = max(self._whole, whole), max(self._fraction, fraction)

    def pad(self, text: str) -> tuple[str, str]:
        """Return the spaces before and after a value."""
        whole, fraction = _halves(text)
        before = max(self._whole - whole, 0)
        return " " * before, " " * (self.width - before - whole - fraction)

    def append(
        self, line: Text, text: str, other: str | None = None, style: Style | None = None, mark: Style | None = None
    ) -> None:
        """Add a value to a line, and `mark` the digits in which it differs from `other`."""
        text = shown(text)
        before, after = self.pad(text)
        start = len(line) + len(before)
        line.append(before + text + after, style)
        for low, high in differing_digits(text, shown(other)) if other is not None else ():
            line.stylize(mark or styles.style("changed"), start + low, start + high)


def _halves(text: str) -> tuple[int, int]:
    point = text.find(".")
    if point < 0 and text[-1:].isdigit():
        point = text.find("e")
    return (cell_len(text), 0) if point < 0 else (cell_len(text[:point]), cell_len(text[point:]))
