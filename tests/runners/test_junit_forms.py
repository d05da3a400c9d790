"""JUnit XML whose failures are not where most producers put them."""

from tests.reading import statuses

CASE = '<testcase classname="C" name="a"/>'


def test_a_report_may_name_a_style_sheet(read):
    prolog = '<?xml version="1.0"?>\n<?xml-stylesheet href="a.xsl"?>\n<!-- a -->\n<!-- b -->\n<!DOCTYPE testsuite>\n'
    with read(f"{prolog}<testsuite>{CASE}</testsuite>") as workspace:
        assert statuses(workspace) == [("C.a", "passed")]


def test_an_error_of_a_whole_suite_is_a_failure_with_no_test(read):
    with read(f'<testsuite tests="1" errors="1"><error message="no device"/>{CASE}</testsuite>') as workspace:
        assert [(f.test, f.status, f.message) for f in workspace.failures()] == [(None, "error", "no device")]
        assert statuses(workspace) == [("C.a", "passed")]
        assert not workspace.overview().warnings


def test_a_suite_that_counts_failures_and_holds_none_warns(read):
    with read(f'<testsuite tests="1" failures="1">{CASE}</testsuite>') as workspace:
        [warning] = workspace.overview().warnings
        assert "counts 1 failed" in warning
