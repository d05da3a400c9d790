"""The first view: one row a bug, its cases by their parameters, and every key that works from it."""

import threading

import pytest

from explorer.model.problems import Problem
from explorer.ui.navigator.cases import CaseNames
from explorer.ui.navigator.nodes import Fixed
from explorer.workspace import changes
from explorer.workspace.workspace import Workspace
from tests.runners.test_pytest_forms import FAILURES, HEAD, SUMMARY, rule
from tests.ui.driving import exploring
from tests.ui.test_app import NIGHTLY, desk  # noqa: F401

pytestmark = pytest.mark.usefixtures("desk")
WIDE = (160, 45)
SIZES = [(rows, cols) for rows in (1, 7, 32) for cols in (8, 13, 16, 31, 32, 64, 100)]
RAGGED = [(rows, cols) for rows, cols in SIZES if cols % 8]


def torch_report(rows, cols):
    return f"""{rule(f"test_softmax[{rows}-{cols}]", "_")}
rows = {rows}, cols = {cols}

    def test_softmax(rows, cols):
>       assert_close(softmax(x), want)
E       AssertionError: Tensor-likes are not close!
E
E       Mismatched elements: {cols % 8} / {rows * cols} (1.0%)
E       Greatest absolute difference: 0.{cols}123456789 at index (0, 0) (up to 1e-05 allowed)
E       Greatest relative difference: 0.5 at index (0, 2) (up to 1.3e-06 allowed)

t.py:10: AssertionError
"""


def verdicts(failing, sizes=SIZES):
    words = {True: "FAILED", False: "PASSED"}
    return "".join(f"t.py::test_softmax[{r}-{c}] {words[(r, c) in failing]} [ 50%]\n" for r, c in sizes)


def suite(path, failing=RAGGED, sizes=SIZES):
    load = f"{rule('test_load', '_')}\nE   KeyError: 'weights'\n\nt.py:20: KeyError\n"
    reports = FAILURES + "".join(torch_report(*size) for size in failing) + load
    totals = rule(f"{len(failing) + 1} failed, {len(sizes) - len(failing)} passed in 1.00s")
    path.write_text(HEAD + verdicts(failing, sizes) + "t.py::test_load FAILED [100%]\n" + reports + SUMMARY + totals)
    return path


@pytest.fixture
def log(tmp_path):
    return suite(tmp_path / "a.log")


def rows_of(user):
    return [" ".join(line.split()) for line in user.text.replace("│", "\n").replace("┃", "").splitlines()]


async def test_it_opens_on_the_rule_with_its_counts_grid_figures_and_command(log):
    async with exploring(log, size=WIDE) as user:
        await user.sees("10 of 22 tests failed", "2 problems", "Its cases", user.workspace.problems.headline[:40])
        rows = " | ".join(rows_of(user))
        for row in (
            "▸ ✗ softmax fails when cols % 8 ≠ 0",
            "✗ softmax fails exactly when cols % 8 ≠ 0",
            "9 of 9 such cases, and none of the other 12",
            "cols 8 13 16 31 32 64 100",
            "rows=7 ✓ ✗ ✓ ✗ ✓ ✓ ✗",
            "rows cols wrong max abs max rel",
            "7 31 7 of 217 0.311 0.5",
            "Rerun pytest 't.py::test_softmax[1-13]'",
        ):
            assert row in rows


async def test_cases_are_named_by_their_parameters_and_open_on_their_numbers(log):
    async with exploring(log, size=(80, 24)) as user:
        await user.press("l")
        await user.sees("✗ rows=1   cols=13", "✗ rows=32  cols=100")
        await user.press("j", "enter")
        await user.sees("Numbers", "rows=1  cols=13", "Tensor-likes")
        assert user.text.index("5 of 13 wrong") < user.text.index("Tensor-likes")
        assert "Worst" not in user.text


@pytest.mark.parametrize("keys", ["p", "ljp"])
async def test_p_shows_the_problems_grid_with_its_passes(log, keys):
    async with exploring(log, size=WIDE) as user:
        await user.press(*keys)
        await user.sees("9 failing tests, 12 passing", "It fails when cols % 8 ≠ 0", "cols ↓  rows →", "✓")
        assert {"13 ✗ ✗ ✗", "16 ✓ ✓ ✓"} <= set(rows_of(user))


async def test_x_and_y_give_the_problems_report_and_shift_y_its_command(log, desk):  # noqa: F811
    async with exploring(log, size=WIDE) as user:
        await user.press("x", "enter")
        await user.sees("Wrote the problem (9)")
        report = (desk / f"problem-{user.navigator.node.id}.md").read_text(encoding="utf-8")
        assert "cols % 8 ≠ 0" in report
        await user.press("y")
        await user.until(lambda: user.app.clipboard == report)
        await user.press("l", "j", "j", "Y")
        await user.until(lambda: user.app.clipboard == "pytest 't.py::test_softmax[1-31]'")


async def test_the_finder_and_ids_lead_into_the_view(log):
    async with exploring(log) as user:
        await user.press("v", "v")
        await user.find("softmax[7-31]")
        assert (user.navigator.view, user.navigator.node.test) == ("Problems", "t.py::test_softmax[7-31]")
        failure, last = user.navigator.node, user.workspace.problems.all[-1]
    for wanted in failure, last:
        async with exploring(log, failure_id=wanted.id) as user:
            assert (user.navigator.view, user.navigator.node.id) == ("Problems", wanted.id)


async def test_under_a_baseline_what_is_new_leads_and_what_is_fixed_has_a_view(tmp_path, log):
    workspace = Workspace([str(log)], jobs=1)
    old = suite(tmp_path / "old.log", [(1, 8), (7, 8), (9, 9)], [*SIZES, (9, 9)])
    workspace.baseline = Workspace([str(old)], jobs=1)
    async with exploring(workspace=workspace, size=WIDE) as user:
        await user.sees("9 new, 2 fixed", "new 9", "new since the baseline")
        await user.press("V")
        await user.sees("✓ t.py::test_softmax[1-8]", "✓ t.py::test_softmax[7-8]", "fixed since the baseline", "not run")
        await user.press("G")
        await user.sees("not known to be fixed")
        assert isinstance(user.navigator.node, Fixed)
        await user.press("4", "2", "escape", "p", "x", "escape", "e")
        await user.until(lambda: user.navigator.view == "Problems")


async def test_a_lost_report_leads_to_its_crash_and_to_a_command_without_it(tmp_path):
    stack = 'Current thread 0x1 (most recent call first):\n  File "/w/t.py", line 4 in test_pool\n'
    crash = f"t.py::test_pool[5] Fatal Python error: Segmentation fault\n\n{stack}"
    (log := tmp_path / "a.log").write_text(HEAD + verdicts(RAGGED) + crash)
    async with exploring(log, size=WIDE) as user:
        assert isinstance(user.navigator.node, Problem)
        await user.sees("--deselect='t.py::test_pool[5]'")
        await user.press("l", "G")
        await user.sees("Its report was lost when t.py::test_pool[5] crashed", "--deselect")
        await user.press("C")
        await user.until(lambda: user.navigator.node.status == "crashed")


async def test_the_navigator_takes_the_width_that_its_rows_need(tmp_path, log):
    long = tmp_path / "long.log"
    long.write_text(log.read_text().replace("KeyError: 'weights'", "OSError: " + "no such bucket " * 5))
    widths = []
    for path in log, long:
        async with exploring(path, size=(200, 30)) as user:
            await user.pilot.pause()
            widths.append(user.navigator.size.width)
    assert widths[0] + 10 < widths[1] <= 120
    async with exploring(long, size=(160, 30)) as user:
        await user.until(lambda: user.details.size.width == 80)
        await user.press("4")
        await user.until(lambda: user.details.size.width == 96)


async def test_nothing_is_counted_as_new_or_fixed_before_the_comparison(tmp_path, log, monkeypatch):
    release, differences = threading.Event(), changes.differences
    monkeypatch.setattr(changes, "differences", lambda *stores: release.wait() and differences(*stores))
    workspace = Workspace([str(log)], jobs=1)
    workspace.baseline = Workspace([str(suite(tmp_path / "old.log", [(1, 8)]))], jobs=1)
    async with exploring(workspace=workspace, size=WIDE, wait=False) as user:
        try:
            await user.until(lambda: workspace.baseline.progress.finished)
            await user.press("V")
            await user.sees("reading the baseline", "Reading…")
            assert "fixed" not in user.text
        finally:
            release.set()
        await user.sees("9 new, 1 fixed", "test_softmax[1-8]")


def test_the_names_of_parameters_are_shortened_before_they_are_left_out():
    cases = {f"Add.Op/input_size_{n}_channels_{n * 8}": {"input_size": n, "channels": n * 8} for n in (3, 16)}
    names = CaseNames(cases, ())
    assert [names.name(next(iter(cases)), width).plain for width in (40, 20, 10)] == [
        "input_size=3   channels=24",
        "inp_siz=3   cha=24",
        "3   24",
    ]


async def test_the_header_does_not_put_failures_in_targets_that_have_none(log):
    async with exploring(NIGHTLY, size=WIDE) as user:
        await user.sees("19 failures in 11 of 419 targets")
    async with exploring(NIGHTLY, log, size=WIDE) as user:
        await user.sees("29 failures in 11 targets and 1 log")
