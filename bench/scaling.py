"""Measures of how cost grows with the work. The peer of each is the same command on a tenth of it."""

import json
import statistics
import sys
from collections.abc import Iterator
from pathlib import Path

from bench.rig import EXPLORE, Rig, Timed
from bench.table import Row, at_most
from bench.terminal import Terminal
from explorer.text import byte_size

APPENDS = 1000
FAILING_LOGS = {
    "failing": "in one run",
    "failing_targets": "in a target each",
    "pytest_run": "in a pytest session",
    "unittest_run": "in a unittest run",
    "cargo_run": "in a cargo run",
}
FOLLOWED_LOGS = (
    ("flat", 100e6, "many builds"),
    ("dense", 100e6, "one build"),
    ("streamed", 20e3, "a streamed build"),
    ("running_pytest", 50e3, "pytest with reruns"),
)


def _warm(rig: Rig, *arguments: str | Path) -> Timed:
    rig.run(EXPLORE, *arguments)
    runs = [rig.run(EXPLORE, *arguments) for _ in range(rig.repeats)]
    return Timed(statistics.median(run.seconds for run in runs), max(run.megabytes for run in runs))


def _tenfold(measure: str, small: Timed, large: Timed, limit: float) -> Row:
    return at_most(
        measure, large.seconds / small.seconds, limit, "x", f"{small.seconds:.2f} s to {large.seconds:.2f} s"
    )


def reopen(rig: Rig) -> Iterator[Row]:
    logs = [rig.write("flat", size)[0] for size in (60e6, 600e6)]
    small, large = (_warm(rig, "summary", log) for log in logs)
    name = f"Summary of an indexed log, {' to '.join(byte_size(log.stat().st_size) for log in logs)}"
    yield _tenfold(f"{name}: time", small, large, 2)
    yield at_most(f"{name}: memory", large.megabytes, 60, " MB")


def append(rig: Rig) -> Iterator[Row]:
    (log, passed), (more, more_passed) = rig.write("flat", 300e6), rig.write("dense", 1)
    name, cold = f"First append to {byte_size(log.stat().st_size)}, over indexing it", rig.cold_index(log)
    with log.open("ab") as file:
        file.write(more.read_bytes())
    again = rig.run(EXPLORE, "index", log)
    rig.check_passed(log, passed + more_passed)
    yield at_most(name, again.seconds / cold.seconds, 0.3, "x", f"{again.seconds:.2f} s")


def follow(rig: Rig) -> Iterator[Row]:
    for kind, size, what in FOLLOWED_LOGS:
        log, output = rig.write(kind, size)[0], rig.folder / "following.json"
        rig.run(sys.executable, "-m", "bench.following", log, str(APPENDS), output=output)
        (early, late), (before, after) = json.loads(output.read_text()).values()
        name = f"Following {what}, {APPENDS:,} appends of {byte_size(log.stat().st_size // APPENDS)}"
        more = f"{1000 * early:.0f} ms to {1000 * late:.0f} ms"
        yield at_most(f"{name}: CPU time of the last tenth over the second", late / early, 2, "x", more)
        yield at_most(f"{name}: memory gained after the first fifth", after - before, 20, " MB", f"to {after:.0f} MB")


def failures(rig: Rig) -> Iterator[Row]:
    for kind, where in FAILING_LOGS.items():
        small, large = (rig.cold_index(rig.write(kind, count)[0]) for count in (20e3, 200e3))
        name = f"{rig.scaled(200e3):,} failures {where}"
        yield _tenfold(f"{name}: indexing, over a tenth of them", small, large, 14)
        yield at_most(f"{name}: largest process", large.megabytes, 120, " MB")
    log = rig.write("failing", 20e3)[0]
    for form in ("md", "json", "junit"):
        export = rig.run(EXPLORE, "export", log, "--all", "--format", form)
        yield at_most(f"Exporting {rig.scaled(20e3):,} failures as {form}: memory", export.megabytes, 120, " MB")


def retries(rig: Rig) -> Iterator[Row]:
    small, large = (_warm(rig, "failures", "--json", rig.write("repeated", count)[0]) for count in (400, 4000))
    yield _tenfold("`failures` at ten times the tries of one test", small, large, 12)
    logs = (rig.write("rerun", count)[0] for count in (40e3, 400e3))
    small, large = (_warm(rig, "diff", log, log) for log in logs)
    yield _tenfold("`diff` at ten times the tests, a few of them rerun", small, large, 12)


def report(rig: Rig) -> Iterator[Row]:
    small, large = (_warm(rig, "export", "--all", rig.write("loop", count)[0]) for count in (10e3, 100e3))
    yield _tenfold("The report of a failure that is ten times longer: time", small, large, 3)
    yield at_most(f"The report of {rig.scaled(100e3):,} mismatches: memory", large.megabytes, 150, " MB")


def results(rig: Rig) -> Iterator[Row]:
    with Terminal(rig, EXPLORE, rig.write("results", 2e6)[0]) as terminal:
        shown = terminal.shows(r"size_\d|stride") - terminal.started
    yield at_most(f"A cold result list of {rig.scaled(2e6):,} rows: rows on screen", shown, 1, " s")


MEASURES = (reopen, append, follow, failures, retries, report, results)
