"""The screen for files of arrays."""

from contextlib import asynccontextmanager

import numpy as np
import pytest

from explorer.ui.app import TensorApp
from explorer.workspace.tensors import Tensors
from scripts.make_tensor_samples import layers
from tests.support import SAMPLES
from tests.ui.driving import User

PORT, REFERENCE = (SAMPLES / "tensors" / f"{name}.npz" for name in ("port", "reference"))


class TensorUser(User):
    def __init__(self, pilot):
        self.pilot, self.app, self.main = pilot, pilot.app, pilot.app.main


@asynccontextmanager
async def viewing(*paths, size=(160, 45)):
    async with TensorApp(Tensors(*map(str, paths))).run_test(size=size) as pilot:
        yield TensorUser(pilot)


def test_the_samples_are_what_their_script_writes():
    with np.load(PORT) as saved:
        assert all(np.allclose(saved[name], array, atol=1e-5) for name, array in layers(is_port=True).items())


async def test_it_opens_on_the_first_layer_that_diverges():
    async with viewing(PORT, REFERENCE) as user:
        await user.sees("→✗ blocks.3.softsign", "48 of 432 wrong", "new is zero in all 48", "─ Map")
        await user.press("e")
        await user.sees("432 of 432 wrong")
        await user.press("g")
        await user.sees("0 of 432 wrong", "unmarked: within tolerance")


async def test_a_narrow_screen_shows_one_side_at_a_time_and_exports(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    async with viewing(PORT, REFERENCE, size=(80, 24)) as user:
        await user.sees("→✗ blocks.3.softsign")
        await user.press("enter", "t", *"atol=1", "enter")
        await user.sees("every element would pass")
        assert "embed" not in user.text
        await user.press("escape", "x", "enter")
        await user.sees("Wrote 12 tensors")
        await user.press("?")
        await user.sees("Next tensor that differs")
    assert "The first to diverge is blocks.3.softsign" in (tmp_path / "tensors.md").read_text()


async def test_the_map_zooms_down_to_single_elements_and_follows_the_cursor(tmp_path):
    old = np.ones((900, 1100), np.float32)
    new = old.copy()
    new[700, 801], new[3, 5] = 9, 2
    np.save(tmp_path / "old.npy", old)
    np.save(tmp_path / "new.npy", new)
    async with viewing(tmp_path / "new.npy", tmp_path / "old.npy", size=(100, 40)) as user:
        await user.sees("a cell is the worst of")
        await user.press("+", "+", "+")
        await user.until(lambda: "zoomed" in user.text and "the worst of" not in user.text)
        await user.press("l", "j")
        await user.sees("701,802")
        await user.press("n")
        await user.sees("3,5  new 2.0", "\n   3 ")


async def test_one_file_alone_is_a_grid_with_its_statistics(tmp_path):
    np.save(tmp_path / "a.npy", np.array([[1.5, np.nan], [-2.5, 4]]))
    async with viewing(tmp_path / "a.npy", size=(80, 24)) as user:
        await user.sees("1 of 4 NaN or inf", "min -2.5 · max 4 · mean 1", "✗nan")
        assert "tolerance" not in user.text.rpartition("\n")[0]


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        (np.zeros((0, 3)), np.zeros((0, 3)), "0 of 0 wrong"),
        (np.float32(1), np.float32(2), "1 of 1 wrong"),
        (np.zeros(2), np.zeros(3), "The shapes differ"),
        (np.array([True, False]), np.array([True, True]), "True"),
        (np.array([1 + 2j, 3]), np.array([1 - 2j, 3]), "1-2j"),
    ],
)
async def test_every_view_of_odd_arrays(tmp_path, old, new, said):
    np.save(tmp_path / "old.npy", old)
    np.save(tmp_path / "new.npy", new)
    async with viewing(tmp_path / "new.npy", tmp_path / "old.npy", size=(80, 24)) as user:
        await user.sees(said)
        for _ in range(5):
            await user.press("i", "j", "l", "n", "s", "+", "-", "G")
            assert "could not be shown" not in user.text and "Error" not in user.main.footer.notice
