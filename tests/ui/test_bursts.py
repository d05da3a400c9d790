"""Keys that arrive together, as over a slow link, do what they do when typed one by one."""

import time

import pytest

from explorer.ui.tables import pane, parameters
from explorer.ui.tables.pane import TablePane
from tests.support import SAMPLES
from tests.tables.loading import DATA
from tests.ui.driving import exploring
from tests.ui.test_app import NIGHTLY


def slowed(call):
    return lambda *arguments: time.sleep(0.3) or call(*arguments)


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
        assert (user.details.active, user.navigator.node) == ("Trace", first)


async def test_moves_after_a_sort_are_kept():
    async with exploring(NIGHTLY) as user:
        user.workspace.slowest = slowed(user.workspace.slowest)
        await user.press("v", "v", "s", "j", "j")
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
        await user.press("2")
        await user.until(lambda: user.details.pane.board)
        canvas = user.main.focused
        right = "1e-3" if key == "t" else ",".join("0" * len(user.details.pane.board.study.extent))
        await user.press(key, "x", "enter")
        assert user.main.focused.value == "x"
        await user.press("ctrl+u", *right, "enter")
        assert user.main.focused is canvas
