"""The app while records arrive, at great size, and when something under it is slow or breaks."""

import asyncio
import threading

import pytest

from explorer.errors import ExploreError
from explorer.ui import details
from explorer.workspace.views import Hit
from tests.ui.driving import PATIENCE_SECONDS, exploring
from tests.ui.staged import Staged


async def test_the_first_frame_comes_before_any_record_and_counts_are_partial():
    staged = Staged()
    async with exploring(workspace=staged, wait=False) as user:
        await user.sees("Reading", "100.0 MB of 1.0 GB")
        staged.add("KeyError", "one")
        await user.sees("partial 1 of 1 test failed", "all about one")
        staged.finish()
        await user.until(lambda: "partial" not in user.text and "1.0 GB" not in user.text)


async def test_no_failures_is_not_said_of_rows_that_were_listed_before_the_reading_ended():
    staged = Staged()
    async with exploring(workspace=staged, wait=False) as user:
        await user.sees("No failure so far")
        staged.add("KeyError", "one")
        staged.finish()
        assert "Reading" in user.navigator.render_empty().plain  # A frame may be drawn before the next poll.
        await user.sees("KeyError")


@pytest.mark.parametrize("key", "eE")
async def test_the_next_failure_of_an_empty_list_is_none(key):
    async with exploring(workspace=Staged(), wait=False) as user:
        await user.sees("No failure so far")
        await user.press(key)
        await user.sees("this one.")


async def test_a_problem_stops_saying_so_far_as_soon_as_reading_ends(monkeypatch):
    monkeypatch.setattr(details, "REFRESH_SECONDS", 10 * PATIENCE_SECONDS)
    staged = Staged()
    staged.add("KeyError", "one", "two")
    async with exploring(workspace=staged, wait=False) as user:
        await user.sees("so far", "all about one")
        await user.settled()
        staged.add("KeyError", "three")
        await user.until(lambda: not user.details.reading.is_finished)
        staged.finish()
        await user.until(lambda: "so far" not in user.text)


async def test_the_selection_stays_on_its_row_when_larger_problems_arrive():
    staged = Staged()
    staged.add("KeyError", "one", "two")
    async with exploring(workspace=staged, wait=False) as user:
        await user.sees("KeyError")
        await user.press("l", "j", "j")
        for number in range(50):
            staged.add(f"Error{number}", *(f"t{number}_{n}" for n in range(3)))
        await user.until(lambda: user.navigator.count == 53)
        assert (user.navigator.node.test, user.navigator.cursor) == ("two", 52)
        await user.sees("all about two", "KeyError")


async def test_millions_of_rows_are_read_only_where_they_show():
    staged = Staged(passing=3_000_000)
    staged.add("KeyError", *(f"case{n}" for n in range(100_000)))
    staged.finish()
    async with exploring(workspace=staged) as user:
        await user.press("l", "G")
        await user.sees("all about case99999")
        await user.press("v", "v", "G")
        await user.sees("//pkg:t2999999")
        await user.press("v", "G")
        await user.sees("Suite.t2999999")
        assert staged.all_targets.reads + staged.all_tests.reads < 2000


async def test_a_slow_failure_neither_blocks_keys_nor_lands_on_the_next_one():
    staged, release = Staged(), threading.Event()
    staged.add("KeyError", "quick", "slow", "last")
    staged.finish()
    detail = staged.detail
    staged.detail = lambda failure: (failure.test != "slow" or release.wait()) and detail(failure)
    async with exploring(workspace=staged) as user:
        try:
            await user.press("l", "j", "j")
            await user.sees("Reading its text")
            assert "all about quick" not in user.text
            await user.press("j")
            await user.sees("all about last")
        finally:
            release.set()
        await user.press("z", "z")
        assert user.details.selection.failure.test == "last"


async def test_a_stale_search_is_cancelled_and_its_answer_dropped():
    staged, started, stopped = Staged(passing=1), threading.Event(), threading.Event()
    staged.finish()
    search = staged.search

    def slow_at_first(query, limit, cancelled):
        if query == "a":
            started.set()
            while not cancelled():
                stopped.wait(0.005)
            stopped.set()
        return search(query, limit, cancelled)

    staged.search = slow_at_first
    async with exploring(workspace=staged) as user:
        await user.press("/", "a")
        await user.until(started.is_set)
        await user.press("b")
        await user.until(stopped.is_set)
        await user.sees("answer to ab")


async def test_the_finder_searches_again_as_more_is_read_and_keeps_its_cursor():
    staged, names = Staged(passing=1), []
    staged.search = lambda *_: [Hit(name, "test", (), "passed", None, None, 0) for name in names]
    async with exploring(workspace=staged, wait=False) as user:
        await user.sees("partial")
        await user.press("/", "a")
        await user.sees("Nothing matches", "in what is read so far")
        names += ["alpha", "also"]
        staged.version += 1
        await user.sees("alpha", "also")
        await user.press("down")
        names.insert(0, "able")
        staged.finish()
        await user.until(lambda: "able" in user.text and "so far" not in user.text)
        results = user.app.screen.results
        assert results.items[results.cursor].name == "also"


async def test_a_workers_exception_is_said_and_the_app_goes_on():
    staged = Staged()
    staged.add("KeyError", "one")
    staged.finish()
    staged.search = staged.detail = lambda *arguments: 1 / 0
    async with exploring(workspace=staged) as user:
        await user.sees("Unread    ZeroDivisionError")
        await user.press("/", "a")
        await user.until(lambda: "ZeroDivisionError" in user.main.footer.notice)
        await user.press("escape", "V")
        await user.sees("1.0 GB")


async def test_a_pane_that_is_due_while_the_app_exits_is_not_made():
    async with exploring(workspace=Staged(), wait=False) as user:
        user.app.exit()
        await user.details._add_pane(table := user.details.panes[3])
    assert table.parent is None


async def test_a_pane_that_is_asked_for_while_it_is_being_made_shows(monkeypatch):
    monkeypatch.setattr(details, "PREPARE_SECONDS", 10 * PATIENCE_SECONDS)
    staged = Staged()
    staged.finish()
    async with exploring(workspace=staged) as user:
        await asyncio.gather(user.details._add_pane(user.details.panes[2]), user.details.choose("3"))
        assert user.details.pane.display and user.details.pane.TITLE == "Trace"


async def test_a_load_error_ends_the_app_with_one_line_and_status_2():
    staged, drawn = Staged(), threading.Event()

    def load():
        drawn.wait()
        raise ExploreError("nothing could be read")

    staged.load = load
    async with exploring(workspace=staged, wait=False) as user:
        drawn.set()
        await user.until(lambda: user.app.return_code is not None)
    assert (user.app.return_code, str(user.app.fatal)) == (2, "nothing could be read")


async def test_log_text_is_neither_markup_nor_control_codes():
    staged = Staged()
    staged.add("[/job:0] \x1b]0;title\x07\x9b[b]", "test[float32]\x1bc")
    staged.finish()
    async with exploring(workspace=staged) as user:
        await user.press("l")
        await user.sees("[/job:0]", "test[float32]")
        assert user.text.replace("\n", "").isprintable()
