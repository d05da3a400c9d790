"""The clipboard, exports and the editor."""

import base64
import re
import shutil
import subprocess
import tempfile

import pytest

from tests.privileges import unprivileged
from tests.terminal.logs import RUNFILES_TRACE

OSC_52 = re.compile(rb"\x1b\]52;[a-z]*;([A-Za-z0-9+/=]+)(?:\x07|\x1b\\)")


def copied(terminal):
    terminal.see("quotient is wrong")
    terminal.type("y")
    return base64.b64decode(terminal.until(lambda: OSC_52.search(terminal.output))[1]).decode()


def test_y_sends_osc_52_and_also_writes_a_file(run, folder):
    terminal = run("exec explore small.log")
    report = copied(terminal)
    assert "Math.Divides" in report
    [file] = terminal.until(lambda: list(folder.glob("failure-*.md")))
    terminal.until(lambda: file.name in "".join(terminal.text.split()))  # a long path is wrapped
    assert file.read_text() == report


@pytest.mark.skipif(not shutil.which("tmux"), reason="tmux is not installed")
def test_y_passes_through_tmux_with_its_default_settings(run):
    with tempfile.TemporaryDirectory() as short:  # a socket's path is limited to about 100 bytes
        tmux = f"tmux -S {short}/socket -f /dev/null"
        try:
            assert "Math.Divides" in copied(run(f"exec {tmux} new-session 'explore small.log'"))
        finally:
            subprocess.run([*tmux.split(), "kill-server"], capture_output=True)


def test_export_falls_back_from_a_folder_that_cannot_be_written(run, folder):
    (folder / "read-only").mkdir(0o555)
    terminal = run(f"cd read-only && exec {unprivileged()} explore ../small.log")
    terminal.see("quotient is wrong")
    terminal.type("x\r")
    terminal.see("Wrote", without=["Format"])
    terminal.until(lambda: list(folder.parent.rglob("failure-*.md")))
    terminal.rest()
    terminal.type("q")
    assert terminal.exit_status() == 0
    with open(re.search(rb"Wrote (\S+)", terminal.output.rpartition(b"\x1b[?1049l")[2])[1]) as report:
        assert "Math.Divides" in report.read()


def test_o_hands_the_terminal_to_the_editor_at_the_frame_in_the_checkout(run, folder):
    (folder / "trace.log").write_text(RUNFILES_TRACE)
    (folder / "checkout" / "pkg").mkdir(parents=True)
    source = folder / "checkout" / "pkg" / "scale_test.py"
    source.write_text("def test_scale(self):\n    # only in the checkout\n    scale(None)\n")
    (folder / "editor").write_text('echo "$@" > arguments; echo Editing; read line; echo "$line" > typed\n')
    terminal = run("exec explore --source-root checkout trace.log", VISUAL="sh editor")
    terminal.see("nothing to scale")
    terminal.type("3")
    terminal.see("only in the checkout")
    terminal.type("o")
    terminal.see("Editing")
    assert terminal.is_restored()
    terminal.type("hello\n")
    terminal.until(terminal.changed_modes)
    terminal.see("only in the checkout", without=["Editing"])
    assert (folder / "arguments").read_text().split() == ["+3", str(source)]
    assert (folder / "typed").read_text() == "hello\n"
    terminal.type("q")
    assert terminal.exit_status() == 0
