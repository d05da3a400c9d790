"""A log that lost its head or its tail keeps what is there, and says that it was cut."""

import pytest

from explorer.index.tuning import Tuning
from tests.index.test_builds import CONSOLE, TRACEBACK, attempt, gtest, summary
from tests.reading import everything, loaded, statuses

FOOTER = "=" * 80 + "\n"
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


def attempts(workspace):
    return [(f.test, f.attempt.target, f.attempt.shard, f.attempt.number) for f in workspace.failures()]


def assert_one_cut_build(workspace):
    assert workspace.overview().builds == 1
    assert sum("Bazel build has no beginning" in warning for warning in workspace.overview().warnings) == 1


@pytest.mark.parametrize(
    ("first_kept", "numbers"),
    [("[==========] Running", [2, 3]), ("[ RUN ", [2, 3]), ("=" * 80, [3]), ("=" * 30 + "\n", [3])],
    ids=["whole run", "in a run", "footer", "in the footer"],
)
def test_a_console_cut_in_a_retry_keeps_its_attempt_numbers(read, first_kept, numbers):
    text = attempt("//p:a", gtest(x=1)) * 2 + "//p:a FAILED in 3 out of 3 in 0.1s\n" + summary(failed=1)
    with read(text[text.index(first_kept) :]) as workspace:
        assert attempts(workspace) == [("S.x", "//p:a", None, number) for number in numbers]
        assert workspace.overview().distinct == 1
        assert_one_cut_build(workspace)


def test_lost_shards_are_not_taken_for_lost_retries(read):
    second, third = (attempt(f"//p:a (shard {shard} of 3)", gtest(x=1)) for shard in (2, 3))
    end = "//p:a FAILED in 6 out of 6 in 0.1s\n" + summary(failed=1)
    with read(gtest(x=1) + FOOTER + second + third * 2 + end) as workspace:
        assert [place[2:] for place in attempts(workspace)] == [(2, 1), (2, 2), (3, 1), (3, 2)]
        assert_one_cut_build(workspace)


@pytest.mark.parametrize(
    ("kept", "test"),
    [(TRACEBACK, None), (f"{'=' * 70}\nERROR: test_a (m.C)\n{'-' * 70}\n{TRACEBACK}", "test_a (m.C)")],
    ids=["trace", "report that never ends"],
)
def test_a_cut_attempt_goes_to_the_only_target_that_lacks_one(read, kept, test):
    rest = "INFO: From Testing //p:b:\n" + attempt("//p:b", gtest(y=1))
    with read(kept + FOOTER + rest + "//p:a FAILED in 0.1s\n//p:b FAILED in 0.1s\n" + summary(failed=2)) as workspace:
        assert attempts(workspace) == [(test, "//p:a", None, 1), ("S.y", "//p:b", None, 1)]
        assert_one_cut_build(workspace)


def test_a_cut_attempt_is_not_given_to_one_of_several_targets(read):
    end = "FAIL: //p:b (see /l)\n//p:a FAILED in 0.1s\n//p:b FAILED in 0.1s\n" + summary(failed=2)
    with read(gtest(x=1) + FOOTER + end) as workspace:
        assert {place[:2] for place in attempts(workspace)} == {("S.x", None), (None, "//p:a"), (None, "//p:b")}
        assert_one_cut_build(workspace)


def test_a_console_in_a_report_is_no_cut_build(read):
    report = f"{'=' * 70}\nFAIL: test_a (m.C)\n{'-' * 70}\n" + attempt("//p:a", "no\n") * 2
    with read(f"{report}{'-' * 70}\nRan 1 test in 0.1s\n\nFAILED (failures=1)\n") as workspace:
        assert attempts(workspace) == [("test_a (m.C)", None, None, None)]
        assert not workspace.overview().warnings


def test_an_absltest_verdict_whose_start_was_cut_is_joined_to_its_report(read):
    report = f"{'=' * 70}\nERROR: test_a (m.C)\nC.test_a\n{'-' * 70}\n{TRACEBACK}"
    with read(f"[  FAILED  ] C.test_a\n{report}{'-' * 70}\nRan 1 test in 0.1s\n\nFAILED (errors=1)\n") as workspace:
        assert statuses(workspace) == [("C.test_a", "error")]


@pytest.mark.parametrize("line", [21, 34, 56, 136, 244])
def test_a_cut_console_reads_the_same_in_pieces(line, tmp_path, monkeypatch):
    (tmp_path / "cut.log").write_bytes(b"".join(CONSOLE.read_bytes().splitlines(keepends=True)[line:]))
    with loaded(tmp_path / "cut.log") as workspace:
        assert_one_cut_build(workspace)
        expected = everything(workspace)
    monkeypatch.setenv("EXPLORE_CACHE_DIR", str(tmp_path / "other"))
    with loaded(tmp_path / "cut.log", tuning=Tuning(piece=701, first_piece=307, chunk=211)) as workspace:
        assert everything(workspace) == expected


def test_a_cut_attempts_repeats_still_fold_with_its_retries(read):
    again = (
        "Repeating all tests (iteration 2) . . .\n[==========] Running 1 test from 1 test suite.\n[ RUN      ] S.x\n"
    )
    text = attempt("//p:a", gtest(x=1) + again) * 2 + "//p:a FAILED in 2 out of 2 in 0.1s\n" + summary(failed=1)
    with read(text[text.index("[==========] Running") :]) as workspace:
        assert [failure.status for failure in workspace.failures()] == ["failed", "crashed"] * 2
        assert len({failure.case for failure in workspace.failures()}) == 1
