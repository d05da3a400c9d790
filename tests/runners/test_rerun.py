import re
import shlex
import subprocess
import sys
from fnmatch import fnmatchcase

import pytest

from explorer.runners.registry import runner_named
from explorer.runners.rerun import rerun
from explorer.scan.runner import Subject


def command_for(test, runner, target=None, status="failed", outermost=None, **more):
    around = runner_named(outermost or ("bazel" if target else runner))
    return rerun(Subject(test, status, target, **more), runner_named(runner), around)


@pytest.mark.parametrize(
    ("runner", "test", "tail"),
    [
        ("gtest", "P/Suite.Case/3", " --test_filter=P/Suite.Case/3"),
        ("gtest", "Suite.a-b:c", " --test_filter='Suite.a?b?c'"),
        ("absltest", "T.test_p0 (1, 'a b')", " --test_filter=T.test_p0"),
        ("unittest", "test_a (__main__.T.test_a)", " --test_filter=T.test_a"),
        ("unittest", "setUpClass (__main__.T)", " --test_filter=T"),
        ("unittest", "setUpModule (__main__)", ""),
        ("pytest", "a/b.py::T::test_x[1::2]", " --test_filter=test_x"),
        ("junit", "pkg/binary_shard_1/2", ""),
        ("gtest", "Suite.\x1b[2J", ""),
        ("bazel", None, ""),
    ],
)
def test_under_bazel(runner, test, tail):
    assert command_for(test, runner, target="//p:t") == "bazel test //p:t" + tail


def test_a_target_that_was_not_built():
    assert command_for(None, "bazel", target="@r//p:t", status="build_failed") == "bazel build @r//p:t"


@pytest.mark.parametrize(
    ("runner", "test", "command"),
    [
        ("unittest", "test_a (mod.T)", "python -m unittest mod.T.test_a"),
        ("unittest", "test_a (mod.T.test_a)", "python -m unittest mod.T.test_a"),
        ("unittest", "setUpClass (mod.T)", "python -m unittest mod.T"),
        ("unittest", "pkg.m (unittest.loader._FailedTest.pkg.m)", "python -m unittest pkg.m"),
        ("unittest", "test_a (__main__.T)", None),
        ("unittest", "mod.test_f", "nosetests mod:test_f"),
        ("unittest", "pkg.mod.T.test_a", "nosetests pkg.mod:T.test_a"),
        ("unittest", "pkg.mod.test_f(1, 2)", "nosetests pkg.mod:test_f"),
        ("pytest", "t/a.py::test_x[a b]", "pytest 't/a.py::test_x[a b]'"),
        ("pytest", "-p.py::test_x", "pytest ./-p.py::test_x"),
        ("pytest", "T.test_x[3]", "pytest -k 'T and test_x'"),
        ("pytest", "--help", None),
        ("ctest", "-a.b+", r"ctest --output-on-failure -R '^-a\.b\+$'"),
        ("lit", "S :: a/b.ll", r"lit -v --filter='^S :: a/b\.ll$' ."),
        ("gtest", "Suite.Case", None),
        ("absltest", "T.test_a", None),
        ("junit", "T.test_a", None),
        ("results", "a.b", None),
        ("text", None, None),
    ],
)
def test_on_its_own(runner, test, command):
    assert command_for(test, runner) == command


def test_googletest_inside_ctest_is_filtered_through_the_environment():
    assert (
        command_for("Suite.Case", "gtest", outermost="ctest") == "env GTEST_FILTER=Suite.Case ctest --output-on-failure"
    )


def test_a_label_that_looks_like_an_option_gives_no_command():
    assert command_for("Suite.Case", "gtest", target="--config=x") is None


def test_the_pattern_matches_only_the_name():
    name = r"a(b)[c]{2}|d*.$(e) 'f' \g"
    pattern = shlex.split(command_for(name, "ctest"))[-1]
    assert re.search(pattern, name)
    assert not re.search(pattern, name + "x")


def test_the_real_pytest_runs_just_that_test(tmp_path):
    (tmp_path / "-test_a.py").write_text(
        "import pytest\n@pytest.mark.parametrize('v', ['a $(b)', 'c'])\ndef test_x(v):\n    assert v == 'c'\n"
    )
    command = command_for("-test_a.py::test_x[a $(b)]", "pytest")
    done = subprocess.run(f"{shlex.quote(sys.executable)} -m {command}", shell=True, cwd=tmp_path, capture_output=True)
    assert b"= 1 failed in" in done.stdout


@pytest.mark.parametrize(
    ("test", "chosen"),
    [
        ("T.test_w0 (1)", "T.test_w0"),
        ("T.test_w1 (None)", "T.test_w1"),
        ("test_w1 (2, 'a') (__main__.T)", "T.test_w1"),
        ("T.test_m_3 rows", "T.test_m_3 rows"),
        ("test_m_3 rows (__main__.T)", "T.test_m_3 rows"),
        ("T.test_f32[2,3]", "T.test_f32[2,3]"),
        ("T.test_it's", "T.test_it's"),
    ],
)
def test_an_absltest_filter_selects_just_that_case(test, chosen):
    names = ["T.test_w0", "T.test_w1", "T.test_w10", "T.test_m_3 rows", "T.test_m_3 columns", "T.test_it's"]
    names += ["T.test_f32[2,3]", "T.test_f32[4]"]
    [glob] = shlex.split(shlex.split(command_for(test, "absltest", "//p:t"))[-1].partition("=")[2])
    assert [name for name in names if fnmatchcase(f"__main__.{name}", glob if "*" in glob else f"*{glob}*")] == [chosen]


@pytest.mark.parametrize("test", ["lengths.py::lengths.double", "lengths.py::lengths"])
def test_the_real_pytest_runs_a_doctest(tmp_path, test):
    (tmp_path / "lengths.py").write_text('""">>> 1\n2"""\ndef double():\n    """>>> 1\n    2"""\n')
    command = command_for(test, "pytest", text="____ [doctest] lengths ____")
    done = subprocess.run(f"{shlex.quote(sys.executable)} -m {command}", shell=True, cwd=tmp_path, capture_output=True)
    assert b"= 1 failed in" in done.stdout


def test_unittest_cannot_name_a_doctest():
    text = "FAIL: double (pkg.lengths)\nDoctest: pkg.lengths.double\n"
    assert command_for("double (pkg.lengths)", "unittest", text=text) is None
    assert command_for("double (pkg.lengths)", "unittest", "//p:t", text=text) == "bazel test //p:t"
