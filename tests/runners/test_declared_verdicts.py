"""Runs of declared runners whose verdict is not what their results alone suggest."""

import pytest

from explorer.cli.main import run
from tests.reading import loaded

RULE = "=" * 79 + "\n"
CARGO = (
    "running 2 tests\ntest a ... ok\ntest b ... {}\n\nsuccesses:\n\n---- a stdout ----\nhello\n\nsuccesses:\n    a\n"
)
CARGO_END = "\ntest result: {}. {} passed; {} failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.00s\n"
SUREFIRE = (
    "[ERROR] Tests run: 2, Failures: 1, Errors: 0, Skipped: 0, Time elapsed: 0.1 s <<< FAILURE! - in T\n"
    "[ERROR] f(T)  Time elapsed: 0.005 s  <<< FAILURE!\njava.lang.AssertionError: odd\n"
)
AUTOMAKE_TOTALS = "# TOTAL: 2\n# PASS:  1\n# SKIP:  0\n# XFAIL: 0\n# FAIL:  1\n# XPASS: 0\n# ERROR: 0\n"
VITEST_REJECTED = """ RUN  v2.1.9 /project

 ✓ un.test.js (1 test) 55ms

⎯⎯⎯⎯⎯⎯ Unhandled Errors ⎯⎯⎯⎯⎯⎯

Vitest caught 1 unhandled error during the test run.

⎯⎯⎯⎯ Unhandled Rejection ⎯⎯⎯⎯⎯
Error: late boom
⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯

 Test Files  1 passed (1)
      Tests  1 passed (1)
     Errors  1 error
"""
JEST_UNCOVERED = """PASS ./cov.test.js
Jest: "global" coverage threshold for lines (100%) not met: 50%
Test Suites: 1 passed, 1 total
Tests:       1 passed, 1 total
"""
PROVE_BUFFERED = """#   Failed test 'gemm'
#          got: '1'
t/a.t ..
1..1
not ok 1 - gemm
Dubious, test returned 1 (wstat 256, 0x100)
no device at t/b.t line 1.
t/b.t ..
Dubious, test returned 255 (wstat 65280, 0xff00)
Result: FAIL
""".replace("..\n", ".. \n")


def doctest(text, failed):
    totals = f"[doctest] test cases: 1 | {1 - failed} passed | {failed} failed | 0 skipped\n"
    return f"{RULE}d.cpp:9:\nTEST CASE:  a\n\n{text}\n\n{RULE}{totals}"


def catch2(totals):
    head = f"c is a Catch v2.13.10 host application.\n\n{'-' * 79}\na\n{'-' * 79}\nc.cpp:7\n{'.' * 79}\n\n"
    return f"{head}c.cpp:7: FAILED:\n  CHECK( 1==2 )\n\n{RULE}test cases: 1 | 1 {totals}\n"


LOGS = {
    "cargo shows a pass's output": (CARGO.format("ok") + CARGO_END.format("ok", 2, 0), 0, []),
    "cargo shows it beside a failure": (
        CARGO.format("FAILED") + "\nfailures:\n\n---- b stdout ----\nError: odd\n" + CARGO_END.format("FAILED", 1, 1),
        1,
        [("b", "odd")],
    ),
    "cargo dies among dots": (
        "running 4 tests\n..error: test failed, to rerun pass `--lib`\n\nCaused by:\n"
        "  process didn't exit successfully: `deps/a --quiet` (signal: 6, SIGABRT: process abort signal)\n",
        1,
        [(None, "SIGABRT")],
    ),
    "doctest may fail": (
        doctest("d.cpp:9: ERROR: CHECK( 1==2 ) is NOT correct!\n\nAllowed to fail so marking it as not failed", 0),
        0,
        [],
    ),
    "doctest should fail": (doctest("Should have failed but didn't! Marking it as failed!", 1), 1, [("a", "Should")]),
    "doctest is slow": (doctest("Test case exceeded time limit of 0.010000!", 1), 1, [("a", "time limit")]),
    "Catch2 expects it": (catch2("failed as expected"), 0, []),
    "Catch2 does not": (catch2("failed"), 1, [("a", "CHECK")]),
    "Surefire is quiet": (
        f"{SUREFIRE}[ERROR] Tests run: 2, Failures: 1, Errors: 0, Skipped: 0\n",
        1,
        [("f(T)", "odd")],
    ),
    "Surefire retries": (
        f"{SUREFIRE}[WARNING] Tests run: 2, Failures: 0, Errors: 0, Skipped: 0, Flakes: 1\n",
        0,
        [("f(T)", "odd")],
    ),
    "Maven's fork dies": (
        "[ERROR] Failed to execute goal surefire:test on project b: There are test failures.\n"
        "[ERROR] SurefireBooterForkException: The forked VM terminated\n"
        "[ERROR] For more information about the errors and possible solutions, please read the following articles:\n",
        1,
        [(None, "forked VM")],
    ),
    "TAP has no names": ("ok 1\nBail out!  no db\n", 1, [(None, "Bail out")]),
    "TAP dies last": ("1..1\nok 1 - a\n# Looks like your test exited with 255 just after 1.\n", 1, [(None, "255")]),
    "TAP runs too many": ("1..1\nok 1\nok 2\n# Looks like you planned 1 test but ran 2.\n", 1, [(None, "planned")]),
    "DejaGnu is surprised": (
        "Schedule of variations:\nXPASS: b\n\n\t\t=== x Summary ===\n\n# of unexpected successes\t1\n",
        2,
        [],
    ),
    "Automake repeats its logs": (
        f"make  check-TESTS\nPASS: a.test\nFAIL: b.test\n{AUTOMAKE_TOTALS}\n"
        "FAIL: b\n=======\n\nok 1 - opens\nno fixture\n"
        f"FAIL b.test (exit status: 1)\n\n{RULE}Testsuite summary for x 1\n{RULE}{AUTOMAKE_TOTALS}",
        1,
        [("b.test", "no fixture")],
    ),
    "Vitest prints an error once": (
        " RUN  v2.1.9 /p\n FAIL  a.test.js > one\n FAIL  a.test.js > two\nError: same\n\n⎯⎯⎯⎯⎯⎯[1/2]⎯\n\n"
        " Test Files  1 failed (1)\n      Tests  2 failed (2)\n",
        1,
        [("a.test.js > one", "Error: same"), ("a.test.js > two", "Error: same")],
    ),
    "Vitest has an unhandled error": (VITEST_REJECTED, 1, [(None, "late boom")]),
    "prove is buffered": (
        PROVE_BUFFERED,
        1,
        [("gemm", "got: '1'"), ("t/a.t", "test returned 1"), ("t/b.t", "no device")],
    ),
    "Jest misses its coverage": (JEST_UNCOVERED, 1, [(None, "not met")]),
    "Jest exits": ('  ●  process.exit called with "1"\n', 1, [(None, "process.exit")]),
    "mocha cannot load": (" Exception during run: Error: Cannot find module 'x'\n", 1, [(None, "Cannot find")]),
}


@pytest.mark.parametrize(("text", "status", "wanted"), LOGS.values(), ids=LOGS)
def test_the_verdict_is_the_runners_own(text, status, wanted, tmp_path):
    (log := tmp_path / "test.log").write_text(text)
    with loaded(log) as workspace:
        found = [(row.test, row.message) for row in workspace.failures()]
        assert workspace.overview().failures == len(wanted)
    assert [test for test, _ in found] == [test for test, _ in wanted]
    assert all(words in message for (_, words), (_, message) in zip(wanted, found, strict=True))
    assert run(["summary", str(log), "--check"]) == status
