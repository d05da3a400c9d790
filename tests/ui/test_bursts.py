"""Keys that arrive together, as over a slow link, do what they do when typed one by one."""

import time

import pytest

from explorer.ui.tables import pane, parameters
from explorer.ui.tables.pane import TablePane
from tests.support import SAMPLES
from tests.tables.loading import DATA
from tests.ui.driving import exploring
from tests.ui.test_app import NIGHTLY, desk  # noqa: F401


def slowed(call):
    return lambda *arguments, **options: time.sleep(0.3) or call(*arguments, **options)


async def test_keys_after_opening_a_data_file_go_to_its_table(monkeypatch):
    monkeypatch.setattr(pane, "open_table", slowed(pane.open_table))
    async with exploring(SAMPLES) as user:
        row = [file.path for file in user.workspace.files()].index(str(DATA / "layer-profile.json"))
        await user.press("V", *"j" * row, "enter", "/", *"gemm", "enter")
        assert user.app.screen is user.main
        assert user.main.query_one(TablePane).grid.view.choice.query == "gemm"


async def test_keys_after_a_palette_command_come_after_it():
    async with exploring(NIGHTLY) as user:
        first = user.navigator.node
        await user.press("ctrl+p", *"trace pane", "enter", "j", "enter")
        assert (user.details.pane.TITLE, user.navigator.node) == ("Trace", first)


async def test_moves_after_a_sort_are_kept():
    async with exploring(NIGHTLY) as user:
        user.workspace.slowest = slowed(user.workspace.slowest)
        await user.press("v", "v", "v", "s", "j", "j")
        await user.until(lambda: "slowest" in user.navigator.note)
        assert user.navigator.cursor == 2


async def test_keys_after_p_go_to_the_filled_screen(monkeypatch):
    monkeypatch.setattr(parameters, "_study_of", slowed(parameters._study_of))
    async with exploring(DATA / "npu-results.csv") as user:
        await user.until(lambda: any(each.grid.view for each in user.main.query(TablePane)))
        await user.press("p", "l")
        await user.sees("stride ↓  input_size →")


@pytest.mark.parametrize("key", ":t")
async def test_a_refused_answer_keeps_its_prompt_for_the_correction(key):
    async with exploring(NIGHTLY) as user:
        await user.press("v", "2")
        await user.until(lambda: user.details.pane.board)
        canvas = user.main.focused
        right = "1e-3" if key == "t" else ",".join("0" * len(user.details.pane.board.study.extent))
        await user.press(key, "x", "enter")
        assert user.main.focused.value == "x"
        await user.press("ctrl+u", *right, "enter")
        assert user.main.focused is canvas


async def test_the_answer_to_a_question_not_yet_asked_is_no_command(desk):  # noqa: F811
    (desk / "r.md").write_text("mine")
    async with exploring(NIGHTLY) as user:
        await user.press("x", "ctrl+u", *"r.md", "enter", "y")
        await user.sees("Wrote")
    assert [(path.name, path.read_text() == "mine") for path in desk.glob("*.md")] == [("r.md", False)]


@pytest.mark.parametrize("path", [NIGHTLY, DATA / "npu-results.csv"], ids=["failure", "table"])
async def test_a_name_that_cannot_be_written_can_be_corrected(desk, path):  # noqa: F811
    async with exploring(path) as user:
        await user.until(lambda: path is NIGHTLY or any(each.grid.view for each in user.main.query(TablePane)))
        await user.press("x", "ctrl+u", *"no/r.md", "enter", "home", *["delete"] * 3, "enter")
        await user.until((desk / "r.md").exists)
