"""Ranks whose lines alternate read the same in bulk as line by line."""

import random

import pytest

from explorer.index.tuning import Tuning
from explorer.runners.gtest import tags
from tests.reading import everything, loaded


def program(rank, chance):
    yield "[==========] Running 60 tests from 1 test suite."
    failed = 0
    for number in range(60):
        name, luck = f"Ring.Case/{rank}_{number}", chance.random()
        yield f"[ RUN      ] {name}"
        if luck < 0.1:
            yield chance.choice(["some output", "[       OK ] Other.Name (1 ms)", "\0untagged"])
        if luck > 0.995:
            return
        if luck > 0.95:
            failed += 1
            yield from ("ring.cc:12: Failure", f"[  FAILED  ] {name} (2 ms)")
        else:
            yield f"[       OK ] {name} ({number} ms)"
    yield from ("[==========] 60 tests from 1 test suite ran. (9 ms total)", f"[  PASSED  ] {60 - failed} tests.")


def job(seed, tag):
    chance = random.Random(seed)
    programs = {rank: program(rank, chance) for rank in range(4)}
    while programs:
        rank = chance.choice(list(programs))
        if (line := next(programs[rank], None)) is None:
            del programs[rank]
        else:
            yield line[1:] if line[0] == "\0" else tag.format(rank) + line


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("tag", ["[rank{}]:", "2026-03-04T05:06:07.1Z [rank{}]: ", "[1,{}]<stdout>:"])
@pytest.mark.parametrize(
    "head", ["", "Executing tests from //ring:ring_test\n" + "-" * 77 + "\n"], ids=["bare", "bazel"]
)
def test_the_records_do_not_depend_on_the_bulk_pass(tmp_path, monkeypatch, seed, tag, head):
    (tmp_path / "log").write_text(head + "\n".join(job(seed, tag)) + "\n")
    taken, take_passes = [], tags.take_passes
    monkeypatch.setattr(tags, "take_passes", lambda scan, at: taken.append((end := take_passes(scan, at)) - at) or end)
    readings = []
    for number, tuning in enumerate([Tuning(bulk=False), Tuning(), Tuning(piece=1701, first_piece=907, chunk=411)]):
        monkeypatch.setenv("EXPLORE_CACHE_DIR", str(tmp_path / f"cache{number}"))
        with loaded(tmp_path / "log", tuning=tuning) as workspace:
            readings.append(everything(workspace))
    assert readings[0] == readings[1] == readings[2]
    assert len(readings[0]["tests"]) > 100
    assert sum(taken) > 5000
