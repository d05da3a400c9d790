"""A log that is read while it grows gives the records of one that is read whole."""

import random
from itertools import pairwise

import pytest

from explorer.index import piece, schedule
from explorer.index.tuning import Tuning
from explorer.resolve.failed_job import FailedJob
from explorer.resolve.targets import Judge
from tests.reading import RECORDED, everything, flatten, loaded, statuses

FINISHED = (
    "bazel-console",
    "ctest",
    "pytest-native",
    "pytest-xdist",
    "unittest-py38",
    "absltest-jax",
    "gtest-matchers",
)
WHOLE = b"".join(next((RECORDED[0].parent / name).glob("log/*")).read_bytes() for name in FINISHED) * 4
RUNNING = b"[==========] Running 2 tests from 1 test suite.\n[ RUN      ] A.a\n"
CLOSING = b"[==========] 1 test from 1 test suite ran. (1 ms total)\n[  PASSED  ] 1 test.\n"
STEP = b"##[group]Run make part%d\nshell: /bin/bash\n##[endgroup]\n"
FAILED = b"##[error]Process completed with exit code 1.\n"


def append(path, data):
    with open(path, "ab") as file:
        file.write(data)


@pytest.mark.parametrize("form", [bytes, flatten])
@pytest.mark.parametrize("seed", range(2))
def test_any_append_schedule_gives_the_same_records(seed, form, tmp_path, monkeypatch):
    log, data, chance, scanned = tmp_path / "live.log", form(WHOLE), random.Random(seed), []
    log.write_bytes(b"")
    monkeypatch.setattr(schedule, "read_piece", lambda task: scanned.append(task.start) or piece.read_piece(task))
    with loaded(log, follow=True, tuning=Tuning(piece=20_000)) as workspace:
        cuts = [0, *sorted(chance.sample(range(len(data)), 12)), len(data)]
        for start, end in pairwise(cuts):
            append(log, data[start:end])
            workspace.refresh()
        followed = everything(workspace)
    assert scanned[-1] > 0
    with loaded(log) as workspace:
        assert followed == everything(workspace)


@pytest.mark.parametrize("seed", range(3))
def test_the_lines_of_a_job_read_the_same_when_earlier_runs_are_not_looked_at_again(seed, tmp_path, monkeypatch):
    quoted = b"a.cc:1:2: error: only quoted\n##[error]Process completed with exit code 3.\n"
    run = RUNNING + quoted + b"chatter\n" * 2000 + b"[       OK ] A.a (1 ms)\n" + CLOSING
    steps = (STEP % n + run + b"b.cc:%d:2: error: broken\n" % n * (n % 4 == 1) + FAILED * (n % 2) for n in range(40))
    log, data, spans = tmp_path / "live.log", b"".join(steps), []
    log.write_bytes(b"")
    runs = FailedJob._runs
    monkeypatch.setattr(FailedJob, "_runs", lambda job, *ids: spans.append(runs(job, *ids)) or spans[-1])
    with loaded(log, follow=True, tuning=Tuning(piece=20_000)) as workspace:
        for start, end in pairwise([0, *sorted(random.Random(seed).sample(range(len(data)), 12)), len(data)]):
            append(log, data[start:end])
            workspace.refresh()
        followed = everything(workspace)
    assert data.index(quoted) not in spans[-1][0]
    with loaded(log) as workspace:
        assert followed == everything(workspace)
        messages = [failure.message for failure in workspace.failures()]
    assert (len(messages), sum("broken" in message for message in messages)) == (20, 10)


def test_an_unfinished_test_is_running_until_its_verdict(tmp_path):
    (log := tmp_path / "live.log").write_bytes(RUNNING)
    with loaded(log) as workspace:
        assert statuses(workspace) == [("A.a", "crashed")]
    with loaded(log, follow=True) as workspace:
        assert (statuses(workspace), workspace.overview().warnings) == ([("A.a", "running")], [])
        append(log, b"[       OK ] A.a (1 ms)\n")
        workspace.refresh()
        assert statuses(workspace) == [("A.a", "passed")]


def test_truncation_rotation_and_new_files(tmp_path):
    (log := tmp_path / "live.log").write_bytes(WHOLE)
    with loaded(tmp_path, follow=True, tuning=Tuning(piece=20_000)) as workspace:
        before = statuses(workspace)
        log.rename(tmp_path / "live.log.1")
        log.write_bytes(RUNNING.ljust(len(WHOLE) + 9))
        workspace.refresh()
        assert statuses(workspace) == [("A.a", "running"), *before]
        (tmp_path / "live.log.1").write_bytes(b"")
        workspace.refresh()
        assert statuses(workspace) == [("A.a", "running")]


def _attempt(number):
    output = RUNNING.replace(b"2 tests", b"1 test") + b"[       OK ] A.a (1 ms)\n" + CLOSING
    return b"%b Test output for //p:t%d:\n%b%b\n" % (b"=" * 20, number, output, b"=" * 80)


@pytest.mark.parametrize(
    "head",
    [
        b"INFO: Analyzed 9 targets" + b"\n" * 300 + b"ERROR: /w/q/BUILD:3:8: Compiling q/a.cc failed: (Exit 1)\n",
        b"a.cc:3: Failure\nFailed\n[  FAILED  ] A.b (1 ms)\n" + b"=" * 80 + b"\n",
    ],
    ids=["build error", "cut head"],
)
def test_an_append_judges_only_the_latest_targets_of_a_troubled_build(head, tmp_path, monkeypatch):
    (log := tmp_path / "live.log").write_bytes(head + b"".join(map(_attempt, range(3000))))
    judged, judge = [], Judge._judge
    with loaded(log, follow=True, tuning=Tuning(piece=20_000)) as followed:
        monkeypatch.setattr(Judge, "_judge", lambda self, target: judged.append(target.name) or judge(self, target))
        append(log, _attempt(3000))
        followed.refresh()
        assert "//p:t3000" in judged
        assert len(judged) < 300  # those after the checkpoint
        found = everything(followed)
    assert len(found["failures"]) == 1
    with loaded(log, follow=True) as whole:
        assert found == everything(whole)
