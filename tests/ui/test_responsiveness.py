"""What keeps keys quick: no waiting for panes, no needless drawing, and threads that give way."""

import threading

import pytest
from rich.segment import Segment
from rich.style import Style
from rich.text import Text

from explorer import pacing
from explorer.ui import sides, styles
from explorer.ui.background import PacedSelector
from tests.ui.driving import PATIENCE_SECONDS, exploring
from tests.ui.staged import Staged


async def test_keys_that_leave_a_pane_do_not_wait_for_it_to_fill(monkeypatch):
    monkeypatch.setattr(sides, "HOLD_SECONDS", 10 * PATIENCE_SECONDS)
    staged, release = Staged(), threading.Event()
    staged.add("KeyError", "slow")
    detail = staged.detail
    staged.detail = lambda failure: release.wait() and detail(failure)
    async with exploring(workspace=staged, wait=False) as user:
        try:
            await user.sees("Reading its text")
            for key in "2", "3", "v":
                user.app.simulate_key(key)
            await user.until(lambda: (user.details.chosen, user.navigator.view) == ("3", "Groups"))
        finally:
            release.set()


async def test_a_move_draws_only_the_two_rows_that_changed(monkeypatch):
    staged = Staged()
    for number in range(10):
        staged.add(f"Error{number}", f"t{number}")
    staged.finish()
    async with exploring(workspace=staged) as user:
        await user.sees("Error9", "all about t0")
        await user.pilot.pause()
        drawn, draw = set(), user.navigator.render_row
        monkeypatch.setattr(user.navigator, "render_row", lambda row, width: drawn.add(row) or draw(row, width))
        await user.press("j")
        await user.sees("all about t1")
        assert drawn == {0, 1}


def test_a_thread_rests_until_the_screen_is_idle_and_the_screen_never_does(monkeypatch):
    monkeypatch.setattr(pacing, "MAX_REST_SECONDS", PATIENCE_SECONDS)
    seen = []

    def work():
        for start in range(0, 20_000, 2000):
            pacing.give_way()
            seen.extend(range(start, start + 2000))

    worker = threading.Thread(target=work)
    with PacedSelector() as selector:
        try:
            selector.select(0.001)
            pacing.give_way()
            worker.start()
            worker.join(0.05)
            assert not seen
            while worker.is_alive():
                selector.select(0.01)
        finally:
            pacing.screen_idle()
    assert seen == list(range(20_000))


def test_a_stuck_screen_does_not_stop_other_threads():
    worker = threading.Thread(target=lambda: [pacing.give_way() for _ in range(1000)])
    pacing.screen_busy()
    try:
        worker.start()
        worker.join(PATIENCE_SECONDS)
        assert not worker.is_alive()
    finally:
        pacing.screen_idle()


def looks(segments):
    """Return each character with as much of its style as shows."""
    return [
        (char, style.bgcolor if char == " " and not (style.underline or style.reverse) else style)
        for text, style, _ in segments
        for char in text
    ]


@pytest.mark.parametrize("over", [None, Style(bgcolor="blue")])
def test_lines_look_as_rich_would_draw_them(over):
    base = Style(color="white", bgcolor="black")
    text = Text.assemble("a 漢 ", ("red  ", "red"), ("under ", "underline"), "  ", ("back ", "on green"), " z")
    text.stylize("bold", 2, 12)
    text.stylize("italic", 20, 99)
    expected = [*Segment.apply_style(text.render(styles._console), base), Segment(" " * (40 - text.cell_len), base)]
    assert looks(styles.strip(text, 40, base, over)) == looks(Segment.apply_style(expected, post_style=over))
    assert [styles.strip(text, width, base).text for width in (0, 3)] == ["", "a …"]
