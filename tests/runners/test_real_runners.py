"""Runs the real runners on suites written to fail, and reads what they print."""

import shutil
import subprocess
import sys
from collections import Counter

import pytest

from explorer.export.records import failure_record
from explorer.export.wording import failed_subtests
from tests.reading import flatten, loaded, statuses

PYTEST_SUITE = """
import sys, unittest
import pytest

tries = []

def test_ok():
    print("this line says PASSED and FAILED, and is no verdict")

@pytest.mark.flaky(reruns=2)
def test_flaky():
    tries.append(1)
    assert len(tries) > 1

def test_quotes_other_runners():
    if "-s" not in sys.argv:
        print("[ RUN      ] A.b", "[  FAILED  ] A.b (1 ms)", "=== test session starts ===", sep="\\n")
        print("x.py::test_q FAILED [100%]", "=== FAILURES ===", "_" * 30 + " test_q " + "_" * 30, sep="\\n")
        print("=== 1 failed in 0.10s ===")
    raise KeyError("tile")

def test_subtests(subtests):
    for i in range(3):
        with subtests.test("m", i=i):
            assert i == 0

class Old(unittest.TestCase):
    def test_subtests(self):
        for i in range(3):
            with self.subTest(i=i):
                self.assertEqual(i, 0)

@pytest.mark.parametrize("x", ["a" * 90, "b] c", "[d", "p::q - r"])
def test_id(x):
    raise ValueError("bad")

@pytest.fixture
def broken():
    raise OSError("no device")

def test_fixture(broken):
    pass

def test_last():
    print("no newline", end="")
"""
FAILED = [
    "test_quotes_other_runners",
    "test_subtests",
    "Old::test_subtests",
    *(f"test_id[{x}]" for x in ("a" * 90, "b] c", "[d", "p::q - r")),
]
UNITTEST_SUITE = """
import unittest

class Broken(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        raise OSError("no device")
    def test_never(self):
        pass

class T(unittest.TestCase):
    def test_chatty(self):
        print("ERROR: this is only output", flush=True)
    def test_doc(self):
        "Says (a.b) what it does."
        self.fail("no")
    def test_subtests(self):
        for i in range(3):
            with self.subTest(i=i):
                self.assertEqual(1 // (2 - i), 0)
    @unittest.skip("not here")
    def test_skipped(self):
        pass
    @unittest.expectedFailure
    def test_known(self):
        self.fail()
    def test_z(self):
        pass
"""
GTEST_SUITE = r"""
#include <gtest/gtest.h>
TEST(A, Ok) { printf("no newline"); }
TEST(A, Near) { EXPECT_NEAR(1.5, 1.0, 0.1); }
TEST(A, Skips) { GTEST_SKIP(); }
TEST(A, Flaky) { static int n = 0; EXPECT_EQ(n++, 1); }
"""


def output_of(command, folder):
    quiet = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTHONUNBUFFERED": "1", "COLUMNS": "80"}
    done = subprocess.run(command, cwd=folder, env=quiet, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False)
    (folder / "run.log").write_bytes(done.stdout)
    return folder / "run.log"


def run_pytest(folder, source, options):
    (folder / "test_a.py").write_text(source)
    plugins = ["-p", "xdist.plugin", "-p", "pytest_rerunfailures", "-p", "no:cacheprovider"]
    return output_of([sys.executable, "-m", "pytest", *plugins, *options.split()], folder)


def failing(workspace):
    return Counter((failure.test, failure.status) for failure in workspace.failures())


@pytest.mark.parametrize(
    "options",
    [
        "",
        "-v",
        "-q",
        "--setup-show",
        "-v --setup-show",
        "-v -s",
        "-v --tb=line",
        "--tb=no",
        "-rA --tb=short",
        "-rN",
        "-v -n2",
        "-v --tb=native",
    ],
)
def test_pytest_in_every_style(options, tmp_path):
    log = run_pytest(tmp_path, PYTEST_SUITE, options)
    expected = Counter((f"test_a.py::{name}", "failed") for name in FAILED + ["test_flaky"] * ("-v" in options))
    expected["test_a.py::test_fixture", "error"] = 1
    (tmp_path / "flat.log").write_bytes(flatten(log.read_bytes()))
    for path in (log, tmp_path / "flat.log"):
        with loaded(path) as workspace:
            assert failing(workspace) == expected
            assert workspace.overview().warnings == []
            if "-v" in options:
                assert workspace.overview().tests["passed"] == 3
                flaky = [f.test for f in workspace.failures() if f.made_good]
                assert flaky == ["test_a.py::test_flaky"]


@pytest.mark.parametrize("options", ["", "-q", "-v", "-n1", "-v -n1"])
def test_a_crash_is_named_even_among_dots(options, tmp_path):
    log = run_pytest(
        tmp_path,
        "import ctypes, time\ndef test_a(): pass\ndef test_boom(): time.sleep(0.5); ctypes.string_at(0)\n",
        options,
    )
    with loaded(log) as workspace:
        (failure,) = workspace.failures()
        assert failure.test.endswith("test_a.py::test_boom")
        assert failure.status == "crashed"
        assert [trace.error for trace in workspace.detail(failure).traces] == ["SIGSEGV"]


@pytest.mark.parametrize("form", [bytes, flatten], ids=["lines", "flat"])
def test_one_line_reports_find_their_tests_beside_a_strict_xfail_that_has_none(form, tmp_path):
    suite = (
        "import pytest\nfrom numpy.testing import assert_allclose\n"
        "def test_a():\n    assert_allclose([1.0, 2.0], [1.0, 2.5])\n"
        "@pytest.mark.xfail(strict=True)\ndef test_b(): pass\n"
        "def test_c():\n    assert_allclose([1.0, 2.0], [3.0, 4.0])\n"
    )
    log = run_pytest(tmp_path, suite, "--tb=line")
    log.write_bytes(form(log.read_bytes()))
    with loaded(log) as workspace:
        wrong = {f.test[-6:]: [m.mismatched for m in workspace.detail(f).mismatches] for f in workspace.failures()}
        assert wrong == {"test_a": [1], "test_b": [], "test_c": [2]}


def test_a_collection_error_is_named_by_its_file(tmp_path):
    with loaded(run_pytest(tmp_path, "import not_installed\n", "")) as workspace:
        assert failing(workspace) == {("test_a.py", "error"): 1}
        assert "not_installed" in workspace.failures()[0].message


def test_junit_xml_on_its_own(tmp_path):
    run_pytest(tmp_path, "def test_ok(): pass\ndef test_b(): raise KeyError('<a & b>')\n", "--junitxml=report")
    with loaded(tmp_path / "report") as workspace:
        assert statuses(workspace) == [("test_a.test_ok", "passed"), ("test_a.test_b", "failed")]
        (trace,) = workspace.detail(workspace.failures()[0]).traces
        assert (trace.error, trace.message) == ("KeyError", "'<a & b>'")


@pytest.mark.parametrize("verbose", [True, False])
def test_unittest(verbose, tmp_path):
    (tmp_path / "test_u.py").write_text(UNITTEST_SUITE)
    log = output_of([sys.executable, "-m", "unittest", *["-v"] * verbose, "test_u"], tmp_path)
    expected = {"setUpClass": "error", "test_doc": "failed", "test_subtests": "error"}
    rest = {"test_chatty": "passed", "test_skipped": "skipped", "test_known": "xfailed", "test_z": "passed"}
    with loaded(log) as workspace:
        assert sorted((name.split()[0], status) for name, status in statuses(workspace)) == sorted(
            (expected | (rest if verbose else {})).items()
        )
        assert workspace.overview().warnings == []
        assert workspace.overview().unlisted == ({} if verbose else Counter(rest.values()))


SUBTESTS = """
import unittest
class T(unittest.TestCase):
    def test_plain(self):
        self.fail("(i=0) _")
    def test_sizes(self):
        for size in (1, 2, 3):
            with self.subTest(shape=(size, 2), k="a b"):
                self.assertEqual(size, 2)
        with self.subTest("last one"):
            self.fail()
"""


@pytest.mark.parametrize("form", [bytes, flatten], ids=["lines", "flat"])
@pytest.mark.parametrize("runner", ["unittest", "pytest"])
def test_the_subtests_that_failed_are_named(runner, form, tmp_path):
    (tmp_path / "test_a.py").write_text(SUBTESTS)
    log = output_of([sys.executable, "-m", runner, "test_a.py"], tmp_path)
    log.write_bytes(form(log.read_bytes()))
    with loaded(log) as workspace:
        plain, sizes = sorted(map(workspace.detail, workspace.failures()), key=lambda detail: detail.failure.test)
        assert not plain.subtests
        assert sizes.subtests == ["(shape=(1, 2), k='a b')", "(shape=(3, 2), k='a b')", "[last one]"]
        assert failure_record(workspace, sizes.failure)["subtests"] == sizes.subtests
        assert failed_subtests(sizes).startswith("3 failed: (shape=(1, 2), k='a b'), (shape")


@pytest.mark.parametrize("form", [bytes, flatten], ids=["lines", "flat"])
def test_a_doctest_gives_what_it_got_beside_what_it_expected(form, tmp_path):
    examples = {"f": ">>> 1\n    1\n    >>> [1.0, 2.0]\n    [1.0, 2.5]", "g": ">>> print('a')", "h": ">>> None\n    3"}
    source = "".join(f'def {name}():\n    """\n    {text}\n    """\n' for name, text in examples.items())
    log = run_pytest(tmp_path, source, "--doctest-modules")
    log.write_bytes(form(log.read_bytes()))
    with loaded(log) as workspace:
        found = [(c.lhs_label, c.lhs, c.rhs) for f in workspace.failures() for c in workspace.detail(f).comparisons]
        assert found == [("[1.0, 2.0]", "[1.0, 2.0]", "[1.0, 2.5]"), ("print('a')", "a", ""), ("None", "", "3")]


def test_gtest_in_every_mode(tmp_path):
    (tmp_path / "a.cc").write_text(GTEST_SUITE)
    build = ["g++", "a.cc", "-o", "a", "-lgtest", "-lgtest_main", "-pthread"]
    if not shutil.which("g++") or subprocess.run(build, cwd=tmp_path, capture_output=True, check=False).returncode:
        pytest.skip("g++ and GoogleTest are not installed")
    for options, near, passed in (
        ("--gtest_brief=1", 1, 0),
        ("--gtest_repeat=2", 2, 3),
        ("--gtest_print_time=0", 1, 1),
    ):
        with loaded(output_of(["./a", options], tmp_path)) as workspace:
            assert failing(workspace) == {("A.Near", "failed"): near, ("A.Flaky", "failed"): 1}
            assert workspace.overview().tests.get("passed", 0) == passed
            assert (workspace.overview().builds, workspace.overview().warnings) == (1, [])
            assert len(workspace.detail(workspace.failures()[0]).mismatches) == 1
            verdicts = {failure.test: failure.retries for failure in workspace.failures()}
            assert verdicts == (
                {"A.Near": "identical", "A.Flaky": "flaky"} if near == 2 else dict.fromkeys(verdicts, "single")
            )
