import subprocess
import sys

import pytest

from bench.logs import WRITERS
from bench.rig import BenchError, Rig
from bench.table import at_most
from bench.terminal import Terminal
from explorer.workspace.workspace import Workspace
from tests.support import ROOT


@pytest.mark.parametrize(("kind", "size"), [("flat", 700_000), ("dense", 200_000), ("ci", 200_000), ("folder", 60)])
def test_each_input_holds_the_passing_tests_that_its_writer_counted(tmp_path, kind, size):
    passed = WRITERS[kind](tmp_path / "log", size)
    with Workspace([str(tmp_path / "log")]) as workspace:
        workspace.load()
        assert workspace.overview().tests["passed"] == passed


def test_a_row_says_whether_its_target_is_met():
    assert str(at_most("a|b", 1.234, 1, " s")) == r"| a\|b | 1.23 s | at most 1 s | **missed** |"
    assert at_most("idle", 0, 0, " B").met


def test_the_terminal_types_reads_and_gives_up(tmp_path):
    with Terminal(Rig(tmp_path, 1, 1, 20), sys.executable, "-c", "print(input().upper())") as terminal:
        terminal.press("hello\r")
        terminal.shows("HELLO")
        with pytest.raises(BenchError, match="the program ended"):
            terminal.shows("never")
    assert terminal.megabytes > 1


def test_a_small_run_prints_a_table_and_leaves_nothing(tmp_path):
    command = [sys.executable, "-m", "bench", "names", "dense", "--scale=0.002", "--repeats=1", f"--folder={tmp_path}"]
    output = subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout
    assert "| 4 of 4 queries | all | met |" in output
    assert "index over log" in output
    assert not list(tmp_path.iterdir())
