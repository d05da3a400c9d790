"""The panes name things alike, and say only what helps."""

import json

import pytest

from explorer.analysis.frames import own_frame
from explorer.model.evidence import Comparison, Frame, Trace
from explorer.ui import styles
from explorer.ui.names import shorten, shorten_title
from explorer.ui.summary import failure
from explorer.workspace.workspace import Workspace
from tests.support import SAMPLES
from tests.ui.driving import exploring
from tests.ui.test_app import NIGHTLY, desk  # noqa: F401

pytestmark = pytest.mark.usefixtures("desk")


async def test_every_pane_but_log_names_the_failure_and_its_attempt():
    async with exploring(NIGHTLY, size=(80, 24)) as user:
        await user.find("testFilterGradNCHW")
        for key, own in ("1", "Numbers"), ("2", "× tol"), ("3", "innermost first"):
            await user.press(key)
            await user.sees(own, "DepthwiseConvTest.testFilterGradNCHW", "shard 1/3 · attempt 1/3")
        await user.press("a")
        await user.sees("attempt 2/3")


async def test_the_footer_offers_array_keys_only_for_arrays():
    async with exploring(NIGHTLY) as user:
        await user.press("v", "2")
        await user.sees("next wrong")
        await user.find("FileCheck")
        await user.press("2")
        await user.sees("closest input line", "x export")
        assert "next wrong" not in user.text


async def test_a_group_of_one_shows_just_its_failure_and_rows_name_their_target():
    async with exploring(NIGHTLY, size=(200, 60)) as user:
        await user.press("v", "l")
        await user.sees("First failure", "reduce_test ×3")
        await user.press("G")
        await user.sees("Compared")
        assert "First failure" not in user.text


async def test_a_runfiles_path_in_a_message_is_short_at_first_and_whole_below():
    async with exploring(NIGHTLY, size=(200, 60)) as user:
        await user.find("SRGB_TO_LINEAR")
        await user.sees("(…/lumen/color/profiles.py)", "Whole message", "/build/cache/execroot")


async def test_two_attempts_show_their_numbers_before_their_messages():
    async with exploring(NIGHTLY, size=(120, 200)) as user:
        await user.find("testParallelSum")
        await user.press("c")
        await user.sees("─ Mismatch", "─ Message")
        assert user.text.index("─ Mismatch") < user.text.index("─ Message")


async def test_marked_failures_are_not_saved_under_their_groups_name():
    async with exploring(NIGHTLY) as user:
        await user.press("e", "m", "e", "m", "x")
        await user.sees("2 marked", "marked-failures.md")


async def test_a_table_saved_as_json_keeps_its_fields_and_is_skipped_by_scans(tmp_path):
    (data := tmp_path / "rows.jsonl").write_text('{"a": 1, "b": 2}\n{"a": 3, "b": 4}\n')
    async with exploring(data) as user:
        await user.sees("b group", "2 items")
        await user.press("x", "ctrl+u", *"out.json", "enter")
        await user.sees("Wrote 2")
        [saved] = user.app.written
    assert list(map(json.loads, saved.read_text().splitlines())) == [{"a": 1, "b": 2}, {"a": 3, "b": 4}]
    with Workspace([str(tmp_path)]) as workspace:
        workspace.load()
        assert [file.path for file in workspace.files() if file.skipped] == [str(saved)]


async def test_a_result_list_with_failures_is_marked_in_files():
    async with exploring(SAMPLES) as user:
        await user.press("V")
        await user.sees("✗ data/npu-results.csv", "· data/metrics.jsonl")


def test_shortening_keeps_enough_to_recognise():
    assert shorten("Convolve2D_1x3x3x5_3x3x5x3_Valid/1.Types", 30) == "Convolve2D_1…5x3_Valid/1.Types"
    assert shorten_title("RuntimeError: … and … cannot be multiplied (… and …)", 24) == "RuntimeError: … and … c…"


def test_a_crash_under_session_run_points_at_the_caller():
    frames = Frame("tensorflow/python/client/session.py", 9, "run"), Frame("tests/conv_test.py", 4, "test_conv")
    assert own_frame([Trace("python", "SIGSEGV", "", frames)]) is frames[1]


async def test_the_export_dialog_follows_clicks_and_keys_and_keeps_a_typed_name():
    async with exploring(NIGHTLY) as user:
        await user.press("x", "down", "down")
        await user.sees("failures.md")
        formats = user.app.screen.query("Tabs").last()
        await user.pilot.click(formats, offset=(formats.draw_line(0, 70).plain.index("CSV"), 0))
        await user.sees("failures.csv")
        await user.press("home", *"my-", "up", "tab")
        await user.sees("my-failures.html")


def test_only_what_filecheck_did_not_expect_is_red():
    lines = "call void @EigenMatMul", "%1 = tail call void @TiledMatMul(ptr %a, ptr %b)"
    pattern, found = failure._comparison(Comparison("filecheck", "CHECK", "closest", *lines), 200)
    red = [
        [side.plain[a:b] for a, b, style in side.spans if style == styles.style("changed")] for side in (pattern, found)
    ]
    assert red == [[], ["TiledMatMul"]]
