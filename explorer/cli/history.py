"""`explore history`: many runs as a grid of tests, on the screen or printed."""

import argparse
import sys
from itertools import chain
from pathlib import Path

from explorer.cli.output import drawing_on_stdout, json_lines, line, showing_progress, warn, write_utf8
from explorer.cli.terminal import take_terminal
from explorer.errors import ExploreError
from explorer.export import history as reports
from explorer.export.history_wording import RUN_STATES, all_warnings, why_marked
from explorer.runners.registry import use_own_runners
from explorer.workspace.history import History
from explorer.workspace.known_file import read_known
from explorer.workspace.stories import Told


def run(args: argparse.Namespace) -> int:
    use_own_runners(args.runner)
    only_printed = any((args.json, args.csv, args.md, args.check, args.all))
    if only_printed or (stdin_fd := take_terminal()) is None:
        return _print(args)
    return _show(args, stdin_fd)


def _open(args: argparse.Namespace, stdin_fd: int = 0) -> History:
    return History(args.paths, read_known(args.known), matrix=args.matrix, jobs=args.jobs, stdin_fd=stdin_fd)


def _show(args: argparse.Namespace, stdin_fd: int) -> int:
    if "-" in args.paths and stdin_fd == 0:
        raise ExploreError("standard input is the terminal; pipe a log into `explore history -`")
    with _open(args, stdin_fd) as history:
        history.connect()
        from explorer.ui.launch import run_history_app

        with drawing_on_stdout():
            return run_history_app(history, args.theme, [*map(Path, args.source_root)])


def _print(args: argparse.Namespace) -> int:
    with _open(args) as history:
        history.connect()
        with showing_progress(history):
            history.load()
        told = history.told
        for warning in all_warnings(told):
            warn(warning)
        quiet = history.quiet_stories() if args.all else ()
        stories = chain((story for fold in told.folds for story in fold.stories), quiet)
        if args.json:
            json_lines(reports.story_record(history, story) for story in stories)
        elif args.csv or args.md:
            write_utf8(reports.csv_lines(told, stories) if args.csv else reports.markdown(told, quiet))
        else:
            ascii_only = "utf" not in (sys.stdout.encoding or "utf").lower()
            for text in reports.text_lines(history, quiet, ascii_only=ascii_only):
                line(text)
        return _verdict(told) if args.check else 0


def _verdict(told: Told) -> int:
    """Return the status of --check. Configurations have no past, so in a matrix each lasting failure counts."""
    if any(told.counts[verdict] for verdict in (("only", "always") if told.matrix else ("broken",))):
        return 1
    for run in told.runs if told.matrix else told.runs[-1:]:
        if run.state in RUN_STATES:
            raise ExploreError(f"a failure may be missing: {why_marked(run)}")
    return 0
