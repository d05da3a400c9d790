"""Measures of the app, and of other viewers, in a terminal of 120 by 35."""

import re
import shutil
import statistics
from collections.abc import Callable, Iterator
from itertools import cycle, islice

from bench.rig import EXPLORE, ROOT, BenchError, Rig
from bench.table import Row, at_most
from bench.terminal import Terminal
from explorer.text import byte_size

FAILURE = r"▸ [✗‼!] \S"
"""A problem's row in the navigator."""
LOG_WORDS = r"lumen|KernelTest|Analyzed|Depthwise"
HEADER_LINE = 0
TOP_LINES = 5
"""The tabs are among these, under a headline of up to three lines."""
KEY_GAP = 0.1
MOST_KEYS = 1000
OPENINGS = 8
"""One opening of a pair leaves time for only a handful of keys."""
KEYS_A_SECOND = 30
HELD_KEYS = 120
IDLE_SECONDS = 3
DOWN = "\x1b[B"
VIEWERS = {"lnav": "lnav", "toolong": "tl"}


def _indexing(terminal: Terminal) -> bool:
    return re.search(r"partial|B of \d", terminal.line(HEADER_LINE)) is not None


def _tabs(terminal: Terminal) -> object:
    return next(
        (terminal.looks(line) for line in range(TOP_LINES) if " Problems  Groups " in terminal.line(line)), None
    )


def _answer_times(terminal: Terminal, keys: str, busy: Callable[[], bool]) -> list[float]:
    """Press keys that each change the line of tabs, and time that change in milliseconds."""
    times = []
    for key in islice(cycle(keys), MOST_KEYS):
        if not busy():
            break
        before = _tabs(terminal)
        sent = terminal.press(key)
        seen = terminal.until(lambda before=before: _tabs(terminal) != before, f"the answer to {key}")
        times.append(1000 * (seen - sent))
        terminal.rest(KEY_GAP)
    return times


def _answers(measure: str, times: list[float], limit: float) -> Row:
    if not times:
        return Row(measure, "the work ended before a key could be pressed")
    typical = sorted(times)[int(0.95 * len(times))]
    more = f"median {statistics.median(times):.0f} ms, slowest {max(times):.0f} ms of {len(times)} keys"
    return at_most(f"{measure}, 95th percentile", typical, limit, " ms", more)


def cold(rig: Rig) -> Iterator[Row]:
    log, _ = rig.write("flat", 1e9)
    name = f"Cold {byte_size(log.stat().st_size)} line in the app"
    with Terminal(rig, EXPLORE, log) as terminal:
        yield at_most(f"{name}: first failure on screen", terminal.shows(FAILURE) - terminal.started, 1.5, " s")
        times = _answer_times(terminal, "31vvvvv", lambda: _indexing(terminal))
    yield _answers(f"{name}: keys while indexing", times, 50)
    yield Row(f"{name}: largest process", f"{terminal.megabytes:.0f} MB")


def growth(rig: Rig) -> Iterator[Row]:
    small, _ = rig.write("flat", 300e6)
    large, passed = rig.write("flat", 3e9)
    # The sizes alternate, so that both meet the same changes in the machine's speed.
    pairs = [(rig.cold_index(small), rig.cold_index(large)) for _ in range(rig.repeats)]
    short, long = (statistics.median(run.seconds for run in runs) for runs in zip(*pairs, strict=True))
    size = byte_size(large.stat().st_size)
    name = f"From {byte_size(small.stat().st_size)} to {size}"
    yield at_most(f"{name}: time", long / short, 12, "x", f"{short:.1f} s to {long:.1f} s")
    yield at_most(f"{name}: largest process while indexing", max(run.megabytes for _, run in pairs), 150, " MB")
    with Terminal(rig, EXPLORE, large) as terminal:
        shown = terminal.shows(FAILURE) - terminal.started
        terminal.rest(KEY_GAP)
        whole = terminal.until(lambda: not _indexing(terminal), "the whole count") - terminal.started
        terminal.settle(IDLE_SECONDS)  # Retries and the grid of a problem are worked out after the count.
    yield at_most(f"Reopening {size} in the app: problems on screen", shown, 1, " s", f"all counted by {whole:.2f} s")
    yield at_most(f"Reopening {size} in the app: memory", terminal.megabytes, 300, " MB")
    rig.check_passed(large, passed)


def blank(rig: Rig) -> Iterator[Row]:
    log, _ = rig.write("blank", 1e9)
    name = f"{byte_size(log.stat().st_size)} line with no markers"
    with Terminal(rig, EXPLORE, log) as terminal:
        opened = terminal.shows("firstword") - terminal.started
        terminal.settle()
        sent = terminal.press("G")
        jumped = terminal.shows("lastword") - sent
        terminal.press("g")
        terminal.shows("firstword")
        sent = terminal.press("/soughtw\r")
        found = terminal.shows("soughtword") - sent
    result = f"opens in {opened:.2f} s, jumps to its end in {jumped:.2f} s, finds a word at 75% in {found:.2f} s"
    yield Row(name, result, "all three work", True)
    yield at_most(f"{name}: largest process", terminal.megabytes, 300, " MB")


def pair(rig: Rig) -> Iterator[Row]:
    log, _ = rig.write("pair", 1e6)
    name, worst = f"Two arrays of {rig.scaled(1e6):,} elements", r"× tol[\s\S]* \d+,\d+ +-?\d\.\d+"
    rig.cold_index(log)
    with Terminal(rig, EXPLORE, log) as terminal:
        selected = terminal.shows("BlurTest.Huge")
        opened = terminal.shows(worst) - selected
    yield at_most(f"{name}: from selection to the worst elements", opened, 2, " s", f"{terminal.megabytes:.0f} MB")
    times = []
    for _ in range(OPENINGS):
        with Terminal(rig, EXPLORE, log) as terminal:
            terminal.shows("BlurTest.Huge")
            times += _answer_times(terminal, "21", lambda terminal=terminal: not re.search(worst, terminal.text))
    yield _answers(f"{name}: keys meanwhile", times, 50)


def link(rig: Rig) -> Iterator[Row]:
    with Terminal(rig, EXPLORE, ROOT / "sample_logs" / "nightly-bazel.log") as terminal:
        terminal.shows(FAILURE)
        terminal.settle(1)
        before = terminal.received
        terminal.rest(IDLE_SECONDS)
        yield at_most(f"Sent while idle for {IDLE_SECONDS} s", terminal.received - before, 0, " B")
        terminal.press("v")
        for view in ("Targets", "Tests"):
            terminal.press("v")
            terminal.settle()
            before, screen = terminal.received, terminal.text
            for _ in range(HELD_KEYS):
                terminal.press(DOWN)
                terminal.rest(1 / KEYS_A_SECOND)
            terminal.settle()
            if terminal.text == screen:
                raise BenchError(f"{view} did not scroll")
            yield at_most(
                f"Sent for each move of a held arrow in {view}", (terminal.received - before) / HELD_KEYS, 4000, " B"
            )


def viewers(rig: Rig) -> Iterator[Row]:
    """Each viewer starts cold, and is timed until any of the log's text, or a failure in it, is on screen."""
    programs = {"explore": EXPLORE, **{name: shutil.which(command) for name, command in VIEWERS.items()}}
    for kind in ("flat", "dense"):
        log, _ = rig.write(kind, 300e6)
        for name, program in programs.items():
            measure = f"First screen of the {kind} log, {byte_size(log.stat().st_size)}: {name}"
            if program is None:
                yield Row(measure, "not installed")
                continue
            rig.clear_cache()
            try:
                with Terminal(rig, program, log) as terminal:
                    seconds = terminal.shows(LOG_WORDS, "the log") - terminal.started
                yield Row(measure, f"{seconds:.2f} s, {terminal.megabytes:.0f} MB by then")
            except BenchError as error:
                yield Row(measure, str(error))
