"""Measures of the commands and of search."""

import json
import shutil
import statistics
import sys
from collections.abc import Iterator

from bench.rig import EXPLORE, Rig
from bench.table import Row, at_most
from explorer.text import byte_size

RIPGREP_LIMITS = {"flat": 8, "dense": 2, "ci": 20, "lit": None, "ctest": None, "xdist": None, "ranks": None}
MARKERS = (
    *("Test output for ", "[ RUN ", " OK ] ", " FAILED ] ", " FAILED  ] ", "SKIPPED ] ", "[==========]", ": Failure"),
    *(" PASSED in ", " FAILED in ", " TIMEOUT in ", "FLAKY, ", "FAILED TO BUILD", "NO STATUS", "Executed ", "FAIL: "),
    *("ERROR: ", "Error: ", "Traceback (most", "Fatal Python error", "Received signal", "Check failed", "Sanitizer"),
    *("Segmentation fault", "MANGLED STACK", "Test timed out", "session starts", "short test summary", "Ran "),
    *("Not equal to tolerance", "Arrays are not", "Mismatched elements", "Max absolute", "not close where"),
    *("not close lhs", "not close rhs", "Mismatch count", "Expected literal", "Actual literal", "Tensor-likes"),
)
"""What a person would grep for instead: ripgrep prints the offset of each."""


def index(rig: Rig, kind: str) -> Iterator[Row]:
    log, passed = rig.write(kind, 300e6)
    size, ripgrep = log.stat().st_size, shutil.which("rg")
    ours, theirs = [], []
    for _ in range(rig.repeats):
        ours.append(rig.cold_index(log))
        if ripgrep:
            theirs.append(
                rig.run(ripgrep, "-F", "-o", "-b", *(f"--regexp={marker}" for marker in MARKERS), log).seconds
            )
    share = rig.cache_bytes() / size
    rig.check_passed(log, passed)
    name, seconds = f"Cold index, {kind}, {byte_size(size)}", statistics.median(run.seconds for run in ours)
    speed = f"{seconds:.2f} s, {size / 1e6 / seconds:.0f} MB/s"
    if theirs:
        ratio = statistics.median(run.seconds / other for run, other in zip(ours, theirs, strict=True))
        more = f"{speed}; ripgrep {statistics.median(theirs):.2f} s"
        what, limit = f"{name}: time over ripgrep's", RIPGREP_LIMITS[kind]
        yield at_most(what, ratio, limit, "x", more) if limit else Row(what, f"{ratio:.1f}x ({more})")
    else:
        yield Row(f"{name}: time", f"{speed}; ripgrep is not installed")
    yield at_most(f"{name}: largest process", max(run.megabytes for run in ours), 150, " MB")
    yield at_most(f"{name}: index over log", 100 * share, 20, "%")


def folder(rig: Rig) -> Iterator[Row]:
    logs, passed = rig.write("folder", 20_000)
    name = f"{rig.scaled(20_000):,} small test.log files"
    cold = rig.cold_index(logs)
    warm = statistics.median(rig.run(EXPLORE, "summary", logs).seconds for _ in range(rig.repeats))
    listing = statistics.median(rig.run("find", logs, "-size", "+0").seconds for _ in range(rig.repeats))
    rig.check_passed(logs, passed)
    yield at_most(f"{name}: cold index", cold.seconds, 15, " s", f"largest process {cold.megabytes:.0f} MB")
    yield at_most(
        f"{name}: summary once indexed", warm, 2, " s", f"find lists them with their sizes in {listing:.2f} s"
    )


def names(rig: Rig) -> Iterator[Row]:
    count, output = rig.scaled(1e6), rig.folder / "names.json"
    run = rig.run(sys.executable, "-m", "bench.names", str(count), output=output)
    result, name = json.loads(output.read_text()), f"Fuzzy search, {count:,} names"
    times = result["times"]
    slowest = max(times, key=times.get)
    more = f"`{slowest}`; median of {len(times)} queries {1000 * statistics.median(times.values()):.0f} ms"
    yield at_most(f"{name}: slowest first page", 1000 * times[slowest], 100, " ms", more)
    found = f"{result['found']} of {result['sought']} queries"
    yield Row(f"{name}: the last name comes first when it fits best", found, "all", result["found"] == result["sought"])
    yield Row(f"{name}: making and adding them, once", f"{result['built']:.1f} s, {run.megabytes:.0f} MB")
