"""What the screen and every report of a history say, as plain text."""

import math
import re
from collections.abc import Sequence
from itertools import takewhile

from explorer.analysis.digits import format_number
from explorer.analysis.verdicts import ABSENT, CUT, PRESUMED, STATUS_OF, where_it_fails
from explorer.export.statuses import status_word
from explorer.export.wording import dotted
from explorer.text import counted, one_line
from explorer.workspace.stories import VERDICTS, Fold, Run, Story, Told, is_new_test

RUN_STATES = {"cut": "cut short", "empty": "holds no test results", "unreadable": "cannot be read"}
"""The states for which a run is marked."""
PLOT_WIDTH = 10
LONG_STREAK = 3
BARS, ASCII_BARS = "▁▂▃▄▅▆▇█∞", "_.-~=+*#I"
"""Eight heights, and then what is not finite."""
MOST_NAME = 60


def run_name(run: Run) -> str:
    return one_line(run.name, MOST_NAME)


def _shared_words(names: Sequence[str]) -> str:
    """Return the whole words and numbers that all names begin with."""
    columns = zip(*(re.findall(r"\d+|[^\W\d_]+|.", name) for name in names), strict=False)
    return "".join(column[0] for column in takewhile(lambda column: len(set(column)) == 1, columns))


def short_names(runs: Sequence[Run]) -> tuple[str, list[str]]:
    """Return what the names of all runs begin with, such as `2026-12-`, and the rest of each, less a shared ending."""
    names = [run_name(run) for run in runs]
    if len(names) < 2:
        return "", names
    start = _shared_words(names)
    end = _shared_words([name[len(start) :][::-1] for name in names])
    short = [name[len(start) : len(name) - len(end)] for name in names]
    return (start, short) if all(short) else ("", names)


def why_marked(run: Run) -> str:
    return f"{run_name(run)} {'is ' * (run.state == 'cut')}{RUN_STATES[run.state]}"


def run_warnings(run: Run) -> list[str]:
    if run.state not in RUN_STATES:
        return list(run.warnings)
    return [": ".join([why_marked(run), *run.warnings[:1]]), *run.warnings[1:]]


def all_warnings(told: Told) -> list[str]:
    return [*(warning for run in told.runs for warning in run_warnings(run)), *told.warnings]


def extent(told: Told) -> str:
    """Return "7 runs, 2026-12-11 to 2026-12-17, 231 tests"."""
    tests = f", {counted(told.tests, 'test')}" if told.tests else ""
    if told.matrix or len(told.runs) < 2:
        return counted(len(told.runs), "configuration" if told.matrix else "run") + tests
    return f"{counted(len(told.runs), 'run')}, {run_name(told.runs[0])} to {run_name(told.runs[-1])}{tests}"


def tallies(told: Told) -> list[tuple[str, str]]:
    """Return each verdict that some test has, with its count in words."""
    words = {"only": "in some", "always": "in all"} if told.matrix else {}
    names = [name for name in (*VERDICTS, "known") if told.counts[name]]
    return [(name, f"{told.counts[name]:,} {'fail ' + words[name] if name in words else name}") for name in names]


def tally(told: Told) -> str:
    return dotted(*(words for _, words in tallies(told))) or nothing_to_tell(told)


def nothing_to_tell(told: Told) -> str:
    if any(run.state in RUN_STATES for run in told.runs):
        return "No failure was found, but not every run could be read whole."
    return "No test failed in any run" + ("." if told.matrix else ", and none became slower.")


def duration(seconds: float) -> str:
    return f"{format_number(seconds, 3 if seconds >= 10 else 2)} s" if seconds < 1000 else f"{seconds:,.0f} s"


def _error(size: float) -> str:
    return format_number(size, 2) if math.isfinite(size) else "NaN or inf"


def step_words(story: Story) -> str:
    """Return "0.055 s → 1.2 s", or "error 0.002 → 0.4"."""
    if story.step is None:
        return ""
    _, before, after = story.step
    if story.verdict == "slower":
        return f"{duration(before)} → {duration(after)}"
    return f"error {_error(before)} → {_error(after)}"


def times_over(story: Story) -> str:
    """Return "×22", or nothing where there is no ratio."""
    if story.step is None or not story.step.before or not math.isfinite(story.step.after):
        return ""
    return f"×{format_number(story.step.after / story.step.before, 2)}"


def plot(series: Sequence[float | None], *, logarithmic: bool, bars: str = BARS, width: int = PLOT_WIDTH) -> str:
    """Return a bar for each run or, where there are too many, for the middle value of each few."""
    count = min(width, len(series))
    parts = (series[at * len(series) // count : (at + 1) * len(series) // count] for at in range(count))
    known = (sorted(value for value in part if value is not None) for part in parts)
    values = [part[len(part) // 2] if part else None for part in known]
    if logarithmic:
        values = [math.log(value) if value else None for value in values]
    finite = [value for value in values if value is not None and math.isfinite(value)]
    low, high = min(finite, default=0) if logarithmic else 0, max(finite, default=0)

    def bar(value: float | None) -> str:
        if value is None or not math.isfinite(value):
            return " " if value is None else bars[-1]
        return bars[round((value - low) / (high - low) * (len(bars) - 2)) if high > low else 0]

    return "".join(map(bar, values))


def story_plot(story: Story, bars: str = BARS, width: int = PLOT_WIDTH) -> str:
    return plot(story.series, logarithmic=story.verdict == "worse", bars=bars, width=width)


def rate(item: Story | Fold) -> str:
    """Return "2 of 7": the runs in which a test failed, or any test of a fold."""
    return f"{len(item.failed):,} of {len(item.ran):,}"


def verdict_words(story: Story, told: Told) -> str:
    """Return "broken since 2026-12-14", "only on clang-neon" or "flaky"."""
    names = [run_name(run) for run in told.runs] if story.verdict == "only" else []
    if names:
        return where_it_fails(
            [names[at] for at in story.failed], [names[at] for at in story.ran if at not in story.failed]
        )
    if story.since is not None:
        return f"{story.verdict} since {run_name(told.runs[story.since])}"
    return story.verdict or "no change"


def _streak(story: Story) -> int:
    """Count the last runs in which a test failed for good."""
    lasting = [at in story.failed and STATUS_OF[story.cells[at]] != "flaky" for at in reversed(story.ran)]
    return lasting.index(False) if False in lasting else len(lasting)


def remarks(item: Story | Fold, told: Told) -> list[str]:
    """Return what there is to say beside the verdict."""
    story, runs = item.first, told.runs
    said = [step_words(story)]
    if story.verdict == "flaky":
        said.append(f"failed in {rate(item)} {'configurations' if told.matrix else 'runs'}")
        if not told.matrix and (streak := _streak(story)) >= LONG_STREAK:
            said.append(f"in each of the last {streak:,}")
    if told.matrix:
        if story.verdict == "always" and len(story.ran) < len(runs):
            said.append(f"ran in {len(story.ran):,} of {len(runs):,}")
    elif story.ran:
        last = item.ran[-1]
        if is_new_test(story, runs):
            said.append(f"first ran in {run_name(runs[story.ran[0]])}")
        if story.since is not None and (before := max(at for at in story.ran if at < story.since)) < story.since - 1:
            said.append(f"no result between it and {run_name(runs[before])}")
        if any(run.state == "read" for run in runs[last + 1 :]):
            said.append(f"last ran in {run_name(runs[last])}")
    if story.known:
        said.append(f"known: {one_line(story.known, 200)}")
    return [words for words in said if words]


def sentence(item: Story | Fold, told: Told) -> str:
    return ", ".join([verdict_words(item.first, told), *remarks(item, told)])


def cell_words(cell: int, run: Run) -> str:
    """Say what happened to a test in one run."""
    if cell in ABSENT:
        why = "not read yet" if run.state == "waiting" else RUN_STATES.get(run.state)
        return "no result" + (f" ({why})" if why else "")
    if cell in PRESUMED:
        return "passed, among tests that the log does not name"
    if cell in CUT:
        return "running when the log ends"
    return "failed and passed" if STATUS_OF[cell] == "flaky" else status_word(STATUS_OF[cell])
