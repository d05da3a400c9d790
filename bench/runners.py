"""Shows that the declared runners cost little in logs that do not use them."""

import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

from bench.rig import Rig
from bench.table import Row, at_most
from explorer.index.piece import identify
from explorer.index.tuning import CHUNK
from explorer.runners.registry import all_runners
from explorer.scan.runner import Runner
from explorer.scan.scanner import Scanner
from explorer.scan.scopes import State
from explorer.source.clean import window
from explorer.source.reader import Location, open_source


def _scan_seconds(log: Path, runners: Sequence[Runner]) -> float:
    size, scanner, began = log.stat().st_size, Scanner(State(), runners), time.process_time()
    with closing(open_source(Location(str(log)))) as source:
        dialect, _ = identify(source, size, 0)
        for start in range(0, size, CHUNK):
            scanner.feed(window(source, dialect, start, min(start + CHUNK, size)))
    return time.process_time() - began


def unused(rig: Rig) -> Iterator[Row]:
    every = all_runners()
    coded = [runner for runner in every if not runner.announce]
    for kind in ("flat", "dense", "ci", "blank"):
        log, _ = rig.write(kind, 60e6)
        times = [(_scan_seconds(log, every), _scan_seconds(log, coded)) for _ in range(rig.repeats + 1)]
        with_them, without = map(min, zip(*times, strict=True))
        name = f"Scan of {kind} with {len(every) - len(coded)} declared runners over one without, CPU time"
        more = f"{with_them:.2f} s and {without:.2f} s"
        # No runner is ever open in the blank log, so all of it is searched for their announcements.
        ratio = with_them / without
        yield Row(name, f"{ratio:.1f}x ({more})") if kind == "blank" else at_most(name, ratio, 1.2, "x", more)
