"""Tab in real shells, set up by the lines that `explore completion --help` gives."""

import shutil

import pytest

from explorer.cli.commands import COMMANDS

SHELLS = {
    "bash": ("bash --norc -i", ""),
    "zsh": ("zsh -f -i", "autoload -U compinit; compinit -uD; "),
    "fish": ("fish --no-config --private -i", "set -g fish_autosuggestion_enabled 0; "),
}
COMPLETED = {
    "explore hist": "explore history",
    "explore nig": "explore nightly/",
    "explore --fol": "explore --follow",
    "explore nightly/ su": "explore nightly/ sunday.log",  # a command can only come first
    "explore summary --ch": "explore summary --check",
    "explore summary --check nightly/b": "explore summary --check nightly/build.log",
    "explore export --all --format ht": "explore export --all --format html",
    "explore diff sunday.log nig": "explore diff sunday.log nightly/",
    "explore cache cl": "explore cache clear",
}


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes_commands_flags_values_and_paths(shell, folder, run):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    (folder / "nightly").mkdir()
    (folder / "nightly/build.log").touch()
    (folder / "sunday.log").touch()
    command, first = SHELLS[shell]
    (set_up,) = (example.partition("#")[0] for example in COMMANDS["completion"].examples if f" {shell}" in example)
    terminal = run(command, (200, 50))
    terminal.type(f"{first}{set_up}; echo is''ready\n")
    terminal.see("isready")
    for typed, completed in COMPLETED.items():
        terminal.type(f"{typed}\t")
        terminal.see(completed)
        terminal.type("\x15")  # Ctrl+U
        terminal.see(without=[completed])
