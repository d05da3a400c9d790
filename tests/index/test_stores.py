"""Logs give the same records whether their store is new, reopened, appended to, followed or joined from others."""

import os
import random
import shutil
from itertools import pairwise

import pytest

from explorer.index import describe, piece, scanning, schedule
from explorer.index.tuning import Tuning
from explorer.source.clean import AFTER
from explorer.store.counts import COUNTS
from explorer.store.rows import TABLES
from tests.reading import ALL_CASES, RECORDED, everything, loaded
from tests.support import CASES, SAMPLES

PADDING = b"\n" * AFTER
"""With this after it, any place in a short log can be a checkpoint."""
TREE, CONSOLE = CASES / "recorded/bazel-testlogs/log", CASES / "recorded/bazel-console/log/bazel.log"


@pytest.fixture
def afresh(tmp_path_factory):
    def afresh(*paths, **options):
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("EXPLORE_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
            return reading(*paths, **options)

    return afresh


@pytest.fixture
def scanned(monkeypatch):
    """The tasks that were read since it was last cleared."""
    tasks = []
    for module in (schedule, scanning):
        monkeypatch.setattr(module, "read_piece", lambda task: tasks.append(task) or piece.read_piece(task))
    return tasks


def reading(*paths, **options):
    with loaded(*paths, **options) as workspace:
        return everything(workspace)


def assert_counts_are_right(store):
    """New rows are counted in Python and changed ones by triggers, so both must mean the same."""
    for counts in COUNTS:
        by, sums = ", ".join(counts.by.values()), ", ".join(f"sum({each})" for each in counts.sums.values())
        anew = f"SELECT {by}, {sums} FROM {TABLES[counts.kind]} AS row GROUP BY {by} HAVING sum({counts.sums['n']})"
        assert sorted(store.query(f"SELECT * FROM {counts.table} WHERE n")) == sorted(store.query(anew))


def spread(data, chance):
    """Return a log with room for checkpoints between some of its lines, and places at which to stop writing it."""
    lines = data.splitlines(keepends=True)
    for at in sorted(chance.sample(range(len(lines)), min(2, len(lines)))):
        lines[at] += PADDING
    data = b"".join(lines)
    ends = [at + 1 for at in range(len(data)) if data[at] == 10 and data[at - 1] != 10]
    return data, sorted({*chance.sample(ends, min(4, len(ends))), chance.randrange(len(data)), len(data)})


LOGS = [log for case in ALL_CASES for log in sorted((case / "log").iterdir())[:1] if log.is_file()]
LOGS = [log for log in LOGS if b"\0" not in log.read_bytes() and log.suffix != ".xml"]


@pytest.mark.parametrize("log", LOGS, ids=lambda log: log.parent.parent.name)
def test_a_log_that_grows_reads_as_it_does_whole(log, tmp_path, afresh):
    data, ends = spread(log.read_bytes(), random.Random(log.parent.parent.name))
    tuning, growing = Tuning(piece=20_000), tmp_path / "growing.log"
    growing.write_bytes(b"")
    with loaded(growing, follow=True, tuning=tuning) as followed:
        for start, end in pairwise([0, *ends]):
            with growing.open("ab") as file:
                file.write(data[start:end])
            followed.refresh()
            appended = reading(growing, tuning=tuning)
        assert appended == afresh(growing) == reading(growing)
        assert everything(followed) == afresh(growing, follow=True)
        assert_counts_are_right(followed.indexer.store)


def test_an_append_scans_only_the_tail(tmp_path, scanned, afresh):
    (log := tmp_path / "build.log").write_bytes(CONSOLE.read_bytes() * 20)
    size, tuning = log.stat().st_size, Tuning(piece=100_000)
    reading(log, tuning=tuning)
    scanned.clear()
    with log.open("ab") as file:
        file.write(CONSOLE.read_bytes())
    found = reading(log, tuning=tuning)
    assert [task.start for task in scanned] == [size - AFTER]
    assert found == afresh(log)


@pytest.mark.parametrize("change", [lambda data: data.swapcase() + b"more", lambda data: data[:-5000]])
def test_a_log_that_did_not_only_grow_is_read_again(change, tmp_path, afresh):
    (log := tmp_path / "build.log").write_bytes(CONSOLE.read_bytes() * 20)
    reading(log, tuning=Tuning(piece=100_000))
    log.write_bytes(change(log.read_bytes()))
    assert reading(log) == afresh(log)


@pytest.mark.parametrize("follow", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_files_come_and_go_in_any_order(seed, follow, tmp_path, afresh):
    chance, folder = random.Random(seed), tmp_path / "logs"
    files = {path.relative_to(TREE): path for path in sorted(TREE.rglob("*")) if path.is_file()}
    files |= dict.fromkeys(("a-console.log", "z-console.log"), CONSOLE) | {"b.log": next(RECORDED[-1].glob("log/*"))}
    folder.mkdir()
    (folder / "m.log").write_bytes((SAMPLES / "nightly-bazel.log").read_bytes())

    def in_any_order(found):
        return {
            key: sorted(value, key=repr) if follow and type(value) is list else value for key, value in found.items()
        }

    with loaded(folder, follow=True) as followed:
        for _ in range(5):
            for name in chance.sample(list(files), len(files) // 2):
                if (path := folder / name).exists():
                    path.unlink()
                else:
                    path.parent.mkdir(parents=True, exist_ok=True)
                    shutil.copyfile(files[name], path)
            followed.refresh()
            found = everything(followed) if follow else reading(folder)
            assert in_any_order(found) == in_any_order(afresh(folder, follow=follow))


def test_paths_share_their_work_in_both_directions(tmp_path, scanned, afresh):
    (copy := tmp_path / "copy.log").write_bytes(CONSOLE.read_bytes())
    paths = [CONSOLE, TREE, SAMPLES / "nightly-bazel.log", copy]
    together, backwards, apart = afresh(*paths), afresh(*paths[::-1]), [afresh(path) for path in paths]
    assert [reading(path) for path in paths[:2]] == apart[:2]
    scanned.clear()
    assert reading(*paths) == together
    assert {task.location.path for task in scanned} == {os.path.realpath(path) for path in paths[2:]}
    scanned.clear()
    assert (reading(*paths), reading(*paths[::-1]), [reading(path) for path in paths]) == (together, backwards, apart)
    assert not scanned


def test_a_report_that_a_retry_repeats_in_a_file_of_its_own_is_read_once(tmp_path, monkeypatch):
    folder, texts = tmp_path / "testlogs/pkg/a_test", []
    (folder / "test_attempts").mkdir(parents=True)
    for second, name in enumerate(("test_attempts/attempt_1.log", "test.log")):
        output = (
            f"[ RUN      ] A.B\n12:00:0{second} starting\na.cc:3: Failure\nFailed\n[  FAILED  ] A.B ({second} ms)\n"
        )
        (folder / name).write_text(f"Executing tests from //pkg:a_test\n{output}")
    monkeypatch.setattr(describe, "sketch_report", texts.append)
    assert len(reading(tmp_path)["failures"]) == 2
    assert texts == ["a.cc:3: Failure\nFailed\n[ "]


def test_following_keeps_no_more_rows_than_a_fresh_index(tmp_path):
    (log := tmp_path / "live.log").write_bytes(b"")
    data = CONSOLE.read_bytes() * 8

    def sizes(workspace):
        tables = ("attempts", "failures", "targets", "hints", "builds", "failures_counts", "attempts_counts")
        return [workspace.indexer.store.value(f"SELECT count(*) FROM {table}") for table in tables]

    with loaded(log, follow=True, tuning=Tuning(piece=10_000)) as followed:
        for start in range(0, len(data), 1500):
            with log.open("ab") as file:
                file.write(data[start : start + 1500])
            followed.refresh()
        with loaded(log) as whole:
            assert sizes(followed) == sizes(whole)
