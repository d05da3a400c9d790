"""The help, which is made from the table of commands."""

import shlex
import shutil
import subprocess
import sys

import pytest

from explorer.cli.arguments import parse, parser_for
from explorer.cli.commands import APP, BY_JOB, COMMANDS
from explorer.cli.main import run
from tests.support import SAMPLES

EXAMPLES = [(name, example) for name, command in {None: APP, **COMMANDS}.items() for example in command.examples]
STAND_INS = {
    "logs/a.log": "nights/2026-03-03.log",
    "yesterday.log": "nights/2026-02-28.log",
    "tonight.log": "nights/2026-03-01.log",
    "cpu.log": "nights/2026-02-28.log",
    "gpu.log": "nights/2026-03-01.log",
    "reference.npz": "tensors/reference.npz",
    "port.npz": "tensors/port.npz",
    "layer-profile.json": "data/layer-profile.json",
}


def arguments_of(example):
    """Return the words that the shell would hand to explore."""
    words = shlex.split(example.replace('eval "$(', "").replace(')"', ""), comments=True)
    end = min(at for at, word in enumerate([*words, "|"]) if word in ("|", ">"))
    assert words[0] == "explore"
    return words[1:end]


def test_each_command_is_listed_under_its_job():
    listed = parser_for(None).format_help().split("\n\n")
    for job, commands in BY_JOB.items():
        (lines,) = (part.splitlines() for part in listed if part.startswith(f"{job}:"))
        assert [line.split()[0] for line in lines[1:]] == list(commands)
        assert max(map(len, lines)) < 80


@pytest.mark.parametrize("name", COMMANDS)
def test_the_help_of_a_command_ends_with_an_example_of_it(name):
    assert f"explore {name}" in parser_for(name).format_help().partition("examples:\n")[2]


@pytest.mark.parametrize(("name", "example"), EXAMPLES)
def test_an_example_works(name, example, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(SAMPLES / "nights", "nights")
    (tmp_path / "logs").mkdir()
    for path, sample in STAND_INS.items():
        shutil.copy(SAMPLES / sample, path)
    words = arguments_of(example)
    assert parse(words).command == name
    if name != "record" and "ci-host:" not in example:  # these need a test suite, and another machine
        assert run(words) == ("--check" in words)
        printed = capsys.readouterr()
        assert printed.out or printed.err.startswith("Wrote ")


def test_help_loads_no_library_and_nothing_that_reads_logs():
    code = "import sys; from explorer.cli.main import parser_for; parser_for(None).format_help(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"argcomplete", "numpy", "rich", "textual", "sqlite3", "explorer.workspace"} & {*loaded}


def test_a_folder_named_completion_stays_a_path(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "completion").mkdir()
    shutil.copy(SAMPLES / "ci-pytest.log", "completion")
    assert run(["completion", "--check"]) == 1
    assert "explore --command completion" in capsys.readouterr().err
    assert run(["completion", "fish"]) == 0
    assert "complete --command explore" in capsys.readouterr().out


@pytest.mark.parametrize(("typed", "meant"), [("sumary", "summary"), ("failure", "failures"), ("help", "--help")])
def test_a_mistyped_command_is_named_unless_it_is_a_path(typed, meant, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert run([typed, str(SAMPLES)]) == 2
    assert f"did you mean `explore {meant}`?" in capsys.readouterr().err
    shutil.copy(SAMPLES / "ci-pytest.log", typed)
    assert run([typed, "--check"]) == 1
