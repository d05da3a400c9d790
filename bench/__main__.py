"""Measure `explore` on logs of its own making, and print a Markdown table. Exit 1 if a target is missed."""

import argparse
import os
import platform
import signal
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from bench import headless, history, interactive, runners, scaling, tensors
from bench.rig import BenchError, Rig
from bench.table import HEAD, Row

MEASURES: dict[str, Callable[[Rig], Iterator[Row]]] = {
    **{kind: partial(headless.index, kind=kind) for kind in headless.RIPGREP_LIMITS},
    "growth": interactive.growth,
    **{each.__name__: each for each in scaling.MEASURES},
    "cold": interactive.cold,
    "blank": interactive.blank,
    "folder": headless.folder,
    "history": history.history,
    "tensors": tensors.tensors,
    "pair": interactive.pair,
    "link": interactive.link,
    "viewers": interactive.viewers,
    # These run in this process, whose peak memory every later child would start with.
    "runners": runners.unused,
    "names": headless.names,
}


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("measures", nargs="*", metavar="MEASURE", help=f"of {', '.join(MEASURES)}; all by default")
    parser.add_argument("--scale", type=float, default=1, help="multiplies every size; 0.1 makes 300 MB into 30 MB")
    parser.add_argument("--repeats", type=int, default=3, help="runs behind each median (default: 3)")
    parser.add_argument("--cap", type=float, default=60, help="seconds to wait for a screen (default: 60)")
    parser.add_argument("--folder", type=Path, help="where to write the logs, 4 GB at most (default: a temporary one)")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.measures if name not in MEASURES]:
        parser.error(f"unknown measure {unknown[0]}; choose from {', '.join(MEASURES)}")
    if not all(0 < value < float("inf") for value in (arguments.scale, arguments.repeats, arguments.cap)):
        parser.error("--scale, --repeats and --cap must be above 0")
    if arguments.folder and not arguments.folder.is_dir():
        parser.error(f"{arguments.folder} is not a folder")
    return arguments


def _machine() -> str:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    model = next(
        (line.partition(":")[2].strip() for line in lines if line.startswith("model name")), platform.machine()
    )
    return f"{cores} cores of {model}, {platform.system()}, Python {platform.python_version()}"


def _rows(name: str, arguments: argparse.Namespace) -> Iterator[Row]:
    with tempfile.TemporaryDirectory(prefix="explore-bench-", dir=arguments.folder) as folder:
        try:
            yield from MEASURES[name](Rig(Path(folder).resolve(), arguments.scale, arguments.repeats, arguments.cap))
        except BenchError as error:
            yield Row(name, f"not measured: {error}", met=False)


def main() -> int:
    arguments = _arguments()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that gigabytes of logs are not left behind.
    print(f"{_machine()}. Wall time, with the logs in the page cache.")
    if arguments.scale != 1:
        print(f"Sizes are scaled by {arguments.scale:g}, but the targets are those for the full sizes.")
    print(f"\n{HEAD}", flush=True)
    missed = False
    for name in arguments.measures or MEASURES:
        for row in _rows(name, arguments):
            print(row, flush=True)
            missed |= row.met is False
    return int(missed)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
