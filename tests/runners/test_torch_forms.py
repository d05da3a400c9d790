"""What PyTorch's launchers, workers and test base class print around a failure."""

import pytest

from explorer.analysis.elements import elements
from explorer.analysis.tolerance import advice
from tests.evidence.texts import reported, traceback
from tests.reading import loaded, statuses

END = f"{'-' * 70}\nRan 1 test in 0.1s\n\nFAILED (errors=1)\n"


def failed(last):
    return f"{'=' * 70}\n{reported(traceback(last)).replace('(m.T)', '(__main__.T)')}{END}"


def only(workspace):
    (failure,) = workspace.failures()
    return workspace.detail(failure)


@pytest.mark.parametrize("stamp", ["", "2026-03-04T05:06:07.1Z "])
def test_ranks_that_share_a_line_keep_their_own_verdicts(stamp, tmp_path):
    lines = [
        "[default0]:=== test session starts ===",
        "[default1]:=== test session starts ===",
        "[default0]:t.py::test_a [default1]:t.py::test_a [default0]:PASSED [ 50%]",
        "[default0]:t.py::test_b [default1]:FAILED [ 50%]",
        "[default1]:t.py::test_b [default0]:PASSED [100%]",
        "[default0]:=== 2 passed in 0.10s ===",
        "[default1]:PASSED [100%]",
        "[default1]:=== 1 failed, 1 passed in 0.10s ===",
    ]
    data = "".join(f"{stamp}{line}\n" for line in lines).encode()
    (tmp_path / "a.log").write_bytes(data)
    with loaded(tmp_path / "a.log") as workspace:
        assert [status for _, status in statuses(workspace)] == ["passed", "passed", "failed", "passed"]
        (failure,) = workspace.failures()
        assert (failure.test, failure.stream, workspace.overview().warnings) == ("t.py::test_a", "default1", [])
        assert data.startswith(b"t.py::test_a [default0]:PASSED", failure.spans[0][0])


@pytest.mark.parametrize(
    "wrapper",
    [
        "torch.multiprocessing.spawn.ProcessRaisedException: \n\n-- Process 1 terminated with the following error:\n",
        "OSError: Caught OSError in DataLoader worker process 0.\nOriginal ",
    ],
)
@pytest.mark.parametrize("run", [failed, traceback])
def test_a_workers_error_goes_by_the_exception_that_it_quotes(read, wrapper, run):
    with read(run(wrapper + traceback("OSError: disk is full", file="/srv/worker.py"))) as workspace:
        detail = only(workspace)
        assert (detail.failure.group.title, detail.frame.file) == ("OSError: disk is full", "/srv/worker.py")
        assert [trace.frames[0].file for trace in detail.traces] == ["/srv/job.py"]


@pytest.mark.parametrize(
    ("code", "status", "title"),
    [("-11 (pid: 17)  (SIGSEGV)", "crashed", "SIGSEGV without a stack"), ("1 (pid: 17)", "error", "ChildFailedError")],
)
def test_torchrun_names_the_signal_that_ended_a_rank(read, code, status, title):
    others = "Failures:\n[1]:\n  rank      : 0 (local_rank: 0)\n  exitcode  : -15 (pid: 16)  (SIGTERM)\n"
    cause = f"Root Cause (first observed failure):\n[0]:\n  rank      : 1 (local_rank: 1)\n  exitcode  : {code}\n"
    with read(traceback("errors.ChildFailedError: ") + f"{'=' * 55}\n{others}{'-' * 55}\n{cause}") as workspace:
        failure = only(workspace).failure
        assert (failure.status, failure.group.title.startswith(title)) == (status, True)


def test_the_frames_of_a_captured_traceback_are_read(read):
    stack = (
        "Exception raised from meta at /src/Algebra.cpp:204 (most recent call first):\nC++ CapturedTraceback:\n"
        "#4 at::mm(at::Tensor const&) from ??:0\n#5 at::matmul(int) from Algebra.cpp:0\n"
        "#6 ?? from /lib/libtorch.so:695180\n#7 run from /src/run.c:79"
    )
    with read(failed(f"RuntimeError: bad shape\n{stack}")) as workspace:
        frames = [(f.function, f.file, f.line, f.module) for f in only(workspace).traces[-1].frames]
        assert frames[1:] == [
            ("at::mm(at::Tensor const&)", None, None, None),
            ("at::matmul(int)", "Algebra.cpp", None, None),
            (None, None, None, "/lib/libtorch.so"),
            ("run", "/src/run.c", 79, None),
        ]


@pytest.mark.parametrize(
    ("printed", "command"),
    [
        ("PYTORCH_TEST_WITH_SLOW=1 python test/test_a.py T.test_a",) * 2,
        ("python test_a.py T.test_a;reboot", None),
        ("LD_PRELOAD=x python test_a.py T.test_a", None),
    ],
)
def test_the_command_that_pytorch_prints_is_the_rerun_if_it_is_plain(read, printed, command):
    note = f"To execute this test, run the following from the base repo dir:\n    {printed}\n"
    with read(failed(f"RuntimeError: oops\n\n{note}")) as workspace:
        assert (only(workspace).failure.group.title, only(workspace).rerun) == ("RuntimeError: oops", command)


def test_an_attribute_that_differs_names_its_group(read):
    with read(failed("AssertionError: The values for attribute 'device' do not match: cpu != meta.")) as workspace:
        assert workspace.groups()[0].title == "Tensors differ in device"


@pytest.mark.parametrize(("subject", "advised"), [("Sparse COO indices", False), ("Tensor-likes", True)])
def test_no_tolerance_is_advised_for_sparse_indices(read, subject, advised):
    figures = "Mismatched elements: 1 / 4 (25.0%)\nGreatest absolute difference: 1 at index (1, 0)"
    with read(failed(f"AssertionError: {subject} are not equal!\n\n{figures}")) as workspace:
        assert bool(advice(elements(only(workspace).mismatches[0]))) is advised
