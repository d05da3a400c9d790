import random

import pytest
from rich.cells import cell_len

from explorer.source.dialect import Dialect
from explorer.workspace.logview import INDENT, LogView
from tests.source.wrappers import LOG, STAMP, WRAPPERS, github, loaded


def view_of(data, width=200, height=30, **options):
    view = LogView(*loaded(data), **options)
    view.width, view.height = width, height
    return view


def shown(view):
    return [row.line.text[row.start : row.stop].rstrip() for row in view.rows()]


def places(view):
    return [(row.line.offset, row.start) for row in view.rows()]


@pytest.mark.parametrize("name", ["plain", "crlf", "colour", "utf16", "github", "jenkins-clock", "docker", "buildkite"])
def test_the_log_is_shown_as_it_was_printed(name):
    assert shown(view_of(WRAPPERS[name](LOG))) == LOG.splitlines()


def test_a_flattened_log_gets_its_lines_back():
    lines = [
        "==================== Test output for //a:b (shard 1 of 2):",
        "[ RUN ] A.b",
        "I0125 03:20:32.195775 28 x.py:230] Start",
        "Traceback (most recent call last):",
        'File "a.py", line 3, in f',
        "check()",
        "AssertionError:",
        "not close lhs = [1. 2.]",
        "[ FAILED ] A.b (3 ms)",
        "=" * 80,
        "//a:b FAILED in 1.0s",
    ]
    view = view_of(" ".join(lines))
    assert shown(view) == lines
    view.toggle_raw()
    assert {row.line.offset for row in view.rows()} == {0}


def test_stamps_restore_every_line_of_a_flattened_log():
    assert shown(view_of(" ".join(github(LOG).split()))) == [" ".join(line.split()) for line in LOG.splitlines()]


def test_progress_shows_its_last_state_and_raw_shows_controls():
    view = view_of("kept\r 10%\r 50%\r100% \x1b[1mdone\x07\r\nnext\n")
    assert shown(view) == ["kept", "100% done^G", "next"]
    view.toggle_raw()
    assert shown(view) == ["kept^M 10%^M 50%^M100% ^[[1mdone^G^M", "next"]


def test_a_hit_in_a_hidden_stamp_is_shown():
    view = view_of(github(LOG))
    view.reveal((5, 10))
    assert shown(view)[0].startswith(STAMP)


MIXTURES = {
    "no-markers": lambda chance: "".join(chance.choices("abcdé字", k=30_000)),
    "words": lambda chance: " ".join(chance.choices(["one", "[ RUN ] A.b", "x" * 900, "1.5"], [9, 1, 1, 400], k=9000)),
    "lines": lambda chance: "".join(chance.choices(["\n", "ab ", "\x1b[1m", "y" * 3000], [9, 90, 9, 1], k=2500)),
    "utf16": lambda chance: "".join(chance.choices(["\n", "é😀 ", "z" * 2500], [2, 90, 1], k=1200)).encode("utf-16"),
}


@pytest.mark.parametrize("name", MIXTURES)
def test_scrolling_either_way_shows_every_character_once(name):
    data = MIXTURES[name](random.Random(name))
    view = view_of(data, width=90, height=40)
    seen, down = {}, [places(view)]
    while True:
        seen |= dict(zip(places(view), shown(view), strict=True))
        assert all(
            cell_len(text) + INDENT * row.continues <= 90 for text, row in zip(shown(view), view.rows(), strict=True)
        )
        if view.at_end():
            break
        view.scroll(40)
        down.append(places(view))
    text = data.decode("utf-16") if isinstance(data, bytes) else data.replace("\x1b[1m", "")
    assert "".join("".join(seen.values()).split()) == "".join(text.split())
    view = view_of(data, width=90, height=40)
    view.pinned = True
    up = set(places(view))
    while places(view) != down[0]:
        view.scroll(-40)
        up |= set(places(view))
    assert up == set(seen)


@pytest.mark.parametrize("byte", [b"x", b"\0", b"\r", b"\x80"])
def test_a_huge_line_is_read_only_where_it_is_shown(byte):
    class Endless:
        size, total = 10**12, 0

        def read(self, offset, n):
            self.total += n
            return byte * min(n, self.size - offset)

    source = Endless()
    view = LogView(source, Dialect())
    view.pinned = True
    assert view.rows()[-1].line.end == source.size
    view.scroll(-30)
    view.go(source.size // 2)
    assert view.rows()[0].line.offset <= source.size // 2 < view.rows()[0].line.end
    assert source.total < 1 << 20


def test_a_growing_file_stays_at_its_end_until_the_reader_moves():
    source, dialect = loaded("line\n" * 50)
    view = LogView(source, dialect)
    view.pinned = True
    source.data += b"new\n"
    assert view.take_growth(source)
    assert shown(view)[-1] == "new"
    view.scroll(-1)
    source.data += b"newer\n"
    view.take_growth(source)
    assert shown(view)[-1] == "line"


def test_an_empty_file_has_one_empty_row():
    assert shown(view_of("")) == [""]
