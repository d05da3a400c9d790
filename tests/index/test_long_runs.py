"""One long run is read in parallel from guesses at its state, and gives the records of a reading in one piece."""

from collections import Counter

import pytest

from explorer.index import piece, schedule
from explorer.index.tuning import Tuning
from explorer.runners.pytest.session import Session
from explorer.runners.registry import all_runners
from explorer.scan import markers, speculation
from explorer.scan.scopes import Scan
from scripts.samples import harnesses
from tests.index.test_builds import TRACEBACK, attempt, gtest
from tests.reading import everything, flatten, loaded

WRONG = {f"case{number}": number % 37 == 0 for number in range(1500)}
CHATTER = "step 1 of many, loss 0.25\n" * 2000


def absltest():
    tags = "".join(
        f"[ RUN      ] S.{n}\n{'[  FAILED  ]' if bad else '[       OK ]'} S.{n}\n" for n, bad in WRONG.items()
    )
    reports = [f"{'=' * 70}\nFAIL: {n} (m.S)\nS.{n}\n{'-' * 70}\n{TRACEBACK}\n" for n, bad in WRONG.items() if bad]
    end = f"{'-' * 70}\nRan {len(WRONG)} tests in 1.0s\n\nFAILED (failures={len(reports)})\n"
    return "Running tests under Python 3.11.7: python\n" + tags + "".join(reports) + end


def pytest_run():
    lines = [f"t.py::test_{name} {'FAILED' if bad else 'PASSED'} [ 50%]" for name, bad in WRONG.items()]
    summary = [f"FAILED t.py::test_{name} - KeyError: 1" for name, bad in WRONG.items() if bad]
    totals = f"=== {len(summary)} failed, {len(lines) - len(summary)} passed in 1.00s ==="
    return "\n".join(["=== test session starts ===", *lines, "=== short test summary info ===", *summary, totals, ""])


LOGS = {
    "gtest": gtest(**WRONG),
    "gtest in bazel": attempt(
        "//a:t", gtest(**WRONG).replace("[ RUN      ] S.case700", "=" * 80 + "\n[ RUN      ] S.case700")
    ),
    "one chatty test": gtest(x=1, y=0).replace("a.cc:1", CHATTER + "a.cc:1"),
    "absltest": absltest(),
    "pytest": pytest_run(),
    **{write.__name__: "".join(write(1100)) for write in (harnesses.lit, harnesses.ctest, harnesses.xdist)},
    **{f"cut {write.__name__}": "".join([*write(1100)][:-40]) for write in (harnesses.ctest, harnesses.xdist)},
    "unittest": "".join(f"test_{number} (m.S) ... ok\n" for number in range(1500)),
    "pytest -s": "=== test session starts ===\n" + "".join(f"t.py::test_{n} loss 0.1\nPASSED\n" for n in range(1500)),
    "ranks": "".join(f"[rank{rank}]:{line}" for line in gtest(**WRONG).splitlines(True) for rank in range(2)),
    "no runner": CHATTER + TRACEBACK + CHATTER + TRACEBACK,
}


@pytest.mark.parametrize("form", [bytes, flatten], ids=["lines", "flat"])
@pytest.mark.parametrize("name", LOGS)
def test_guesses_stand_and_change_nothing(name, form, tmp_path, monkeypatch):
    if (name, form) == ("ranks", flatten):
        pytest.skip("flattened ranks are not told apart")
    monkeypatch.setattr(speculation, "LEAD_IN", 700)
    (log := tmp_path / "long.log").write_bytes(form(LOGS[name].encode()))
    with loaded(log, tuning=Tuning(bulk=False)) as workspace:
        expected = everything(workspace)
    verdicts, judge = [], schedule._Reading.judge
    monkeypatch.setattr(
        schedule._Reading, "judge", lambda self, right: verdicts.append(right) or judge(self, right=right)
    )
    monkeypatch.setenv("EXPLORE_CACHE_DIR", str(tmp_path / "other"))
    with loaded(log, tuning=Tuning(2, piece=2003, first_piece=1009, in_process=0)) as workspace:
        assert everything(workspace) == expected
    assert verdicts.count(True) > 2 * verdicts.count(False) + 5


@pytest.mark.parametrize("form", [bytes, flatten], ids=["lines", "flat"])
@pytest.mark.parametrize("name", ["lit", "ctest", "xdist"])
def test_passes_and_skips_are_taken_in_bulk(name, form, tmp_path, monkeypatch):
    (log := tmp_path / "long.log").write_bytes(form(LOGS[name].encode()))
    singly, add = [], Scan.add
    monkeypatch.setattr(Scan, "add", lambda *given: singly.append(add(*given)))
    with loaded(log) as workspace:
        results = Counter(map(harnesses.result_of, range(1, 1101)))
        counts = Counter(test.status for test in workspace.tests())
        assert (counts["passed"], counts["skipped"]) == (results[harnesses.PASSED], results[harnesses.SKIPPED])
        assert not workspace.overview().warnings
    assert len(singly) < 30


@pytest.mark.parametrize("inside", [(), Session.INSIDE], ids=["idle", "pytest"])
def test_no_automaton_has_more_than_64_markers(inside, monkeypatch):
    sizes, make = [], markers.BytesAhoCorasick
    monkeypatch.setattr(markers, "BytesAhoCorasick", lambda literals, *_: sizes.append(len(literals)) or make(literals))
    groups = [inside, *(runner.markers for runner in all_runners()), *(runner.until_seen() for runner in all_runners())]
    markers.MarkerSet(*groups)
    assert max(sizes) <= 64 < sum(sizes) == len({marker for group in groups for marker, _ in group})


def test_pieces_grow_with_the_failures_that_await_their_reports(tmp_path, monkeypatch):
    names, rule, tasks = [f"test_f[{number}]" for number in range(300)], "=" * 20, []
    verdicts = "".join(f"a.py::{name} FAILED [ 50%]\n" for name in names)
    reports = "".join(f"{'_' * 20} {name} {'_' * 20}\nE   assert 1 == 2\n" + "output\n" * 200 for name in names)
    text = f"{rule} test session starts {rule}\n{verdicts}{rule} FAILURES {rule}\n{reports}"
    text += f"{rule} 300 failed in 1.00s {rule}\n"
    (log := tmp_path / "run.log").write_text(text * 2)
    with loaded(log) as workspace:
        whole = everything(workspace)
    monkeypatch.setenv("EXPLORE_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(schedule, "LARGE_STATE", 1000)
    monkeypatch.setattr(schedule, "read_piece", lambda task: tasks.append(task) or piece.read_piece(task))
    with loaded(log, tuning=Tuning(piece=20_000, first_piece=20_000)) as workspace:
        assert everything(workspace) == whole
    assert len(tasks) < 5
