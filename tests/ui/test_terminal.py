import os
from pathlib import Path

import pytest

from explorer.errors import ExploreError
from explorer.ui import clipboard
from explorer.ui.editor import editor_command
from explorer.ui.theme import needs_ascii


class Clipboard:
    """Stands in for the app, which sends OSC 52."""

    text = None

    def call_from_thread(self, call, *arguments):
        call(*arguments)

    def copy_to_clipboard(self, text):
        self.text = text


@pytest.fixture
def program(tmp_path, monkeypatch):
    """Install a program that records its arguments and input."""
    for name in ("TMUX", "DISPLAY", "WAYLAND_DISPLAY", "SSH_TTY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("SSH_CONNECTION", "1")
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")

    def install(name):
        (tmp_path / name).write_text('#!/bin/sh\n{ echo "$@"; cat; } > "$0.got"\n')
        (tmp_path / name).chmod(0o755)
        return tmp_path / f"{name}.got"

    return install


def test_osc_52_is_never_certain_and_has_a_size_limit(program):
    app = Clipboard()
    assert clipboard.copy_text(app, "x" * clipboard.MAX_OSC52_BYTES) == (False, False)
    assert app.text is None
    assert clipboard.copy_text(app, "small") == (True, False)
    assert app.text == "small"


def test_tmux_is_asked_to_pass_the_text_on(program, monkeypatch):
    got = program("tmux")
    monkeypatch.setenv("TMUX", "yes")
    assert clipboard.copy_text(Clipboard(), "report") == (True, False)
    assert got.read_text() == "load-buffer -w -\nreport"


def test_a_desktop_clipboard_is_used_only_on_the_users_own_machine(program, monkeypatch):
    got = program("pbcopy" if os.uname().sysname == "Darwin" else "xclip")
    monkeypatch.setenv("DISPLAY", ":none")
    assert not clipboard.copy_text(Clipboard(), "report").certain and not got.exists()
    monkeypatch.delenv("SSH_CONNECTION")
    assert clipboard.copy_text(Clipboard(), "report").certain and got.read_text().endswith("report")


@pytest.mark.parametrize(
    ("editor", "expected"),
    [("vim -p", ["vim", "-p", "+7", "/a b.py"]), ("code -w", ["code", "-w", "--goto", "/a b.py:7"])],
)
def test_the_editor_gets_the_line_in_its_own_way(monkeypatch, editor, expected):
    monkeypatch.setenv("VISUAL", editor)
    assert editor_command(Path("/a b.py"), 7) == expected


@pytest.mark.parametrize(
    ("visual", "editor", "expected"), [("emacs", "ed", "emacs"), ("", "ed", "ed"), (" ", "", "vi")]
)
def test_visual_comes_before_editor(monkeypatch, visual, editor, expected):
    monkeypatch.setenv("VISUAL", visual)
    monkeypatch.setenv("EDITOR", editor)
    assert editor_command(Path("/a.py"), None) == [expected, "/a.py"]


def test_a_malformed_editor_is_one_clear_error(monkeypatch):
    monkeypatch.setenv("VISUAL", "'vim")
    with pytest.raises(ExploreError, match="VISUAL"):
        editor_command(Path("a.py"), 1)


@pytest.mark.parametrize(
    ("environ", "expected"),
    [
        ({"LANG": "en_US.UTF-8"}, False),
        ({"LANG": "C.utf8"}, False),
        ({"LANG": "en_US.UTF-8", "LC_ALL": "C"}, True),
        ({"LANG": "de_DE.ISO-8859-1"}, True),
        ({"LANG": "POSIX"}, True),
    ],
)
def test_a_locale_that_is_not_utf_8_gets_ascii(environ, expected):
    assert needs_ascii(environ) == expected
