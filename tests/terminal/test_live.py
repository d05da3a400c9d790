"""Logs that are still being written."""

import os

from tests.terminal.logs import SMALL, failed, failed_end, passed, started, whole_run


def append(path, text):
    with open(path, "a") as log:
        log.write(text)


def test_piped_input_is_live_and_the_keyboard_works(run, folder):
    os.mkfifo(folder / "build")
    terminal = run("cat build | explore -")
    with open(folder / "build", "w", buffering=1) as build:
        build.write(failed("Math.Divides", "quotient is wrong") + started("Math.Slow"))
        terminal.see("quotient is wrong", "1 running")
        terminal.type("?")
        terminal.see("Next failure")
        terminal.type("\x1b")
        build.write(failed_end("Math.Slow", "second trouble"))
        terminal.see("second trouble", without=["running"])
    terminal.type("q")
    assert terminal.exit_status() == 0
    assert terminal.is_restored()
    assert os.listdir(os.environ["EXPLORE_CACHE_DIR"]) == []


def test_a_test_that_is_running_when_the_pipe_ends_has_crashed(run, folder):
    os.mkfifo(folder / "build")
    terminal = run("cat build | explore")
    with open(folder / "build", "w", buffering=1) as build:
        build.write(passed("Math.Adds") + started("Math.Slow"))
        terminal.see("1 running")
        build.write("*** SIGSEGV received by PID 7 (TID 7) ***\n")
    terminal.see("1 of 2 tests failed", "‼", without=["running"])


def test_follow_sees_appends_running_tests_and_new_files(run, folder):
    (folder / "logs").mkdir()
    terminal = run("exec explore --follow logs", size=(140, 30))
    terminal.see("following")
    append(folder / "logs" / "a.log", passed("Math.Adds") + started("Math.Slow"))
    terminal.see("1 running", "1 passed", without=["crashed"])
    append(folder / "logs" / "a.log", failed_end("Math.Slow", "first trouble"))
    terminal.see("1 of 2 tests failed", without=["running"])
    (folder / "logs" / "deeper").mkdir()
    append(folder / "logs" / "deeper" / "b.log", SMALL)
    terminal.see("2 of 4 tests failed")


def test_follow_copes_with_truncation_and_rotation(run, folder):
    log = folder / "small.log"
    terminal = run("exec explore --follow small.log")
    terminal.see("quotient is wrong")
    log.write_text(failed("A.B", "truncated"))
    terminal.see("truncated", without=["quotient", "passed"])
    log.rename(folder / "small.log.1")
    log.write_text(whole_run(passed("C.D"), passed("C.E"), failed("C.F", "rotated away")))
    terminal.see("rotated away", "1 of 3 tests failed", without=["truncated"])
    terminal.type("q")
    assert terminal.exit_status() == 0
