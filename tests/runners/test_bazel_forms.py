"""Bazel's less usual consoles: streamed, replayed from the cache, withheld, and with test.log files printed in them."""

import pytest

from tests.index.test_builds import TRACEBACK, attempt, gtest, summary
from tests.reading import loaded

BEGIN = "INFO: Analyzed 2 targets.\nINFO: Found 2 test targets...\n"


def head(label):
    return f'exec ${{PAGER:-/usr/bin/less}} "$0" || exit 1\nExecuting tests from {label}\n{"-" * 77}\n'


def verdicts(workspace):
    return [(target.name, target.status) for target in workspace.targets()]


def test_streamed_output_belongs_to_its_targets(read):
    first = head("//p:a") + gtest(x=1) + "FAIL: //p:a (see /l)\n" + head("//p:a") + gtest(x=0)
    rest = head("//p:b") + TRACEBACK + "FAIL: //p:b (see /l)\n" + head("//p:c") + "all well\n"
    end = "//p:c PASSED in 0.1s\n//p:a FLAKY, failed in 1 out of 2 in 0.1s\n//p:b FAILED in 0.1s\n" + summary(2, 1)
    with read(BEGIN + first + rest + end) as workspace:
        assert sorted(verdicts(workspace)) == [("//p:a", "flaky"), ("//p:b", "failed"), ("//p:c", "passed")]
        assert [(f.attempt.target, f.test, f.made_good) for f in workspace.failures()] == [
            ("//p:a", "S.x", True),
            ("//p:b", None, False),
        ]
        assert (workspace.overview().builds, workspace.overview().warnings) == (1, [])


def test_streamed_output_with_no_head_goes_to_the_target_named_next(read):
    runs = gtest(x=1) + "FAIL: //p:a (see /l)\n" + gtest(x=0) + gtest(y=1) + "FAIL: //p:b (see /l)\n"
    end = "//p:a FLAKY, failed in 1 out of 2 in 0.1s\n//p:b FAILED in 0.1s\n//p:c FAILED in 0.1s\n" + summary(1, 2)
    with read(BEGIN + runs + "no such file\nFAIL: //p:c (see /l)\n" + end) as workspace:
        assert [(f.attempt.target, f.test, f.made_good) for f in workspace.failures()] == [
            ("//p:a", "S.x", True),
            ("//p:b", "S.y", False),
            ("//p:c", None, False),
        ]
        assert [len(workspace.attempts(target)) for target in workspace.targets()] == [1, 1, 1]


def test_short_logs_that_are_joined_keep_their_own_targets(read):
    with read(head("//p:a") + TRACEBACK + head("//p:b") + gtest(x=1)) as workspace:
        assert [failure.attempt.target for failure in workspace.failures()] == ["//p:a", "//p:b"]


def test_a_build_after_a_printed_test_log_is_read(read):
    first = "fetching\n" * 200 + "//p:a FAILED in 0.1s\n" + summary(failed=1) + head("//p:a") + gtest(x=1)
    with read(first + BEGIN + "//q:b FAILED in 0.1s\n" + summary(failed=1)) as workspace:
        assert sorted((f.attempt.target, f.test or "") for f in workspace.failures()) == [
            ("//p:a", "S.x"),
            ("//q:b", ""),
        ]


def test_replayed_shards_are_not_failed_attempts(read):
    shards = attempt("//p:a", gtest(x=0)) + attempt("//p:a", gtest(y=0))
    with read(shards + "//p:a (cached) PASSED in 0.1s\n" + summary(passed=1)) as workspace:
        assert not workspace.failures()


def test_a_replayed_shard_does_not_make_another_good(read):
    shards = attempt("//p:a", gtest(x=1)) + attempt("//p:a", gtest(y=0))
    with read(shards + "//p:a (cached) FAILED in 1 out of 2 in 0.1s\n" + summary(failed=1)) as workspace:
        assert [failure.made_good for failure in workspace.failures()] == [False]


def test_a_log_that_is_too_large_is_said_to_be_missing(read):
    withheld = attempt("//p:a", "Test log too large (20 > 10), skipping...\n")
    with read(withheld + "//p:a FAILED in 0.1s\n" + summary(failed=1)) as workspace:
        assert [group.title for group in workspace.groups()] == ["Failed, output not in the log"]


@pytest.mark.parametrize("verdict", ["FAILED in 0.1s", "FAILED"])
def test_a_tree_that_shows_nothing_wrong_does_not_hide_the_verdict(tmp_path, verdict):
    (tmp_path / "bazel-testlogs/p/a").mkdir(parents=True)
    (tmp_path / "bazel-testlogs/p/a/test.log").write_text(head("//p:a") + "checking\n")
    (tmp_path / "console.log").write_text(f"//p:a {verdict}\n" + summary(failed=1))
    with loaded(tmp_path) as workspace:
        assert verdicts(workspace) == [("//p:a", "failed")]
        assert [failure.attempt.target for failure in workspace.failures()] == ["//p:a"]
