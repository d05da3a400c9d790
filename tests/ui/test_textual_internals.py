"""Each private name of Textual's that the app uses still does what the app needs of it."""

import re
from pathlib import Path

import pytest
from textual._xterm_parser import XTermParser

from explorer.ui import textual_internals
from explorer.ui.textual_internals import SturdyApp, draw_soon
from tests.ui.test_widgets import Bare, Numbers


@pytest.mark.parametrize("key", "1234fbv")
def test_escape_and_a_key_that_arrive_together_are_both_kept(key):
    parser = XTermParser()
    assert [event.key for event in (*parser.feed(f"\x1b{key}"), *parser.feed(""))] == [f"alt+{key}"]


async def test_a_workers_exception_is_a_notice(monkeypatch):
    app, notices = SturdyApp(), []
    monkeypatch.setattr(app, "notify", lambda message, severity: notices.append(message))

    async def fail():
        raise KeyError(1)

    async with app.run_test() as pilot:
        app.run_worker(fail)
        await pilot.pause()
        assert (notices, app.return_code) == (["KeyError: 1"], None)


async def test_a_crash_prints_no_local_variable(capsys):
    class Crashing(SturdyApp):
        def key_x(self):
            text = "log " + "text"
            raise KeyError(len(text))

    with pytest.raises(KeyError):
        async with Crashing().run_test() as pilot:
            await pilot.press("x")
    printed = capsys.readouterr().err
    assert "KeyError: 8" in printed and "log text" not in printed


async def test_a_frame_is_drawn_without_the_timer(monkeypatch):
    monkeypatch.setattr("textual.screen.UPDATE_PERIOD", 1000)
    async with Bare().run_test() as pilot:
        rows, screen = pilot.app.query_one(Numbers), pilot.app.screen
        await pilot.pause()
        rows.drawn = 0
        rows.refresh()
        await pilot._wait_for_screen()  # `pause` would draw the frame itself.
        assert rows.drawn == 0
        draw_soon(screen)
        await pilot._wait_for_screen()
        assert rows.drawn


@pytest.mark.parametrize("height", ["1fr", "auto"])
async def test_the_scrollbar_follows_the_number_of_rows(height):
    async with Bare().run_test(size=(40, 10)) as pilot:
        rows = pilot.app.query_one(Numbers)
        rows.styles.height, rows.styles.max_height = height, 10
        await pilot.pause()
        rows.set_count(3)
        assert not rows.show_vertical_scrollbar
        await pilot.pause()
        rows.set_count(500)
        assert rows.show_vertical_scrollbar
        await pilot.pause()
        assert rows.vertical_scrollbar.window_virtual_size == 500


def test_no_other_module_names_them():
    private = re.compile(
        r"textual\._|\b_(handle_exception|fatal_error|on_timer_update|scroll_update|refresh_scrollbars)"
    )
    home = Path(textual_internals.__file__)
    assert [path for path in home.parent.rglob("*.py") if private.search(path.read_text())] == [home]
