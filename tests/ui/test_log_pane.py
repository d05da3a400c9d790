import time
from pathlib import Path

from textual.app import App

from explorer.errors import ExploreError
from explorer.model.runs import LogFile
from explorer.ui.log.pane import LogPane
from explorer.ui.log.spot import Spot
from tests.source.wrappers import on_disk

NUMBERED = "".join(f"line {n}{' Needle' * (n % 100 == 50)}\n" for n in range(300))


class Files:
    """The one thing that the pane asks of a workspace."""

    def opened(self, file):
        if not Path(file.path).exists():
            raise ExploreError(f"{Path(file.path).name} is gone")
        return on_disk(Path(file.path))


class Host(App):
    def __init__(self, path, text, offset=0, spans=()):
        super().__init__()
        path.write_text(text)
        self.pane = LogPane(Files())
        self.shown = (LogFile(str(path), len(text)), offset, spans)

    def compose(self):
        yield self.pane

    def on_mount(self):
        self.pane.show(Spot(*self.shown))
        self.pane.focus()

    @property
    def lines(self):
        return [strip.text.rstrip() for strip in self.screen._compositor.render_strips()]


async def sees(pilot, text):
    deadline = time.monotonic() + 30
    while text not in "\n".join(pilot.app.lines):
        assert time.monotonic() < deadline, "\n".join(pilot.app.lines)
        await pilot.pause(0.02)


async def test_e_steps_through_the_lines_that_look_like_errors(tmp_path):
    harmless = "cc -Werror -c error.c\n==1== ERROR SUMMARY: 0 errors\nstd::error::Error is a trait\n" * 40
    text = f"{harmless}12:00:01 a.c:1:2: error: first: error: again\n{harmless}KeyError: 'second'\n{harmless}"
    async with Host(tmp_path / "a.log", text).run_test(size=(80, 12)) as pilot:
        await sees(pilot, "cc -Werror")
        for key, line, news in (("e", "first", "hit 1 of 2"), ("e", "second", "hit 2 of 2"), ("E", "first", "hit 1")):
            await pilot.press(key)
            await sees(pilot, line)
            await sees(pilot, news)
        await sees(pilot, "lines like errors")


async def test_opens_at_the_failure_and_marks_it(tmp_path):
    start = NUMBERED.index("line 100")
    app = Host(tmp_path / "log", NUMBERED, start, [(start, NUMBERED.index("line 102"))])
    async with app.run_test() as pilot:
        await sees(pilot, "line 100")
        await pilot.press("k")
        assert app.lines[:4] == ["  line 99", "▌ line 100", "▌ line 101", "  line 102"]
        await pilot.press("g", "pagedown")
        assert app.lines[0] == "  line 22"
        app.pane.show(Spot(LogFile(app.shown[0].path, 0), *app.shown[1:]))
        await pilot.pause()
        assert app.lines[0] == "  line 22"
        await pilot.press(".")
        assert app.lines[0] == "▌ line 100"


async def test_search_steps_and_counts(tmp_path):
    async with Host(tmp_path / "log", NUMBERED).run_test() as pilot:
        await sees(pilot, "line 0")
        await pilot.press("/", *"needle", "enter", "n")
        await sees(pilot, "hit 2 of 3")
        await sees(pilot, "line 150 Needle")
        await pilot.press("N", "N")
        await sees(pilot, "hit 3 of 3, wrapped")
        await pilot.press("/", "ctrl+r", *"9$", "enter")
        await sees(pilot, " of 30")
        await pilot.press("/", "(", "enter")
        await sees(pilot, "bad regular expression")
        await pilot.press(*"needle)", "enter")
        await sees(pilot, " of 3")


async def test_a_runaway_regex_leaves_the_keys_alive_and_is_cancelled(tmp_path):
    app = Host(tmp_path / "log", "a" * 60 + "b\n" + NUMBERED)
    async with app.run_test() as pilot:
        await sees(pilot, "line 0")
        await pilot.press("/", "ctrl+r", *"(a+)+$", "enter", "G")
        await sees(pilot, "line 299")
        await sees(pilot, "Esc cancels")
        search = app.pane.search
        await pilot.press("escape")
        await sees(pilot, "Search cancelled")
        search.join()


async def test_wrap_sideways_and_raw(tmp_path):
    app = Host(tmp_path / "log", "\x1b[31m[/b]\x1bc\x9b" + "x" * 100 + " far\nnext\n")
    async with app.run_test() as pilot:
        await sees(pilot, "far")
        await pilot.press("w")
        assert app.lines[:2] == ["  [/b]\ufffd" + "x" * 72 + "…", "  next"]
        await pilot.press("l")
        assert app.lines[0].endswith("x far")
        await pilot.press("h", "r")
        assert app.lines[0].startswith("  ^[[31m[/b]^[c\ufffdx")


async def test_follows_growth_and_says_when_the_file_is_gone(tmp_path):
    path = tmp_path / "run.log"
    async with Host(path, NUMBERED).run_test() as pilot:
        await sees(pilot, "line 0")
        await pilot.press("G")
        with path.open("a") as file:
            file.write("appended\n" * 40 + "the last\n")
        await sees(pilot, "the last")
        path.unlink()
        await sees(pilot, "run.log is gone")
        await pilot.press("j", "G", "r", "w", "n", "/", "a", "enter")
        await sees(pilot, "run.log is gone")
