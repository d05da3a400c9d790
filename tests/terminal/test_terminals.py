"""Kinds of terminal, and what happens to one while the app has it."""

import re
import signal

import pytest

from tests.support import SAMPLES
from tests.terminal.logs import failed, passed, whole_run

DOWN = "\x1b[B"


def colours(output):
    """Return the numbers of all the styles that were sent, leaving out those that are no colour."""
    numbers = {int(n) for style in re.findall(rb"\x1b\[([0-9;]+)m", output) for n in style.split(b";")}
    return {n for n in numbers if n >= 30} - {39, 49}


def visit_panes(terminal):
    terminal.see("quotient is wrong")
    terminal.type("4")
    terminal.see("[  FAILED  ] Math.Divides")
    terminal.type("?")
    terminal.see("Esc close")
    terminal.type("\x03")
    terminal.exit_status()


@pytest.mark.parametrize("term", ["xterm", "screen", "linux"])
def test_a_plain_terminal_of_80_by_24_gets_16_colours(run, term):
    terminal = run("exec explore small.log", TERM=term)
    visit_panes(terminal)
    assert colours(terminal.output) & {31, 91}
    assert not colours(terminal.output) & {38, 48}
    assert terminal.is_restored()


def test_no_color_sends_no_colour(run):
    terminal = run("exec explore small.log", NO_COLOR="1")
    visit_panes(terminal)
    assert colours(terminal.output) == set()


@pytest.mark.parametrize("locale", [{"LC_ALL": "C"}, {"LANG": "C"}, {"LANG": "en_US.ISO-8859-1"}], ids=str)
def test_a_locale_that_is_not_utf8_gets_ascii(run, locale):
    terminal = run("exec explore small.log", **locale)
    visit_panes(terminal)
    assert terminal.output.isascii()


def test_a_dumb_terminal_gets_the_summary(run):
    terminal = run("exec explore small.log", TERM="dumb")
    assert terminal.exit_status() == 0
    assert b"quotient is wrong" in terminal.output
    assert b"\x1b" not in terminal.output


def test_resizing_switches_between_one_pane_and_two(run):
    terminal = run("exec explore small.log")
    terminal.see("Groups", "quotient is wrong", without=["Mismatch"])
    terminal.resize(140, 40)
    terminal.see("Groups", "Mismatch", "Math.Divides")
    terminal.resize(10, 3)
    terminal.rest(0.2)
    terminal.resize(80, 24)
    terminal.see("Groups", "quotient is wrong", without=["Mismatch"])
    terminal.type("q")
    assert terminal.exit_status() == 0
    assert terminal.is_restored()


@pytest.mark.parametrize("command", ["explore small.log", "(cat small.log; sleep 600) | explore -"])
def test_ctrl_z_gives_the_shell_a_sane_terminal_and_fg_resumes(run, command):
    terminal = run("exec sh -i")
    terminal.type(command + "\n")
    terminal.see("quotient is wrong")
    terminal.type("\x1a")
    terminal.until(lambda: b"Stopped" in terminal.output and not terminal.changed_modes())
    terminal.type("echo $((6 * 7))nd\n")
    terminal.see("42nd")
    terminal.type("fg\n")
    terminal.until(terminal.changed_modes)
    terminal.see("quotient is wrong", without=["42nd"])
    terminal.type("4")
    terminal.see("[  FAILED  ] Math.Divides")


@pytest.fixture(scope="module")
def large_log(tmp_path_factory):
    path = tmp_path_factory.mktemp("large") / "large.log"
    piece = whole_run(*(failed(f"Math.Case{n}", "wrong") + passed(f"Math.Other{n}") for n in range(5000))).encode()
    with open(path, "wb") as log:
        log.writelines([piece] * 200)
    yield path
    path.unlink()


@pytest.mark.parametrize("ending", ["ctrl+c", "hang-up", "SIGTERM", "SIGKILL"])
def test_stopping_during_indexing_leaves_no_worker(run, large_log, ending):
    terminal = run(f"exec explore --jobs 2 {large_log}")
    terminal.see("partial")
    assert len(terminal.processes()) > 2
    if ending == "ctrl+c":
        terminal.type("\x03")
    elif ending == "hang-up":
        terminal.hang_up()
    else:
        terminal.process.send_signal(signal.Signals[ending])
    terminal.exit_status()
    terminal.until(lambda: not terminal.processes())
    assert ending in ("hang-up", "SIGKILL") or terminal.is_restored()


@pytest.mark.parametrize(("options", "keys", "shown"), [("", "", "Groups"), ("--follow", "/div", "Math.Divides")])
def test_an_idle_app_sends_nothing(run, options, keys, shown):
    terminal = run(f"exec explore {options} small.log")
    terminal.see("quotient is wrong")
    terminal.type(keys)
    terminal.see(shown)
    terminal.rest(2)
    assert terminal.process.poll() is None


def test_a_held_arrow_key_averages_under_4_kb_a_move(run):
    terminal = run(f"exec explore {SAMPLES}/nightly-bazel.log", size=(120, 35), COLORTERM="truecolor")
    terminal.see("problems", without=["partial"])
    terminal.type("vvv")
    terminal.rest(1)
    before, sent = terminal.text, len(terminal.output)
    terminal.type(DOWN * 60)
    terminal.until(lambda: terminal.text != before)
    terminal.rest(1)
    assert (len(terminal.output) - sent) / 60 < 4000
