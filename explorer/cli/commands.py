"""Opens the workspace that a command needs, runs the command, and decides the exit status."""

import argparse
import os
import stat
import sys
import time
from collections.abc import Iterable, Sequence
from pathlib import Path

from explorer.cli import known_option, listings, table, tensor_options
from explorer.cli.arguments import parser_for
from explorer.cli.output import drawing_on_stdout, line, showing_progress, warn
from explorer.cli.summary import print_summary
from explorer.errors import ExploreError
from explorer.index.files import is_pipe
from explorer.model.runs import Failure
from explorer.runners.registry import use_own_runners
from explorer.source.cache import Cache
from explorer.text import byte_size, counted, one_line
from explorer.workspace.workspace import Workspace

DEFAULT_FOLDERS = ("bazel-testlogs", "logs")
_FAILED = {"failed", "timeout", "build_failed"}


def dispatch(args: argparse.Namespace) -> int:
    if args.runner is not None:
        use_own_runners(args.runner)
    if args.command == "cache":
        return _cache(args.action)
    if args.command in ("record", "plugin"):
        from explorer.cli import record

        return record.record(args) if args.command == "record" else record.print_plugin()
    if args.command == "history":
        from explorer.cli import history

        if not history.is_printed(args) and _has_screen() and (stdin_fd := _take_keyboard()) is not None:
            return history.show_history(args, stdin_fd)
        return history.print_history(args)
    if tensor_options.is_asked_for(args):
        from explorer.cli import tensors

        opened = tensors.open_tensors(args)
        if args.command is None and not args.check and _has_screen() and _take_keyboard() is not None:
            return tensors.show(args, opened)
        return tensors.run(args, opened)
    paths = args.paths or _default_paths()
    if not paths:
        parser_for(args.command).print_help(sys.stderr)
        return 2
    if args.command is None and not args.check and _has_screen() and (stdin_fd := _take_keyboard()) is not None:
        return _app(args, paths, stdin_fd)
    if args.follow:
        warn("--follow needs a terminal; printing the logs as they are now")
    if args.command == "sql":
        from explorer.cli.sql import Query

        query = Query(args.query)
    with _open(args, paths) as workspace:
        workspace.connect()
        if args.command == "search" and (args.text or args.regex):
            listings.search_text(args, workspace)
            return 0
        with showing_progress(workspace):
            workspace.load()
        for loaded in filter(None, (workspace, workspace.baseline)):
            _warn_of(loaded, skipped=args.command not in (None, "summary"))
        if workspace.known.reasons and args.command not in (None, "summary"):
            print(f"explore: {workspace.known.sentence}", file=sys.stderr)
        if args.command == "index":
            return _index(workspace)
        if args.command == "table":
            return table.run(args, workspace)
        if args.command == "sql":
            query.print_rows(args, workspace)
        elif args.command in (None, "summary"):
            print_summary(workspace, as_json=args.json, as_markdown=args.md)
        else:
            commands = {"list": listings.list_tests, "failures": listings.list_failures, "search": listings.search}
            (commands | {"diff": listings.diff, "export": _export})[args.command](args, workspace)
        return _verdict(workspace) if args.check else 0


def _default_paths() -> list[str]:
    try:
        mode = os.fstat(0).st_mode
    except OSError:
        mode = 0
    if stat.S_ISFIFO(mode) or stat.S_ISREG(mode):
        return ["-"]
    return [folder for folder in DEFAULT_FOLDERS if os.path.isdir(folder)][:1]


def _open(args: argparse.Namespace, paths: list[str], *, follow: bool = False, stdin_fd: int = 0) -> Workspace:
    known = known_option.read(args)
    workspace = Workspace(paths, jobs=args.jobs, follow=follow, stdin_fd=stdin_fd)
    workspace.known_file = known
    try:
        if args.baseline:
            workspace.baseline = Workspace([args.baseline], jobs=args.jobs, stdin_fd=stdin_fd)
    except ExploreError:
        workspace.close()
        raise
    return workspace


def _has_screen() -> bool:
    return sys.stdout.isatty() and os.environ.get("TERM", "") not in ("dumb", "unknown")


def _take_keyboard() -> int | None:
    """Put the terminal on standard input and error, where the app expects it. Return where piped data now is."""
    data = 0
    if not os.isatty(0):
        try:
            terminal = os.open("/dev/tty", os.O_RDWR)
        except OSError:
            return None
        data = os.dup(0)
        os.dup2(terminal, 0)
        os.close(terminal)
    return data


def _app(args: argparse.Namespace, paths: list[str], stdin_fd: int) -> int:
    if "-" in paths and stdin_fd == 0:
        raise ExploreError("standard input is the terminal; pipe a log into `explore -`")
    with _open(args, paths, follow=args.follow or any(map(is_pipe, paths)), stdin_fd=stdin_fd) as workspace:
        workspace.connect()
        from explorer.ui.launch import run_app

        with drawing_on_stdout():
            return run_app(workspace, theme=args.theme, failure_id=args.id, source_roots=[*map(Path, args.source_root)])


def _warn_of(workspace: Workspace, *, skipped: bool) -> None:
    for warning in workspace.overview().warnings:
        warn(warning)
    for file in workspace.files() if skipped else ():
        if file.skipped and file.path in workspace.paths and not file.warnings:
            warn(f"{file.path} was skipped: {file.skipped}")


def _index(workspace: Workspace) -> int:
    files = workspace.files()
    read = [file for file in files if not file.skipped]
    skipped = f"; skipped {len(files) - len(read):,}" if len(files) > len(read) else ""
    line(f"Indexed {counted(len(read), 'file')}, {byte_size(sum(file.size for file in read))}{skipped}.")
    return 0


def _export(args: argparse.Namespace, workspace: Workspace) -> None:
    from explorer.export.files import as_bytes, save
    from explorer.export.render import format_of, render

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


def _has_unexcused_target(workspace: Workspace) -> bool:
    named = (target for target in workspace.targets(failing_only=True) if target.name not in workspace.known.targets)
    return bool(_FAILED & workspace.overview().unnamed_targets.keys()) or any(each.status in _FAILED for each in named)


def _verdict(workspace: Workspace) -> int:
    """Return the status of --check."""
    overview = workspace.overview()
    if workspace.has_lasting_failure():
        return 1
    if not workspace.baseline and (overview.unlisted.get("failed") or _has_unexcused_target(workspace)):
        return 1
    found = overview.tests or overview.all_targets or overview.unlisted or overview.failures
    if overview.incomplete or not found:
        raise ExploreError("a failure may be missing; see the warnings" if found else "no test results were found")
    return 0


def _cache(action: str) -> int:
    cache = Cache()
    try:
        if action == "clear":
            removed, kept = cache.clear(), len(cache.listing())
            line(f"Removed {counted(removed, 'entry', 'entries')}" + (f"; {kept:,} in use kept." if kept else "."))
            return 0
        entries = cache.listing()
        for entry in entries:
            used = time.strftime("%Y-%m-%d %H:%M", time.localtime(entry.used))
            line(f"{byte_size(entry.size):>9}  {used}  {one_line(entry.label)}")
        total = byte_size(sum(entry.size for entry in entries))
        line(f"{counted(len(entries), 'entry', 'entries')}, {total} of at most {byte_size(cache.cap)}, in {cache.root}")
        return 0
    finally:
        cache.close()
