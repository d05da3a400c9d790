"""Logs that lost their line breaks after something else had happened to them."""

import pytest

from tests.reading import loaded, meaning, statuses
from tests.support import CASES

LOGS = [next((CASES / "recorded").glob(f"{runner}*/log/*")) for runner in ("pytest", "unittest", "gtest")]


def stamped(form):
    return lambda text: "".join(f"{form % (at % 60)} {line}" for at, line in enumerate(text.splitlines(True)))


@pytest.mark.parametrize("log", LOGS, ids=lambda log: log.parent.parent.name)
@pytest.mark.parametrize(
    "wrap",
    [
        lambda text: text.replace("\n", "\r\n"),
        stamped("Mar 04 15:09:%02d"),
        stamped("[15:09:%02d]"),
        stamped("17982111%02d.584356"),
    ],
    ids=["crlf", "ts", "clock", "epoch"],
)
def test_they_read_as_the_original(tmp_path, log, wrap):
    (tmp_path / "flat.log").write_bytes(wrap(log.read_text()).replace("\n", " ").encode())
    with loaded(log) as original, loaded(tmp_path / "flat.log") as flat:
        assert meaning(flat) == meaning(original)


def test_the_dots_of_collecting_start_no_test_of_the_session_before(read):
    start = "=== test session starts ===\ncollecting ... collected 1 item\n\n"
    first = (
        "t.py::test_a FAILED [100%]\n\n=== FAILURES ===\n___ test_a ___\n"
        "E   assert None == {'PYTEST_CURRENT_TEST': 'test_t.py::test_a (call)'}\n\nt.py:2: AssertionError\n"
        "=== 1 failed in 0.19s ===\n"
    )
    with read(start + first + start + "t.py::test_b PASSED [100%]\n\n=== 1 passed in 0.17s ===\n") as workspace:
        assert statuses(workspace) == [("t.py::test_a", "failed"), ("t.py::test_b", "passed")]
