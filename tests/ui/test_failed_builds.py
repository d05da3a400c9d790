"""The first screen of a build that failed outside any test."""

from explorer.ui import commands
from tests.support import CASES
from tests.ui.driving import exploring


async def test_a_template_error_opens_on_its_cause_and_o_opens_the_users_line(tmp_path, monkeypatch):
    (source := tmp_path / "src" / "tile_cache.cpp").parent.mkdir()
    source.write_text("")
    opened = []
    monkeypatch.setattr(commands, "open_editor", lambda _, path, line: opened.append((path, line)))
    async with exploring(CASES / "builds/gxx-template-notes/log", source_roots=[tmp_path]) as user:
        await user.sees("tile_cache.cpp:13", "no match for 'operator<'", "~~~~^~~~~")
        rows = user.text.splitlines()
        caret = next(at for at, row in enumerate(rows) if "~~~~^~~~~" in row)
        assert rows[caret - 1][rows[caret].index("^")] == "<"
        await user.press("o")
        await user.until(lambda: opened)
    assert opened == [(source, 13)]


async def test_a_guess_says_so_before_its_lines(tmp_path):
    (tmp_path / "a.log").write_text("table 7 has no rows\nmake: *** [Makefile:2: tables] Error 3\n")
    async with exploring(tmp_path / "a.log") as user:
        await user.sees("a guess at why `make tables` exited with 3", "table 7 has no rows")
        assert user.text.index("a guess at why") < user.text.rindex("table 7 has no rows")
