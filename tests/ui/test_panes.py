"""A pane that is added to the one tuple is all there: in the tabs, the help and the palette."""

import threading

import pytest

from explorer.errors import ExploreError
from explorer.ui import sides
from explorer.ui.pane import Pane
from explorer.ui.widgets.page import Page
from tests.ui.driving import exploring
from tests.ui.staged import Staged


class Shouting(Page, Pane):
    TITLE, DIGIT = "Shouting", "5"
    BINDINGS = (("u", "notify('heard')", "Be heard"),)
    HINTS = (("u", "speak up"),)

    def load(self, workspace, selection, cancelled):
        assert threading.current_thread() is not threading.main_thread()
        yield "wait for it"
        if selection.failure.test == "slow":
            workspace.closed.wait()
        yield f"{selection.failure.test.upper()}!"

    def show(self, words):
        self.write(lambda sheet: sheet.add(words))

    def action_notify(self, words):
        self.notify(words)


@pytest.fixture
def staged(monkeypatch):
    make = sides.make_panes
    monkeypatch.setattr(sides, "make_panes", lambda *arguments: (*make(*arguments), Shouting()))
    staged = Staged()
    staged.add("KeyError", "quick", "slow", "last")
    staged.finish()
    return staged


async def test_a_new_pane_has_its_tab_key_hints_help_and_palette_entries(staged):
    async with exploring(workspace=staged, size=(160, 90)) as user:
        await user.sees("5 Shouting")
        await user.press("ctrl+p", *"be heard", "enter")
        await user.until(lambda: user.main.footer.notice == "heard")
        await user.press("1", "5")
        await user.sees("QUICK!", "u speak up")
        await user.press("?")
        await user.sees("Shouting pane", "Be heard")


async def test_a_slow_load_shows_what_it_has_and_never_lands_on_the_next_selection(staged):
    async with exploring(workspace=staged) as user:
        await user.press("5", "escape", "l", "j", "j")
        await user.sees("wait for it")
        await user.press("j")
        await user.sees("LAST!")
        staged.closed.set()
        await user.pilot.pause(0.05)
        assert "LAST!" in user.text


async def test_a_data_file_that_cannot_be_read_as_a_table_shows_in_log(tmp_path, monkeypatch):
    def refuse(*arguments, **options):
        raise ExploreError("it is no table")

    monkeypatch.setattr("explorer.workspace.datafiles.load_table", refuse)
    (tmp_path / "a.json").write_text('{"alpha": 1, "beta": 2}')
    async with exploring(tmp_path / "a.json") as user:
        await user.sees("it is no table", '"alpha": 1')
        assert user.details.pane.TITLE == "Log" and user.details.pane.has_focus
