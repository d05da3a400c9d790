"""The fatal messages and stacks of glog and Abseil."""

import pytest

STACK = (
    "    @     0x7f1b125bbc5a  google::LogMessage::Fail()\n    @     0x561d9e072563  Tile(int)\n"
    "    @     0x7f1b1204524a  (/lib/libc.so.6+0x27249)\n"
)
ABORT = "*** SIGABRT received at time=17 on cpu 1 ***\nPC: @     0x7fac836a8eec  (unknown)  (unknown)\n"
RUNNING = "[==========] Running 1 test from 1 test suite.\n[ RUN      ] S.x\n"


def fatal(words):
    return f"F20260102 03:04:05.062442 1397 gl.cc:5] {words}\n"


@pytest.mark.parametrize("lead", ["", RUNNING], ids=["alone", "in a test"])
@pytest.mark.parametrize(
    ("text", "title", "message"),
    [
        (fatal("no tile fits") + STACK, "no tile fits", "no tile fits"),
        (fatal("no tile fits") + "*** Check failure stack trace: ***\n" + ABORT, "no tile fits", "no tile fits"),
        ("[/s/statusor.cc : 86] RAW: no value held\n" + ABORT, "no value held", "no value held"),
        (fatal("Check failed: c == 5 (2 vs. 5)") + STACK, "Check failed: c == …", "Check failed: c == 5 (2 vs. 5)"),
        (
            fatal("CHECK_STREQ failed: a == b (x vs. y)") + STACK,
            "CHECK_STREQ failed: a == b",
            "CHECK_STREQ failed: a == b (x vs. y)",
        ),
    ],
)
def test_the_fatal_line_says_why(read, lead, text, title, message):
    with read(lead + text) as workspace:
        (failure,) = workspace.failures()
        detail = workspace.detail(failure)
        assert (failure.group.title, detail.message, len(detail.traces)) == (title, message, 1)
        assert ("Tile(int)" in [frame.function for frame in detail.traces[0].frames]) == (STACK in text)


def test_a_fatal_line_that_other_output_follows_explains_no_abort(read):
    with read(RUNNING + fatal("in a child") + "I0102 03:04:06.1 7 a.cc:1] going on\n" + ABORT) as workspace:
        assert workspace.groups()[0].title == "SIGABRT"


def test_a_frame_with_only_its_library_does_not_name_the_crash(read):
    stack = "    @     0x7f9fbd27e057 (/lib/libc.so.6+0x8e056)\n    @     0x55cbb4485578 Tile(int)\n"
    with read("*** SIGSEGV (@0x0) received by PID 9 (TID 0x7f) from PID 0; stack trace: ***\n" + stack) as workspace:
        assert workspace.groups()[0].title == "SIGSEGV in Tile"


def test_brackets_in_a_checks_expression_are_not_its_values(read):
    with read(fatal("Check failed: (a) >= (b) - (0.1) (1 vs. 1.9) ") + STACK) as workspace:
        (pair,) = workspace.detail(workspace.failures()[0]).comparisons
        assert (pair.lhs_label, pair.rhs_label, pair.lhs, pair.rhs) == ("(a)", "(b) - (0.1)", "1", "1.9")


def test_a_test_that_was_only_a_dot_keeps_its_fatal_line(read):
    dump = (
        "Fatal Python error: Aborted\n\nCurrent thread 0x00007f (most recent call first):\n"
        '  File "t.py", line 5 in test_b\n  File "/v/_pytest/runner.py", line 184 in pytest_runtest_call\n'
    )
    with read(
        "=== test session starts ===\ncollected 2 items\n\nt.py .\n" + fatal("bad state") + STACK + dump
    ) as workspace:
        assert [(f.test, f.group.title) for f in workspace.failures()] == [("t.py::test_b", "bad state")]
