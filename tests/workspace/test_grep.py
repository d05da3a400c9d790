import os
import re
import subprocess
import sys
import threading
import time
from contextlib import closing

import pytest

from explorer.errors import ExploreError
from explorer.index.children import Child
from explorer.pacing import Stopped
from explorer.workspace import grep
from explorer.workspace.logsearch import LogSearch
from explorer.workspace.matching import Query, Stretch, find_in
from tests.source.wrappers import LOG, WRAPPERS, on_disk
from tests.support import ROOT, reference

RUNAWAY = "(a+)+$", "a" * 60 + "b"


def hits(opened, text, *, chunk=grep.CHUNK, **options):
    return [offset for offsets in grep.hits(opened, Query(text, **options), chunk) for offset in offsets]


def until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.mark.parametrize("chunk", [7, 64, 1 << 20])
@pytest.mark.parametrize(("query", "regex"), [("test", False), ("==", False), ("é-😀", False), (r"^E +\w+|=+", True)])
def test_hits_do_not_depend_on_the_chunks(tmp_path, chunk, query, regex):
    data = LOG.encode() * 3
    pattern = (query if regex else re.escape(query)).encode()
    expected = [found.start() for found in re.finditer(pattern, data, re.MULTILINE)]
    assert list(hits(on_disk(tmp_path / "log", data), query, regex=regex, chunk=chunk)) == expected != []


@pytest.mark.parametrize("name", ["colour", "utf16", "utf16-be", "github", "json-lines"])
@pytest.mark.parametrize("regex", [False, True])
def test_offsets_are_raw_under_a_wrapper(tmp_path, name, regex):
    opened = on_disk(tmp_path / "log", WRAPPERS[name](LOG * 5))
    found = list(hits(opened, "two FAILED", regex=regex, chunk=101))
    assert len(set(found)) == 5
    assert all(opened.source.read(at, 6).decode(opened.dialect.encoding).startswith("two") for at in found)


def test_latin_1_and_case(tmp_path):
    opened = on_disk(tmp_path / "log", "café CAFÉ  Error error".encode("latin-1"))
    assert list(hits(opened, "café", regex=False)) == [0]
    assert list(hits(opened, "café", regex=False, smart_case=True)) == [0, 5]
    assert list(hits(opened, "error", regex=False, smart_case=True)) == [11, 17]
    assert list(hits(opened, "Error", regex=False, smart_case=True)) == [11]


def test_a_match_longer_than_a_chunk_counts_once(tmp_path):
    opened = on_disk(tmp_path / "log", "x" * 500_000 + " x")
    assert list(hits(opened, "x+", regex=True, chunk=100_000)) == [0, 500_001]


@pytest.mark.parametrize("query", ["(", "", "a{99999999999999999999}", "(" * 5000])
def test_a_bad_regex_is_one_clear_error(tmp_path, query):
    with pytest.raises(ExploreError, match=r"regular expression|empty"):
        list(hits(on_disk(tmp_path / "log", LOG), query, regex=True))


def test_the_child_gives_the_same_hits(tmp_path):
    opened = on_disk(tmp_path / "log", LOG * 5)
    here = list(hits(opened, r"test_\w+", regex=True))
    with closing(Child(find_in)) as child:
        found = child.ask(Stretch(*opened[1:], Query(r"test_\w+", regex=True), 0, opened.source.size))
    assert list(found.starts) == here != []


def test_a_runaway_regex_is_cancelled(tmp_path):
    cancel = threading.Event()
    threading.Timer(0.5, cancel.set).start()
    opened = on_disk(tmp_path / "log", RUNAWAY[1])
    with closing(Child(find_in)) as child, pytest.raises(Stopped):
        child.ask(Stretch(*opened[1:], Query(RUNAWAY[0], regex=True), 0, 100), cancel.is_set)


def test_a_runaway_child_does_not_outlive_a_killed_parent(tmp_path):
    script = """
import os, pathlib, sys, threading
from explorer.index.children import Child
from explorer.workspace.matching import Query, Stretch, find_in
from tests.source.wrappers import on_disk
threading.Timer(1.5, os.kill, (os.getpid(), 9)).start()
opened = on_disk(pathlib.Path(sys.argv[2]), sys.argv[4])
Child(find_in).ask(Stretch(*opened[1:], Query(sys.argv[3], True), 0, 100))
"""
    # The pipe reaches its end only when every process that inherited it is gone.
    read, write = os.pipe()
    command = [sys.executable, "-c", script, str(write), tmp_path / "log", *RUNAWAY]
    assert subprocess.run(command, pass_fds=[write], cwd=ROOT).returncode == -9
    os.close(write)
    os.set_blocking(read, False)
    with open(read, "rb", buffering=0) as pipe:
        until(lambda: pipe.read(1) == b"")


def test_the_child_reports_a_file_that_vanished(tmp_path):
    opened = on_disk(tmp_path / "log", LOG)
    (tmp_path / "log").unlink()
    with closing(Child(find_in)) as child, pytest.raises(ExploreError, match="cannot read"):
        child.ask(Stretch(*opened[1:], Query("a"), 0, 10))


def test_stepping_counts_wraps_and_follows_growth(tmp_path):
    path = tmp_path / "log"
    search = LogSearch(on_disk(path, ("." * 994 + "needle") * 5), Query("needle"), lambda: None, chunk=300)

    def step(origin, forward):
        search.step(origin, forward=forward)
        until(lambda: not search.stepping and search.tally().share == 1)
        return search.current[0], search.tally()[:2], search.wrapped

    try:
        assert step(2500, True) == (2994, (3, 5), False)
        assert step(None, False) == (1994, (2, 5), False)
        assert step(10, False) == (4994, (5, 5), True)
        assert step(None, True) == (994, (1, 5), True)
        with path.open("a") as file:
            file.write("needle")
        search.resize(5006)
        assert step(4995, True) == (5000, (6, 6), False)
    finally:
        search.close()
        search.join()


def test_the_real_log():
    assert len(list(hits(on_disk(reference("002")), "Fatal Python error", regex=False))) == 21
