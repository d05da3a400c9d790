"""Comparing two runs in which a test fails both times."""

import pytest

from explorer.cli.main import run
from explorer.workspace.changes import differences
from tests.reading import loaded

START = "=== test session starts ===\n"
REPORT = "=== FAILURES ===\n___ test_x ___\nE   assert 1 == 2\n\nt/a.py:2: AssertionError\n"
FAILED = f"{START}t/a.py::test_x FAILED [100%]\n{REPORT}=== 1 failed in 0.1s ===\n"
FLAKY = f"{START}t/a.py::test_x RERUN [100%]\nt/a.py::test_x PASSED [100%]\n=== 1 passed, 1 rerun in 0.1s ===\n"
TEARDOWN = (
    f"{START}t/a.py::test_x FAILED [100%]\nt/a.py::test_x ERROR [100%]\n=== ERRORS ===\n"
    f"___ ERROR at teardown of test_x ___\n\n>   stop()\nE   OSError: it broke\n\nt/a.py:9: OSError\n{REPORT}"
    "=== 1 failed, 1 error in 0.1s ===\n"
)
UNITTEST = f"test_x (m.T.test_x) ... FAIL\n\n{'-' * 70}\nRan 1 test in 0.1s\n\nFAILED (failures=1)\n"


def xml(classname):
    return f'<testsuite><testcase classname="{classname}" name="test_x"/></testsuite>'


@pytest.mark.parametrize(
    ("old", "new", "change", "note", "status"),
    [
        (FAILED, FAILED, "same", None, 0),
        (FLAKY, FAILED, "new", "a retry passed before", 1),
        (FAILED, FLAKY, "changed", "a retry passes now", 0),
        (FAILED, TEARDOWN, "changed", "also: OSError: it broke", 0),
        (FAILED, xml("t.a"), "fixed", None, 0),
        (UNITTEST, xml("m.T"), "fixed", None, 0),
    ],
    ids=["same", "worse", "better", "teardown", "pytest's XML", "unittest's XML"],
)
def test_changes(tmp_path, old, new, change, note, status):
    paths = tmp_path / "old", tmp_path / "new"
    for path, text in zip(paths, (old, new), strict=True):
        path.write_text(text.replace("===", "=" * 20).replace("___", "_" * 20))
    with loaded(paths[0]) as before, loaded(paths[1]) as after:
        assert [
            (each.change, each.note) for each in differences(before.indexer.store, after.indexer.store).values()
        ] == [(change, note)]
    assert run(["diff", *map(str, paths), "--check"]) == status
