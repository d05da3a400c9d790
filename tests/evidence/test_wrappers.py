"""The reason inside a wrapper names the group, and a pasted fragment is read for what it holds."""

import pytest

from explorer.evidence.symptom import read_message, sketch
from tests.evidence.texts import flat, reported, traceback
from tests.reading import loaded

CAUSE = "\nThe above exception was the direct cause of the following exception:\n\n"
KERNEL = "triton.compiler.errors.CompilationError: at 2:8:\ndef add(x, y):\n    z = x ^ half(y)\n            ^"
TVM = (
    "tvm._ffi.base.TVMError: Traceback (most recent call last):\n  1: tvm::Pass::operator()() const\n"
    '  0: tvm::Widen()\n  File "/src/widen.cc", line 174\nTVMError: '
)
RULE = "-" * 63
BANNER = (
    f"\n{RULE}\nAn error occurred during the execution of TVM.\n"
    f"For more information, please see: https://tvm.apache.org/docs/errors.html\n{RULE}\n  "
)


@pytest.mark.parametrize("form", [str, flat], ids=["intact", "flat"])
@pytest.mark.parametrize(
    ("text", "title"),
    [
        (
            traceback("IndexError: no such axis")
            + CAUSE
            + traceback("Exception: Caused by reference input at index 2:"),
            "IndexError: no such axis",
        ),
        (traceback(f"{KERNEL}\nNameError('half is not defined')"), "CompilationError: half is not defined"),
        (traceback(f"{KERNEL}\nshapes do not match"), "CompilationError: shapes do not match"),
        (traceback("ValueError: not a power of two") + CAUSE + traceback(KERNEL), "ValueError: not a power of two"),
        (traceback(f"{TVM}Check failed: n == 0 (2 vs. 0) : odd lanes"), "TVMError: Check failed: n == …: odd lanes"),
        (traceback(f"{TVM}{BANNER}Check failed: (ok) is false"), "TVMError: Check failed: (ok) is false"),
        (
            traceback("torch._dynamo.exc.BackendCompilerFailed: backend='inductor' raised:\nKeyError: no lowering"),
            "BackendCompilerFailed: KeyError: no lowering",
        ),
    ],
)
def test_the_reason_inside_names_the_group(text, title, form):
    assert sketch(form(reported(text)), "error").title == title


def test_a_message_gives_the_reason_and_then_the_kernel():
    message = read_message(traceback(f"{KERNEL}\nshapes do not match"), "error")
    assert message.startswith("CompilationError: shapes do not match\n")
    assert "z = x ^ half(y)" in message


def titles(tmp_path, text):
    (tmp_path / "a.log").write_text(text)
    with loaded(tmp_path / "a.log") as workspace:
        return [failure.group.title for failure in workspace.failures()]


def test_the_frames_of_tvm_are_not_a_second_traceback(tmp_path):
    assert titles(tmp_path, traceback(f"{TVM}odd lanes")) == ["TVMError: odd lanes"]


def test_a_stack_dump_takes_only_its_own_reason(tmp_path):
    dump = "PLEASE submit a bug report\nStack dump:\n0.\tProgram arguments: opt a.ll\n #0 0x1 fold(int) /a/f.cpp:3:1\n"
    text = f"+ opt a.ll\nodd width\nUNREACHABLE executed at /a/b.cpp:9!\n{dump}+ opt b.ll\n{dump}"
    assert titles(tmp_path, text) == ["UNREACHABLE: odd width", "Crash in fold"]


def test_lines_left_by_grep_are_one_failure_each(tmp_path):
    text = "E   ValueError: no layout\nE   OSError: the store is down\nE   try again\nany idea why?\n"
    assert titles(tmp_path, text) == ["ValueError: no layout", "OSError: the store is down try again"]


def test_a_letter_e_in_other_output_is_no_report(tmp_path):
    assert titles(tmp_path, "NAME   ValueError: 3\nE   is the fifth letter\n") == []
