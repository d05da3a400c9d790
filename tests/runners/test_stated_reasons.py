"""Runs and entries that failed for a reason other than a trace, a mismatch or an assertion."""

import pytest

from explorer.cli.main import run

LEAK = "ERROR: 1 leaked mock object found at program exit. Expectations on a mock object are verified\n"
GTEST = (
    "[==========] Running 1 test from 1 test suite.\n[ RUN      ] A.b\n[       OK ] A.b (0 ms)\n"
    "[==========] 1 test from 1 test suite ran. (0 ms total)\n[  PASSED  ] 1 test.\n"
)
RAN = f"{'-' * 70}\nRan 1 test in 0.0s\n\n"


def lit(*results):
    stars = "*" * 20
    lines = (
        f"{code}: S :: {at}.t ({at} of {len(results)})\n{stars} TEST 'S :: {at}.t' FAILED {stars}\n{said}\n{stars}\n"
        for at, (code, said) in enumerate(results, 1)
    )
    return f"-- Testing: {len(results)} tests --\n{''.join(lines)}Total Discovered Tests: {len(results)}\n"


def coverage(line):
    return f"=== test session starts ===\nt.py .. [100%]\n{line}\n=== 2 passed in 0.13s ===\n"


@pytest.mark.parametrize(
    ("text", "status"),
    [
        (lit(("XPASS", "Exit Code: 0")) + "  Unexpectedly Passed: 1 (100.00%)\n", 2),
        (f"test_a (m.C) ... unexpected success\n{RAN}FAILED (unexpected successes=1)\n", 2),
        (f"test_a (m.C) ... expected failure\n{RAN}OK (expected failures=1)\n", 0),
        (coverage("FAIL Required test coverage of 99% not reached. Total coverage: 14.58%"), 2),
        (coverage("Required test coverage of 9% reached. Total coverage: 14.58%"), 0),
        (GTEST + LEAK, 1),
        (GTEST + "ThreadSanitizer: reported 1 warnings\n", 2),
        (GTEST, 0),
    ],
    ids=range(8),
)
def test_check_does_not_pass_a_run_that_its_runner_failed(text, status, tmp_path):
    (tmp_path / "a.log").write_text(text)
    assert run(["summary", "--check", str(tmp_path / "a.log")]) == status


def test_lit_failures_group_by_the_reason_that_is_printed(read):
    text = lit(
        ("FAIL", "Exit Code: 127\n\n# | 'my-opt': command not found"),
        ("FAIL", "Exit Code: 127\n\n/bin/sh: 1: my-opt: not found"),
        ("FAIL", "Exit Code: 1\n\nkey: not found"),
        ("UNRESOLVED", "Test has no 'RUN:' line"),
    )
    with read(text) as workspace:
        titles = [failure.group.title for failure in workspace.failures()]
        assert titles == [*["Command not found: my-opt"] * 2, "Exit code 1, no known message", "No RUN: line"]


def test_ctest_opens_on_a_cause_and_not_on_the_entries_that_hold_it(read):
    def entry(number, detail, output):
        result = f"{number}/4 Test #{number}: e{number} ....***Failed {detail} 0.01 sec\n"
        return f"    Start {number}: e{number}\n{result}{output}"

    def failing(word):
        cases = f"[ RUN      ] A.b\na.cc:7: Failure\nFailed\n{word}\n[  FAILED  ] A.b (0 ms)\n"
        return cases + "[==========] 1 test from 1 test suite ran. (0 ms total)\n"

    text = "Test project /b\n" + entry(1, "", failing("early")) + entry(2, "", failing("late"))
    text += entry(3, " Required regular expression not found. Regex=[bye\n]", "hi\n") + entry(4, "", GTEST + LEAK)
    with read(text + "0% tests passed, 4 tests failed out of 4\n") as workspace:
        assert [(group.title, group.count) for group in workspace.groups()] == [
            ("CTest: Required regular expression not found", 1),
            ("Failed: early", 1),
            ("Failed: late", 1),
            ("Leaked mock object", 1),
            ("Entries with failed cases", 2),
        ]


def test_a_reason_alone_does_not_fail_a_script_that_has_no_verdict(read):
    with read("Executing tests from //a:b\nrun.sh: line 3: tput: command not found\ndone\n") as workspace:
        assert not workspace.failures()
