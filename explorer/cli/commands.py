"""The table of commands. The parser, the help and the shells' completion are all made from it.

To add a command, give it a row here, a function in `options.py` for any flags of its own, and a function that runs it.
"""

import argparse
from collections.abc import Callable
from importlib import import_module
from typing import NamedTuple

from explorer.cli import options
from explorer.tensors.paths import are_tensors


class Command(NamedTuple):
    does: str
    run: str
    """`module.function` in this package, which takes the arguments and returns the exit status.

    It is a name, so that a call imports only what it uses and `--help` stays quick."""
    takes: tuple[Callable[[argparse.ArgumentParser], None], ...]
    examples: tuple[str, ...]
    was_a_path: bool = True
    """The first release read this word as a path, and a call that worked then still means that."""


_LOGS = (options.runner, options.jobs)
_JUDGED = (options.baseline, options.check, options.known, *_LOGS, options.arrays)

APP = Command(
    "find in huge test logs what broke, under which condition, and since when",
    "app.open_app",
    (options.paths, options.app, *_JUDGED),
    ("explore logs/", "explore tonight.log --baseline yesterday.log", "explore --follow ci-host:build/test.log"),
)

BY_JOB = {
    "see what broke": {
        "summary": Command(
            "print the first screen as text",
            "summary.summary",
            (options.paths, options.summary, *_JUDGED),
            ("explore summary logs/", "explore summary logs/ --check --md > summary.md"),
            was_a_path=False,
        ),
        "failures": Command(
            "list every failure",
            "listings.list_failures",
            (options.paths, options.failures, options.json, *_JUDGED),
            ("explore failures logs/ --match sobel --json",),
            was_a_path=False,
        ),
        "list": Command(
            "list every test",
            "listings.list_tests",
            (options.paths, options.status, options.json, options.check, *_LOGS),
            ("explore list logs/ --status failed,skipped",),
            was_a_path=False,
        ),
        "export": Command(
            "write failures as a report",
            "export.run",
            (options.paths, options.export, *_JUDGED),
            ("explore export logs/ --match sobel -o bug.md", "explore export logs/ --all -o report.html"),
            was_a_path=False,
        ),
    },
    "compare runs": {
        "diff": Command(
            "say what is new, fixed or changed, or which array diverges first",
            "listings.diff",
            (options.old_and_new, options.json, options.check, *_LOGS, options.arrays),
            ("explore diff yesterday.log tonight.log", "explore diff reference.npz port.npz --rtol 1e-3"),
            was_a_path=False,
        ),
        "history": Command(
            "say since when, or in which configurations, each test fails",
            "history.run",
            (options.history, options.screen, options.known, *_LOGS),
            ("explore history nights/", "explore history --matrix cpu.log gpu.log --md"),
        ),
    },
    "look something up": {
        "search": Command(
            "find names, text or a regular expression",
            "listings.search",
            (options.search, options.paths, options.json, *_LOGS),
            ("explore search sobel logs/", "explore search --regex '[A-Za-z]+Error' logs/"),
            was_a_path=False,
        ),
        "sql": Command(
            "run one read-only SQLite query over tests and failures",
            "sql.run",
            (options.sql, options.paths, options.known, *_LOGS),
            ("explore sql 'SELECT name, seconds FROM tests ORDER BY 2 DESC LIMIT 5' logs/",),
        ),
        "table": Command(
            "print a result list, profile, record stream or JSON file as rows",
            "table.print_table",
            (options.table, options.jobs),
            ("explore table layer-profile.json --by type",),
            was_a_path=False,
        ),
    },
    "keep the arrays that a log leaves out": {
        "record": Command(
            "run pytest and keep the arrays of its failed comparisons",
            "record.record",
            (options.record,),
            ("explore record -o recording -- pytest tests/",),
        ),
        "plugin": Command(
            "print the pytest plugin that keeps those arrays, for a CI job",
            "record.print_plugin",
            (),
            ("explore plugin > explore_plugin.py",),
        ),
    },
    "set up": {
        "index": Command(
            "build the index and nothing more",
            "cache.index",
            (options.paths, *_LOGS),
            ("explore index logs/ --jobs 2",),
            was_a_path=False,
        ),
        "cache": Command(
            "list or clear the stored indexes",
            "cache.manage",
            (options.cache,),
            ("explore cache list",),
            was_a_path=False,
        ),
        "completion": Command(
            "print the script that makes Tab complete commands and flags",
            "completion.print_script",
            (options.shell,),
            (
                'eval "$(explore completion bash)"  # in ~/.bashrc',
                'eval "$(explore completion zsh)"   # in ~/.zshrc, after compinit',
                "explore completion fish | source   # in ~/.config/fish/config.fish",
            ),
        ),
    },
}
COMMANDS = {name: command for commands in BY_JOB.values() for name, command in commands.items()}


def dispatch(args: argparse.Namespace) -> int:
    name = "tensors.run" if _is_about_arrays(args) else COMMANDS.get(args.command, APP).run
    module, function = name.split(".")
    run: Callable[[argparse.Namespace], int] = getattr(import_module(f"explorer.cli.{module}"), function)
    return run(args)


def _is_about_arrays(args: argparse.Namespace) -> bool:
    if "tensors" not in args or not args.paths:
        return False
    flagged = args.tensors or (args.rtol, args.atol, args.dtype) != (None, None, None)
    return flagged or are_tensors([*args.paths, *filter(None, [args.baseline])])
