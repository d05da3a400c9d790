"""Standard streams that are closed, full, or read by nobody."""

import json
import os
import select
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import CASES, SAMPLES

LOG = str(CASES / "recorded/bazel-console/log/bazel.log")
CALLS = [
    ["summary", LOG],
    ["list", LOG, "--json"],
    ["failures", LOG],
    ["search", "--text", "FAILED", LOG],
    ["diff", LOG, LOG],
    ["export", LOG, "--all"],
    ["table", str(SAMPLES / "data/npu-results.csv")],
    ["index", LOG],
    ["cache", "list"],
    ["--help"],
]
every_call = pytest.mark.parametrize("words", CALLS, ids=lambda words: words[0])


def call(words, redirection="", stdout=subprocess.PIPE):
    command = ["sh", "-c", f'exec "$@" {redirection}', "sh", sys.executable, "-m", "explorer", *map(str, words)]
    return subprocess.run(command, stdin=subprocess.DEVNULL, stdout=stdout, stderr=subprocess.PIPE, text=True)


def usable(redirection):
    if "/dev/full" in redirection and not os.path.exists("/dev/full"):
        pytest.skip("this system has no /dev/full")
    return redirection


@every_call
@pytest.mark.parametrize("redirection", [">&-", ">/dev/full"])
def test_output_that_cannot_be_written_is_one_line_and_status_2(words, redirection):
    done = call(words, usable(redirection))
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "cannot write to standard output" in done.stderr


@every_call
def test_a_closed_pipe_is_quiet(words):
    reader, writer = os.pipe()
    os.close(reader)
    done = call(words, stdout=writer)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, "")


@pytest.mark.parametrize("redirection", ["", "2>&-", "2>/dev/full", "<&-"])
def test_the_result_is_printed_whatever_becomes_of_its_warning(tmp_path, redirection):
    (tmp_path / "cut.csv").write_text("a.a,Pass\na.b,Pass\na.c,Fa")
    done = call(["summary", tmp_path, "--json", "--check"], usable(redirection))
    assert (done.returncode, json.loads(done.stdout)["tests"]["passed"]) == (2, 2)


def test_an_export_to_a_file_needs_no_stream(tmp_path):
    assert call(["export", LOG, "--all", "-o", tmp_path / "a.md"], "<&- >&- 2>&-").returncode == 0
    assert (tmp_path / "a.md").read_text().startswith("<!-- explore report -->")


def test_a_closed_input_is_no_empty_log():
    done = call(["summary", "-"], "<&-")
    assert (done.returncode, done.stderr) == (2, "explore: cannot read -: Bad file descriptor\n")


def test_a_hit_is_printed_while_the_search_goes_on(tmp_path):
    (tmp_path / "log").write_text("ac\n" + "-\n" * 1_000_000 + "a" * 60 + "b")  # the regex never ends on the last line
    command = [sys.executable, "-m", "explorer", "search", "--regex", "(a+)+c", tmp_path / "log"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as search:
        try:
            assert select.select([search.stdout], [], [], 60)[0]
            assert search.stdout.readline() == f"{tmp_path}/log:0: ac\n"
        finally:
            search.kill()
    assert not list(Path(os.environ["EXPLORE_CACHE_DIR"]).rglob("*.sqlite"))
