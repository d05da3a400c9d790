"""Whatever goes wrong, the answer is right or is one clear message."""

import json
import os
import random
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest

from explorer.cli.main import run
from explorer.errors import BugError, ExploreError
from explorer.index import children, describe, piece, schedule
from explorer.index.indexer import parser_version
from explorer.index.tuning import Tuning
from explorer.scan.scopes import Scan
from explorer.store import database
from tests.reading import everything, loaded
from tests.support import CASES

CONSOLE = (CASES / "recorded/bazel-console/log/bazel.log").read_bytes()
COPIES = 700
EXPLORE = [sys.executable, "-m", "explorer"]
IN_WORKERS = Tuning(2, piece=9000, first_piece=9000, in_process=0)


@pytest.fixture
def log(tmp_path):
    (tmp_path / "build.log").write_bytes(CONSOLE * 3)
    return tmp_path / "build.log"


@pytest.fixture
def big_log(tmp_path):
    (tmp_path / "big.log").write_bytes(CONSOLE * COPIES)
    return tmp_path / "big.log"


def cached(pattern):
    return sorted(Path(os.environ["EXPLORE_CACHE_DIR"]).rglob(pattern))


def reading(path, **options):
    with loaded(path, **options) as workspace:
        return everything(workspace)


def assert_whole(output):
    assert json.loads(output)["tests"]["failed"] == 5 * COPIES


def test_an_index_is_reused_until_its_log_changes(log, monkeypatch):
    (log.parent / "other.log").write_bytes(CONSOLE)
    first, read = reading(log.parent), []
    monkeypatch.setattr(schedule, "read_piece", lambda task: read.append(task.location.path) or piece.read_piece(task))
    assert (reading(log.parent), read) == (first, [])
    before = log.stat()
    log.write_bytes(log.read_bytes().replace(b"testPopcount", b"testPopcounT"))
    os.utime(log, ns=(before.st_atime_ns, before.st_mtime_ns))
    second = reading(log.parent)
    assert "UnaryOpsTest.testPopcounT" in [test[0] for test in second["tests"]]
    assert (reading(log.parent), read) == (second, [str(log.resolve())])


@pytest.mark.parametrize("damage", ["truncate", "flip", "empty", "version", "foreign"])
def test_a_bad_index_is_rebuilt(log, damage):
    expected, (index,) = reading(log), cached(database.NAME)
    data = bytearray(index.read_bytes())
    if damage == "flip":
        data[-40] ^= 0xFF
    index.write_bytes(
        {"truncate": data[: len(data) // 2], "empty": b"", "foreign": b"no database" * 99}.get(damage, data)
    )
    if damage == "version":
        with closing(sqlite3.connect(index)) as connection:
            connection.execute("PRAGMA user_version = 99")
    assert not database.Store().open(index.parent, parser_version())
    assert reading(log) == expected
    assert database.Store().open(index.parent, parser_version())


def test_a_kill_at_any_moment_leaves_nothing_that_looks_whole(big_log):
    chance = random.Random(1)
    for _ in range(4):
        child = subprocess.Popen([*EXPLORE, "index", big_log], stdout=subprocess.DEVNULL)
        time.sleep(chance.uniform(0.1, 0.9))
        child.send_signal(signal.SIGKILL)
        child.wait()
    assert_whole(subprocess.check_output([*EXPLORE, "summary", big_log, "--json"]))
    assert cached("tmp-*") == []


def test_two_processes_index_one_log(big_log):
    children = [subprocess.Popen([*EXPLORE, "summary", big_log, "--json"], stdout=subprocess.PIPE) for _ in range(2)]
    for child in children:
        assert_whole(child.communicate()[0])
    assert_whole(subprocess.check_output([*EXPLORE, "summary", big_log, "--json"]))


def test_a_full_disk_is_one_message_and_leaves_no_index(log, monkeypatch):
    monkeypatch.setattr(database, "_PRAGMAS", database._PRAGMAS + "PRAGMA max_page_count = 40;")
    log.write_bytes(CONSOLE * 60)
    with pytest.raises(ExploreError, match=r"disk is full.*explore cache clear"):
        reading(log, tuning=Tuning(piece=9000, first_piece=9000))
    assert cached("*.sqlite") == []


def test_a_worker_that_dies_is_replaced(log, tmp_path, monkeypatch):
    expected = reading(log)
    monkeypatch.setenv("EXPLORE_CACHE_DIR", str(tmp_path / "cache"))
    mark = repr(str(tmp_path / "died"))
    die_once = f"import os; os.path.exists({mark}) or (os.makedirs({mark}, exist_ok=True), os._exit(9)); "
    monkeypatch.setattr(children, "can_fork", lambda: False)
    monkeypatch.setattr(children, "_START", die_once + children._START)
    assert reading(log, tuning=IN_WORKERS) == expected
    assert (tmp_path / "died").exists()


def test_workers_that_keep_dying_are_one_message(log, monkeypatch):
    monkeypatch.setattr(children, "can_fork", lambda: False)
    monkeypatch.setattr(children, "_START", "raise SystemExit(9)")
    with pytest.raises(ExploreError, match="a worker died twice"):
        reading(log, tuning=IN_WORKERS)
    assert cached("*.sqlite") == []


def test_a_bug_in_a_worker_reaches_the_user_with_its_traceback(log, monkeypatch):
    bug = "import explorer.index.piece as piece; piece._scan = lambda *_: 1 / 0; from {}"
    monkeypatch.setattr(children, "can_fork", lambda: False)
    monkeypatch.setattr(children, "_START", children._START.replace("from {}", bug, 1))
    with pytest.raises(BugError, match=r"(?s)build.log.*Traceback.*in _read.*ZeroDivisionError"):
        reading(log, tuning=IN_WORKERS)


def test_a_bug_prints_its_traceback_and_is_not_taken_for_a_failed_test(log, monkeypatch, capsys):
    monkeypatch.setattr(piece, "_scan", lambda *_: 1 / 0)
    assert run(["summary", str(log), "--check"]) == 2
    assert "ZeroDivisionError" in capsys.readouterr().err


@pytest.mark.parametrize("change", [lambda data: data[:1000], bytes.swapcase], ids=["truncated", "rewritten"])
def test_a_log_that_changes_while_open_is_not_misread(log, change):
    with loaded(log) as workspace:
        log.write_bytes(change(log.read_bytes()))
        detail = workspace.detail(workspace.failures()[0])
        assert (detail.traces, detail.notes) == ([], [f"{log} has changed since it was read; open it again"])
        assert workspace.overview().tests["failed"] == 15


def test_a_log_deleted_while_open_says_so(log):
    with loaded(log) as workspace:
        log.unlink()
        assert "No such file" in workspace.detail(workspace.failures()[0]).notes[0]


def test_a_reader_that_fails_costs_its_record_a_warning(log, monkeypatch):
    def sketch(text):
        if "testRsqrtComplex" in text:
            raise ValueError("a bug")
        return real(text)

    real = describe.sketch_report
    monkeypatch.setattr(describe, "sketch_report", sketch)
    with loaded(log) as workspace:
        hurt = [failure for failure in workspace.failures() if failure.status == "error"]
        assert len(hurt) == len(workspace.overview().warnings) == 6
        assert "no complex128 kernel" in "".join(workspace.excerpt(hurt[0]))


def test_a_runner_that_fails_costs_its_record_a_warning(log, monkeypatch):
    real = Scan.add
    monkeypatch.setattr(Scan, "add", lambda *said: 1 / 0 if said[2].endswith(b"testSeed") else real(*said))
    with loaded(log) as workspace:
        assert any("one record could not be read" in warning for warning in workspace.overview().warnings)
        assert workspace.overview().tests["error"] == 6
