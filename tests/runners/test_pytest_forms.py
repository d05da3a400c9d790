"""Forms of pytest's output in which a count is easily got wrong."""

import pytest

from tests.index.test_builds import gtest
from tests.reading import flatten, loaded, statuses


def rule(title, sign="="):
    return f" {title} ".center(80, sign) + "\n"


def report(title, message):
    return f"{rule(title, '_')}\nE   {message}\n\nt.py:1: ValueError\n"


HEAD = rule("test session starts") + "rootdir: /w\ncollected 3 items\n\n"
FAILURES, SUMMARY = rule("FAILURES"), rule("short test summary info")


@pytest.mark.parametrize(
    "printed",
    [
        "PASSEDclosing the pool",
        "opening\nPASSEDclosing the pool",
        "ERROR could not connect, retrying\nPASSED",
        "FAILED once, trying again\nPASSED",
        "3 passed in 0.10s\nPASSED",
        "opening\nPASSED" + "a long teardown\n" * 2000,
    ],
    ids=range(6),
)
def test_output_around_a_verdict_does_not_change_it(read, printed):
    tests = f"t.py::test_a {printed}\nt.py::test_b {printed}\n"
    with read(HEAD + tests + rule("2 passed in 0.20s")) as workspace:
        assert statuses(workspace) == [("t.py::test_a", "passed"), ("t.py::test_b", "passed")]
        assert not workspace.overview().warnings


def test_a_word_in_the_output_of_a_test_that_dies_is_no_verdict(read):
    with read(HEAD + "t.py::test_a PASSED\nt.py::test_b loading\nFAILED to map a page\n") as workspace:
        assert statuses(workspace) == [("t.py::test_a", "passed"), ("t.py::test_b", "crashed")]


def test_totals_in_captured_output_do_not_end_the_session(read):
    reports = report("test_a", "ValueError: a") + "3 passed in 0.10s\n" + report("test_b", "ValueError: b")
    lines = "FAILED t.py::test_a - a\nFAILED t.py::test_b - b\n"
    with read(
        HEAD + "t.py FF [100%]\n" + FAILURES + reports + SUMMARY + lines + rule("2 failed in 0.20s")
    ) as workspace:
        assert statuses(workspace) == [("t.py::test_a", "failed"), ("t.py::test_b", "failed")]
        assert not workspace.overview().warnings


@pytest.mark.parametrize("name", ["t.py::test_a[u.py::test_b]", "my tests/a b.py::test_a"])
@pytest.mark.parametrize("progress", ["F [100%]", "{} FAILED [100%]", "[gw0] [100%] FAILED {}"])
def test_an_awkward_id_is_one_test(read, name, progress):
    reports = FAILURES + report(name.partition("::")[2], "ValueError: a") + SUMMARY + f"FAILED {name} - a\n"
    with read(HEAD + progress.format(name) + "\n" + reports + rule("1 failed in 0.20s")) as workspace:
        assert statuses(workspace) == [(name, "failed")]
        assert not workspace.overview().warnings


def test_a_prefix_on_every_line_is_no_part_of_a_path(tmp_path):
    lines = (HEAD + "t.py::test_a PASSED [100%]\n" + rule("1 passed in 0.20s")).splitlines(keepends=True)
    (tmp_path / "a.log").write_text("".join("py311 " + line for line in lines))
    with loaded(tmp_path / "a.log") as workspace:
        assert statuses(workspace) == [("t.py::test_a", "passed")]


@pytest.mark.parametrize("title", ["warnings summary", "PASSES", "slowest 5 durations"])
def test_a_quiet_run_may_have_no_reports_before_its_other_sections(read, title):
    warnings = rule(title) + "t.py::test_b\n  t.py:2: UserWarning: old\n\n"
    with read("F. [100%]\n" + warnings + SUMMARY + "FAILED t.py::test_a - a\n1 failed, 1 passed in 0.20s\n") as found:
        assert statuses(found) == [("t.py::test_a", "failed")]
        assert not found.overview().warnings


@pytest.mark.parametrize("stop", [rule("KeyboardInterrupt", "!"), "INTERNALERROR> KeyError: 1\n"], ids=range(2))
def test_a_session_that_was_stopped_warns(read, stop):
    with read(HEAD + "t.py .\n" + stop + rule("1 passed in 0.20s")) as workspace:
        assert "stopped" in workspace.overview().warnings[0]


def test_a_dot_that_times_out_is_named_from_its_stack(read):
    frames = ("/v/_pytest/python.py", "call"), ("/w/t.py", "test_slow"), ("/w/u.py", "test_helper")
    stack = "".join(f'  File "{file}", line 3, in {function}\n    wait()\n' for file, function in frames)
    with read(HEAD + "t.py ." + rule("Timeout", "+") + stack + rule("Timeout", "+")) as workspace:
        assert statuses(workspace) == [("t.py::test_slow", "timeout")]


def test_a_quiet_xdist_crash_is_one_failure_with_its_stack(read):
    frames = ("/w/t.py", "test_a"), ("/v/_pytest/python.py", "call"), ("/v/xdist/remote.py", "run")
    stack = "Fatal Python error: Segmentation fault\n\nCurrent thread 0x01 (most recent call first):\n"
    stack += "".join(f'  File "{file}", line 3 in {function}\n' for file, function in frames)
    crash = FAILURES + rule("t.py", "_") + "worker 'gw0' crashed while running 't.py::test_a'\n"
    with read("." + stack + "F [100%]\n" + crash + SUMMARY + "FAILED t.py::test_a\n1 failed in 0.20s\n") as workspace:
        assert statuses(workspace) == [("t.py::test_a", "crashed")]
        assert "SIGSEGV" in workspace.groups()[0].title
        assert not workspace.overview().warnings


@pytest.mark.parametrize("progress", ["t.py F", "t.py::test_a FAILED [100%]"])
def test_a_report_among_the_tests_is_joined_to_its_failure(read, progress):
    early = f"{rule('Step 1', '_')}{progress}\n" + report("test_a", "ValueError: no tile fits")
    with read(HEAD + early + SUMMARY + "FAILED t.py::test_a\n" + rule("1 failed in 0.20s")) as workspace:
        assert statuses(workspace) == [("t.py::test_a", "failed")]
        assert "no tile fits" in workspace.failures()[0].message


def test_a_summary_quoted_in_a_message_adds_no_failure(read):
    lines = "FAILED t.py::test_a - OSError: the child said\nFAILED u.py::test_b - no\n"
    with read(HEAD + FAILURES + report("test_a", "OSError") + SUMMARY + lines + rule("1 failed in 0.20s")) as workspace:
        assert statuses(workspace) == [("t.py::test_a", "failed")]
        assert not workspace.overview().warnings


def test_the_phase_in_a_summary_line_is_no_part_of_the_path(read):
    with read(HEAD + SUMMARY + "XFAIL at setup of t.py::test_a - no\n" + rule("1 xfailed in 0.20s")) as workspace:
        assert statuses(workspace) == [("t.py::test_a", "xfailed")]


VERY_QUIET = "F. [100%]\n" + FAILURES + report("test_a", "ValueError: a") + SUMMARY + "FAILED t.py::test_a - a\n"


@pytest.mark.parametrize("runs", [1, 2])
def test_a_very_quiet_run_is_whole_without_totals(read, runs):
    with read(VERY_QUIET * runs) as workspace:
        assert statuses(workspace) == [("t.py::test_a", "failed")] * runs
        assert (workspace.overview().builds, workspace.overview().warnings) == (runs, [])


def test_another_runner_may_follow_a_very_quiet_run(read):
    with read(VERY_QUIET + gtest(x=1)) as workspace:
        assert sorted(statuses(workspace)) == [("S.x", "failed"), ("t.py::test_a", "failed")]
        assert not workspace.overview().warnings


@pytest.mark.parametrize(
    "text", [HEAD + VERY_QUIET, VERY_QUIET.replace(SUMMARY, report("test_b", "OSError") + SUMMARY)], ids=range(2)
)
def test_a_summary_that_should_go_on_is_cut(read, text):
    with read(text) as workspace:
        assert "stops before its end" in workspace.overview().warnings[0]


@pytest.mark.parametrize(
    ("totals", "unlisted"),
    [
        ("2 skipped", {"skipped": 2}),
        ("1 skipped, 8 deselected, 1 warning", {"skipped": 1}),
        ("1 deselected, 1 xfailed", {"xfailed": 1}),
        ("9 deselected", {}),
        ("no tests ran", {}),
    ],
)
def test_a_quiet_run_with_no_pass_is_recognised(read, totals, unlisted):
    with read(f"\n{totals} in 0.01s\n") as workspace:
        assert [file.kind for file in workspace.files()] == ["pytest"]
        assert (workspace.overview().unlisted, workspace.overview().warnings) == (unlisted, [])


def test_the_totals_of_another_tool_are_no_session(read):
    with read("12 compiled in 0.50s\n") as workspace:
        assert [file.kind for file in workspace.files()] == ["text"]


def test_shown_fixtures_keep_both_rows_of_a_failed_teardown(read):
    call = "t.py::test_a \n  SETUP    F f\n  t.py::test_a (fixtures used: f) PASSED\n  TEARDOWN F f\n"
    end = SUMMARY + "ERROR t.py::test_a - a\n" + rule("1 passed, 1 error in 0.20s")
    with read(HEAD + call + "t.py::test_a ERROR\n" + end) as workspace:
        assert statuses(workspace) == [("t.py::test_a", "passed"), ("t.py::test_a", "error")]
        assert not workspace.overview().warnings


@pytest.mark.parametrize("name", ["T::testbatch norm", "T::testbf16 (a)", "T::testf32[2,3] x.y", "test_a[a] - b]"])
@pytest.mark.parametrize("progress", ["t.py F [100%]", "t.py::{} FAILED [100%]"])
@pytest.mark.parametrize("listed", [True, False])
def test_a_name_with_spaces_outside_brackets_is_one_test(read, name, progress, listed):
    summary = (SUMMARY + f"FAILED t.py::{name} - ValueError: a\n") * listed
    reports = FAILURES + report(name.replace("::", "."), "ValueError: a") + summary
    with read(HEAD + progress.format(name) + "\n" + reports + rule("1 failed in 0.20s")) as workspace:
        assert statuses(workspace) == [(f"t.py::{name}", "failed")]
        assert not workspace.overview().warnings


def test_with_no_summary_a_test_is_in_the_file_where_its_last_exception_begins(read):
    chained = (
        f"{rule('test_a', '_')}\nE   KeyError: 'a'\n\nhelper.py:5: KeyError\n\n"
        "During handling of the above exception, another exception occurred:\n\n"
        "t.py:2: in test_a\n    check()\nhelper.py:7: in check\n    raise OSError\nE   OSError\n"
    )
    fixture = f"{rule('ERROR at setup of test_b', '_')}\nE   OSError: no gpu\n\nsub/conftest.py:4: OSError\n"
    text = HEAD + "t.py FE [100%]\n" + rule("ERRORS") + fixture + FAILURES + chained
    with read(text + rule("1 failed, 1 error in 0.20s")) as workspace:
        reruns = {failure.test: workspace.detail(failure).rerun for failure in workspace.failures()}
        assert reruns == {"t.py::test_a": "pytest t.py::test_a", "test_b": "pytest -k test_b"}


@pytest.mark.parametrize(("letters", "warns"), [("t.py F.", True), ("s.py .E [ 50%]\nt.py ", True), ("t.py .s", False)])
def test_a_crash_among_dots_warns_of_the_failures_before_it(read, letters, warns):
    stack = 'Current thread 0x01 (most recent call first):\n  File "/w/t.py", line 6 in test_b\n'
    with read(f"{HEAD}{letters}Fatal Python error: Segmentation fault\n\n{stack}") as workspace:
        (failure,) = workspace.failures()
        assert (failure.test, workspace.detail(failure).rerun) == ("t.py::test_b", "pytest t.py -k test_b")
        assert any("progress line" in warning for warning in workspace.overview().warnings) is warns


def test_another_tests_rerun_makes_no_retry_of_a_teardown(read):
    verdicts = ("a PASSED", "a ERROR", "b FAILED", "b ERROR", "c RERUN", "c PASSED", "d RERUN", "d ERROR")
    errors = "".join(report(f"ERROR at teardown of test_{name}", "OSError: leak") for name in "abd")
    text = HEAD + "".join(f"t.py::test_{verdict} [ 50%]\n" for verdict in verdicts) + rule("ERRORS") + errors
    text += FAILURES + report("test_b", "ValueError: b") + rule("1 failed, 2 passed, 3 errors, 2 rerun in 0.20s")
    with read(text) as workspace:
        seen = [(f.test[-1], f.retries, f.tries) for f in workspace.failures()]
        assert seen == [
            ("a", "single", 1),
            ("b", "single", 1),
            ("b", "single", 1),
            ("c", "flaky", 1),
            ("d", "single", 2),
            ("d", "single", 2),
        ]


@pytest.mark.parametrize("traceback", ["", "E   OSError: busy\n\nt.py:3: OSError\n"])
def test_the_list_of_reruns_names_a_flaky_test_among_dots(read, traceback):
    reruns = f"RERUN t.py::test_f\n{traceback}PASSED t.py::test_f\nRERUN t.py::test_g\nFAILED t.py::test_g\n"
    text = (
        HEAD + "t.py .R.RF [100%]\n" + FAILURES + report("test_g", "ValueError: gone") + rule("rerun test summary info")
    )
    text += reruns + SUMMARY + "FAILED t.py::test_g - ValueError: g\n" + rule("1 failed, 2 passed, 2 rerun in 0.20s")
    with read(text) as workspace:
        flaky, first, last = workspace.failures()
        assert (flaky.test, flaky.retries, flaky.made_good) == ("t.py::test_f", "flaky", True)
        assert flaky.group.title == ("OSError: busy" if traceback else "Failed and rerun, no report")
        assert (first.case, last.group.title, last.made_good) == (last.case, "ValueError: gone", False)
        assert (workspace.overview().unlisted, workspace.overview().warnings) == ({"passed": 1}, [])


@pytest.mark.parametrize("form", [str.encode, lambda text: flatten(text.encode())], ids=["lines", "flat"])
@pytest.mark.parametrize("line", ["{id} {word} [ 50%]\n", "{id} \n[gw0] [ 50%] {word} {id} \n"], ids=["one", "xdist"])
@pytest.mark.parametrize("case", ["_shape=f32[16]_dilation=({},)", "_f32[2,3]_axis_{}", "_shape=(4, {})_dtype=int8"])
def test_brackets_and_spaces_inside_the_name_of_an_absltest_case(case, line, form, tmp_path):
    names = ["testConvolutionWithGeneralPaddingAndDilationOfBothSides" + case.format(number) for number in range(4)]
    wanted = [(f"t.py::T::{name}", "failed" if number % 2 else "passed") for number, name in enumerate(names)]
    text = HEAD + "2 workers [4 items]\n\n" * ("gw0" in line)
    text += "".join(line.format(id=node, word=status.upper()) for node, status in wanted) + FAILURES
    text += "".join(f"_ T.{name} _\n\nE   ValueError: odd\n\nt.py:1: ValueError\n" for name in names[1::2])
    text += SUMMARY + "".join(f"FAILED {node}\n" for node, _ in wanted[1::2]) + rule("2 failed, 2 passed in 0.20s")
    (tmp_path / "run.log").write_bytes(form(text))
    with loaded(tmp_path / "run.log") as workspace:
        assert statuses(workspace) == wanted
        assert [(group.title, group.count) for group in workspace.groups()] == [("ValueError: odd", 2)]
        assert not workspace.overview().warnings
