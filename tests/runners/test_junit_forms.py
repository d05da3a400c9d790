"""JUnit XML whose failures are not where most producers put them."""

import pytest

from tests.reading import loaded, statuses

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


@pytest.mark.parametrize(
    "suite",
    ['<testsuites name="pytest tests"><testsuite name="ours"', '<testsuites><testsuite name="pytest"'],
)
def test_pytest_counts_subtests_that_have_no_element(read, suite):
    with read(f'{suite} tests="5">{CASE}</testsuite></testsuites>') as workspace:
        assert not workspace.overview().warnings


@pytest.mark.parametrize(
    "element",
    [
        "<failure>\n  40 is not 44\n</failure><system-out>noise</system-out>",
        '<error message=""><![CDATA[40 is not 44]]></error>',
        '<flakyFailure message="40 is not 44"><stackTrace>at C.a</stackTrace></flakyFailure>',
        "<rerunError><stackTrace>40 is not 44</stackTrace><system-out>noise</system-out></rerunError>",
    ],
)
def test_a_message_is_the_attribute_or_else_the_body(read, element):
    with read(f'<testsuite><testcase name="a">{element}</testcase></testsuite>') as workspace:
        assert [workspace.detail(failure).message for failure in workspace.failures()] == ["40 is not 44"]


@pytest.mark.parametrize("declared", ["UTF-8", "utf-16"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_any_encoding_reads_alike(tmp_path, declared, encoding):
    trace = 'Traceback (most recent call last):\n  File "t.py", line 2, in f\nValueError: größer'
    case = f'<testcase name="é"><failure message="no">{trace}</failure></testcase>'
    text = f'<?xml version="1.0" encoding="{declared}"?>\n<testsuite>{CASE}{case}</testsuite>'
    (tmp_path / "report.xml").write_bytes((("\ufeff" if encoding == "utf-16-be" else "") + text).encode(encoding))
    with loaded(tmp_path / "report.xml") as workspace:
        assert statuses(workspace) == [("C.a", "passed"), ("é", "failed")]
        assert [failure.message for failure in workspace.failures()] == ["ValueError: größer"]


@pytest.mark.parametrize(
    ("time", "seconds"),
    [("1,359.5", 1359.5), ("1,359", 1359), ("0,125", 0.125), ("1.359,5", 1359.5), ("2,5", 2.5), ("soon", None)],
)
def test_durations_with_commas(read, time, seconds):
    with read(f'<testsuite><testcase name="a" time="{time}"/></testsuite>') as workspace:
        assert [test.seconds for test in workspace.tests()] == [seconds]
