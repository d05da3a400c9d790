"""The measure of `explore diff` on two large arrays, beside loading both and calling numpy.isclose."""

import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from bench.rig import EXPLORE, BenchError, Rig, Timed
from bench.table import Row, at_most

_WRITE = """
import sys, numpy as np
rng = np.random.default_rng(0)
old = 1 + rng.random((int(sys.argv[2]), 1000), np.float32)
np.save(sys.argv[1] + "/old.npy", old)
np.save(sys.argv[1] + "/all.npy", old + rng.choice(np.float32([-0.01, 0.01]), old.shape))
old[-1, :4] += 1
np.save(sys.argv[1] + "/few.npy", old)
"""
_ISCLOSE = "import sys, numpy as np; np.isclose(*map(np.load, sys.argv[1:])).sum()"


def tensors(rig: Rig) -> Iterator[Row]:
    rows, old, output = rig.scaled(100_000), rig.folder / "old.npy", rig.folder / "diff.txt"
    rig.run(sys.executable, "-c", _WRITE, rig.folder, str(rows))

    def typical(*command: str | Path) -> Timed:
        runs = [rig.run(*command, output=output) for _ in range(rig.repeats)]
        return Timed(*map(median, zip(*runs, strict=True)))

    for name, wrong in (("few", 4), ("all", rows * 1000)):
        new, measure = rig.folder / f"{name}.npy", f"`diff` of two arrays of {rows / 250:,.0f} MB, {wrong:,} wrong"
        peer, ours = typical(sys.executable, "-c", _ISCLOSE, old, new), typical(EXPLORE, "diff", old, new)
        if f"· {wrong:,} of " not in output.read_text():
            raise BenchError(f"explore did not count the {wrong:,} wrong elements")
        more = f"{ours.seconds:.1f} s; with --json, {typical(EXPLORE, 'diff', old, new, '--json').seconds:.1f} s"
        yield at_most(f"{measure}: over numpy.isclose", ours.seconds / peer.seconds, 2, "x", more)
        yield at_most(f"{measure}: memory", ours.megabytes, 250, " MB", f"numpy.isclose: {peer.megabytes:,.0f} MB")
