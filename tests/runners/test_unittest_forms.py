"""Forms of unittest's output in which a word is easily taken for a test's verdict."""

import pytest

from tests.index.test_builds import TRACEBACK
from tests.reading import statuses

FIRST, LAST = "test_a (m.C) ... ok\n", "test_c (m.C) ... ok\n"


def report(word, name):
    return f"\n{'=' * 70}\n{word}: {name}\n{'-' * 70}\n{TRACEBACK}"


def end(ran, verdict):
    return f"\n{'-' * 70}\nRan {ran} tests in 0.1s\n\n{verdict}\n"


def rows(workspace):
    assert not workspace.overview().warnings
    return sorted((name.split()[0], status) for name, status in statuses(workspace))


@pytest.mark.parametrize(
    ("rest", "word", "status", "totals"),
    [
        ("FAIL\n", "FAIL", "failed", "failures=1"),
        ("more output\nERROR\n", "ERROR", "error", "errors=1"),
        ("\n  test_b (m.C) (i=1) ... FAIL\n", "FAIL", "failed", "failures=1"),
    ],
    ids=["fails", "raises", "subtest"],
)
def test_a_test_that_prints_ok_and_fails_has_one_row(read, rest, word, status, totals):
    tests = FIRST + "test_b (m.C) ... ok\n" + rest + LAST
    with read(tests + report(word, "test_b (m.C)") + end(3, f"FAILED ({totals})")) as workspace:
        assert rows(workspace) == [("test_a", "passed"), ("test_b", status), ("test_c", "passed")]


def test_the_nameless_error_of_a_class_does_not_fail_the_test_before_it(read):
    with read(FIRST + "ERROR\n" + LAST + report("ERROR", "setUpClass (m.D)") + end(2, "FAILED (errors=1)")) as found:
        assert rows(found) == [("setUpClass", "error"), ("test_a", "passed"), ("test_c", "passed")]


def test_a_pass_survives_long_output_after_it(read):
    with read(FIRST + "tearing down\n" * 2000 + LAST + end(2, "OK")) as workspace:
        assert rows(workspace) == [("test_a", "passed"), ("test_c", "passed")]


@pytest.mark.parametrize(
    ("printed", "status"),
    [("ok (0.001s)", "passed"), ("chat\nok (0.001s)", "passed"), ("ok\nskip (0.001s)", "skipped")],
)
def test_a_nameless_skip_of_xmlrunner_is_not_the_previous_test(read, printed, status):
    totals = f"OK (skipped={1 + (status == 'skipped')})"
    with read(f"  test_a (m.C.test_a) ... {printed}\nskip (0.000s)\n" + end(1, totals)) as workspace:
        assert rows(workspace) == [("test_a", status)]


@pytest.mark.parametrize(
    ("method", "rest", "command"),
    [
        ("test_p1", " (2, [1, 2])", "python -m unittest m.C.test_p1"),
        ("test_n", "[2,3] x", "python -m unittest 'm.C.test_n[2,3] x'"),
    ],
)
def test_absl_names_keep_their_arguments(read, method, rest, command):
    name = f"{method}{rest} (m.C)"
    lines = f"{name}\nm.C.{method}{rest}\ntest_p(2)"
    text = f"{lines.replace('m.C', 'm.B')} ... ok\n{lines} ... FAIL\n" + report("FAIL", lines)
    with read(text + end(2, "FAILED (failures=1)")) as workspace:
        assert statuses(workspace) == [(name.replace("m.C", "m.B"), "passed"), (name, "failed")]
        assert workspace.detail(workspace.failures()[0]).rerun == command
        assert not workspace.overview().warnings
