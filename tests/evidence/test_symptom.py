import re

import pytest

from explorer.evidence.comparisons import read_comparisons
from explorer.evidence.symptom import OPENERS, read_message, sketch
from explorer.evidence.traces import READERS, read_traces
from tests.evidence.texts import STACKS, flat, googletest, reported, stack, traceback
from tests.support import CASES

STATUSES = ("failed", "crashed", "timeout", "build_failed")
NUMPY = (
    "AssertionError: \nArrays are not equal\n\nMismatched elements: 1 / 2 (50%)\nMax absolute difference: 1\n"
    "Max relative difference: 0.5\n x: array([1, {}])\n y: array([1, 2])"
)


def symptom(text, status="failed"):
    found = sketch(text, status)
    assert found == sketch(flat(text), status)
    return found


def raised(last, **frame):
    return symptom(reported(traceback(last, **frame)))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("ValueError: shapes (2, 3) and (4,) differ", "ValueError: shapes (1, 2, 3, 4) and (5, 6) differ"),
        ("OSError: cannot open /a/b.txt", "OSError: cannot open C:\\data\\c.bin"),
        ("RuntimeError: <a.B object at 0x7f00aa> is closed", "RuntimeError: <a.B object at 0x7f11bb> is closed"),
        ("KeyError: 'left'", "KeyError: 'right'"),
        ("TypeError: no kernel for float16 in test_a", "TypeError: no kernel for int8 in test_b"),
        ("ValueError: loss is -1.5e-3", "ValueError: loss is nan"),
        (
            "ImportError: cannot import name 'x' from 'a' (/1/a.py)",
            "ImportError: cannot import name 'x' from 'a' (/2/a.py)",
        ),
    ],
)
def test_values_do_not_split_a_group(one, other):
    assert raised(one)[:4] == raised(other)[:4]
    assert raised(one).message != raised(other).message


def test_different_symptoms_stay_apart():
    found = [
        raised("ValueError: bad shape"),
        raised("TypeError: bad shape"),
        raised("ValueError: bad dtype"),
        raised("ModuleNotFoundError: No module named 'a'"),
        raised("ModuleNotFoundError: No module named 'b'"),
        raised("KeyError: 'k'", function="load"),
        raised("KeyError: 'k'", function="save"),
        raised("AssertionError: 1 != 2", code="self.assertEqual(rank, 2)"),
        raised("AssertionError: 1 != 2", code="self.assertEqual(size, 2)"),
        raised("AssertionError: 1 != 2", code="self.assertEqual(size, 2)", file="/srv/other.py"),
        symptom(stack("glog"), "crashed"),
        symptom(stack("glog").replace("SIGSEGV", "SIGBUS"), "crashed"),
        symptom(stack("glog").replace("Get", "Put"), "crashed"),
    ]
    assert len({each.signature for each in found}) == len(found)


def test_the_digest_is_blind_to_what_every_retry_changes():
    def digest(address, time, name, pid):
        return raised(f"OSError: <F at {address}> at 2025-01-01 {time} lost /tmp/{name}/x in pid {pid}").digest

    assert digest("0x7f00aa", "10:00:01", "tmpab", 4001) == digest("0x7f11bb", "10:00:09", "tmpcd", 4777)


@pytest.mark.parametrize("form", ["{} != 2", "0x{}0 != 0x20", "1.0000{} != 1.0", "170000000{} != 0"])
def test_the_digest_sees_compared_numbers(form):
    assert raised("AssertionError: " + form.format(3)).digest != raised("AssertionError: " + form.format(4)).digest


@pytest.mark.parametrize("last", [NUMPY, "AssertionError: {} != 2"])
def test_the_digest_covers_every_subtest(last):
    one, other = (symptom(reported(traceback(last.format(3))) + reported(traceback(last.format(n)))) for n in (4, 5))
    assert one.signature == other.signature
    assert one.digest != other.digest


def test_the_runners_report_outranks_what_was_logged():
    logged = traceback(NUMPY.format(3)) + stack("ubsan")
    assert symptom(logged + reported(traceback("OSError: disk full"))).title == "OSError: disk full"
    report = "a.py:3: in test_a\n    f()\nE   OSError: disk full\n------- Captured stderr call -------\n"
    assert symptom(report + logged).title == "OSError: disk full"


def test_a_crash_outranks_earlier_evidence():
    earlier = googletest("Failed\nno device") + "\n" + traceback("OSError: retrying")
    assert symptom(earlier + stack("glog"), "crashed").title == "SIGSEGV in store::Page::Get"
    assert symptom(earlier, "timeout") is None


def test_an_exception_at_shutdown_does_not_hide_the_fatal_one():
    text = traceback("OSError: disk full") + "Exception ignored in: <function A.__del__>\n" + traceback("KeyError: 1")
    assert symptom(text, "error").title == "OSError: disk full"


@pytest.mark.parametrize(
    "line",
    [
        "2023-01-25 03:23:10.604387: E tsl/registry.cc:81] Cannot register 2 metrics",
        "E0125 03:20:32.195775 281 a.py:23] Check failed: not fatal",
        "ERROR:root:ValueError: logged only",
        "FAILED test_a.py::test_b",
    ],
)
def test_a_log_line_is_no_evidence(line):
    assert symptom(line) is None
    assert read_traces(line) == []


def test_a_summary_line_gives_a_symptom_and_no_trace():
    line = "FAILED a.py::test_b[x - y] - TypeError: unsupported dtype uint4"
    assert symptom(line).message == "TypeError: unsupported dtype uint4"
    assert read_traces(line) == []


@pytest.mark.parametrize(
    ("body", "title"),
    [
        ("Expected equality of these values:\n  size()\n    Which is: 3\n  4", "EXPECT_EQ: size()"),
        ("Expected equality of these values:\n  4\n  size()\n    Which is: 3", "EXPECT_EQ: size()"),
        ("Value of: ok(3)\n  Actual: false\nExpected: true", "Value of: ok(…)"),
        ("Expected: (a) < (b), actual: 2 vs 1", "Expected: (a) < (b)"),
        ('C++ exception with description "no plan 7" thrown in the test body.', "C++ exception: no plan …"),
        ("Death test: f()\n    Result: failed to die.\n Error msg:", "Death test: failed to die"),
        ("Actual function call count doesn't match EXPECT_CALL(db, Open(_))...", "Mock call missing: Open"),
        ("Unexpected mock function call - returning.\n    Function call: Get(1)", "Unexpected mock call: Get"),
        ("Failed", "Failed in a_test.cc"),
    ],
)
def test_googletest_failures(body, title):
    assert symptom(googletest(body, "Failed\nlater")).title == title
    assert symptom(f"D:\\src\\a_test.cc(10): error: {body}\n").title == title


@pytest.mark.parametrize(
    ("output", "title"),
    [
        ("a.cc:2:10: error: ‘n’ was not declared in this scope\n    2 |  n;\n", "… was not declared in this scope"),
        ("a.cc:1:10: fatal error: zlib.h: No such file or directory\ncompilation terminated.", "zlib.h not found"),
        ("a.cc(3): error C2065: 'n': undeclared identifier", "…: undeclared identifier"),
        (
            "a.o: a.cc:(.text+0x5): undefined reference to `f(int)'\ncollect2: error: ld returned 1",
            "undefined reference to f",
        ),
        ("ld.lld: error: undefined symbol: k::f(int)\n>>> referenced by a.cc", "undefined symbol: k::f"),
        ("", "Compiling … failed"),
    ],
)
def test_build_errors(output, title):
    text = f"ERROR: /w/BUILD:3:14: Compiling p/a.cc failed: (Exit 1): gcc failed: error executing command gcc\n{output}"
    assert symptom(text, "build_failed").title == f"Build error: {title}"


def test_the_message_keeps_its_lines_and_leaves_arrays_out():
    message = read_message(reported(traceback(NUMPY.format(3))), "failed")
    assert message.endswith("(50%)\nMax absolute difference: 1\nMax relative difference: 0.5")
    long = read_message(traceback("ValueError: " + "word " * 100_000), "error")
    assert len(long) < 6100
    assert long.endswith("(the log has more)")


@pytest.mark.parametrize("case", sorted(CASES.glob("*/*/log")), ids=lambda path: path.parent.name)
def test_flattening_changes_no_symptom(case):
    for path in sorted(path for path in case.rglob("*") if path.suffix in (".log", ".txt")):
        text = re.sub(r"\x1b\[[\d;]*m", "", path.read_text(errors="replace"))
        for piece in re.split(r"(?m)^(?=\[ RUN|_{3,} |={20,})", text):
            for status in STATUSES:
                assert sketch(piece, status) == sketch(flat(piece), status)


@pytest.mark.parametrize("path", sorted(STACKS.glob("*.txt")), ids=lambda path: path.stem)
def test_any_prefix_of_a_crash_is_read(path):
    text = path.read_text()
    most = len(read_traces(text))
    for end in range(0, len(text), 13):
        assert len(read_traces(text[:end])) <= most
        symptom(text[:end], "crashed")


@pytest.mark.parametrize("marker", sorted({*READERS, *OPENERS, 'File "a", line 1, in f ', "E ", "a.cc:1: Failure "}))
def test_a_flood_of_one_marker_gives_a_bounded_answer(marker):
    text = marker * 3000
    assert len(read_message(text, "failed") or "") < 7000
    assert len(read_comparisons(text)) == 0


def test_output_after_a_bare_exception_is_not_its_message():
    assert symptom(traceback("AssertionError\nmake: stopping", "assert ready"), "error").title == "assert ready"


def test_a_huge_array_is_abridged_and_what_follows_it_is_kept():
    text = traceback("ValueError: [" + "1.5, " * 100_000 + "9]") + traceback("OSError: later")
    first, second = read_traces(text)
    assert len(first.message) < 40_000
    assert "numbers left out" in first.message
    assert first.message.endswith("9]")
    assert second.error == "OSError"


def by_pytest(*lines):
    error = "AssertionError" if lines[0].startswith("assert") else lines[0].partition(":")[0]
    return "____ test_a ____\n" + "".join(f"E   {line}\n" for line in lines) + f"\nt.py:4: {error}\n"


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (["ValueError: bad rank"], ["ValueError: bad rank", "Falsifying example: test_x(", "    x=6,", ")"]),
        (["ValueError: bad rank"], ["ValueError: bad rank", "Failing test case: test_z(", "    rank=6,", ")"]),
        (["assert 'cpu' == 'cuda'", "", "  - cuda", "  + cpu"], ["assert 'tpu' == 'gpu'", "", "  - gpu", "  + tpu"]),
    ],
)
def test_what_only_shows_the_values_does_not_split_a_group(one, other):
    assert symptom(by_pytest(*one)).signature == symptom(by_pytest(*other)).signature


def test_a_doctest_that_raises_goes_by_what_it_raised():
    raised = traceback("ZeroDivisionError: division by zero")
    text = f"____ [doctest] m.a ____\n003 >>> 1/0\nUNEXPECTED EXCEPTION: x\n{raised}/w/m.py:3: UnexpectedException\n"
    assert symptom(text).title == "ZeroDivisionError: division by zero"


@pytest.mark.parametrize(("obtained", "kind"), [("0.5", "assertion"), ("0.5000004", "assertion"), ("0.6", "mismatch")])
def test_an_approx_that_held_is_no_mismatch(obtained, kind):
    explained = ("comparison failed", f"Obtained: {obtained}", "Expected: 0.5 ± 5.0e-07 and 3 == 4)")
    assert symptom(by_pytest(f"assert ({obtained} == 0.5 ± 5.0e-07", "", *explained)).kind == kind


def test_values_inside_an_explanation_are_not_the_compared_ones():
    where = " +  where np.False_ = <built-in method all>()", " +    where <all> = array([0., ...) == array([1., ...)"
    assert read_comparisons(by_pytest("assert np.False_", *where)) == []


def test_gdb_finds_its_thread_when_the_line_that_numbers_it_is_cut():
    text = (
        "a received signal SIGSEGV, Segmentation fault.\n[Switching to Thread 0x7f02 (LWP 7)]\n"
        'Thread 2 (Thread 0x7f02 (LWP 7) "a"):\n#0  load (s="a (b) at x.cc:3") at a.cc:5\n'
        'Thread 1 (Thread 0x7f01 (LWP 6) "a"):\n#0  wait () at a.cc:8\n#1  main () at a.cc:9\n'
    )
    assert symptom(text, "crashed").title == "SIGSEGV in load"
    assert [(frame.file, frame.line) for frame in read_traces(text)[0].frames] == [("a.cc", 5)]


def test_a_directive_with_no_pattern_has_no_closest_line():
    text = "a.ll:2:3: error: CHECK-EMPTY: is not on the line after the previous match\n; CHECK-EMPTY:\n    ^\n"
    assert read_comparisons(text + "<stdin>:4:1: note: 'next' match was here\n\n^\n") == []
