"""The measure of `explore history`: a hundred nights of a large suite."""

import json
import shutil
from collections import Counter
from collections.abc import Iterator

from bench.rig import EXPLORE, BenchError, Rig
from bench.table import Row, at_most
from bench.terminal import Terminal

RUNS = 100


def history(rig: Rig) -> Iterator[Row]:
    nights, _ = rig.write("nights", 100_000)
    name, output = f"History of {RUNS} runs of {rig.scaled(100_000):,} tests", rig.folder / "history.json"
    last = shutil.move(nights / f"night-{RUNS}.log", rig.folder)
    cold = rig.run(EXPLORE, "history", nights, "--json")
    alone = rig.run(EXPLORE, "index", last)
    shutil.move(last, nights)
    one_more = rig.run(EXPLORE, "history", nights, "--json")
    warm = rig.run(EXPLORE, "history", nights, "--json", output=output)
    told = Counter(json.loads(line)["verdict"] for line in output.read_text().splitlines())
    if told.keys() != {"broken", "flaky", "slower", "always"} or len(set(told.values())) > 1:
        raise BenchError(f"the stories were planted in equal numbers, but explore told {dict(told)}")
    with Terminal(rig, EXPLORE, "history", nights) as terminal:
        first = terminal.shows(r"always .*✗", "a row") - terminal.started
        whole = terminal.shows(rf"{RUNS} runs.* slower(?!.*comparing)", "every verdict") - terminal.started
    yield at_most(
        f"{name}, indexed: memory of the app", terminal.megabytes, 300, " MB", f"printed: {warm.megabytes:.0f} MB"
    )
    yield at_most(f"{name}, indexed: first rows on screen", first, 2, " s", f"every verdict by {whole:.1f} s")
    more = f"{warm.seconds:.1f} s without; indexing it alone takes {alone.seconds:.1f} s, and all {cold.seconds:.0f} s"
    yield Row(f"{name}: --json with one night to index", f"{one_more.seconds:.1f} s ({more})")
