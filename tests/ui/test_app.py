"""The whole app on real logs, by keys and mouse."""

import json
import random
from contextlib import nullcontext

import pytest

from explorer.errors import ExploreError
from explorer.folders import config_folder
from explorer.model.runs import Attempt, Failure, Target
from explorer.ui import styles
from explorer.ui.navigator.nodes import Shard
from explorer.ui.settings import read_settings
from explorer.ui.theme import built_in
from explorer.workspace.workspace import Workspace
from tests.support import SAMPLES, reference
from tests.ui.driving import exploring

NIGHTLY = SAMPLES / "nightly-bazel.log"
pytestmark = pytest.mark.usefixtures("desk")


@pytest.fixture
def desk(tmp_path, monkeypatch):
    """An empty current folder, and a plain terminal with no clipboard or editor to disturb."""
    for name in ("NO_COLOR", "TMUX", "COLORTERM", "VISUAL"):
        monkeypatch.delenv(name, raising=False)
    for name, value in {"TERM": "xterm-256color", "LC_ALL": "C.UTF-8", "SSH_TTY": "1", "EDITOR": "true"}.items():
        monkeypatch.setenv(name, value)
    (folder := tmp_path / "desk").mkdir()
    monkeypatch.chdir(folder)
    yield folder
    styles.use(built_in(), ascii_only=False)


def gtest_log(path, passing=(), failing=()):
    names = [*passing, *failing]
    lines = [f"[==========] Running {len(names)} tests from 1 test suite."]
    for number, name in enumerate(names, 1):
        lines.append(f"[ RUN      ] {name}")
        if name in failing:
            lines += ["a_test.cc:7: Failure", "Value of: ready", "  Actual: false", "Expected: true"]
        lines.append(f"[ {' FAILED ' if name in failing else '      OK'} ] {name} ({number} ms)")
    lines += [
        f"[==========] {len(names)} tests from 1 test suite ran. (9 ms total)",
        f"[  PASSED  ] {len(passing)} tests.",
    ]
    path.write_text("\n".join(lines) + "\n")
    return path


async def test_from_the_real_log_to_a_report(desk):
    async with exploring(reference("002")) as user:
        await user.press("/", *"testDepthwiseConv2DFilterGradCompare", "enter", "2")
        await user.sees("0,0,37,0", "61.06", "51.30")
        await user.press("x", "enter")
        await user.sees("Wrote")
        assert "61.06021" in (desk / f"failure-{user.details.wanted.failure.id}.md").read_text()


async def test_groups_open_on_the_largest_and_its_first_failure():
    async with exploring(NIGHTLY, size=(120, 80)) as user:
        await user.press("v")
        group = user.workspace.groups()[0]
        assert user.navigator.node == group
        await user.sees("First failure", user.workspace.rows(group)[0].label[-20:], "Rerun", "Why these are one group")


async def test_a_burst_of_keys_finds_a_failure_and_its_summary_answers():
    async with exploring(NIGHTLY, size=(80, 24)) as user:
        await user.press("/", *"filtrgrad nchw", "enter", "enter")
        await user.sees("testFilterGradNCHW", "Where", "wrong", "atol", "Worst")
        assert not user.main.sides.left.display
        await user.press("escape")
        assert user.navigator.has_focus and not user.details.display
        assert "testFilterGradNCHW" in user.navigator.node.test


async def test_the_finder_selects_passing_targets_and_tests(tmp_path):
    async with exploring(NIGHTLY, gtest_log(tmp_path / "a.log", ["Quiet.Zebra"], ["Loud.Yak"])) as user:
        await user.find("//lumen/io:sobel_test_cpu")
        assert (user.navigator.view, user.navigator.node.name) == ("Targets", "//lumen/io:sobel_test_cpu")
        await user.find("Quiet.Zebra")
        assert (user.navigator.view, user.navigator.node.name) == ("Tests", "Quiet.Zebra")
        await user.press("4")
        await user.sees("OK ] Quiet.Zebra")


@pytest.mark.parametrize("view", ["", "v", "vv"])
async def test_e_visits_each_failure_once_and_shift_e_comes_back(view):
    async with exploring(NIGHTLY) as user:
        await user.press(*view)
        seen = [user.details.wanted.failure.id]
        for _ in range(user.workspace.overview().distinct):
            await user.press("e")
            seen.append(user.details.wanted.failure.id)
        assert set(seen) == {row.id for group in user.workspace.groups() for row in user.workspace.rows(group)}
        await user.sees("No failure after")
        await user.press("E")
        assert user.details.wanted.failure.id == seen[-3]


async def test_targets_unfold_to_shards_attempts_and_tests():
    async with exploring(NIGHTLY) as user:
        await user.find("//lumen/kernels:blur_test")
        for kind in (Target, Shard, Attempt):
            assert isinstance(user.navigator.node, kind)
            await user.press("l", "l")
        assert user.navigator.node.status == "failed"
        await user.press("h")
        assert isinstance(user.navigator.node, Attempt)
        everything = user.navigator.count
        await user.press("f")
        assert user.navigator.count < everything and isinstance(user.navigator.node, Attempt)


async def test_attempts_step_and_compare():
    async with exploring(NIGHTLY) as user:
        await user.find("testParallelSum")
        await user.sees("attempt 1/3", "nondeterministic")
        await user.press("a")
        await user.sees("attempt 2/3")
        await user.press("c")
        await user.until(lambda: type(user.app.screen).__name__ == "CompareScreen")
        await user.press("escape")
        await user.sees("attempt 2/3")


async def test_p_opens_the_parameters_of_the_group():
    async with exploring(NIGHTLY) as user:
        await user.find("testForward_kernel_3_stride_2")
        await user.press("p")
        await user.until(lambda: type(user.app.screen).__name__ == "ParametersScreen")
        await user.sees("stride")


async def test_p_keeps_apart_the_parameters_of_tests_that_only_share_a_symptom(tmp_path):
    failing = ["All/Soft.Max/13", "All/Soft.Max/31", "All/Conv.Fwd/777"]
    async with exploring(gtest_log(tmp_path / "a.log", ["All/Soft.Max/16"], failing)) as user:
        await user.press("v", "p")
        await user.sees("Soft.Max", "2 failing tests, 1 passing, 1 in other suites")
        assert "777" not in user.text
        await user.press("s")
        await user.sees("Conv.Fwd", "777")
        assert " 31 " not in user.text
        await user.press("s")
        await user.sees("3 failing tests", "share no parameter")


async def test_y_copies_the_whole_group_on_its_row_and_one_failure_on_a_members(tmp_path, monkeypatch):
    async with exploring(gtest_log(tmp_path / "a.log", [], ["A.first", "A.second"])) as user:
        await user.press("v", "y")
        await user.sees("group-")
        assert "A.first" in user.app.clipboard and "A.second" in user.app.clipboard
        monkeypatch.setattr("explorer.ui.sharing.MAX_COPIED_FAILURES", 1)
        await user.press("y")
        await user.sees("2 failures are too many to copy")
        await user.press("l", "j", "y")
        await user.sees("failure-")
        assert "A.first" in user.app.clipboard and "A.second" not in user.app.clipboard


@pytest.mark.parametrize(("value", "theme"), [("", "dark"), ("1", "16-colour")])
async def test_an_empty_no_color_counts_as_unset(tmp_path, monkeypatch, value, theme):
    monkeypatch.setenv("NO_COLOR", value)
    async with exploring(gtest_log(tmp_path / "a.log", ["A.b"])) as user:
        assert (user.app.theme, user.app.no_color) == (theme, bool(value))


async def test_marked_failures_export_and_a_file_is_replaced_only_on_y(desk):
    (report := desk / "out.json").write_text("mine")
    async with exploring(NIGHTLY) as user:
        await user.press("e", "m", "e", "m")
        export = ["x", "tab", "ctrl+u", *"out.json", "enter"]
        await user.press(*export)
        await user.sees("out.json exists")
        await user.press("enter", "n")
        await user.sees("Nothing was written")
        assert report.read_text() == "mine"
        await user.press(*export)
        await user.sees("out.json exists")
        await user.press("y")
        await user.sees("Wrote")
        attempts = [each.id for mark in user.navigator.marks.values() for each in user.workspace.tries(mark)]
        assert [json.loads(line)["id"] for line in report.read_text().splitlines()] == attempts
        assert (len(user.navigator.marks), len(attempts)) == (2, 6)


async def test_the_ending_of_a_typed_name_chooses_the_format(desk):
    async with exploring(NIGHTLY) as user:
        await user.press("x", "ctrl+u", *"r.html", "enter")
        await user.sees("Wrote")
    assert "<html" in (desk / "r.html").read_text()


async def test_a_new_failure_in_an_old_group_shows_on_the_first_screen(tmp_path):
    workspace = Workspace([str(gtest_log(tmp_path / "new.log", [], ["A.old", "A.fresh"]))], jobs=1)
    workspace.baseline = Workspace([str(gtest_log(tmp_path / "old.log", ["A.fresh"], ["A.old"]))], jobs=1)
    async with exploring(workspace=workspace) as user:
        await user.press("v")
        await user.sees("1 new, 0 fixed", "1 new of 2")


async def test_an_unconfirmed_copy_also_writes_a_file_and_spares_an_existing_one(desk):
    async with exploring(NIGHTLY) as user:
        await user.press("l", "j")
        (mine := desk / f"failure-{user.details.wanted.failure.id}.md").write_text("mine")
        await user.press("y")
        await user.sees("saved as")
        assert mine.read_text() == "mine"
        assert user.app.written[0].read_text() == user.app.clipboard != ""


async def test_o_opens_the_calling_line_in_the_checkout(tmp_path, monkeypatch):
    log = tmp_path / "a.log"
    log.write_text('Traceback (most recent call last):\n  File "/ci/pkg/job.py", line 7, in f\n    g()\nKeyError: 1\n')
    (tmp_path / "pkg").mkdir()
    (tmp_path / "pkg" / "job.py").write_text("")
    (editor := tmp_path / "editor").write_text('#!/bin/sh\necho "$@" > "$0.got"\n')
    editor.chmod(0o755)
    monkeypatch.setenv("EDITOR", str(editor))
    async with exploring(log, source_roots=[tmp_path]) as user:
        monkeypatch.setattr(user.app, "suspend", nullcontext)
        await user.press("o")
        assert (tmp_path / "editor.got").read_text() == f"+7 {tmp_path}/pkg/job.py\n"


async def test_with_no_failures_it_says_so_and_tests_sort_by_duration(tmp_path):
    async with exploring(gtest_log(tmp_path / "a.log", ["A.quick", "A.slow"])) as user:
        await user.sees("All passed")
        assert (user.navigator.view, user.navigator.node.name) == ("Tests", "A.quick")
        await user.press("s")
        await user.until(lambda: user.navigator.node.name == "A.slow")


@pytest.mark.parametrize(
    ("text", "pane", "shown"),
    [('{"alpha": 1, "beta": 2}', "Table", "alpha"), ("just some\nwords\n", "Log", "just some")],
)
async def test_data_opens_as_a_table_and_anything_else_in_log(tmp_path, text, pane, shown):
    (tmp_path / "a").write_text(text)
    async with exploring(tmp_path / "a") as user:
        await user.sees(shown)
        await user.until(lambda: pane == user.details.pane.TITLE and user.details.pane.has_focus_within)


async def test_new_failures_come_first_and_are_marked(tmp_path):
    workspace = Workspace([str(gtest_log(tmp_path / "new.log", [], ["A.old", "A.fresh"]))], jobs=1)
    workspace.baseline = Workspace([str(gtest_log(tmp_path / "old.log", ["A.fresh"], ["A.old"]))], jobs=1)
    async with exploring(workspace=workspace) as user:
        await user.press("l", "j")
        assert user.navigator.node.test == "A.fresh"
        await user.sees("did not fail in the baseline")
        assert user.navigator.render_row(1, 40).plain.split()[-2:] == ["A.fresh", "new"]


async def test_following_shows_new_failures_and_keeps_the_selection(tmp_path):
    gtest_log(tmp_path / "b.log", [], ["B.first"])
    async with exploring(workspace=Workspace([str(tmp_path / "b.log")], jobs=1, follow=True)) as user:
        await user.press("v", "l", "j")
        with (tmp_path / "b.log").open("a") as log:
            log.write(gtest_log(tmp_path / "more", [], ["C.second", "C.third"]).read_text())
        await user.sees("following", "C.third")
        assert user.navigator.node.test == user.details.wanted.failure.test == "B.first"


async def test_an_id_opens_its_failure():
    async with exploring(NIGHTLY) as user:
        wanted = next(each for each in user.workspace.failures() if each.attempt.number == 3).id
    async with exploring(NIGHTLY, failure_id=wanted) as user:
        assert isinstance(user.navigator.node, Failure) and user.details.wanted.failure.id == wanted


async def test_the_palette_runs_commands_and_the_theme_is_remembered():
    async with exploring(NIGHTLY) as user:
        await user.press("ctrl+p", *"trace pane", "enter")
        await user.until(lambda: user.details.pane.TITLE == "Trace")
        await user.press("ctrl+p", *"theme light", "enter")
        await user.until(lambda: user.app.theme == "light")
        await user.press("?")
        await user.sees("Next failure", "Trace")
    assert read_settings() == {"version": 1, "theme": "light"}
    async with exploring(NIGHTLY) as user:
        assert user.app.theme == "light"


async def test_a_bad_theme_is_a_warning_that_can_be_read():
    (config_folder() / "themes").mkdir(parents=True)
    (config_folder() / "themes" / "odd.toml").write_text("[")
    async with exploring(NIGHTLY) as user:
        await user.sees("warning")
        await user.press("!")
        await user.sees("The theme", "loaded")


async def test_the_mouse_folds_selects_and_switches_tabs():
    async with exploring(NIGHTLY) as user:
        await user.pilot.click(user.navigator, offset=(1, 0))
        await user.pilot.click(user.navigator, offset=(12, 1))
        await user.until(lambda: isinstance(user.details.wanted.node, Failure))
        await user.pilot.click(user.details.tabs, offset=(35, 0))
        await user.until(lambda: user.details.pane.TITLE == "Log")
        await user.pilot.click(user.main.sides.view_tabs, offset=(20, 0))
        await user.until(lambda: user.navigator.view == "Targets" and user.navigator.has_focus)


async def test_a_plain_locale_gets_ascii_on_every_screen(monkeypatch):
    monkeypatch.setenv("LC_ALL", "C")
    async with exploring(NIGHTLY) as user:
        for keys in (["v"], ["2"], ["4"], ["?"], ["escape", "x"]):
            await user.press(*keys)
            await user.pilot.pause()
            assert user.text.isascii(), user.text


KEYS = [*"jjjjkkgGhlleeEavvVfmMcpzw1234sSrnNidtu[],.:/?!Txyo 0", "ctrl+p", "tab", "pagedown", "pageup", "up", "down"]
KEYS += ["enter", "escape"] * 6
SIZES = [(80, 24), (120, 35), (200, 60), (99, 10), (20, 5), (3, 2)]


@pytest.mark.parametrize(
    "path", [SAMPLES, *sorted(set(SAMPLES.iterdir()) - {SAMPLES / "tensors"})], ids=lambda path: path.name
)
async def test_random_keys_and_resizes_break_nothing(path, monkeypatch):
    chance, surprises = random.Random(path.name), []
    # The app survives a worker's exception, so the test has to ask what it said.
    for module in ("textual_internals", "details", "selection", "summary.facts"):
        monkeypatch.setattr(f"explorer.ui.{module}.explain", lambda error: surprises.append(error) or "")
    async with exploring(path) as user:
        for _ in range(12):
            await user.press(*chance.choices(KEYS, k=8))
            if chance.random() < 0.4:
                await user.pilot.resize_terminal(*chance.choice(SIZES))
        assert user.app.is_running and user.app.return_code is None
    assert [error for error in surprises if not isinstance(error, ExploreError)] == []
