"""`explore export`: the chosen failures as a report."""

import argparse
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from explorer.cli import listings
from explorer.cli.check import exit_status
from explorer.cli.opening import loaded
from explorer.errors import ExploreError
from explorer.export.files import as_bytes, save
from explorer.export.render import format_of, render
from explorer.model.runs import Failure
from explorer.text import one_line
from explorer.workspace.workspace import Workspace


def run(args: argparse.Namespace) -> int:
    with loaded(args) as workspace:
        _write(args, workspace)
        return exit_status(args, workspace)


def _write(args: argparse.Namespace, workspace: Workspace) -> None:
    failures: Sequence[Failure]
    if problem := None if args.problem is None else workspace.problems.get(args.problem):
        failures = workspace.problems.members(problem)
    elif args.id:
        failures = list(dict.fromkeys(workspace.failure(prefix) for prefix in args.id))
    elif args.group is not None:
        failures = workspace.members(workspace.group(args.group))
    elif not (failures := listings.matching(workspace, args.match)) and not args.all:
        raise ExploreError(f"no failure matches {args.match!r}")
    name = (args.output or "").lower()
    chosen = args.format or format_of(name) or ("sqlite" if name.endswith(".sqlite") else "md")
    chunks: Iterable[str | bytes]
    if chosen == "sqlite":
        from explorer.export.sqlite import database_file

        chunks = database_file(workspace, failures, whole_run=args.all)
    elif problem:
        from explorer.export.problem_report import render_problem

        chunks = render_problem(workspace, problem, chosen)
    else:
        chunks = render(workspace, failures, chosen, whole_run=args.all)
    if args.output in (None, "-"):
        if chosen == "sqlite" and sys.stdout.isatty():
            raise ExploreError("a database cannot be shown on a terminal; name a file with -o")
        sys.stdout.buffer.writelines(map(as_bytes, chunks))
    else:
        print(f"Wrote {one_line(str(save(workspace, chunks, Path(args.output), overwrite=True)))}", file=sys.stderr)
