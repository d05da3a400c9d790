"""A log that lost its head or its tail keeps what is there, and says that it was cut."""

import pytest

from tests.reading import statuses

CTEST_END = (
    "25% tests passed, 3 tests failed out of 4\n\nTotal Test time (real) =   0.31 sec\n\nThe following tests FAILED:\n"
    "\t  1 - gemm (big) (Failed)\n\t  2 - layout (SEGFAULT)\n\t  4 - sweep (Timeout)\nErrors while running CTest\n"
)
LIT_END = "Failed Tests (2):\n  S :: a.t\n  S :: b.t\n\n\nTotal Discovered Tests: 3\n  Failed: 2 (66.67%)\n"


@pytest.mark.parametrize("kept", ["", "4/4 Test #4: sweep ......***Timeout   0.30 sec\n\n"], ids=["list", "one more"])
def test_the_closing_list_of_ctest_names_the_failures_that_were_cut(read, kept):
    with read(kept + CTEST_END) as workspace:
        assert sorted(statuses(workspace)) == [("gemm (big)", "failed"), ("layout", "crashed"), ("sweep", "timeout")]
        [warning] = workspace.overview().warnings
        assert "no beginning" in warning


@pytest.mark.parametrize("kept", ["", "FAIL: S :: a.t (3 of 3)\n********************\n"], ids=["list", "one more"])
def test_the_closing_list_of_lit_names_the_failures_that_were_cut(read, kept):
    with read(kept + LIT_END) as workspace:
        assert statuses(workspace) == [("S :: a.t", "failed"), ("S :: b.t", "failed")]
        [warning] = workspace.overview().warnings
        assert "no beginning" in warning


def test_a_quiet_lit_run_is_not_cut(read):
    with read("-- Testing: 3 tests --\nFAIL: S :: a.t (1 of 3)\nFAIL: S :: b.t (2 of 3)\n" + LIT_END) as workspace:
        assert len(workspace.failures()) == 2
        assert not workspace.overview().warnings


def test_ctest_may_begin_in_the_middle_of_a_line(read):
    case = "[==========] Running 1 test from 1 test suite.\n[ RUN      ] A.b\n[       OK ] A.b (0 ms)\n"
    case += "[==========] 1 test from 1 test suite ran. (0 ms total)\n[  PASSED  ] 1 test.\n"
    end = "1/1 Test #1: A.b ....   Passed    0.00 sec\n\n100% tests passed, 0 tests failed out of 1\n"
    with read("+ ctest -V\nTest project /b\n    Start 1: A.b\n\nTest command: /b/t\n" + case + end) as workspace:
        assert statuses(workspace) == [("A.b", "passed")]


@pytest.mark.parametrize(
    "text",
    [
        "Test project /b\n    Start 1: a\n1/2 Test #1: a ....   Passed    0.00 sec\n",
        "-- Testing: 2 tests --\nPASS: S :: a.t (1 of 2)\n",
        "=== test session starts ===\nt.py::test_a opening\nPASSED\n",
        "=== test session starts ===\nt.py::test_a PASSED [ 50%]",
        "[==========] Running 2 tests from 1 test suite.\n[ RUN      ] A.b\n[       OK ] A.b (0 ms)",
        "test_a (m.C) ... ok",
    ],
    ids=["ctest", "lit", "pytest -s", "pytest", "gtest", "unittest"],
)
def test_a_log_that_ends_on_a_verdict_is_cut_all_the_same(read, text):
    with read(text) as workspace:
        assert [status for _, status in statuses(workspace)] == ["passed"]
        [warning] = workspace.overview().warnings
        assert "stops before its end" in warning
