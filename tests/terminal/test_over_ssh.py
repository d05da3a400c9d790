"""The app on the far side of ssh, and the app reading from the far side."""

import shlex

import pytest

from tests.sshd import loopback_sshd
from tests.terminal.logs import failed


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with loopback_sshd(tmp_path_factory.mktemp("sshd")) as server:
        yield server


@pytest.mark.parametrize("ending", ["q", "dropped connection"])
def test_the_app_runs_through_ssh_t(run, server, folder, environment, ending):
    variables = shlex.join(f"{name}={value}" for name, value in environment.items())
    terminal = run(
        f'exec {server.ssh} -t box "cd {folder} && exec env {variables} TAG=$TERMINAL_TAG explore small.log"'
    )
    terminal.see("quotient is wrong", without=["Mismatch"])
    assert any("explorer" in command for command in terminal.processes().values())
    terminal.resize(140, 40)
    terminal.see("Groups", "Mismatch")
    terminal.type("\x1a")  # with no shell to return to, Ctrl+Z must not stop the app for good
    terminal.until(lambda: terminal.output.count(b"\x1b[?1049h") == 2)
    terminal.type("4")
    terminal.see("[  FAILED  ] Math.Divides")
    if ending == "q":
        terminal.type("q")
        assert terminal.exit_status() == 0
        assert terminal.is_restored()
    else:
        terminal.process.kill()
    terminal.until(lambda: not terminal.processes())


def test_a_passphrase_is_asked_for_once_and_before_the_app_starts(run, server, folder):
    (folder / "other.log").write_text(failed("A.B", "other trouble"))
    terminal = run(f"exec explore --follow locked:{folder}/small.log locked:{folder}/other.log", EXPLORE_SSH=server.ssh)
    terminal.see("Enter passphrase")
    assert not terminal.changed_modes()
    terminal.type("sesame\n")
    terminal.see("quotient is wrong", "other trouble")
    with open(folder / "other.log", "a") as log:
        log.write(failed("A.C", "appended later"))
    terminal.see("appended later")
    terminal.type("q")
    assert terminal.exit_status() == 0
    assert terminal.output.count(b"Enter passphrase") == 1
    terminal.until(lambda: not terminal.processes())


def test_a_failed_login_gives_the_reason_without_opening_the_app(run, server):
    terminal = run("exec explore stranger:logs", EXPLORE_SSH=server.ssh)
    assert terminal.exit_status() == 2
    assert b"Permission denied" in terminal.output
    assert b"\x1b[?1049h" not in terminal.output
