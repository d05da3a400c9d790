"""Tab completion: the script that a shell loads, and the answer to what that script asks at each Tab."""

import argparse
import os

from argcomplete import autocomplete, shellcode, split_line
from argcomplete.completers import FilesCompleter

from explorer.cli.arguments import parser_for
from explorer.cli.commands import COMMANDS


def print_script(args: argparse.Namespace) -> int:
    print(shellcode(["explore"], shell=args.shell))
    return 0


def _commands_and_paths(prefix: str, parsed_args: argparse.Namespace, **_: object) -> dict[str, str]:
    commands = {} if parsed_args.paths else {name: command.does for name, command in COMMANDS.items()}
    return dict.fromkeys(FilesCompleter()(prefix), "") | commands


def complete() -> None:
    """Write the answer where the script of `explore completion` reads it, and end the process."""
    typed = os.environ["COMP_LINE"][: int(os.environ["COMP_POINT"])]
    finished_words = split_line(typed)[3][1:]
    if finished_words and (name := finished_words[0]) in COMMANDS:
        parser = argparse.ArgumentParser()
        parser.add_subparsers().add_parser(name, parents=[parser_for(name)], add_help=False)
    else:
        parser = parser_for(None)
        (paths,) = (action for action in parser._actions if action.dest == "paths")
        paths.completer = _commands_and_paths  # type: ignore[attr-defined]
    autocomplete(parser, always_complete_options=False)
