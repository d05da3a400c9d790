"""Bazel consoles under flags that change or drop the lines which name targets."""

import pytest

from explorer.cli.main import run
from tests.index.test_builds import TRACEBACK, attempt, gtest, summary
from tests.runners.test_bazel_forms import BEGIN, verdicts

STREAMED = "WARNING: Streamed test output requested. All tests will be run locally\nLoading: 0 packages loaded\n"
HANG = "[==========] Running 1 test from 1 test suite.\n[ RUN      ] S.slow\n-- Test timed out at 2026-01-02 UTC --\n"
RACE = (
    "WARNING: ThreadSanitizer: data race (pid=47)\n  Read of size 4 at 0x55 by main thread:\n"
    "    #0 Bump() a.cc:3 (a+0x10)\nSUMMARY: ThreadSanitizer: data race a.cc:3 in Bump()\n"
)


def fail(label):
    return f"FAIL: {label} (see /l)\n"


def check(workspace):
    return run(["summary", "--check", *workspace.paths])


def test_streamed_runs_scripts_and_retries_are_one_build(read):
    text = STREAMED + BEGIN + gtest(ok=0) + (gtest(x=1) + fail("//p:a")) * 2 + gtest(ok=0) + TRACEBACK + fail("//p:b")
    end = "//p:a FAILED in 2 out of 2 in 0.1s\n//p:b FAILED in 0.1s\n" + summary(2, 2)
    with read(text + end) as workspace:
        assert [(f.attempt.target, f.attempt.number, f.test, f.retries) for f in workspace.failures()] == [
            ("//p:a", 1, "S.x", "identical"),
            ("//p:a", 2, "S.x", "identical"),
            ("//p:b", 1, None, "single"),
        ]
        assert workspace.failures()[2].group.title.startswith("ImportError")
        assert (workspace.overview().builds, workspace.overview().warnings) == (1, [])


@pytest.mark.parametrize(("second", "tests"), [(gtest(y=0), ["S.x"]), (gtest(y=1), ["S.x", "S.y"])])
def test_the_programs_of_one_streamed_script_are_one_attempt(read, second, tests):
    end = "//p:a FLAKY, failed in 1 out of 2 in 0.1s\n" + summary(passed=1)
    with read(STREAMED + gtest(a=0, b=0, x=1) + second + fail("//p:a") + gtest(x=0) + end) as workspace:
        assert [(f.attempt.target, f.attempt.number, f.test) for f in workspace.failures()] == [
            ("//p:a", 1, test) for test in tests
        ]
        assert [test.name for test in workspace.tests()[:] if test.failure] == tests
        assert check(workspace) == 0


def test_streamed_timeouts_have_no_line_of_their_own(read):
    text = STREAMED + HANG * 2 + "TIMEOUT: //p:a (Summary)\nno such file\n" + fail("//p:b")
    with read(text + "//p:a TIMEOUT in 2 out of 2 in 9.0s\n//p:b FAILED in 0.1s\n" + summary(0, 2)) as workspace:
        assert [(f.attempt.target, f.attempt.number, f.status) for f in workspace.failures()] == [
            ("//p:a", 1, "timeout"),
            ("//p:a", 2, "timeout"),
            ("//p:b", 1, "error"),
        ]


def test_a_run_after_a_streamed_build_is_a_build_of_its_own(read):
    with read(STREAMED + gtest(ok=0) + summary(passed=1) + gtest(x=1)) as workspace:
        assert [(f.attempt.build, f.attempt.target) for f in workspace.failures()] == [(2, None)]


def test_with_no_summary_the_progress_lines_give_the_verdicts(read):
    flaky = fail("//p:b") + "FLAKY: //p:b (Summary)\n" + attempt("//p:b", gtest(x=1))
    with read(fail("//p:a") + attempt("//p:a", "it went wrong\n") + flaky + summary(3, 1)) as workspace:
        assert verdicts(workspace) == [("//p:a", "failed"), ("//p:b", "flaky")]
        assert {f.attempt.target: f.made_good for f in workspace.failures()} == {
            "//p:a": False,
            "//p:b": True,
        }
        assert (workspace.overview().unnamed_targets["passed"], workspace.overview().warnings) == (2, [])


def test_a_terse_summary_of_a_green_build_passes_the_check(read, capsys):
    with read(BEGIN + summary(passed=2)) as workspace:
        assert check(workspace) == 0
    assert "targets  2 passed" in capsys.readouterr().out


@pytest.mark.parametrize("sign", ["//p:a NO STATUS\n", "ERROR: Build did NOT complete successfully\n"])
def test_an_interrupted_build_does_not_pass_the_check(read, sign):
    with read(sign + "Executed 1 out of 2 tests: 1 test passes and 1 was skipped.\n") as workspace:
        assert "no result for 1 target" in workspace.overview().warnings[0]
        assert check(workspace) == 2


def test_stopping_at_the_first_failed_test_is_no_build_error(read):
    stop = "ERROR: /w/p/BUILD:3:7: Testing //p:a failed: Test failed, aborting\n"
    text = fail("//p:a") + stop + attempt("//p:a", gtest(x=1)) + "//p:a FAILED in 0.1s\n" + summary(failed=1)
    with read(text) as workspace:
        assert [failure.label for failure in workspace.failures()] == ["S.x"]


def test_an_analysis_error_stays_with_the_target_that_it_names(read):
    errors = (
        "ERROR: /w/p/BUILD:2:7: no such package 'gone': BUILD file not found\n - /w/gone and referenced by '//p:a'\n"
        "ERROR: /w/p/BUILD:3:7: Middleman m-runfiles failed: missing input file '//p:b.txt'\nINFO: Found 1\n"
    )
    with read(errors + "//p:b FAILED TO BUILD\n" + summary(unbuilt=1)) as workspace:
        assert {f.label: f.message[:9] for f in workspace.failures()} == {"//p:a": "no such p", "//p:b": "Middleman"}


def test_a_race_in_a_test_that_passed_explains_its_failed_target(read):
    output = gtest(x=0).replace("[       OK ]", RACE + "[       OK ]") + "ThreadSanitizer: reported 1 warnings\n"
    with read(attempt("//p:a", output) + "//p:a FAILED in 0.1s\n" + summary(failed=1)) as workspace:
        assert [group.title for group in workspace.groups()] == ["data race in Bump"]


def test_the_dots_of_a_progress_line_start_no_test(read):
    report = f"{'=' * 70}\nERROR: test_c (m.T.test_c)\n{'-' * 70}\n{TRACEBACK}\n{'-' * 70}\nRan 1 test in 0.1s\n\n"
    progress = "[2 / 4] Testing //p:b; 2s local ... (2 actions running)\n"
    text = attempt("//p:a", report + "FAILED (errors=1)\n") + fail("//p:a") + progress
    with read(text + "//p:a FAILED in 0.1s\n" + summary(failed=1)) as workspace:
        assert [failure.status for failure in workspace.failures()] == ["error"]
