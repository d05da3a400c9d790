"""The list that --durations prints gives tests their times, wherever the log is cut."""

import pytest

from explorer.index.tuning import Tuning
from tests.reading import everything, flatten, loaded
from tests.runners.test_pytest_forms import FAILURES, HEAD, SUMMARY, report, rule

SLOWEST = rule("slowest 9 durations")


def times(workspace):
    return [(test.name, test.seconds) for test in workspace.tests() if test.seconds is not None]


def session(count, slow):
    passes = "".join(f"t.py::test_a[{n} x] PASSED [ 50%]\n" for n in range(count))
    listed = f"{slow}s call     t.py::test_a[1 x]\n3.00s setup    t.py::test_a[2 x]\n2.50s call     t.py::test_b\n"
    listed += f"0.70s teardown t.py::test_b\n0.25s call     t.py::test_a[{count - 1} x]\n"
    failed = "t.py::test_b FAILED [100%]\n" + FAILURES + report("test_b", "ValueError")
    ending = SUMMARY + "FAILED t.py::test_b - ValueError\n" + rule(f"1 failed, {count} passed in 9.20s")
    return HEAD + passes + failed + SLOWEST + listed + ending


@pytest.mark.parametrize("form", [bytes, flatten])
@pytest.mark.parametrize("piece", [5_000, 40_000, 1 << 22])
def test_calls_are_timed_in_their_own_session_at_any_cut(tmp_path, piece, form):
    (log := tmp_path / "a.log").write_bytes(form((session(3000, "4.35") + session(3000, "7.00")).encode()))
    with loaded(log, tuning=Tuning(piece=piece, first_piece=piece, chunk=piece)) as workspace:
        rest = [("t.py::test_a[2999 x]", 0.25), ("t.py::test_b", 2.5)]
        assert times(workspace) == [("t.py::test_a[1 x]", 4.35), *rest, ("t.py::test_a[1 x]", 7.0), *rest]
        assert not workspace.overview().warnings


def test_a_log_that_grows_through_the_list_gives_the_same_times(tmp_path):
    data = session(4000, "4.35").encode()
    (log := tmp_path / "a.log").write_bytes(b"")
    with loaded(log, follow=True, tuning=Tuning(piece=20_000, first_piece=20_000)) as workspace:
        for end in (100_000, data.index(b"2.50s"), data.index(b"short test"), len(data)):
            with log.open("ab") as file:
                file.write(data[log.stat().st_size : end])
            workspace.refresh()
        followed = everything(workspace)
        assert len(times(workspace)) == 3
    with loaded(log) as workspace:
        assert followed == everything(workspace)


def test_the_list_spells_paths_from_the_root_and_the_verdicts_from_the_current_folder(read):
    tests = "a/t.py::test_a PASSED [ 50%]\nb/t.py::test_a PASSED [100%]\n"
    listed = "2.00s call     tests/b/t.py::test_a\n1.00s call     tests/a/t.py::test_a\n"
    with read(HEAD + tests + SLOWEST + listed + rule("2 passed in 3.20s")) as workspace:
        assert times(workspace) == [("a/t.py::test_a", 1.0), ("b/t.py::test_a", 2.0)]


def test_the_tries_of_a_rerun_test_get_no_time(read):
    tests = "t.py::test_a RERUN [100%]\nt.py::test_a PASSED [100%]\n"
    listed = "2.00s call     t.py::test_a\n1.00s call     t.py::test_a\n"
    with read(HEAD + tests + SLOWEST + listed + rule("1 passed, 1 rerun in 3.20s")) as workspace:
        assert len(workspace.tests()) == 2
        assert times(workspace) == []
