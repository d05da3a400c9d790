"""Short descriptions that the header, the navigator and the Summary pane share."""

from collections.abc import Mapping

from rich.text import Text

from explorer.export.statuses import STATUS_ORDER
from explorer.export.wording import dotted, shard_name
from explorer.model.problems import Problem
from explorer.model.runs import Failure, Group
from explorer.text import counted
from explorer.ui import styles
from explorer.ui.names import shorten


def duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    if seconds < 1:
        return f"{seconds * 1000:.0f} ms"
    if seconds < 60:
        return f"{seconds:.1f} s"
    return f"{seconds / 60:.1f} min" if seconds < 3600 else f"{seconds / 3600:.1f} h"


def tally(counts: Mapping[str, int], *, brief: bool = False) -> Text:
    """Return "16 failed · 3,529 passed", or with `brief` "✗ 16  ✓ 3,529"."""
    statuses = [status for status in STATUS_ORDER if counts.get(status)]
    line = Text()
    for status in statuses:
        if line:
            line.append("  " if brief else " · ", styles.style("muted"))
        count = f"{counts[status]:,}"
        words = f"{styles.glyph(status)} {count}" if brief else f"{count} {styles.status_word(status)}"
        line.append(words, styles.status_style(status))
    return line


def verdict_cell(counts: tuple[int, int] | None) -> Text:
    """Return a cell of a grid from how many of its cases failed and passed: a mark if they agree, else "2/6"."""
    if counts is None:
        return styles.styled(styles.glyph("dot"), "border")
    failed, passed = counts
    if failed and passed:
        return styles.styled(f"{failed:,}/{failed + passed:,}", "warn")
    return styles.status_mark("failed" if failed else "passed")


def try_name(failure: Failure) -> str:
    """Return "shard 3/5 · attempt 1/3", with only the parts that tell it from others."""
    attempt = failure.attempt
    last = failure.last_number or attempt.number or 0
    return dotted(shard_name(attempt), f"attempt {attempt.number}/{last}" if attempt.number and last > 1 else None)


def failure_title(failure: Failure, width: int, more: Text | None = None) -> Text:
    """Return a pane's first line: the test's name, then its attempt and `more`. Those two are never cut."""
    end = Text.assemble((f"  {try_name(failure)}".rstrip(), styles.style("muted")), more or "")
    room = max(width - end.cell_len, width // 2)
    return Text.assemble((styles.fit(shorten(failure.label, room), room), styles.style("title")), end)


def group_size(group: Problem | Group) -> str:
    size = counted(group.distinct, "failure")
    return size if group.count == group.distinct else f"{size}, {group.count:,} with retries"
