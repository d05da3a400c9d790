"""The grid, driven as a user would."""

import threading
from contextlib import asynccontextmanager
from pathlib import Path

import pytest

from explorer.ui.history.app import HistoryApp, RunScreen
from explorer.workspace.history import History
from explorer.workspace.known_file import read_known
from tests.history.nights import logs, write_runs
from tests.support import SAMPLES
from tests.ui.driving import User, exploring

WEEK = SAMPLES / "nights"


class Historian(User):
    def __init__(self, pilot):
        self.pilot, self.app, self.grid = pilot, pilot.app, pilot.app.grid_screen.grid

    def line(self, word):
        return " ".join(next(line for line in self.text.split("\n")[3:] if word in line).split())


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LC_ALL", "C.UTF-8")


@asynccontextmanager
async def browsing(*paths, size=(80, 24), wait=True, **options):
    with History([str(path) for path in paths], read_known(None), jobs=1, **options) as history:
        history.connect()
        async with HistoryApp(history).run_test(size=size) as pilot:
            user = Historian(pilot)
            await user.until(lambda: user.grid.told.finished or not wait)
            yield user


async def test_a_week_fits_one_small_screen():
    async with browsing(WEEK) as user:
        await user.sees("test_exif_rotation")
        assert user.line("sobel").startswith("broken 03-01")
        assert user.line("tonemap").count("✗") == 6
        assert "2 of 6" in user.line("decode")
        assert "█" in user.line("pyramid")
        await user.press("!")
        await user.sees("2026-02-26.log is cut short")


async def test_enter_opens_that_night_and_escape_comes_back():
    async with browsing(WEEK) as user:
        await user.press("right", "enter")
        await user.until(lambda: isinstance(user.app.screen, RunScreen) and user.app.screen.details.wanted.failure)
        failure = user.app.screen.details.wanted.failure
        assert (Path(failure.attempt.file.path).name, failure.test[-14:]) == ("2026-03-02.log", "test_sobel[13]")
        await user.press("escape")
        await user.sees("broken since 2026-03-01.log")
        await user.press("0", "enter")
        await user.until(lambda: isinstance(user.app.screen, RunScreen) and user.app.screen.navigator.view == "Tests")
        assert user.app.screen.navigator.node.name.endswith("test_sobel[13]")


async def test_two_cells_are_compared():
    async with browsing(WEEK) as user:
        await user.press("/", *"tonemap", "enter", "c")
        await user.sees("2026-03-01.log and 2026-03-02.log", "They differ in")
        await user.press("escape", "escape", "g", "m", "left", "c")
        await user.sees("passed", "failed", "Mismatched elements: 60 / 156")


async def test_rows_come_before_all_runs_are_read(tmp_path, monkeypatch):
    go_on, read = threading.Event(), History._read
    monkeypatch.setattr(History, "_read", lambda self, at, *rest: (at or go_on.wait(60), read(self, at, *rest)))
    async with browsing(write_runs(tmp_path / "runs", logs(late="pff")), wait=False) as user:
        await user.sees("S.late", "partial")
        go_on.set()
        await user.sees("broken since n2")


@pytest.mark.parametrize("size", [(80, 24), (40, 10), (12, 4)])
async def test_many_runs_scroll_with_the_cursor(tmp_path, size):
    async with browsing(write_runs(tmp_path / "runs", logs(a="p" * 70 + "f" * 10)), size=size) as user:
        await user.press("0", "j", "space", "?", "escape")
        assert user.grid.run == 0
        if size[0] >= 40:
            await user.until(lambda: "✗" not in user.line("S.a"))
            await user.press("$")
            await user.until(lambda: "✗" in user.line("S.a"))


async def test_k_adds_a_problem_to_the_known_failures():
    async with browsing(WEEK) as user:
        await user.press("K", *"bug 5", "enter")
        await user.sees("7 known")
        assert user.grid.told.folds[-1].first.known == "bug 5"
    assert [entry.test.count("test_sobel") for entry in read_known(None).entries] == [1] * 7


async def test_k_works_in_the_usual_screen():
    async with exploring(WEEK / "2026-03-03.log") as user:
        await user.press("K", *"bug 5", "enter")
        await user.sees("7 known")
        assert user.workspace.known.covers(user.workspace.problems.all[-1])
        await user.sees("known 7")
        await user.press("K")
        await user.sees("not yet known")
    assert len(read_known(None).entries) == 7
