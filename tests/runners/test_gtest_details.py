"""What a GoogleTest failure shows once opened: loops of checks, scopes, its CTest entry, and its own XML."""

import pytest

from explorer.analysis.elements import elements
from explorer.analysis.tolerance import advice
from explorer.export.records import failure_record
from tests.reading import loaded

HEAD = "[==========] Running 1 test from 1 test suite.\n"
RAN = "[==========] 1 test from 1 test suite ran. (2 ms total)\n[  PASSED  ] 0 tests.\n"
EQUAL = "Expected equality of these values:\n  a\n    Which is: 1\n  b\n    Which is: 2\n"


def near(got, want, bound=0.001, names=("got", "want")):
    lhs, rhs = names
    return (
        f"a.cc:7: Failure\nThe difference between {lhs} and {rhs} is {abs(got - want)}, which exceeds tol, where\n"
        f"{lhs} evaluates to {got},\n{rhs} evaluates to {want}, and\ntol evaluates to {bound}.\n"
    )


def failed(report, name="A.b"):
    return f"{HEAD}[ RUN      ] {name}\n{report}[  FAILED  ] {name} (0 ms)\n{RAN}"


def only(workspace):
    (failure,) = workspace.failures()
    return workspace.detail(failure)


def test_the_checks_of_a_loop_are_one_table_but_stay_apart_in_json(read):
    loop = [near(2 * want, want) for want in range(1, 41)]
    with read(failed("".join([*loop[:5], near(1, 3, names=("x", "y")), *loop[5:]]))) as workspace:
        detail = only(workspace)
        joined, other = detail.mismatches
        assert (joined.mismatched, joined.atol, joined.max_abs, other.lhs_label) == (40, 0.001, 40, "x")
        assert [(one.index, one.lhs, one.rhs) for one in elements(joined).wrong[:2]] == [(None, 80, 40), (None, 78, 39)]
        assert advice(elements(joined)) == ["This is not a rounding error, so no tolerance is suggested."]
        assert [finding.kind for finding in detail.findings[0]] == ["scaled"]
        listed = failure_record(workspace, detail.failure)["mismatches"]
        assert [len(mismatch["elements"]) for mismatch in listed] == [1] * 41


def test_each_check_of_a_loop_keeps_its_own_bound(read):
    with read(failed(near(2, 1, 0.5) + near(12, 10, 0.25))) as workspace:
        (joined,) = only(workspace).mismatches
        assert joined.atol is None
        assert [(one.tol, one.ratio) for one in elements(joined).wrong] == [(0.25, 8), (0.5, 2)]


@pytest.mark.parametrize("report", [near(1, 2), "a.cc:7: Failure\n" + EQUAL])
def test_a_message_keeps_its_place_and_its_scopes(read, report):
    with read(failed(report + "Google Test trace:\na.cc:5: target=arm64\n")) as workspace:
        message = " ".join(only(workspace).message.split())
        assert message.startswith("a.cc:7: ")
        assert message.endswith("Google Test trace: a.cc:5: target=arm64")


@pytest.mark.parametrize(
    ("said", "title"),
    [
        ("run.sh: line 3: 16251 Segmentation fault      ./a --gtest_filter=A.b\n", "SIGSEGV without a stack"),
        ("Aborted (core dumped)\n", "SIGABRT without a stack"),
        ("run.sh: line 3: 77 Killed                  ./a\n", "SIGKILL without a stack"),
        ("Killed 3 idle workers. Aborted none.\n", "Running when the log ends"),
    ],
)
def test_the_shell_may_name_the_signal(read, said, title):
    with read(f"{HEAD}[ RUN      ] A.b\n{said}") as workspace:
        assert [(failure.status, failure.group.title) for failure in workspace.failures()] == [("crashed", title)]


def entry(number, name, verdict, output):
    return f"    Start {number}: {name}\n{number}/3 Test #{number}: {name} .......***{verdict}  0.00 sec\n{output}\n"


def test_a_case_under_ctest_is_rerun_through_its_entry_and_takes_its_signal(read):
    report = "a.cc:7: Failure\n" + EQUAL
    entries = (
        entry(1, "A.b", "Failed  ", failed(report)),
        entry(2, "unit", "Failed  ", failed(report, "A.c")),
        entry(3, "A.d", "Exception: SegFault", f"{HEAD}[ RUN      ] A.d\n"),
    )
    with read(f"Test project /b\n{''.join(entries)}0% tests passed, 3 tests failed out of 3\n") as workspace:
        found = {failure.test: workspace.detail(failure) for failure in workspace.failures()}
        assert found["A.b"].rerun == r"ctest --output-on-failure -R '^A\.b$'"
        assert found["A.c"].rerun == "env GTEST_FILTER=A.c ctest --output-on-failure -R '^unit$'"
        assert found["A.d"].failure.group.title == "CTest: SegFault"


def test_parallel_entries_are_told_apart_by_their_numbers(tmp_path):
    tagged = "".join(f"1: {line}\n" for line in failed("a.cc:7: Failure\n" + EQUAL).splitlines())
    started = "".join(f"    Start {n}: {name}\n{n}: Test command: /b/{name}\n" for n, name in ((1, "one"), (2, "two")))
    results = "1/2 Test #1: one ....***Failed    0.01 sec\n2/2 Test #2: two ....   Passed    0.01 sec\n"
    (tmp_path / "log").write_text(
        f"Test project /b\n{started}{tagged}{results}50% tests passed, 1 tests failed out of 2\n"
    )
    with loaded(tmp_path / "log") as workspace:
        (case,) = (failure for failure in workspace.failures() if failure.test == "A.b")
        assert workspace.detail(case).rerun == "env GTEST_FILTER=A.b ctest --output-on-failure -R '^one$'"


def test_its_xml_groups_as_its_console_does(read):
    with read(failed("a.cc:7: Failure\n" + EQUAL)) as workspace:
        printed = only(workspace)
    failure = f'<failure message="m" type=""><![CDATA[a.cc:7\n{EQUAL}]]></failure>'
    case = f'<testcase name="b" classname="A">{failure}</testcase>'
    with read(f'<testsuites><testsuite name="A">{case}</testsuite></testsuites>') as workspace:
        stored = only(workspace)
    assert (stored.failure.group.id, stored.comparisons) == (printed.failure.group.id, printed.comparisons)
    assert stored.failure.group.title == "EXPECT_EQ: a"


@pytest.mark.parametrize("count", [1, 2])
def test_a_parameter_in_the_closing_list_is_only_text(read, count):
    where = ", where GetParam() = <testA (m.T) ... ok 00-01 ... Fatal Python error: Aborted>"
    names = [f"All/A.b/{number}" for number in range(count)]
    text = HEAD + "".join(
        f"[ RUN      ] {name}\na.cc:7: Failure\n[  FAILED  ] {name}{where} (0 ms)\n" for name in names
    )
    text += f"[==========] {count} tests from 1 test suite ran. (2 ms total)\n[  PASSED  ] 0 tests.\n"
    text += f"[  FAILED  ] {count} tests, listed below:\n" + "".join(f"[  FAILED  ] {name}{where}\n" for name in names)
    with read(f"{text}\n {count} FAILED TESTS\n") as workspace:
        assert [failure.test for failure in workspace.failures()] == names
        assert workspace.overview().tests == {"failed": count}


def test_a_crash_after_a_closing_list_that_stops_short_is_found(read):
    name = "All/A.b/0"
    text = failed("a.cc:7: Failure\n", name) + f"[  FAILED  ] 1 test, listed below:\n[  FAILED  ] {name}, where p = 1\n"
    with read(f"{text}*** Received signal 11 ***\n{failed('a.cc:7: Failure')}") as workspace:
        assert [failure.status for failure in workspace.failures()] == ["failed", "crashed", "failed"]


def test_in_brief_mode_a_suites_failure_is_not_the_next_tests(read):
    suite = "a.cc:3: Failure\nFailed\nno device\na.cc:4: Skipped\n\n"
    thrown = 'unknown file: Failure\nC++ exception with description "bad shape" thrown in the test body.\n'
    with read(f"{suite}{thrown}[  FAILED  ] A.b (0 ms)\n{RAN}") as workspace:
        seen = [(failure.test, failure.group.title) for failure in workspace.failures()]
        assert seen == [(None, "Failed: no device"), ("A.b", "C++ exception: bad shape")]
