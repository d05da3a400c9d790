"""Histograms as lines of bars."""

from collections.abc import Sequence

from rich.text import Text

from explorer.model.mismatch import Histogram
from explorer.text import one_line
from explorer.ui import styles
from explorer.ui.styles import styled

_LONGEST_BAR = 80
_LONGEST_LABEL = 40


def histogram_lines(histograms: Sequence[Histogram], width: int) -> list[Text]:
    lines: list[Text] = []
    labels = {bar: styles.plain(one_line(bar.label, _LONGEST_LABEL)) for one in histograms for bar in one.bars}
    label_width = max(map(len, labels.values()), default=0)
    count_width = max((len(f"{bar.count:,}") for bar in labels), default=0)
    room = min(width - label_width - count_width - 3, _LONGEST_BAR)
    for histogram in histograms:
        lines += [Text()] * bool(lines) + styles.wrap(styled(one_line(histogram.title), "header"), width)
        # Passes can outnumber errors by millions, and would flatten every other bar.
        tallest = max((bar.count for bar in histogram.bars if bar.label != "passed"), default=0) or 1
        for bar in histogram.bars:
            line = Text(f"{labels[bar]:>{label_width}}  ")
            line.append(f"{bar.count:>{count_width},} ", styles.style("text" if bar.count else "muted"))
            if bar.label != "passed":
                line.append(styles.bar(bar.count / tallest, room).rstrip(), styles.style("accent"))
            lines.append(line)
    return lines
