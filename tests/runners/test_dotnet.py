"""The reports of NUnit, xUnit and Visual Studio."""

import pytest

from tests.reading import statuses

NUNIT_2 = """<test-results total="2" failures="1"><test-suite><results>
<test-case name="A.B.ok" executed="True" success="True" time="1.5"/><test-case name="A.B.off" executed="False"/>
<test-case name="A.B.bad(1)" executed="True" success="False"><failure><message>4 is not 5</message>
<stack-trace>at A.B.bad</stack-trace></failure></test-case></results></test-suite></test-results>"""
NUNIT_3 = """<test-run total="3" failed="1"><test-suite result="Failed" site="Child"><failure><message>a child</message>
</failure><test-case fullname="A.B.ok" result="Passed" duration="1.5"/><test-case fullname="A.B.off" result="Skipped"/>
<test-case fullname="A.B.bad(1)" result="Failed"><failure><message>4 is not 5</message></failure></test-case>
</test-suite></test-run>"""
XUNIT = """<assemblies><assembly total="3" failed="1"><errors/><collection>
<test name="A.B.ok" result="Pass" time="1.5"/>
<test name="A.B.off" result="Skip"/><test name="A.B.bad(1)" result="Fail"><failure><message>4 is not 5</message>
</failure></test></collection></assembly></assemblies>"""
TRX = """<TestRun xmlns="x"><Results><UnitTestResult testName="A.B.ok" outcome="Passed" duration="00:00:01.5"/>
<UnitTestResult testName="A.B.off" outcome="NotExecuted"/><UnitTestResult testName="A.B.bad(1)" outcome="Failed">
<InnerResults><UnitTestResult testName="row 1" outcome="Failed"><Output><StdOut>noise</StdOut><ErrorInfo>
<Message>4 is not 5</Message></ErrorInfo></Output></UnitTestResult></InnerResults></UnitTestResult></Results>
<ResultSummary outcome="Failed"/></TestRun>"""


@pytest.mark.parametrize("report", [NUNIT_2, NUNIT_3, XUNIT, TRX], ids=["nunit 2", "nunit 3", "xunit", "trx"])
@pytest.mark.parametrize("before", ["", "\n\n  "], ids=["plain", "pasted"])
def test_a_report(read, report, before):
    with read(before + '<?xml version="1.0"?>\n' + report) as workspace:
        assert statuses(workspace) == [("A.B.ok", "passed"), ("A.B.off", "skipped"), ("A.B.bad(1)", "failed")]
        assert next(iter(workspace.tests())).seconds == 1.5
        [detail] = map(workspace.detail, workspace.failures())
        assert (detail.message, detail.rerun) == ("4 is not 5", "dotnet test --filter='FullyQualifiedName~A.B.bad'")
        assert not workspace.overview().warnings


@pytest.mark.parametrize(
    "report",
    [
        TRX.replace('outcome="Failed">', 'outcome="Passed">'),
        XUNIT.replace('total="3"', 'total="4"'),
        NUNIT_3[:-30],
    ],
    ids=["failed run", "missing test", "cut"],
)
def test_a_report_that_is_not_whole_warns(read, report):
    with read(report) as workspace:
        assert len(workspace.overview().warnings) == 1


def test_an_outcome_that_is_not_known_is_no_pass(read):
    with read(TRX.replace('"Passed"', '"Disconnected"')) as workspace:
        assert statuses(workspace)[0] == ("A.B.ok", "error")
