"""Turns a command line into arguments, by the table in `commands.py`."""

import argparse
import os
import re
import sys
from collections.abc import Sequence
from typing import NoReturn

from explorer.cli import options
from explorer.cli.commands import APP, BY_JOB, COMMANDS
from explorer.errors import ExploreError

_USAGE = "explore [OPTION ...] [PATH ...]\n       explore COMMAND ...   (each has its own --help)"
_FIRST_FLAGS = {"follow", "theme", "id", "source_root", "baseline", "check", "jobs", "paths"}
"""What the first release took beside paths."""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ExploreError(f"{message} (see `{self.prog} --help`)")


def _commands_by_job() -> str:
    lines = ["With no command, it opens the app."]
    for job, commands in BY_JOB.items():
        lines += ["", f"{job}:", *(f"  {name:12}{command.does}" for name, command in commands.items())]
    return "\n".join([*lines, "", "Where a folder has a command's name, write ./NAME or --command NAME."])


def parser_for(name: str | None) -> argparse.ArgumentParser:
    """Return the parser of a command, or with None that of the app."""
    command = COMMANDS[name] if name else APP
    sentence = f"{command.does[0].upper()}{command.does[1:]}."
    parser = _Parser(
        prog=f"explore {name}" if name else "explore",
        usage=None if name else _USAGE,
        description=sentence if name else f"{sentence}\n{_commands_by_job()}",
        epilog="\n  ".join(["examples:", *command.examples]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.set_defaults(command=name, baseline=None, check=False, json=False, md=False)
    for add_to in command.takes:
        add_to(parser)
    return parser


def _parse(name: str | None, arguments: Sequence[str]) -> argparse.Namespace:
    parser = parser_for(name)
    # argparse cannot mix flags in among the other words when some are to be taken as they are.
    if "--" in arguments or (name and options.record in COMMANDS[name].takes):
        return parser.parse_args(arguments)
    return parser.parse_intermixed_args(arguments)


def _is_call_on_paths(arguments: Sequence[str]) -> bool:
    """Say whether a call that begins with a newer command's word worked before there was such a command."""
    if not os.path.exists(arguments[0]) or {"-h", "--help"} & {*arguments}:
        return False
    try:
        given, defaults = _parse(None, arguments), vars(_parse(None, []))
    except ExploreError:
        return False
    paths_exist = all(os.path.exists(path) or re.match(r"-$|[\w.@\[\]-]+:", path) for path in given.paths)
    return paths_exist and all(name in _FIRST_FLAGS or value == defaults[name] for name, value in vars(given).items())


def _refuse_mistyped_command(word: str) -> None:
    if word.isalpha() and not os.path.lexists(word):
        from difflib import get_close_matches

        for meant in get_close_matches(word, [*COMMANDS, "--help"], 1, 0.75):
            raise ExploreError(f"{word}: No such file or directory; did you mean `explore {meant}`?")


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    first, second = (*arguments, "", "")[:2]
    if first == "--command" and second in COMMANDS:
        return _parse(second, arguments[2:])
    if first not in COMMANDS:
        _refuse_mistyped_command(first)
        return _parse(None, arguments)
    if COMMANDS[first].was_a_path and _is_call_on_paths(arguments):
        print(f"explore: opening ./{first}; for the command, write `explore --command {first}`", file=sys.stderr)
        return _parse(None, arguments)
    return _parse(first, arguments[1:])
