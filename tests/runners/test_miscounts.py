"""Logs that were once counted or explained wrongly."""

import pytest

from explorer.runners.registry import all_runners
from tests.reading import statuses

RULE, DASHES = "=" * 70, "-" * 70


def test_run_lines_that_carry_their_own_verdict(read):
    log = """[----------] Running tests from test/marks_spec.lua
[ RUN      ] marks are kept: 1.50 ms OK
[ RUN      ] api: marks.get returns them: 2.00 ms FAIL
test/marks_spec.lua:9: Expected objects to be the same.
[ RUN      ] vim.marks move: reloading
0.25 ms OK
[ RUN      ] marks on Windows: SKIP
[ RUN      ] marks load: 3.00 ms ERR
[==========] 5 tests from 1 test file ran. (5.40 ms total)
[  PASSED  ] 2 tests.
[ SKIPPED  ] 1 test, listed below:
[ SKIPPED  ] test/marks_spec.lua @ 20: marks on Windows
[  FAILED  ] 1 test, listed below:
[  FAILED  ] test/marks_spec.lua @ 9: api: marks.get returns them
"""
    with read(log) as workspace:
        assert statuses(workspace) == [
            ("marks are kept", "passed"),
            ("api: marks.get returns them", "failed"),
            ("vim.marks move", "passed"),
            ("marks on Windows", "skipped"),
            ("marks load", "error"),
        ]
        assert next(iter(workspace.tests())).seconds == 0.0015
        assert not workspace.overview().warnings


def test_output_that_looks_like_such_a_verdict_is_none(read):
    with read("[ RUN      ] T.test_a\nloading: 1.00 ms OK\n[  FAILED  ] T.test_a (1 ms)\n") as workspace:
        assert statuses(workspace) == [("T.test_a", "failed")]


@pytest.mark.parametrize("tag", ["[ RUN ] ", "[ RUN      ] ", "[ RUN      ] \n[----------] "])
def test_a_start_marker_with_no_name_is_no_test(read, tag):
    with read(tag * 50) as workspace:
        assert statuses(workspace) == []


def test_repeating_a_marker_of_evidence_does_not_repeat_a_failure(read):
    for marker, _ in (pair for runner in all_runners() for pair in runner.until_seen()):
        with read(marker.decode() * 50) as workspace:
            assert len(workspace.failures()) <= 1, marker


def report(head, function):
    trace = f'Traceback (most recent call last):\n  File "t.py", line 2, in {function}\nOSError: no\n'
    return f"{RULE}\nERROR: {head}\n{DASHES}\n{trace}\n"


@pytest.mark.parametrize(
    ("head", "second", "errors"),
    [
        ("Failure: ImportError (No module named yaml)", "<module>", 2),
        ("test_a (m.T)", "test_a", 2),
        ("test_a (m.T)", "setUp", 2),
        ("test_a (m.T)", "tearDown", 1),
        ("test_a (m.T) (<subtest>)", "test_a", 1),
    ],
)
def test_two_errors_with_one_name(read, head, second, errors):
    log = f"{report(head, 'test_a')}{report(head, second)}{DASHES}\nRan 3 tests in 0.1s\n\nFAILED (errors=2)\n"
    with read(log) as workspace:
        assert [status for _, status in statuses(workspace)] == ["error"] * errors
        assert workspace.overview().unlisted == {"passed": 3 - errors}
        assert not workspace.overview().warnings


def test_the_closing_line_of_pytest_3(read):
    log = "=== test session starts ===\nt.py ....\n\n=== 4 passed, 1 pytest-warnings in 0.04 seconds ===\n"
    with read(log) as workspace:
        assert workspace.overview().unlisted == {"passed": 4}
        assert not workspace.overview().warnings


@pytest.mark.parametrize("output", ["[==========] Running 1 test from 1 test suite.\n[ RUN      ] A.b", "starting"])
@pytest.mark.parametrize(
    ("words", "signal"), [("Segmentation fault", "SIGSEGV"), ("Killed", "SIGKILL"), ("Exit 1", None)]
)
def test_bazel_names_the_signal(read, output, words, signal):
    shard = "//a:b (shard 1 of 2)"
    log = f"FAIL: {shard} ({words}) (see /t/test.log)\n{'=' * 20} Test output for {shard}:\n{output}\n{'=' * 80}\n"
    with read(log + "//a:b FAILED in 1 out of 2 in 0.2s\nExecuted 1 out of 1 test: 1 fails locally.\n") as workspace:
        [failure] = workspace.failures()
        message = workspace.detail(failure).message
        assert message.startswith(signal) if signal else "SIG" not in message
