"""CTest's retries, its progress line and its JUnit file."""

from tests.index.test_builds import gtest
from tests.reading import loaded, statuses

PROJECT = "Test project /b\n"


def entry(number, name, output=""):
    verdict = "***Failed" if output else "   Passed"
    return f"    Start {number}: {name}\n1/2 Test #{number}: {name} ........{verdict}    0.01 sec\n{output}"


def test_the_cases_of_an_entry_that_passes_on_a_retry_are_made_good(read):
    text = PROJECT + entry(1, "S.own", gtest(own=1)) + entry(2, "all", gtest(x=1)) + entry(2, "all")
    with read(text + "50% tests passed, 1 tests failed out of 2\n") as workspace:
        assert {f.test: (f.retries, f.made_good) for f in workspace.failures()} == {
            "S.own": ("single", False),
            "S.x": ("flaky", True),
            "all": ("flaky", True),
        }


def test_a_progress_line_hides_only_the_passes(read):
    progress = "0/3 Test #1: ok\x1b[K\r1/3 Test #2: off\x1b[K\r2/3 Test #3: bad\x1b[K"
    results = "2/3 Test #2: off......***Not Run (Disabled)   0.00 sec\n3/3 Test #3: bad......***Failed    0.00 sec\n"
    with read(PROJECT + progress + results + gtest(x=1) + "50% tests passed, 1 tests failed out of 2\n") as workspace:
        assert sorted(statuses(workspace)) == [("S.x", "failed"), ("bad", "failed"), ("off", "skipped")]
        overview = workspace.overview()
        assert (overview.builds, overview.unlisted, overview.warnings) == (1, {"passed": 1}, [])


def test_under_a_progress_line_the_closing_list_shows_which_retries_passed(read):
    tries = "".join(f"1/3 Test #{name}......***Failed    0.00 sec\n" for name in ("1: once", "2: bad", "2: bad"))
    end = "67% tests passed, 1 tests failed out of 3\n\nThe following tests FAILED:\n\t  2 - bad (Failed)\n"
    with read(PROJECT + "0/3 Test #1: once\r" + tries + end) as workspace:
        assert {f.test: f.made_good for f in workspace.failures()} == {"once": True, "bad": False}
        assert (workspace.overview().unlisted, workspace.overview().warnings) == ({"passed": 1}, [])


def test_an_entry_that_could_not_run_fails_in_the_junit_file_too(tmp_path):
    cases = (
        f'<testcase name="{name}" classname="{name}" status="notrun"><skipped message="{why}"/></testcase>'
        for name, why in (("lost", "Unable to find executable"), ("later", "SKIP_RETURN_CODE=77"))
    )
    (tmp_path / "ctest.xml").write_text(f'<testsuite tests="2" failures="0">{"".join(cases)}</testsuite>')
    with loaded(tmp_path / "ctest.xml") as workspace:
        assert statuses(workspace) == [("lost", "failed"), ("later", "skipped")]
        assert workspace.failures()[0].message == "Unable to find executable"
