"""Opens and reads the logs that a call names."""

import argparse
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from explorer.cli.output import showing_progress, warn
from explorer.errors import NoPathsError
from explorer.model.marks import KNOWN_FILE
from explorer.runners.registry import use_own_runners
from explorer.workspace.workspace import Workspace

DEFAULT_FOLDERS = ("bazel-testlogs", "logs")


def paths_of(args: argparse.Namespace) -> list[str]:
    """Return the paths that were named, else piped input, else a folder in which logs usually are."""
    if args.paths:
        return list(args.paths)
    try:
        mode = os.fstat(0).st_mode
    except OSError:
        mode = 0
    if stat.S_ISFIFO(mode) or stat.S_ISREG(mode):
        return ["-"]
    for folder in filter(os.path.isdir, DEFAULT_FOLDERS):
        return [folder]
    raise NoPathsError


@contextmanager
def opened(args: argparse.Namespace, *, follow: bool = False, stdin_fd: int = 0) -> Iterator[Workspace]:
    """Give a workspace whose hosts have answered, and whose logs are not yet read."""
    if "runner" in args:
        use_own_runners(args.runner)
    paths, known = paths_of(args), None
    if "known" in args and (args.known is not None or os.path.lexists(KNOWN_FILE)):
        from explorer.workspace.known_file import read_known

        known = read_known(args.known)
    with Workspace(paths, jobs=args.jobs, follow=follow, stdin_fd=stdin_fd) as workspace:
        workspace.known_file = known
        if args.baseline:
            workspace.baseline = Workspace([args.baseline], jobs=args.jobs, stdin_fd=stdin_fd)
        workspace.connect()
        yield workspace


@contextmanager
def loaded(args: argparse.Namespace, *, warnings_only: bool = False) -> Iterator[Workspace]:
    """Give a workspace whose logs are read, having said on standard error what the result would not show."""
    with opened(args) as workspace:
        with showing_progress(workspace):
            workspace.load()
        for side in filter(None, (workspace, workspace.baseline)):
            for warning in side.overview().warnings:
                warn(warning)
            for file in () if warnings_only else side.files():
                if file.skipped and file.path in side.paths and not file.warnings:
                    warn(f"{file.path} was skipped: {file.skipped}")
        if workspace.known.reasons and not warnings_only:
            print(f"explore: {workspace.known.sentence}", file=sys.stderr)
        yield workspace
