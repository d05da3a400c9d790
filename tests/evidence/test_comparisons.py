import pytest

from explorer.evidence.comparisons import read_comparisons
from explorer.evidence.symptom import sketch
from tests.evidence.texts import flat, googletest, stack, traceback

EQUALITY = "Expected equality of these values:\n"
FILECHECK = """\
a.ll:1:8: error: CHECK: expected string not found in input
; CHECK: call void @runtime_of_the_host_FastMatMul
         ^
<stdin>:1:1: note: scanning from here
; ModuleID = 'm'
^
<stdin>:2:1: note: possible intended match here
define void @entry() {
^
Input was:
<<<<<<
           1: ; ModuleID = 'm'
check:1'0     X~~~~~~~~~~~~~~~ error: no match found
           2: define void @entry() {
check:1'0     ~~~~~~~~~~~~~~~~~~~~~~
           3: 7:
           4:  call void @runtime_of_the_host_SlowMatMul(ptr %0)
check:1'0     ~~~~~~~~~~~~~~~~~~~~~~
           5: }
>>>>>>
"""


def pytest_report(code, message):
    return f"a.py:3: in test_a\n    {code}\nE   {message}\n"


@pytest.mark.parametrize("form", [str, flat], ids=["intact", "flat"])
@pytest.mark.parametrize(
    ("text", "sides"),
    [
        (googletest(EQUALITY + "  n * 2\n    Which is: 4\n  8\nwhy it matters"), ("n * 2", "8", "4", "8")),
        (googletest(EQUALITY + '  "a b"\n  name()\n    Which is: "a c"'), ('"a b"', "name()", '"a b"', '"a c"')),
        (
            googletest(EQUALITY + "  a\n    Which is: { 1, 2 }\n  b\n    Which is: { 1 }"),
            ("a", "b", "{ 1, 2 }", "{ 1 }"),
        ),
        (googletest("Expected: (a) < (b), actual: 2 vs 1"), ("a", "b", "2", "1")),
        (googletest("Value of: n\nExpected: is equal to 3\n  Actual: 4 (of type int)"), ("n", "expected", "4", "3")),
        (
            traceback(
                "AssertionError: Lists differ: [1, 2] != [1, 3]\n\nFirst differing", "self.assertEqual(a, f(1, 2))"
            ),
            ("a", "f(1, 2)", "[1, 2]", "[1, 3]"),
        ),
        (traceback("AssertionError: 'a != b' != 'a' : why"), ("first", "second", "'a != b'", "'a'")),
        (pytest_report("assert f(x) == 4", "assert 3 == 4\nE    +  where 3 = f(1)"), ("f(x)", "4", "3", "4")),
        (
            pytest_report("assert a == b, 'why'", "AssertionError: why\nE   assert 'x y' == 'x'"),
            ("a", "b", "'x y'", "'x'"),
        ),
        (stack("absl-check"), ("rank", "dims.size()", "3", "2")),
        (
            FILECHECK,
            (
                "CHECK",
                "closest input line",
                "call void @runtime_of_the_host_FastMatMul",
                "call void @runtime_of_the_host_SlowMatMul(ptr %0)",
            ),
        ),
    ],
    ids=range(11),
)
def test_both_sides_are_read(form, text, sides):
    assert [(c.lhs_label, c.rhs_label, c.lhs, c.rhs) for c in read_comparisons(form(text))] == [sides]


@pytest.mark.parametrize(
    "text",
    [
        googletest("Value of: ok\n  Actual: false\nExpected: true"),
        pytest_report("assert x == pytest.approx(2)", "assert 1 == 2 ± 2.0e-06"),
        traceback("AssertionError: the sizes were != here"),
    ],
)
def test_other_failures_are_no_comparisons(text):
    assert read_comparisons(text) == []


def test_filecheck_outranks_the_assertion_that_ran_it():
    text = FILECHECK + googletest("Value of: matched\n  Actual: false\nExpected: true")
    assert sketch(text, "failed").title == "FileCheck: …the_host_FastMatMul"
