"""GoogleTest, absltest and unittest lines that look like a further result and are not."""

import pytest

from explorer.index.tuning import Tuning
from tests.reading import flatten, loaded, statuses

HEAD = "[==========] Running 1 test from 1 test suite.\n"
RAN = "[==========] 1 test from 1 test suite ran. (2 ms total)\n"
PASSED = "[       OK ] A.b (2 ms)\n" + RAN + "[  PASSED  ] 1 test.\n"
DASHES = "-" * 70 + "\n"


def failed(name):
    run = f"{HEAD}[ RUN      ] {name.split(',')[0]}\na.cc:1: Failure\nFailed\n[  FAILED  ] {name} (0 ms)\n{RAN}"
    return run + f"[  PASSED  ] 0 tests.\n[  FAILED  ] 1 test, listed below:\n[  FAILED  ] {name}\n\n 1 FAILED TEST\n"


def report(word, head):
    stack = 'Traceback (most recent call last):\n  File "m.py", line 1, in test_a\n    f()\nOSError: no\n\n'
    return f"{'=' * 70}\n{word}: {head}\n{DASHES}{stack}"


def test_a_program_that_a_test_starts_is_only_its_output(read):
    with read(HEAD + "[ RUN      ] A.b\n" + failed("A.bc") + PASSED) as workspace:
        assert statuses(workspace) == [("A.b", "passed")]
        assert not workspace.overview().warnings


def test_a_program_that_is_run_again_after_a_crash_is_a_new_run(read):
    with read(2 * (HEAD + "[ RUN      ] A.b\n") + PASSED) as workspace:
        assert statuses(workspace) == [("A.b", "crashed"), ("A.b", "passed")]


def test_the_child_of_a_death_test_starts_no_test(read):
    with read(HEAD + "[ RUN      ] A.b\n[  DEATH   ] [ RUN      ] C.d\n" + PASSED) as workspace:
        assert statuses(workspace) == [("A.b", "passed")]


def test_a_time_after_the_closing_list_does_not_make_it_a_result(read):
    with read(failed("I/P.v/0, where GetParam() = 4") + "uploaded (12 ms)\n") as workspace:
        assert statuses(workspace) == [("I/P.v/0", "failed")]
        assert not workspace.overview().warnings


def test_a_failed_test_whose_teardown_fails_is_one_row(read):
    name = "test_a (m.C.test_a)"
    end = report("ERROR", name) + report("FAIL", name) + DASHES + "Ran 1 test in 0.1s\n\nFAILED (failures=1, errors=1)"
    for progress, expected in (
        (f"{name} ... FAIL\n{name} ... ERROR\n\n", name),
        ("[ RUN      ] C.test_a\n[  FAILED  ] C.test_a\n[  FAILED  ] C.test_a\n", "C.test_a"),
    ):
        with read(progress + end) as workspace:
            assert statuses(workspace) == [(expected, "error")]
            assert not workspace.overview().warnings


def test_a_skipped_class_does_not_take_the_verdict_of_the_test_before(read):
    progress = "test_a (m.C) ... loading\nok\nskipped 'no GPU'\ntest_b (m.E) ... ok\nskipped 'no GPU'\n\n"
    with read(progress + DASHES + "Ran 2 tests in 0.1s\n\nOK (skipped=2)\n") as workspace:
        assert statuses(workspace) == [("test_a (m.C)", "passed"), ("test_b (m.E)", "passed")]
        assert not workspace.overview().warnings


def test_output_before_the_totals_does_not_hide_them(read):
    end = DASHES + "Ran 1 test in 0.1s\nclosing the pool\n\nFAILED (errors=1)\n"
    with read("test_a (m.C) ... ERROR\n\n" + report("ERROR", "test_a (m.C)") + end) as workspace:
        assert statuses(workspace) == [("test_a (m.C)", "error")]
        assert not workspace.overview().warnings


def entry(passes, inner):
    output = (HEAD + "[ RUN      ] A.b\n" + PASSED if passes else failed("A.b")) if inner else ""
    return f"    Start 1: A.b\n    Test #1: A.b ....{'   Passed' if passes else '***Failed'}    0.00 sec\n{output}"


@pytest.mark.parametrize("inner", [False, True], ids=["script", "gtest"])
@pytest.mark.parametrize("ends_well", [False, True], ids=["until-fail", "until-pass"])
def test_only_a_later_pass_makes_a_ctest_failure_good(read, inner, ends_well):
    end = f"\n{100 * ends_well}% tests passed, {1 - ends_well} tests failed out of 1\n"
    with read("Test project /b\n" + entry(not ends_well, inner) + entry(ends_well, inner) + end) as workspace:
        [failure] = workspace.failures()
        assert (failure.retries, failure.made_good) == ("flaky", ends_well)


def absl_pass(name):
    return f"[ RUN      ] {name}\n[       OK ] {name}\n"


@pytest.mark.parametrize("bulk", [True, False])
@pytest.mark.parametrize("form", [bytes, flatten], ids=["lines", "flat"])
def test_untimed_passes_keep_their_whole_names_in_a_series(form, bulk, tmp_path):
    names = [*(f"A.test_{n}" for n in range(200)), "A.test_b0 (1, 'x y')", "A.test_c", "A.test_cd", "A.test_e"]
    text = "Running tests under Python 3.11.7: python\n" + "".join(map(absl_pass, names))
    (tmp_path / "log").write_bytes(form(f"{text}{DASHES}Ran {len(names)} tests in 0.1s\n\nOK\n".encode()))
    with loaded(tmp_path / "log", tuning=Tuning(bulk=bulk)) as workspace:
        assert statuses(workspace) == [(name, "passed") for name in names]
        assert not workspace.overview().warnings
