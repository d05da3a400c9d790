"""`explore PATH...`: the app, or the summary where there can be none."""

import argparse
from pathlib import Path

from explorer.cli.opening import opened, paths_of
from explorer.cli.output import drawing_on_stdout, warn
from explorer.cli.summary import summary
from explorer.cli.terminal import take_terminal
from explorer.errors import ExploreError
from explorer.index.files import is_pipe


def open_app(args: argparse.Namespace) -> int:
    args.paths = paths_of(args)  # while standard input is still the pipe
    if args.check or (stdin_fd := take_terminal()) is None:
        if args.follow:
            warn("--follow needs a terminal; printing the logs as they are now")
        return summary(args)
    if "-" in args.paths and stdin_fd == 0:
        raise ExploreError("standard input is the terminal; pipe a log into `explore -`")
    with opened(args, follow=args.follow or any(map(is_pipe, args.paths)), stdin_fd=stdin_fd) as workspace:
        from explorer.ui.launch import run_app

        with drawing_on_stdout():
            return run_app(workspace, theme=args.theme, failure_id=args.id, source_roots=[*map(Path, args.source_root)])
