import shlex

import pytest
from rich.text import Text
from textual.app import App

from explorer.ui.names import Siblings, shorten
from explorer.ui.screens.picker import highlighted
from explorer.ui.widgets.header import Pace
from explorer.ui.widgets.page import Sheet
from explorer.ui.widgets.prompt import Prompt
from explorer.ui.widgets.rows import Rows
from explorer.workspace.views import Progress


class Numbers(Rows):
    drawn = 0

    def on_mount(self):
        self.set_count(100_000_000)

    def render_row(self, index, width):
        self.drawn += 1
        return Text(f"[b]{index}")


class Bare(App):
    def compose(self):
        yield Numbers()
        yield Prompt()


async def test_rows_draw_only_what_is_on_screen_and_scroll_by_half_pages():
    async with Bare().run_test(size=(40, 10)) as pilot:
        rows = pilot.app.query_one(Numbers)
        await pilot.press(*["j"] * 12)
        assert (rows.cursor, rows.scroll_offset.y) == (12, 5)
        await pilot.press("G")
        assert rows.render_line(9).text.strip() == "[b]99999999"
        await pilot.click(Numbers, offset=(2, 0))
        assert rows.cursor == 99_999_990
        assert rows.drawn < 200


async def test_a_prompt_edits_takes_every_letter_and_gives_the_focus_back():
    async with Bare().run_test() as pilot:
        rows, prompt = pilot.app.query_one(Numbers), pilot.app.query_one(Prompt)
        prompt.open("/")
        await pilot.press(*"jk Gx", "ctrl+w", "left", "backspace", "home", "q")
        assert (prompt.value, rows.cursor) == ("qj ", 0)
        await pilot.press("enter")
        assert rows.has_focus and not prompt.display


def test_time_left_comes_from_the_rate_so_far():
    pace = Pace()
    assert pace.describe(Progress("reading", 0, 10**9, False), 0) == "reading 0 B of 1.0 GB"
    assert pace.describe(Progress("reading", 2 * 10**8, 10**9, False), 2) == "reading 200.0 MB of 1.0 GB, 8 s left"


def test_long_names_keep_their_end_and_their_matches():
    assert shorten("SuiteName.test_with_stride_2", 20) == "…test_with_stride_2"
    assert shorten("SuiteName.test_with_stride_2", 16) == "test_w…_stride_2"
    assert shorten("tests/test_ops.py::test_add[0.5-a/b]", 20) == "…test_add[0.5-a/b]"
    assert shorten("logs/night/run-of-tests.log", 12).startswith("run-")
    twins = [f"Conv.testForward_kernel_{size}_stride_2_padding_SAME" for size in (3, 5)]
    assert "kernel_5" in Siblings(twins).shorten(twins[1], 24)
    assert "needle" in highlighted("x" * 200 + "needle", range(200, 206), 30).plain


def test_siblings_keep_what_tells_them_apart():
    stem = "GroupedConvolutionWithRandomIndices/GroupedConvolutionTest.DoIt/activation_dims"
    names = [
        f"{stem}_{dims}_activation_layout_{layout}_output_type_{dtype}_output_layout_2_3_0_1"
        for dims in ("129x10x10x2", "16x3x3x64")
        for layout in ("0_3_1_2", "3_0_1_2")
        for dtype in ("f32", "bf16")
    ]
    siblings = Siblings(names)
    for width in range(28, 120, 7):
        short = {siblings.shorten(name, width) for name in names}
        assert len(short) == len(names) and max(map(len, short)) <= width
    short, marks = siblings.around(names[0], range(22, 28), 50)
    assert len(short) < 60 and "".join(short[at] for at in marks) == "Random"


@pytest.mark.parametrize("width", [42, 55, 200])
def test_a_command_breaks_only_between_words_and_pastes_whole(width):
    command = "bazel test //lumen/kernels:depthwise_conv_test '--test_filter=Conv.test a b' --jobs=1"
    sheet = Sheet(width)
    assert sheet.command("Rerun", command)
    assert max(line.cell_len for line in sheet.lines) <= width
    pasted = "\n".join(line.plain for line in sheet.lines).removeprefix("Rerun").replace("\\\n", "")
    assert shlex.split(pasted) == shlex.split(command)
    assert not Sheet(30).command("Rerun", command)
