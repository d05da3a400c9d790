"""`explore summary`: the first screen, as text or JSON."""

import shlex
from collections import Counter
from typing import Any

from explorer.cli.output import json_lines, line
from explorer.model.problems import Problem
from explorer.model.runs import TABLE_KINDS, TEST_STATUSES, Group
from explorer.text import byte_size, counted, one_line
from explorer.workspace.workspace import Workspace

SCHEMA = 1
MOST_GROUPS, MOST_FILES = 40, 10
_WORDS = {"build_failed": "not built", "no_status": "no status", "timeout": "timed out"}


def _tally(counts: dict[str, int]) -> str:
    return " · ".join(f"{count:,} {_WORDS.get(status, status.replace('_', ' '))}" for status, count in counts.items())


def _problem_record(workspace: Workspace, problem: Problem) -> dict[str, Any]:
    record = {name: getattr(problem, name) for name in ("id", "title", "count", "distinct", "groups")}
    record |= {"rule": problem.rule and problem.rule._asdict(), "subject": problem.subject or None}
    record |= {"facts": problem.facts, "lost": problem.lost, "known": workspace.known.count_in(problem)}
    return record | ({"new": workspace.problems.is_new(problem)} if workspace.baseline else {})


def _record(workspace: Workspace) -> dict[str, Any]:
    overview = workspace.overview()
    groups = [
        {"id": group.id, "title": group.title, "count": group.count, "distinct": group.distinct, "reason": group.reason}
        | {"known": workspace.known.count_in(group)}
        | ({"new": workspace.is_new(group)} if workspace.baseline else {})
        for group in workspace.groups()
    ]
    return {
        "schema": SCHEMA,
        "files": [{"path": file.path, "kind": file.kind, "skipped": file.skipped} for file in workspace.files()],
        "targets": [
            {"name": target.name, "status": target.status, "build": target.build} for target in workspace.targets()
        ],
        "builds": overview.builds,
        "attempts": overview.attempts,
        "tests": dict.fromkeys(TEST_STATUSES, 0) | overview.tests,
        "unlisted": overview.unlisted,
        "unlisted_targets": overview.unnamed_targets.get("passed", 0),
        "unlisted_unbuilt": overview.unnamed_targets.get("build_failed", 0),
        "groups": groups,
        "headline": workspace.problems.headline,
        "problems": [_problem_record(workspace, problem) for problem in workspace.problems.all],
        "known": workspace.known.distinct,
        "warnings": overview.warnings,
    }


def _group(workspace: Workspace, group: Group, width: int) -> None:
    retried = f" ({group.count:,} with retries)" if group.count != group.distinct else ""
    new = "NEW " if workspace.is_new(group) else ""
    some = f" ({count:,} new)" if not new and (count := workspace.new_failures(group)) else ""
    if known := workspace.known.count_in(group):
        new, some = ("KNOWN ", "") if workspace.known.covers(group) else (new, f"{some} ({known:,} known)")
    line(f"  {group.id}  {group.distinct:>{width},}  {new}{one_line(group.title, 200)}{retried}{some}")
    first, more = workspace.rows(group)[0], f" and {group.distinct - 1:,} more" if group.distinct > 1 else ""
    line(f"  {'':8}  {'':{width}}    {one_line(first.label, 200)}{more}")


def _files(workspace: Workspace) -> None:
    notable = [file for file in workspace.files() if file.kind in TABLE_KINDS or file.skipped]
    reasons = Counter(file.skipped for file in notable if file.skipped)
    for file in [file for file in notable if not file.skipped][:MOST_FILES]:
        line(f"{file.kind:9}{one_line(file.path)} (see `explore table`)")
    for reason, count in reasons.most_common(MOST_FILES):
        first = next(file.path for file in notable if file.skipped == reason)
        line(f"skipped  {one_line(first)}{f' and {count - 1:,} more' if count > 1 else ''}: {one_line(reason or '')}")


def print_summary(workspace: Workspace, *, as_json: bool) -> None:
    if as_json:
        json_lines([_record(workspace)])
        return
    overview, files, groups = workspace.overview(), workspace.files(), workspace.groups()
    size = byte_size(sum(file.size for file in files if not file.skipped))
    builds = f", {counted(overview.builds, 'build')}" if overview.builds > 1 else ""
    line(f"{one_line(' '.join(workspace.paths))}: {counted(len(files), 'file')}, {size}{builds}")
    retried = {verdict: count for verdict, count in workspace.retry_counts().items() if verdict != "single"}
    since = {change: count for change, count in workspace.change_counts().items() if count}
    tallies = {
        "targets": overview.all_targets,
        "tests": overview.tests,
        "unnamed": overview.unlisted,
        "retries": retried,
        "changes": since,
    }
    for title, counts in tallies.items():
        if counts:
            line(
                f"{title:9}{_tally(counts)}"
                + (" (counted by the runner, not named in the log)" if title == "unnamed" else "")
            )
    if workspace.known.reasons:
        line(f"{'known':9}{workspace.known.sentence}")
    _files(workspace)
    line()
    if not groups:
        line("No failures." if any(tallies.values()) else "No test results were found.")
        return
    retries = f" ({overview.failures:,} with retries)" if overview.failures != overview.distinct else ""
    line(f"{counted(overview.distinct, 'failure')}{retries} in {counted(len(groups), 'group')}:")
    shown = groups[:MOST_GROUPS]
    for group in shown:
        _group(workspace, group, len(f"{max(group.distinct for group in shown):,}"))
    if len(groups) > MOST_GROUPS:
        line(f"  and {counted(len(groups) - MOST_GROUPS, 'smaller group')}; --json lists them all")
    if "-" not in workspace.paths:
        line(f"\nFor a report: explore export {one_line(shlex.join(workspace.paths))} --group {groups[0].id}")
