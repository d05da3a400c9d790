"""The commands that print one line for each test, failure, hit or change."""

import argparse
import sys
from collections.abc import Sequence
from itertools import takewhile

from explorer.cli.check import exit_status
from explorer.cli.opening import loaded, opened
from explorer.cli.output import json_lines, line, place, showing_progress, warn
from explorer.errors import ExploreError
from explorer.model.runs import Failure
from explorer.text import one_line
from explorer.workspace.views import Difference
from explorer.workspace.workspace import Workspace

NAMES_FOUND = 50


def matching(workspace: Workspace, query: str | None) -> Sequence[Failure]:
    return workspace.matching((query or "").split())


def list_tests(args: argparse.Namespace) -> int:
    with loaded(args) as workspace:
        _print_tests(args, workspace)
        return exit_status(args, workspace)


def _print_tests(args: argparse.Namespace, workspace: Workspace) -> None:
    tests = (test for test in workspace.tests() if not args.status or test.status in args.status)
    if args.json:
        from explorer.export.records import test_record

        json_lines(map(test_record, tests))
        return
    for test in tests:
        seconds = "" if test.seconds is None else f"  {test.seconds:g} s"
        line(f"{test.status:8} {one_line(test.name, 4000)}{seconds}  {one_line(place(test.attempt))}")


def list_failures(args: argparse.Namespace) -> int:
    with loaded(args) as workspace:
        _print_failures(args, workspace)
        return exit_status(args, workspace)


def _print_failures(args: argparse.Namespace, workspace: Workspace) -> None:
    failures = matching(workspace, args.match)
    if args.json:
        from explorer.export.records import failure_record

        json_lines(failure_record(workspace, failure) for failure in failures)
        return
    for failure in failures:
        new = "KNOWN " if workspace.known.reason(failure) else "NEW " if workspace.change(failure) == "new" else ""
        name = f"{one_line(failure.test, 4000)}  " if failure.test else ""
        where, message = one_line(place(failure.attempt)), one_line(failure.message, 160)
        line(f"{failure.id}  {failure.status:8} {new}{name}{where}  {message}")


def search(args: argparse.Namespace) -> int:
    in_text = args.text or args.regex
    with opened(args) if in_text else loaded(args) as workspace:
        (_search_text if in_text else _search_names)(args, workspace)
    return 0


def _search_text(args: argparse.Namespace, workspace: Workspace) -> None:
    """Print each chunk's hits before the next is searched. Nothing is indexed."""
    from explorer.workspace.grep import hits, open_unindexed, text_around
    from explorer.workspace.matching import Query

    query, left = Query(args.query, args.regex), args.limit or sys.maxsize
    query.pattern()  # a wrong one is refused before anything is fetched
    with showing_progress(workspace):
        files = workspace.list_only()
    for file in files:
        path = file.entry.path
        if warning := file.entry.warning or (path in workspace.paths and file.skipped):
            warn(f"{path}: {warning}")
    for file in (file for file in files if not file.skipped):
        path = file.entry.path
        try:
            log = open_unindexed(file)
        except ExploreError as error:
            warn(str(error))
            continue
        for offsets in hits(log, query):
            if args.json:
                json_lines({"file": path, "offset": offset} for offset in offsets[:left])
            for offset in () if args.json else offsets[:left]:
                line(f"{one_line(path)}:{offset}: {one_line(text_around(log, offset))}")
            sys.stdout.flush()
            if (left := left - len(offsets)) <= 0:
                return


def _search_names(args: argparse.Namespace, workspace: Workspace) -> None:
    found = workspace.search(args.query, args.limit or NAMES_FOUND)
    if args.json:
        json_lines(
            {"name": h.name, "kind": h.kind, "id": h.failure and h.failure.id, "status": h.status} for h in found
        )
    for hit in () if args.json else found:
        line(f"{hit.failure.id if hit.failure else '':12}  {hit.kind:7}  {hit.status:12}  {one_line(hit.name, 4000)}")


def diff(args: argparse.Namespace) -> int:
    with loaded(args) as workspace:
        _print_differences(args, workspace)
        return exit_status(args, workspace)


def _print_differences(args: argparse.Namespace, workspace: Workspace) -> None:
    assert workspace.baseline
    sides = (workspace.baseline, workspace)
    if all([file.kind for file in side.files() if not file.skipped] == ["profile"] for side in sides):
        from explorer.cli.table import diff_profiles

        if diff_profiles(*sides, args.json):
            return
    if args.json:
        json_lines(_difference(workspace, each) for each in workspace.differences())
        return
    line(" · ".join(f"{count:,} {change}" for change, count in workspace.change_counts().items()))
    for each in takewhile(lambda each: each.change != "same", workspace.differences()):
        failure, target = each.either, each.either.attempt.target
        where = f"  {one_line(target)}" if target and failure.test else ""
        note = "; ".join(filter(None, ["WORSE" * workspace.got_worse(each), one_line(each.note or "")]))
        label, title = one_line(failure.label, 4000), one_line(failure.group.title, 100)
        line(f"{each.change:8} {failure.id}  {label}{where}  {title}{f' ({note})' if note else ''}")


def _difference(workspace: Workspace, found: Difference) -> dict[str, object]:
    failure = found.either
    about = {"test": failure.test, "target": failure.attempt.target, "id": failure.id}
    return {"change": found.change, **about, "note": found.note, "worse": workspace.got_worse(found)}
