"""Counting: builds, attempts, echoes and retries."""

import shutil

import pytest

from tests.reading import flatten, loaded, statuses
from tests.support import CASES

CONSOLE = CASES / "recorded/bazel-console/log/bazel.log"
TREE = CASES / "recorded/bazel-testlogs/log/bazel-testlogs"
TRACEBACK = 'Traceback (most recent call last):\n  File "a.py", line 1, in <module>\n    import b\nImportError: no b\n'


def attempt(label, body):
    return f"{'=' * 20} Test output for {label}:\n{body}{'=' * 80}\n"


def gtest(**verdicts):
    lines = [f"[==========] Running {len(verdicts)} tests from 1 test suite."]
    for name, wrong in verdicts.items():
        failure = f"a.cc:1: Failure\nExpected equality of these values:\n  x\n    Which is: {wrong}\n  0\n[  FAILED  ]"
        lines += [f"[ RUN      ] S.{name}", f"{failure if wrong else '[       OK ]'} S.{name} (1 ms)"]
    passed = sum(not wrong for wrong in verdicts.values())
    ran = f"[==========] {len(verdicts)} tests from 1 test suite ran. (2 ms total)"
    return "\n".join([*lines, ran, f"[  PASSED  ] {passed} tests.", ""])


def summary(passed=0, failed=0, unbuilt=0):
    return f"Executed 1 out of 1 test: {passed} tests pass, {unbuilt} fail to build and {failed} fail locally.\n"


@pytest.fixture(params=[bytes, flatten], ids=["lines", "flat"])
def read(request, tmp_path):
    def read(text):
        (tmp_path / "console.log").write_bytes(request.param(text.encode()))
        return loaded(tmp_path / "console.log")

    return read


def test_a_console_and_its_tree_count_once():
    with loaded(TREE) as tree, loaded(CONSOLE, TREE) as both, loaded(TREE, CONSOLE) as reversed_:
        for workspace in (both, reversed_):
            assert workspace.overview().tests == tree.overview().tests
            assert workspace.overview().attempts == tree.overview().attempts
            assert workspace.overview().builds == 1
            assert len(workspace.targets()) == 6
            assert len(workspace.failures()) == len(tree.failures()) + 1  # the target that was not built


def test_a_console_of_another_night_is_not_merged_with_the_tree(tmp_path):
    other = CONSOLE.read_text().replace(" tests in 0.0", " tests in 0.9").replace("02:50:", "03:50:")
    (tmp_path / "other.log").write_text(other)
    with loaded(TREE) as tree, loaded(CONSOLE) as console, loaded(tmp_path / "other.log", TREE) as both:
        assert both.overview().builds == 2
        assert both.overview().attempts == tree.overview().attempts + console.overview().attempts


def test_two_nights_are_two_builds_and_nothing_is_flaky(read):
    monday = attempt("//a:t", gtest(x=1)) + "//a:t FAILED in 1.0s\n" + summary(failed=1)
    tuesday = attempt("//a:t", gtest(x=0)) + "//a:t PASSED in 1.0s\n" + summary(passed=1)
    with read(monday + tuesday) as workspace:
        assert [(t.attempt.build, t.attempt.number, t.status) for t in workspace.tests()] == [
            (1, 1, "failed"),
            (2, 1, "passed"),
        ]
        assert workspace.failures()[0].retries == "single"
        assert workspace.overview().warnings == []


def test_retry_verdicts(read):
    crash = "[==========] Running 1 test from 1 test suite.\n[ RUN      ] S.last\n"
    first, second = gtest(same=1, values=1, flaky=1, last=1), gtest(same=1, values=2, flaky=0) + crash
    with read(attempt("//a:t", first) + attempt("//a:t", second) + "//a:t FAILED in 2 out of 2 in 1.0s\n") as workspace:
        verdicts = {failure.test: failure.retries for failure in workspace.failures()}
    assert verdicts == {
        "S.same": "identical",
        "S.values": "values_differ",
        "S.flaky": "flaky",
        "S.last": "error_differs",
    }


def test_a_pass_in_another_run_is_flaky_but_not_made_good(read):
    runs = attempt("//a:t (run 1 of 2)", gtest(x=1)) + attempt("//a:t (shard 1 of 1, run 2 of 2)", gtest(x=1))
    runs += attempt("//a:t (run 2 of 2)", gtest(x=0))
    with read(runs + "//a:t FAILED in 1 out of 2 in 1.0s\n") as workspace:
        failure = workspace.failures()[0]
        assert [(f.attempt.shard, f.attempt.run) for f in workspace.failures()] == [(None, 1), (1, 2)]
        assert (failure.retries, failure.made_good) == ("flaky", False)


def test_a_traceback_in_a_passing_target_is_no_failure(read):
    text = attempt("//a:fine", TRACEBACK) + attempt("//a:dead", TRACEBACK)
    with read(text + "//a:fine PASSED in 1.0s\n//a:dead FAILED in 1.0s\n" + summary(1, 1)) as workspace:
        assert [(f.label, f.status, f.test) for f in workspace.failures()] == [("//a:dead", "error", None)]


def test_targets_that_fail_with_no_test_still_appear(read):
    text = attempt("//a:script", "diff says no\n") + "FAIL: //a:quiet (shard 2 of 3) (see /x/test.log)\n"
    verdicts = "//a:script FAILED in 1.0s\n//a:quiet FAILED in 1 out of 3 in 1.0s\n//a:slow TIMEOUT in 60.0s\n"
    with read(text + verdicts + summary(failed=3)) as workspace:
        assert [(f.label, f.attempt.shard, f.status) for f in workspace.failures()] == [
            ("//a:script", None, "error"),
            ("//a:quiet", 2, "failed"),
            ("//a:slow", None, "timeout"),
        ]


def test_a_rule_printed_by_a_test_does_not_end_its_attempt(read):
    body = gtest(x=0, y=1).replace("[       OK ]", "=" * 80 + "\n[       OK ]")
    with read(attempt("//a:t", body) + "//a:t FAILED in 1.0s\n" + summary(failed=1)) as workspace:
        assert [(t.name, t.attempt.target) for t in workspace.tests()] == [("S.x", "//a:t"), ("S.y", "//a:t")]
        assert workspace.overview().warnings == []


def test_a_compilers_message_joins_its_target():
    with loaded(CONSOLE) as workspace:
        (failure,) = (failure for failure in workspace.failures() if failure.status == "build_failed")
        assert failure.label == "//compiler:emitter_test"
        assert "'tile_size' was not declared" in failure.message


def test_totals_that_disagree_give_a_warning(read):
    with read("//a:t PASSED in 1.0s\n" + summary(passed=2)) as workspace:
        assert "Bazel counts 2 targets passed, but the log names 1" in workspace.overview().warnings[0]
    with read(gtest(x=0, y=0).replace("[ RUN      ] S.y\n[       OK ] S.y (1 ms)\n", "")) as workspace:
        assert "gtest counts 2 passed, but the log names 1" in workspace.overview().warnings[0]
        assert workspace.overview().incomplete


def test_a_log_cut_at_either_end_keeps_what_is_there_and_says_so(read):
    whole = gtest(a=1, b=1, c=0)
    with read(whole[whole.index("[ RUN      ] S.b") :] + "[  FAILED  ] S.a\n[  FAILED  ] S.b\n") as workspace:
        assert sorted(statuses(workspace)) == [("S.a", "failed"), ("S.b", "failed"), ("S.c", "passed")]
        assert "cut" in workspace.overview().warnings[0]
    with read(whole[: whole.index("[       OK ] S.c")]) as workspace:
        assert statuses(workspace) == [("S.a", "failed"), ("S.b", "failed"), ("S.c", "crashed")]
        assert "cut" in workspace.overview().warnings[0]


def test_traces_are_failures_only_in_a_log_with_no_runner(read):
    with read(f"starting\n{TRACEBACK}again\n{TRACEBACK}") as workspace:
        assert [(f.test, f.status) for f in workspace.failures()] == [(None, "error")] * 2
    with read(TRACEBACK + gtest(x=0) + TRACEBACK) as workspace:
        assert not workspace.failures()
        assert workspace.overview().builds == 1
        assert "2 traces outside any test run" in workspace.overview().warnings[0]


def test_parallel_ctest_output_is_separated_by_its_numbers(tmp_path):
    lines = [
        "Test project /b",
        "    Start 1: one",
        "1: Test command: /b/one",
        "    Start 2: S.y",
        "2: Test command: /b/two",
    ]
    for first, second in zip(gtest(x=1).splitlines(), gtest(y=2).splitlines(), strict=True):
        lines += [f"1: {first}", f"2: {second}"]
    lines += ["1/2 Test #2: S.y ....***Failed    0.10 sec", "2/2 Test #1: one ....***Failed    0.20 sec"]
    (tmp_path / "ctest.log").write_text("\n".join([*lines, "0% tests passed, 2 tests failed out of 2", ""]))
    with loaded(tmp_path / "ctest.log") as workspace:
        assert statuses(workspace) == [("S.x", "failed"), ("S.y", "failed"), ("one", "failed")]
        assert [[c.lhs for c in workspace.detail(f).comparisons] for f in workspace.failures()] == [["1"], ["2"], []]
        assert workspace.overview().warnings == []


def test_ids_do_not_depend_on_place_or_on_what_is_appended(tmp_path):
    copy = shutil.copy(CONSOLE, tmp_path / "elsewhere.txt")
    with open(copy, "a") as log:
        log.write(attempt("//z:z", gtest(x=1)))
    with loaded(CONSOLE) as before, loaded(copy) as after, loaded(CONSOLE, copy) as both:
        assert {f.id for f in before.failures()} < {f.id for f in after.failures()}
        assert len({f.id for f in both.failures()}) == len(before.failures()) + len(after.failures())
