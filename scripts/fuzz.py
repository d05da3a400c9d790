"""Feeds damaged logs to the readers: `python -m scripts.fuzz SECONDS [FIRST_SEED]`. A seed replays one input."""

import os
import random
import re
import sys
import tempfile
import time
import traceback
from functools import cache
from pathlib import Path

from explorer.errors import ExploreError
from explorer.export.render import FORMATS, render
from explorer.index.tuning import Tuning
from tests.reading import everything, flatten, loaded
from tests.support import CASES

NUMBERS = (b"0", b"-1", b"999999999999", b"1e999", b"nan", b"-inf", b"", b"1" * 5000)
DEFECT = re.compile(r"could not be read \(")


@cache
def corpus():
    return [path.read_bytes() for path in sorted(CASES.rglob("*")) if path.suffix in (".log", ".txt", ".xml", ".jsonl")]


def damaged(seed):
    """Return a real log after a few cuts, splices, repeats and changed numbers."""
    chance = random.Random(seed)
    data = chance.choice(corpus())
    for _ in range(chance.randint(1, 6)):
        start = chance.randint(0, len(data))
        end = start + int(chance.expovariate(1 / chance.choice((3, 60, 1500))))
        other = chance.choice(corpus())
        place = chance.randint(0, len(other))
        data = chance.choice(
            (
                data[:start],
                data[start:],
                data[:start] + data[end:],
                data[:end] + data[start:],
                data[:start] + other[place : place + 20 * (end - start)] + data[start:],
                data[:start] + chance.randbytes(end - start) + data[end:],
                data[:start] + re.sub(rb"[\d.]+", chance.choice(NUMBERS), data[start:], count=1),
                flatten(data),
            )
        )
    return data


def check(data, folder):
    """Read the bytes twice, divided differently, and export all. Raise on any crash, defect or difference."""
    readings = []
    for name, tuning in (("a", Tuning()), ("b", Tuning(piece=1999, first_piece=997, chunk=601, bulk=False))):
        log = folder / "fuzz.log"
        log.write_bytes(data)
        os.environ["EXPLORE_CACHE_DIR"] = str(folder / name)
        try:
            with loaded(log, tuning=tuning) as workspace:
                readings.append(everything(workspace))
                notes = [note for failure in workspace.failures() for note in workspace.detail(failure).notes]
                assert not [text for text in workspace.overview().warnings + notes if DEFECT.search(text)], notes
                assert all(0 <= start <= end <= len(data) for f in workspace.failures() for start, end in f.spans)
                assert sum(workspace.overview().tests.values()) == len(readings[-1]["tests"])
                for form in FORMATS if name == "a" else ():
                    "".join(render(workspace, workspace.failures(), form, whole_run=True))
        except ExploreError as error:
            readings.append(str(error))
    assert readings[0] == readings[1]


def main(seconds, seed=0):
    first, deadline, bad = seed, time.monotonic() + seconds, []
    with tempfile.TemporaryDirectory() as folder:
        while seed == first or time.monotonic() < deadline:
            try:
                check(damaged(seed), Path(folder))
            except Exception:
                bad.append(seed)
                print(f"seed {seed}:", traceback.format_exc(limit=-2))
            seed += 1
    print(f"{seed - first:,} inputs; failing seeds: {bad}")
    return bool(bad)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
