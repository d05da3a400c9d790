"""The command line."""

import argparse
import os
import re
import sys
from collections.abc import Sequence
from typing import NoReturn

from explorer import __version__
from explorer.cli import history_options, known_option, table, tensor_options
from explorer.errors import ExploreError

COMMANDS = {
    "summary": "print the first screen as text",
    "list": "list every test",
    "failures": "list every failure",
    "export": "write failures as a report",
    "search": "find names, text or a regular expression",
    "table": "print a result list, profile, record stream or JSON file as rows",
    "sql": "run one read-only SQLite query over tests, failures, mismatches, targets and files",
    "diff": "say what is new, fixed, changed, the same or gone",
    "history": "say since when, or in which configurations, each test fails",
    "record": "run pytest and keep the arrays of its failed comparisons",
    "plugin": "print the pytest plugin that keeps them, for a CI job",
    "index": "build the index and nothing more",
    "cache": "list or clear the stored indexes",
}
_NEWER_COMMANDS = ("sql", "history", "record", "plugin")
_FIRST_FLAGS = {"follow", "theme", "id", "source_root", "baseline", "check", "jobs", "paths"}
"""In the first release those words were paths, and a call with only these options still means that."""
STATUSES = ("passed", "failed", "error", "skipped", "xfailed", "xpassed", "crashed", "timeout", "running")
FORMATS = ("md", "json", "text", "csv", "html", "junit", "sqlite")
_PATH = "a file, a folder, an archive, - for standard input, or [user@]host:path"
_EPILOG = "commands (each has its own --help):\n" + "\n".join(f"  {name:10}{does}" for name, does in COMMANDS.items())


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ExploreError(f"{message} (see `{self.prog} --help`)")


def _positive(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) < 1 << 31:
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive whole number")
    return int(text)


def _statuses(text: str) -> list[str]:
    for word in (words := text.lower().split(",")):
        if word not in STATUSES:
            raise argparse.ArgumentTypeError(f"{word!r} is not one of {', '.join(STATUSES)}")
    return words


def _app_options(parser: _Parser) -> None:
    parser.add_argument("--follow", "-f", action="store_true", help="keep reading as the logs grow")
    parser.add_argument("--theme", help="dark, light, 16-colour, colour-blind or one of your own")
    parser.add_argument("--id", help="open this failure; a unique prefix is enough")
    parser.add_argument("--source-root", action="append", default=[], metavar="FOLDER", help="where the sources are")
    parser.add_argument("--version", action="version", version=f"explore {__version__}")


def _export_options(parser: _Parser) -> None:
    which = parser.add_mutually_exclusive_group(required=True)
    which.add_argument("--id", action="append", help="this failure; a unique prefix is enough; may be repeated")
    which.add_argument("--match", metavar="QUERY", help="failures that hold all these words, in any letter case")
    which.add_argument("--problem", metavar="ID", help="this problem, with its rule and one example")
    which.add_argument("--group", metavar="ID", help="the failures of this group")
    which.add_argument("--all", action="store_true", help="every failure")
    parser.add_argument("--format", choices=FORMATS, help="by default told from the file's ending, else md")
    parser.add_argument("-o", "--output", metavar="FILE", help="write here instead of to standard output")


def _search_options(parser: _Parser) -> None:
    how = parser.add_mutually_exclusive_group()
    how.add_argument("--text", action="store_true", help="every place where the logs hold this text")
    how.add_argument("--regex", action="store_true", help="every match of this regular expression")
    parser.add_argument("--limit", type=_positive, help="at most this many (names: 50; text and regex: all)")


def _record_options(parser: _Parser) -> None:
    parser.add_argument("-o", "--output", default="recording", metavar="FOLDER", help="by default ./recording")
    parser.add_argument("--limit", type=_positive, metavar="MB", help="the most that the arrays may take (2000)")
    parser.add_argument("program", nargs=argparse.REMAINDER, metavar="-- COMMAND", help="such as: -- pytest tests/")


def parser_for(command: str | None) -> argparse.ArgumentParser:
    parser = _Parser(
        prog=f"explore {command}" if command else "explore",
        description=COMMANDS[command].capitalize() + "." if command else "Explore huge test logs in the terminal.",
        epilog=None if command else _EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.set_defaults(command=command, baseline=None, check=False, follow=False, json=False, md=False, runner=None)
    if command == "cache":
        parser.add_argument("action", choices=("list", "clear"))
        return parser
    if command == "record":
        _record_options(parser)
    if command in ("record", "plugin"):
        return parser
    if command == "search":
        parser.add_argument("query", metavar="QUERY")
        _search_options(parser)
    if command == "sql":
        parser.add_argument("query", metavar="QUERY", help="a SELECT statement")
        form = parser.add_mutually_exclusive_group()
        form.add_argument("--json", action="store_true", help="print one JSON object a row")
        form.add_argument("--csv", action="store_true", help="print CSV")
    if command == "diff":
        parser.add_argument("baseline", metavar="OLD", help=_PATH)
        parser.add_argument("paths", nargs=1, metavar="NEW")
    elif command == "table":
        table.add_arguments(parser)
    elif command == "history":
        history_options.add_arguments(parser)
    else:
        parser.add_argument(
            "paths", nargs="*", metavar="PATH", help=f"{_PATH}; by default piped input, ./bazel-testlogs or ./logs"
        )
    if command is None:
        _app_options(parser)
    elif command == "export":
        _export_options(parser)
    elif command == "list":
        parser.add_argument("--status", type=_statuses, action="extend", help="only these, such as failed,error")
    elif command == "failures":
        parser.add_argument("--match", metavar="QUERY", help="only those that hold all these words, in any letter case")
    if command in (None, "summary", "failures", "export"):
        parser.add_argument("--baseline", metavar="OLD", help="mark what is new since these logs")
    if command in ("summary", "list", "failures", "search", "diff"):
        form = parser.add_mutually_exclusive_group()
        form.add_argument("--json", action="store_true", help="print JSON")
        if command == "summary":
            form.add_argument("--md", action="store_true", help="print Markdown of under 8 kB, for a pull request")
    if command in (None, "summary", "list", "failures", "export", "diff"):
        parser.add_argument(
            "--check",
            action="store_true",
            help="exit 1 on a failure (with a baseline, a new one), 2 on an incomplete log",
        )
    if command in known_option.COMMANDS:
        known_option.add_argument(parser)
    if command in tensor_options.COMMANDS:
        tensor_options.add_arguments(parser)
    if command != "table":
        parser.add_argument(
            "--runner",
            action="append",
            default=[],
            metavar="FILE",
            help="also read the runner that a TOML file declares",
        )
    parser.add_argument("--jobs", "-j", type=_positive, metavar="N", help="at most this many workers")
    return parser


def _parse(command: str | None, arguments: Sequence[str]) -> argparse.Namespace:
    parser = parser_for(command)
    return (
        parser.parse_args(arguments)
        if "--" in arguments or command == "record"
        else parser.parse_intermixed_args(arguments)
    )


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


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    first, second = (*arguments, "", "")[:2]
    if first == "--command" and second in COMMANDS:
        return _parse(second, arguments[2:])
    if first in _NEWER_COMMANDS and first in COMMANDS and _is_call_on_paths(arguments):
        print(f"explore: opening ./{first}; for the command, write `explore --command {first}`", file=sys.stderr)
    elif first in COMMANDS:
        return _parse(first, arguments[1:])
    return _parse(None, arguments)
