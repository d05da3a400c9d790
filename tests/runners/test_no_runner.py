"""Reports in a log that no test runner wrote."""

MISSING = (
    "t.mlir:2:11: error: CHECK: expected string not found in input\n// CHECK: arith.mulf\n          ^\n"
    "<stdin>:1:8: note: scanning from here\nfunc @a\n       ^\n"
)
MISPLACED = (
    "t.mlir:4:16: error: CHECK-NEXT: is not on the line after the previous match\n// CHECK-NEXT: return\n"
    "               ^\n<stdin>:5:2: note: 'next' match was here\n return\n ^\n"
)
ARRAYS = (
    "Not equal to tolerance rtol=1e-07, atol=0\n\nMismatched elements: 1 / 1 (100%)\n"
    "Max absolute difference: 1.\nMax relative difference: 0.5\n x: array([1.])\n y: array([2.])\n"
)


def kinds(workspace):
    return [failure.group.kind for failure in workspace.failures()]


def test_each_error_of_filecheck_run_by_hand_is_a_failure(read):
    with read(MISSING + MISPLACED) as workspace:
        titles = [failure.group.title for failure in workspace.failures()]
        assert titles == ["FileCheck: arith.mulf", "FileCheck CHECK-NEXT: return"]


def test_a_filecheck_error_is_not_lost_in_the_mismatch_before_it(read):
    with read(ARRAYS + MISSING) as workspace:
        assert kinds(workspace) == ["mismatch", "filecheck"]


def test_a_traceback_that_quotes_filecheck_is_one_failure(read):
    with read(f'Traceback (most recent call last):\n  File "a.py", line 1, in f\nRuntimeError: {MISSING}') as workspace:
        assert kinds(workspace) == ["filecheck"]


def test_filecheck_s_words_elsewhere_are_no_report_of_its_own(read):
    with read("a.cc:3:1: error: the key was not found in input\nvalue: is not on the list\n") as workspace:
        assert [failure.group.kind for failure in workspace.failures()] == ["build"]
