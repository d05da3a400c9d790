"""Drives the Mismatch pane and the comparison screen by keys."""

import random
from contextlib import asynccontextmanager

import pytest
from textual.app import App

from explorer.model.evidence import Comparison, Frame, Trace
from explorer.model.mismatch import PASSED, Bar, Finding, Histogram
from explorer.model.runs import Attempt, Failure, Group, LogFile
from explorer.ui import styles
from explorer.ui.mismatch.pane import MismatchPane
from explorer.ui.screens.compare import CompareScreen
from explorer.ui.theme import built_in
from explorer.ui.widgets.canvas import Canvas
from explorer.workspace.views import Detail
from tests.analysis.mismatch_records import full, sparse
from tests.support import reference
from tests.ui.driving import exploring


def detail(*mismatches, comparisons=(), message="", traces=(), findings=(), number=1):
    attempt = Attempt(LogFile("test.log", 1), 1, "bazel", (0, 1), "//a:b", number=number)
    group = Group("g", "title", "mismatch", "")
    failure = Failure(f"id{number}", "test_add[f32]", "failed", attempt, "", group, (), "", case=number)
    frame = Frame("tests/add_test.py", 7, "test_add", "assert_allclose(got, want)")
    found = [list(findings) for _ in mismatches]
    return Detail(failure, message, list(mismatches), found, list(traces), list(comparisons), frame, None, "single", [])


def whole():
    rhs = [at + 0.25 for at in range(24)]
    lhs = rhs.copy()
    lhs[1], lhs[6], lhs[23] = 1.75, "9.25", "24.25"
    return full((2, 3, 4), lhs, rhs, dtype="float32")


SPARSE = sparse([((0, 1), "1.5", "1"), ((3, 2), "7", "2")], shape=(4, 5), total=20)
ELIDED = sparse(
    [((0,), "0.", "0.", PASSED), ((1,), "5.", "1."), ((1999,), "2.", "2.", PASSED)],
    shape=(2000,),
    total=2000,
    mismatched=40,
    complete=False,
    max_abs=9.0,
    notes=("numpy left out the middle of the arrays.",),
)
STATISTICS = sparse([], producer="torch", mismatched=3, total=10, complete=False, max_abs=0.75, max_rel=0.5)


class Host(App):
    def __init__(self):
        super().__init__()
        self.pane, self.escapes, self.notices = MismatchPane(), 0, []

    def compose(self):
        yield self.pane

    def key_escape(self):
        self.escapes += 1

    def notify(self, message, **options):
        self.notices.append(message)


@asynccontextmanager
async def opened(shown, size=(80, 22)):
    """Yield the app, and a function that presses keys and returns the text on screen."""
    app = Host()
    async with app.run_test(size=size) as pilot:
        app.pilot = pilot
        app.pane.show(shown)
        app.pane.focus()

        async def press(*keys):
            await pilot.press(*keys)
            await pilot.pause()
            canvas = app.screen.query_one(Canvas)
            while canvas.lines and canvas.busy:
                await pilot.pause(0.01)
            return "\n".join(line.plain for line in canvas.lines)

        await press()
        yield app, press


def last(screen):
    return screen.splitlines()[-1]


def changed(app):
    lines = app.screen.query_one(Canvas).lines
    return {line.plain[s.start : s.end] for line in lines for s in line.spans if s.style == styles.style("changed")}


def table(screen):
    lines = screen.splitlines()
    start = next(at for at, line in enumerate(lines) if line.startswith("  index")) + 1
    return [line.split()[1] for line in lines[start : start + 3]]


async def test_the_table_opens_on_the_worst_element_and_sorts():
    async with opened(detail(whole(), findings=[Finding("offset", "A [b]constant[/b].")])) as (app, press):
        screen = await press()
        for words in ("test_add[f32]", "float32 [2,3,4] · 3 of 24 wrong", "assert_allclose(got, want)", "[b]constant"):
            assert words in screen
        assert "not a rounding error" in screen and "ULP" not in screen
        assert table(screen) == ["0,1,2", "1,2,3", "0,0,1"]
        assert "0,1,2  lhs 9.25  rhs 6.25" in last(screen)
        assert changed(app) == {"75", "9.25", "4.25"}  # none of the expected side
        assert "0,0,1" in last(await press("G"))
        assert table(await press("s", "s")) == ["0,0,1", "0,1,2", "1,2,3"]
        assert table(await press("S")) == ["1,2,3", "0,1,2", "0,0,1"]


async def test_one_cursor_runs_through_the_arrays_the_map_and_the_table():
    async with opened(detail(whole()), (120, 30)) as (app, press):
        screen = await press("i")
        assert any("lhs[0, :, :]" in line and "rhs[0, :, :]" in line for line in screen.splitlines())
        assert "0,1,3  lhs 7.25  rhs 7.25  within tolerance" in last(await press("l"))
        assert "lhs[1, :, :]" in await press("]")
        assert "1,2,3" in last(await press("n"))
        assert "0,0,1" in last(await press("n"))
        assert "1,2,3" in last(await press("N"))
        assert "lhs[:, 2, :]" in await press("D", "0", " ", "2", "enter")
        assert "lhs[1, :, :]" in await press("d")
        assert "0,0,2" in last(await press(":", *"0,0,-2", "enter"))
        assert "0,0,1" in last(await press("i", "h"))
        assert "3 of 3" in await press("I", "I")
        await press(":", "9", ",", "9", "enter")
        assert app.notices == ["Type an index up to 1,2,3"]


async def test_a_narrow_pane_stacks_the_sides():
    async with opened(detail(full((2, 12), range(100, 124), range(24)))) as (_, press):
        titles = [line.strip() for line in (await press("enter")).splitlines()]
        assert titles.index("lhs") < titles.index("rhs")


async def test_the_map_folds_hidden_axes_until_one_is_stepped():
    async with opened(detail(whole())) as (_, press):
        assert "worst along axis 0" in await press("i", "i")
        assert "slice [1, :, :]" in await press("]")
        assert "worst along axis 0" in await press("u")


async def test_a_sparse_mismatch_never_makes_up_the_passing_values():
    async with opened(detail(SPARSE)) as (_, press):
        assert "3,2  lhs 7  rhs 2" in last(await press())
        assert last(await press("i", "l")) == "– 3,3  passed, not printed"
        assert "0,1  lhs 1.5" in last(await press("n"))


async def test_an_elided_mismatch_shows_unknown_cells_and_bounds():
    async with opened(detail(ELIDED)) as (_, press):
        screen = await press()
        assert "numpy left out the middle" in screen
        assert last(await press(":", *"500", "enter")) == "? 500  unknown"
        assert "1999  lhs 2.  rhs 2.  within tolerance" in last(await press("G"))
        assert "0 to 39 of 2,000 would still fail" in await press("t", *"atol=5", "enter")


async def test_statistics_alone_are_shown_with_the_reason():
    async with opened(detail(STATISTICS)) as (app, press):
        screen = await press(*"ijkGsd[]nu:")
        assert "3 of 10 wrong (30%)" in screen and "0.75" in screen and "prints no elements" in screen
        assert "The log gives no indices to go to" in app.notices
        assert "every element would pass" in await press("t", "1", "enter")


async def test_truncated_literals_show_the_printed_histogram():
    printed = (Histogram("Relative error breakdown", (Bar("0.1 to 1", 4321),)),)
    mismatch = sparse([((5, 5, 5), "1", "2")], shape=(10**4,) * 3, complete=False, histograms=printed)
    async with opened(detail(mismatch)) as (_, press):
        assert "4,321 █" in await press()
        assert "9999,9999" in last(await press("i", "end"))
        assert "? unknown" in await press("i")


async def test_escape_closes_a_prompt_and_otherwise_reaches_the_app():
    async with opened(detail(whole())) as (app, press):
        assert "would" not in await press("t", "1", "escape")
        assert app.escapes == 0
        assert "1 of 24 would still fail" in await press("t", *"atol 2", "enter")
        assert "would" not in await press("t", "enter", "escape")
        assert app.escapes == 1


async def test_stepping_reaches_every_mismatch_and_the_other_comparisons():
    values = Comparison("gtest", "got", "want", "the quick\x1b[2J fox", "the slow fox")
    async with opened(detail(whole(), SPARSE, comparisons=[values])) as (app, press):
        assert "[4,5]" in await press(".")
        screen = await press(".")
        assert any("the quick fox" in line and "the slow fox" in line for line in screen.splitlines())
        assert changed(app) == {"quick", "slow"}
        assert "[4,5]" in await press(",")
        app.pane.show(detail(number=2))
        assert "no compared values" in await press()


async def test_a_large_pair_is_worked_out_in_threads():
    count = 200 * 200
    lhs = [at % 97 for at in range(count)]
    lhs[31_234] = 500
    async with opened(detail(full((200, 200), lhs, [0] * count)), (160, 50)) as (_, press):
        screen = await press()
        assert "156,34  lhs 500" in last(screen) and "a cell is the worst of" in screen and "Working" not in screen
        assert "39,588 of 39,588" in await press("G")
        assert "0,1  lhs 1 " in last(await press("s", "s"))


async def test_the_mouse_selects_and_changes_view():
    async with opened(detail(whole())) as (app, press):
        lines = (await press()).splitlines()
        await app.pilot.click(offset=(5, next(y for y, line in enumerate(lines) if "1,2,3" in line)))
        assert "1,2,3" in last(await press())
        y = next(y for y, line in enumerate(lines) if "Details" in line)
        await app.pilot.click(offset=(lines[y].index("Details"), y))
        assert "|lhs - rhs| ≤ atol + rtol × |rhs|" in await press()


async def test_every_view_can_be_drawn_in_ascii():
    styles.use(built_in("16-colour"), ascii_only=True)
    try:
        async with opened(detail(whole())) as (_, press):
            for _ in range(5):
                assert (await press("i")).isascii()
    finally:
        styles.use(built_in(), ascii_only=False)


ODD = [
    full((), [1], [2]),
    full((2,) * 8, range(256), [0] * 256),
    sparse([], shape=(0, 3)),
    sparse([((2, 7), None, None)], complete=False),
    sparse([((1,), "'日本\x07'", "'" + "x" * 300 + "'"), (None, "1+2j", "nan")], rule="exact"),
    sparse([((0,), "1", "1", PASSED), ((1, 1), "1", "3")], shape=(1,), rule="unknown", rtol=None, atol=None),
]


@pytest.mark.parametrize("mismatch", [*ODD, whole(), ELIDED])
async def test_random_keys_at_any_size_always_draw(mismatch):
    rng = random.Random(5)
    actions = [binding.action for binding in MismatchPane.BINDINGS]
    async with opened(detail(mismatch)) as (app, _):
        for _ in range(150):
            await app.pane.run_action(rng.choice(actions))
            width, height = rng.choice([(1, 1), (12, 5), (40, 12), (80, 22), (140, 57)])
            assert app.pane.board.draw(app.pane.view.name, width, height)


async def test_two_attempts_differ_in_elements_but_not_in_addresses():
    def attempt(number, value, address):
        trace = Trace("python", "AssertionError", None, (Frame("a.py", 3, "f"),))
        mismatch = full((2,), [1, value], [1, 2])
        return detail(mismatch, message=f"<Op at {address}> failed", traces=[trace], number=number)

    first = attempt(1, 3.25, "0x7f0012345678")
    async with opened(None) as (app, press):
        await app.push_screen(CompareScreen(first, attempt(2, 3.25, "0x7f0087654321")))
        assert "They failed in the same way" in await press()
        assert "No failure is open" in await press("escape")
        await app.push_screen(CompareScreen(first, attempt(2, 3.27, "0x7f0087654321")))
        screen = await press() + await press("G")
        assert "They differ in: 1 element." in screen and "lhs in 1, rhs in 0" in screen and "a.py:3 in f" in screen
        assert {"5", "7"} <= changed(app) and not any("0x" in word for word in changed(app))


async def test_the_real_log_shows_its_worst_element_in_the_app():
    async with exploring(reference("002")) as user:
        await user.find("testDepthwiseConv2DFilterGradCompare")
        await user.press("2")
        await user.sees("0,0,37,0  lhs 61.06  rhs 51.30", "not a rounding error")
        await user.press("#")
        await user.sees("0,0,37,0  lhs 61.06021  rhs 51.295284")
        await user.press("c")
        await user.sees("They failed in the same way", "No difference in the 252 elements")


async def test_floats_are_short_until_all_digits_are_asked_for():
    mismatch = sparse([((0,), "1.0000412345678901", "1.0000000298023224")], atol=1e-6, dtype="float64")
    async with opened(detail(mismatch)) as (_, press):
        screen = await press()
        assert "lhs 1.000041  rhs 1.000000 " in screen and "Passes only at atol" in screen and "ULPs" in screen
        assert "lhs 1.0000412345678901" in await press("#")


async def test_no_side_is_red_where_either_may_be_the_reference():
    async with opened(detail(sparse([((0,), "1.5", "2.5")], producer="tensorflow"))) as (app, _):
        assert not changed(app)
