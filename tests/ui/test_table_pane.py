import csv
import random
import threading
from unittest.mock import Mock

import pytest

from explorer.tables import result_table, results
from explorer.ui.tables.pane import TablePane
from explorer.workspace import datafiles
from explorer.workspace.workspace import Workspace
from tests.support import reference
from tests.tables.loading import DATA
from tests.ui.driving import exploring

SMALL = (80, 24)


async def table_pane(user):
    """Go to the table of the only file, from wherever the app opened."""
    while user.navigator.view != "Files":
        await user.press("v")
    await user.until(lambda: any(pane.display and pane.grid.view for pane in user.app.screen.query(TablePane)))
    pane = user.app.screen.query_one(TablePane)
    if not pane.grid.has_focus:
        await user.press("1")
    return pane


def names_shown(pane):
    return [pane.grid.view.table.column("name").values[row] for row in pane.grid.view.rows]


async def test_a_profile_opens_slowest_first_and_rolls_up():
    async with exploring(DATA / "layer-profile.json", size=SMALL) as user:
        pane = await table_pane(user)
        await user.sees("23 layers", "count=200", "/head/Gemm", "34.3%")
        await user.press("b")
        await user.sees("by module", "/body")
        await user.press("b")
        await user.sees("by op", "Conv+Relu")
        await user.press("b", "b", "s")
        await user.until(lambda: "Reformatting" in names_shown(pane)[0])


async def test_a_filter_narrows_the_rows_and_escape_clears_it():
    async with exploring(DATA / "kernel-shapes.txt") as user:
        pane = await table_pane(user)
        await user.press("/", *"model=edgenet_s conv", "enter")
        await user.sees("3 of 15 match", "[128, 3, 3, 64]")
        await user.press("escape")
        await user.until(lambda: len(pane.grid.view.rows) == 15)


async def test_records_form_a_tree_and_a_row_shows_its_record():
    async with exploring(DATA / "graph-rewrites.txt") as user:
        await table_pane(user)
        await user.sees("op=Conv2D", "segmented street.png", "block_0", "left/Conv2D")
        await user.press("j", "j", "enter")
        await user.sees('name: "encoder/block_0/left/Conv2D"', '  key: "padding"')
        await user.press("i")
        await user.sees("Restored 12 variables")


def held_timers(monkeypatch, pane):
    """Keep the pane's timers from firing, and return their calls."""
    calls = []
    monkeypatch.setattr(pane, "set_timer", lambda seconds, call: calls.append(call) or Mock())
    return calls


@pytest.mark.parametrize("keys", [("i",), ("enter", "G")])
async def test_a_move_does_not_later_undo_the_keys_after_it(monkeypatch, keys):
    async with exploring(DATA / "graph-rewrites.txt", size=SMALL) as user:
        pane = await table_pane(user)
        calls = held_timers(monkeypatch, pane)
        await user.press("j", "j", *keys)
        lines, top = pane.detail.lines, pane.detail.scroll_y
        assert calls
        for call in calls:
            call()
        assert pane.detail.lines is lines
        assert pane.detail.scroll_y == top


async def test_a_followed_table_grows_and_keeps_its_filter_and_marks(tmp_path):
    path = tmp_path / "live.csv"
    path.write_text("a_n_1,Pass\na_n_2,Fail\na_n_3,Pass\n")
    async with exploring(workspace=Workspace([str(path)], jobs=1, follow=True)) as user:
        await table_pane(user)
        await user.press("/", *"fail", "enter", "m")
        await user.sees("1 of 3 match", "1 marked")
        with path.open("a") as file:
            file.write("a_n_4,Fail\n")
        await user.sees("2 of 4 match", "1 marked", "a_n_4")
        path.write_text("b_n_1,Fail\nb_n_2,Fail\nb_n_3,Fail\nb_n_4,Pass\n")
        await user.sees("3 of 4 match")
        assert "marked" not in user.text


async def test_the_cursor_stays_on_its_row_when_others_are_sorted_in_above_it(tmp_path):
    path = tmp_path / "live.csv"
    path.write_text("a,Pass,1\nb,Pass,2\nc,Fail,3\n")
    async with exploring(workspace=Workspace([str(path)], jobs=1, follow=True)) as user:
        pane = await table_pane(user)
        await user.press(*"llls", "j")
        assert names_shown(pane)[pane.grid.cursor] == "b"
        with path.open("a") as file:
            file.write("d,Pass,9\n")
        await user.until(lambda: names_shown(pane) == list("dcba"))
        assert pane.grid.cursor == 2


async def test_other_json_folds_and_is_searched():
    async with exploring(DATA / "run-config.json") as user:
        await table_pane(user)
        await user.sees("aarch64")
        await user.press("j", "h")
        await user.until(lambda: "-ffast-math]" not in user.text.partition("devices")[0])
        await user.press("/", *"lumen", "enter")
        await user.sees("1 of 12 match", "devices[1].driver.name")


async def test_columns_scroll_sideways():
    async with exploring(DATA / "npu-results.csv", size=SMALL) as user:
        await table_pane(user)
        assert "comment" not in user.text
        await user.press(*"l" * 8)
        await user.sees("comment", "suite")


async def test_parameters_rank_values_and_show_a_grid():
    async with exploring(DATA / "npu-results.csv", size=SMALL) as user:
        await table_pane(user)
        await user.press("p")
        await user.sees("all 5 have is_signed=1", "stride=2: 3 of 6 fail", "stride ↓  is_signed →", "3/3")
        await user.press("l")
        await user.sees("stride ↓  input_size →")
        await user.press("s", "s")
        await user.sees("Pool", "all 2 have input_size=7")
        await user.press("?")
        await user.sees("One suite at a time")
        await user.press("escape", "escape")
        await user.sees("22 tests")


async def test_marked_rows_are_exported_and_no_file_is_replaced_unasked(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    target = tmp_path / "slow.csv"
    target.write_text("mine")
    async with exploring(DATA / "layer-profile.json") as user:
        await table_pane(user)
        await user.press("m", "m", "x", "ctrl+u", *"slow.csv", "enter")
        await user.sees("slow.csv exists")
        assert target.read_text() == "mine"
        await user.press("y")
        await user.sees("Wrote 2 layers")
        await user.press("x", "enter")
        await user.until((tmp_path / "layer-profile-table.md").exists)
    rows = csv.DictReader(target.read_text().splitlines())
    assert [row["name"] for row in rows] == ["/head/Gemm", "/stem/Conv + /stem/Relu"]


async def test_copy_sends_markdown(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("TMUX", "DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("SSH_TTY", "/dev/null")
    async with exploring(DATA / "metrics.jsonl") as user:
        await table_pane(user)
        await user.press("y")
        await user.sees("Sent 7 items")
        assert "| 500 | train | Infinity |" in user.app.clipboard


async def test_broken_json_names_the_offset_and_opens_in_log(tmp_path):
    path = tmp_path / "broken.json"
    path.write_text('{"first": 1, "second": oops}\n')
    async with exploring(path) as user:
        await user.sees("byte offset 23", '"second": oops')


async def test_a_long_list_shows_its_first_rows_and_then_all(tmp_path, monkeypatch):
    monkeypatch.setattr(datafiles, "MIN_BYTES_FOR_PREVIEW", 0)
    path = tmp_path / "long.csv"
    path.write_text("".join(f"Suite.Op/row_{row}_odd_{row % 2},Pass\n" for row in range(20_000)))
    async with exploring(path) as user:
        await table_pane(user)
        await user.sees("20,000 tests")
        await user.press("G")
        await user.sees("Suite.Op/row_19999_odd_1")


async def test_a_list_shows_rows_and_progress_before_it_is_indexed_or_read(tmp_path, monkeypatch):
    path = tmp_path / "long.csv"
    path.write_text("".join(f"Suite.Op/{'x' * 80}/row_{row},Pass\n" for row in range(45_000)))
    go_on, read_results = threading.Event(), results.read_results

    def halting(*arguments):
        for number, row in enumerate(read_results(*arguments)):
            if number == 15_000:
                go_on.wait(60)
            yield row

    monkeypatch.setattr(results, "read_results", halting)
    monkeypatch.setattr(result_table, "read_results", halting)
    async with exploring(path, wait=False) as user:
        try:
            await user.sees("row_0", "The first", "Reading 2.1 MB of 4.7 MB", "partial")
        finally:
            go_on.set()
        await user.sees("45,000 tests")


@pytest.mark.parametrize("name", sorted(path.name for path in DATA.iterdir()))
async def test_random_keys_and_sizes_never_crash(name):
    rng = random.Random(name)
    async with exploring(DATA / name) as user:
        pane = await table_pane(user)
        for _ in range(4):
            await user.press(*rng.choices([*"jjkhllgGsbBmi", "enter", "pagedown"], k=12))
            await user.pilot.resize_terminal(rng.randint(20, 200), rng.randint(6, 60))
        assert sorted(pane.grid.view.rows) == list(range(len(pane.grid.view.table)))


@pytest.mark.parametrize(
    ("number", "keys", "answer"),
    [
        ("000", "p", "all 473 have is_signed=0"),
        ("001", "l", "[96, 11, 11, 3]"),
        ("003", "j", "comb_iter_0/left/bn_sep_5x5_1/FusedBatchNorm"),
        ("004", "", "/classifier/Gemm"),
    ],
)
async def test_each_reference_answers_its_question(number, keys, answer):
    async with exploring(reference(number), size=SMALL) as user:
        if number != "000":
            await user.until(lambda: any(pane.grid.view for pane in user.app.screen.query(TablePane)))
        await user.press(*keys)
        await user.sees(answer)
