"""Two texts side by side, with the words that differ marked."""

from collections.abc import Sequence
from itertools import zip_longest

from rich.text import Text

from explorer.analysis.word_diff import aligned_lines
from explorer.model.evidence import Comparison
from explorer.text import counted, one_line, printable
from explorer.ui import styles
from explorer.ui.mismatch.view import padded
from explorer.ui.styles import muted, ruled, styled

NARROWEST = 60
"""Below this width the second text goes under the first."""
LONGEST_TEXT = 200_000
"""Characters of each text that are compared."""
_DIVIDER = 3


def beside(left: Text, right: Text, width: int, *, differ: bool = False) -> list[Text]:
    """Return two wrapped columns. The divider shows a difference without the help of colour."""
    if width < NARROWEST:
        sides = (("<", left), (">", right)) if left != right else ((" ", left),)
        return [muted(f"{mark} ") + line for mark, side in sides if side for line in styles.wrap(side, width - 2)]
    half = (width - _DIVIDER) // 2
    divider = styled(" ! " if styles.is_ascii() else " ≠ ", "bad") if differ else None
    divider = divider or styled(f" {styles.glyph('divider')} ", "border")
    pairs = zip_longest(styles.wrap(left, half), styles.wrap(right, half), fillvalue=Text())
    return [padded(one, half) + divider + other for one, other in pairs]


def text_lines(left: str, right: str, width: int, *, steady: bool = False) -> list[Text]:
    """Return two texts with their like lines level. When `steady`, timestamps and addresses are not differences."""
    lines = []
    for pair in aligned_lines(printable(left[:LONGEST_TEXT]), printable(right[:LONGEST_TEXT]), steady=steady):
        left_line = styles.with_changes(pair.left, pair.left_marks)
        right_line = styles.with_changes(pair.right, pair.right_marks)
        lines += beside(left_line, right_line, width, differ=pair.differ)
    if (rest := max(len(left), len(right)) - LONGEST_TEXT) > 0:
        lines.append(muted(f"… and {counted(rest, 'more character')}, which Log has."))
    return lines


def comparison_lines(comparisons: Sequence[Comparison], width: int) -> list[Text]:
    lines: list[Text] = []
    for number, one in enumerate(comparisons, 1):
        count = muted(f"{number} of {len(comparisons)}") if len(comparisons) > 1 else None
        lines += [Text()] * bool(lines) + [ruled(muted(one_line(one.producer)), width, count)]
        lines += beside(styled(one_line(one.lhs_label), "header"), styled(one_line(one.rhs_label), "header"), width)
        lines += text_lines(one.lhs, one.rhs, width)
    return lines
