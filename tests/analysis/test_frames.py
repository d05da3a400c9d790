import os
import shutil

import pytest

from explorer.analysis import frames
from explorer.analysis.sources import source_lines
from explorer.evidence.traces import read_traces
from explorer.model.evidence import Frame, Trace
from tests.evidence.texts import stack, traceback

RUNFILES = "/h/.cache/bazel/x/sandbox/linux-sandbox/8/execroot/ws/bazel-out/k8-opt/bin/ops/a_test.runfiles/ws/ops/a.py"


@pytest.mark.parametrize(
    ("file", "short", "library"),
    [
        (RUNFILES, "ops/a.py", False),
        ("/h/execroot/ws/ops/a.cc", "ops/a.cc", False),
        ("/h/a.runfiles/pypi_numpy/site-packages/numpy/core.py", "numpy/core.py", True),
        ("/usr/lib/python3.8/unittest/case.py", "unittest/case.py", True),
        ("C:\\Python\\Lib\\site-packages\\torch\\nn.py", "torch/nn.py", True),
        ("/home/ci/work/project/tests/test_a.py", "…/project/tests/test_a.py", False),
        ("tests/test_a.py", "tests/test_a.py", False),
        ("<frozen runpy>", "<frozen runpy>", True),
    ],
)
def test_paths(file, short, library):
    assert frames.short_path(file) == short
    assert frames.is_library(Frame(file, 1, "f")) is library


@pytest.mark.parametrize(("name", "line"), [("lsan", 11), ("gdb-threads", 13), ("tensorflow", 1454), ("c10", 9)])
def test_the_own_frame_is_past_handlers_and_runtimes(name, line):
    assert frames.own_frame(read_traces(stack(name))).line == line


def demangle(name):
    return frames.demangled([Trace("native", None, None, (Frame(None, None, name),))])[0].frames[0].function


@pytest.mark.skipif(not shutil.which("c++filt"), reason="c++filt is not installed")
def test_names_are_demangled():
    assert demangle("_ZN7kernels4Conv3RunEPKfi") == "kernels::Conv::Run(float const*, int)"
    assert demangle("--help") == "--help"


def test_names_stay_readable_without_a_demangler(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert demangle("_ZN7kernels4PoolD2Ev") == "kernels::Pool::~Pool"


def test_a_path_is_mapped_onto_a_checkout(tmp_path):
    (tmp_path / "ops").mkdir()
    for name in ("ops/a.py", "a.py"):
        (tmp_path / name).write_text("".join(f"line {n}\n" for n in range(1, 10)))
    assert frames.local_path(RUNFILES, [tmp_path]) == tmp_path / "ops/a.py"
    assert frames.local_path("/venv/site-packages/numpy/a.py", [tmp_path]) is None
    assert source_lines(Frame(RUNFILES, 2, None), [tmp_path]) == [(n, f"line {n}") for n in range(1, 6)]
    assert source_lines(Frame(RUNFILES, 99, None), [tmp_path]) == []


def test_only_regular_files_are_read(tmp_path):
    os.mkfifo(tmp_path / "pipe.py")
    assert source_lines(Frame(str(tmp_path / "pipe.py"), 1, None), []) == []
    assert frames.local_path("a\0b.py", [tmp_path]) is None


def test_the_own_frame_is_not_from_a_logged_traceback():
    text = "a.py:3: in test_a\n    f()\nE   OSError: no\n----- Captured log call -----\n" + traceback("KeyError: 1")
    assert frames.own_frame(read_traces(text)).function == "test_a"
