"""bazel-testlogs trees: Bazel's own verdicts in them, and when a console is of the same build."""

import pytest

from tests.index.test_builds import attempt, gtest, summary
from tests.reading import loaded
from tests.runners.test_bazel_flags import HANG, STREAMED, fail
from tests.runners.test_bazel_forms import head, verdicts

PASSED, TIMEOUT, FAILED = 1, 3, 4
GREEN_XML = '<?xml version="1.0"?>\n<testsuites tests="1" failures="0" errors="0"></testsuites>\n'


@pytest.fixture
def tree(tmp_path):
    def add(output, status=None, folder="", name="test"):
        path = tmp_path / "bazel-testlogs/p/a" / folder / f"{name}.log"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(head("//p:a") + output)
        path.with_suffix(".xml").write_text(GREEN_XML)
        if status:
            path.with_suffix(".cache_status").write_bytes(bytes([8, 1, 16, status == PASSED, 24, status, 48, 0, 64, 0]))

    return add


def counts(workspace):
    overview = workspace.overview()
    return overview.builds, overview.all_targets, overview.tests, overview.failures


def test_a_program_that_fails_after_its_tests_fails_its_target(tree, tmp_path):
    tree(gtest(x=0), folder="test_attempts", name="attempt_1")
    tree(gtest(x=0), FAILED)
    with loaded(tmp_path) as workspace:
        assert verdicts(workspace) == [("//p:a", "failed")]
        assert [(f.attempt.number, f.made_good) for f in workspace.failures()] == [(1, False), (2, False)]
        assert [file.kind for file in workspace.files() if not file.skipped] == ["bazel", "bazel"]


def test_a_failed_shard_outranks_one_that_timed_out(tree, tmp_path):
    tree(gtest(x=1), FAILED, "shard_1_of_2")
    tree(HANG, TIMEOUT, "shard_2_of_2")
    with loaded(tmp_path) as workspace:
        assert verdicts(workspace) == [("//p:a", "failed")]


@pytest.mark.parametrize(
    "output",
    [
        fail("//p:a"),
        attempt("//p:a", "Test log too large (20 > 10), skipping...\n"),
        STREAMED + gtest(x=1, y=0) + fail("//p:a"),
    ],
    ids=["summary", "withheld", "streamed"],
)
def test_a_console_with_no_copy_of_the_logs_counts_once(tree, tmp_path, output):
    tree(gtest(x=1, y=0), FAILED)
    (tmp_path / "console.log").write_text(output + "//p:a FAILED in 0.1s\n" + summary(failed=1))
    with loaded(tmp_path) as workspace:
        assert counts(workspace) == (1, {"failed": 1}, {"failed": 1, "passed": 1}, 1)


def test_runs_that_bazel_calls_flaky_count_once(tree, tmp_path):
    tree(gtest(x=1), FAILED, "run_1_of_2")
    tree(gtest(x=0), PASSED, "run_2_of_2")
    (tmp_path / "console.log").write_text("//p:a FLAKY, failed in 1 out of 2 in 0.1s\n" + summary(passed=1))
    with loaded(tmp_path) as workspace:
        assert counts(workspace) == (1, {"flaky": 1}, {"failed": 1, "passed": 1}, 1)


def test_a_tree_without_verdicts_does_not_hide_the_consoles_failure(tree, tmp_path):
    tree(gtest(x=0))
    console = attempt("//p:a", gtest(x=0)) + "//p:a FAILED in 0.1s\n" + summary(failed=1)
    (tmp_path / "console.log").write_text(console)
    with loaded(tmp_path) as workspace:
        assert counts(workspace) == (1, {"failed": 1}, {"passed": 1}, 1)


def test_a_streamed_console_of_another_night_keeps_its_failures(tree, tmp_path):
    tree(gtest(x=1), FAILED)
    console = STREAMED + gtest(y=1) + fail("//p:a") + "//p:a FAILED in 0.1s\n" + summary(failed=1)
    (tmp_path / "console.log").write_text(console)
    with loaded(tmp_path) as workspace:
        assert counts(workspace) == (2, {"failed": 2}, {"failed": 2}, 2)


def test_folders_left_by_an_earlier_build_give_a_warning(tree, tmp_path):
    tree(gtest(x=1), FAILED, "run_1_of_2")
    tree(gtest(x=0), PASSED)
    with loaded(tmp_path) as workspace:
        assert "runs of //p:a from more than one build" in workspace.overview().warnings[0]


@pytest.mark.parametrize("printed", ["", attempt("//p:a", gtest(x=0))])
def test_passes_that_a_terse_console_only_counts_are_not_added_to_the_trees(tree, tmp_path, printed):
    tree(gtest(x=0), PASSED)
    (tmp_path / "console.log").write_text(printed + summary(passed=1))
    with loaded(tmp_path) as workspace:
        assert counts(workspace) == (1, {"passed": 1}, {"passed": 1}, 0)
