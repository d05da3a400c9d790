"""`ctest -V` tags each line of a test's output, and flattening leaves the tags among the words."""

import pytest

from tests.reading import flatten, loaded, meaning
from tests.support import CASES

WRITTEN = ("ctest-msvc-expect-near", "gtest-cr-progress-bad-bytes", "lit-filecheck-and-stack-dump")
WRITTEN += ("nose-double-spaced", "xla-literal-near-and-equal", "json-escaped-newlines")


def assert_flattens(data, folder):
    (folder / "lines.log").write_bytes(data)
    (folder / "flat.log").write_bytes(flatten(data))
    with loaded(folder / "lines.log") as lines, loaded(folder / "flat.log") as flat:
        assert lines.failures()
        assert meaning(flat) == meaning(lines)


@pytest.mark.parametrize(
    "name",
    [
        "gtest-matchers",
        "gtest-asan",
        "absltest-jax",
        "unittest-py38",
        "unittest-py313",
        "pytest-verbose-outcomes",
        "pytest-native",
    ],
)
def test_a_runner_in_a_verbose_entry_reads_the_same_when_flattened(name, tmp_path):
    output = next((CASES / "recorded" / name).glob("log/*")).read_bytes().splitlines(keepends=True)
    head = b"Test project /b\n    Start 12: e\n\n12: Test command: /b/e\n"
    end = b"1/1 Test #12: e ....***Failed    0.31 sec\n\n0% tests passed, 1 tests failed out of 1\n"
    assert_flattens(head + b"".join(b"12: " + line for line in output) + end, tmp_path)


@pytest.mark.parametrize("name", WRITTEN)
def test_a_written_case_with_no_other_prefix_reads_the_same_when_flattened(name, tmp_path):
    assert_flattens(next((CASES / "written" / name).glob("log/*")).read_bytes(), tmp_path)
